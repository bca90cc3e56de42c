//! Rules read the model and the simulator's results, and report findings.

mod builtin;
mod context;
mod custom;
mod dependencies;
pub mod explain;
mod inferred_namespace;
mod near_selector;
mod page;
mod rule;
mod rule_set;
mod unlisted;
mod waiting;

pub use builtin::UNUSED_SUPPRESSION;
pub use context::{Repository, TargetContext};
pub use custom::CustomRule;
pub use page::Page;
pub use rule::RuleInput;
pub use rule_set::RuleSet;
