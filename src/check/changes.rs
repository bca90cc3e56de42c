//! What a change does to the room in quotas and on nodes, and to each workload's next rollout.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::subject::Subject;
use crate::model::{ReplayScope, Target};

use crate::prepared::Play;
use crate::quantity::Quantity;
use crate::sim::{self, NamespaceResult, Verdict, WorkloadResult};

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Change {
    Room(Moved<Room, RoomUse>),
    Workload(Moved<Subject, Course>),
}

/// A side is `None` if that revision does not have the subject.
#[derive(Serialize)]
pub struct Moved<S, F> {
    pub target: String,
    #[serde(flatten)]
    pub subject: S,
    pub before: Option<F>,
    pub after: Option<F>,
}

/// One resource of a quota, or of a node pool, whose kind is `NodePool`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Room {
    #[serde(flatten)]
    pub owner: Subject,
    pub resource: String,
}

#[derive(Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RoomUse {
    pub steady: Quantity,
    pub peak: Quantity,
    pub limit: Quantity,
    pub peak_percent: Option<i128>,
}

/// How a workload's next rollout goes.
#[derive(Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Course {
    pub verdict: Verdict,
    pub fewest_serving: Option<u32>,
    pub least_seconds: Option<u64>,
    pub worst_seconds: Option<u64>,
}

/// `results` are those of `target`, which must have a running revision for anything to have moved.
pub(super) fn between_revisions<'a>(
    target: &'a Target<'a>,
    results: &'a [NamespaceResult<'a>],
    name: &str,
) -> Vec<Change> {
    let Some(running) = &target.running else {
        return Vec::new();
    };

    let play = Play {
        scope: ReplayScope::default(),
        ..Play::next_rollouts(running.objects(), target.settings)
    };
    let mut reviews = None;
    let earlier = play.target(&mut reviews);
    let earlier_results = sim::simulate(&earlier);
    let earlier_rooms = rooms(&earlier, &earlier_results);
    let earlier_courses = courses(&earlier_results);

    let rooms = moved(name, earlier_rooms, rooms(target, results));
    let workloads = moved(name, earlier_courses, courses(results));
    rooms
        .into_iter()
        .map(Change::Room)
        .chain(workloads.into_iter().map(Change::Workload))
        .collect()
}

fn moved<S: Ord + Clone, F: PartialEq>(
    target: &str,
    mut before: BTreeMap<S, F>,
    mut after: BTreeMap<S, F>,
) -> Vec<Moved<S, F>> {
    let subjects: BTreeSet<S> = before.keys().chain(after.keys()).cloned().collect();

    let all = subjects.into_iter().map(|subject| Moved {
        target: target.into(),
        before: before.remove(&subject),
        after: after.remove(&subject),
        subject,
    });
    all.filter(|one| one.before != one.after).collect()
}

fn rooms<'a>(
    target: &'a Target<'a>,
    results: &'a [NamespaceResult<'a>],
) -> BTreeMap<Room, RoomUse> {
    let mut rooms = BTreeMap::new();

    // Several namespaces may share a quota, and the highest of their peaks is its own.
    let mut add = |owner: Subject, resource: &str, [steady, peak, limit]: [Quantity; 3]| {
        let room = Room {
            owner,
            resource: resource.into(),
        };
        if rooms
            .get(&room)
            .is_none_or(|known: &RoomUse| known.peak < peak)
        {
            rooms.insert(
                room,
                RoomUse {
                    steady,
                    peak,
                    limit,
                    peak_percent: peak.percent_of(limit),
                },
            );
        }
    };

    for demand in results.iter().flat_map(sim::quota_demands) {
        let hard = demand.row.hard;
        add(
            Subject::of(&demand.row.quota.meta),
            hard.resource,
            [demand.steady, demand.peak, hard.quantity],
        );
    }
    for demand in sim::pool_demands(target, results) {
        let pool = Subject {
            kind: "NodePool".into(),
            namespace: None,
            name: demand.pool.into(),
        };
        add(
            pool,
            demand.resource,
            [demand.steady, demand.peak, demand.allocatable],
        );
    }
    rooms
}

fn courses(results: &[NamespaceResult]) -> BTreeMap<Subject, Course> {
    results
        .iter()
        .flat_map(|namespace| &namespace.workloads)
        .filter_map(course)
        .collect()
}

/// The verdict is the worse of the change's own and that of the rollout after it.
fn course(result: &WorkloadResult) -> Option<(Subject, Course)> {
    let next = result.next.as_deref()?;
    if !next.workload.rolls() || next.workload.is_assumed() {
        return None;
    }
    let time = next.duration.map(|duration| duration.total());

    let course = Course {
        verdict: next.verdict().max(result.reported()?.verdict()),
        fewest_serving: next.fewest_serving(),
        least_seconds: time.map(|time| time.least.as_secs()),
        worst_seconds: time.map(|time| time.worst.as_secs()),
    };
    Some((Subject::of(next.workload.meta), course))
}
