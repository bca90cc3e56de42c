//! Where one more pod may go, given the pods that are placed.

use rustc_hash::{FxHashMap, FxHashSet};

use super::constraints::{CountingTerm, Repulsion, SpreadTerm};
use super::fit_error::{Filter, FilterFailure, FitError, InsufficientResource};
use super::placement::{NodePhase, Placement};
use super::topology::DomainId;
use super::units::{Units, to_quantity};
use crate::model::NodeId;
use crate::sim::ids::{PodSetId, ResourceId};
use crate::yaml::YamlNode;

/// What the placed pods mean for one more pod of a set. As upstream, it is worked out once and then
/// asked about each node.
pub struct PreFilterState<'s, 'a> {
    set: PodSetId,
    /// The node of the pod whose volumes it takes over.
    moved_from: Option<NodeId>,
    repulsions: Vec<RepulsionState<'s, 'a>>,
    affinities: Vec<AffinityState<'s, 'a>>,
    spreads: Vec<SpreadState<'s, 'a>>,
}

struct RepulsionState<'s, 'a> {
    repulsion: &'s Repulsion<'a>,
    occupied: FxHashSet<DomainId>,
}

struct AffinityState<'s, 'a> {
    term: &'s CountingTerm<'a>,
    occupied: FxHashSet<DomainId>,
    /// The first pod of a set that attracts itself may go to any domain.
    is_first_pod: bool,
}

struct SpreadState<'s, 'a> {
    term: &'s CountingTerm<'a>,
    /// A domain with none is left out.
    pods: FxHashMap<DomainId, u32>,
    /// The most pods that a domain may have before this one joins them.
    most_pods: u32,
}

/// Why one node turns a pod away.
#[derive(Clone, Copy)]
struct Rejection<'a> {
    filter: Filter,
    at: Option<YamlNode<'a>>,
}

/// The scheduler gives only the reason of the first filter that fails.
fn keep_first<'a>(first: &mut Option<Rejection<'a>>, filter: Filter, at: Option<YamlNode<'a>>) {
    if first.is_none_or(|first| filter < first.filter) {
        *first = Some(Rejection { filter, at });
    }
}

impl PreFilterState<'_, '_> {
    /// For the successor of a pod that was on this node.
    pub fn succeeding(self, moved_from: Option<NodeId>) -> Self {
        Self { moved_from, ..self }
    }

    /// For a pod that came up at some unknown time, keeps only the rules that hold whatever the
    /// order was.
    ///
    /// Affinity, and a spread that counts other workloads, depend on which pods were there first.
    pub fn in_any_order(mut self) -> Self {
        let workload = self.set.workload();

        self.affinities.clear();
        self.spreads.retain(|spread| {
            spread
                .term
                .sets
                .iter()
                .all(|set| set.workload() == workload)
        });
        self
    }
}

impl<'s, 'a> Placement<'s, 'a> {
    pub fn pre_filter(&self, set: PodSetId) -> PreFilterState<'s, 'a> {
        let constraints = &self.scheduler.constraints[set];

        PreFilterState {
            set,
            moved_from: None,
            repulsions: constraints
                .repulsions
                .iter()
                .map(|repulsion| self.repulsion_state(repulsion))
                .collect(),
            affinities: constraints
                .affinities
                .iter()
                .map(|term| self.affinity_state(set, term))
                .collect(),
            spreads: constraints
                .spreads
                .iter()
                .map(|spread| self.spread_state(set, spread))
                .collect(),
        }
    }

    fn repulsion_state(&self, repulsion: &'s Repulsion<'a>) -> RepulsionState<'s, 'a> {
        let nodes = self
            .nodes_of(repulsion.from)
            .chain(self.nodes_of_terminating(repulsion.from));
        let occupied = nodes
            .filter(|&node| self.is_running(node))
            .filter_map(|node| self.scheduler.domain(repulsion.topology, node))
            .collect();
        RepulsionState {
            repulsion,
            occupied,
        }
    }

    fn affinity_state(&self, set: PodSetId, term: &'s CountingTerm<'a>) -> AffinityState<'s, 'a> {
        let nodes = term.sets.iter().flat_map(|&counted| self.nodes_of(counted));
        let occupied: FxHashSet<_> = nodes
            .filter(|&node| self.is_running(node))
            .filter_map(|node| self.scheduler.domain(term.topology, node))
            .collect();
        AffinityState {
            term,
            is_first_pod: occupied.is_empty() && term.sets.contains(&set),
            occupied,
        }
    }

