//! What reports show of each rollout. The fields that are serialised are those of the JSON report.

use serde::Serialize;

use super::story::Story;
use super::subject::Subject;
use crate::config::TargetSettings;
use crate::quantity::Quantity;
use crate::sim::{
    Controller, Drain, QuotaRow, QuotaUsage, RolloutDuration, Uncounted, Verdict, WorkloadResult,
};
use crate::targets::LoadedTarget;

/// How much is kept of each rollout.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    Verdicts,
    /// It has what moved since the running revision, and the remedies that findings share.
    Review,
    /// It also has the figures of each rollout.
    Figures,
    Steps,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RolloutReport {
    #[serde(flatten)]
    pub object: Subject,
    pub target: String,
    pub verdict: Verdict,
    pub drain: Option<Drain>,
    pub replicas: u32,
    pub peak_pods: Option<u32>,
    pub fewest_serving: Option<u32>,
    pub quotas: Vec<QuotaReport>,
    pub time: Option<TimeReport>,

    #[serde(skip)]
    pub story: Option<Story>,
    /// Whether the change from the running revision neither adds nor removes a pod of it.
    #[serde(skip)]
    pub is_unchanged: bool,
    /// Whether it gives back each pod's room before it asks for more, so that it can take turns
    /// with other rollouts.
    #[serde(skip)]
    pub(super) can_take_turns: bool,
}

/// One resource of one quota.
#[derive(Debug, Clone, Serialize)]
pub struct QuotaReport {
    pub name: String,
    pub resource: String,
    pub hard: Quantity,
    pub steady: Quantity,
    pub peak: Quantity,
    pub required: Option<Quantity>,
    /// The use at rest with autoscalers at their maximum and Jobs running, which `required` is on
    /// top of.
    #[serde(skip)]
    pub(super) busiest: Quantity,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TimeReport {
    pub least_seconds: u64,
    pub worst_seconds: u64,
    pub left_out: Vec<&'static str>,
}

impl RolloutReport {
    /// Gives `None` for a workload that is not linted, or does not roll.
    pub(super) fn of(
        result: &WorkloadResult,
        target: &LoadedTarget,
        detail: Detail,
    ) -> Option<Self> {
        let rollout = result
            .reported()
            .filter(|rollout| rollout.workload.rolls() && !rollout.workload.is_assumed())?;

        let doubles_its_pods = matches!(
            rollout.controller,
            Controller::Stepped {
                allowance: None,
                ..
            }
        );

        Some(Self {
            object: Subject::of(rollout.workload.meta),
            target: target.name_for(rollout.workload.meta.yaml).into(),
            verdict: rollout.verdict(),
            drain: result.drain,
            replicas: rollout.replicas,
            peak_pods: rollout.peak_pods,
            fewest_serving: rollout.fewest_serving(),
            quotas: rollout
                .ledger
                .rows
                .iter()
                .zip(&rollout.usage)
                .map(|(row, usage)| QuotaReport::new(row, usage))
                .collect(),
            time: rollout
                .duration
                .as_ref()
                .map(|duration| TimeReport::new(duration, &target.settings)),
            story: if detail == Detail::Steps {
                Some(Story::of(rollout))
            } else {
                None
            },
            is_unchanged: rollout.is_change()
                && !rollout.moves_pods
                && rollout.verdict() == Verdict::Completes,
            // A change may leave its pods larger than it found them.
            can_take_turns: !rollout.is_change() && !doubles_its_pods,
        })
    }
}

impl QuotaReport {
    fn new(row: &QuotaRow, usage: &QuotaUsage) -> Self {
        Self {
            name: row.quota.meta.name.into(),
            resource: row.hard.resource.into(),
            hard: row.hard.quantity,
            steady: row.quantity(usage.steady),
            peak: row.quantity(usage.peak),
            required: usage.required.map(|required| row.quantity(required)),
            busiest: row.quantity(usage.steady.saturating_add(row.occasional())),
        }
    }
}

impl TimeReport {
    fn new(duration: &RolloutDuration, settings: &TargetSettings) -> Self {
        let total = duration.total();

        Self {
            least_seconds: total.least.as_secs(),
            worst_seconds: total.worst.as_secs(),
            left_out: duration
                .uncounted(settings)
                .into_iter()
                .map(Uncounted::name)
                .collect(),
        }
    }
}
