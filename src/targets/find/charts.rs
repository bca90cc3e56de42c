//! The releases of a chart that no deploying tool is known to make.

use std::path::Path;
use std::sync::Arc;

use crate::ci::{Action, Pipeline, ReleaseOptions};
use crate::config::TargetSettings;
use crate::files::Files;
use crate::paths;
use crate::render::helm::{Chart, SetValue};
use crate::targets::graph::PathSearch;
use crate::targets::unit::{Content, Reason, Unit};

/// One for each way in which pipelines deploy a chart, or else one with its defaults. What the user
/// gives wins over a pipeline.
pub(super) fn releases(path: &Path, search: &PathSearch, files: &Files) -> Vec<Unit> {
    let given = &search.settings;
    let unit_of = |chart| Unit::new(path, Content::Renderer(Arc::new(chart)), Reason::Found);

    let ways = ways_to_deploy(path, &search.pipelines, files);
    if ways.is_empty() || !given.values.is_empty() || !given.set.is_empty() {
        return vec![unit_of(Chart::new(path, given))];
    }

    let mut releases = Vec::new();
    for options in &ways {
        let settings = TargetSettings {
            release: given.release.clone().or(options.name.clone()),
            namespace: given.namespace.clone().or(options.namespace.clone()),
            values: options.values.clone(),
            ..given.clone()
        };
        let set = options
            .set
            .iter()
            .map(|(flag, assignment)| SetValue::as_given(flag, assignment))
            .collect();

        let mut release = unit_of(Chart {
            set,
            ..Chart::new(path, &settings)
        });
        release.settings = Some(Box::new(settings));
        if ways.len() > 1 {
            release.variant = Some(variant_name(options, &releases));
        }
        releases.push(release);
    }
    releases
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

fn variant_name(options: &ReleaseOptions, earlier: &[Unit]) -> String {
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
