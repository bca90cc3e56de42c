//! Where the running pods are likely to be.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::workload::WorkloadState;
use crate::ids::IdVec;
use crate::model::Node;
use crate::model::NodeId;
use crate::model::{Namespace, NamespaceId};
use crate::sim::ids::{ByRevision, CPU, MEMORY, PodSetId, Revision};
use crate::sim::scheduler::{Layout, NodePhase, Placement, Scheduler, SchedulerPod, WantedPods};
use rustc_hash::FxHashSet;

/// With more nodes or workloads than this, the analysis does not go looking for a bad placement.
const SMALL_CLUSTER: usize = 32;

pub(super) fn scheduler<'a>(
    nodes: &'a IdVec<NodeId, Node<'a>>,
    workloads: &[WorkloadState<'a>],
    namespaces: &IdVec<NamespaceId, Namespace>,
) -> Scheduler<'a> {
    let mut guarded = FxHashSet::default();
    for (id, namespace) in namespaces.with_ids() {
        for selector in namespace.budgets.iter().flat_map(|budget| &budget.selector) {
            let selected = namespace.selected(selector);
            guarded.extend(selected.map(|index| (id, namespace.workloads[index].meta.name)));
        }
    }

    let mut pods = IdVec::default();

    for state in workloads {
        for revision in Revision::BOTH {
            pods.push(state.pods[revision].as_deref().map(|pod| SchedulerPod {
                pod,
                is_daemon: state.is_daemon_set(),
                has_budget: guarded.contains(&(state.namespace, state.workload.meta.name)),
                volumes: &state.volumes,
            }));
        }
    }

    Scheduler::new(nodes, &pods)
}

/// Until this is done, a DaemonSet counts as the one pod that it has at least.
pub(super) fn size_daemon_sets(scheduler: &Scheduler, workloads: &mut [WorkloadState]) {
    for state in workloads.iter_mut().filter(|state| state.is_daemon_set()) {
        let nodes = ByRevision::from_fn(|revision| match state.pods[revision] {
            Some(_) => scheduler.daemon_nodes(state.pod_set(revision)).count() as u32,
            None => 0,
        });

        state.running_pods *= nodes.old;
        state.occasional_pods *= nodes.old;
        state.replicas = nodes.new;
        state.final_pods *= nodes.new;
    }
}

pub struct NodesAtRest<'a> {
    pub scheduler: Scheduler<'a>,
    /// It has only the pods that are tied to their nodes. Every placement has these.
    pub pinned: Layout,
    /// It has every running pod, in one likely placement.
    pub likely: Layout,
    /// It has the occasional pods too, if some workload has any.
    pub crowded: Option<Layout>,
    /// The running pods that could be anywhere, starting with those that are hardest to place.
    movable: Vec<WantedPods>,
}

impl<'a> NodesAtRest<'a> {
    pub(super) fn new(scheduler: Scheduler<'a>, workloads: &[WorkloadState<'a>]) -> Self {
        let pinned = place_pinned_pods(&scheduler, workloads);
        let movable = hardest_first(&scheduler, workloads);

        let running: Vec<_> = movable
            .iter()
            .map(|state| old_pods(state, state.running_pods))
            .collect();
        let mut likely = fill(&scheduler, &pinned, &running, Scoring::Spread);
        if likely.pods_left_out > 0 {
            let packed = fill(&scheduler, &pinned, &running, Scoring::Pack);
            if packed.pods_left_out < likely.pods_left_out {
                likely = packed;
            }
        }

        // Where not all pods fit, preemption has left out those of the lowest priority.
        let mut by_priority = running.clone();
        by_priority.sort_by_key(|pods| Reverse(scheduler.constraints[pods.set].priority));
        if likely.pods_left_out > 0 && by_priority != running {
            likely = fill(&scheduler, &pinned, &by_priority, Scoring::Spread);
        }

        let mut crowded = None;
        if movable.iter().any(|state| state.occasional_pods > 0) {
            let most: Vec<_> = movable
                .iter()
                .map(|state| old_pods(state, state.running_pods + state.occasional_pods))
                .collect();
            crowded = Some(fill(&scheduler, &likely.layout, &most, Scoring::Spread).layout);
        }

        Self {
            scheduler,
            pinned,
            likely: likely.layout,
            crowded,
            movable: running,
        }
    }

    pub fn is_small(&self) -> bool {
        self.scheduler.nodes.len() <= SMALL_CLUSTER && self.movable.len() <= SMALL_CLUSTER
    }

    /// Whether some node would take one pod of a set if no movable pod were there.
    pub fn could_hold(&self, set: PodSetId) -> bool {
        let placement = Placement::on(&self.scheduler, &self.pinned);
        let pod = placement.pre_filter(set).in_any_order();

        self.scheduler
            .nodes
            .ids()
            .any(|node| placement.is_feasible(&pod, node))
    }

    /// The running pods that could be anywhere, but for some sets.
    pub fn neighbours(&self, is_left_out: impl Fn(PodSetId) -> bool) -> Vec<WantedPods> {
        self.movable
            .iter()
            .copied()
            .filter(|pods| pods.count > self.pinned.pod_count(pods.set) && !is_left_out(pods.set))
            .collect()
    }
}

