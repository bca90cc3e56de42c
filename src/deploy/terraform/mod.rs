//! What Terraform deploys, from the resources of a root or of a plan.

mod applied;
mod clusters;
mod manifests;
mod pools;
mod release;
mod stack;

pub use applied::{Applied, ApplyStep};
pub use stack::{Stack, bears_on_pods, may_bear_on_pods};
