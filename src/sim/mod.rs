//! The simulator. It is pure: it reads no file and words no message.
//!
//! `steady_state` sets up the cluster at rest. `engine` plays rollouts on it, asking `controller`,
//! `quota` and `scheduler` at each step. `analysis` decides what to play and what that proves.

mod analysis;
mod bisect;
mod controller;
mod demand;
mod disruption;
mod duration;
mod engine;
#[cfg(test)]
mod enumeration;
mod grounds;
mod ids;
mod outcome;
mod quota;
mod scenario;
mod scheduler;
mod simulate;
mod steady_state;
#[cfg(test)]
mod tests;
mod upgrade;
mod verdict;

pub use bisect::first_where;
pub use controller::Controller;
pub use demand::{PoolDemand, QuotaDemand, pool_demands, quota_demands};
pub use disruption::{BudgetStatus, Drain, budgets_by_workload, overlapping};
pub use duration::{Estimate, RolloutDuration, Uncounted, next_whole_minute};
pub use engine::{Blocker, Step};
pub use outcome::{BusyNeighbour, Crowd, Uncertainty};
pub use quota::{QuotaLedger, QuotaRow, QuotaShortage};
pub use scenario::Scenario;
pub use scheduler::{Extent, Filter, FilterFailure, FitError, InsufficientResource};
pub use simulate::{NamespaceResult, WorkloadResult, simulate};
pub use upgrade::{
    Ending, Hang, NodeDrain, Replacement, Upgrade, UpgradePlan, add_replacements, play_upgrade,
};
pub use verdict::{Caution, QuotaUsage, RolloutResult, Verdict};
