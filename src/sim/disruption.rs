//! What each PodDisruptionBudget lets a node drain evict. A budget has no say in a rolling update.

use super::bisect::first_where;
use super::steady_state::{SteadyState, WorkloadState};
use crate::ids::{Id, IdVec};
use crate::limits;
use crate::model::{
    DisruptionBudget, NamespaceId, Threshold, Workload, WorkloadIndex, WorkloadKind,
};
use std::collections::BTreeMap;

/// This stands for any number of pods, and leaves room to count one further.
const UNBOUNDED: u32 = u32::MAX - 1;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Drain {
    Allowed,
    /// An eviction is allowed only while an autoscaler has added pods, or a CronJob has none.
    AtRisk,
    Blocked,
}

#[derive(Clone)]
pub struct BudgetStatus<'a> {
    pub budget: &'a DisruptionBudget<'a>,
    /// The workloads whose running pods it selects.
    pub selected: Vec<WorkloadIndex>,
    /// Those of them that a drain has to evict, which leaves out DaemonSets.
    pub evicted: Vec<WorkloadIndex>,
    /// The fewest pods that it selects, and how many of those must stay up.
    pub pods: u32,
    pub desired_healthy: u32,
    /// The fewest pods with which it would allow an eviction, if it allows none now.
    pub enough_pods: Option<u32>,
    /// A workload with no replica count, which makes the controller give up on a percentage or a
    /// `maxUnavailable`.
    pub unscalable: Option<WorkloadIndex>,
    pub drain: Drain,
}

impl<'a> BudgetStatus<'a> {
    pub(super) fn new(
        budget: &'a DisruptionBudget<'a>,
        namespace: NamespaceId,
        state: &SteadyState,
    ) -> Self {
        let workloads = state.workloads_in(namespace);
        let namespace = &state.target.desired.namespaces[namespace];
        let mut status = Self {
            budget,
            selected: Vec::new(),
            evicted: Vec::new(),
            pods: 0,
            desired_healthy: 0,
            enough_pods: None,
            unscalable: None,
            drain: Drain::Allowed,
        };

        let mut most_pods: u32 = 0;
        let mut ownerless = 0;
        let mut cron_job = None;
        let mut unselected: u32 = 0;
        let mut is_unknown = matches!(budget.threshold, Threshold::Unknown);
        for index in budget
            .selector
            .iter()
            .flat_map(|selector| namespace.selected(selector))
        {
            let selected = &workloads[index.index()];
            if selected.workload.is_lasting_job() && !status.is_plain_minimum() {
                status.unscalable.get_or_insert(index);
            }
            if selected.workload.kind == WorkloadKind::CronJob
                && !selected.workload.is_suspended()
                && !status.is_plain_minimum()
            {
                cron_job = Some(index);
            }
            if !selected.is_long_running()
                || !selected.workload.is_valid()
                || most_pods_of(selected, state) == 0
            {
                continue;
            }

            // The controller expects all of a StatefulSet's pods, however few of them are selected.
            let split = budget
                .selector
                .as_ref()
                .filter(|selector| selected.workload.is_split_by(selector));
            let left_out = split.map_or(0, |selector| {
                selected
                    .replicas
                    .saturating_sub(selected.workload.ordinals_matching(selector))
            });
            unselected += left_out;

            status.add(index, selected, selected.replicas - left_out);
            most_pods = most_pods
                .saturating_add(most_pods_of(selected, state) - left_out)
                .min(UNBOUNDED);
            ownerless += u32::from(selected.workload.kind == WorkloadKind::Pod);
            is_unknown |= selected.workload.unknown.is_some();
        }

        status.pods = status.pods.max(1);
        status.desired_healthy = desired_healthy(
            budget.threshold,
            status.pods.saturating_add(unselected),
            ownerless,
        );

        let allows_eviction = |pods: u32| {
            status.unscalable.is_none()
                && pods
                    > desired_healthy(budget.threshold, pods.saturating_add(unselected), ownerless)
        };
        if !is_unknown && !allows_eviction(status.pods) {
            status.drain = if allows_eviction(most_pods) {
                Drain::AtRisk
            } else {
                Drain::Blocked
            };

            let far_more = status.pods.saturating_add(limits::REPLICAS).min(UNBOUNDED);
            if allows_eviction(far_more) {
                status.enough_pods = Some(first_where(status.pods..=far_more, allows_eviction));
            }
        }

        // A CronJob has pods only once it has run, and until its history is cleared.
        if status.drain == Drain::Allowed && !is_unknown && cron_job.is_some() {
            (status.drain, status.unscalable) = (Drain::AtRisk, cron_job);
        }
        status
    }

