//! A rollout stalls beside neighbours at their most. This finds how little of that is enough.

use std::cmp::Reverse;

use super::load::NeighbourLoad;
use super::single::SingleRollout;
use crate::sim::bisect::first_where;
use crate::sim::engine::{self, Blocker, Limits};
use crate::sim::ids::WorkloadId;
use crate::sim::outcome::{BusyNeighbour, Crowd, Outcome, Uncertainty};
use crate::sim::steady_state::WorkloadState;

const MOST_NAMED: usize = 4;

/// `takers` are the neighbours whose occasional pods take the room that `stalled` lacks.
pub(super) fn least_that_stalls<'a>(
    rollout: &SingleRollout<'_, 'a>,
    mut takers: Vec<&WorkloadState<'a>>,
    stalled: Outcome<'a>,
) -> Outcome<'a> {
    let replicas = stalled.replicas;
    let stalls = |further: &[(WorkloadId, u32)]| {
        let start = rollout.start(replicas);
        let account = rollout.account(&start, NeighbourLoad::Busy(further));
        !engine::play_alone(start, account, Limits::Enforced).finished()
    };

    // The layout of a crowd on the nodes is made once, so only a quota's load can be lowered.
    let row = match &stalled.trace.stall {
        Some(Blocker::Quota(shortages)) => shortages.first().map(|shortage| shortage.row),
        _ => None,
    };
    if let Some(row) = row {
        takers.sort_by_key(|other| {
            Reverse(other.costs.old[row].saturating_mul(other.occasional_pods.into()))
        });
    }
    let most: Vec<_> = takers
        .iter()
        .map(|other| (other.id, other.occasional_pods))
        .collect();
    if row.is_none() || !stalls(&most) {
        return stalled.depending_on(crowd(rollout, &most, false));
    }

    // The largest neighbours come first, and the last one that is needed grows no more than it must.
    let needed = first_where(1..=most.len() as u32, |count| {
        stalls(&most[..count as usize])
    });
    let (whole, [(last, last_at_most), ..]) = most.split_at(needed as usize - 1) else {
        return stalled.depending_on(crowd(rollout, &most, false));
    };
    let with_last = |pods: u32| [whole, &[(*last, pods)]].concat();
    let pods = first_where(1..=*last_at_most, |pods| stalls(&with_last(pods)));
    let least = with_last(pods);

    // It is the only way if one pod fewer of each is too few, whatever all the others do.
    let is_only_way = least.len() <= MOST_NAMED
        && (0..least.len()).all(|short| {
            let mut others = most.clone();
            others[short].1 = least[short].1 - 1;
            !stalls(&others)
        });

    let outcome = rollout.outcome_at(replicas, NeighbourLoad::Busy(&least));
    if outcome.trace.finished() {
        return stalled.depending_on(crowd(rollout, &most, false));
    }
    outcome.depending_on(crowd(rollout, &least, is_only_way))
}

fn crowd<'a>(
    rollout: &SingleRollout<'_, 'a>,
    further: &[(WorkloadId, u32)],
    is_only_way: bool,
) -> Uncertainty<'a> {
    let busy = further.iter().take(MOST_NAMED).map(|&(id, pods)| {
        let other = &rollout.state.workloads[id];
        BusyNeighbour {
            workload: other.workload,
            pods: other.running_pods + pods,
        }
    });
    Uncertainty::Neighbours(Crowd {
        busy: busy.collect(),
        unnamed: further.len().saturating_sub(MOST_NAMED),
        is_only_way,
    })
}