    fn spread_state(&self, set: PodSetId, constraint: &'s SpreadTerm<'a>) -> SpreadState<'s, 'a> {
        let SpreadTerm { term, spread } = constraint;

        let mut pods: FxHashMap<DomainId, u32> = FxHashMap::default();
        for (&node, count) in term
            .sets
            .iter()
            .flat_map(|&counted| self.pods_by_node(counted))
        {
            if let Some(domain) = self.eligible_domain(set, constraint, node) {
                *pods.entry(domain).or_default() += count;
            }
        }

        let is_eligible = |&node: &NodeId| self.eligible_domain(set, constraint, node).is_some();
        let mut domains = self.scheduler.topologies[term.topology].members.with_ids();
        let has_an_empty_domain = domains
            .any(|(domain, nodes)| !pods.contains_key(&domain) && nodes.iter().any(is_eligible));

        let global_minimum = if has_an_empty_domain || pods.len() < spread.min_domains as usize {
            0
        } else {
            pods.values().copied().min().unwrap_or(0)
        };
        let counts_itself = term.sets.contains(&set);
        SpreadState {
            term,
            pods,
            most_pods: global_minimum
                .saturating_add(spread.max_skew)
                .saturating_sub(counts_itself.into()),
        }
    }

    /// A node's domain, if a spread constraint counts the node. By default it counts a tainted
    /// node, whose domain then stays empty.
    fn eligible_domain(
        &self,
        set: PodSetId,
        SpreadTerm { term, spread }: &SpreadTerm,
        node: NodeId,
    ) -> Option<DomainId> {
        let access = self.scheduler.access(set, node);
        let is_tainted = !access.is_tolerated || self.phase(node) == NodePhase::Cordoned;
        let is_excluded = (spread.honours_affinity && !access.is_selected)
            || (spread.honours_taints && is_tainted);
        let lacks_a_key = self.scheduler.constraints[set]
            .spreads
            .iter()
            .any(|other| self.scheduler.domain(other.term.topology, node).is_none());

        if !self.is_running(node) || is_excluded || lacks_a_key {
            return None;
        }
        self.scheduler.domain(term.topology, node)
    }

    /// The first filter that turns the pod away from a node.
    fn rejection(&self, state: &PreFilterState<'s, 'a>, node: NodeId) -> Option<Rejection<'a>> {
        if let Some(filter) = self.scheduler.access(state.set, node).failed_filter {
            return Some(Rejection { filter, at: None });
        }

        if let Some((from, tie)) = state
            .moved_from
            .zip(self.scheduler.constraints[state.set].tie.as_ref())
            && !self.scheduler.may_move(state.set, from, node)
        {
            return Some(Rejection {
                filter: Filter::VolumeAffinity,
                at: Some(tie.at),
            });
        }

        // The cluster autoscaler tries a node with the DaemonSet pods that it would get.
        let daemons = if self.is_running(node) {
            &[]
        } else {
            self.daemons_to_come(node)
        };

        let mut first: Option<Rejection> = None;
        if !self.has_room(state.set, node) {
            keep_first(&mut first, Filter::Resources, None);
        }
        for RepulsionState {
            repulsion,
            occupied,
        } in &state.repulsions
        {
            if self
                .scheduler
                .domain(repulsion.topology, node)
                .is_some_and(|domain| {
                    occupied.contains(&domain) || daemons.contains(&repulsion.from)
                })
            {
                keep_first(
                    &mut first,
                    repulsion.conflict.filter,
                    Some(repulsion.conflict.at),
                );
            }
        }

        // Spread and affinity come after these filters, and so cannot take their place.
        if first.is_some_and(|first| first.filter < Filter::SpreadLabel) {
            return first;
        }

