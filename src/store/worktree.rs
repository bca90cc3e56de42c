//! The repository that is being checked, at one revision.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::remote::GitReference;
use super::repository::{OwnRevision, Repository};
use crate::files::Files;
use crate::paths;

pub struct Worktree {
    /// It is relative if the checked paths are, so that reports do not show where the repository
    /// happens to be.
    pub top: PathBuf,
    /// It is shared by all revisions.
    pub(super) repository: Arc<Repository>,
    pub(super) charts: OnceLock<Vec<LocalChart>>,
}

impl Worktree {
    /// Without git, its top is the working folder if that holds the paths, and else the folder that
    /// does.
    pub fn around(checked: &[PathBuf], files: &Files) -> Self {
        let mut folder = paths::common_folder(checked);
        if !files.is_folder(&folder) {
            folder = paths::folder_of(&folder);
        }

        let steps_up = files.repository_of(&folder).and_then(|repository| {
            let folder = paths::absolute(&folder);
            folder.ancestors().position(|above| above == repository)
        });
        let top = match steps_up {
            Some(steps) => paths::join(&folder, "../".repeat(steps)),
            None if folder.is_relative() && paths::is_within(&folder, Path::new(".")) => ".".into(),
            None => folder,
        };

        Self {
            repository: Arc::new(Repository::at(&top, steps_up.is_some())),
            top,
            charts: OnceLock::new(),
        }
    }

    /// The same repository, as it stands in another folder.
    pub fn at(&self, top: PathBuf) -> Self {
        Self {
            top,
            repository: Arc::clone(&self.repository),
            charts: OnceLock::new(),
        }
    }

    pub fn holds(&self, path: &Path, files: &Files) -> bool {
        files
            .canonical(path)
            .zip(files.canonical(&self.top))
            .is_some_and(|(path, top)| path.starts_with(top))
    }

    /// Whether an address is this repository's. It is `None` if git knows no remote.
    pub fn is_at(&self, url: &str, files: &Files) -> Option<bool> {
        self.repository.is_at(url, files)
    }

    pub fn revision(&self, reference: &GitReference, files: &Files) -> OwnRevision {
        self.repository.revision(reference, files)
    }

    /// The folder that a deploying tool's path starts from. That is the top, unless only a folder
    /// between it and the file that gives the path has it, as where a repository is kept inside
    /// another.
    pub fn root_for(&self, path: &str, given_in: &Path, files: &Files) -> Option<PathBuf> {
        let inside = paths::relative_to(&paths::folder_of(given_in), &self.top).unwrap_or_default();
        let mut roots: Vec<_> = inside
            .ancestors()
            .map(|folder| paths::join(&self.top, folder))
            .collect();
        roots.reverse();

        roots.into_iter().find(|root| {
            let whole = paths::join(root, path.trim_start_matches('/'));
            self.holds(&whole, files)
        })
    }
}

pub(super) struct LocalChart {
    pub name: String,
    pub version: String,
    /// It is a folder or an archive.
    pub path: PathBuf,
}
