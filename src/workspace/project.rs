//! Combines the settings with what a command was given, and runs the check.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::settings;
use crate::check::{CheckOptions, CheckResult, Cleanup, Detail, LintSettings, Question};
use crate::config::{ConfigFile, Parsed, TargetOptions};
use crate::files::Files;
use crate::finding::Safety;
use crate::fix::{self, FixPlan, Project};
use crate::guesses;
use crate::paths::PathSet;
use crate::problem::{Problem, ProblemKind};
use crate::render::{RenderCache, RenderContext};
use crate::rules::RuleInput;
use crate::store::{Remote, Store, Worktree};
use crate::targets::{LoadRequest, Outline, RunningRevision, TargetPlan};
use crate::{check, limits, secrets, targets};
use std::collections::BTreeSet;

pub struct Workspace {
    pub config: ConfigFile,
    pub lint: LintSettings,
    /// Whether a check leaves out what the running revision has too.
    pub reports_only_new: bool,
    flags: TargetOptions,
    running: Option<RunningRevision>,
    pub time_limit: Duration,
    cache: RenderCache,
    store: Store,
    worktree: Worktree,
}

/// What a command was given to check. Each part wins over the settings.
#[derive(Default)]
pub struct Inputs {
    pub paths: Vec<PathBuf>,
    pub flags: TargetOptions,
    pub running: Option<RunningRevision>,
    /// It counts only if neither `running` nor the settings give one.
    pub default_running: Option<RunningRevision>,
    pub time_limit: Option<Duration>,
    pub skips_cache: bool,
}

/// One run over the workspace.
#[derive(Clone, Copy)]
pub struct Pass<'p> {
    pub question: Question<'p>,
    pub files: &'p Files,
    /// If these are given, only the targets and the findings that they have a part in count.
    pub changed: Option<&'p PathSet>,
    pub detail: Detail,
    pub cleanup: Cleanup,
}

impl<'p> Pass<'p> {
    /// A run over everything, after which the process ends.
    pub fn last(files: &'p Files, detail: Detail) -> Self {
        Self {
            question: Question::Rollouts,
            files,
            changed: None,
            detail,
            cleanup: Cleanup::LeaveToExit,
        }
    }
}

impl Workspace {
    pub fn open(
        config_path: Option<&Path>,
        custom_rules: &[PathBuf],
        inputs: Inputs,
        files: &Files,
    ) -> Result<Self, Problem> {
        let (config, mut lint) = settings::read(config_path, custom_rules, files)?;
        secrets::record_names(lint.rules.ids());

        let shared = config.shared();
        let layers: Vec<_> = config
            .targets
            .iter()
            .chain([&shared, &inputs.flags])
            .collect();
        lint.paths = inputs.paths;
        lint.paths.sort();
        let values = layers
            .iter()
            .flat_map(|layer| &layer.values)
            .flat_map(|values| values.iter());
        lint.covered = lint.paths.iter().chain(values).collect();
        if layers.iter().any(|layer| layer.timeout.is_some()) {
            lint.given.push(RuleInput::Timeout);
        }

        if layers.iter().any(|layer| layer.headroom.is_some()) {
            lint.given.push(RuleInput::Headroom);
        }

        let configured = config
            .from
            .clone()
            .map(RunningRevision::Path)
            .or(config.from_ref.clone().map(RunningRevision::GitRef));
        Ok(Self {
            running: inputs.running.or(configured).or(inputs.default_running),
            time_limit: inputs
                .time_limit
                .or(config.render_timeout.map(Parsed::duration))
                .unwrap_or(limits::TOOL_TIME),
            cache: RenderCache::new(!inputs.skips_cache),
            store: Store::new(config.charts.to_vec()),
            worktree: Worktree::around(&lint.paths, files),
            reports_only_new: false,
            flags: inputs.flags,
            config,
            lint,
        })
    }

