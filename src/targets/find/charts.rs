//! The releases of a chart that no deploying tool is known to make.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::values_files::{self, Layering, ValuesFile};
use crate::ci::{Action, DeployStep, Pipeline, ReleaseOptions};
use crate::config::TargetSettings;
use crate::deploy::{self, helmfile};
use crate::doubt::Doubt;
use crate::files::Files;
use crate::gap::{Gap, GapCause, GapKind, UnknownPart};
use crate::paths::{self, PathSet};
use crate::problem::SkipReason;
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

/// A chart has a release for each way in which pipelines deploy it, or else for each of its
/// environments. What the user gives wins over both.
pub(super) fn releases(
    charts: &[PathBuf],
    search: &mut PathSearch,
    request: &LoadRequest,
) -> Vec<Unit> {
    if has_given_values(search) {
        return Vec::from_iter(
            charts
                .iter()
                .map(|path| with_given_values(path, search, request)),
        );
    }

    let skipped = search.omissions.skipped.iter();
    let others: Vec<_> = skipped
        .filter(|one| matches!(one.reason, SkipReason::OtherTool(_)) && paths::is_yaml(&one.file))
        .map(|one| one.file.as_path())
        .collect();
    let mut values_files = values_files::of_charts(charts, &others, request.files);

    let mut units = Vec::new();
    for path in charts {
        let own = values_files.remove(path).unwrap_or_default();
        let ways = ways_to_deploy(path, &search.pipelines);
        if ways.is_empty() {
            units.extend(of_environments(path, &own, search, request));
            continue;
        }

        let is_unused = |file: &&ValuesFile| {
            !paths::is_within(&file.path, path)
                && ways.iter().all(|way| !way.values.contains(&file.path))
        };
        let unused = own.iter().filter(is_unused);
        let gaps =
            unused.map(|file| Gap::new(GapKind::ValuesFile, &file.path, GapCause::UnusedValues));
        search.omissions.gaps.extend(gaps);
        units.extend(of_ways(path, &ways, &search.settings));
    }

    let settings = units.iter().filter_map(|unit| unit.settings.as_deref());
    let used: PathSet = settings.flat_map(|settings| &settings.values).collect();
    search
        .omissions
        .skipped
        .retain(|one| !used.contains(&one.file));
    units
}

/// A helmfile is often kept in the chart that it deploys, which a walk does not enter. A user who names
/// the chart's own folder or gives it values means the chart.
pub(super) fn helmfiles_in(
    charts: &[PathBuf],
    search: &PathSearch,
    request: &LoadRequest,
) -> Vec<PathBuf> {
    if has_given_values(search) {
        return Vec::new();
    }

    charts
        .iter()
        .filter(|chart| !search.names(chart, request))
        .flat_map(|chart| request.files.children(chart))
        .map(|path| paths::normalize(&path))
        .filter(|path| helmfile::is_helmfile(path) && !request.excludes(path))
        .collect()
}

fn has_given_values(search: &PathSearch) -> bool {
    !search.settings.values.is_empty() || !search.settings.set.is_empty()
}

fn with_given_values(path: &Path, search: &PathSearch, request: &LoadRequest) -> Unit {
    unit_of(Chart {
        may_lack_values: !search.names(path, request) && !has_given_values(search),
        ..Chart::new(path, &search.settings)
    })
}

/// The chart's defaults are among them if the user has named it, or if production has no values of
/// its own.
fn of_environments(
    path: &Path,
    own: &[ValuesFile],
    search: &PathSearch,
    request: &LoadRequest,
) -> Vec<Unit> {
    let layerings = values_files::layerings(own);
    if layerings.is_empty() || search.target.is_some() || declares_something(path, request.files) {
        return vec![with_given_values(path, search, request)];
    }

    let release_with = |settings: &TargetSettings| {
        unit_of(Chart {
            may_lack_values: true,
            ..Chart::new(path, settings)
        })
    };
    let mut units = Vec::new();
    let is_named = search.names(path, request);
    if is_named || !layerings.iter().any(|layering| layering.is_for_production) {
        units.push(release_with(&search.settings));
    }

    for Layering {
        values, mut doubt, ..
    } in layerings
    {
        if is_named {
            doubt = doubt.or(values.last().cloned().map(Doubt::UnnamedValues));
        }

        let variant = values.last().map(|file| name_of_values(file, path));
        let settings = TargetSettings {
            values,
            ..search.settings.clone()
        };

        let mut unit = release_with(&settings);
        (unit.variant, unit.doubt) = (variant, doubt);
        unit.settings = Some(Box::new(settings));
        units.push(unit);
    }
    units
}

/// A chart of Applications is a seed, which is followed once for each of its values files.
fn declares_something(chart: &Path, files: &Files) -> bool {
    let templates = files
        .files_below(&chart.join("templates"))
        .unwrap_or_default();
    let mut texts = templates.iter().flat_map(|path| files.read(path));
    texts.any(|source| deploy::may_declare(source.text.as_bytes()))
}

fn of_ways(path: &Path, ways: &[Way], given: &TargetSettings) -> Vec<Unit> {
    let mut releases = Vec::new();
    for way in ways {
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
            release.variant = Some(variant_name(way, path, &releases));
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

fn variant_name(way: &Way, chart: &Path, earlier: &[Unit]) -> String {
    let values = way.values.last().map(|path| name_of_values(path, chart));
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

/// It is `values-prod` for `values-prod.yaml`, and `envs/prod` for `envs/prod/values.yaml`. It says
/// nothing of where the repository is, so it is the same in each revision.
fn name_of_values(file: &Path, chart: &Path) -> String {
    let stem = file.file_stem().unwrap_or_default();
    if stem != "values" && Some(stem) != chart.file_name() {
        return stem.to_string_lossy().into_owned();
    }

    let folder = paths::folder_of(file);
    let common = paths::common_folder(&[folder.clone(), chart.to_owned()]);
    paths::text(&paths::relative_to(&folder, &common).unwrap_or(folder))
}
