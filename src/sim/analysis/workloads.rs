//! Gives each workload of a steady state its result.

use std::sync::Arc;

use rayon::prelude::*;

use super::concurrent::{self, Rival};
use super::displacement;
use super::placement_problem::BRIEF_SEARCH;
use super::single::SingleRollout;
use super::{cautions, jobs, live, quota_usage, races, sizes};
use crate::ids::Id;
use crate::ids::IdVec;
use crate::limits;
use crate::model::Workload;
use crate::model::{self, NamespaceId, Provisioning};
use crate::readiness::{self, Supplies};
use crate::sim::controller::Controller;
use crate::sim::duration::RolloutDuration;
use crate::sim::engine::Blocker;
use crate::sim::grounds;
use crate::sim::ids::{ByRevision, Revision};
use crate::sim::outcome::{Outcome, Uncertainty};
use crate::sim::steady_state::{SteadyState, WorkloadState};
use crate::sim::verdict::RolloutResult;
use crate::sim::verdict::Verdict;
use crate::yaml::YamlNode;

/// Gives one entry for each workload of the manifests, in order. One that is not judged has no
/// result.
///
/// The results are boxed because they are large, and are moved several times.
pub fn analyse<'a>(state: &SteadyState<'a>) -> Vec<Option<Box<RolloutResult<'a>>>> {
    let supplies: Vec<_> = state
        .target
        .desired
        .namespaces
        .par_iter()
        .with_min_len(8)
        .map(Supplies::new)
        .collect();
    let supplies: IdVec<NamespaceId, _> = supplies.into();

    // A workload takes far longer on nodes, so fewer of them are worth a thread.
    let least_per_thread = if state.nodes.is_some() { 4 } else { 32 };
    let drafts = state
        .desired_workloads()
        .par_iter()
        .with_min_len(least_per_thread)
        .map(|own| Draft::new(state, own, &supplies[own.namespace]));
    if !state.is_change() && state.nodes.is_none() {
        return drafts.map(|draft| draft.map(Draft::finish)).collect();
    }

    let mut drafts: Vec<_> = drafts.collect();
    search_further(state, &mut drafts);
    if state.is_change() {
        play_together(state, &mut drafts);
    }

    drafts
        .into_par_iter()
        .with_min_len(32)
        .map(|draft| draft.map(Draft::finish))
        .collect()
}

/// Shares the target's steps evenly among the stalls that a brief search left open, so that many
/// hard ones cost no more than a few.
fn search_further(state: &SteadyState, drafts: &mut [Option<Draft>]) {
    let mut open: Vec<_> = drafts
        .iter_mut()
        .flatten()
        .filter(|draft| draft.may_gain_from_search())
        .collect();
    let share = state.target.scope.search_steps() / open.len().max(1);
    if state.nodes.is_none() || share <= BRIEF_SEARCH {
        return;
    }

    open.par_iter_mut().for_each(|draft| {
        if let Some(rollout) = &mut draft.rollout {
            rollout.search_steps = share.min(limits::SEARCH_STEPS);
            draft.result.outcome = outcome_alone(rollout);
        }
    });
}

fn outcome_alone<'a>(rollout: &SingleRollout<'_, 'a>) -> Outcome<'a> {
    if rollout.own.is_long_running() {
        sizes::analyse(rollout)
    } else {
        jobs::analyse(rollout)
    }
}

/// Rollouts compete if they share a quota or the nodes.
fn play_together<'a>(state: &SteadyState<'a>, drafts: &mut [Option<Draft<'_, 'a>>]) {
    let mut rivals: Vec<_> = drafts
        .iter_mut()
        .flatten()
        .filter_map(Draft::as_rival)
        .collect();

    rivals
        .par_chunk_by_mut(|one, next| {
            state.nodes.is_some() || one.rollout.own.namespace == next.rollout.own.namespace
        })
        .filter(|rivals| rivals.len() > 1)
        .for_each(|rivals| concurrent::analyse(state, rivals));

    for (victim, outcome) in displacement::find(state, &rivals) {
        if let Some(Some(draft)) = drafts.get_mut(victim.index())
            && draft.result.trace.finished()
        {
            draft.result.outcome = outcome;
        }
    }
}

/// A result whose outcome other rollouts may still change.
struct Draft<'s, 'a> {
    result: Box<RolloutResult<'a>>,
    /// It is `None` for a workload that cannot be played.
    rollout: Option<SingleRollout<'s, 'a>>,
}

impl<'s, 'a> Draft<'s, 'a> {
    fn new(
        state: &'s SteadyState<'a>,
        own: &'s WorkloadState<'a>,
        supplies: &Supplies<'a>,
    ) -> Option<Self> {
        let workload = own.workload;
        if !state.target.judges(workload.meta) || live::is_left_as_it_runs(own) {
            return None;
        }

        let mut result = Box::new(RolloutResult {
            workload,
            scenario: state.scenario,
            pod: own.pods.new.clone(),
            controller: Controller::Scale,
            moves_pods: own.template_changes || own.replicas != own.running_pods,
            outcome: Outcome {
                replicas: own.replicas,
                ..Outcome::default()
            },
            cautions: Vec::new(),
            victims: Vec::new(),
            trouble: live::trouble(state, own),
            provisioning: Provisioning::Fixed,
            startup_failures: workload
                .pod
                .map(|pod| readiness::startup_failures(pod, supplies))
                .unwrap_or_default(),
            immutable_change: own
                .previous
                .and_then(|previous| model::immutable_change(previous.meta, workload.meta)),
            unknown: unknown_value(state, own),
            doubt: None,
            ledger: Arc::clone(&state.ledgers[own.namespace]),
            usage: IdVec::default(),
            peak_pods: None,
            most_pods: 0,
            duration: None,
        });
        if result.pod.is_none() || result.immutable_change.is_some() || result.unknown.is_some() {
            result.usage = quota_usage::at_rest(&result.ledger);
            weigh_doubts(&mut result, own, state);
            return Some(Self {
                result,
                rollout: None,
            });
        }

        let mut rollout = SingleRollout::new(state, own);
        rollout.becomes_ready = result.startup_failures.is_empty() || !workload.rolls();
        result.outcome = outcome_alone(&rollout);

        Some(Self {
            result,
            rollout: Some(rollout),
        })
    }

