//! From a path as a command writes it to one on the disk.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use crate::files::Files;
use crate::paths;

/// This stands for the top of the repository in the text of commands and variables, as
/// `GITHUB_WORKSPACE` does on a runner.
pub(super) const TOP: &str = "/workspace-of-the-job";

static VARIABLE: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(\$\{[^}]*\}|\$\w*)+").ok());

/// The folder in which a command runs.
#[derive(Clone)]
pub(super) struct WorkingFolder {
    pub top: PathBuf,
    pub current: PathBuf,
}

impl WorkingFolder {
    pub fn at_top(top: &Path) -> Self {
        Self {
            top: top.to_owned(),
            current: top.to_owned(),
        }
    }

    pub fn join(&self, written: &str) -> PathBuf {
        match written.strip_prefix(TOP) {
            Some(inside) => paths::join(&self.top, inside.trim_start_matches('/')),
            None => paths::join(&self.current, written),
        }
    }

    /// Follows a path up to its first variable or wildcard, which leaves the folder that holds
    /// whatever is meant.
    pub fn resolve(&self, written: &str) -> PathBuf {
        let literal: Vec<_> = written
            .split('/')
            .take_while(|part| !part.contains(['$', '*']))
            .collect();
        self.join(&literal.join("/"))
    }

    /// A path with a `*` in place of each variable. It is `None` if nothing else is known of the
    /// file's place, or if that is outside the repository.
    pub fn pattern(&self, written: &str) -> Option<PathBuf> {
        let pattern = VARIABLE.as_ref()?.replace_all(written, "*");
        let path = self.join(&pattern);

        if pattern.starts_with('*') || !paths::is_within(&path, &self.top) {
            None
        } else {
            Some(path)
        }
    }

    /// The file or folder of the repository that a word names, if there is one.
    pub fn existing(&self, written: &str, files: &Files) -> Option<PathBuf> {
        let path = self.join(written);
        let is_inside = files
            .canonical(&path)?
            .starts_with(files.canonical(&self.top)?);

        if is_inside && !written.is_empty() {
            Some(path)
        } else {
            None
        }
    }

    /// How a command would write a path of the repository from anywhere.
    pub fn written(&self, path: &Path) -> Option<String> {
        let inside = paths::relative_to(path, &self.top)?;
        Some(format!("{TOP}/{}", paths::text(&inside)))
    }
}
