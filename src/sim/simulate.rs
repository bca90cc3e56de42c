//! The simulator's entry point.

use std::sync::Arc;

use rayon::prelude::*;

use super::analysis;
use super::disruption::{self, BudgetStatus, Drain};
use super::outcome::Uncertainty;
use super::quota::QuotaLedger;
use super::scenario::Scenario;
use super::steady_state::SteadyState;
use super::verdict::RolloutResult;
use crate::admission;
use crate::admission::Assumptions;
use crate::ids::{Id, IdVec};
use crate::model::{Namespace, NamespaceId, Target, WorkloadIndex};

/// A workload that is not linted has no rollouts.
pub struct WorkloadResult<'a> {
    /// A new revision of the same shape, once the manifests are running.
    pub next: Option<Box<RolloutResult<'a>>>,
    /// The change from the running revision, if that is known.
    pub change: Option<Box<RolloutResult<'a>>>,
    pub drain: Option<Drain>,
}

impl<'a> WorkloadResult<'a> {
    /// The rollout whose verdict is reported.
    pub fn reported(&self) -> Option<&RolloutResult<'a>> {
        self.change.as_deref().or(self.next.as_deref())
    }
}

pub struct NamespaceResult<'a> {
    pub namespace: &'a Namespace<'a>,
    pub ledger: Arc<QuotaLedger<'a>>,
    pub workloads: IdVec<WorkloadIndex, WorkloadResult<'a>>,
    pub budgets: Vec<BudgetStatus<'a>>,
}

impl<'a> NamespaceResult<'a> {
    pub fn reported(&self) -> impl Iterator<Item = &RolloutResult<'a>> {
        self.workloads.iter().filter_map(WorkloadResult::reported)
    }

    pub fn next_rollouts(&self) -> impl Iterator<Item = &RolloutResult<'a>> {
        self.workloads
            .iter()
            .filter_map(|workload| workload.next.as_deref())
    }

    fn add_budgets(&mut self, id: NamespaceId, state: &SteadyState) {
        self.budgets = self
            .namespace
            .budgets
            .iter()
            .map(|budget| BudgetStatus::new(budget, id, state))
            .collect();

        let drains = disruption::drains(state.workloads_in(id), &self.budgets);
        for (workload, drain) in self.workloads.iter_mut().zip(drains) {
            workload.drain = drain;
        }

        for status in self
            .budgets
            .iter()
            .filter(|status| status.drain == Drain::Blocked)
        {
            let selected = status.selected.iter();
            let grounds = selected.map(|&index| self.namespace.workloads[index].meta.yaml);
            if state
                .target
                .doubt_on(Some(&status.budget.meta), grounds)
                .is_some()
            {
                for &index in &status.evicted {
                    self.workloads[index].drain = Some(Drain::AtRisk);
                }
            }
        }
    }
}

pub fn simulate<'a>(target: &'a Target<'a>) -> IdVec<NamespaceId, NamespaceResult<'a>> {
    let state = SteadyState::new(target, Scenario::NextRollout, Assumptions::Likely);
    let mut next = analyse_under_all_assumptions(&state).into_iter();
    let mut change = match target.running {
        Some(_) => analyse_under_all_assumptions(&SteadyState::new(
            target,
            Scenario::Change,
            Assumptions::Likely,
        ))
        .into_iter(),
        None => Vec::new().into_iter(),
    };

    let mut results = IdVec::default();
    for (id, namespace) in target.desired.namespaces.with_ids() {
        let workloads = namespace.workloads.map(|_| WorkloadResult {
            next: next.next().flatten(),
            change: change.next().flatten(),
            drain: None,
        });
        results.push(NamespaceResult {
            namespace,
            ledger: Arc::clone(&state.ledgers[id]),
            workloads,
            budgets: Vec::new(),
        });
    }

    results
        .par_iter_mut()
        .with_min_len(8)
        .enumerate()
        .for_each(|(index, result)| result.add_budgets(NamespaceId::new(index), &state));
    results
}

/// A rollout is stuck only if it is so under all assumptions about admission.
fn analyse_under_all_assumptions<'a>(
    likely: &SteadyState<'a>,
) -> Vec<Option<Box<RolloutResult<'a>>>> {
    let mut results = analysis::analyse(likely);

    for (assumptions, uncertainty) in other_assumptions(likely) {
        let others = analysis::analyse(&SteadyState::new(
            likely.target,
            likely.scenario,
            assumptions,
        ));
        for (result, other) in results
            .iter_mut()
            .flatten()
            .zip(others.into_iter().flatten())
        {
            result.weigh_against(*other, &uncertainty);
        }
    }

    weigh_neighbours_in_doubt(likely, &mut results);
    results
}

/// A neighbour that is in doubt counts at its least. If a release's unseen values may scale it to
/// nothing, a stall that needs its pods is not certain.
fn weigh_neighbours_in_doubt<'a>(
    likely: &SteadyState<'a>,
    results: &mut [Option<Box<RolloutResult<'a>>>],
) {
    let has_certain_stall = results
        .iter()
        .flatten()
        .any(|result| result.is_certain_stall());
    if !has_certain_stall || likely.doubt_near("").is_none() {
        return;
    }

    let least = SteadyState::new(likely.target, likely.scenario, Assumptions::NoPodsInDoubt);
    let others = analysis::analyse(&least);
    for (result, other) in results.iter_mut().zip(others) {
        if let (Some(result), Some(other)) = (result, other)
            && result.is_certain_stall()
            && !other.is_certain_stall()
            && let Some(doubt) = likely.doubt_near(result.workload.meta.namespace)
        {
            result.put_in_doubt(doubt);
        }
    }
}

/// The assumptions that could make a difference here, each with what a stall then depends on.
fn other_assumptions<'a>(likely: &SteadyState<'a>) -> Vec<(Assumptions, Uncertainty<'a>)> {
    let mut others = Vec::new();

    if likely.target.desired.largest_nodes.is_some() {
        others.push((Assumptions::LargestNodes, Uncertainty::NodeSize));
    }

    if let Some(mesh) = likely
        .workloads
        .iter()
        .find_map(|state| state.pods.new.as_ref()?.assumed_mesh)
    {
        others.push((Assumptions::NoDefaultProxies, Uncertainty::Sidecar(mesh)));
    }
    if likely
        .target
        .desired
        .namespaces
        .iter()
        .any(|namespace| namespace.limit_ranges.len() > 1)
    {
        others.push((
            Assumptions::LastLimitRangeFirst,
            Uncertainty::LimitRangeOrder,
        ));
    }

    let is_sized_vertically = |namespace: &Namespace| {
        namespace
            .workloads
            .iter()
            .any(|workload| admission::vertical_autoscaler(workload, namespace).is_some())
    };
    if likely
        .target
        .desired
        .namespaces
        .iter()
        .any(is_sized_vertically)
    {
        others.push((
            Assumptions::VerticalMinimum,
            Uncertainty::VerticalAutoscaler,
        ));
        others.push((
            Assumptions::VerticalMaximum,
            Uncertainty::VerticalAutoscaler,
        ));
    }
    others
}
