//! Turns a dump into a file that a team can commit.

mod annotations;
mod collect;
mod header;
mod json;
mod policy;
mod read;
mod trim;
mod workload;

pub use collect::collect;
pub use header::{command, is_one, remarks};
pub use read::Snapshot;
