//! What every run of one upgrade starts from.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::plan::Replacement;
use crate::ids::{Id, IdVec};
use crate::model::WorkloadKind;
use crate::model::{NodeId, live};
use crate::sim::disruption::BudgetStatus;
use crate::sim::duration::{self, Estimate};
use crate::sim::ids::{PodSetId, Revision, WorkloadId};
use crate::sim::steady_state::{NodesAtRest, SteadyState};

pub(super) struct Budget<'a> {
    pub status: BudgetStatus<'a>,
    pub selected: Vec<WorkloadId>,
}

#[derive(Clone, Copy)]
pub(super) struct DumpedPod {
    pub node: NodeId,
    pub ordinal: Option<u32>,
    pub is_ready: bool,
}

pub(super) struct Setup<'s, 'a> {
    pub state: &'s SteadyState<'a>,
    pub nodes: &'s NodesAtRest<'a>,
    pub replacements: &'s [Replacement],
    pub budgets: Vec<Budget<'a>>,
    /// The positions of the budgets that select each workload.
    pub budgets_of: IdVec<WorkloadId, Vec<usize>>,
    /// The pods that a dump shows on a node.
    pub dumped: IdVec<WorkloadId, Vec<DumpedPod>>,
    pub daemon_sets: Vec<PodSetId>,
    /// The nodes that an autoscaler would add.
    pub spare_nodes: Vec<NodeId>,
    /// The time from an eviction until the pod is gone and its replacement is Ready.
    pub move_times: IdVec<WorkloadId, Estimate>,
}

impl<'s, 'a> Setup<'s, 'a> {
    pub fn new(
        state: &'s SteadyState<'a>,
        nodes: &'s NodesAtRest<'a>,
        replacements: &'s [Replacement],
    ) -> Self {
        let mut budgets = Vec::new();
        let mut budgets_of = state.workloads.map(|_| Vec::new());
        for (id, namespace) in state.target.desired.namespaces.with_ids() {
            for budget in &namespace.budgets {
                let status = BudgetStatus::new(budget, id, state);
                let selected: Vec<_> = status
                    .selected
                    .iter()
                    .map(|index| state.workloads_in(id)[index.index()].id)
                    .collect();
                selected
                    .iter()
                    .for_each(|&workload| budgets_of[workload].push(budgets.len()));
                budgets.push(Budget { status, selected });
            }
        }

        let all_nodes = nodes.scheduler.nodes;
        let by_name: FxHashMap<_, _> = all_nodes
            .with_ids()
            .map(|(id, node)| (node.name, id))
            .collect();
        let dumped = state.workloads.map(|own| {
            if own.is_pinned() {
                return Vec::new();
            }

            let has_ordinals = own.workload.kind == WorkloadKind::StatefulSet;
            own.live_pods
                .iter()
                .filter_map(|pod| {
                    Some(DumpedPod {
                        node: *by_name.get(pod.spec.node_rules.node_name?)?,
                        ordinal: if has_ordinals {
                            live::ordinal_of(pod.spec.template)
                        } else {
                            None
                        },
                        is_ready: live::is_ready(pod.spec.template),
                    })
                })
                .collect()
        });

        let first_twin = all_nodes.len() - replacements.len();
        let spare_nodes = all_nodes
            .ids()
            .take(first_twin)
            .filter(|&node| all_nodes[node].is_spare)
            .collect();
        Self {
            state,
            nodes,
            replacements,
            budgets,
            budgets_of,
            dumped,
            daemon_sets: state
                .workloads
                .iter()
                .filter(|own| own.is_daemon_set())
                .map(|own| own.pod_set(Revision::Old))
                .collect(),
            spare_nodes,
            move_times: state
                .workloads
                .map(|own| duration::of_eviction(own.workload, state.target.settings)),
        }
    }

    /// Whether it matters which of a StatefulSet's pods is which. Elsewhere they count as alike,
    /// which keeps the search small.
    pub fn needs_ordinals(&self, workload: WorkloadId) -> bool {
        let own = self.state.workloads[workload].workload;
        let mut budgets = self.budgets_of[workload].iter();

        self.dumped[workload]
            .iter()
            .any(|pod| pod.ordinal.is_some())
            || budgets.any(|&budget| self.budgets[budget].status.tells_apart(own))
    }

    /// The budgets that select one pod.
    pub fn budgets_of_pod(&self, workload: WorkloadId, ordinal: Option<u32>) -> Cow<'_, [usize]> {
        let all = &self.budgets_of[workload];
        let Some(ordinal) = ordinal else {
            return all.into();
        };

        let own = self.state.workloads[workload].workload;
        let selects = |&budget: &usize| self.budgets[budget].status.selects(own, ordinal);
        if all.iter().all(selects) {
            all.into()
        } else {
            all.iter().copied().filter(selects).collect()
        }
    }

    /// A replacement belongs to the revision of the running pods, unless the template or today's
    /// admission has moved on from those.
    pub fn set_of_replacement(&self, workload: WorkloadId) -> PodSetId {
        let own = &self.state.workloads[workload];
        let request = |revision| &self.nodes.scheduler.constraints[own.pod_set(revision)].request;
        let has_moved_on = own.is_serving
            && (request(Revision::Old) != request(Revision::New)
                || own
                    .pods
                    .old
                    .as_ref()
                    .is_some_and(|pod| own.workload.has_moved_on_from(pod.spec)));

        own.pod_set(if has_moved_on {
            Revision::New
        } else {
            Revision::Old
        })
    }
}
