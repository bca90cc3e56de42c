//! The releases of a chart that no deploying tool is known to make.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::ci::{Action, DeployStep, Pipeline, ReleaseOptions};
use crate::config::TargetSettings;
use crate::doubt::Doubt;
use crate::gap::UnknownPart;
use crate::paths;
use crate::render::helm::{Chart, SetValue};
use crate::targets::graph::PathSearch;
use crate::targets::request::LoadRequest;
use crate::targets::unit::{Content, Reason, Unit};

/// One way in which a pipeline releases a chart.
#[derive(PartialEq, Eq)]
struct Way<'p> {
    name: Option<&'p str>,
    namespace: Option<&'p str>,
    values: Vec<PathBuf>,
    set: &'p [(&'static str, String)],
    doubt: Option<Doubt>,
}

/// One for each way in which pipelines deploy a chart, or else one with its defaults. What the user
/// gives wins over a pipeline.
pub(super) fn releases(path: &Path, search: &PathSearch, request: &LoadRequest) -> Vec<Unit> {
    let given = &search.settings;

    let ways = ways_to_deploy(path, &search.pipelines);
    if ways.is_empty() || !given.values.is_empty() || !given.set.is_empty() {
        return vec![unit_of(Chart {
            may_lack_values: !search.names(path, request),
            ..Chart::new(path, given)
        })];
    }

    let mut releases = Vec::new();
    for way in &ways {
        let settings = TargetSettings {
            release: given.release.clone().or(way.name.map(String::from)),
            namespace: given.namespace.clone().or(way.namespace.map(String::from)),
            values: way.values.clone(),
            ..given.clone()
        };
        let set = way.set.iter();
        let set = set.map(|(flag, assignment)| SetValue::as_given(flag, assignment));

        let mut release = unit_of(Chart {
            set: set.collect(),
            may_lack_values: way.doubt.is_some(),
            ..Chart::new(path, &settings)
        });
        release.settings = Some(Box::new(settings));
        release.doubt.clone_from(&way.doubt);
        if ways.len() > 1 {
            release.variant = Some(variant_name(way, &releases));
        }
        releases.push(release);
    }
    releases
}

fn unit_of(chart: Chart) -> Unit {
    let path = chart.path.clone();
    Unit::new(&path, Content::Renderer(Arc::new(chart)), Reason::Found)
}

fn ways_to_deploy<'p>(path: &Path, pipelines: &'p [Pipeline]) -> Vec<Way<'p>> {
    let mut ways = Vec::new();

    for step in pipelines.iter().flat_map(Pipeline::deploys) {
        if let Action::Release {
            chart: Some(chart),
            options,
            ..
        } = &step.action
            && paths::absolute(chart) == paths::absolute(path)
        {
            for way in ways_of(step, options) {
                if !ways.contains(&way) {
                    ways.push(way);
                }
            }
        }
    }
    ways
}

/// A values file with a variable in its name stands for each file that it could be.
fn ways_of<'p>(step: &'p DeployStep, options: &'p ReleaseOptions) -> Vec<Way<'p>> {
    let doubt = options.unknown.iter().find_map(|part| match part {
        UnknownPart::Values(text) | UnknownPart::Arguments(text) => {
            Some(Doubt::UnknownArgument(text.clone()))
        }
        UnknownPart::Namespace(_) | UnknownPart::Chart(..) => None,
    });
    let count = options.values.iter().map(Vec::len).max().unwrap_or(1);

    let way_at = |position: usize| {
        let each = options.values.iter();
        let values = each.filter_map(|found| found.get(position).or(found.last()));
        Way {
            name: options.name.as_deref(),
            namespace: step.known_namespace(),
            values: values.cloned().collect(),
            set: &options.set,
            doubt: doubt.clone(),
        }
    };
    (0..count).map(way_at).collect()
}

fn variant_name(way: &Way, earlier: &[Unit]) -> String {
    let values = way.values.last().map(|path| name_of_values(path));
    let given = [way.namespace, way.name].map(|name| name.map(String::from));
    let mut names = [values].into_iter().chain(given).flatten();

    let is_new = |name: &String| {
        earlier
            .iter()
            .all(|other| other.variant.as_ref() != Some(name))
    };
    names
        .find(is_new)
        .unwrap_or(format!("release {}", earlier.len() + 1))
}

/// It is `values-prod` for `values-prod.yaml`, and `envs/prod` for `envs/prod/values.yaml`.
fn name_of_values(path: &Path) -> String {
    match path.file_stem().unwrap_or_default() {
        stem if stem == "values" => paths::text(&paths::folder_of(path)),
        stem => stem.to_string_lossy().into_owned(),
    }
}
