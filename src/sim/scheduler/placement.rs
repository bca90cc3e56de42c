//! Which pods are on which nodes.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::setup::Scheduler;
use super::units::{NodeAmounts, NodeUsage, Units};
use crate::ids::{Id, IdVec};
use crate::model::NodeId;
use crate::sim::ids::{PodSetId, ResourceId};
use std::sync::Arc;

/// How many pods of one set each node holds.
type PodsByNode = BTreeMap<NodeId, u32>;

/// The DaemonSet pods that each spare node gets once it joins. Their room is taken already.
type DaemonsToCome = Arc<FxHashMap<NodeId, Vec<PodSetId>>>;

/// A number of pods of one set, for which nodes are to be found.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct WantedPods {
    pub set: PodSetId,
    pub count: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum NodePhase {
    Running,
    /// An upgrade has closed it to new pods, which also taints it.
    Cordoned,
    /// The cluster autoscaler would add it for a pod that fits on no running node.
    Spare,
}

#[derive(Clone)]
struct NodeStates {
    phases: IdVec<NodeId, NodePhase>,
    free: NodeAmounts,
    /// A hash of each node's class and of the pods on it.
    signatures: IdVec<NodeId, u64>,
    usage: IdVec<ResourceId, NodeUsage>,
}

impl NodeStates {
    /// Adds a node to the sums over the running nodes.
    fn count_in(&mut self, node: NodeId, scheduler: &Scheduler) {
        for resource in self.usage.ids() {
            let allocatable = i128::from(scheduler.allocatable.get(node, resource));
            self.usage[resource].allocatable += allocatable;
            self.usage[resource].requested +=
                allocatable - i128::from(self.free.get(node, resource));
        }
    }
}

/// A placement that no longer changes, and that many simulations start from.
pub struct Layout {
    nodes: NodeStates,
    sets: IdVec<PodSetId, PodsByNode>,
    daemons_to_come: DaemonsToCome,
}

impl Layout {
    pub fn empty(scheduler: &Scheduler) -> Self {
        let mut nodes = NodeStates {
            phases: scheduler.nodes.map(|node| {
                if node.is_spare {
                    NodePhase::Spare
                } else {
                    NodePhase::Running
                }
            }),
            free: scheduler.allocatable.clone(),
            signatures: scheduler.node_classes(),
            usage: scheduler.resources.map(|_| NodeUsage::default()),
        };

        for node in scheduler
            .nodes
            .ids()
            .filter(|&node| !scheduler.nodes[node].is_spare)
        {
            nodes.count_in(node, scheduler);
        }
        Self {
            nodes,
            sets: scheduler.constraints.map(|_| PodsByNode::new()),
            daemons_to_come: DaemonsToCome::default(),
        }
    }

    pub fn pod_count(&self, set: PodSetId) -> u32 {
        self.sets[set].values().sum()
    }

    pub fn pods_of(&self, set: PodSetId) -> impl Iterator<Item = (NodeId, u32)> {
        self.sets[set].iter().map(|(&node, &count)| (node, count))
    }

    pub fn has_pod_on(&self, set: PodSetId, node: NodeId) -> bool {
        self.sets[set].contains_key(&node)
    }
}

#[derive(Clone, Copy)]
struct TerminatingPod {
    set: PodSetId,
    node: NodeId,
}

/// A layout with changes. Only the sets that change are copied.
#[derive(Clone)]
pub struct Placement<'s, 'a> {
    pub scheduler: &'s Scheduler<'a>,
    nodes: NodeStates,
    unchanged_sets: &'s IdVec<PodSetId, PodsByNode>,
    changed_sets: FxHashMap<PodSetId, PodsByNode>,
    daemons_to_come: DaemonsToCome,
    /// These hold their room and still repel other pods, but spread does not count them.
    terminating: Vec<TerminatingPod>,
    /// Where the next look for a node starts, as upstream's `nextStartNodeIndex`.
    next_start: usize,
}

