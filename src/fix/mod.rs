//! Decides which remedies can be written without harm, and makes those to the files in memory.
//!
//! `audit` is the one test. A report counts as fixable what passes it, and `--fix` chooses only
//! among those.

mod audit;
mod batch;
mod fields;
mod moved;
mod plan;
mod project;
mod rewrite;
mod trial;
mod users;
mod writable;

pub use audit::audit;
pub use plan::{FixPlan, plan};
pub use project::Project;
