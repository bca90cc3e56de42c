//! Searches the checked paths, and those of each target that the settings name.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::aside::Aside;
use super::overlays::{self, Ownership};
use super::programs;
use super::terraform;
use super::walk::{Found, FoundFile};
use super::{charts, files, parts, walk};
use crate::ci::{self, Pipeline};
use crate::config::{TargetOptions, TargetSettings};
use crate::files::Files;
use crate::paths::{self, PathSet};
use crate::problem::{Problem, ProblemKind, SkipReason, Skipped};
use crate::render::helm;
use crate::targets::commands;
use crate::targets::graph::{Graph, PathSearch};
use crate::targets::manifest_file::Reached;
use crate::targets::request::{LoadRequest, RunningRevision};
use crate::targets::snapshots;
use crate::targets::unit::{Content, Reason, Unit};

/// Nothing in it is followed or rendered yet.
pub(in crate::targets) fn graph(request: &LoadRequest) -> Graph {
    let shared = request.config.shared();
    let settings = TargetSettings::layered(&[&shared, request.flags]);
    let set_apart = paths_set_apart(request, &settings);

    let mut graph = Graph {
        checked: PathSearch::new(None, request.paths.to_vec(), settings),
        named: Vec::new(),
    };
    for target in &request.config.targets {
        if is_reached(target, request.paths) {
            graph.named.push(PathSearch::new(
                Some(target.clone()),
                Vec::from_iter(target.path.iter().map(|path| paths::normalize(path))),
                TargetSettings::layered(&[&shared, target, request.flags]),
            ));
        }
    }

    for search in graph.searches_mut() {
        fill(search, &set_apart, request);
        note_empty_roots(search, request);
        search.omissions.gaps.extend(commands::gaps(search));
    }
    graph
}

/// The paths that have another purpose, and are not to be linted.
fn paths_set_apart(request: &LoadRequest, settings: &TargetSettings) -> PathSet {
    let config = request.config;
    let of_targets = config.targets.iter().flat_map(|target| &target.cluster);
    let of_clusters = config.clusters.iter().flat_map(|cluster| &cluster.cluster);

    let mut paths: PathSet = config
        .custom_rules
        .iter()
        .chain(&config.baseline)
        .chain(&settings.cluster)
        .chain(config.charts.iter())
        .chain(of_targets.chain(of_clusters).flat_map(|paths| paths.iter()))
        .collect();
    if let Some(RunningRevision::Path(path)) = request.running {
        paths.insert(path);
    }
    paths
}

fn is_reached(target: &TargetOptions, given: &[PathBuf]) -> bool {
    target.path.iter().any(|own| {
        given
            .iter()
            .any(|given| paths::is_within(own, given) || paths::is_within(given, own))
    })
}

fn fill(search: &mut PathSearch, set_apart: &PathSet, request: &LoadRequest) {
    let mut found = walk::walk(&search.roots, set_apart, request);
    search.omissions = std::mem::take(&mut found.omissions);
    for path in charts::helmfiles_in(&found.charts, search, request) {
        let reached = Reached::InFolder;
        found.files.push(FoundFile { path, reached });
    }
    read_pipelines(&mut found, search, request.files);
    let aside = set_aside(&mut found, search, request.files);

    let overlays = overlays::read_all(&found.kustomizations, request.render, &mut search.omissions);
    let ownership = Ownership::new(&overlays);
    let unlisted = aside.into_iter().filter(|one| !ownership.lists(&one.file));
    search.omissions.skipped.extend(unlisted);

    let mut units = files::read(&found.files, &ownership, search, request);
    for mut overlay in overlays::roots(overlays, &ownership, request, &mut search.omissions) {
        let folder = overlay.folder.clone();
        overlay.does_without_ignored = !search.names(&folder, request);
        let content = Content::Overlay(Arc::new(overlay));
        units.push(Unit::new(&folder, content, Reason::Found));
    }
    let mut charts = Vec::new();
    for path in &found.charts {
        if ownership.includes(path, request.files) {
            continue;
        }

        if helm::is_library(path, request.files) {
            search.omissions.skip(path, SkipReason::LibraryChart);
        } else if helm::is_starter(path, request.files) && !search.names(path, request) {
            search.omissions.skip(path, SkipReason::Scaffold);
        } else {
            charts.push(path.clone());
        }
    }
    units.extend(charts::releases(&charts, search, request));

    let of_terraform = terraform::of_sources(&found.terraform, &units, search, request);
    units.extend(of_terraform);

    let gaps = programs::gaps(&found.programs, request.files);
    search.omissions.gaps.extend(gaps);

    if units.is_empty() {
        units = snapshots::as_units(search);
    }

    for mut unit in units {
        snapshots::place_release(&mut unit, &search.snapshots, &search.settings, request);
        if search.names(&unit.path, request) {
            unit.reason = Reason::Named;
        }
        search.found.push(Arc::new(unit));
    }
    tracing::debug!(roots = ?search.roots, units = search.found.len(), "searched");
    parts::add_parts(search, &|overlay| !overlay.remotes.is_empty(), request);
}

