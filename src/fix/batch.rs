//! The fixes that are tried together in one round.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::fields::{FixIndex, Taken};
use crate::check::{CheckResult, FindingId, Fix, Reported};
use crate::config::Severity;
use crate::finding::Safety;
use crate::quantity::Quantity;

/// A fix that did not help when it was tried alone, by its finding and its description.
pub(super) type Refused = BTreeSet<(FindingId, String)>;

#[derive(Clone, Copy)]
pub(super) struct Candidate<'r> {
    pub finding: &'r Reported,
    pub fix: &'r Fix,
}

/// What was meant comes first, since it may change what else is needed. Errors come next, since
/// their cure may end warnings.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Urgency {
    Slip,
    Error,
    Warning,
}

impl Candidate<'_> {
    pub fn key(self) -> (FindingId, String) {
        (self.finding.id.clone(), self.fix.description.clone())
    }

    /// The first quantity that it writes, if it writes one.
    fn amount(self) -> Option<Quantity> {
        self.fix
            .splices
            .first()?
            .splice
            .text
            .trim_matches(['"', '\''])
            .parse()
            .ok()
    }

    fn urgency(self) -> Urgency {
        match (self.fix.safety, self.finding.severity) {
            (Safety::Safe, _) => Urgency::Slip,
            (Safety::Unsafe, Severity::Error) => Urgency::Error,
            (Safety::Unsafe, _) => Urgency::Warning,
        }
    }
}

/// Takes the cheapest fix of each of the most urgent findings. One that meets an earlier one waits
/// for the next round.
pub(super) fn choose<'r>(
    result: &'r CheckResult,
    index: &FixIndex<'r>,
    allowed: Safety,
    refused: &Refused,
) -> Vec<Candidate<'r>> {
    let mut candidates = Vec::new();
    for finding in result.findings.iter().filter(|finding| finding.is_involved) {
        let mut own = finding
            .fixes
            .iter()
            .filter(|fix| fix.is_automatic() && fix.safety <= allowed)
            .map(|fix| Candidate { finding, fix });
        candidates.extend(own.find(|candidate| !refused.contains(&candidate.key())));
    }

    let most_urgent = candidates.iter().map(|candidate| candidate.urgency()).min();
    candidates.retain(|candidate| Some(candidate.urgency()) == most_urgent);

    // Of several raises of one quota, the largest does the work of all.
    let mut order: Vec<usize> = (0..candidates.len()).collect();
    order.sort_by_cached_key(|&position| Reverse(candidates[position].amount()));

    let mut taken = Taken::default();
    order.retain(|&position| {
        let fix = candidates[position].fix;
        taken.admit(&fix.splices, &index.named_by(&[fix]))
    });

    order.sort_unstable();
    order
        .into_iter()
        .map(|position| candidates[position])
        .collect()
}

/// Each fix must remove its finding. A safe fix may bring to light an error that the slip was
/// hiding, but no other fix may cause one, in any target.
pub(super) fn is_improvement(
    batch: &[Candidate],
    before: &CheckResult,
    after: &CheckResult,
) -> bool {
    if after.problems.len() > before.problems.len() {
        return false;
    }

    let old = Tally::of(before);
    let new = Tally::of(after);

    let cures_each = batch.iter().all(|Candidate { finding, fix }| {
        // A finding that targets share may have its cure in a file of only one of them.
        finding
            .ids()
            .filter(|(target, _)| fix.fields.iter().any(|field| field.target == *target))
            .all(|key| new.count(&key, finding.severity) < old.count(&key, finding.severity))
    });

    let is_safe = batch
        .iter()
        .all(|candidate| candidate.fix.safety == Safety::Safe);
    let causes_an_error = new
        .0
        .keys()
        .any(|key| new.count(key, Severity::Error) > old.count(key, Severity::Error));

    cures_each && (is_safe || !causes_an_error)
}

pub(super) fn count_cured(before: &CheckResult, after: &CheckResult) -> usize {
    let old = Tally::of(before);
    let new = Tally::of(after);

    before
        .findings
        .iter()
        .filter(|finding| finding.is_involved)
        .filter(|finding| {
            finding
                .ids()
                .all(|key| new.count(&key, finding.severity) < old.count(&key, finding.severity))
        })
        .count()
}

/// The severities of the findings that each target has, by their identity.
struct Tally<'r>(BTreeMap<(&'r str, FindingId), Vec<Severity>>);

impl<'r> Tally<'r> {
    fn of(result: &'r CheckResult) -> Self {
        let mut severities: BTreeMap<_, Vec<Severity>> = BTreeMap::new();
        for finding in &result.findings {
            for key in finding.ids() {
                severities.entry(key).or_default().push(finding.severity);
            }
        }
        Self(severities)
    }

    fn count(&self, key: &(&'r str, FindingId), at_least: Severity) -> usize {
        self.0
            .get(key)
            .into_iter()
            .flatten()
            .filter(|&&severity| severity >= at_least)
            .count()
    }
}
