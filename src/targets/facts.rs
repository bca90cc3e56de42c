//! Loads what `--cluster` and the setting `cluster` name.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::manifest_file::ManifestFile;
use super::request::LoadRequest;
use super::revision;
use crate::config::{self, ConfigFile, TargetOptions, TargetSettings};
use crate::gap::{Gap, GapCause, GapKind};
use crate::model::same_value;
use crate::paths;
use crate::problem::{Omissions, Problem, ProblemKind};
use crate::render::RenderContext;
use crate::render::kustomize;
use crate::store::Worktree;
use crate::yaml::{Excerpt, Lookup};

#[derive(Default)]
pub(super) struct Facts {
    pub files: Vec<Arc<ManifestFile>>,
    /// The API server's PodSecurityConfiguration.
    pub pod_security: Option<Excerpt>,
}

/// The paths are searched and rendered like any others, but without the project's settings.
pub(super) fn load(
    settings: &TargetSettings,
    request: &LoadRequest,
    omissions: &mut Omissions,
) -> Facts {
    let paths: Vec<_> = settings
        .cluster
        .iter()
        .filter_map(|path| local_copy(path, request, omissions))
        .collect();
    let Some(first_path) = paths.first() else {
        return Facts::default();
    };

    let worktree = Worktree::around(&paths, request.files);
    let mut input = revision::load(&LoadRequest {
        paths: &paths,
        render: RenderContext {
            worktree: &worktree,
            ..request.render
        },
        config: &ConfigFile::default(),
        flags: &TargetOptions {
            namespace: settings.namespace.clone(),
            ..TargetOptions::default()
        },
        changed: None,
        is_for_facts: true,
        ..*request
    });

    let mut skipped = input.omissions.skipped.iter();
    let pod_security = skipped.find_map(|one| pod_security_in(&one.file, request));
    if let Some(found) = &pod_security {
        let own = &found.value().source().path;
        input.omissions.problems.retain(|problem| {
            problem.kind != ProblemKind::NothingFound || !paths::is_within(own, &problem.file)
        });
    }

    // What these paths leave out is not among the things that were to be checked.
    omissions.absorb(Omissions {
        gaps: Vec::new(),
        ..input.omissions
    });

    // Several of the targets found there may share a file.
    let mut seen = FxHashSet::default();
    let mut files: Vec<_> = input
        .targets
        .into_iter()
        .flat_map(|target| target.files)
        .filter(|file| seen.insert(file.id))
        .collect();
    if let Some(name) = contested_quota(&files) {
        let message = format!(
            "the cluster paths define ResourceQuota {name} in more than one way; name one \
             environment"
        );
        omissions.problems.push(Problem::new(first_path, message));
        files.clear();
    }
    Facts {
        files,
        pod_security,
    }
}

/// The path itself, or for a git address the place of its folder in the cache.
fn local_copy(path: &Path, request: &LoadRequest, omissions: &mut Omissions) -> Option<PathBuf> {
    if !config::is_git_address(path) {
        return Some(path.to_owned());
    }

    let Some((remote, inside)) = kustomize::remote_folder(&path.to_string_lossy()) else {
        let message = "write a git address as https://host/owner/name.git//path?ref=main";
        omissions
            .problems
            .push(Problem::new("cluster".as_ref(), message));
        return None;
    };
    let Some(copy) = request.render.find(&remote) else {
        let settings = paths::join(request.config_folder, config::FILE_NAME);
        let cause = GapCause::NotFetched(remote.to_string());
        omissions
            .gaps
            .push(Gap::new(GapKind::UnbuiltRoot, &settings, cause));
        return None;
    };

    let files = request.files;
    let local = paths::join(&copy.path, &inside);
    let real = files.canonical(&local).zip(files.canonical(&copy.path));
    if !real.is_some_and(|(real, top)| real.starts_with(top)) {
        let problem = Problem::new(remote.to_string().as_ref(), format!("it has no {inside}"));
        omissions.problems.push(problem);
        return None;
    }
    Some(local)
}

/// It may stand alone, in an AdmissionConfiguration, or in the settings of Talos or of k3s.
fn pod_security_in(path: &Path, request: &LoadRequest) -> Option<Excerpt> {
    const KIND: &str = "PodSecurityConfiguration";
    if !paths::is_yaml_or_json(path) || !request.files.read(path).ok()?.text.contains(KIND) {
        return None;
    }

    request.files.documents(path).iter().find_map(|document| {
        let found = document.root().find(&|value| value.str("kind") == KIND)?;
        Some(Excerpt::of(found))
    })
}

/// The name of a quota that two of the files define differently. A dump may differ from the
/// manifest of its quota.
fn contested_quota(files: &[Arc<ManifestFile>]) -> Option<&str> {
    let mut firsts = FxHashMap::default();

    for quota in files
        .iter()
        .flat_map(|file| file.headers())
        .filter(|header| header.kind == "ResourceQuota")
    {
        let first = *firsts
            .entry((quota.namespace, quota.name))
            .or_insert(quota.yaml);
        let either_is_dumped = [first, quota.yaml]
            .iter()
            .any(|yaml| yaml.get("status").has("used"));

        if !either_is_dumped && !same_value("spec", first.get("spec"), quota.yaml.get("spec")) {
            return Some(quota.name);
        }
    }

    None
}
