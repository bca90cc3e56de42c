//! The tables of what a change has moved.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::content::Report;
use super::gaps::Listing;
use super::table::Table;
use crate::check::{Change, Course, Moved, Room, RoomUse, Subject};
use crate::phrase::{list, percentage, time_range};
use crate::quantity::Quantity;
use crate::sim::Verdict;

pub(super) const HEADING: &str = "What this change does";

/// Without `--verbose`, a table has at most this many rows.
const MOST_ROWS: usize = 12;

/// The fullest room and the worst verdict come first.
pub(super) fn tables(report: &Report) -> Vec<Table> {
    let mut rooms = Vec::new();
    let mut workloads = Vec::new();
    for change in &report.result.changes {
        match change {
            Change::Room(room) => rooms.push(room),
            Change::Workload(workload) => workloads.push(workload),
        }
    }
    rooms.sort_by_key(|room| {
        Reverse(
            room.after
                .as_ref()
                .and_then(|now| now.peak.percent_of(now.limit)),
        )
    });
    workloads.sort_by_key(|workload| Reverse(workload.after.as_ref().map(|now| now.verdict)));

    let room_rows = with_equal_figures(rooms)
        .into_iter()
        .map(|(room, resources)| room_row(room, &resources, report));
    let workload_rows = workloads
        .into_iter()
        .map(|workload| workload_row(workload, report));
    [
        table(
            &[
                "quota or node pool",
                "in use at rest",
                "peak of the next rollout",
            ],
            room_rows,
            report,
        ),
        table(
            &["workload", "verdict", "fewest pods serving", "time"],
            workload_rows,
            report,
        ),
    ]
    .into_iter()
    .flatten()
    .collect()
}

fn table(
    titles: &[&str],
    rows: impl ExactSizeIterator<Item = Vec<String>>,
    report: &Report,
) -> Option<Table> {
    let total = rows.len();
    if total == 0 {
        return None;
    }
    let shown = if report.listing == Listing::Full {
        total
    } else {
        total.min(MOST_ROWS)
    };

    let mut table = Table::new(titles);
    rows.take(shown).for_each(|row| table.push(row));
    if shown < total {
        table.push(vec![format!("and {} more (--verbose)", total - shown)]);
    }
    Some(table)
}

/// The requests and the limits of one resource share a row where they say the same.
fn with_equal_figures(
    rooms: Vec<&Moved<Room, RoomUse>>,
) -> Vec<(&Moved<Room, RoomUse>, Vec<&str>)> {
    let mut rows: Vec<(&Moved<Room, RoomUse>, Vec<&str>)> = Vec::new();
    let mut positions = BTreeMap::new();

    for room in rooms {
        let Room { owner, resource } = &room.subject;
        let bare = resource
            .trim_start_matches("requests.")
            .trim_start_matches("limits.");
        let position = *positions
            .entry((&room.target, owner, bare))
            .or_insert(rows.len());

        match rows.get_mut(position) {
            Some((other, resources))
                if other.before == room.before && other.after == room.after =>
            {
                resources.push(resource);
            }
            _ => rows.push((room, vec![resource])),
        }
    }
    rows
}

fn room_row(moved: &Moved<Room, RoomUse>, resources: &[&str], report: &Report) -> Vec<String> {
    let owner = &moved.subject.owner;
    let name = match (owner.kind.as_str(), owner.name.as_str()) {
        ("NodePool", "") => "the nodes".to_owned(),
        ("NodePool", pool) => format!("pool {pool}"),
        _ => format!("quota {}", short_name(owner)),
    };

    let sides = [&moved.before, &moved.after].into_iter().flatten();
    let amounts: Vec<_> = sides
        .flat_map(|side| [side.steady, side.peak, side.limit])
        .collect();
    let texts: BTreeMap<_, _> = amounts
        .iter()
        .zip(Quantity::rounded_alike(&amounts))
        .collect();

    vec![
        format!(
            "{} in {name}{}",
            list(resources),
            in_target(&moved.target, report)
        ),
        from_to(moved, |room| texts[&room.steady].clone()),
        from_to(moved, |&RoomUse { peak, limit, .. }| {
            format!(
                "{} of {}{}",
                texts[&peak],
                texts[&limit],
                percentage(peak, limit)
            )
        }),
    ]
}

fn workload_row(moved: &Moved<Subject, Course>, report: &Report) -> Vec<String> {
    vec![
        format!("{}{}", moved.subject, in_target(&moved.target, report)),
        from_to(moved, |course| course.verdict.name().into()),
        from_to(moved, |course| {
            course
                .fewest_serving
                .map_or("unknown".into(), |pods| pods.to_string())
        }),
        from_to(moved, time),
    ]
}

fn time(course: &Course) -> String {
    match (course.least_seconds, course.worst_seconds, course.verdict) {
        (_, _, Verdict::Stuck) => "never ends".into(),
        (_, _, Verdict::Rejected) => "never starts".into(),
        (Some(least), Some(worst), _) => time_range(least, worst),
        (_, _, Verdict::AtRisk) => "may never end".into(),
        _ => "unknown".into(),
    }
}

fn short_name(subject: &Subject) -> String {
    match &subject.namespace {
        Some(namespace) => format!("{namespace}/{}", subject.name),
        None => subject.name.clone(),
    }
}

fn in_target(target: &str, report: &Report) -> String {
    if report.result.targets.len() > 1 {
        format!(" ({target})")
    } else {
        String::new()
    }
}

/// Gives `before → after`, or the one value if that has not moved.
fn from_to<S, F>(moved: &Moved<S, F>, value: impl Fn(&F) -> String) -> String {
    match [&moved.before, &moved.after].map(|side| side.as_ref().map(&value)) {
        [Some(before), Some(after)] if before == after => after,
        [Some(before), Some(after)] => format!("{before} → {after}"),
        [None, Some(after)] => format!("{after} (new)"),
        [Some(before), None] => format!("{before} → removed"),
        [None, None] => String::new(),
    }
}