    /// A stall at some sizes may prove to be one at all of them.
    fn may_gain_from_search(&self) -> bool {
        matches!(
            self.result.uncertainty,
            Some(Uncertainty::SearchLimit | Uncertainty::Sizes(_))
        )
    }

    /// Only a workload that creates or deletes pods in this change has a part in the contest.
    fn as_rival(&mut self) -> Option<Rival<'_, 'a>> {
        let rollout = self.rollout.as_ref()?;

        if rollout.own.is_long_running() && self.result.moves_pods {
            Some(Rival {
                rollout,
                outcome: &mut self.result.outcome,
            })
        } else {
            None
        }
    }

    /// Adds all that follows from the outcome.
    fn finish(self) -> Box<RolloutResult<'a>> {
        let mut result = self.result;
        let Some(mut rollout) = self.rollout else {
            return result;
        };

        if result.is_certain_stall() {
            result.outcome.uncertainty =
                races::doubt(&mut rollout, &result.outcome).map(Uncertainty::Race);
        }
        if matches!(result.trace.stall, Some(Blocker::Refused))
            && rollout.own.is_admitted(Revision::New)
        {
            // It is a pod below a StatefulSet's partition that is refused.
            result.pod = rollout.own.added_old_pod.clone();
        }
        result.victims = victims(&result.outcome, rollout.state);
        live::weigh(&mut result, &rollout);
        weigh_doubts(&mut result, rollout.own, rollout.state);

        let measured = quota_usage::measure(&rollout, &result.outcome);
        result.usage = measured.usage;
        result.peak_pods = Some(measured.peak_pods);
        result.most_pods = measured.most_pods;
        result.controller = rollout.controller(result.replicas);

        let ByRevision {
            old: Some(old),
            new: Some(new),
        } = &rollout.own.pods
        else {
            return result;
        };
        result.cautions = cautions::find(&rollout, ByRevision { old, new }, result.replicas);
        if result.is_held_by_pause() {
            weigh_doubts(&mut result, rollout.own, rollout.state);
        }
        if !result.workload.rolls() {
            return result;
        }

        if result.trace.finished() {
            let pods = ByRevision {
                old: old.spec,
                new: new.spec,
            };
            let duration = RolloutDuration::new(
                result.workload,
                pods,
                result.trace.waits,
                rollout.state.target.settings,
            );
            let spare_pods = rollout
                .ledger()
                .account_before()
                .admissible(&rollout.own.costs.new, result.replicas);
            result.duration = Some(
                if result.controller.waits_for_termination() || !result.replaces_pods() {
                    duration
                } else {
                    duration.with_room_for(spare_pods, result.replicas)
                },
            );
        }

        // A ceiling that is not filled in may be too low, but it cannot lift a stall.
        if !result.is_certain_stall() {
            result.unknown = new
                .namespace
                .quotas
                .iter()
                .find_map(|quota| quota.placeholder);
        }

        result
    }
}

/// Pods below the default priority are there to be preempted, as an autoscaler's placeholders are.
fn victims<'a>(outcome: &Outcome<'a>, state: &SteadyState<'a>) -> Vec<&'a Workload<'a>> {
    let displaced = outcome.trace.displaced.iter();
    displaced
        .map(|displaced| &state.workloads[displaced.workload])
        .filter(|victim| {
            victim
                .pods
                .old
                .as_ref()
                .is_some_and(|pod| pod.priority.value >= Some(0))
        })
        .map(|victim| victim.workload)
        .collect()
}

fn weigh_doubts<'a>(
    result: &mut RolloutResult<'a>,
    own: &WorkloadState<'a>,
    state: &SteadyState<'a>,
) {
    if result.verdict() < Verdict::Stuck {
        return;
    }

    let grounds = grounds::of(result, own, state);
    if let Some(doubt) = state.target.doubt_on(Some(result.workload.meta), grounds) {
        result.put_in_doubt(doubt);
    }
}

/// A placeholder without which the workload cannot be played.
fn unknown_value<'a>(state: &SteadyState<'a>, own: &WorkloadState<'a>) -> Option<YamlNode<'a>> {
    let mut unknown = own.workload.unknown;

    if state.nodes.is_some()
        && let Some(pod) = own.workload.pod
    {
        unknown = unknown.or(pod.node_placeholder);
    }

    let namespace = &state.target.desired.namespaces[own.namespace];
    unknown.or_else(|| {
        namespace
            .limit_ranges
            .iter()
            .find_map(|range| range.placeholder)
    })
}