        for SpreadState {
            term,
            pods,
            most_pods,
        } in &state.spreads
        {
            match self.scheduler.domain(term.topology, node) {
                None => keep_first(&mut first, Filter::SpreadLabel, Some(term.at)),
                Some(domain) if pods.get(&domain).is_some_and(|pods| pods > most_pods) => {
                    keep_first(&mut first, Filter::Spread, Some(term.at))
                }
                Some(_) => {}
            }
        }
        for AffinityState {
            term,
            occupied,
            is_first_pod,
        } in &state.affinities
        {
            if !self
                .scheduler
                .domain(term.topology, node)
                .is_some_and(|domain| {
                    *is_first_pod
                        || occupied.contains(&domain)
                        || daemons.iter().any(|set| term.sets.contains(set))
                })
            {
                keep_first(&mut first, Filter::Affinity, Some(term.at));
            }
        }
        first
    }

    #[inline]
    pub fn is_feasible(&self, state: &PreFilterState<'s, 'a>, node: NodeId) -> bool {
        // Room is the cheapest test, and the one that most nodes fail.
        self.has_room(state.set, node) && self.rejection(state, node).is_none()
    }

    /// The nodes in one phase that accept the pod, starting with the one whose turn it is.
    pub fn feasible_nodes(
        &self,
        state: &PreFilterState<'s, 'a>,
        phase: NodePhase,
    ) -> impl Iterator<Item = NodeId> {
        self.nodes_in_turn()
            .filter(move |&node| self.phase(node) == phase && self.is_feasible(state, node))
    }

    /// The feasible node whose turn it is. The turn then passes to the node after it.
    pub fn next_in_turn(
        &mut self,
        state: &PreFilterState<'s, 'a>,
        phase: NodePhase,
    ) -> Option<NodeId> {
        let node = self.feasible_nodes(state, phase).next()?;
        self.rotate_past(node);
        Some(node)
    }

    /// Why one more pod of a set fits nowhere. A DaemonSet's pod is for `only_node`.
    pub fn fit_error(&self, set: PodSetId, only_node: Option<NodeId>) -> FitError<'a> {
        self.fit_error_among(&self.pre_filter(set), &self.nodes_to_explain(only_node))
    }

    pub fn fit_error_among(
        &self,
        state: &PreFilterState<'s, 'a>,
        nodes: &[NodeId],
    ) -> FitError<'a> {
        let set = state.set;
        let mut error = FitError::default();
        let mut nearest_share = None;

        for &node in nodes {
            let Some(Rejection { filter, at }) = self.rejection(state, node) else {
                continue;
            };
            match error
                .failures
                .iter_mut()
                .find(|failure| failure.filter == filter)
            {
                Some(failure) => failure.nodes += 1,
                None => error.failures.push(FilterFailure {
                    filter,
                    nodes: 1,
                    at,
                }),
            }

            if filter != Filter::Resources {
                continue;
            }
            let share = self.share_that_fits(set, node);
            if share > nearest_share {
                nearest_share = share;
                error.nearest_node = Some(node);
            }
        }

        if let Some(node) = error.nearest_node {
            error.insufficient = self
                .short_resources(set, node)
                .map(|resource| self.insufficiency(set, node, resource))
                .collect();
        }
        error.failures.sort_by_key(|failure| failure.filter);
        error
    }

    /// A pool that is scaled to zero has only spare nodes to speak of.
    pub fn nodes_to_explain(&self, only_node: Option<NodeId>) -> Vec<NodeId> {
        if let Some(node) = only_node {
            return vec![node];
        }

        let all = self.scheduler.nodes.ids();
        let running: Vec<_> = all.clone().filter(|&node| self.is_running(node)).collect();
        if running.is_empty() {
            all.collect()
        } else {
            running
        }
    }

    fn short_resources(&self, set: PodSetId, node: NodeId) -> impl Iterator<Item = ResourceId> {
        let constraints = &self.scheduler.constraints[set];
        constraints
            .requested()
            .filter(move |&resource| constraints.request[resource] > self.free(node, resource))
    }

    /// How many thousandths of the pod would fit on a node that is short of something.
    fn share_that_fits(&self, set: PodSetId, node: NodeId) -> Option<i128> {
        let request = &self.scheduler.constraints[set].request;
        self.short_resources(set, node)
            .map(|resource| {
                i128::from(self.free(node, resource)) * 1000 / i128::from(request[resource])
            })
            .min()
    }

    fn insufficiency(
        &self,
        set: PodSetId,
        node: NodeId,
        resource: ResourceId,
    ) -> InsufficientResource<'a> {
        let name = self.scheduler.resources[resource];
        let quantity = |amount: Units| to_quantity(name, amount.max(0).into());

        InsufficientResource {
            resource: name,
            requested: quantity(self.scheduler.constraints[set].request[resource]),
            free: quantity(self.free(node, resource)),
            allocatable: quantity(self.scheduler.allocatable.get(node, resource)),
        }
    }
}
