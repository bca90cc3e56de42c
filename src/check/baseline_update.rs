//! Brings a baseline up to date. An entry goes only if the run looked where it was found, with all
//! that it was found with.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::baseline::{Baseline, Entry, RunScope};
use super::observations::Observations;
use crate::files::Files;
use crate::paths;

/// Stands in `RunScope::facts` for the running revision, however that was named.
pub const RUNNING_REVISION: &str = "--from";

pub struct BaselineUpdate<'u> {
    pub observed: &'u Observations,
    pub run: RunScope,
    /// The facts that the settings give, named as the flags that mirror them.
    pub configured_facts: BTreeSet<String>,
    /// The baseline's folder, which the paths of each `RunScope` start from.
    pub folder: &'u Path,
    /// What is taken to have been checked for an entry whose paths are not known or are gone.
    pub project: &'u Path,
    pub files: &'u Files,
    /// Repeats the run on other paths. It gives `None` if some of those cannot be checked.
    pub observe: &'u dyn Fn(&[PathBuf]) -> Option<Observations>,
}

pub struct UpdatedBaseline {
    pub baseline: Baseline,
    /// How many findings it still holds that the run did not have, and did not look for.
    pub not_looked_at: usize,
}

/// The runs over the paths of earlier entries, each of which is made once at most.
type WiderRuns = BTreeMap<Vec<PathBuf>, Option<Observations>>;

impl BaselineUpdate<'_> {
    pub fn apply_to(&self, old: &Baseline) -> UpdatedBaseline {
        let mut wider_runs = WiderRuns::new();
        let mut baseline = Baseline::default();
        let mut not_looked_at = BTreeSet::new();

        for entry in old.entries() {
            // An earlier release may have stored a secret.
            let entry = Entry {
                id: entry.id.without_secrets(),
                ..entry.clone()
            };
            if self.replaces(&entry, &mut wider_runs) {
                continue;
            }
            if self.observed.severity_of(&entry).is_none() {
                not_looked_at.insert(entry.id.clone());
            }
            baseline.add(entry);
            if baseline.targets.is_empty() {
                baseline.targets.clone_from(&old.targets);
            }
        }

        // With one target, its name would only tie the baseline to how the path was spelt. But a
        // run on one of several must not accept its findings for the others.
        let is_one_of_several = !old.targets.is_empty() && !self.covers(&[self.project.into()]);
        let names_targets = self.observed.targets.len() > 1 || is_one_of_several;
        if is_one_of_several {
            baseline.targets.clone_from(&old.targets);
        }

        for mut entry in self.new_entries(&baseline) {
            if !names_targets {
                entry.target = None;
            }
            baseline.add(entry);
        }
        if self.observed.targets.len() > 1 {
            baseline
                .targets
                .extend(self.observed.targets.iter().cloned());
        }

        UpdatedBaseline {
            baseline,
            not_looked_at: not_looked_at.len(),
        }
    }

    /// Whether this run's findings take an entry's place.
    fn replaces(&self, entry: &Entry, wider_runs: &mut WiderRuns) -> bool {
        if !self.has_flags_of(entry) {
            return false;
        }

        let entry_paths = self.paths_of(entry);
        if self.covers(&entry_paths) {
            return self.observed.could_find(entry);
        }
        if !self.overlaps(&entry_paths) || self.observed.severity_of(entry).is_some() {
            return false;
        }

        // `check web` may lack a finding only because the quota or a neighbour is in another
        // folder, so the run that found it decides.
        let wider = wider_runs
            .entry(entry_paths)
            .or_insert_with_key(|entry_paths| (self.observe)(entry_paths));
        let Some(wider) = wider else {
            return false;
        };
        let is_cured = wider.could_find(entry) && wider.severity_of(entry).is_none();
        is_cured
            && (self.observed.has_object_as_in(wider, entry) || self.observed.has_all_of(wider))
    }

    /// The run's findings, but for those that an entry of a wider run stands for already.
    fn new_entries(&self, kept: &Baseline) -> Vec<Entry> {
        let targets: Vec<_> = self.observed.targets.iter().map(String::as_str).collect();

        let mut entries = Vec::new();
        for (id, occurrences) in &self.observed.findings {
            for found in occurrences {
                let is_there = kept
                    .accepting(id, found.severity, &found.target, &targets)
                    .any(|entry| self.is_part_of_run_of(entry));
                if is_there {
                    continue;
                }

                entries.push(Entry {
                    id: id.clone(),
                    severity: found.severity,
                    target: Some(found.target.clone()).filter(|target| !target.is_empty()),
                    run: Some(self.run.clone()),
                });
            }
        }
        entries
    }

    fn has_flags_of(&self, entry: &Entry) -> bool {
        let Some(run) = &entry.run else {
            return self.run.variant.is_empty();
        };
        if run.facts.contains(RUNNING_REVISION) && self.observed.lacks_running_revision {
            return false;
        }

        run.variant == self.run.variant
            && run
                .facts
                .iter()
                .all(|fact| self.run.facts.contains(fact) || self.configured_facts.contains(fact))
    }

    /// Whether this run differs from an entry's only in having some of its paths.
    fn is_part_of_run_of(&self, entry: &Entry) -> bool {
        let has_same_flags = match &entry.run {
            Some(run) => run.variant == self.run.variant && run.facts == self.run.facts,
            None => self.run.variant.is_empty() && self.run.facts.is_empty(),
        };
        has_same_flags && holds_all(&self.paths_of(entry), self.observed.paths())
    }

    fn paths_of(&self, entry: &Entry) -> Vec<PathBuf> {
        let Some(run) = &entry.run else {
            return vec![self.project.into()];
        };

        let mut found = Vec::new();
        for path in &run.paths {
            let path = paths::join(self.folder, path);
            if !self.files.exists(&path) {
                // What was there may have moved to anywhere.
                return vec![self.project.into()];
            }
            found.push(path);
        }
        found
    }

    fn covers(&self, others: &[PathBuf]) -> bool {
        holds_all(self.observed.paths(), others)
    }

    fn overlaps(&self, others: &[PathBuf]) -> bool {
        self.observed.paths().iter().any(|own| {
            others
                .iter()
                .any(|other| paths::is_within(own, other) || paths::is_within(other, own))
        })
    }
}

fn holds_all(outer: &[PathBuf], inner: &[PathBuf]) -> bool {
    inner
        .iter()
        .all(|path| outer.iter().any(|folder| paths::is_within(path, folder)))
}
