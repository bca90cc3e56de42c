//! What a run covered, what it had to do without, and what it found.

use super::content::Report;
use super::gaps::{self, Listing};
use super::omissions;
use super::text::{self, plain};
use crate::check::{CheckResult, Coverage, Inherited, PlayedRollout, UpgradeReport};
use crate::config::Severity;
use crate::finding::Safety;
use crate::phrase::{count, list, time_range};
use crate::sim::Verdict;

/// A list of namespaces or remarks names at most this many.
const MOST_NAMED: usize = 5;

pub(super) fn lines(report: &Report) -> Vec<String> {
    let result = report.result;
    let mut lines = Vec::new();

    lines.extend(result.upgrades.iter().map(upgraded));
    // Where an input's error kept anything from being read, that error is all there is to say.
    let has_read = result.coverage.objects > 0 || result.problems.is_empty();
    if !result.targets.is_empty() && result.upgrades.is_empty() && has_read {
        lines.push(played(result));
    }
    if let Some(file) = &result.settings_file {
        lines.push(format!("The settings are those of {}.", text::path(file)));
    }
    lines.extend(gaps::lines(&result.gaps, report.listing));
    if result.upgrades.is_empty() {
        lines.extend(not_described(&result.coverage));
    }
    lines.extend(assumptions(&result.coverage));
    let most = if report.listing == Listing::Full {
        usize::MAX
    } else {
        MOST_NAMED
    };
    lines.extend(
        result
            .remarks
            .iter()
            .take(most)
            .map(|remark| plain(&omissions::remark(remark)).into_owned()),
    );
    lines.extend(skipped(report));
    lines.extend(inherited(result.coverage.inherited));
    lines.extend(fixable(result));

    let mut last = found(result);
    if !result.gaps.is_empty() {
        last += &format!(" That leaves {}.", count(result.gaps.len(), "gap"));
    }
    lines.push(last);

    lines
}

fn played(
    CheckResult {
        targets, coverage, ..
    }: &CheckResult,
) -> String {
    let place = if targets.len() > 1 {
        format!(" in {} targets", targets.len())
    } else {
        String::new()
    };
    if coverage.rollouts() == 0 {
        return format!(
            "Read {}{place}, and none of them rolls.",
            count(coverage.objects, "object")
        );
    }

    let mut tally = Vec::new();
    for now in Verdict::ALL {
        for next in Verdict::ALL {
            let course =
                |rollout: &PlayedRollout| rollout.verdict == now && worst_of(rollout) == next;
            match coverage.rollouts_that(course) {
                0 => {}
                number => tally.push(counted(number, now, next)),
            }
        }
    }

    format!(
        "Played {}{place} against {} and {}: {}.",
        count(coverage.rollouts(), "rollout"),
        count_or_no(coverage.quotas(), "quota"),
        count_or_no(coverage.nodes(), "node"),
        tally.join(", ")
    )
}

/// A next rollout that rests on a placeholder says nothing against the change.
fn worst_of(rollout: &PlayedRollout) -> Verdict {
    match rollout.next_verdict {
        Verdict::Unknown => rollout.verdict,
        next => next.max(rollout.verdict),
    }
}

fn counted(number: usize, now: Verdict, next: Verdict) -> String {
    let verdict = match now {
        Verdict::Completes if number > 1 => "complete",
        _ => now.name(),
    };

    match number {
        _ if next == now => format!("{number} {verdict}"),
        1 => format!(
            "1 {verdict} this time but its next rollout is {}",
            next.name()
        ),
        _ => format!(
            "{number} {verdict} this time but their next rollouts are {}",
            next.name()
        ),
    }
}

fn upgraded(upgrade: &UpgradeReport) -> String {
    let event = if upgrade.lost { "loss" } else { "upgrade" };
    let mut line = format!(
        "Played the {event} of {} in {}: {}.",
        count(upgrade.nodes, "node"),
        plain(&upgrade.target),
        upgrade.verdict.name()
    );

    line += if upgrade.exhaustive {
        " Every placement of the pods was tried."
    } else {
        " The pods can land on the nodes in too many ways to try all, so the likely ones were tried."
    };
    if !upgrade.lost && upgrade.verdict == Verdict::Completes {
        line += &format!(
            " It takes {}, plus the time for nodes to join.",
            time_range(upgrade.least_seconds, upgrade.worst_seconds)
        );
    }
    line
}

pub(super) fn count_or_no(number: usize, noun: &str) -> String {
    if number == 0 {
        format!("no {noun}s")
    } else {
        count(number, noun)
    }
}

pub(super) fn not_described(coverage: &Coverage) -> Option<String> {
    let mut missing = Vec::new();

    for (rollouts, fact, flag) in [
        (
            coverage.rollouts_that(|rollout| rollout.lacks_quota),
            "quotas",
            "--cluster PATH",
        ),
        (
            coverage.rollouts_that(|rollout| rollout.lacks_nodes),
            "nodes",
            "--node cpu=4,memory=16Gi,count=3",
        ),
        (
            coverage.rollouts_that(|rollout| rollout.lacks_running_revision),
            "the running revision",
            "--from-ref REF",
        ),
    ] {
        match rollouts {
            0 => {}
            all if all == coverage.rollouts() => missing.push(format!("{fact} ({flag})")),
            some => missing.push(format!("{fact} for {} ({flag})", count(some, "rollout"))),
        }
    }

    if missing.is_empty() {
        None
    } else {
        Some(format!("Not described: {}.", missing.join(", ")))
    }
}

