//! Leaves out of a result whatever the running revision has too.

use std::mem::discriminant;

use rustc_hash::FxHashMap;

use super::coverage::Inherited;
use super::reported::{FindingId, Reported};
use super::result::CheckResult;
use crate::config::Severity;
use crate::gap::{EarlierFault, Gap, GapCause};
use crate::paths;
use crate::problem::Problem;
use crate::sim::Scenario;
use crate::targets::{EarlierRevision, LoadedTarget};

/// `old` is the result of checking `earlier`.
pub(super) fn leave_out_old(
    result: &mut CheckResult,
    old: &CheckResult,
    earlier: &EarlierRevision,
    targets: &[LoadedTarget],
) {
    let mut known: FxHashMap<FindingId, Vec<(&str, Severity)>> = FxHashMap::default();
    for finding in &old.findings {
        for (target, id) in finding.ids() {
            known
                .entry(id)
                .or_default()
                .push((target, finding.severity));
        }
    }

    // A rollout that this very change starts is its own, even if any other would have stalled too.
    let is_old_finding = |finding: &mut Reported| {
        finding.scenario != Some(Scenario::Change)
            && finding.ids().all(|(name, id)| {
                let today = targets.iter().find(|target| target.name == name);
                known
                    .get(&id)
                    .into_iter()
                    .flatten()
                    .any(|&(then, severity)| {
                        severity >= finding.severity
                            && today.is_none_or(|today| today.earlier_name.as_deref() == Some(then))
                    })
            })
    };

    let is_old_gap = |gap: &mut Gap| {
        let is_the_same = |old: &Gap| {
            (old.kind, &old.subject, discriminant(&old.cause))
                == (gap.kind, &gap.subject, discriminant(&gap.cause))
                && earlier.path_today(&old.file) == paths::absolute(&gap.file)
        };
        matches!(
            gap.cause,
            GapCause::Earlier(EarlierFault::Unreadable { .. } | EarlierFault::Gap(..))
        ) || old.gaps.iter().any(is_the_same)
    };

    let is_old_problem = |problem: &mut Problem| {
        old.problems.iter().any(|old| {
            old == problem
                || (earlier.path_today(&old.file) == paths::absolute(&problem.file)
                    && without_folders(&old.message) == without_folders(&problem.message))
        })
    };

    result.coverage.inherited = Inherited {
        findings: result
            .findings
            .extract_if(.., is_old_finding)
            .filter(|finding| finding.is_involved)
            .count(),
        gaps: result.gaps.extract_if(.., is_old_gap).count(),
        problems: result.problems.extract_if(.., is_old_problem).count(),
    };
}

/// The two revisions are in different places, and their lines may have moved.
fn without_folders(message: &str) -> Vec<String> {
    let names = message
        .split_whitespace()
        .filter_map(|word| word.rsplit('/').next());
    names
        .map(|name| name.replace(char::is_numeric, ""))
        .collect()
}
