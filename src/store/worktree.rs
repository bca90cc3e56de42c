//! The repository that is being checked, at one revision.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::files::Files;
use crate::paths;

pub struct Worktree {
    /// It is relative if the checked paths are, so that reports do not show where the repository
    /// happens to be.
    pub top: PathBuf,
    /// The last part of each remote's address. There are none for a clone of a folder.
    names: Vec<String>,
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
            names: remote_names(&top, files),
            top,
            charts: OnceLock::new(),
        }
    }

    /// The same repository, as it stands in another folder.
    pub fn at(&self, top: PathBuf) -> Self {
        Self {
            top,
            names: self.names.clone(),
            charts: OnceLock::new(),
        }
    }

    pub fn holds(&self, path: &Path, files: &Files) -> bool {
        files
            .canonical(path)
            .zip(files.canonical(&self.top))
            .is_some_and(|(path, top)| path.starts_with(top))
    }

    /// Whether an address is this repository's, if git knows. Forks and mirrors keep the name, so
    /// only that is compared.
    pub fn is_at(&self, url: &str) -> Option<bool> {
        if self.names.is_empty() {
            None
        } else {
            Some(self.names.contains(&name_in(url)))
        }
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

fn remote_names(top: &Path, files: &Files) -> Vec<String> {
    let Ok(config) = files.read(&top.join(".git/config")) else {
        return Vec::new();
    };

    let mut is_remote = false;
    let mut names = Vec::new();
    for line in config.text.lines().map(str::trim) {
        if line.starts_with('[') {
            is_remote = line.starts_with("[remote ");
        } else if is_remote
            && let Some(url) = line.strip_prefix("url = ")
            && url.contains(':')
            && !url.starts_with("file:")
        {
            names.push(name_in(url));
        }
    }
    names
}

fn name_in(url: &str) -> String {
    let path = url.trim_end_matches('/').trim_end_matches(".git");
    path.rsplit(['/', ':'])
        .next()
        .unwrap_or(path)
        .to_lowercase()
}

pub(super) struct LocalChart {
    pub name: String,
    pub version: String,
    /// It is a folder or an archive.
    pub path: PathBuf,
}
