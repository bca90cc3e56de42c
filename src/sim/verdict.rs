//! The simulator's answer for one workload.

use std::ops::Deref;
use std::sync::Arc;

use super::controller::Controller;
use super::duration::RolloutDuration;
use super::engine::Blocker;
use super::ids::RowId;
use super::outcome::{Outcome, Uncertainty};
use super::quota::QuotaLedger;
use super::scenario::Scenario;
use super::scheduler::Conflict;
use crate::admission::{AdmittedPod, PlatformRisk};
use crate::doubt::Doubt;
use crate::ids::IdVec;
use crate::model::Trouble;
use crate::model::{ImmutableChange, Node, Provisioning, Workload};
use crate::quantity::{Millis, Quantity};
use crate::readiness::StartupFailure;
use crate::yaml::YamlNode;

/// They are in order from the best to the worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Completes,
    Slow,
    Unknown,
    AtRisk,
    Stuck,
    Rejected,
}

impl Verdict {
    /// They are in the order in which a summary counts them.
    pub const ALL: [Self; 6] = [
        Self::Completes,
        Self::Slow,
        Self::AtRisk,
        Self::Stuck,
        Self::Rejected,
        Self::Unknown,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Completes => "completes",
            Self::Slow => "slow",
            Self::Unknown => "unknown",
            Self::AtRisk => "at-risk",
            Self::Stuck => "stuck",
            Self::Rejected => "rejected",
        }
    }
}

