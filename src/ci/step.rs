//! What a pipeline does to a rollout, whatever system runs it.

use std::fmt;
use std::ops::Range;
use std::path::PathBuf;
use std::time::Duration;

use crate::yaml::{Lookup, YamlNode};

pub(super) struct Job {
    pub steps: Vec<DeployStep>,
    /// The positions of the jobs that must finish first.
    pub needs: Vec<usize>,
}

/// One command that matters to a deploy.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DeployStep {
    pub action: Action,
    /// Its first line, in the pipeline's file.
    pub span: Range<usize>,
    pub namespace: Option<String>,
}

impl DeployStep {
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
        Self {
            action: Action::Opaque,
            span: at.span(),
            namespace: None,
        }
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
    },
    Wait(Wait),
    /// A script or an action that cannot be seen into, and so might wait.
    Opaque,
}

impl Action {
    pub fn wait(&self) -> Option<&Wait> {
        match self {
            Self::Wait(wait) => Some(wait),
            Self::Release { wait, .. } => wait.as_ref(),
            Self::Apply { .. } | Self::Opaque => None,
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
    pub namespace: Option<String>,
    /// Each has a `*` in place of a variable.
    pub values: Vec<PathBuf>,
    /// Each as its flag, and its argument. A variable in that is a placeholder.
    pub set: Vec<(&'static str, String)>,
}

/// A wait whose failure is ignored leaves the pipeline green, and so is no wait.
pub(super) fn forgive(steps: &mut Vec<DeployStep>) {
    steps.retain(|step| !matches!(step.action, Action::Wait(_)));
    for step in steps {
        if let Action::Release { wait, .. } = &mut step.action {
            *wait = None;
        }
    }
}
