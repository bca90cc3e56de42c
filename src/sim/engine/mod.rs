//! The engine. Rollouts move in waves, asking the quota and the scheduler about each pod, until
//! they end or stall.
//!
//! One engine serves the likely trace that a report draws and the search that proves a stall, so
//! the two cannot disagree.

mod cluster;
mod exploration;
mod fast_forward;
mod fill;
mod preemption;
mod rollout;
mod search;
mod state;
mod trace;
mod waves;

pub use cluster::{AccountId, ClusterState, PodSet};
pub use exploration::{Choice, Exploration};
pub use rollout::RolloutState;
pub use search::{Pruned, Search};
pub use state::Limits;
pub use trace::{Blocker, Step, Trace, Waits};
pub use waves::{play, play_alone, play_likely};
