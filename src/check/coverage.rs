//! What a run covered, and what it had to do without.

use std::collections::BTreeSet;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::model::{Meta, Namespace, Target, WorkloadKind};
use crate::quantity::Quantity;
use crate::rules::TargetContext;
use crate::sim::{RolloutResult, Verdict};
use crate::targets::LoadedTarget;
use crate::yaml::Origin;
use std::collections::BTreeMap;

#[derive(Debug, Clone, Default)]
pub struct Coverage {
    pub objects: usize,
    rollouts: FxHashMap<Definition, PlayedRollout>,
    quotas: FxHashSet<Definition>,
    named_nodes: FxHashSet<String>,
    pooled_nodes: usize,

    pub has_partly_described_nodes: bool,
    /// What each machine type was taken to offer: its CPU, its memory and its pod slots.
    pub machines: BTreeMap<&'static str, [Quantity; 3]>,
    pub inferred_namespaces: BTreeSet<String>,

    pub suppressed: usize,
    pub in_baseline: usize,
    /// The findings whose remedies were not worked out, because of the limit on that work.
    pub unproved: usize,
    pub inherited: Inherited,
}

/// How much `--only-new` left out, because the running revision has it too.
#[derive(Debug, Clone, Copy, Default, serde::Serialize)]
pub struct Inherited {
    pub findings: usize,
    pub gaps: usize,
    #[serde(rename = "errors")]
    pub problems: usize,
}

/// Where an object is defined. Several targets may share one file, and its objects count once.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct Definition(u64);

impl Definition {
    fn of(meta: &Meta, target: &LoadedTarget) -> Self {
        let source = meta.yaml.source();

        // One chart gives different objects for each target's values.
        let rendered_for = if source.origin != Origin::File && meta.is_linted {
            target.name_for(meta.yaml)
        } else {
            ""
        };
        Self(FxBuildHasher.hash_one((
            &source.path,
            meta.yaml.span().start,
            meta.name,
            rendered_for,
            meta.applier.map(|applier| &applier.name),
        )))
    }
}

/// A rollout that several targets share has its worst verdict, and lacks whatever any of them does.
#[derive(Debug, Clone, Copy)]
pub struct PlayedRollout {
    pub verdict: Verdict,
    /// That of the rollout after a change. With no change, it is the same as `verdict`.
    pub next_verdict: Verdict,
    pub lacks_quota: bool,
    pub lacks_nodes: bool,
    pub lacks_running_revision: bool,
    /// Whether it is a DaemonSet that a quota was charged only one pod for.
    pub is_undercharged: bool,
    pub assumes_sidecar: bool,
}

impl PlayedRollout {
    fn new(
        rollout: &RolloutResult,
        next: Option<&RolloutResult>,
        namespace: &Namespace,
        target: &Target,
    ) -> Self {
        let lacks_quota = namespace.quotas.is_empty();
        let lacks_nodes = !target.desired.has_nodes();

        Self {
            verdict: rollout.verdict(),
            next_verdict: next.unwrap_or(rollout).verdict(),
            lacks_quota,
            lacks_nodes,
            lacks_running_revision: target.running.is_none(),
            is_undercharged: rollout.workload.kind == WorkloadKind::DaemonSet
                && lacks_nodes
                && !lacks_quota,
            assumes_sidecar: rollout
                .pod
                .as_ref()
                .is_some_and(|pod| pod.assumed_mesh.is_some()),
        }
    }

    fn absorb(&mut self, other: Self) {
        self.verdict = self.verdict.max(other.verdict);
        self.next_verdict = self.next_verdict.max(other.next_verdict);
        self.lacks_quota |= other.lacks_quota;
        self.lacks_nodes |= other.lacks_nodes;
        self.lacks_running_revision |= other.lacks_running_revision;
        self.is_undercharged |= other.is_undercharged;
        self.assumes_sidecar |= other.assumes_sidecar;
    }
}

impl Coverage {
    pub(super) fn of(context: &TargetContext, loaded: &LoadedTarget) -> Self {
        let desired = &context.target.desired;
        let running_nodes = desired.nodes.iter().filter(|node| !node.is_spare);
        let mut coverage = Self {
            objects: desired
                .objects()
                .filter(|object| object.meta.is_linted)
                .count(),
            named_nodes: running_nodes
                .clone()
                .filter(|node| !node.is_pooled())
                .map(|node| node.name.into())
                .collect(),
            pooled_nodes: running_nodes.filter(|node| node.is_pooled()).count(),
            has_partly_described_nodes: desired.nodes.iter().any(|node| node.is_partly_described),
            ..Self::default()
        };

        for node in desired.nodes.iter() {
            let sizes = || {
                ["cpu", "memory", "pods"]
                    .map(|resource| node.allocatable(resource).unwrap_or_default())
            };
            if let Some(machine) = node.machine {
                coverage.machines.entry(machine).or_insert_with(sizes);
            }
        }

        for result in context.simulation {
            let namespace = result.namespace;
            coverage.quotas.extend(
                namespace
                    .quotas
                    .iter()
                    .map(|quota| Definition::of(&quota.meta, loaded)),
            );

            for workload in &result.workloads {
                let Some(rollout) = workload.reported() else {
                    continue;
                };
                if !rollout.workload.rolls() || rollout.workload.is_assumed() {
                    continue;
                }

                let meta = rollout.workload.meta;
                coverage.rollouts.insert(
                    Definition::of(meta, loaded),
                    PlayedRollout::new(
                        rollout,
                        workload.next.as_deref(),
                        namespace,
                        context.target,
                    ),
                );
                if meta.is_namespace_inferred {
                    coverage.inferred_namespaces.insert(namespace.name.into());
                }
            }
        }

        coverage
    }

    pub fn rollouts(&self) -> usize {
        self.rollouts.len()
    }

    pub fn rollouts_that(&self, test: impl Fn(&PlayedRollout) -> bool) -> usize {
        self.rollouts
            .values()
            .filter(|rollout| test(rollout))
            .count()
    }

    pub fn quotas(&self) -> usize {
        self.quotas.len()
    }

    pub fn nodes(&self) -> usize {
        self.named_nodes.len() + self.pooled_nodes
    }

    pub(super) fn absorb_sum(&mut self, sum: Self) {
        for (definition, summed) in sum.rollouts {
            if let Some(alone) = self.rollouts.get_mut(&definition) {
                alone.verdict = alone.verdict.max(summed.verdict);
                alone.next_verdict = alone.next_verdict.max(summed.next_verdict);
                alone.lacks_quota &= summed.lacks_quota;
            }
        }
        self.suppressed += sum.suppressed;
        self.in_baseline += sum.in_baseline;
    }

    pub(super) fn absorb(&mut self, other: Self) {
        self.objects += other.objects;
        for (definition, rollout) in other.rollouts {
            self.rollouts
                .entry(definition)
                .or_insert(rollout)
                .absorb(rollout);
        }
        self.machines.extend(other.machines);
        self.quotas.extend(other.quotas);
        self.named_nodes.extend(other.named_nodes);
        // Targets usually describe the same pools, so their counts are not added.
        self.pooled_nodes = self.pooled_nodes.max(other.pooled_nodes);

        self.has_partly_described_nodes |= other.has_partly_described_nodes;
        self.inferred_namespaces.extend(other.inferred_namespaces);

        self.suppressed += other.suppressed;
        self.in_baseline += other.in_baseline;
        self.unproved += other.unproved;
    }
}
