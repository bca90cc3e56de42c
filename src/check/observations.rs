//! What one run looked at, so that a finding which is gone can be told from one that was out of
//! sight.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::baseline::Entry;
use super::reported::FindingId;
use super::result::CheckResult;
use super::settings::LintSettings;
use super::sighting::Sighting;
use super::subject::Subject;
use crate::config::Severity;
use crate::gap::GapKind;
use crate::paths;
use crate::rules::{RuleInput, UNUSED_SUPPRESSION};

/// The result of a run with `LintSettings::lists_objects`. Findings and objects are known in it as
/// they are stored, without secrets.
pub struct Observations {
    settings: LintSettings,
    pub(super) targets: BTreeSet<String>,
    pub(super) findings: BTreeMap<FindingId, Vec<Found>>,
    objects: BTreeMap<Subject, Vec<Sighting>>,
    /// Whether something that may hold objects was not played, such as a chart that is not fetched.
    lacks_objects: bool,
    /// Whether a running revision was asked for, and is not known for some target.
    pub(super) lacks_running_revision: bool,
}

pub(super) struct Found {
    pub severity: Severity,
    /// It is empty for a finding that belongs to no target.
    pub target: String,
}

impl Observations {
    pub fn new(result: CheckResult, settings: LintSettings) -> Self {
        let mut findings: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for finding in &result.findings {
            for (target, id) in finding.ids() {
                findings
                    .entry(id.without_secrets())
                    .or_default()
                    .push(Found {
                        severity: finding.severity,
                        target: target.into(),
                    });
            }
        }

        let mut objects: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for sighting in result.sightings {
            objects
                .entry(sighting.object.without_secrets())
                .or_default()
                .push(sighting);
        }

        let gaps = || result.gaps.iter().map(|gap| gap.kind);
        Self {
            settings,
            targets: result.targets.into_iter().collect(),
            findings,
            objects,
            lacks_objects: gaps().any(GapKind::may_hold_objects),
            lacks_running_revision: gaps().any(|kind| kind == GapKind::RunningRevision),
        }
    }

    pub(super) fn paths(&self) -> &[PathBuf] {
        &self.settings.paths
    }

    /// The severity with which this run has an entry's finding, if it does.
    pub(super) fn severity_of(&self, entry: &Entry) -> Option<Severity> {
        self.findings
            .get(&entry.id)?
            .iter()
            .filter(|found| self.may_be_in(entry, &found.target))
            .map(|found| found.severity)
            .max()
    }

    /// Whether this run would have had an entry's finding if that were still there. The caller has
    /// seen to it that the paths and flags cover the entry's own.
    pub(super) fn could_find(&self, entry: &Entry) -> bool {
        if !self.runs_rule_of(&entry.id) {
            return false;
        }

        let has_lost_its_target = entry
            .target
            .as_ref()
            .is_some_and(|target| !self.targets.contains(target));
        if self.lacks_objects && has_lost_its_target {
            return false;
        }

        // A gap puts a doubt on what rests on it, which makes an error a warning.
        if let Some(severity) = self.severity_of(entry) {
            return severity >= entry.severity || !self.lacks_objects;
        }

        // A finding with no object is in a pipeline or in the settings.
        if entry.id.object.is_none() {
            return true;
        }

        let sightings = self.sightings_of(entry);
        if sightings.is_empty() {
            // The next run may be piped another chart.
            let is_piped = self
                .paths()
                .iter()
                .any(|path| paths::is_standard_input(path));
            return !self.lacks_objects && !is_piped;
        }
        sightings
            .iter()
            .all(|sighting| self.has_inputs_for(entry, sighting))
    }

    /// Whether this run has all that a wider one has of an entry's object, from the same files.
    /// `check dev` does not have the object of the same name in `prod`.
    pub(super) fn has_object_as_in(&self, wider: &Self, entry: &Entry) -> bool {
        let sightings = wider.sightings_of(entry);
        !sightings.is_empty() && sightings.into_iter().all(|sighting| self.has(sighting))
    }

    /// Whether a run over wider paths came upon no further object.
    pub(super) fn has_all_of(&self, wider: &Self) -> bool {
        wider
            .objects
            .values()
            .flatten()
            .all(|sighting| self.has(sighting))
    }

    fn has(&self, sighting: &Sighting) -> bool {
        self.objects
            .get(&sighting.object.without_secrets())
            .is_some_and(|own| own.iter().any(|own| own.file == sighting.file))
    }

    fn sightings_of(&self, entry: &Entry) -> Vec<&Sighting> {
        let Some(object) = &entry.id.object else {
            return Vec::new();
        };
        self.objects
            .get(object)
            .into_iter()
            .flatten()
            .filter(|sighting| self.may_be_in(entry, &sighting.target))
            .collect()
    }

    /// An entry's target that this run lacks may be any of its own, under another name.
    fn may_be_in(&self, entry: &Entry, target: &str) -> bool {
        match &entry.target {
            Some(own) if self.targets.contains(own) => own == target,
            _ => true,
        }
    }

    fn runs_rule_of(&self, id: &FindingId) -> bool {
        let rules = &self.settings.rules;

        // A suppression is called unused only if the rules that it names ran. They are its detail.
        if id.rule == UNUSED_SUPPRESSION && !id.detail.split(',').all(|id| rules.is_enabled(id)) {
            return false;
        }
        rules.check_id(&id.rule).is_ok() && rules.is_enabled(&id.rule)
    }

    /// A quota that is missing was deleted, which is a cure, unless it may have come from a flag
    /// that the entry does not record or from what is now a gap.
    fn has_inputs_for(&self, entry: &Entry, sighting: &Sighting) -> bool {
        if entry.run.is_some() && !self.lacks_objects {
            return true;
        }

        // Describing the nodes is a cure for the rules that stand in for them.
        let mut inputs = sighting.inputs.clone();
        inputs.push(RuleInput::NoNodes);

        // What a gap hides of a cluster may be the neighbour that took the room.
        if self.lacks_objects && sighting.is_in_followed_target {
            inputs.retain(|input| !matches!(input, RuleInput::Quota | RuleInput::Nodes));
        }
        self.settings.could_fire(&entry.id.rule, &inputs)
    }
}