/// Spreads the bits of a number, so that sums of mixed numbers tell multisets apart.
pub fn mix(value: u64) -> u64 {
    let value = (value ^ (value >> 31))
        .wrapping_add(0x9e37_79b9_7f4a_7c15)
        .wrapping_mul(0xbf58_476d_1ce4_e5b9);
    (value ^ (value >> 29))
        .wrapping_mul(0x94d0_49bb_1331_11eb)
        .rotate_left(32)
}

impl<'s, 'a> Placement<'s, 'a> {
    pub fn on(scheduler: &'s Scheduler<'a>, layout: &'s Layout) -> Self {
        Self {
            scheduler,
            nodes: layout.nodes.clone(),
            unchanged_sets: &layout.sets,
            changed_sets: FxHashMap::default(),
            daemons_to_come: Arc::clone(&layout.daemons_to_come),
            terminating: Vec::new(),
            next_start: 0,
        }
    }

    pub fn into_layout(self) -> Layout {
        let mut sets = self.unchanged_sets.clone();
        for (set, pods) in self.changed_sets {
            sets[set] = pods;
        }
        Layout {
            nodes: self.nodes,
            sets,
            daemons_to_come: self.daemons_to_come,
        }
    }

    pub(super) fn pods_by_node(&self, set: PodSetId) -> &PodsByNode {
        self.changed_sets
            .get(&set)
            .unwrap_or(&self.unchanged_sets[set])
    }

    fn pods_by_node_mut(&mut self, set: PodSetId) -> &mut PodsByNode {
        self.changed_sets
            .entry(set)
            .or_insert_with(|| self.unchanged_sets[set].clone())
    }

    pub fn pod_count(&self, set: PodSetId) -> u32 {
        self.pods_by_node(set).values().sum()
    }

    pub fn nodes_of(&self, set: PodSetId) -> impl Iterator<Item = NodeId> {
        self.pods_by_node(set).keys().copied()
    }

    pub(super) fn nodes_of_terminating(&self, set: PodSetId) -> impl Iterator<Item = NodeId> {
        self.terminating
            .iter()
            .filter(move |pod| pod.set == set)
            .map(|pod| pod.node)
    }

    pub fn phase(&self, node: NodeId) -> NodePhase {
        self.nodes.phases[node]
    }

    /// Makes a node leave, or closes it. The sums over the running nodes do not follow.
    pub fn set_phase(&mut self, node: NodeId, phase: NodePhase) {
        self.nodes.phases[node] = phase;
    }

    /// Starts a spare node, with its DaemonSet pods.
    pub fn join(&mut self, node: NodeId) {
        self.nodes.phases[node] = NodePhase::Running;
        self.nodes.count_in(node, self.scheduler);

        for set in self.daemons_to_come(node).to_vec() {
            *self.pods_by_node_mut(set).entry(node).or_default() += 1;
        }
    }

    pub fn daemons_to_come(&self, node: NodeId) -> &[PodSetId] {
        self.daemons_to_come.get(&node).map_or(&[], Vec::as_slice)
    }

    pub fn has_terminating_pods(&self) -> bool {
        !self.terminating.is_empty()
    }

    pub fn pods_on(&self, set: PodSetId, node: NodeId) -> u32 {
        self.pods_by_node(set).get(&node).copied().unwrap_or(0)
    }

    pub fn is_running(&self, node: NodeId) -> bool {
        self.phase(node) != NodePhase::Spare
    }

    pub fn free(&self, node: NodeId, resource: ResourceId) -> Units {
        self.nodes.free.get(node, resource)
    }

    /// Whether a node has the resources for one more pod. One that the pod asks for none of is not
    /// tested.
    pub(super) fn has_room(&self, set: PodSetId, node: NodeId) -> bool {
        let requests = self.scheduler.constraints[set].request.iter();
        requests
            .zip(self.nodes.free.of(node))
            .all(|(&request, &free)| request == 0 || request <= free)
    }

    pub fn usage(&self, resource: ResourceId) -> NodeUsage {
        self.nodes.usage[resource]
    }

    /// Nodes with the same signature are interchangeable.
    pub fn signature(&self, node: NodeId) -> u64 {
        self.nodes.signatures[node].wrapping_add(self.is_running(node).into())
    }

