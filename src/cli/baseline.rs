//! `--baseline` and `--update-baseline`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::arguments::{Arguments, CheckArguments};
use super::output::tell;
use crate::check::{
    Baseline, BaselineUpdate, CheckResult, Observations, RUNNING_REVISION, RunScope,
};
use crate::config::{FILE_NAME, TargetOptions};
use crate::files::Files;
use crate::paths::{self, PathSet};
use crate::phrase::count;
use crate::problem::Problem;
use crate::report::text;
use crate::workspace::{Workspace, read_own_file};

const DEFAULT_FILE: &str = "rolllint-baseline.yaml";

pub(super) fn path(command: &CheckArguments, workspace: &Workspace) -> PathBuf {
    let named = command
        .baseline
        .as_ref()
        .or(workspace.config.baseline.as_ref());
    named
        .cloned()
        .unwrap_or_else(|| paths::join(&workspace.lint.config_folder, DEFAULT_FILE))
}

pub(super) fn read(path: &Path, files: &Files) -> Result<Baseline, Problem> {
    if !files.exists(path) {
        return Err(Problem::new(
            path,
            "no such baseline; --update-baseline writes it",
        ));
    }
    read_own_file(path, files, Baseline::read)
}

/// A file that is no baseline is refused, so that a mistyped name cannot destroy it.
pub(super) fn read_for_update(path: &Path, files: &Files) -> Result<Baseline, Problem> {
    match files.size(path) {
        None | Some(0) => Ok(Baseline::default()),
        Some(_) => read(path, files),
    }
}

pub(super) struct Updater<'u> {
    pub command: &'u CheckArguments,
    pub arguments: &'u Arguments,
    pub files: &'u Files,
    /// Repeats the run on other paths.
    pub observe: &'u dyn Fn(&[PathBuf]) -> Option<Observations>,
}

impl Updater<'_> {
    pub fn write(&self, workspace: Workspace, result: CheckResult) -> Result<(), Problem> {
        let path = path(self.command, &workspace);
        let folder = paths::folder_of(&path);
        let project = project_folder(&folder, &workspace);
        let names = PathNames {
            folder: &folder,
            project: &project,
        };

        let configured_facts = configured_facts(&workspace, names);
        let run = self.scope(&workspace, names);
        let written = count(result.findings.len(), "finding");

        let updated = BaselineUpdate {
            observed: &Observations::new(result, workspace.lint),
            run,
            configured_facts,
            folder: &folder,
            project: &project,
            files: self.files,
            observe: self.observe,
        }
        .apply_to(&read_for_update(&path, self.files)?);

        let content = updated
            .baseline
            .text()
            .map_err(|error| Problem::new(&path, error.to_string()))?;
        self.files
            .save(&path, &content)
            .map_err(|error| Problem::new(&path, format!("cannot be written: {error}")))?;

        tell(&format!("Wrote {written} to {}.\n", text::path(&path)));
        if updated.not_looked_at > 0 {
            tell(&format!(
                "Kept {} that this run could not judge, for want of a path, a flag, a rule or \
                 what a gap holds.\n",
                count(updated.not_looked_at, "earlier finding")
            ));
        }
        Ok(())
    }

    fn scope(&self, workspace: &Workspace, names: PathNames) -> RunScope {
        let inputs = &self.command.inputs;
        let flags = inputs.target_options();
        let mut run = RunScope {
            facts: facts_in(&flags, names),
            ..RunScope::default()
        };

        for path in &workspace.lint.paths {
            if paths::is_standard_input(path) {
                run.variant.insert("standard input".into());
            } else {
                run.paths
                    .insert(paths::text(&paths::route(path, names.folder)));
            }
        }

        for path in &inputs.values {
            run.variant.insert(names.flag("--values", path));
        }
        for assignment in &inputs.set {
            // The value may be a secret, or a tag that is new in each run.
            let key = assignment.split('=').next().unwrap_or_default();
            run.variant.insert(format!("--set {key}"));
        }
        if let Some(namespace) = &inputs.namespace {
            run.variant.insert(format!("--namespace {namespace}"));
        }
        if let Some(release) = &inputs.release {
            run.variant.insert(format!("--release {release}"));
        }

        // A flag that takes the place of the settings' cluster or nodes describes another cluster.
        let config = &workspace.config;
        let configured: PathSet = config
            .cluster
            .iter()
            .flat_map(|paths| paths.iter())
            .collect();
        let given: PathSet = inputs.cluster.iter().collect();
        if !configured.iter().all(|path| given.holds(path)) {
            for path in &inputs.cluster {
                run.variant.insert(names.flag("--cluster", path));
            }
        }
        if config.nodes.is_some() && flags.nodes.is_some() {
            run.variant.insert("--node".into());
        }

        if inputs.from.is_some() || inputs.from_ref.is_some() || self.command.from_head {
            run.facts.insert(RUNNING_REVISION.into());
        }
        if self.command.headroom.is_some() {
            run.facts.insert("--headroom".into());
        }
        for path in &self.arguments.custom_rules {
            run.facts.insert(names.flag("--custom-rules", path));
        }
        if let Some(file) = &workspace.lint.file
            && !is_found_from(file, names.folder)
        {
            // Named settings may leave out any file. Found ones are those of the checked folder.
            let flags = match self.arguments.config {
                Some(_) => &mut run.variant,
                None => &mut run.facts,
            };
            flags.insert(names.flag("--config", file));
        }
        run
    }
}

