//! Decides what to play, and what the traces prove.
//!
//! The engine gives one trace at a time. A stall in one trace is an error only if nothing that the
//! input leaves open could avoid it: not the autoscaler's size, the neighbours' load, the placement
//! or the order of rollouts. `docs/architecture.md` has the argument.

mod bounds;
mod cautions;
mod concurrent;
mod crowd;
mod displacement;
mod jobs;
mod live;
mod load;
mod placement_problem;
mod placements;
mod quota_usage;
mod races;
mod single;
mod sizes;
mod volumes;
mod workloads;

pub use workloads::analyse;
