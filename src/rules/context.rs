//! What rules are given to look at.

use std::mem::discriminant;
use std::ops::Deref;
use std::path::Path;

use crate::admission::Refusal;
use crate::ci::Pipeline;
use crate::files::Files;
use crate::ids::IdVec;
use crate::model::{
    Duplicate, Meta, Namespace, NamespaceId, Node, NodeId, Object, PodSpec, Target, Workload,
};
use crate::paths;
use crate::sim::{
    Blocker, Caution, NamespaceResult, RolloutDuration, RolloutResult, Verdict, WorkloadResult,
};
use crate::sync_fault::SyncFault;
use crate::targets::{LoadedTarget, ManifestFile, Watch};

/// Everything that was found under the checked paths.
#[derive(Clone, Copy)]
pub struct Repository<'a> {
    pub pipelines: &'a [Pipeline],
    pub targets: &'a [LoadedTarget],
    pub files: &'a Files,
}

impl<'a> Repository<'a> {
    pub(super) fn manifests_at(&self, path: &Path) -> impl Iterator<Item = &'a ManifestFile> {
        self.targets
            .iter()
            .flat_map(|target| &target.files)
            .map(Deref::deref)
            .filter(move |file| paths::is_within(&file.source.path, path))
    }

    pub(super) fn targets_with_files_in(&self, folder: &Path) -> usize {
        let has_one = |target: &&LoadedTarget| {
            let mut files = target.files.iter();
            files.any(|file| paths::is_within(&file.source.path, folder))
        };
        self.targets.iter().filter(has_one).count()
    }

    /// It is true for a path at which no manifest was read, since nothing is known of that.
    pub(super) fn may_have_rollouts_at(&self, path: &Path) -> bool {
        let mut manifests = self.manifests_at(path).peekable();
        manifests.peek().is_none() || manifests.any(ManifestFile::has_rollouts)
    }
}

/// One target, simulated.
pub struct TargetContext<'a> {
    pub target: &'a Target<'a>,
    pub simulation: &'a IdVec<NamespaceId, NamespaceResult<'a>>,
    pub duplicates: &'a [Duplicate<'a>],
    pub faults: &'a [SyncFault],
    pub watches: &'a [Watch<'a>],
    pub repository: Repository<'a>,
}

impl<'a> TargetContext<'a> {
    pub fn namespace_of(&self, meta: &Meta) -> Option<&'a NamespaceResult<'a>> {
        Some(&self.simulation[self.target.desired.namespace_id(meta.namespace)?])
    }

    pub fn result_of(&self, workload: &Meta) -> Option<&'a WorkloadResult<'a>> {
        let result = self.namespace_of(workload)?;
        Some(&result.workloads[result.namespace.index_of(workload.kind, workload.name)?])
    }
}

/// Of a workload's two rollouts, the one that its findings are about.
#[derive(Clone, Copy)]
pub(super) struct RolloutView<'a> {
    pub result: &'a RolloutResult<'a>,
    /// How the change itself fares, if the trouble is in the state that it leads to.
    pub change: Option<&'a RolloutResult<'a>>,
}

impl<'a> Deref for RolloutView<'a> {
    type Target = RolloutResult<'a>;

    fn deref(&self) -> &RolloutResult<'a> {
        self.result
    }
}

impl<'a> RolloutView<'a> {
    fn new(workload: &'a WorkloadResult<'a>) -> Option<Self> {
        let next = workload.next.as_deref()?;

        Some(match workload.change.as_deref() {
            None => Self {
                result: next,
                change: None,
            },
            Some(change) if next_has_the_cause(next, change) => Self {
                result: next,
                change: Some(change),
            },
            Some(change) => Self {
                result: change,
                change: None,
            },
        })
    }

    pub fn meta(&self) -> &'a Meta<'a> {
        self.result.workload.meta
    }

    /// What held it back, if it finished all the same and no other rollout is to blame.
    pub fn delay(&self) -> Option<&'a Blocker<'a>> {
        let is_slow_by_itself = self.trace.finished() && self.unknown.is_none() && !self.is_queued;
        if is_slow_by_itself {
            self.result.trace.delay.as_ref()
        } else {
            None
        }
    }

    /// Why admission refuses its pod, if that is what it stalled on.
    pub fn refusal(&self) -> Option<&'a Refusal<'a>> {
        match self.stall()? {
            Blocker::Refused => self.result.pod.as_ref()?.refusal.as_ref(),
            _ => None,
        }
    }
}