fn assumptions(coverage: &Coverage) -> Vec<String> {
    let mut lines = Vec::new();

    if !coverage.inferred_namespaces.is_empty() {
        let namespaces = list(
            coverage
                .inferred_namespaces
                .iter()
                .take(MOST_NAMED)
                .map(|name| plain(name)),
        );
        lines.push(format!(
            "Workloads that name no namespace were taken to be in {namespaces} (-n NAME)."
        ));
    }
    for (machine, [cpu, memory, pods]) in coverage.machines.iter().take(MOST_NAMED) {
        lines.push(format!(
            "Each {machine} was taken to offer {cpu} CPU, {memory} of memory and {pods} pod slots."
        ));
    }
    if coverage.has_partly_described_nodes {
        lines.push(
            "Node pools were taken to have any label, zone or extended resource that they do not \
             mention."
                .into(),
        );
    }
    if coverage.rollouts_that(|rollout| rollout.is_undercharged) > 0 {
        lines
            .push("With no nodes described, each DaemonSet counts as one pod in its quota.".into());
    }
    let with_sidecars = coverage.rollouts_that(|rollout| rollout.assumes_sidecar);
    if with_sidecars > 0 {
        lines.push(format!(
            "Default mesh proxy resources were assumed for {} (`sidecars` in rolllint.yaml).",
            count(with_sidecars, "rollout")
        ));
    }
    if coverage.unproved > 0 {
        lines.push(format!(
            "Remedies were not worked out for {}; fix the others first, or check a smaller path.",
            count(coverage.unproved, "finding")
        ));
    }

    lines
}

fn skipped(report: &Report) -> Vec<String> {
    let all = &report.result.skipped;
    if all.is_empty() {
        return Vec::new();
    }

    let files = count(
        all.chunk_by(|one, next| one.file == next.file).count(),
        "file",
    );
    if report.listing == Listing::Brief {
        return vec![format!("Skipped {files} in all; --verbose lists them.")];
    }

    let each = all.iter().map(|skipped| {
        format!(
            "Skipped {}: {}.",
            text::path(&skipped.file),
            plain(&omissions::skip_reason(&skipped.reason))
        )
    });
    each.chain([format!("Skipped {files} in all.")]).collect()
}

fn inherited(inherited: Inherited) -> Option<String> {
    let counts = [
        (inherited.findings, "finding"),
        (inherited.gaps, "gap"),
        (inherited.problems, "input error"),
    ];
    let counts = counts.into_iter().filter(|&(number, _)| number > 0);
    let counted = list(counts.map(|(number, noun)| count(number, noun)));

    if counted.is_empty() {
        return None;
    }
    Some(format!(
        "Left out {counted} that the running revision has too."
    ))
}

fn fixable(result: &CheckResult) -> Option<String> {
    let mut parts = Vec::new();

    for (safety, flags) in [
        (Safety::Safe, "--fix"),
        (
            Safety::Unsafe,
            "--fix --unsafe-fixes, which changes capacity, cost or availability",
        ),
    ] {
        let number = result
            .findings
            .iter()
            .filter(|finding| finding.fixable_with() == Some(safety))
            .count();
        if number > 0 {
            parts.push(format!("{number} with {flags}"));
        }
    }

    if parts.is_empty() {
        None
    } else {
        Some(format!("Fixable: {}.", parts.join("; ")))
    }
}

pub(super) fn found(result: &CheckResult) -> String {
    let mut counts = Vec::new();
    for severity in [Severity::Error, Severity::Warning, Severity::Note] {
        let number = result
            .findings
            .iter()
            .filter(|finding| finding.severity == severity)
            .count();
        if number > 0 {
            counts.push(count(number, severity.name()));
        }
    }

    let hidden = hidden(&result.coverage);
    let unchecked = count(result.problems.len(), "input");
    match (counts.is_empty(), result.problems.is_empty()) {
        (true, true) => format!("No findings{hidden}."),
        (true, false) => {
            format!("{unchecked} could not be checked; no findings otherwise{hidden}.")
        }
        (false, true) => format!("Found {}{hidden}.", list(counts)),
        (false, false) => format!(
            "Found {}{hidden}, and {unchecked} could not be checked.",
            list(counts)
        ),
    }
}

/// Says in brackets how many findings are not shown. It is empty if all are.
fn hidden(coverage: &Coverage) -> String {
    match (coverage.suppressed, coverage.in_baseline) {
        (0, 0) => String::new(),
        (suppressed, 0) => format!(" ({suppressed} suppressed)"),
        (0, known) => format!(" ({known} in the baseline)"),
        (suppressed, known) => format!(" ({suppressed} suppressed and {known} in the baseline)"),
    }
}
