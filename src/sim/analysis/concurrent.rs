//! Several workloads of one apply roll at once, and compete for room.

use super::load::NeighbourLoad;
use super::placement_problem::{self, BRIEF_SEARCH, PlacementProblem, SearchResult};
use super::single::SingleRollout;
use super::sizes;
use crate::ids::IdVec;
use crate::model::Meta;
use crate::model::hooks::{self, Turn};
use crate::sim::engine::{self, AccountId, Blocker, ClusterState, Limits, RolloutState, Trace};
use crate::sim::ids::{PodSetId, Revision, WorkloadId};
use crate::sim::outcome::{Outcome, Uncertainty};
use crate::sim::quota::Account;
use crate::sim::scheduler::WantedPods;
use crate::sim::steady_state::{NodesAtRest, SteadyState};
use rustc_hash::FxHashSet;

/// With more rollouts than this, two opposite orders stand for all orders.
const SEARCHABLE_ROLLOUTS: usize = 6;

/// A rollout with its outcome, which is at first the one that it has alone.
pub struct Rival<'r, 'a> {
    pub rollout: &'r SingleRollout<'r, 'a>,
    pub outcome: &'r mut Outcome<'a>,
}

/// What was seen of one rollout beside the others.
struct Observed<'a> {
    /// Its trace when the rollouts move in the order of the manifests.
    likely: Trace<'a>,
    /// Its trace in the opposite order, if anything held back any rollout in the first.
    reversed: Option<Trace<'a>>,
    searched: SearchResult<'a>,
}

/// Gives each rival the outcome that it has beside the others. Those of one namespace must be
/// adjacent.
pub fn analyse<'a>(state: &SteadyState<'a>, rivals: &mut [Rival<'_, 'a>]) {
    let rolling: Vec<WorkloadId> = rivals.iter().map(|rival| rival.rollout.own.id).collect();
    let order = predecessors(rivals);
    let observations = Contest::new(state, rivals, &order).observe();

    for (rival, observed) in rivals.iter_mut().zip(observations) {
        if let Some(outcome) = outcome_among_rivals(rival, observed, &rolling) {
            *rival.outcome = outcome;
        }
    }
}

/// For each rival, those that its deploy waits for before it applies that one.
pub(super) fn predecessors(rivals: &[Rival]) -> Vec<Vec<PodSetId>> {
    let workloads: Vec<_> = rivals
        .iter()
        .map(|rival| {
            (
                rival.rollout.own.workload.meta,
                rival.rollout.own.pod_set(Revision::New),
            )
        })
        .collect();

    let has_order = |object: &Meta| {
        Turn::written(object).is_some()
            || object
                .applier
                .is_some_and(|applier| !applier.after.is_empty())
    };
    if !workloads.iter().any(|(object, _)| has_order(object)) {
        return vec![Vec::new(); rivals.len()];
    }

    let before = |later| {
        workloads
            .iter()
            .filter(move |(earlier, _)| hooks::is_applied_after(later, earlier))
            .map(|(_, set)| *set)
            .collect()
    };
    workloads.iter().map(|(later, _)| before(*later)).collect()
}

