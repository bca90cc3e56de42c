//! What a repository shows of how it is deployed. Where it shows that, whatever lies outside fails
//! no run.

use std::path::Path;

use crate::files::Files;
use crate::paths::{self, PathSet};
use crate::render::kustomize;

#[derive(Default)]
pub struct DeployEvidence {
    /// Whether something is seen to deploy workloads from the repository, and no command deploys
    /// what cannot be seen.
    pub(super) is_shown: bool,
    /// The files and folders that are deployed, or that may be, with all that is in them.
    pub(super) reach: PathSet,
    /// The folders that are for a project's developers and readers, whatever the repository shows.
    pub(super) side_folders: PathSet,
    /// The charts beside a helmfile that could not be read, which may give them any values.
    pub(super) charts_of_unread_helmfiles: PathSet,
}

impl DeployEvidence {
    pub(super) fn is_in_a_side_folder(&self, path: &Path) -> bool {
        self.side_folders.holds(path)
    }

    /// `path` is a chart, an overlay or a plain file that was only found.
    pub(super) fn rules_out(&self, path: &Path, files: &Files) -> bool {
        if is_scaffolded(path, files)
            || self.is_in_a_side_folder(path)
            || self.charts_of_unread_helmfiles.holds(path)
            || is_an_empty_kustomization(path, files)
        {
            return !self.reach.contains(path);
        }

        // Files beside one that a pipeline applies are often applied by hand.
        let is_beside_a_deployed_file = || {
            paths::is_yaml_or_json(path)
                && self
                    .reach
                    .children_of(&paths::folder_of(path))
                    .any(paths::is_yaml_or_json)
        };
        self.is_shown && !self.reach.holds(path) && !is_beside_a_deployed_file()
    }
}

/// kubebuilder writes many folders into `config`, and deploys only what `config/default` includes.
fn is_scaffolded(path: &Path, files: &Files) -> bool {
    let mut above = path.ancestors().skip(1);
    let Some(config) = above.find(|folder| folder.ends_with("config")) else {
        return false;
    };

    let default = config.join("default");
    files.is_file(&config.with_file_name("PROJECT"))
        && files.is_folder(&default)
        && !path.starts_with(default)
}

/// kustomize refuses one with nothing in it, which only holds a place for later.
fn is_an_empty_kustomization(path: &Path, files: &Files) -> bool {
    let file = if kustomize::FILE_NAMES
        .iter()
        .any(|name| path.ends_with(name))
    {
        Some(path.to_owned())
    } else if paths::is_yaml_or_json(path) {
        None
    } else {
        kustomize::file_in(path, files)
    };
    let Some(source) = file.and_then(|file| files.read(&file).ok()) else {
        return false;
    };

    let says_nothing = |line: &str| {
        line.is_empty()
            || ["#", "---", "apiVersion:", "kind:"]
                .iter()
                .any(|start| line.starts_with(start))
    };
    source.text.lines().map(str::trim).all(says_nothing)
}