fn old_pods(state: &WorkloadState, count: u32) -> WantedPods {
    WantedPods {
        set: state.pod_set(Revision::Old),
        count,
    }
}

/// Pods with few nodes to choose from go first, and large ones before small ones. Those with
/// affinity go last, since they need the others to be there.
fn hardest_first<'s, 'a>(
    scheduler: &Scheduler,
    workloads: &'s [WorkloadState<'a>],
) -> Vec<&'s WorkloadState<'a>> {
    let allowed_nodes = scheduler.allowed_node_counts();
    let mut movable: Vec<_> = workloads
        .iter()
        .filter(|state| !state.is_pinned() && state.pods.old.is_some())
        .collect();

    movable.sort_by_key(|state| {
        let constraints = &scheduler.constraints[state.pod_set(Revision::Old)];
        let has_affinity = state
            .pods
            .old
            .as_ref()
            .is_some_and(|pod| !pod.spec.affinity.is_empty());
        let size = (constraints.request[MEMORY], constraints.request[CPU]);
        (
            has_affinity,
            allowed_nodes[constraints.access],
            constraints.is_plain(),
            Reverse(size),
        )
    });

    movable
}

fn place_pinned_pods(scheduler: &Scheduler, workloads: &[WorkloadState]) -> Layout {
    let empty = Layout::empty(scheduler);
    let mut placement = Placement::on(scheduler, &empty);
    let (daemon_sets, bound_pods): (Vec<_>, Vec<_>) = workloads
        .iter()
        .filter(|state| state.is_pinned() && state.exists && state.is_admitted(Revision::Old))
        .partition(|state| state.is_daemon_set());

    for state in daemon_sets {
        place_daemons(&mut placement, state.pod_set(Revision::Old));
    }

    let by_name: FxHashMap<&str, NodeId> = scheduler
        .nodes
        .with_ids()
        .filter(|(_, node)| !node.is_pooled())
        .map(|(id, node)| (node.name, id))
        .collect();
    for state in workloads {
        let nodes = state.live_nodes.iter().filter_map(|name| by_name.get(name));
        for &node in nodes.take(state.running_pods as usize) {
            placement.bind(state.pod_set(Revision::Old), node);
        }
    }

    for state in bound_pods {
        let set = state.pod_set(Revision::Old);

        // A pod whose own node is not described still takes room on one that is.
        let own_node = state
            .node_name()
            .and_then(|name| by_name.get(name).copied());
        let node = own_node.or_else(|| {
            placement
                .feasible_nodes(&placement.pre_filter(set), NodePhase::Running)
                .next()
        });
        if let Some(node) = node {
            placement.bind(set, node);
            placement.rotate_past(node);
        }
    }

    placement.into_layout()
}

fn place_daemons(placement: &mut Placement, set: PodSetId) {
    let pod = placement.pre_filter(set).in_any_order();

    for node in placement.scheduler.allowed_nodes(set) {
        if !placement.is_feasible(&pod, node) {
            continue;
        }
        match placement.phase(node) {
            NodePhase::Running | NodePhase::Cordoned => placement.bind(set, node),
            NodePhase::Spare => placement.expect_daemon(set, node),
        }
    }
}

#[derive(Clone, Copy)]
enum Scoring {
    /// The nodes take turns, much as the default scheduler has it.
    Spread,
    /// Each node is filled before the next, which leaves the largest gaps.
    Pack,
}

struct Filled {
    layout: Layout,
    pods_left_out: u64,
}

/// Brings each set up to its count, as far as the nodes allow.
fn fill(scheduler: &Scheduler, from: &Layout, wanted: &[WantedPods], scoring: Scoring) -> Filled {
    let mut placement = Placement::on(scheduler, from);
    let mut pods_left_out = 0;

    for &WantedPods { set, count } in wanted {
        if let Scoring::Pack = scoring {
            placement.start_at_the_first_node();
        }
        for placed in placement.pod_count(set)..count {
            let Some(node) = next_node(&mut placement, set, scoring) else {
                pods_left_out += u64::from(count - placed);
                break;
            };
            placement.bind(set, node);
        }
    }

    Filled {
        layout: placement.into_layout(),
        pods_left_out,
    }
}

fn next_node(placement: &mut Placement, set: PodSetId, scoring: Scoring) -> Option<NodeId> {
    let pod = placement.pre_filter(set);
    if let Scoring::Pack = scoring {
        placement.pass_over_full_nodes(set);
    }

    [NodePhase::Running, NodePhase::Spare]
        .into_iter()
        .find_map(|phase| match scoring {
            Scoring::Spread => placement.next_in_turn(&pod, phase),
            Scoring::Pack => placement.feasible_nodes(&pod, phase).next(),
        })
}
