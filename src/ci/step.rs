//! What a pipeline does to a rollout, whatever system runs it.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::path::PathBuf;
use std::time::Duration;

use crate::gap::UnknownPart;
use crate::yaml::{Lookup, YamlNode};

pub(super) struct Job {
    /// The steps of each way in which it runs, such as each entry of a matrix.
    pub runs: Vec<Vec<DeployStep>>,
    /// The positions of the jobs that must finish first.
    pub needs: Vec<usize>,
}

/// One command that matters to a deploy.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DeployStep {
    pub action: Action,
    /// Its first line, in the pipeline's file.
    pub span: Range<usize>,
    /// Its file and line, if it is in a script that the pipeline calls.
    pub written_at: Option<(PathBuf, usize)>,
    /// It may hold a variable.
    pub namespace: Option<String>,
    /// Whether its job has made the cluster, which then has no old pods and is soon gone.
    pub is_on_own_cluster: bool,
    /// The paths that are given to a command which cannot be seen into.
    pub mentions: Vec<PathBuf>,
    /// The setting that throws away the result of its wait.
    pub wait_ignored_by: Option<&'static str>,
}

impl DeployStep {
    pub(super) fn new(action: Action, span: Range<usize>) -> Self {
        Self {
            action,
            span,
            written_at: None,
            namespace: None,
            is_on_own_cluster: false,
            mentions: Vec::new(),
            wait_ignored_by: None,
        }
    }

    pub fn known_namespace(&self) -> Option<&str> {
        self.namespace
            .as_deref()
            .filter(|name| !name.contains('$') && !name.is_empty())
    }

    /// What of it could not be filled in.
    pub fn unknown_parts(&self) -> Vec<UnknownPart> {
        let namespace = self.namespace.clone().filter(|name| name.contains('$'));
        let mut parts = Vec::from_iter(namespace.map(UnknownPart::Namespace));

        if let Action::Release { options, .. } = &self.action {
            parts.extend_from_slice(&options.unknown);
        }
        parts
    }

    /// Whether it waits for a rollout, or cannot be seen not to.
    pub fn may_wait(&self) -> bool {
        match &self.action {
            Action::Opaque | Action::Wait(_) => true,
            // A variable among the arguments may hold `--wait`.
            Action::Release { options, .. } => options
                .unknown
                .iter()
                .any(|part| matches!(part, UnknownPart::Arguments(_))),
            Action::Apply { .. } | Action::Process { .. } | Action::IgnoredWait => false,
        }
    }

    pub(super) fn end_after(&mut self, limit: Duration) {
        if let Action::Wait(wait)
        | Action::Release {
            wait: Some(wait), ..
        } = &mut self.action
        {
            wait.timeout = Some(wait.timeout.map_or(limit, |own| own.min(limit)));
        }
    }

    pub(super) fn opaque(at: YamlNode) -> Self {
        Self::new(Action::Opaque, at.span())
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Action {
    /// A kubectl command that changes objects.
    Apply {
        verb: &'static str,
        payload: Payload,
    },
    /// A `helm install` or `helm upgrade`. The chart's folder is known only if it is a local one.
    Release {
        chart: Option<PathBuf>,
        options: ReleaseOptions,
        wait: Option<Wait>,
        /// Whether it is a `helm template` whose output a later command applies.
        is_only_templated: bool,
    },
    /// An `oc process` of a file of the repository.
    Process {
        template: PathBuf,
        parameters: BTreeMap<String, String>,
    },
    Wait(Wait),
    /// A wait that cannot fail the pipeline.
    IgnoredWait,
    /// A script or an action that cannot be seen into, and so might wait.
    Opaque,
}

impl Action {
    pub fn wait(&self) -> Option<&Wait> {
        match self {
            Self::Wait(wait) => Some(wait),
            Self::Release { wait, .. } => wait.as_ref(),
            Self::Apply { .. } | Self::Process { .. } | Self::IgnoredWait | Self::Opaque => None,
        }
    }

    /// The files and folders that it deploys, as far as they are known.
    pub fn paths(&self) -> &[PathBuf] {
        match self {
            Self::Apply {
                payload: Payload::Paths(paths),
                ..
            } => paths,
            Self::Release { chart, .. } => chart.as_slice(),
            Self::Process { template, .. } => std::slice::from_ref(template),
            _ => &[],
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Payload {
    Paths(Vec<PathBuf>),
    /// It is a workload for certain, though its name may not be known.
    Workload(Option<WorkloadName>),
    NoWorkload,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct WorkloadName {
    pub kind: String,
    pub name: String,
}

impl WorkloadName {
    pub fn is(&self, kind: &str, name: &str) -> bool {
        self.kind == kind && self.name == name
    }
}

/// Writes it as kubectl takes it, such as `deployment/web`.
impl fmt::Display for WorkloadName {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}/{}", self.kind.to_lowercase(), self.name)
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Wait {
    pub kind: WaitKind,
    pub workloads: Vec<WorkloadName>,
    /// Whether it waits for everything that the deploy applied.
    pub is_for_all: bool,
    pub timeout: Option<Duration>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WaitKind {
    Rollout,
    /// `kubectl wait --for=condition=Available`, which the old pods already meet.
    Available,
    /// `--wait`, whose meaning depends on helm's version.
    Helm,
    /// `--wait=legacy`, with which Helm 4 waits as Helm 3 does.
    HelmLegacy,
}

/// Both systems let a list of one be written as its item.
pub(super) fn one_or_many(
    value: Option<YamlNode<'_>>,
) -> impl DoubleEndedIterator<Item = YamlNode<'_>> {
    value.items().chain(value.filter(|value| !value.is_list()))
}

/// The positions of the jobs that a `needs` names. `jobs` has each job's key and its body.
pub(super) fn needed_jobs(needs: Option<YamlNode>, jobs: &[(YamlNode, YamlNode)]) -> Vec<usize> {
    one_or_many(needs)
        .map(|need| need.get("job").unwrap_or(need).text())
        .filter_map(|name| jobs.iter().position(|(key, _)| key.text() == name))
        .collect()
}

/// What a helm command gives a chart.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ReleaseOptions {
    pub name: Option<String>,
    /// For each values file, the files that it could be. There are several if its name has a
    /// variable in it.
    pub values: Vec<Vec<PathBuf>>,
    /// Each as its flag, and its argument. A variable in that is a placeholder.
    pub set: Vec<(&'static str, String)>,
    pub unknown: Vec<UnknownPart>,
}

/// Adds a job's run, unless it has one with the same steps.
pub(super) fn add_run(runs: &mut Vec<Vec<DeployStep>>, steps: Vec<DeployStep>) {
    if !runs.contains(&steps) {
        runs.push(steps);
    }
}

/// A wait whose failure is ignored leaves the pipeline green, and so is no wait. `setting` is what
/// ignores it.
pub(super) fn forgive(steps: &mut [DeployStep], setting: &'static str) {
    for step in steps.iter_mut().filter(|step| step.action.wait().is_some()) {
        step.wait_ignored_by = Some(setting);
        match &mut step.action {
            Action::Release { wait, .. } => *wait = None,
            action => *action = Action::IgnoredWait,
        }
    }
}
