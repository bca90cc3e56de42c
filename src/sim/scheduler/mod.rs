//! The scheduler's filters: which nodes may take a pod, given the pods that are there.
//!
//! Its scoring is left out. Any node that passes the filters is taken to be a possible choice.

mod conflicts;
mod constraints;
mod filters;
mod fit_error;
mod node_filters;
mod placement;
mod preemption;
mod setup;
mod topology;
mod units;
mod volumes;

pub use conflicts::{Conflict, RevisionMatch, conflicts};
pub use filters::PreFilterState;
pub use fit_error::{Filter, FilterFailure, FitError, InsufficientResource};
pub use node_filters::stranded_daemons;
pub use placement::{Layout, NodePhase, Placement, WantedPods, mix};
pub use setup::{Scheduler, SchedulerPod};
pub use topology::Extent;
pub use units::{NodeUsage, Units};
pub use volumes::Volumes;
