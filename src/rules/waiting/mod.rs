//! One graph of what waits for what in a target's deploys. A circle in it is a hang.

mod circles;
mod graph;
mod mentions;
mod needs;

pub(super) use graph::{Hang, WaitGraph};
pub(super) use needs::Want;
