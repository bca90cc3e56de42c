//! The controllers' moves: how many old and new pods each wants, given how many are available.

mod argo;
mod counts;
mod daemonset;
mod deployment;
mod statefulset;

use argo::Milestone;
pub use counts::PodCounts;

use super::ids::ByRevision;
use crate::model::{PodAllowance, Strategy};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Controller {
    /// A Deployment's rolling update.
    Rolling(PodAllowance),
    Recreate,
    /// A StatefulSet's rolling update.
    Ordered {
        partition: u32,
        is_parallel: bool,
    },
    /// A DaemonSet's rolling update.
    PerNode(PodAllowance),
    /// An Argo Rollout.
    Stepped {
        /// The milestones that are still to be reached. The next one is at the end.
        milestones: Vec<Milestone>,
        /// It is `None` where the stable pods stay until the new ones are up beside them.
        allowance: Option<PodAllowance>,
    },
    /// No pod is replaced. The new pods only make up the count.
    Scale,
}

impl Controller {
    pub fn new(strategy: &Strategy, replicas: u32) -> Self {
        match strategy {
            Strategy::Rolling(fenceposts) => Self::Rolling(fenceposts.resolve(replicas)),
            Strategy::Recreate => Self::Recreate,
            Strategy::Ordered {
                partition,
                is_parallel,
                ..
            } => Self::Ordered {
                is_parallel: *is_parallel,
                partition: replicas.min(*partition),
            },
            // Unlike a Deployment's, both of a DaemonSet's percentages round up.
            Strategy::PerNode(fenceposts) => Self::PerNode(PodAllowance {
                surge: fenceposts.surge.rounded_up(replicas),
                unavailable: fenceposts.unavailable.rounded_up(replicas),
            }),
            Strategy::Canary {
                fenceposts,
                steps,
                has_traffic_routing: false,
                ..
            } => {
                let allowance = fenceposts.resolve(replicas);
                Self::stepped(
                    argo::basic_canary(steps, replicas, allowance),
                    replicas,
                    Some(allowance),
                )
            }
            Strategy::Canary {
                steps,
                min_pods,
                has_dynamic_stable_scale: true,
                ..
            } => Self::stepped(
                argo::routed_canary(steps, replicas, *min_pods, argo::StableScale::Dynamic),
                replicas,
                None,
            ),
            Strategy::Canary {
                steps, min_pods, ..
            } => Self::stepped(
                argo::routed_canary(steps, replicas, *min_pods, argo::StableScale::Full),
                replicas,
                None,
            ),
            Strategy::BlueGreen {
                preview_replicas, ..
            } => {
                let preview = preview_replicas.map(|new| Milestone { new, old: replicas });
                Self::stepped(Vec::from_iter(preview), replicas, None)
            }
            Strategy::OnDelete(_) | Strategy::None => Self::Scale,
        }
    }

    fn stepped(
        mut milestones: Vec<Milestone>,
        replicas: u32,
        allowance: Option<PodAllowance>,
    ) -> Self {
        milestones.push(Milestone {
            new: replicas,
            old: 0,
        });
        milestones.reverse();
        Self::Stepped {
            milestones,
            allowance,
        }
    }

    /// Whether no old pod may go until a new one is available beside it.
    pub fn must_surge(&self) -> bool {
        match self {
            Self::Rolling(allowance) => allowance.unavailable == 0,
            Self::PerNode(allowance) => allowance.surge > 0,
            Self::Stepped { allowance, .. } => {
                allowance.is_none_or(|allowance| allowance.unavailable == 0)
            }
            Self::Recreate | Self::Ordered { .. } | Self::Scale => false,
        }
    }

    /// Whether a pod is created only once the one that it replaces is gone.
    pub fn waits_for_termination(&self) -> bool {
        match self {
            Self::Recreate | Self::Ordered { .. } => true,
            Self::PerNode(allowance) => allowance.surge == 0,
            Self::Rolling(_) | Self::Stepped { .. } | Self::Scale => false,
        }
    }

    pub fn has_steps_left(&self) -> bool {
        matches!(self, Self::Stepped { milestones, .. } if milestones.len() > 1)
    }

    /// How many old pods are left at the end.
    pub fn old_pods_kept(&self, replicas: u32, old: PodCounts) -> u32 {
        match self {
            Self::Ordered { partition, .. } => *partition,
            Self::Scale => replicas.min(old.desired),
            _ => 0,
        }
    }

    /// The size of the old set once a change of `replicas` has been applied, which comes before any
    /// new pod.
    pub fn scaled_old_set(&self, replicas: u32, running: u32) -> u32 {
        if running == 0 {
            return 0;
        }

        match self {
            Self::Rolling(_) | Self::Recreate | Self::Stepped { .. } => replicas,
            Self::Ordered { partition, .. } => running.min(replicas).max(*partition),
            Self::PerNode(_) | Self::Scale => running.min(replicas),
        }
    }

    /// Makes every move that is possible until another pod becomes available.
    pub fn reconcile(&mut self, replicas: u32, pods: &mut ByRevision<PodCounts>) {
        match self {
            Self::Rolling(allowance) => deployment::roll(
                replicas,
                *allowance,
                ByRevision {
                    old: 0,
                    new: replicas,
                },
                pods,
            ),
            Self::Recreate => deployment::recreate(replicas, pods),
            Self::Ordered {
                partition,
                is_parallel: false,
            } => statefulset::roll(replicas, *partition, pods),
            Self::Ordered {
                partition,
                is_parallel: true,
            } => statefulset::roll_in_parallel(replicas, *partition, pods),
            Self::PerNode(allowance) => daemonset::roll(replicas, *allowance, pods),
            Self::Stepped {
                milestones,
                allowance,
            } => argo::advance(replicas, milestones, *allowance, pods),
            Self::Scale => pods.new.desired = replicas - pods.old.desired,
        }
    }
}
