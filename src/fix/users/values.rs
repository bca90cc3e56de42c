//! Finds the values files that may be laid over a chart's defaults, and were not played.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::ci::{Action, Pipeline};
use crate::files::Files;
use crate::fix::moved;
use crate::paths::{self, PathSet};
use crate::render::helm::Chart;
use crate::render::{Layers, Renderer};
use crate::targets::{LoadRequest, LoadedInput};
use crate::yaml::Lookup;

/// Gives each file that such a values file may rest on, with that values file.
pub(super) fn under_unplayed_files<'p>(
    input: &LoadedInput,
    pipelines: impl Iterator<Item = &'p PathBuf>,
    request: &LoadRequest,
) -> Vec<(PathBuf, PathBuf)> {
    let files = request.files;
    let renderings = input.targets.iter().flat_map(moved::files_of);
    let releases: Vec<Layers> = renderings
        .filter_map(|file| file.provenance.as_ref()?.layers())
        .collect();
    if releases.is_empty() {
        return Vec::new();
    }

    let played: PathSet = releases.iter().flat_map(|release| &release.files).collect();
    let pipelines: Vec<_> = pipelines
        .filter_map(|path| Pipeline::read(&files.read(path).ok()?, files))
        .collect();

    let mut uses = Vec::new();
    for release in &releases {
        let mut candidates = stated_for(&release.chart, &pipelines, request);
        candidates.extend(near(release, &played, files));
        let Some(unplayed) = candidates.iter().find(|path| !played.contains(path)) else {
            continue;
        };

        // The last file is the release's own, unless the defaults are all that it has.
        let shared = &release.files[..release.files.len().saturating_sub(1).max(1)];
        uses.extend(shared.iter().map(|path| (path.clone(), unplayed.clone())));
    }
    uses
}

/// The values files that a chart comes with, or that the settings or a pipeline give it.
fn stated_for(chart: &Path, pipelines: &[Pipeline], request: &LoadRequest) -> Vec<PathBuf> {
    let is_the_chart = |path: &PathBuf| paths::absolute(path) == paths::absolute(chart);
    let bare = Chart {
        path: chart.to_owned(),
        ..Chart::default()
    };
    let mut stated = bare.values_files(request.files);

    for target in &request.config.targets {
        if target.path.iter().any(is_the_chart) {
            stated.extend(target.values.iter().flat_map(|values| values.to_vec()));
        }
    }

    for step in pipelines.iter().flat_map(Pipeline::all_steps) {
        if let Action::Release {
            chart: Some(chart),
            options,
            ..
        } = &step.action
            && is_the_chart(chart)
        {
            stated.extend(options.values.concat());
        }
    }
    stated
}

/// `envs/dev.yaml` suggests `envs/prod.yaml`, and `dev/values.yaml` suggests `prod/values.yaml`.
/// Such a file counts if it has one of the keys that the release's own files have.
fn near(release: &Layers, played: &PathSet, files: &Files) -> Vec<PathBuf> {
    let keys: BTreeSet<String> = release
        .files
        .iter()
        .flat_map(|path| values_keys(path, files))
        .collect();

    let mut found = Vec::new();
    for given in release.files.iter().skip(1) {
        let folder = paths::folder_of(given);
        found.extend(files.children(&folder));

        let cousins = files.children(&paths::join(&folder, ".."));
        found.extend(
            given
                .file_name()
                .into_iter()
                .flat_map(|name| cousins.iter().map(move |cousin| paths::join(cousin, name))),
        );
    }

    found.retain(|path| {
        paths::is_yaml(path)
            && !played.contains(path)
            && values_keys(path, files)
                .iter()
                .any(|key| keys.contains(key))
    });
    found.sort();
    found.iter().map(|path| paths::normalize(path)).collect()
}

/// A manifest has none.
fn values_keys(path: &Path, files: &Files) -> Vec<String> {
    match files.first_document(path) {
        Some(document) if !document.root().has("apiVersion") => {
            document.root().keys().map(String::from).collect()
        }
        _ => Vec::new(),
    }
}
