//! Plays a node upgrade or the loss of nodes. It is a second driver over the same pods, admission
//! and scheduler as a rollout.

mod analysis;
mod driver;
mod ending;
mod plan;
mod pods;
mod room_log;
mod setup;

pub use analysis::{Upgrade, play_upgrade};
pub use ending::{Ending, Hang, NodeDrain};
pub use plan::{Replacement, UpgradePlan, add_replacements};