/// Something that puts a rollout at risk, and that the engine does not play.
#[derive(Debug, Clone, Copy)]
pub enum Caution<'a> {
    Paused(YamlNode<'a>),
    OnDelete(YamlNode<'a>),
    Gated(YamlNode<'a>),
    Platform(PlatformRisk<'a>),
    /// No nodes are described, and the surge pod cannot share one with an old pod.
    SpareNode(Conflict<'a>),
    /// The surge pod needs a ReadWriteOnce claim that an old pod holds.
    HeldVolume(YamlNode<'a>),
    /// Several replicas need one ReadWriteOnce claim.
    SharedVolume(YamlNode<'a>),
    /// A StatefulSet's pods may no longer use a zone in which they may have claims.
    LeavesZone(&'a str),
    /// A DaemonSet's pods on nodes that are not Ready use up all that may be unavailable.
    DeadNodes {
        count: u32,
        first: &'a Node<'a>,
    },
    /// No nodes are described, and no NodePool makes one for the pod.
    NoPool(YamlNode<'a>),
    /// No nodes are described, and few are large enough for the pod.
    Oversized {
        resource: &'a str,
        bound: Quantity,
        /// Whether it is a slip for sure, and not a pod for a large node.
        is_certain: bool,
    },
}

/// How much of one quota row is in use at each height of a rollout.
#[derive(Debug, Clone, Copy)]
pub struct QuotaUsage {
    pub steady: Millis,
    /// The most that the rollout takes if nothing holds it back.
    pub peak: Millis,
    /// The least with which it finishes while autoscalers are at their maximum and Jobs run. It is
    /// `None` if something other than the quota stops it.
    pub required: Option<Millis>,
    /// The least with which nothing holds it back then.
    pub ample: Millis,
}

pub struct RolloutResult<'a> {
    pub workload: &'a Workload<'a>,
    pub scenario: Scenario,
    /// The new revision's pod.
    pub pod: Option<Arc<AdmittedPod<'a>>>,
    pub controller: Controller,
    /// Whether it has a new template or a new number of pods.
    pub moves_pods: bool,

    pub outcome: Outcome<'a>,
    pub cautions: Vec<Caution<'a>>,
    /// The workloads that lose a pod to it for good, in the trace that was played.
    pub victims: Vec<&'a Workload<'a>>,
    /// What a dump shows to be wrong with it now.
    pub trouble: Option<Trouble<'a>>,
    /// Whether a node could come, for a pod that fits on none.
    pub provisioning: Provisioning<'a>,
    pub startup_failures: Vec<StartupFailure<'a>>,
    pub immutable_change: Option<ImmutableChange<'a>>,
    /// A value that the verdict needs and that is not filled in.
    pub unknown: Option<YamlNode<'a>>,
    /// It would be stuck or rejected, but that rests on this.
    pub doubt: Option<&'a Doubt>,

    pub ledger: Arc<QuotaLedger<'a>>,
    pub usage: IdVec<RowId, QuotaUsage>,
    pub peak_pods: Option<u32>,
    /// As `peak_pods`, with its autoscaler at the maximum.
    pub most_pods: u32,
    /// Only a rollout that finishes has one.
    pub duration: Option<RolloutDuration>,
}

impl<'a> Deref for RolloutResult<'a> {
    type Target = Outcome<'a>;

    fn deref(&self) -> &Outcome<'a> {
        &self.outcome
    }
}

impl<'a> RolloutResult<'a> {
    pub fn verdict(&self) -> Verdict {
        if self.doubt.is_some() {
            Verdict::AtRisk
        } else if !self.workload.is_valid()
            || self.workload.is_refused_by_policy()
            || self.immutable_change.is_some()
            || self.exceeds_object_count()
        {
            Verdict::Rejected
        } else if self.unknown.is_some() {
            Verdict::Unknown
        } else if self.is_certain_stall()
            || self.is_held_by_pause()
            || self.trouble.is_some_and(|trouble| trouble.is_lasting)
        {
            Verdict::Stuck
        } else if self.uncertainty.is_some() || !self.cautions.is_empty() || self.trouble.is_some()
        {
            Verdict::AtRisk
        } else if self.trace.is_delayed() {
            Verdict::Slow
        } else {
            Verdict::Completes
        }
    }

    /// What it stalled on, unless that rests on a value that is not known.
    pub fn stall(&self) -> Option<&Blocker<'a>> {
        match self.unknown {
            Some(_) => None,
            None => self.trace.stall.as_ref(),
        }
    }

    /// It is `None` if no step was played.
    pub fn fewest_serving(&self) -> Option<u32> {
        if self.trace.steps.is_empty() {
            None
        } else {
            Some(self.trace.fewest_serving)
        }
    }

    pub fn is_change(&self) -> bool {
        self.scenario == Scenario::Change
    }

    /// Whether old pods are replaced, as against pods only being added.
    pub fn replaces_pods(&self) -> bool {
        self.controller != Controller::Scale
    }

    pub fn is_held_by_pause(&self) -> bool {
        self.is_change()
            && self
                .cautions
                .iter()
                .any(|caution| matches!(caution, Caution::Paused(_)))
    }

    /// Whether a quota on the number of such objects refuses the workload itself.
    fn exceeds_object_count(&self) -> bool {
        let Some(Blocker::Overdrawn(shortages)) = &self.trace.stall else {
            return false;
        };

        shortages.iter().any(|shortage| {
            let resource = self.ledger.rows[shortage.row].hard.resource;
            !self.workload.object.quota_usage(resource).is_zero()
        })
    }

    pub(super) fn put_in_doubt(&mut self, doubt: &'a Doubt) {
        self.doubt = Some(doubt);
        if self.is_certain_stall() {
            self.outcome.uncertainty = Some(Uncertainty::Doubt(doubt));
        }
    }

    /// Takes in how the rollout fares under other assumptions. A stall stays certain only if it is
    /// so under both.
    pub(super) fn weigh_against(&mut self, mut other: Self, uncertainty: &Uncertainty<'a>) {
        let is_equally_likely = matches!(
            uncertainty,
            Uncertainty::LimitRangeOrder | Uncertainty::VerticalAutoscaler
        );

        if is_equally_likely {
            for (own, other) in self.usage.iter_mut().zip(other.usage.iter_mut()) {
                own.required = own.required.max(other.required);
                own.ample = own.ample.max(other.ample);
                (other.required, other.ample) = (own.required, own.ample);
            }
        }

        if is_equally_likely && self.trace.finished() && !other.trace.finished() {
            *self = other;
            self.outcome.uncertainty = Some(uncertainty.clone());
        } else if self.is_certain_stall() && !other.is_certain_stall() {
            let own_mesh = self.pod.as_ref().and_then(|pod| pod.assumed_mesh);
            self.outcome.uncertainty = Some(match (uncertainty, own_mesh) {
                (Uncertainty::Sidecar(_), Some(mesh)) => Uncertainty::Sidecar(mesh),
                _ => uncertainty.clone(),
            });
        }
    }
}
