//! Tells a rollout that no placement lets finish from one that stalls only in some.
//!
//! One likely placement is played first. If it stalls, that is an error only once a bound or a
//! whole search has ruled out every other placement. If it finishes, a brief search looks for one
//! that stalls, which is a warning.

use std::cell::OnceCell;

use rustc_hash::FxHashSet;

use super::bounds;
use super::load::NeighbourLoad;
use super::placement_problem::{BRIEF_SEARCH, PlacementProblem, SearchResult};
use crate::model::HOSTNAME_LABEL;
use crate::sim::engine::{self, Blocker, Limits, RolloutState, Trace};
use crate::sim::ids::{PodSetId, Revision};
use crate::sim::outcome::{Outcome, Uncertainty};
use crate::sim::quota::Account;
use crate::sim::scheduler::WantedPods;
use crate::sim::steady_state::{NodesAtRest, SteadyState};

/// With more neighbouring pods than this, a search could not end within its steps.
const SEARCHABLE_PODS: u64 = 400;

pub fn analyse<'s, 'a>(
    state: &'s SteadyState<'a>,
    nodes: &'s NodesAtRest<'a>,
    rollout: RolloutState<'s, 'a>,
    account: Account<'s>,
    load: NeighbourLoad,
    search_steps: usize,
) -> Outcome<'a> {
    let mut analysis = Analysis::new(state, nodes, rollout, account, load);
    let own = analysis.rollout().sets.old.id;
    let mut likely = analysis.likely_outcome();

    // The engine plays preemption between known priorities, from a state in which all pods run.
    // Whatever else the new pod may preempt is taken to be gone, so that no error rests on its being
    // there.
    if !likely.trace.finished() || nodes.is_small() {
        let never_came_up = likely
            .trace
            .stall
            .as_ref()
            .is_some_and(Blocker::is_at_install);
        let mut victims = analysis.preemptible_sets();
        if !never_came_up {
            let played = nodes.scheduler.outranked_by(analysis.rollout().sets.new.id);
            victims.retain(|set| played.binary_search(set).is_err());
        }

        if victims.contains(&own) && matches!(likely.trace.stall, Some(Blocker::Nodes(_))) {
            return likely.depending_on(Uncertainty::Placement);
        }

        analysis
            .problem
            .absent
            .extend(victims.iter().filter(|&&set| set != own));
        if !likely.trace.finished() && !victims.is_empty() {
            likely = analysis.likely_outcome();
        }
    }

    // A stall in a crowd is only ever a warning, so it needs no proof.
    if load.is_above_rest() || (likely.trace.finished() && !nodes.is_small()) {
        return likely;
    }

    let neighbours = analysis.unplace_neighbours();
    if likely.trace.finished() {
        analysis.look_for_stall(&neighbours, likely)
    } else {
        analysis.confirm_stall(&neighbours, likely, search_steps)
    }
}

/// A placement problem with one rollout.
struct Analysis<'s, 'a> {
    state: &'s SteadyState<'a>,
    nodes: &'s NodesAtRest<'a>,
    problem: PlacementProblem<'s, 'a>,
}

impl<'s, 'a> Analysis<'s, 'a> {
    fn new(
        state: &'s SteadyState<'a>,
        nodes: &'s NodesAtRest<'a>,
        rollout: RolloutState<'s, 'a>,
        account: Account<'s>,
        load: NeighbourLoad,
    ) -> Self {
        let old = rollout.sets.old;
        let layout = match (load, &nodes.crowded) {
            (NeighbourLoad::Crowded, Some(crowded)) => crowded,
            _ => &nodes.likely,
        };
        let absent = match load {
            NeighbourLoad::Least(rolling) => rolling
                .iter()
                .map(|&other| PodSetId::of(other, Revision::Old))
                .filter(|&set| set != old.id)
                .collect(),
            _ => Vec::new(),
        };

        let problem = PlacementProblem {
            scheduler: &nodes.scheduler,
            layout,
            rollouts: vec![rollout],
            accounts: vec![account].into(),
            absent,
            allows_pending_old_pods: (state.is_change()
                || state.workloads[old.id.workload()].is_serving)
                && layout.pod_count(old.id) < old.counts.ready,
        };
        Self {
            state,
            nodes,
            problem,
        }
    }

