//! How much room the other workloads take while one rolls.

use crate::sim::controller::Controller;
use crate::sim::ids::WorkloadId;
use crate::sim::quota::{Account, RowAmounts};
use crate::sim::steady_state::{SteadyState, WorkloadState};

#[derive(Clone, Copy)]
pub enum NeighbourLoad<'l> {
    /// They have their running pods, with autoscalers at their minimum.
    AtRest,
    /// Autoscalers are at their maximum, Jobs are running, and nothing was pruned.
    Crowded,
    /// These workloads have this many pods more than at rest, as far as the quotas admit them.
    Busy(&'l [(WorkloadId, u32)]),
    /// These workloads roll too, and hold no more than they must at any moment.
    Least(&'l [WorkloadId]),
}

impl NeighbourLoad<'_> {
    pub fn is_above_rest(self) -> bool {
        matches!(self, Self::Crowded | Self::Busy(_))
    }

    /// Changes an account at rest into the one that `own` meets under this load.
    pub fn apply(self, account: &mut Account, own: &WorkloadState, state: &SteadyState) {
        match self {
            Self::AtRest => {}
            Self::Crowded => {
                account.used.refund(&own.costs.old, own.occasional_pods);

                for (id, row) in state.ledgers[own.namespace].rows.with_ids() {
                    let used = &mut account.used[id];
                    *used = used.saturating_add(row.growth);

                    // A Job's pod that does not fit is refused, and so takes nothing.
                    let free = row.ceiling().saturating_sub(*used);
                    *used += row.jobs.min(free).max(0);
                }
            }
            Self::Busy(further) => {
                for &(id, pods) in further {
                    let cost = &state.workloads[id].costs.old;
                    let admitted = account.admissible(cost, pods);
                    account.used.charge(cost, admitted);
                }
            }
            Self::Least(rolling) => {
                for other in rolling.iter().map(|&id| &state.workloads[id]) {
                    if other.id != own.id && other.namespace == own.namespace {
                        account.used.refund(&other.costs.old, other.running_pods);
                        account.used.charge(&least_cost(other), fewest_pods(other));
                    }
                }
            }
        }
    }
}

/// In each row, what the cheaper of a workload's two pods costs.
fn least_cost(state: &WorkloadState) -> RowAmounts {
    state
        .costs
        .old
        .iter()
        .zip(&state.costs.new)
        .map(|(&old, &new)| old.min(new))
        .collect()
}

/// The fewest pods that a workload has at any moment of its rollout.
fn fewest_pods(state: &WorkloadState) -> u32 {
    let pods = state.replicas.min(state.running_pods);
    if !state.template_changes {
        return pods;
    }

    match Controller::new(&state.workload.strategy, state.replicas) {
        Controller::Rolling(allowance) | Controller::PerNode(allowance) => {
            pods.saturating_sub(allowance.unavailable)
        }
        Controller::Ordered { .. } => pods.saturating_sub(1),
        controller if controller.must_surge() => pods,
        _ => 0,
    }
}
