//! Finds the files, charts and kustomizations below the given paths.

use std::path::{Path, PathBuf};

use walkdir::DirEntry;

use super::programs;
use super::terraform;
use crate::config;
use crate::files::{LinkWalk, WalkError};
use crate::gap::ManifestMaker;
use crate::guesses::{NEVER_ENTERED, TEMPLATE_ENDINGS};
use crate::paths::{self, PathSet};
use crate::problem::{Omissions, Problem};
use crate::render::helm::CHART_FILE;
use crate::render::kustomize;
use crate::targets::manifest_file::Reached;
use crate::targets::request::LoadRequest;

#[derive(Default)]
pub(super) struct Found {
    pub files: Vec<FoundFile>,
    pub charts: Vec<PathBuf>,
    pub kustomizations: Vec<PathBuf>,
    pub terraform: Vec<PathBuf>,
    pub programs: Vec<(PathBuf, ManifestMaker)>,
    pub omissions: Omissions,
}

pub(super) struct FoundFile {
    pub path: PathBuf,
    pub reached: Reached,
}

/// `set_apart` are paths that belong to something else, such as the running revision.
pub(super) fn walk(roots: &[PathBuf], set_apart: &PathSet, request: &LoadRequest) -> Found {
    let mut walker = Walker {
        request,
        set_apart,
        found: Found::default(),
    };
    for root in roots {
        walker.walk(root);
    }

    // A file that is both named and in a named folder counts as named.
    let mut found = walker.found;
    found.files.sort_by(|one, other| {
        (one.path.as_os_str(), one.reached).cmp(&(other.path.as_os_str(), other.reached))
    });
    found
        .files
        .dedup_by(|one, other| one.path.as_os_str() == other.path.as_os_str());

    found.programs.sort();
    for list in [&mut found.charts, &mut found.kustomizations] {
        list.sort();
        list.dedup();
    }
    found
}

#[derive(PartialEq, Eq)]
enum Descent {
    Enter,
    PassBy,
}

struct Walker<'w> {
    request: &'w LoadRequest<'w>,
    set_apart: &'w PathSet,
    found: Found,
}

impl Walker<'_> {
    fn walk(&mut self, root: &Path) {
        if paths::is_standard_input(root) {
            self.found.files.push(FoundFile {
                path: root.to_owned(),
                reached: Reached::ByName,
            });
            return;
        }

        let files_before = self.found.files.len();
        let charts_before = self.found.charts.len();
        let kustomizations_before = self.found.kustomizations.len();

        let mut entries = LinkWalk::new(self.request.files.walk(root));
        while let Some(entry) = entries.next() {
            match entry {
                Ok(entry) if entry.file_type().is_dir() => {
                    if self.visit_folder(&entry) == Descent::PassBy {
                        entries.skip_folder();
                    }
                }
                Ok(entry) => self.visit_file(&entry),
                Err(WalkError::Entry(error)) => self.note_error(&error, root),
                // Half of a folder could give findings that the whole would not.
                Err(WalkError::TooManyLinks(problem)) => {
                    self.found.files.truncate(files_before);
                    self.found.charts.truncate(charts_before);
                    self.found.kustomizations.truncate(kustomizations_before);
                    self.found.omissions.problems.push(problem);
                }
            }
        }
    }

    fn is_left_out(&self, entry: &DirEntry, path: &Path) -> bool {
        let is_never_entered = NEVER_ENTERED.iter().any(|name| entry.file_name() == *name)
// CI systems often keep the cache inside the checkout.
|| (entry.file_name() == "rolllint" && crate::files::is_cached(&paths::absolute(path)));
        entry.depth() > 0
            && (is_never_entered || self.set_apart.contains(path) || self.request.excludes(path))
    }

    fn visit_folder(&mut self, entry: &DirEntry) -> Descent {
        let path = paths::normalize(entry.path());
        if self.is_left_out(entry, &path) {
            return Descent::PassBy;
        }

        let chart_file = path.join(CHART_FILE);
        if !self.request.files.is_file(&chart_file) {
            return Descent::Enter;
        }

        if entry.depth() == 0 || self.request.includes(&chart_file) {
            self.found.charts.push(path);
        }
        Descent::PassBy
    }

    fn visit_file(&mut self, entry: &DirEntry) {
        let path = paths::normalize(entry.path());
        let name = entry.file_name().to_str().unwrap_or_default();
        let reached = if entry.depth() == 0 {
            Reached::ByName
        } else {
            Reached::InFolder
        };
        if self.is_left_out(entry, &path) {
            return;
        }

        // An overlay that `include` leaves out still keeps its base from being taken for a whole.
        if kustomize::FILE_NAMES.contains(&name) {
            self.found.kustomizations.push(path);
            return;
        }
        if name == config::FILE_NAME
            || (reached == Reached::InFolder && !self.request.includes(&path))
        {
            return;
        }

        if terraform::is_its_file(&path) {
            self.found.terraform.push(path);
        } else if let Some(maker) = programs::maker_of(&path) {
            self.found.programs.push((path, maker));
        } else if name == CHART_FILE {
            self.found.charts.push(paths::folder_of(&path));
        } else if reached == Reached::ByName || paths::is_yaml_or_json(&path) || is_template(&path)
        {
            self.found.files.push(FoundFile { path, reached });
        }
    }

    /// A link that loops or leads nowhere is passed over, unless it is named like a manifest.
    fn note_error(&mut self, error: &walkdir::Error, root: &Path) {
        let path = error.path().unwrap_or(root);
        let is_harmless =
            error.depth() > 0 && self.request.files.is_link(path) && !paths::is_yaml_or_json(path);

        if !is_harmless && let Some(cause) = error.io_error() {
            self.found
                .omissions
                .problems
                .push(Problem::unreadable(&paths::normalize(path), cause));
        }
    }
}

/// This takes in `app.tpl` and `app.yaml.j2`, and leaves out `nginx.conf.j2`.
pub(super) fn is_template(path: &Path) -> bool {
    let filled_in = path.with_extension("");
    paths::has_ending(path, TEMPLATE_ENDINGS)
        && (filled_in.extension().is_none() || paths::is_yaml_or_json(&filled_in))
}