    fn rollout(&self) -> &RolloutState<'s, 'a> {
        &self.problem.rollouts[0]
    }

    fn outcome(&self, trace: Trace<'a>) -> Outcome<'a> {
        Outcome::new(self.rollout().replicas, trace)
    }

    fn likely_outcome(&self) -> Outcome<'a> {
        self.outcome(self.problem.likely_traces().pop().unwrap_or_default())
    }

    fn search(&self, neighbours: &[WantedPods], steps: usize) -> SearchResult<'a> {
        self.problem.search(neighbours, steps).remove(0)
    }

    fn preemptible_sets(&self) -> Vec<PodSetId> {
        let own = &self.state.workloads[self.rollout().sets.new.id.workload()];
        let Some(new) = &own.pods.new else {
            return Vec::new();
        };
        let mut priorities = self.state.running_priorities.iter();
        if !priorities.any(|old| new.priority.may_displace(old)) {
            return Vec::new();
        }

        // Victims come from the node that the pod goes to, and never include those that it has to
        // join.
        let (scheduler, set) = (self.problem.scheduler, own.pod_set(Revision::New));
        let own_nodes: OnceCell<FxHashSet<_>> = OnceCell::new();
        let may_share_a_node = |other| {
            scheduler.allowed_nodes(other).any(|node| {
                own_nodes
                    .get_or_init(|| scheduler.allowed_nodes(set).collect())
                    .contains(&node)
            })
        };

        let outranked = self.state.workloads.iter().filter(|other| {
            other
                .pods
                .old
                .as_ref()
                .is_some_and(|old| new.priority.may_displace(&old.priority))
        });
        let mut victims: Vec<_> = outranked
            .map(|other| other.pod_set(Revision::Old))
            .filter(|&other| may_share_a_node(other))
            .collect();

        // The scheduler first tries a node without any of its lower pods, and gives up if the
        // affinity then fails.
        let constraints = &scheduler.constraints[set];
        let joins_a_node = new
            .spec
            .affinity
            .iter()
            .any(|term| term.topology_key == HOSTNAME_LABEL);
        if joins_a_node && constraints.is_drawn_only_to(&victims) {
            return Vec::new();
        }
        victims.retain(|&other| !constraints.is_drawn_to(other));
        victims
    }

    /// Takes every movable pod off its node, and gives those of other workloads, which a search
    /// must place.
    fn unplace_neighbours(&mut self) -> Vec<WantedPods> {
        self.problem.layout = &self.nodes.pinned;
        self.problem.absent.sort_unstable();

        let own = self.rollout().sets.old.id;
        self.nodes
            .neighbours(|set| set == own || self.problem.absent.binary_search(&set).is_ok())
    }

    fn look_for_stall(&self, neighbours: &[WantedPods], likely: Outcome<'a>) -> Outcome<'a> {
        let is_only_placement =
            neighbours.is_empty() && bounds::is_indifferent(&self.problem, self.rollout());
        if is_only_placement || bounds::is_ample(&self.problem, self.rollout(), neighbours) {
            return likely;
        }

        let found = self.search(neighbours, BRIEF_SEARCH);

        // The old pods are running, so a placement in which neighbours shut them out is not the
        // real one. They can only shut each other out.
        let mut stalled = found.stalled;
        if neighbours.is_empty() && !self.problem.allows_pending_old_pods {
            stalled = stalled.or(found.never_came_up);
        }

        // A wait for a node takes minutes, so a placement that needs none must not hide it.
        match (stalled, found.waited_for_a_node, found.finished) {
            (Some(stalled), ..) => self.outcome(stalled).depending_on(Uncertainty::Placement),
            _ if likely.trace.scale_up_cause.is_some() => likely,
            (None, Some(waited), _) => self.outcome(waited),
            (None, None, Some(finished)) if likely.trace.is_delayed() && !finished.is_delayed() => {
                self.outcome(finished)
            }
            _ => likely,
        }
    }

    /// Tries the proofs from the cheapest to the dearest.
    fn confirm_stall(
        &self,
        neighbours: &[WantedPods],
        likely: Outcome<'a>,
        steps: usize,
    ) -> Outcome<'a> {
        if self.stalls_without_nodes(&likely.trace) {
            return likely;
        }

        let new = &self.problem.scheduler.constraints[self.rollout().sets.new.id];
        if new.needs_unknown_pods() && !self.state.target.settings.is_complete {
            return likely.depending_on(Uncertainty::UnknownPods);
        }

        // Neighbours that only take room cannot help, so a stall without them is a stall with them.
        let related = self.related(neighbours);
        let among_related = self.search_among_related(&related, steps);
        if among_related.never_finishes() {
            return with_own_cause(likely, among_related);
        }

        // Pods that the likely placement had no node for may be Pending, and then take no room.
        let placed: Vec<_> = neighbours
            .iter()
            .map(|&WantedPods { set, count }| WantedPods {
                set,
                count: count.min(self.nodes.likely.pod_count(set)),
            })
            .collect();
        if bounds::exceeds_capacity(&self.problem, self.rollout(), &placed) {
            return likely;
        }

        if neighbours
            .iter()
            .map(|pods| u64::from(pods.count))
            .sum::<u64>()
            > SEARCHABLE_PODS
        {
            return likely.depending_on(Uncertainty::SearchLimit);
        }

        let mut found = if neighbours == related {
            among_related
        } else {
            self.search(neighbours, steps)
        };
        if found.is_empty() && neighbours != placed {
            // In no placement do all the neighbours come up.
            found = self.search(&placed, steps);
        }
        self.conclude(likely, found, neighbours)
    }

    /// Nodes can only hold a rollout back further.
    fn stalls_without_nodes(&self, likely: &Trace) -> bool {
        let is_about_nodes = likely.stall.as_ref().and_then(Blocker::fit_error).is_some();
        let account = self.problem.accounts[self.rollout().sets.new.account].clone();

        !is_about_nodes
            && !engine::play_alone(self.rollout().clone(), account, Limits::Enforced).finished()
    }

    /// The neighbours that some rule of the old or the new pod is about.
    fn related(&self, neighbours: &[WantedPods]) -> Vec<WantedPods> {
        let constraints = &self.problem.scheduler.constraints;
        let old = &constraints[self.rollout().sets.old.id];
        let new = &constraints[self.rollout().sets.new.id];

        neighbours
            .iter()
            .copied()
            .filter(|pods| old.is_related_to(pods.set) || new.is_related_to(pods.set))
            .collect()
    }

    fn search_among_related(&self, related: &[WantedPods], steps: usize) -> SearchResult<'a> {
        if !related.is_empty() || !bounds::is_indifferent(&self.problem, self.rollout()) {
            return self.search(related, steps);
        }

        let mut result = SearchResult {
            is_complete: true,
            ..SearchResult::default()
        };
        result.add(self.likely_outcome().trace);
        result
    }

    fn conclude(
        &self,
        likely: Outcome<'a>,
        found: SearchResult<'a>,
        neighbours: &[WantedPods],
    ) -> Outcome<'a> {
        // The likely placement is made greedily. If it had no room for the old pods, it says
        // nothing of the rollout.
        let never_started = likely.trace.steps.is_empty();
        let never_finishes = found.never_finishes();

        match (found.finished, found.stalled) {
            (None, stalled) => {
                let outcome = match stalled {
                    Some(stalled) if never_started => self.outcome(stalled),
                    _ => likely,
                };
                if never_finishes {
                    outcome
                } else {
                    outcome.depending_on(Uncertainty::SearchLimit)
                }
            }
            (Some(_), Some(stalled)) => self.outcome(stalled).depending_on(Uncertainty::Placement),
            (Some(finished), None) if never_started && !neighbours.is_empty() => {
                self.outcome(finished)
            }
            (Some(_), None) => likely.depending_on(Uncertainty::Placement),
        }
    }
}

/// If the workload cannot even come up on its own, that is the cause to report.
fn with_own_cause<'a>(mut likely: Outcome<'a>, alone: SearchResult<'a>) -> Outcome<'a> {
    if alone.stalled.is_none()
        && let Some(trace) = alone.never_came_up
        && let Some(Blocker::Unplaceable { placed, error, .. }) = trace.stall
    {
        likely.trace.stall = Some(Blocker::Unplaceable {
            placed,
            even_alone: true,
            error,
        });
    }

    likely
}
