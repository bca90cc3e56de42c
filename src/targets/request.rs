//! What the user asked to have loaded.

use std::path::{Path, PathBuf};

use super::key::{TargetKey, TargetName};
use crate::config::{self, ConfigFile, Parsed, Pattern, TargetOptions, TargetSettings};
use crate::files::Files;
use crate::paths::{self, PathSet};
use crate::render::RenderContext;

/// Where to find the revision that is running now.
#[derive(Debug, Clone)]
pub enum RunningRevision {
    Path(PathBuf),
    GitRef(String),
    /// It is git's HEAD, and nothing where no commit has been made yet.
    Head,
}

#[derive(Clone, Copy)]
pub struct LoadRequest<'r> {
    pub paths: &'r [PathBuf],
    pub config: &'r ConfigFile,
    /// The folder that the settings' globs are relative to.
    pub config_folder: &'r Path,
    pub flags: &'r TargetOptions,
    pub running: Option<&'r RunningRevision>,
    /// Whether all of the running revision is kept, to be checked as well.
    pub keeps_earlier: bool,
    pub render: RenderContext<'r>,
    pub files: &'r Files,
    /// If these are given, the targets that none of them belongs to are left out.
    pub changed: Option<&'r PathSet>,
    /// Whether the paths are those of a cluster's facts, among which a snapshot is one more file.
    pub is_for_facts: bool,
    /// The targets with these keys are left out.
    pub passed_over: &'r [TargetKey],
}

impl<'r> LoadRequest<'r> {
    /// The changed files, unless the settings are among them, which bear on every target.
    pub(super) fn narrowed_to(&self) -> Option<&'r PathSet> {
        let is_settings = |path: &Path| path.ends_with(config::FILE_NAME);
        self.changed
            .filter(|changed| !changed.iter().any(is_settings))
    }

    /// The settings of what a named target, if there is one, deploys to a cluster.
    pub(super) fn settings_for(
        &self,
        target: Option<&TargetOptions>,
        cluster: Option<&str>,
    ) -> TargetSettings {
        let shared = self.config.shared();
        let mut clusters = self.config.clusters.iter();
        let described = clusters
            .find(|described| Some(described.name.as_str()) == cluster)
            .map(|described| described.shared());

        let layers = [Some(&shared), target, described.as_ref(), Some(self.flags)];
        TargetSettings::layered(&Vec::from_iter(layers.into_iter().flatten()))
    }

    pub(super) fn includes(&self, path: &Path) -> bool {
        self.matches(&self.config.include, path).unwrap_or(true)
    }

    pub fn excludes(&self, path: &Path) -> bool {
        self.matches(&self.config.exclude, path).unwrap_or(false)
    }

    pub(super) fn excludes_target(&self, name: &TargetName) -> bool {
        let names = [Some(name.to_string()), name.variant.clone()];
        let mut patterns = self.config.exclude_targets.iter();
        patterns.any(|pattern| {
            names
                .iter()
                .flatten()
                .any(|name| pattern.matches_name(name))
        })
    }

    /// Gives `None` if the globs have no say, because there are none or the path is outside their
    /// folder.
    fn matches(&self, patterns: &[Parsed<Pattern>], path: &Path) -> Option<bool> {
        if patterns.is_empty() {
            return None;
        }

        let inside = paths::relative_to(path, self.config_folder)?;
        Some(patterns.iter().any(|pattern| pattern.matches_path(&inside)))
    }
}
