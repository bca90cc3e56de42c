//! `rolllint init`.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::output::{Fatal, print, tell, terminal_width};
use crate::check::Detail;
use crate::config::{FILE_NAME, Many, TargetOptions};
use crate::files::Files;
use crate::paths;
use crate::problem::Problem;
use crate::report::{self, text};
use crate::secrets;
use crate::targets::TargetSpec;
use crate::workspace::{Inputs, Pass, Workspace};

const SUGGESTIONS: &str = "
# The namespace of objects that name none.
# namespace: shop

# What is already in the cluster: another repository's quotas, or a `kubectl get -o yaml` dump.
# cluster: [../platform/quotas]

# Node pools, by allocatable size.
# nodes:
#   - {cpu: 4, memory: 16Gi, count: 3, max: 6, scale-up: 3m}

# exclude: [examples]
";

pub(super) fn run(folder: &Path) -> Result<(), Fatal> {
    let files = Files::default();
    let open = |config: Option<&Path>| {
        let inputs = Inputs {
            paths: vec![folder.to_owned()],
            ..Inputs::default()
        };
        Workspace::open(config, &[], inputs, &files)
    };
    let settings = settings(&open(None)?.discover(&files), folder, &files);

    let path = paths::join(folder, FILE_NAME);
    files
        .create(&path, &settings)
        .map_err(|error| Problem::new(&path, format!("was not written: {error}")))?;
    tell(&format!("Wrote {}.\n", text::path(&path)));

    let workspace = open(Some(&path))?;
    let is_fetched = workspace
        .remotes(&files)
        .into_values()
        .all(|is_cached| is_cached);
    let command = if is_fetched { "check" } else { "fetch" };

    let result = workspace.check(Pass::last(&files, Detail::Verdicts));
    print(&report::next_steps(
        &result,
        command,
        folder,
        terminal_width(),
    ))
}

fn settings(specs: &[TargetSpec], folder: &Path, files: &Files) -> String {
    let mut text = "version: 1\n".to_owned();

    if !specs.is_empty() {
        text += "\n# Found with no settings:\n";
        text.extend(specs.iter().map(|spec| found_line(spec, folder)));
    }

    let targets = chart_targets(specs, folder, files);
    if !targets.is_empty() {
        text += "\n# One target for each way to release a chart.\ntargets:\n";
        text.extend(targets.iter().map(|target| target_entry(target, folder)));
    }

    text + SUGGESTIONS
}

/// A chart gets a target for each release that a pipeline makes of it, and for each further values
/// file.
fn chart_targets(specs: &[TargetSpec], folder: &Path, files: &Files) -> Vec<TargetOptions> {
    let mut targets = Vec::new();
    let mut used_values: Vec<PathBuf> = Vec::new();
    let mut charts = Vec::new();

    for spec in specs.iter().filter(|spec| spec.followed.is_none()) {
        let [renderer] = spec.renderers.as_slice() else {
            continue;
        };
        let Some(mut target) = renderer.options(files) else {
            continue;
        };
        (target.name, target.path) = (name_of(spec, folder), Many(vec![spec.path.clone()]));

        let values_files = renderer.values_files(files);
        let is_in_a_pipeline = spec.settings.release.is_some()
            || spec.settings.namespace.is_some()
            || !spec.settings.values.is_empty()
            || target.set.as_ref().is_some_and(|set| !set.is_empty());
        if is_in_a_pipeline || values_files.is_empty() {
            targets.push(target.clone());
        }
        used_values.extend_from_slice(&spec.settings.values);
        charts.push((target, values_files));
    }

    for (chart, values_files) in charts {
        for values in values_files {
            if used_values.contains(&values) {
                continue;
            }
            used_values.push(values.clone());

            // Another environment's namespace would be a wrong guess.
            targets.push(TargetOptions {
                name: inside(&values.with_extension(""), folder),
                values: Some(Many(vec![values])),
                namespace: None,
                ..chart.clone()
            });
        }
    }
    targets
}

fn name_of(spec: &TargetSpec, folder: &Path) -> String {
    if spec.name == paths::text(&spec.path) {
        inside(&spec.path, folder)
    } else {
        spec.name.clone()
    }
}

fn found_line(spec: &TargetSpec, folder: &Path) -> String {
    let name = name_of(spec, folder);
    let description = spec.renderers.first().map_or(
        if spec.followed.is_some() {
            "a cluster"
        } else {
            "plain files"
        },
        |renderer| renderer.description(),
    );

    format!("#   {} ({description})\n", text::plain(&name))
}

/// JSON is YAML too, and keeps any name a string.
fn target_entry(target: &TargetOptions, folder: &Path) -> String {
    let paths =
        |paths: &[PathBuf]| -> Vec<_> { paths.iter().map(|path| inside(path, folder)).collect() };
    let mut entry = format!("  - name: {}\n", json!(target.name));
    entry += &format!("    path: {}\n", json!(inside(&target.path[0], folder)));
    entry += &format!("    release: {}\n", json!(target.release));

    match &target.namespace {
        Some(namespace) => entry += &format!("    namespace: {}\n", json!(namespace)),
        None => entry += "    # namespace: the one that helm is given with -n\n",
    }

    let assignments = target.set.iter().flat_map(|set| set.iter());
    let set = assignments.map(|one| secrets::omit(one)).collect();
    for (key, list) in [
        ("values", paths(&target.values.clone().unwrap_or_default())),
        ("set", set),
    ] {
        if !list.is_empty() {
            entry += &format!("    {key}: {}\n", json!(list));
        }
    }
    entry
}

fn inside(path: &Path, folder: &Path) -> String {
    paths::text(&paths::relative_to(path, folder).unwrap_or(path.to_owned()))
}
