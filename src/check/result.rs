//! The result of a run.

use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};

use super::changes::Change;
use super::coverage::Coverage;
use super::fixes::Fix;
use super::reported::Reported;
use super::rollouts::RolloutReport;
use super::sighting::Sighting;
use super::upgrades::UpgradeReport;
use crate::config::Severity;
use crate::gap::Gap;
use crate::problem::{Problem, Remark, Skipped};
use crate::size::TargetSize;

#[derive(Default)]
pub struct CheckResult {
    /// The `rolllint.yaml` that was in use.
    pub settings_file: Option<PathBuf>,
    pub targets: Vec<String>,
    pub findings: Vec<Reported>,
    pub rollouts: Vec<RolloutReport>,
    pub upgrades: Vec<UpgradeReport>,
    pub sizes: Vec<TargetSize>,
    pub changes: Vec<Change>,
    /// They are in the order of their kinds.
    pub gaps: Vec<Gap>,
    pub skipped: Vec<Skipped>,
    pub remarks: Vec<Remark>,
    pub problems: Vec<Problem>,
    pub coverage: Coverage,
    /// It is empty unless `LintSettings::lists_objects` is set.
    pub(super) sightings: Vec<Sighting>,
    /// The findings about room, with those that are not shown.
    pub(super) raised: FxHashSet<FindingKey>,
}

/// A finding's rule, and the kind and name of its object.
pub(super) type FindingKey = [String; 3];

impl CheckResult {
    pub(super) fn absorb(&mut self, other: Self) {
        self.findings.extend(other.findings);
        self.rollouts.extend(other.rollouts);
        self.upgrades.extend(other.upgrades);
        self.sizes.extend(other.sizes);
        self.changes.extend(other.changes);
        self.gaps.extend(other.gaps);
        self.sightings.extend(other.sightings);
        self.raised.extend(other.raised);
        self.problems.extend(other.problems);
        self.coverage.absorb(other.coverage);
    }

    /// Takes in what a sum of targets adds to the results of those.
    pub(super) fn absorb_sum(&mut self, mut sum: Self) {
        // A remedy is proved against a guess here, so it stays advice.
        sum.findings
            .iter_mut()
            .flat_map(|finding| &mut finding.fixes)
            .for_each(|fix| fix.splices.clear());
        self.findings.extend(sum.findings);
        self.sizes.extend(sum.sizes);
        self.coverage.absorb_sum(sum.coverage);

        for summed in sum.rollouts {
            let alone = self
                .rollouts
                .iter_mut()
                .find(|alone| alone.target == summed.target && alone.object == summed.object);
            if let Some(alone) = alone.filter(|alone| alone.verdict < summed.verdict) {
                *alone = summed;
            }
        }
    }

    /// Joins the findings that targets share, and puts everything in the order of its place.
    pub(super) fn tidy(&mut self) {
        self.findings = join_shared(std::mem::take(&mut self.findings));
        self.findings.sort_by_cached_key(|finding| {
            let place = finding
                .location()
                .map(|at| (at.file.clone(), at.span.start));
            (place, finding.id.clone())
        });

        self.gaps.sort();
        self.gaps.dedup();
        self.problems.sort();
        self.problems.dedup();
    }
}

/// What the findings of two targets must have in common to be told as one. It leaves out the
/// namespace, which each overlay may set.
#[derive(PartialEq, Eq, Hash)]
struct SharedCause {
    rule: String,
    detail: String,
    severity: Severity,
    kind: Option<String>,
    file: Option<PathBuf>,
    /// A finding is known by its place in a file, or if it has none by its object's name.
    offset: Option<usize>,
    name: Option<String>,
    /// Its labels and its first note, which hold the figures.
    figures: Vec<String>,
}

impl SharedCause {
    fn of(finding: &Reported) -> Self {
        let object = finding.id.object.as_ref();
        let offset = finding
            .location()
            .filter(|at| !at.is_rendered)
            .map(|at| at.span.start);

        Self {
            rule: finding.id.rule.clone(),
            detail: finding.id.detail.clone(),
            severity: finding.severity,
            kind: object.map(|object| object.kind.clone()),
            file: finding.location().map(|at| at.file.clone()),
            offset,
            name: if offset.is_none() {
                object.map(|object| object.name.clone())
            } else {
                None
            },
            figures: finding
                .marks
                .iter()
                .map(|mark| &mark.text)
                .chain(finding.notes.first())
                .cloned()
                .collect(),
        }
    }
}

/// Each finding must still have only one occurrence.
fn join_shared(findings: Vec<Reported>) -> Vec<Reported> {
    let mut joined: Vec<Reported> = Vec::new();
    let mut positions: FxHashMap<SharedCause, usize> = FxHashMap::default();

    for finding in findings {
        let cause = SharedCause::of(&finding);
        let target = &finding.occurrences[0].target;

        match positions.get(&cause).map(|&position| &mut joined[position]) {
            Some(earlier)
                if earlier
                    .occurrences
                    .iter()
                    .all(|other| other.target != *target) =>
            {
                earlier.is_involved |= finding.is_involved;
                earlier.occurrences.extend(finding.occurrences);
                join_fixes(&mut earlier.fixes, finding.fixes);
            }
            _ => {
                positions.insert(cause, joined.len());
                joined.push(finding);
            }
        }
    }

    joined
}

/// An edit that cures a finding in two targets names its fields in both.
fn join_fixes(kept: &mut [Fix], others: Vec<Fix>) {
    for other in others {
        if let Some(same) = kept.iter_mut().find(|fix| fix.keys().eq(other.keys())) {
            same.fields.extend(other.fields);
        }
    }
}
