//! Plays rollouts on nodes, in one likely way or in every way.

use std::ops::ControlFlow;

use rustc_hash::FxHashSet;

use crate::ids::IdVec;
use crate::limits;
use crate::model::NodeId;
use crate::sim::engine::{
    self, AccountId, Blocker, Choice, ClusterState, Exploration, Limits, Pruned, RolloutState,
    Search, Trace,
};
use crate::sim::ids::PodSetId;
use crate::sim::quota::Account;
use crate::sim::scheduler::{Layout, NodePhase, Placement, PreFilterState, Scheduler, WantedPods};

/// The steps for a search that can only find a warning, and need not prove anything.
pub const BRIEF_SEARCH: usize = limits::SEARCH_STEPS / 30;

/// One example of each way in which a rollout was seen to end.
#[derive(Clone, Default)]
pub struct SearchResult<'a> {
    /// It is one with no delay, if there was any such.
    pub finished: Option<Trace<'a>>,
    pub waited_for_a_node: Option<Trace<'a>>,
    pub stalled: Option<Trace<'a>>,
    /// Here the old pods could not all be placed, so the rollout never started.
    pub never_came_up: Option<Trace<'a>>,
    /// Whether the search ended before its steps ran out.
    pub is_complete: bool,
}

impl<'a> SearchResult<'a> {
    pub fn add(&mut self, trace: Trace<'a>) {
        match &trace.stall {
            Some(blocker) if blocker.is_at_install() => {
                self.never_came_up.get_or_insert(trace);
            }
            Some(_) => {
                self.stalled.get_or_insert(trace);
            }
            None => {
                if trace.scale_up_cause.is_some() {
                    self.waited_for_a_node.get_or_insert_with(|| trace.clone());
                }
                if self
                    .finished
                    .as_ref()
                    .is_none_or(|known| known.is_delayed() && !trace.is_delayed())
                {
                    self.finished = Some(trace);
                }
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.finished.is_none() && self.stalled.is_none() && self.never_came_up.is_none()
    }

    pub fn never_finishes(&self) -> bool {
        self.is_complete && self.finished.is_none() && !self.is_empty()
    }

    fn has_both_endings(&self) -> bool {
        self.finished.is_some() && self.stalled.is_some()
    }
}

/// Calls `play` until each of its rollouts has both finished and stalled, or there is no way left.
pub fn search<'a>(
    rollouts: usize,
    steps: usize,
    play: impl Fn(Exploration) -> Result<Vec<Trace<'a>>, Pruned>,
) -> Vec<SearchResult<'a>> {
    let mut results = vec![SearchResult::default(); rollouts];

    let is_complete = Search::explore(steps, |search| {
        let traces = play(Exploration::Exhaustive(search))?;
        for (result, trace) in results.iter_mut().zip(traces) {
            result.add(trace);
        }

        if results.iter().all(SearchResult::has_both_endings) {
            Ok(ControlFlow::Break(()))
        } else {
            Ok(ControlFlow::Continue(()))
        }
    });

    for result in &mut results {
        result.is_complete = is_complete;
    }
    results
}

pub struct PlacementProblem<'s, 'a> {
    pub scheduler: &'s Scheduler<'a>,
    /// The pods whose nodes are taken as given.
    pub layout: &'s Layout,
    pub rollouts: Vec<RolloutState<'s, 'a>>,
    pub accounts: IdVec<AccountId, Account<'s>>,
    /// The sets that make way, because they are preempted or roll too.
    pub absent: Vec<PodSetId>,
    /// Whether old pods that fit nowhere are Pending, as in a running revision that is itself
    /// broken.
    pub allows_pending_old_pods: bool,
}