fn next_has_the_cause(next: &RolloutResult, change: &RolloutResult) -> bool {
    let Some(stall) = next.stall() else {
        return false;
    };
    if change.immutable_change.is_some() {
        return false;
    }

    match (next.is_certain_stall(), change.uncertainty.is_some()) {
        _ if change.trace.finished() => true,
        (true, true) => true,
        (false, false) => false,
        // They are equally sure. A steady state that cannot come up is the cause of a change that
        // stalls on the way to it.
        _ => stall.is_at_install(),
    }
}

/// One namespace of a target.
pub(super) struct NamespaceContext<'a> {
    pub target: &'a Target<'a>,
    pub namespace: &'a Namespace<'a>,
    pub result: &'a NamespaceResult<'a>,
    /// One for each linted workload.
    pub rollouts: Vec<RolloutView<'a>>,
    pub watches: &'a [Watch<'a>],
    pub repository: Repository<'a>,
}

impl<'a> NamespaceContext<'a> {
    pub fn new(context: &TargetContext<'a>, result: &'a NamespaceResult<'a>) -> Self {
        Self {
            target: context.target,
            namespace: result.namespace,
            result,
            rollouts: result
                .workloads
                .iter()
                .filter_map(RolloutView::new)
                .collect(),
            watches: context.watches,
            repository: context.repository,
        }
    }

    pub fn nodes(&self) -> &'a IdVec<NodeId, Node<'a>> {
        &self.target.desired.nodes
    }

    pub fn judged_objects(&self) -> impl Iterator<Item = &'a Object<'a>> {
        self.namespace
            .objects
            .iter()
            .filter(|object| self.target.judges(&object.meta))
    }

    /// The same namespace in the running revision.
    pub fn running(&self) -> Option<&'a Namespace<'a>> {
        self.target.running.as_ref()?.namespace(self.namespace.name)
    }

    /// The rollouts that stalled, each with what it stalled on.
    pub fn stalls(&self) -> impl Iterator<Item = (RolloutView<'a>, &'a Blocker<'a>)> {
        self.rollouts
            .iter()
            .filter_map(|&rollout| Some((rollout, rollout.result.stall()?)))
    }

    /// The linted workloads that have a pod template of their own.
    pub fn pods(&self) -> impl Iterator<Item = (&'a Workload<'a>, &'a PodSpec<'a>)> {
        self.rollouts
            .iter()
            .map(|rollout| rollout.result.workload)
            .filter(|workload| workload.workload_ref.is_none())
            .filter_map(|workload| Some((workload, workload.pod?)))
    }

    /// Those of `pods` that are running and that this change does not roll.
    pub fn unchanged_pods(&self) -> impl Iterator<Item = (&'a Workload<'a>, &'a PodSpec<'a>)> {
        let running = self.running();

        self.pods().filter(move |(workload, _)| {
            let earlier = running.and_then(|running| running.workload(workload.meta));
            earlier.is_some_and(|earlier| {
                workload.rolls()
                    && !earlier.meta.is_live
                    && workload.max_replicas() > 0
                    && workload.has_same_template_as(earlier)
            })
        })
    }

    /// Each caution once: the change's if it has one of that kind, and else the next rollout's.
    pub fn cautions(&self) -> Vec<(&'a RolloutResult<'a>, Caution<'a>)> {
        let mut cautions = Vec::new();

        for workload in &self.result.workloads {
            let mut of_change: &[Caution] = &[];
            if let Some(change) = workload.change.as_deref() {
                of_change = &change.cautions;
                cautions.extend(of_change.iter().map(|&caution| (change, caution)));
            }

            if let Some(next) = workload.next.as_deref() {
                let others = next.cautions.iter().filter(|caution| {
                    of_change
                        .iter()
                        .all(|known| discriminant(known) != discriminant(*caution))
                });
                cautions.extend(others.map(|&caution| (next, caution)));
            }
        }

        cautions
    }

    /// The rollouts that finish, each with how long it takes.
    pub fn durations(&self) -> impl Iterator<Item = (&'a RolloutResult<'a>, &'a RolloutDuration)> {
        self.result
            .reported()
            .filter(|rollout| rollout.verdict() < Verdict::Stuck)
            .filter_map(|rollout| Some((rollout, rollout.duration.as_ref()?)))
    }
}
