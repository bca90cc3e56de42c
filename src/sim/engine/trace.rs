//! What happened to one rollout in one run of the engine.

use std::time::Duration;

use crate::quantity::Millis;
use crate::sim::ids::WorkloadId;
use crate::sim::ids::{ByRevision, RowId};
use crate::sim::quota::{QuotaShortage, RowAmounts};
use crate::sim::scheduler::{FitError, NodeUsage};

/// What keeps a rollout from its next step.
#[derive(Debug, Clone)]
pub enum Blocker<'a> {
    /// Admission refuses the pod, whatever room there is.
    Refused,
    /// The steady state is above the quota. `requested` is all of this workload, and `used` is
    /// everything else.
    Overdrawn(Vec<QuotaShortage>),
    /// Not all of its pods can run at once.
    Unplaceable {
        placed: u32,
        /// Whether that is so even with no other workload on the nodes.
        even_alone: bool,
        error: FitError<'a>,
    },
    Quota(Vec<QuotaShortage>),
    Nodes(FitError<'a>),
    NeverReady,
}

impl<'a> Blocker<'a> {
    /// Whether the workload could never have come up, so that no rollout gets to start.
    pub fn is_at_install(&self) -> bool {
        matches!(
            self,
            Self::Refused | Self::Overdrawn(_) | Self::Unplaceable { .. }
        )
    }

    pub fn fit_error(&self) -> Option<&FitError<'a>> {
        match self {
            Self::Nodes(error) | Self::Unplaceable { error, .. } => Some(error),
            _ => None,
        }
    }
}

/// The state once the controllers have done all that they can without another pod becoming Ready.
#[derive(Debug, Clone, Copy, Default)]
pub struct Step {
    /// Step 0 is the state before the apply.
    pub number: u32,
    /// The pods of each revision that are on a node.
    pub old: u32,
    pub new: u32,
    /// The new pods that a quota refused, or that are on no node.
    pub waiting: u32,
    pub serving: u32,
    pub nodes_added: u32,
    /// These are of the quota row and the node resource that the trace watches.
    pub quota_used: Millis,
    pub node_usage: NodeUsage,
}

impl Step {
    pub(super) fn has_same_pods_as(&self, other: &Self) -> bool {
        self.old == other.old
            && self.new == other.new
            && self.waiting == other.waiting
            && self.serving == other.serving
    }
}

/// How often the rollout waited for each thing.
#[derive(Debug, Clone, Copy, Default)]
pub struct Waits {
    /// The waits for new pods to become available.
    pub waves: u32,
    /// The waits for terminating pods to go.
    pub terminations: u32,
    /// The terminations during which a quota refused the pod, so that the controller backed off.
    pub refusals: u32,
    pub scale_ups: u32,
    pub scale_up_time: Duration,
    pub longest_scale_up: Duration,
}

/// A workload whose pod was preempted, and whose next one has no node when all has settled.
#[derive(Debug, Clone)]
pub struct Displaced<'a> {
    pub workload: WorkloadId,
    pub pods_left: u32,
    pub error: FitError<'a>,
}

#[derive(Debug, Clone, Default)]
pub struct Trace<'a> {
    /// Whether a pod of the old revision is left without a node.
    pub has_pending_old_pods: bool,
    /// The first and the last steps. Their numbers show where a long run of middle ones was
    /// dropped.
    pub steps: Vec<Step>,
    /// The quota row and the node resource that have room for the fewest more pods.
    pub watched_row: Option<RowId>,
    pub watched_resource: Option<&'a str>,
    /// What it ended on, if it did not finish.
    pub stall: Option<Blocker<'a>>,
    /// The first thing that held back a pod which the controller wanted.
    pub delay: Option<Blocker<'a>>,
    /// Why the first node was added.
    pub scale_up_cause: Option<FitError<'a>>,
    pub displaced: Vec<Displaced<'a>>,
    pub waits: Waits,
    pub peak_pods: u32,
    pub fewest_serving: u32,
    /// The most that each quota row held just after a pod was admitted.
    pub peak_usage: RowAmounts,
    pub serving_at_end: ByRevision<u32>,
}

impl<'a> Trace<'a> {
    const MOST_STEPS: usize = 96;

    pub fn stalled_on(blocker: Blocker<'a>) -> Self {
        Self {
            stall: Some(blocker),
            ..Self::default()
        }
    }

    pub fn finished(&self) -> bool {
        self.stall.is_none()
    }

    pub fn is_delayed(&self) -> bool {
        self.delay.is_some() || self.scale_up_cause.is_some()
    }

    /// What stopped it, or else what held it back.
    pub fn blocker(&self) -> Option<&Blocker<'a>> {
        self.stall.as_ref().or(self.delay.as_ref())
    }

    pub(super) fn record(&mut self, step: Step) {
        if self.steps.len() == Self::MOST_STEPS {
            self.steps
                .drain(Self::MOST_STEPS / 2..Self::MOST_STEPS * 3 / 4);
        }
        self.steps.push(step);
    }
}