impl<'s, 'a> PlacementProblem<'s, 'a> {
    pub fn likely_traces(&self) -> Vec<Trace<'a>> {
        self.play(&[], Exploration::Likely).unwrap_or_default()
    }

    /// Tries every placement of the neighbours and of the old pods, and every way to go on from
    /// each.
    pub fn search(&self, neighbours: &[WantedPods], steps: usize) -> Vec<SearchResult<'a>> {
        search(self.rollouts.len(), steps, |exploration| {
            self.play(neighbours, exploration)
        })
    }

    /// The given pods, without those that make way.
    pub fn given_placement(&self) -> Placement<'s, 'a> {
        let mut placement = Placement::on(self.scheduler, self.layout);
        for &set in &self.absent {
            placement.shrink(set, 0);
        }
        placement
    }

    pub fn play(
        &self,
        neighbours: &[WantedPods],
        mut exploration: Exploration,
    ) -> Result<Vec<Trace<'a>>, Pruned> {
        let mut placement = self.given_placement();

        // The neighbours are running, so a placement that leaves one out is not the real one.
        for &pods in neighbours {
            if bring_up(&mut placement, pods, Arrival::AtAnyTime, &mut exploration)? < pods.count {
                return Err(Pruned);
            }
        }

        let mut rollouts = self.rollouts.clone();
        for rollout in &mut rollouts {
            let old = &mut rollout.sets.old;
            let wanted = WantedPods {
                set: old.id,
                count: old.counts.ready,
            };
            let placed = match rollout.daemon_nodes {
                Some(nodes) => keep_only_on(&mut placement, old.id, nodes),
                None => bring_up(&mut placement, wanted, Arrival::Last, &mut exploration)?,
            };

            if placed < wanted.count && !self.allows_pending_old_pods {
                let only_node = rollout
                    .daemon_nodes
                    .and_then(|nodes| nodes.first().copied());
                let blocker = Blocker::Unplaceable {
                    placed,
                    even_alone: false,
                    error: placement.fit_error(old.id, only_node),
                };
                return Ok(vec![Trace::stalled_on(blocker); self.rollouts.len()]);
            }
            old.counts.ready = placed.min(wanted.count);
            old.counts.pending = wanted.count.saturating_sub(placed);
        }

        let cluster = ClusterState {
            accounts: self.accounts.clone(),
            nodes: Some(placement),
        };
        engine::play(rollouts, cluster, Limits::Enforced, exploration)
    }
}

/// When a set's pods were scheduled, among all that are running.
#[derive(Clone, Copy)]
enum Arrival {
    AtAnyTime,
    Last,
}

/// Gives a set the pods that it wants as far as the nodes allow, and says how many it has.
fn bring_up(
    placement: &mut Placement,
    wanted: WantedPods,
    arrival: Arrival,
    exploration: &mut Exploration,
) -> Result<u32, Pruned> {
    let WantedPods { set, count } = wanted;
    placement.shrink(set, count);

    for placed in placement.pod_count(set)..count {
        let pod = match arrival {
            Arrival::AtAnyTime => placement.pre_filter(set).in_any_order(),
            Arrival::Last => placement.pre_filter(set),
        };
        match node_at_rest(placement, &pod, exploration)? {
            Some(node) => placement.bind(set, node),
            None => return Ok(placed),
        }
    }

    Ok(count)
}

fn node_at_rest<'s, 'a>(
    placement: &mut Placement<'s, 'a>,
    pod: &PreFilterState<'s, 'a>,
    exploration: &mut Exploration,
) -> Result<Option<NodeId>, Pruned> {
    for phase in [NodePhase::Running, NodePhase::Spare] {
        let node = exploration.choose_node(placement, pod, phase, || {
            Choice::NodeAtRest(phase).hash_value()
        })?;
        if node.is_some() {
            return Ok(node);
        }
    }

    Ok(None)
}

/// A DaemonSet first leaves the nodes that it no longer selects. Gives the number of pods that
/// stay.
fn keep_only_on(placement: &mut Placement, set: PodSetId, nodes: &[NodeId]) -> u32 {
    let selected: FxHashSet<_> = nodes.iter().collect();
    let deselected: Vec<_> = placement
        .nodes_of(set)
        .filter(|node| !selected.contains(node))
        .collect();

    for node in deselected {
        placement.terminate(set, node);
    }
    placement.finish_terminations();

    placement.pod_count(set)
}
