//! What the user asked to have loaded.

use std::path::{Path, PathBuf};

use crate::config::{ConfigFile, Parsed, Pattern, TargetOptions};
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
    pub render: RenderContext<'r>,
    pub files: &'r Files,
    /// If these are given, the targets that none of them belongs to are left out.
    pub changed: Option<&'r PathSet>,
    /// The kustomization files that are known not to build.
    pub failed_overlays: &'r PathSet,
}

impl LoadRequest<'_> {
    pub(super) fn includes(&self, path: &Path) -> bool {
        self.matches(&self.config.include, path).unwrap_or(true)
    }

    pub fn excludes(&self, path: &Path) -> bool {
        self.matches(&self.config.exclude, path).unwrap_or(false)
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