/// Takes the CI files out of what was found. They are read first, since they say how the rest is
/// deployed.
fn read_pipelines(found: &mut Found, search: &mut PathSearch, files: &Files) {
    let mut aside = Aside::new(&search.roots, &[], files);

    for file in found
        .files
        .extract_if(.., |file| ci::is_pipeline(&file.path))
    {
        if let Some(reason) = aside.reason_for(&file.path) {
            search.omissions.skip(&file.path, reason);
        } else if let Some(source) = search.omissions.unless_failed(files.read(&file.path)) {
            search.omissions.skip(&file.path, SkipReason::Pipeline);
            search.pipelines.extend(Pipeline::read(&source, files));
        }
    }
}

/// Takes test data and the like out of what was found. An overlay or a declaration that names such
/// a file still reads it.
fn set_aside(found: &mut Found, search: &PathSearch, files: &Files) -> Vec<Skipped> {
    let mut aside = Aside::new(&search.roots, &search.pipelines, files);
    let mut skipped = Vec::new();
    let mut is_kept = |file: &Path| {
        let Some(reason) = aside.reason_for(file) else {
            return true;
        };
        skipped.push(Skipped {
            file: file.to_owned(),
            reason,
        });
        false
    };

    found.files.retain(|file| is_kept(&file.path));
    found.kustomizations.retain(|file| is_kept(file));
    found
        .charts
        .retain(|chart| is_kept(&paths::join(chart, helm::CHART_FILE)));
    found.terraform.retain(|file| is_kept(file));
    found.programs.retain(|(file, _)| is_kept(file));
    skipped
}

/// A path with nothing to check is most likely a mistake, which a green run would hide.
fn note_empty_roots(search: &mut PathSearch, request: &LoadRequest) {
    let units = search.found.iter();
    let playable = units.filter(|unit| !search.unbuilt.contains(&unit.id));
    let problems = search.omissions.problems.iter();
    let places: PathSet = playable
        .map(|unit| match unit.changed_by() {
            Some(overlay) if unit.renderer().is_none() => paths::folder_of(overlay),
            _ => unit.path.clone(),
        })
        .chain(problems.map(|problem| problem.file.clone()))
        .collect();

    let gaps: PathSet = search.omissions.gaps.iter().map(|gap| &gap.file).collect();

    for root in &search.roots {
        let root = if paths::is_standard_input(root) {
            paths::STANDARD_INPUT_NAME.into()
        } else {
            paths::normalize(root)
        };

        // A chart or an overlay may be named by its own file.
        let is_accounted_for = places.has_any_within(&root)
            || (gaps.has_any_within(&root) && request.files.is_folder(&root))
            || ci::is_pipeline(&root)
            || (request.files.is_file(&root) && places.contains(&paths::folder_of(&root)));
        if !is_accounted_for {
            let problem = nothing_found(&root, &search.omissions.skipped);
            search.omissions.problems.push(problem);
        }
    }
}

fn nothing_found(root: &Path, skipped: &[Skipped]) -> Problem {
    let below = skipped
        .iter()
        .filter(|one| paths::is_within(&one.file, root));
    Problem {
        skipped: below.cloned().collect(),
        kind: ProblemKind::NothingFound,
        ..Problem::new(root, "no Kubernetes manifests here")
    }
}