/// Gives `None` if the outcome that the rollout has alone stands.
fn outcome_among_rivals<'a>(
    rival: &Rival<'_, 'a>,
    observed: Observed<'a>,
    rolling: &[WorkloadId],
) -> Option<Outcome<'a>> {
    let alone = &*rival.outcome;
    let replicas = rival.rollout.smallest_size();

    let is_beyond_help =
        alone.trace.stall.as_ref().is_some_and(|blocker| {
            blocker.is_at_install() || matches!(blocker, Blocker::NeverReady)
        });
    if is_beyond_help && alone.is_certain_stall() {
        return None;
    }

    let Observed {
        likely,
        reversed,
        searched: mut found,
    } = observed;
    for trace in reversed.iter().chain([&likely]) {
        found.add(trace.clone());
    }

    match found.stalled {
        // It was played here at one size only, so what was found at others stands.
        None if alone.uncertainty.is_some() || alone.replicas != replicas => None,
        None => {
            let delayed = [&likely]
                .into_iter()
                .chain(&reversed)
                .find(|trace| trace.is_delayed());
            if delayed.is_none() && alone.trace.finished() && alone.trace.scale_up_cause.is_some() {
                return None;
            }

            let is_queued =
                delayed.is_some() && (!alone.trace.is_delayed() || !alone.trace.finished());
            let trace = delayed.filter(|trace| trace.finished()).unwrap_or(&likely);
            Some(Outcome {
                is_queued,
                ..Outcome::new(replicas, trace.clone())
            })
        }
        Some(stalled) if found.finished.is_some() => {
            Some(Outcome::new(replicas, stalled).depending_on(Uncertainty::Order))
        }
        Some(_) => {
            // Either every order was tried, or it stalls even while the others hold the least that
            // they can.
            let is_fixed_size = rival.rollout.own.workload.autoscaler.is_none();
            let is_certain = (found.is_complete && is_fixed_size)
                || sizes::over_all_sizes(rival.rollout, NeighbourLoad::Least(rolling))
                    .is_certain_stall();

            let outcome = Outcome::new(replicas, likely);
            if is_certain {
                return Some(outcome);
            }
            Some(outcome.depending_on(alone.uncertainty.clone().unwrap_or(Uncertainty::Order)))
        }
    }
}

/// The rivals as the engine starts with them.
pub(super) struct Contest<'s, 'a> {
    state: &'s SteadyState<'a>,
    pub rollouts: Vec<RolloutState<'s, 'a>>,
    accounts: IdVec<AccountId, Account<'s>>,
}

impl<'s, 'a> Contest<'s, 'a> {
    pub fn new(
        state: &'s SteadyState<'a>,
        rivals: &[Rival<'s, 'a>],
        order: &'s [Vec<PodSetId>],
    ) -> Self {
        let mut rollouts = Vec::new();
        let mut accounts = IdVec::default();

        for namesakes in
            rivals.chunk_by(|one, next| one.rollout.own.namespace == next.rollout.own.namespace)
        {
            let account = accounts.push(namesakes[0].rollout.ledger().account_before());

            for &Rival { rollout, .. } in namesakes {
                let mut start = rollout.start(rollout.smallest_size());
                start.after = &order[rollouts.len()];
                start.sets.old.account = account;
                start.sets.new.account = account;
                accounts[account].used.recharge(
                    start.sets.old.cost,
                    rollout.own.running_pods,
                    start.sets.old.counts.ready,
                );
                rollouts.push(start);
            }
        }

        Self {
            state,
            rollouts,
            accounts,
        }
    }

    fn observe(&self) -> Vec<Observed<'a>> {
        let likely = self.likely_traces(self.rollouts.clone());
        let any_stalls = likely.iter().any(|trace| !trace.finished());
        if !any_stalls && !likely.iter().any(Trace::is_delayed) {
            return likely
                .into_iter()
                .map(|likely| Observed {
                    likely,
                    reversed: None,
                    searched: SearchResult::default(),
                })
                .collect();
        }

        let searched = self.search(
            &likely,
            if any_stalls {
                BRIEF_SEARCH.max(self.state.target.scope.search_steps() / 8)
            } else {
                BRIEF_SEARCH
            },
        );
        let mut reversed = self.likely_traces(self.rollouts.iter().rev().cloned().collect());

