//! Finds what may use a file, and was not rendered in this run.
//!
//! An edit is tested on what was rendered, which says nothing of an overlay that is unfetched,
//! broken, excluded or outside the checked paths. So the whole repository is searched for such
//! things. A user that is wrongly suspected only leaves an edit to a person.

mod mentions;
mod played;
mod pointers;
mod values;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use played::Played;
use pointers::Pointers;

use crate::check::{FileSplice, Obstacle};
use crate::guesses::ENVIRONMENT_NAMES;
use crate::targets::{LoadRequest, LoadedInput};
use crate::{ci, limits, paths};

#[derive(Default)]
pub(super) struct UnseenUsers {
    /// By the real path of a file or a folder, something that uses all of it.
    users: BTreeMap<PathBuf, PathBuf>,
    /// By real path, the bytes of each declaration that could not be rendered in some cluster.
    declarations: BTreeMap<PathBuf, Vec<Range<usize>>>,
    /// Each link, with the real path that it leads to.
    links: Vec<(PathBuf, PathBuf)>,
    played: Played,
    is_cut_short: bool,
}

impl UnseenUsers {
    pub fn find(input: &LoadedInput, request: &LoadRequest) -> Self {
        let mut found = Self {
            played: Played::of(input),
            ..Self::default()
        };
        let files = found.survey(request);

        let mut uses = Vec::new();
        let mut pointers = Pointers::new(&found.played, request);
        for file in &files {
            let used = pointers.used_unseen(file);
            uses.extend(used.paths.into_iter().map(|path| (path, file.clone())));

            if let Some(real) = used.real_path {
                found.declarations.insert(real, used.declarations);
            }
        }

        let pipelines = files.iter().filter(|file| ci::is_pipeline(file));
        uses.extend(values::under_unplayed_files(input, pipelines, request));
        uses.extend(of_named_targets(input, request));
        uses.extend(found.of_environments(input, &files));

        for (used, user) in uses {
            if let Some(real) = request.files.canonical(&used) {
                found.users.entry(real).or_insert(user);
            }
        }
        found
    }

    pub fn of_file(&self, edit: &FileSplice) -> Option<Obstacle> {
        if self.is_cut_short {
            return Some(Obstacle::RepositoryTooLarge);
        }

        let real = &edit.real_path;
        let mut other_paths = self.links.iter().filter_map(|(link, destination)| {
            Some(paths::join(link, real.strip_prefix(destination).ok()?))
        });
        let user = real
            .ancestors()
            .find_map(|place| self.users.get(place).cloned())
            .or_else(|| other_paths.find(|path| !self.played.has(path)));
        user.map(Obstacle::UnseenUser)
    }

    pub fn of_line(&self, edit: &FileSplice) -> Option<Obstacle> {
        let mut unplayed = self.declarations.get(&edit.real_path)?.iter();
        if unplayed.any(|bytes| bytes.contains(&edit.splice.range.start)) {
            Some(Obstacle::UnseenUser(edit.source.path.clone()))
        } else {
            None
        }
    }

    /// Gives the repository's files, and notes its links.
    fn survey(&mut self, request: &LoadRequest) -> BTreeSet<PathBuf> {
        let top = &request.render.worktree.top;
        let real_top = request.files.canonical(top).unwrap_or_default();

        // What failed is taken in even if git ignores it.
        let mut files: BTreeSet<_> = self.played.troubled_files().map(Path::to_owned).collect();
        for (count, entry) in request.files.unignored_below(top).enumerate() {
            if count == limits::SURVEYED_ENTRIES {
                self.is_cut_short = true;
                break;
            }

            let path = paths::normalize(entry.path());
            if entry.path_is_symlink()
                && let Some(destination) = request.files.canonical(&path)
                // A link to a folder above itself is a loop, which nothing follows.
                && !real_top
                    .join(paths::relative_to(&path, top).unwrap_or_default())
                    .starts_with(&destination)
            {
                self.links.push((path.clone(), destination));
            }
            if entry.file_type().is_some_and(|kind| !kind.is_dir()) {
                files.insert(path);
            }
        }
        files
    }

    /// Plain files above `dev` serve `prod` as well, though nothing but the layout says so.
    fn of_environments(
        &self,
        input: &LoadedInput,
        files: &BTreeSet<PathBuf>,
    ) -> Vec<(PathBuf, PathBuf)> {
        let environment_of = |path: &Path| {
            let is_environment =
                |folder: &&Path| ENVIRONMENT_NAMES.iter().any(|name| folder.ends_with(name));
            path.ancestors()
                .skip(1)
                .find(is_environment)
                .map(Path::to_owned)
        };

        let mut unplayed: BTreeSet<_> = files
            .iter()
            .filter(|file| paths::is_yaml(file))
            .filter_map(|file| environment_of(file))
            .collect();
        unplayed.retain(|folder| !self.played.has_any_within(folder));
        if unplayed.is_empty() {
            return Vec::new();
        }

        let mut uses = Vec::new();
        for target in &input.targets {
            let plain: Vec<_> = target
                .files
                .iter()
                .filter(|file| file.provenance.is_none() && file.declared_by.is_empty())
                .map(|file| &file.source.path)
                .collect();

            let own: BTreeSet<_> = plain
                .iter()
                .filter_map(|path| environment_of(path))
                .collect();
            let is_sibling = |other: &&PathBuf| {
                let parent = paths::absolute(&paths::folder_of(other));
                own.iter()
                    .any(|own| paths::absolute(&paths::folder_of(own)) == parent)
            };
            if let Some(sibling) = unplayed.iter().find(is_sibling) {
                let shared = plain
                    .iter()
                    .filter(|path| !own.iter().any(|own| path.starts_with(own)));
                uses.extend(shared.map(|&path| (path.clone(), sibling.clone())));
            }
        }
        uses
    }
}

/// What the targets of `rolllint.yaml` use that this run did not load.
fn of_named_targets(input: &LoadedInput, request: &LoadRequest) -> Vec<(PathBuf, PathBuf)> {
    let mut uses = Vec::new();

    for named in &request.config.targets {
        if input.targets.iter().any(|target| target.name == named.name) {
            continue;
        }
        let Some(user) = named.path.first() else {
            continue;
        };

        let values = named.values.iter().flat_map(|values| values.iter());
        for path in named.path.iter().chain(values) {
            uses.push((path.clone(), user.clone()));
        }
    }
    uses
}