    /// Whether it selects one pod of a workload that it selects some of.
    pub fn selects(&self, workload: &Workload, ordinal: u32) -> bool {
        let selector = self.budget.selector.as_ref();
        selector.is_none_or(|selector| {
            !workload.is_split_by(selector) || workload.has_pod_matching(selector, ordinal)
        })
    }

    pub fn tells_apart(&self, workload: &Workload) -> bool {
        let selector = self.budget.selector.as_ref();
        selector.is_some_and(|selector| workload.is_split_by(selector))
    }

    fn is_plain_minimum(&self) -> bool {
        matches!(self.budget.threshold, Threshold::MinAvailable(min) if !min.is_percent)
    }

    fn add(&mut self, index: WorkloadIndex, selected: &WorkloadState, pods: u32) {
        self.selected.push(index);
        self.pods = self.pods.saturating_add(pods);

        if !selected.is_daemon_set() {
            self.evicted.push(index);
        } else if !self.is_plain_minimum() {
            self.unscalable.get_or_insert(index);
        }
    }
}

fn most_pods_of(selected: &WorkloadState, state: &SteadyState) -> u32 {
    if !selected.is_daemon_set() {
        selected.workload.max_replicas()
    } else if state.nodes.is_some() {
        selected.replicas
    } else {
        UNBOUNDED
    }
}

/// Agrees with `getExpectedPodCount`. Percentages round up, and pods with no owner add nothing to
/// what is expected.
fn desired_healthy(threshold: Threshold, pods: u32, ownerless: u32) -> u32 {
    let expected = pods.saturating_sub(ownerless);

    match threshold {
        Threshold::Unknown => 0,
        Threshold::MinAvailable(min) if !min.is_percent => min.value,
        Threshold::MinAvailable(min) if expected > 0 => min.rounded_up(expected),
        Threshold::MaxUnavailable(max) if expected > 0 => {
            expected.saturating_sub(max.rounded_up(expected))
        }
        _ => pods,
    }
}

/// The budgets that bear on the eviction of each workload's pods.
pub fn budgets_by_workload<'b, 'a>(
    budgets: &'b [BudgetStatus<'a>],
) -> BTreeMap<WorkloadIndex, Vec<&'b BudgetStatus<'a>>> {
    let mut by_workload: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for status in budgets {
        for &index in &status.evicted {
            by_workload.entry(index).or_default().push(status);
        }
    }
    by_workload
}

/// Of a workload's budgets, those that select one and the same pod, if several do. The eviction API
/// refuses such a pod, whatever they allow.
pub fn overlapping<'a>(
    workload: &Workload,
    budgets: &[&BudgetStatus<'a>],
) -> Vec<&'a DisruptionBudget<'a>> {
    let is_split = budgets.iter().any(|status| status.tells_apart(workload));

    for ordinal in workload.ordinals(if is_split { workload.min_replicas() } else { 1 }) {
        let selecting = budgets
            .iter()
            .filter(|status| status.selects(workload, ordinal));
        if selecting.clone().count() > 1 {
            return selecting.map(|status| status.budget).collect();
        }
    }
    Vec::new()
}

/// Whether each workload's pods can be evicted. It is `None` for one that a drain has no pods of to
/// evict.
pub(super) fn drains(
    workloads: &[WorkloadState],
    budgets: &[BudgetStatus],
) -> IdVec<WorkloadIndex, Option<Drain>> {
    let mut drains = IdVec::default();
    for state in workloads {
        let has_pods = !state.is_daemon_set()
            && state.workload.is_valid()
            && state.workload.max_replicas() > 0;
        drains.push(if has_pods { Some(Drain::Allowed) } else { None });
    }

    for (index, own) in budgets_by_workload(budgets) {
        let worst = own.iter().map(|status| status.drain).max();
        drains[index] = if overlapping(workloads[index.index()].workload, &own).is_empty() {
            drains[index].max(worst)
        } else {
            Some(Drain::Blocked)
        };
    }
    drains
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::IntOrPercent;

    #[test]
    fn a_budget_keeps_as_many_pods_as_the_controller_does() {
        let pods = |value| IntOrPercent {
            value,
            is_percent: false,
            at: None,
        };
        let percent = |value| IntOrPercent {
            is_percent: true,
            ..pods(value)
        };

        for (threshold, ownerless, expected) in [
            (Threshold::MinAvailable(pods(2)), 0, 2),
            (Threshold::MinAvailable(percent(50)), 0, 2),
            (Threshold::MaxUnavailable(percent(10)), 0, 2),
            (Threshold::MaxUnavailable(pods(1)), 1, 1),
            (Threshold::MaxUnavailable(pods(1)), 3, 3),
            (Threshold::Neither, 0, 3),
        ] {
            assert_eq!(
                desired_healthy(threshold, 3, ownerless),
                expected,
                "{threshold:?}"
            );
        }
    }
}