/// Whether a run on a folder would come upon a file of settings by itself.
fn is_found_from(settings: &Path, folder: &Path) -> bool {
    settings.ends_with(FILE_NAME) && paths::is_within(folder, &paths::folder_of(settings))
}

/// The folder that a run over everything is given. That is the one with the settings, or the working
/// folder if there are none, unless the baseline lies above it.
fn project_folder(baseline_folder: &Path, workspace: &Workspace) -> PathBuf {
    let lint = &workspace.lint;
    let holds_a_path = lint
        .paths
        .iter()
        .any(|path| paths::is_within(path, baseline_folder));

    if holds_a_path && !paths::is_within(baseline_folder, &lint.config_folder) {
        baseline_folder.to_owned()
    } else {
        lint.config_folder.clone()
    }
}

fn configured_facts(workspace: &Workspace, names: PathNames) -> BTreeSet<String> {
    let config = &workspace.config;
    let mut facts = facts_in(&config.shared(), names);

    if config.from.is_some() || config.from_ref.is_some() {
        facts.insert(RUNNING_REVISION.into());
    }
    for path in config.custom_rules.iter() {
        facts.insert(names.flag("--custom-rules", path));
    }
    facts
}

/// A figure is left out, since changing it is a way to cure a finding.
fn facts_in(options: &TargetOptions, names: PathNames) -> BTreeSet<String> {
    let mut facts = BTreeSet::new();
    for path in options.cluster.iter().flat_map(|paths| paths.iter()) {
        facts.insert(names.flag("--cluster", path));
    }

    for (flag, is_given) in [
        ("--node", options.nodes.is_some()),
        ("--kube-version", options.kube_version.is_some()),
        ("--timeout", options.timeout.is_some()),
        ("--headroom", options.headroom.is_some()),
        ("--image-pull", options.image_pull.is_some()),
        ("--start-up", options.start_up.is_some()),
    ] {
        if is_given {
            facts.insert(flag.into());
        }
    }
    facts
}

/// Names a flag's path in the same way on every machine, and from every working folder.
#[derive(Clone, Copy)]
struct PathNames<'p> {
    /// The baseline's folder.
    folder: &'p Path,
    project: &'p Path,
}

impl PathNames<'_> {
    fn flag(self, flag: &str, path: &Path) -> String {
        // An absolute path outside the project is one machine's, and often one run's.
        let is_local = path.is_absolute() && !paths::is_within(path, self.project);
        if is_local || paths::is_standard_input(path) {
            return flag.into();
        }
        format!("{flag} {}", paths::text(&paths::route(path, self.folder)))
    }
}