    /// It is the same for two placements that differ only by swapping interchangeable nodes.
    pub fn fingerprint(&self) -> u64 {
        self.scheduler
            .nodes
            .ids()
            .map(|node| mix(self.signature(node)))
            .fold(0, u64::wrapping_add)
    }

    /// Every node, starting after the last one that `rotate_past` was given.
    pub(super) fn nodes_in_turn(&self) -> impl Iterator<Item = NodeId> {
        (self.next_start..self.scheduler.nodes.len())
            .chain(0..self.next_start)
            .map(NodeId::new)
    }

    /// Makes the next look for a node start after this one. Giving pods to the nodes in turn
    /// spreads them much as the scheduler's scoring does.
    pub fn rotate_past(&mut self, node: NodeId) {
        self.next_start = node.index() + 1;
    }

    pub fn start_at_the_first_node(&mut self) {
        self.next_start = 0;
    }

    /// Makes the next look for a node start at one that has room for a pod of a set. While pods are
    /// only added, those before it will never have any.
    pub fn pass_over_full_nodes(&mut self, set: PodSetId) {
        let nodes = self.scheduler.nodes.len();
        while self.next_start < nodes && !self.has_room(set, NodeId::new(self.next_start)) {
            self.next_start += 1;
        }
    }

    /// Gives a node that is still spare a DaemonSet's pod.
    pub fn expect_daemon(&mut self, set: PodSetId, node: NodeId) {
        self.add_requests(set, node, 1);
        Arc::make_mut(&mut self.daemons_to_come)
            .entry(node)
            .or_default()
            .push(set);
    }

    fn add_requests(&mut self, set: PodSetId, node: NodeId, pods: i64) {
        let is_running = self.is_running(node);

        for (resource, &request) in self.scheduler.constraints[set].request.with_ids() {
            let free = self.nodes.free.get_mut(node, resource);
            *free = free.saturating_sub(request * pods);
            if is_running {
                self.nodes.usage[resource].requested += i128::from(request * pods);
            }
        }

        // A sum does not depend on the order in which the pods came.
        let signature = &mut self.nodes.signatures[node];
        *signature = signature.wrapping_add(mix(set.index() as u64).wrapping_mul(pods as u64));
    }

    /// Puts a pod on a node, which starts if it was spare.
    pub fn bind(&mut self, set: PodSetId, node: NodeId) {
        if !self.is_running(node) {
            self.join(node);
        }

        self.add_requests(set, node, 1);
        *self.pods_by_node_mut(set).entry(node).or_default() += 1;
    }

    /// Starts the termination of one pod, if the set has one on that node.
    pub fn terminate(&mut self, set: PodSetId, node: NodeId) {
        let pods = self.pods_by_node_mut(set);
        let Some(count) = pods.get_mut(&node) else {
            return;
        };

        *count -= 1;
        if *count == 0 {
            pods.remove(&node);
        }
        self.terminating.push(TerminatingPod { set, node });
    }

    /// Takes one pod off a node at once, if the set has one there.
    pub fn remove(&mut self, set: PodSetId, node: NodeId) {
        if self.pods_on(set, node) > 0 {
            self.terminate(set, node);
            self.terminating.pop();
            self.add_requests(set, node, -1);
        }
    }

    /// Gives back the room of the terminating pods.
    pub fn finish_terminations(&mut self) {
        while let Some(TerminatingPod { set, node }) = self.terminating.pop() {
            self.add_requests(set, node, -1);
        }
    }

    /// Takes pods away at once, until the set has no more than `count`.
    pub fn shrink(&mut self, set: PodSetId, count: u32) {
        for _ in count..self.pod_count(set) {
            if let Some(node) = self.most_crowded(set) {
                self.terminate(set, node);
            }
        }
        self.finish_terminations();
    }

    /// The node that a ReplicaSet takes a pod from first.
    pub fn most_crowded(&self, set: PodSetId) -> Option<NodeId> {
        // Any node is a possible choice, so a look at a few of them is enough.
        const NODES_LOOKED_AT: usize = 32;

        let (&node, _) = self
            .pods_by_node(set)
            .iter()
            .take(NODES_LOOKED_AT)
            .min_by_key(|&(_, &pods)| Reverse(pods))?;
        Some(node)
    }
}
