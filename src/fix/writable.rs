//! Whether a file may be written at all, whatever the edit.

use std::path::{Path, PathBuf};

use super::project::Project;
use crate::check::{FileSplice, Obstacle};
use crate::files::{self, Files};
use crate::paths::{self, PathSet};
use crate::render::helm::CHART_FILE;
use crate::render::kustomize;
use crate::store::Worktree;
use crate::yaml::Lookup;

pub(super) struct Writable<'p> {
    project: Project<'p>,
    /// The checked paths, in the terms of real paths.
    checked: PathSet,
}

impl<'p> Writable<'p> {
    pub fn of(project: Project<'p>) -> Self {
        let files = project.files();
        let worktree = project.request.render.worktree;

        let mut checked = PathSet::default();
        for path in project.options.settings.covered.iter() {
            // A chart or an overlay may be named by its own file.
            let is_main_file = kustomize::FILE_NAMES
                .iter()
                .chain([&CHART_FILE])
                .any(|name| path.ends_with(name));
            let place = if is_main_file {
                paths::folder_of(path)
            } else {
                path.to_owned()
            };
            if let Some(place) = without_links_above(&place, worktree, files) {
                checked.insert(&place);
            }
        }
        Self { project, checked }
    }

    pub fn obstacle(&self, edit: &FileSplice) -> Option<Obstacle> {
        let file = edit.source.path.clone();

        if files::is_cached(&file) || files::is_cached(&edit.real_path) {
            return Some(Obstacle::InCache);
        }
        if !self.is_checked(&edit.real_path) {
            return Some(Obstacle::OutsideCheckedPaths(file));
        }
        if edit.source.text.contains("sops") {
            let documents = self.project.files().documents(&file);
            if documents.iter().any(|document| document.root().has("sops")) {
                return Some(Obstacle::Encrypted(file));
            }
        }

        let error = self.project.files().check_rewritable(&file).err()?;
        Some(Obstacle::Unwritable {
            file,
            cause: error.to_string(),
        })
    }

    fn is_checked(&self, real_path: &Path) -> bool {
        let request = &self.project.request;
        let top = &request.render.worktree.top;

        // The settings' globs know the file by its place in the repository.
        let inside = request
            .files
            .canonical(top)
            .and_then(|real_top| paths::relative_to(real_path, &real_top));
        let is_excluded = inside.is_some_and(|inside| {
            let path = paths::join(top, inside);
            !self.project.options.settings.covered.contains(&path) && request.excludes(&path)
        });
        self.checked.holds(real_path) && !is_excluded
    }
}

/// Resolves the links above the repository, and none inside it. So with `dev` as a link to `prod`,
/// a check of `dev` does not take in the files of `prod`.
fn without_links_above(path: &Path, worktree: &Worktree, files: &Files) -> Option<PathBuf> {
    match paths::relative_to(path, &worktree.top) {
        Some(inside) => Some(files.canonical(&worktree.top)?.join(inside)),
        None => Some(files.canonical(path.parent()?)?.join(path.file_name()?)),
    }
}
