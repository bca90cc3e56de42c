//! Loads the targets, with what is in their clusters and what is running there.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::facts::{self, Facts};
use super::graph::FoundSnapshot;
use super::loaded::LoadedInput;
use super::request::LoadRequest;
use super::snapshots;
use super::stated_nodes;
use super::{generated, operators, revision, running, sums};
use crate::problem::Omissions;

pub fn load(request: &LoadRequest) -> LoadedInput {
    let mut input = revision::load(request);

    if request.changed.is_none() {
        input
            .omissions
            .remarks
            .extend(request.render.store.remarks(request.files));
    }

    let snapshots = std::mem::take(&mut input.graph.checked.snapshots);
    add_clusters(&mut input, &snapshots, request);
    let earlier = request
        .running
        .and_then(|revision| running::attach(revision, &mut input, request));
    complete(&mut input, request);

    if let Some(mut earlier) = earlier
        && request.keeps_earlier
    {
        add_clusters(&mut earlier.input, &snapshots, request);
        complete(&mut earlier.input, request);
        input.earlier = Some(Box::new(earlier));
    }
    input
}

fn add_clusters(input: &mut LoadedInput, snapshots: &[FoundSnapshot], request: &LoadRequest) {
    let mut clusters: BTreeMap<Vec<PathBuf>, Facts> = BTreeMap::new();

    for target in input.targets.iter_mut().chain(&mut input.bystanders) {
        let paths = target.settings.cluster.clone();
        let facts = clusters
            .entry(paths)
            .or_insert_with(|| facts::load(&target.settings, request, &mut input.omissions));

        target.cluster.extend_from_slice(&facts.files);
        if target.settings.pod_security.is_none() {
            target.settings.pod_security.clone_from(&facts.pod_security);
        }
        snapshots::attach(target, snapshots, &mut input.omissions);
    }
    stated_nodes::share(&mut input.targets, &input.graph, request.render);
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
