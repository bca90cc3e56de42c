//! `rolllint init`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::arguments::InitArguments;
use super::integrations;
use super::output::{Fatal, print, tell, terminal_width};
use crate::check::{CheckResult, Detail, FindingId};
use crate::config::{ConfigFile, FILE_NAME, Many, Severity, TargetOptions};
use crate::files::Files;
use crate::paths::{self, PathSet};
use crate::problem::Problem;
use crate::report::{self, text};
use crate::secrets;
use crate::targets::TargetPlan;
use crate::workspace::{Inputs, Pass, Unconfigured, Workspace, find_config};
use crate::yaml::{Origin, Source};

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

pub(super) fn run(command: &InitArguments) -> Result<(), Fatal> {
    let (folder, files) = (command.folder.as_path(), Files::default());
    let path = paths::join(folder, FILE_NAME);

    let wants_more = command.hook || command.workflow.is_some();
    if wants_more && files.exists(&path) {
        return print(&integrations::add(command, &files)?);
    }
    refuse_to_displace_settings(folder, &path, &files)?;

    let unconfigured = open(folder, &files)?;
    let specs = unconfigured.discover(&files);
    let before = unconfigured.check(Pass::last(&files, Detail::Verdicts));

    // A target cannot say all that rolllint finds by itself, such as a pipeline's --set-string. So
    // the settings are tried first, and a chart whose error they lose is left to be found.
    let mut targets = chart_targets(&specs, folder, &files);
    let (settings, workspace, result) = loop {
        let settings = settings(&specs, &targets, folder);
        let workspace = open_with(folder, &path, &settings, &files)?;
        let result = workspace.check(Pass::last(&files, Detail::Verdicts));

        let losers = targets_that_lose_errors(&before, &result);
        if losers.is_empty() || targets.is_empty() {
            break (settings, workspace, result);
        }
        leave_out(&mut targets, &losers, &specs);
    };

    files
        .create(&path, &settings)
        .map_err(|error| Problem::new(&path, format!("was not written: {error}")))?;
    tell(&format!("Wrote {}.\n", text::path(&path)));

    let offers = integrations::add(command, &files)?;

    let is_fetched = workspace
        .remotes(&files)
        .0
        .into_values()
        .all(|is_cached| is_cached);
    let command = if is_fetched { "check" } else { "fetch" };

    let next_steps = report::next_steps(&result, command, folder, terminal_width());
    print(&(offers + &next_steps))
}

/// A run takes the nearest settings alone, so new ones would switch off those of a folder above.
fn refuse_to_displace_settings(folder: &Path, path: &Path, files: &Files) -> Result<(), Problem> {
    let Some(existing) = find_config(&[folder.to_owned()], Unconfigured::Counts, files) else {
        return Ok(());
    };

    let reason = if paths::absolute(&existing) == paths::absolute(path) {
        "it is there already".into()
    } else {
        format!(
            "{} holds for this folder, and would no longer be read for it; edit that file instead",
            paths::text(&existing)
        )
    };
    Err(Problem::new(path, format!("was not written: {reason}")))
}

fn open(folder: &Path, files: &Files) -> Result<Workspace, Problem> {
    let inputs = Inputs {
        paths: vec![folder.to_owned()],
        ..Inputs::default()
    };
    Workspace::open(None, &[], inputs, files)
}

/// The folder as it would be with some settings, which are not written yet.
fn open_with(
    folder: &Path,
    path: &Path,
    settings: &str,
    files: &Files,
) -> Result<Workspace, Problem> {
    let source = Source::new(path, settings.into(), Origin::File);
    let (config, _) = ConfigFile::read(&source)
        .map_err(|error| Problem::new(path, format!("was not written: {}", error.message)))?;

    let mut workspace = open(folder, files)?;
    workspace.config = config;
    workspace.lint.config_folder = folder.to_owned();
    Ok(workspace)
}

/// The names of the targets with an error that is gone afterwards. Input that could not be checked
/// is named by its file.
fn targets_that_lose_errors(before: &CheckResult, after: &CheckResult) -> Vec<String> {
    let remaining: BTreeSet<_> = errors(after).map(|(_, error)| error).collect();

    let mut losers = Vec::new();
    for (target, error) in errors(before) {
        if !remaining.contains(&error) {
            losers.push(target.to_owned());
        }
    }
    for problem in &before.problems {
        if !after.problems.contains(problem) {
            losers.push(paths::text(&problem.file));
        }
    }
    losers
}

/// An error as it is known whatever its target is called.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Error<'r> {
    id: FindingId,
    /// They hold its figures, which tell two releases of one chart apart.
    labels: Vec<&'r str>,
}

/// Each with the name of its target.
fn errors(result: &CheckResult) -> impl Iterator<Item = (&str, Error<'_>)> {
    result
        .findings
        .iter()
        .filter(|finding| finding.severity == Severity::Error)
        .flat_map(|finding| {
            finding.ids().map(|(target, id)| {
                let labels = finding.marks.iter().map(|mark| &*mark.text).collect();
                (target, Error { id, labels })
            })
        })
}

/// Takes out the targets of the charts that lose an error, or all if no chart can be blamed.
fn leave_out(targets: &mut Vec<TargetOptions>, losers: &[String], specs: &[TargetPlan]) {
    let charts: PathSet = specs
        .iter()
        .filter(|spec| {
            losers.iter().any(|loser| {
                *loser == spec.name.to_string() || paths::is_within(loser.as_ref(), &spec.path)
            })
        })
        .map(|spec| &spec.path)
        .collect();

    let count = targets.len();
    targets.retain(|target| !charts.contains(&target.path[0]));
    if targets.len() == count {
        targets.clear();
    }
}

fn settings(specs: &[TargetPlan], targets: &[TargetOptions], folder: &Path) -> String {
    let mut text = "version: 1\n".to_owned();

    if !specs.is_empty() {
        text += "\n# Found with no settings:\n";
        text.extend(specs.iter().map(|spec| found_line(spec, folder)));
    }

    if !targets.is_empty() {
        text += "\n# One target for each way to release a chart.\ntargets:\n";
        text.extend(targets.iter().map(|target| target_entry(target, folder)));
    }

    text + SUGGESTIONS
}

/// A chart gets a target for each way in which it is checked with no settings, and for each further
/// values file.
fn chart_targets(specs: &[TargetPlan], folder: &Path, files: &Files) -> Vec<TargetOptions> {
    let mut targets = Vec::new();
    let mut used_values: Vec<PathBuf> = Vec::new();
    let mut charts = Vec::new();

    for spec in specs.iter().filter(|spec| !spec.is_followed()) {
        let [renderer] = Vec::from_iter(spec.renderers())[..] else {
            continue;
        };
        let Some(mut target) = renderer.options(files) else {
            continue;
        };
        (target.name, target.path) = (name_of(spec, folder), Many(vec![spec.path.clone()]));

        targets.push(target.clone());
        used_values.extend_from_slice(&spec.settings.values);
        charts.push((target, renderer.values_files(files)));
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

fn name_of(spec: &TargetPlan, folder: &Path) -> String {
    if spec.name.to_string() == paths::text(&spec.path) {
        inside(&spec.path, folder)
    } else {
        spec.name.to_string()
    }
}

fn found_line(spec: &TargetPlan, folder: &Path) -> String {
    let name = name_of(spec, folder);
    let description = spec.renderers().next().map_or(
        if spec.is_followed() {
            "a cluster"
        } else {
            "plain files"
        },
        |renderer| crate::report::renderer_kind(renderer.kind()),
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
