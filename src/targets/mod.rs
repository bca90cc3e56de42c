//! From paths to targets: what is there, what reaches one cluster together, and what is running
//! now.

mod classify;
mod deployments;
mod discover;
mod environments;
mod generated;
mod git;
mod load;
mod locate;
mod manifest_file;
mod operators;
mod overlays;
mod pairing;
mod parts;

mod request;
mod revision;
mod running;
mod search;
mod seeds;
mod separate;
mod shared_policies;
mod siblings;
mod sources;
mod spec;
mod sums;
mod template_files;
mod test_fixtures;
mod walk;
mod watches;
mod work_list;

pub use discover::discover;
pub use load::load;
pub use locate::{Location, Locator, PlacedEdit};
pub use manifest_file::{ManifestFile, manifests};
pub use request::{LoadRequest, RunningRevision};
pub use spec::{LoadedInput, LoadedTarget, TargetSpec};
pub use watches::{Watch, watches};
