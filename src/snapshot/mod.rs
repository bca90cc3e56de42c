//! Turns a dump into a file that a team can commit.

mod annotations;
mod header;
mod json;
mod policy;
mod read;
mod trim;
mod workload;

pub use header::{COMMAND, remark};
pub use read::Snapshot;
