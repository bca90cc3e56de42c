//! From paths to targets: what is there, what reaches one cluster together, and what is running
//! now.
//!
//! `find` and `follow` add units to a `Graph`, `group` makes plans of targets from that, and
//! `revision` renders those that are wanted. `docs/architecture.md` has an example.

mod changed;
mod checkout;
mod classify;
mod commands;
mod contents;
mod deployments;
mod edit_site;
mod environments;
mod evidence;
mod facts;
mod find;
mod follow;
mod generated;
mod graph;
mod group;
mod key;
mod load;
mod loaded;
mod locate;
mod manifest_file;
mod operators;
mod outline;
mod pairing;
mod plan;
mod request;
mod revision;
mod running;
mod siblings;
mod snapshots;
mod stated_nodes;
mod sums;
mod templating;
mod unit;
mod watches;

pub use edit_site::{EditSite, SiteKind};
pub use load::load;
pub use loaded::{EarlierRevision, LoadedInput, LoadedTarget};
pub use locate::{Location, Locator, PlacedEdit};
pub use manifest_file::{ManifestFile, manifests};
pub use outline::{LeftOut, Outline, UnitKind, UnitOutline, Why, WhyLeftOut};
pub use plan::TargetPlan;
pub use request::{LoadRequest, RunningRevision};
pub use revision::plans;
pub use watches::{Watch, watches};
