//! One workload rolls at every size that its autoscaler may have chosen, and beside neighbours at
//! theirs.

use std::ops::RangeInclusive;

use super::crowd;
use super::load::NeighbourLoad;
use super::single::SingleRollout;
use crate::sim::bisect::first_where;
use crate::sim::engine::Blocker;
use crate::sim::outcome::{Outcome, Uncertainty};
use crate::sim::quota;
use crate::sim::steady_state::WorkloadState;

/// An error must hold with the neighbours at their least. A stall that needs them at their most is
/// a warning.
pub fn analyse<'a>(rollout: &SingleRollout<'_, 'a>) -> Outcome<'a> {
    let at_rest = over_all_sizes(rollout, NeighbourLoad::AtRest);
    if !at_rest.trace.finished() || !may_be_crowded(rollout) {
        return at_rest;
    }

    let mut crowded =
        size_ranges(rollout).map(|range| rollout.outcome_at(*range.end(), NeighbourLoad::Crowded));
    let Some(stalled) = crowded.find(|outcome| !outcome.trace.finished()) else {
        return at_rest;
    };

    let workloads = rollout.state.workloads.iter();
    let takers: Vec<_> = workloads
        .filter(|other| takes_the_room(other, rollout.own, &stalled))
        .collect();
    if takers.is_empty() {
        return at_rest;
    }
    crowd::least_that_stalls(rollout, takers, stalled)
}

/// Whether anything else has occasional pods in the same quotas, or anything at all has on the
/// nodes.
fn may_be_crowded(rollout: &SingleRollout) -> bool {
    let own = rollout.own;
    let in_a_quota = rollout.ledger().rows.with_ids().any(|(id, row)| {
        row.jobs != 0 || row.growth != quota::times(own.costs.old[id], own.occasional_pods)
    });

    in_a_quota
        || rollout
            .state
            .nodes
            .as_ref()
            .is_some_and(|nodes| nodes.crowded.is_some())
}

fn takes_the_room(other: &WorkloadState, own: &WorkloadState, stalled: &Outcome) -> bool {
    if other.occasional_pods == 0 || other.id == own.id {
        return false;
    }

    match &stalled.trace.stall {
        Some(Blocker::Quota(shortages)) => {
            other.namespace == own.namespace
                && shortages
                    .iter()
                    .any(|shortage| other.costs.old[shortage.row] > 0)
        }
        _ => true,
    }
}

/// The sizes to judge, cut where an old pod may first go before a new one has come.
///
/// Within each range, more replicas only need more room. So a range finishes if its largest size
/// does, and a bisection finds where its stalls begin.
pub fn size_ranges(rollout: &SingleRollout) -> impl Iterator<Item = RangeInclusive<u32>> + use<> {
    let smallest = rollout.smallest_size();
    let largest = rollout.largest_size();

    let mut cut = smallest;
    if smallest < largest {
        cut = first_where(smallest..=largest, |replicas| {
            !rollout.controller(replicas).must_surge()
        });
    }

    let must_surge = if cut > smallest {
        Some(smallest..=cut - 1)
    } else {
        None
    };
    let others = if cut <= largest {
        Some(cut..=largest)
    } else {
        None
    };
    must_surge.into_iter().chain(others)
}

/// A stall is certain only if it is so at every size.
pub fn over_all_sizes<'a>(rollout: &SingleRollout<'_, 'a>, load: NeighbourLoad) -> Outcome<'a> {
    let at_smallest = rollout.outcome_at(rollout.smallest_size(), load);
    if rollout.largest_size() == at_smallest.replicas {
        return at_smallest;
    }

    let mut stalling: Vec<RangeInclusive<u32>> = Vec::new();
    let mut always_stalls = true;
    let mut first_delayed = None;
    for range in size_ranges(rollout) {
        let largest = *range.end();
        let at_largest = rollout.outcome_at(largest, load);
        if at_largest.trace.finished() {
            always_stalls = false;
            if at_largest.trace.is_delayed() {
                first_delayed.get_or_insert(at_largest);
            }
            continue;
        }

        let first_stall = first_where(range.clone(), |replicas| {
            !rollout.outcome_at(replicas, load).trace.finished()
        })
        .min(largest);
        always_stalls &= first_stall == *range.start()
            && rollout.outcome_at(first_stall, load).is_certain_stall();

        let adjoining = stalling.pop_if(|earlier| earlier.end() + 1 == first_stall);
        stalling.push(adjoining.map_or(first_stall, |earlier| *earlier.start())..=largest);
    }

    match stalling.first() {
        None if at_smallest.trace.is_delayed() || !at_smallest.trace.finished() => at_smallest,
        None => first_delayed.unwrap_or(at_smallest),
        Some(_) if always_stalls => at_smallest,
        Some(first) => rollout
            .outcome_at(*first.start(), load)
            .depending_on(Uncertainty::Sizes(stalling)),
    }
}
