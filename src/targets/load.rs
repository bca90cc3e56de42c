//! Loads the targets, with what is in their clusters and what is running there.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::loaded::LoadedInput;
use super::manifest_file::ManifestFile;
use super::request::LoadRequest;
use super::{generated, operators, revision, running, sums};
use crate::config::{ConfigFile, TargetOptions, TargetSettings};
use crate::model::same_value;
use crate::problem::{Omissions, Problem};
use crate::render::RenderContext;
use crate::store::Worktree;
use crate::yaml::Lookup;

pub fn load(request: &LoadRequest) -> LoadedInput {
    let mut input = revision::load(request);

    if request.changed.is_none() {
        input
            .omissions
            .remarks
            .extend(request.render.store.remarks(request.files));
    }

    add_clusters(&mut input, request);
    let earlier = request
        .running
        .and_then(|revision| running::attach(revision, &mut input, request));
    complete(&mut input, request);

    if let Some(mut earlier) = earlier.filter(|_| request.keeps_earlier) {
        add_clusters(&mut earlier.input, request);
        complete(&mut earlier.input, request);
        input.earlier = Some(Box::new(earlier));
    }
    input
}

fn add_clusters(input: &mut LoadedInput, request: &LoadRequest) {
    let mut clusters: BTreeMap<Vec<PathBuf>, Vec<Arc<ManifestFile>>> = BTreeMap::new();

    for target in input.targets.iter_mut().chain(&mut input.bystanders) {
        let paths = target.settings.cluster.clone();
        let cluster = clusters
            .entry(paths)
            .or_insert_with(|| load_cluster(&target.settings, request, &mut input.omissions));
        target.cluster.extend_from_slice(cluster);
    }
}

/// Adds what operators and policies would make, and the sums of targets.
fn complete(input: &mut LoadedInput, request: &LoadRequest) {
    for target in &mut input.targets {
        let rows = &request.config.operators;
        target.operated = operators::add_pods(
            &mut target.files,
            &target.cluster,
            rows,
            &mut input.omissions,
        );
        generated::add_limits(&mut target.files, &target.cluster, &mut input.omissions);
        if let Some(running) = &mut target.running {
            generated::add_limits(running, &target.cluster, &mut Omissions::default());
            operators::add_pods(running, &target.cluster, rows, &mut Omissions::default());
        }
    }

    input.sums = sums::guess(input);
    input.omissions.tidy();
}

/// The cluster paths are searched and rendered like any others, but without the project's settings.
fn load_cluster(
    settings: &TargetSettings,
    request: &LoadRequest,
    omissions: &mut Omissions,
) -> Vec<Arc<ManifestFile>> {
    let Some(first_path) = settings.cluster.first() else {
        return Vec::new();
    };

    let worktree = Worktree::around(&settings.cluster, request.files);
    let input = revision::load(&LoadRequest {
        paths: &settings.cluster,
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
        ..*request
    });
    // What the cluster paths leave out is not among the things that were to be checked.
    omissions.absorb(Omissions {
        gaps: Vec::new(),
        ..input.omissions
    });

    // Several of the targets found there may share a file.
    let mut seen = FxHashSet::default();
    let files: Vec<_> = input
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
        return Vec::new();
    }
    files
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
