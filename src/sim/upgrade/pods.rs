//! The single pods of an upgrade, and which of them are Ready.

use std::collections::BTreeSet;

use super::setup::Setup;
use crate::ids::Id;
use crate::model::NodeId;
use crate::sim::ids::{PodSetId, WorkloadId};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Pod {
    pub set: PodSetId,
    /// A StatefulSet's pod has one where that matters.
    pub ordinal: Option<u32>,
    /// The node that it is tied to, or whose zone its volumes are in.
    pub home: Option<NodeId>,
    /// It is false for a pod that runs and fails its probe.
    pub is_healthy: bool,
}

impl Pod {
    pub fn of(set: PodSetId, ordinal: Option<u32>) -> Self {
        Self {
            set,
            ordinal,
            home: None,
            is_healthy: true,
        }
    }

    pub fn workload(self) -> WorkloadId {
        self.set.workload()
    }
}

#[derive(Hash)]
pub(super) struct ReadyPods {
    counts: Vec<u32>,
    ordinals: BTreeSet<(WorkloadId, u32)>,
}

impl ReadyPods {
    pub fn none(workloads: usize) -> Self {
        Self {
            counts: vec![0; workloads],
            ordinals: BTreeSet::new(),
        }
    }

    pub fn count(&self, workload: WorkloadId) -> u32 {
        self.counts[workload.index()]
    }

    pub fn add(&mut self, pod: Pod) {
        if pod.is_healthy {
            self.counts[pod.workload().index()] += 1;
            self.ordinals
                .extend(pod.ordinal.map(|ordinal| (pod.workload(), ordinal)));
        }
    }

    pub fn remove(&mut self, pod: Pod) {
        if pod.is_healthy {
            self.counts[pod.workload().index()] -= 1;
        }
        if let Some(ordinal) = pod.ordinal {
            self.ordinals.remove(&(pod.workload(), ordinal));
        }
    }

    /// Agrees with the eviction API, which refuses a pod that two budgets select.
    pub fn may_evict(&self, pod: Pod, setup: &Setup) -> bool {
        let budget = match setup.budgets_of_pod(pod.workload(), pod.ordinal)[..] {
            [] => return true,
            [only] => &setup.budgets[only],
            _ => return false,
        };

        let mut healthy = 0;
        for &id in &budget.selected {
            let workload = setup.state.workloads[id].workload;
            healthy += if budget.status.tells_apart(workload) {
                let own = self.ordinals.range((id, 0)..=(id, u32::MAX));
                own.filter(|(_, ordinal)| budget.status.selects(workload, *ordinal))
                    .count() as u32
            } else {
                self.count(id)
            };
        }

        let desired = budget.status.desired_healthy;
        if !pod.is_healthy
            && (budget.status.budget.always_allows_unhealthy()
                || (healthy >= desired && desired > 0))
        {
            return true;
        }
        budget.status.unscalable.is_none() && healthy > desired
    }

    /// Agrees with `processReplica`: an ordered StatefulSet makes no pod while a lower one is not Ready.
    pub fn may_create(&self, pod: Pod, setup: &Setup) -> bool {
        let own = &setup.state.workloads[pod.workload()];
        let mut lower = own.workload.first_ordinal..pod.ordinal.unwrap_or(0);

        !own.makes_pods_in_order()
            || lower.all(|ordinal| self.ordinals.contains(&(own.id, ordinal)))
    }
}
