//! Runs the simulator and the rules on every target, and keeps what is to be shown.

mod baseline;
mod causes;
mod changed;
mod changes;
mod coverage;
mod fixes;
mod gaps;
mod options;
mod remedies;
mod reported;
mod result;
mod rollouts;
mod run;
mod settings;
mod sieve;
mod sizing;
mod story;
mod suppress;
mod target;
mod upgrades;

pub use baseline::Baseline;
pub use changes::{Change, Course, Moved, Room, RoomUse};
pub use coverage::Coverage;
pub use fixes::{FileSplice, Fix, ObjectField, Obstacle, SpliceKey};
pub use options::{CheckOptions, Cleanup};
pub use reported::{FindingId, Goal, Mark, Reported, Subject};
pub use result::CheckResult;
pub use rollouts::{Detail, QuotaReport, RolloutReport};
pub use run::run;
pub use settings::{LintSettings, SuppressEntry};
pub use sizing::{Sizing, sizings};
pub use story::{Gauge, Story, StoryStep};
pub use upgrades::{DrainReport, UpgradeReport};