    /// Each remote that a check looks for in the cache, and whether it is there. With them comes the
    /// input that could not be read, and so may name more.
    pub fn remotes(&self, files: &Files) -> (BTreeMap<Remote, bool>, Vec<Problem>) {
        let mut omissions = targets::load(&self.request(files, None)).omissions;
        omissions.forgive(ProblemKind::NothingFound);
        (self.store.take_asked(), omissions.problems)
    }

    /// The namespaces that the targets' workloads are seen to go to.
    pub fn namespaces(&self, files: &Files) -> Vec<String> {
        let mut namespaces = BTreeSet::new();

        for target in targets::load(&self.request(files, None)).targets {
            let headers = target.files.iter().flat_map(|file| file.headers());
            for header in headers.filter(|header| header.workload_kind().is_some()) {
                let namespace = header.namespace.or(target.settings.namespace.as_deref());
                namespaces.extend(
                    namespace
                        .filter(|name| !guesses::has_placeholder(name))
                        .map(String::from),
                );
            }
        }
        namespaces.into_iter().collect()
    }

    fn render_context<'r>(&'r self, files: &'r Files) -> RenderContext<'r> {
        RenderContext {
            files,
            time_limit: self.time_limit,
            cache: &self.cache,
            store: &self.store,
            worktree: &self.worktree,
            is_running: false,
        }
    }

    /// The targets as they are found. Only what a deploying tool leads to is rendered.
    pub fn discover(&self, files: &Files) -> Vec<TargetPlan> {
        targets::plans(&self.request(files, None))
    }

    #[cfg(feature = "test-tools")]
    pub fn load(&self, pass: Pass) -> targets::LoadedInput {
        targets::load(&self.request(pass.files, pass.changed))
    }

    pub fn has_running_revision(&self) -> bool {
        self.running.is_some()
    }

    pub fn outline(&self, files: &Files) -> Outline {
        Outline::of(&self.request(files, None))
    }

    /// Whether a check reads a file. A report of an earlier run is no input, wherever it lies.
    pub fn reads(&self, file: &Path, files: &Files) -> bool {
        let Some(file) = files
            .canonical(file)
            .filter(|file| files.size(file) > Some(0))
        else {
            return false;
        };
        let input = targets::load(&self.request(files, None));

        let rules = self.lint.rules.custom.iter().map(|rule| &rule.source.path);
        let own = [&self.lint.file, &self.config.baseline]
            .into_iter()
            .flatten()
            .chain(rules);
        own.map(PathBuf::as_path)
            .chain(input.files_read())
            .any(|path| files.canonical(path).as_ref() == Some(&file))
    }

    pub fn check(&self, pass: Pass) -> CheckResult {
        let project = self.project(pass);
        let mut input = targets::load(&project.request);

        let mut result = check::run(&input, project.options);
        fix::audit(&mut result, &input, project);

        if pass.cleanup == Cleanup::LeaveToExit {
            // The earlier revision has files to delete.
            drop(input.earlier.take());
            std::mem::forget(input);
        }
        result
    }

    pub fn plan_fixes(&self, pass: Pass, allowed: Safety) -> FixPlan {
        fix::plan(self.project(pass), allowed)
    }

    fn project<'p>(&'p self, pass: Pass<'p>) -> Project<'p> {
        Project {
            request: self.request(pass.files, pass.changed),
            options: CheckOptions {
                settings: &self.lint,
                question: pass.question,
                files: pass.files,
                render: self.render_context(pass.files),
                detail: pass.detail,
                changed: pass.changed,
                cleanup: pass.cleanup,
            },
        }
    }

    fn request<'r>(&'r self, files: &'r Files, changed: Option<&'r PathSet>) -> LoadRequest<'r> {
        LoadRequest {
            paths: &self.lint.paths,
            config: &self.config,
            config_folder: &self.lint.config_folder,
            flags: &self.flags,
            running: self.running.as_ref(),
            keeps_earlier: self.reports_only_new,
            files,
            render: self.render_context(files),
            changed,
            is_for_facts: false,
            passed_over: &[],
        }
    }
}
