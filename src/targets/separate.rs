//! A chart, an overlay or a plan, each of which is a target by itself unless something deploys it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::manifest_file::ManifestFile;
use crate::ci::{Action, Pipeline, ReleaseOptions};
use crate::config::TargetSettings;
use crate::files::Files;
use crate::paths;
use crate::render::Renderer;
use crate::render::helm::{CHART_FILE, Chart, SetValue};
use crate::render::kustomize::Overlay;

#[derive(Clone)]
pub(super) struct SeparateSource {
    pub path: PathBuf,
    /// The file that makes it what it is, such as its kustomization.
    pub main_file: PathBuf,
    /// The files that its objects are written in, as far as that is known before it is rendered.
    pub manifests: Vec<PathBuf>,
    pub files: Vec<Arc<ManifestFile>>,
    pub renderer: Option<Arc<dyn Renderer>>,
    pub is_part: bool,
    pub changed_by: Option<PathBuf>,
    /// What tells it from other releases of the same chart.
    pub variant: Option<String>,
    /// Its own, if a pipeline gives it some.
    pub settings: Option<TargetSettings>,
}

impl SeparateSource {
    pub fn new(path: &Path, renderer: Option<Arc<dyn Renderer>>) -> Self {
        Self {
            path: path.to_owned(),
            main_file: path.to_owned(),
            manifests: Vec::new(),
            files: Vec::new(),
            renderer,
            is_part: false,
            changed_by: None,
            variant: None,
            settings: None,
        }
    }

    pub fn overlay(overlay: Overlay) -> Self {
        let source = Self {
            main_file: overlay.file.clone(),
            manifests: overlay.inputs.clone(),
            ..Self::new(&overlay.folder, None)
        };
        Self {
            renderer: Some(Arc::new(overlay)),
            ..source
        }
    }

    /// One for each way in which pipelines deploy a chart, or else one with its defaults. What the
    /// user gives wins over a pipeline.
    pub fn charts(
        path: &Path,
        settings: &TargetSettings,
        pipelines: &[Pipeline],
        files: &Files,
    ) -> Vec<Self> {
        let bare = Self {
            main_file: paths::join(path, CHART_FILE),
            // Rendering the chart reports links that are past their limit.
            manifests: files
                .files_below(&path.join("templates"))
                .unwrap_or_default(),
            ..Self::new(path, Some(Arc::new(Chart::new(path, settings))))
        };
        let ways = ways_to_deploy(path, pipelines, files);
        if ways.is_empty() || !settings.values.is_empty() || !settings.set.is_empty() {
            return vec![bare];
        }

        let mut releases = Vec::new();
        for options in &ways {
            let settings = TargetSettings {
                release: settings.release.clone().or(options.name.clone()),
                namespace: settings.namespace.clone().or(options.namespace.clone()),
                values: options.values.clone(),
                ..settings.clone()
            };
            let set = options
                .set
                .iter()
                .map(|(flag, assignment)| SetValue::as_given(flag, assignment))
                .collect();
            let chart = Chart {
                set,
                ..Chart::new(path, &settings)
            };

            let variant = Some(variant_name(options, &releases)).filter(|_| ways.len() > 1);
            releases.push(Self {
                renderer: Some(Arc::new(chart)),
                variant,
                settings: Some(settings),
                ..bare.clone()
            });
        }
        releases
    }
}

/// A values file with a variable in its name stands for each file that it could be.
fn ways_to_deploy(path: &Path, pipelines: &[Pipeline], files: &Files) -> Vec<ReleaseOptions> {
    let mut ways = Vec::new();

    for (step, _) in pipelines.iter().flat_map(Pipeline::steps) {
        let Action::Release {
            chart: Some(chart),
            options,
            ..
        } = &step.action
        else {
            continue;
        };
        if paths::absolute(chart) != paths::absolute(path) {
            continue;
        }

        let choices: Vec<_> = options
            .values
            .iter()
            .map(|pattern| files.matching(pattern).unwrap_or_default())
            .collect();
        for number in 0..choices.iter().map(Vec::len).max().unwrap_or(0).max(1) {
            let values = choices
                .iter()
                .filter_map(|found| found.get(number).or(found.last()))
                .cloned()
                .collect();
            let way = ReleaseOptions {
                values,
                ..options.clone()
            };
            if !ways.contains(&way) {
                ways.push(way);
            }
        }
    }
    ways
}

fn variant_name(options: &ReleaseOptions, earlier: &[SeparateSource]) -> String {
    let values = options
        .values
        .last()
        .and_then(|path| path.file_stem())
        .map(|stem| stem.to_string_lossy().into_owned());
    let mut names = [values, options.namespace.clone(), options.name.clone()]
        .into_iter()
        .flatten();

    names
        .find(|name| {
            earlier
                .iter()
                .all(|other| other.variant.as_ref() != Some(name))
        })
        .unwrap_or(format!("release {}", earlier.len() + 1))
}
