//! Which findings a team wants to see, and how severe they are to it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::baseline::Baseline;
use crate::config::{RemedyKind, Severity, Suppression};
use crate::files::Files;
use crate::paths;
use crate::paths::PathSet;
use crate::rules::{RuleInput, RuleSet};
use crate::targets::Location;

#[derive(Default)]
pub struct LintSettings {
    pub rules: RuleSet,
    pub severities: BTreeMap<String, Severity>,
    /// If it is empty, `--fix` may choose any remedy, and takes the cheapest.
    pub remedies: Vec<RemedyKind>,
    pub suppress: Vec<SuppressEntry>,
    pub baseline: Option<Baseline>,
    /// Whether the result lists each object that was checked, as an update of the baseline needs.
    pub lists_objects: bool,
    /// What the run was given that some rules need.
    pub given: Vec<RuleInput>,

    /// The `rolllint.yaml` that these are from.
    pub file: Option<PathBuf>,
    pub config_folder: PathBuf,
    /// The paths that were asked for.
    pub paths: Vec<PathBuf>,
    /// Those paths, and the values files that were given, which may lie outside them.
    pub covered: PathSet,
}

/// An entry under `suppress` in `rolllint.yaml`.
pub struct SuppressEntry {
    pub suppression: Suppression,
    pub location: Location,
}

impl LintSettings {
    /// `in_target` is what a target's own objects add to what the run was given.
    pub(super) fn could_fire(&self, rule: &str, in_target: &[RuleInput]) -> bool {
        self.rules
            .could_fire(rule, &[&self.given, in_target].concat())
    }

    /// Whether a file is among those that were asked for. Any other may have users that this run
    /// knows nothing of.
    pub(super) fn covers(&self, file: &Path, files: &Files) -> bool {
        // A chart or an overlay may be named by its own file.
        self.covered.holds(file)
            || self
                .covered
                .children_of(&paths::folder_of(file))
                .any(|path| files.is_file(path))
    }
}
