//! A change can leave a workload alone and still take its room, with pods that outrank it.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use super::concurrent::{self, Contest, Rival};
use super::placement_problem::BRIEF_SEARCH;
use crate::sim::engine::{Blocker, Exploration, Search, Trace};
use crate::sim::ids::{Revision, WorkloadId};
use crate::sim::outcome::{Outcome, Uncertainty};
use crate::sim::steady_state::SteadyState;

/// Gives the outcome of each workload that ends with a preempted pod which has found no node. That
/// is certain if it is so in every placement and every order.
pub(super) fn find<'a>(
    state: &SteadyState<'a>,
    rivals: &[Rival<'_, 'a>],
) -> BTreeMap<WorkloadId, Outcome<'a>> {
    let Some(nodes) = &state.nodes else {
        return BTreeMap::new();
    };
    let may_preempt = |rival: &Rival| {
        let set = rival.rollout.own.pod_set(Revision::New);
        !nodes.scheduler.outranked_by(set).is_empty()
    };
    if !rivals.iter().any(may_preempt) {
        return BTreeMap::new();
    }

    let order = concurrent::predecessors(rivals);
    let contest = Contest::new(state, rivals, &order);
    let mut tally = Tally::default();
    tally.add(
        contest.likely_traces(contest.rollouts.clone()),
        state,
        rivals,
    );

    let mut is_complete = false;
    if contest.is_searchable(nodes) {
        let (problem, neighbours) = contest.open_problem(nodes);
        let steps = if tally.victims.is_empty() {
            BRIEF_SEARCH
        } else {
            BRIEF_SEARCH.max(state.target.scope.search_steps() / 8)
        };

        is_complete = Search::explore(steps, |search| {
            tally.add(
                problem.play(&neighbours, Exploration::Exhaustive(search))?,
                state,
                rivals,
            );
            Ok(ControlFlow::Continue(()))
        });
    }

    let mut outcomes = BTreeMap::new();
    for (victim, (mut outcome, runs)) in tally.victims {
        if runs < tally.runs {
            outcome.uncertainty = Some(Uncertainty::Placement);
        } else if !is_complete {
            outcome.uncertainty = Some(Uncertainty::SearchLimit);
        }
        outcomes.insert(victim, outcome);
    }
    outcomes
}

#[derive(Default)]
struct Tally<'a> {
    runs: usize,
    /// For each victim, one example and the number of runs that left it without a node.
    victims: BTreeMap<WorkloadId, (Outcome<'a>, usize)>,
}

impl<'a> Tally<'a> {
    fn add(&mut self, traces: Vec<Trace<'a>>, state: &SteadyState<'a>, rivals: &[Rival<'_, 'a>]) {
        // A placement in which the running pods do not fit is not the real one.
        if traces
            .iter()
            .flat_map(|trace| &trace.stall)
            .any(Blocker::is_at_install)
        {
            return;
        }

        let mut of_this_run = BTreeMap::new();
        for (trace, rival) in traces.into_iter().zip(rivals) {
            for displaced in trace.displaced {
                let blocker = Blocker::Unplaceable {
                    placed: displaced.pods_left,
                    even_alone: false,
                    error: displaced.error,
                };
                let outcome = Outcome {
                    displaced_by: Some(rival.rollout.own.workload),
                    ..Outcome::new(
                        state.workloads[displaced.workload].replicas,
                        Trace::stalled_on(blocker),
                    )
                };
                of_this_run.insert(displaced.workload, outcome);
            }
        }

        self.runs += 1;
        for (victim, outcome) in of_this_run {
            self.victims.entry(victim).or_insert((outcome, 0)).1 += 1;
        }
    }
}