        likely
            .into_iter()
            .zip(searched)
            .map(|(likely, searched)| Observed {
                likely,
                reversed: reversed.pop(),
                searched,
            })
            .collect()
    }

    pub fn likely_traces(&self, rollouts: Vec<RolloutState<'s, 'a>>) -> Vec<Trace<'a>> {
        let Some(nodes) = &self.state.nodes else {
            return engine::play_likely(rollouts, self.cluster_without_nodes(), Limits::Enforced);
        };

        let problem = PlacementProblem {
            scheduler: &nodes.scheduler,
            layout: &nodes.likely,
            rollouts,
            accounts: self.accounts.clone(),
            absent: Vec::new(),
            allows_pending_old_pods: true,
        };
        problem.likely_traces()
    }

    fn cluster_without_nodes(&self) -> ClusterState<'s, 'a> {
        ClusterState {
            accounts: self.accounts.clone(),
            nodes: None,
        }
    }

    fn search(&self, likely: &[Trace], steps: usize) -> Vec<SearchResult<'a>> {
        if self.rollouts.len() > SEARCHABLE_ROLLOUTS {
            return self.nothing_searched();
        }

        // Where the nodes hold nobody back, leaving them out keeps the search small, and can only
        // add ways to finish.
        match &self.state.nodes {
            Some(nodes) if likely.iter().any(is_held_by_nodes) => {
                self.search_on_nodes(nodes, steps)
            }
            _ => placement_problem::search(self.rollouts.len(), steps, |exploration| {
                engine::play(
                    self.rollouts.clone(),
                    self.cluster_without_nodes(),
                    Limits::Enforced,
                    exploration,
                )
            }),
        }
    }

    fn search_on_nodes(&self, nodes: &'s NodesAtRest<'a>, steps: usize) -> Vec<SearchResult<'a>> {
        if !self.is_searchable(nodes) {
            return self.nothing_searched();
        }

        let (problem, neighbours) = self.open_problem(nodes);
        let mut results = problem.search(&neighbours, steps);
        for (result, rollout) in results.iter_mut().zip(&self.rollouts) {
            let needs_unknown_pods = Revision::BOTH.iter().any(|&revision| {
                nodes.scheduler.constraints[rollout.sets[revision].id].needs_unknown_pods()
            });
            result.is_complete &= !needs_unknown_pods;
        }
        results
    }

    /// The engine plays no preemption by a class whose value is unknown, so a search would miss the
    /// ways that this opens.
    pub fn is_searchable(&self, nodes: &NodesAtRest) -> bool {
        let pods = self
            .state
            .workloads
            .iter()
            .flat_map(|state| state.pods.old.iter().chain(&state.pods.new));
        let classes: FxHashSet<_> = pods.clone().map(|pod| pod.priority.class).collect();

        self.rollouts.len() <= SEARCHABLE_ROLLOUTS
            && nodes.is_small()
            && (classes.len() == 1 || pods.clone().all(|pod| pod.priority.value.is_some()))
    }

    /// The problem with only the pinned pods in place, and the neighbours that a search must place.
    pub fn open_problem(
        &self,
        nodes: &'s NodesAtRest<'a>,
    ) -> (PlacementProblem<'s, 'a>, Vec<WantedPods>) {
        let old_sets: Vec<_> = self
            .rollouts
            .iter()
            .map(|rollout| rollout.sets.old)
            .collect();
        let neighbours = nodes.neighbours(|set| old_sets.iter().any(|old| old.id == set));
        let problem = PlacementProblem {
            scheduler: &nodes.scheduler,
            layout: &nodes.pinned,
            rollouts: self.rollouts.clone(),
            accounts: self.accounts.clone(),
            absent: Vec::new(),
            allows_pending_old_pods: old_sets
                .iter()
                .any(|old| nodes.likely.pod_count(old.id) < old.counts.ready),
        };

        (problem, neighbours)
    }

    fn nothing_searched(&self) -> Vec<SearchResult<'a>> {
        vec![SearchResult::default(); self.rollouts.len()]
    }
}

fn is_held_by_nodes(trace: &Trace) -> bool {
    trace.scale_up_cause.is_some()
        || trace
            .stall
            .iter()
            .chain(&trace.delay)
            .any(|blocker| matches!(blocker, Blocker::Nodes(_)))
}
