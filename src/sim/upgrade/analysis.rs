//! Decides what the runs of an upgrade prove.

use std::cell::Cell;
use std::ops::ControlFlow;

use super::driver::Driver;
use super::ending::{Ending, WorstSeen};
use super::plan::{Replacement, UpgradePlan};
use super::setup::Setup;
use crate::admission::Assumptions;
use crate::doubt::Doubt;
use crate::model::Effort;
use crate::sim::steady_state::WorkloadState;

use crate::limits;
use crate::model::{self, Provisioning, Side, Target, Workload};
use crate::sim::disruption::Drain;
use crate::sim::engine::{Exploration, Search};

use crate::sim::scenario::Scenario;
use crate::sim::steady_state::SteadyState;
use crate::sim::verdict::Verdict;

/// With more pods than this, a search could not end within its steps.
const SEARCHABLE_PODS: u32 = 100;

pub struct Upgrade<'a> {
    pub verdict: Verdict,
    /// It would be stuck, but that rests on this.
    pub doubt: Option<&'a Doubt>,
    pub is_loss: bool,
    pub nodes: usize,
    /// Whether every placement was tried.
    pub is_exhaustive: bool,
    /// A run that fails if any does.
    pub ending: Ending<'a>,
    /// Each workload that has pods to move, with the fewest that serve in the worst run.
    pub fewest_serving: Vec<(&'a Workload<'a>, u32)>,
    /// Whether some run leaves an evicted pod without a node, if only for a while.
    pub has_pending_pods: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    Verdict,
    /// One run that fails is enough to drop a remedy, and the search is brief.
    Remedy,
    /// No two states are merged. Tests hold the search to this.
    Enumeration,
}

#[derive(Default)]
struct Runs<'a> {
    finished: Option<Ending<'a>>,
    failed: Option<Ending<'a>>,
    is_exhaustive: bool,
    worst: WorstSeen,
}

impl<'a> Runs<'a> {
    fn of(
        setup: &Setup<'_, 'a>,
        plan: &UpgradePlan,

        purpose: Purpose,
        on_drained: &dyn Fn(),
    ) -> Self {
        let worst = WorstSeen {
            fewest: setup.state.workloads.map(|_| Cell::new(u32::MAX)),
            ..WorstSeen::default()
        };
        let mut runs = Self::default();
        let mut add = |ending: Ending<'a>| {
            let has_failed = if plan.is_loss {
                !ending.absentees.is_empty()
            } else {
                ending.hang.is_some()
            };
            if has_failed {
                runs.failed.get_or_insert(ending);
            } else {
                runs.finished.get_or_insert(ending);
            }
            has_failed
        };

        let mut likely = Driver::new(setup, Exploration::Likely, &worst);
        likely.explains_absentees = purpose != Purpose::Remedy;
        let likely_fails = likely.run(plan, on_drained).is_ok_and(&mut add);

        let pods = setup
            .state
            .workloads
            .iter()
            .filter(|own| !own.is_daemon_set())
            .fold(0_u32, |sum, own| sum.saturating_add(own.running_pods));
        let is_settled = likely_fails && purpose == Purpose::Remedy;
        let is_exhaustive = pods <= SEARCHABLE_PODS
            && !is_settled
            && Search::explore(
                limits::SEARCH_STEPS / if purpose == Purpose::Remedy { 10 } else { 2 },
                |search| {
                    let mut driver = Driver::new(setup, Exploration::Exhaustive(search), &worst);
                    driver.merges_states = purpose != Purpose::Enumeration;
                    let has_failed = add(driver.run(plan, &|| {})?);
                    Ok(if has_failed && purpose == Purpose::Remedy {
                        ControlFlow::Break(())
                    } else {
                        ControlFlow::Continue(())
                    })
                },
            );
        Self {
            is_exhaustive,
            worst,
            ..runs
        }
    }

    fn verdict(&self, setup: &Setup) -> Verdict {
        match (&self.failed, &self.finished) {
            (None, _) => Verdict::Completes,
            (Some(ending), None) if is_certain(setup, ending, self) => Verdict::Stuck,
            _ => Verdict::AtRisk,
        }
    }
}

/// A hang rests on the workload that cannot be evicted and on its budgets. A loss rests on the first
/// workload whose pods stay away.
fn doubt_on_failure<'a>(state: &SteadyState<'a>, ending: &Ending<'a>) -> Option<&'a Doubt> {
    match &ending.hang {
        Some(hang) => {
            let budgets = hang.budgets.iter().map(|status| status.budget.meta.yaml);
            state.target.doubt_on(Some(hang.workload.meta), budgets)
        }
        None => {
            let absentee = ending.absentees.first()?;
            state.target.doubt_on(Some(absentee.workload.meta), [])
        }
    }
}

/// Gives `None` for a target with no nodes. `on_drained` follows the likely run, node by node.
pub fn play_upgrade<'a>(
    target: &'a Target<'a>,
    plan: &UpgradePlan,
    replacements: &[Replacement],
    on_drained: &dyn Fn(),
) -> Option<Upgrade<'a>> {
    let state = SteadyState::new(target, Scenario::NextRollout, Assumptions::Likely);
    let setup = Setup::new(&state, state.nodes.as_ref()?, replacements);
    let purpose = match target.scope.effort {
        Effort::Thorough => Purpose::Verdict,
        Effort::Brief => Purpose::Remedy,
    };
    let runs = Runs::of(&setup, plan, purpose, on_drained);

    let mut verdict = runs.verdict(&setup);
    let ending = runs.failed.or(runs.finished)?;

    let mut doubt = None;
    if verdict == Verdict::Stuck {
        doubt = doubt_on_failure(&state, &ending).or_else(|| {
            let neighbour = state.doubt_near("")?;
            let least = SteadyState::new(target, Scenario::NextRollout, Assumptions::NoPodsInDoubt);
            let setup = Setup::new(&least, least.nodes.as_ref()?, replacements);

            match Runs::of(&setup, plan, purpose, &|| {}).verdict(&setup) {
                Verdict::Stuck => None,
                _ => Some(neighbour),
            }
        });
    }
    if doubt.is_some()
        || (verdict == Verdict::Stuck && is_within_margin(target, plan, replacements, purpose))
    {
        verdict = Verdict::AtRisk;
    }

    let moved = state
        .workloads
        .iter()
        .filter(|own| !own.is_daemon_set() && own.running_pods > 0);

    Some(Upgrade {
        verdict,
        doubt,
        is_loss: plan.is_loss,
        nodes: replacements.len(),
        is_exhaustive: runs.is_exhaustive,
        has_pending_pods: runs.worst.has_pending_pods.get(),
        fewest_serving: moved
            .map(|own| (own.workload, runs.worst.fewest[own.id].get()))
            .collect(),
        ending,
    })
}

/// Whether nodes at the top of their estimated sizes might let the upgrade finish.
fn is_within_margin<'a>(
    target: &'a Target<'a>,
    plan: &UpgradePlan,
    replacements: &[Replacement],
    purpose: Purpose,
) -> bool {
    if target.desired.largest_nodes.is_none() {
        return false;
    }

    let state = SteadyState::new(target, Scenario::NextRollout, Assumptions::LargestNodes);
    state.nodes.as_ref().is_some_and(|nodes| {
        let setup = Setup::new(&state, nodes, replacements);
        Runs::of(&setup, plan, purpose, &|| {}).verdict(&setup) != Verdict::Stuck
    })
}

/// The driver plays neither preemption by unknown classes, nor nodes that are made on demand, nor
/// an autoscaler's other sizes. A workload that is only a fact may be exempt from admission.
fn is_certain(setup: &Setup, ending: &Ending, runs: &Runs) -> bool {
    let state = setup.state;
    if let Some(hang) = &ending.hang {
        let own = &state.workloads[hang.id];
        let is_always_blocked = hang.budgets.len() > 1
            || hang
                .budgets
                .iter()
                .any(|status| status.drain == Drain::Blocked);
        if is_always_blocked
            && own
                .live_nodes
                .contains(&setup.nodes.scheduler.nodes[hang.node].name)
        {
            return true;
        }

        // While a StatefulSet's later pods wait for their turn, the pods of the next eviction can
        // take their room.
        let may_overtake = runs
            .worst
            .staggered
            .borrow()
            .iter()
            .any(|&set| set != hang.id)
            && ending
                .absentee_of(own.workload)
                .and_then(|absentee| absentee.error.as_ref())
                .is_some_and(|error| !error.insufficient.is_empty());
        if !is_always_blocked && (own.workload.autoscaler.is_some() || may_overtake) {
            return false;
        }
    }

    let pods = || {
        state
            .workloads
            .iter()
            .filter_map(|own| Some((own.workload, own.pods.new.as_ref()?)))
    };
    let mut absent = pods().filter(|(workload, _)| ending.absentee_of(workload).is_some());
    let may_be_exempt =
        |own: &WorkloadState| own.is_refused_today && ending.absentee_of(own.workload).is_some();

    runs.is_exhaustive
        && !state.workloads.iter().any(may_be_exempt)
        && !absent.any(|(_, pod)| {
            let provisioning = model::provisioning(
                &state.target.desired,
                state.on_demand,
                pod.node_rules(),
                |resource| pod.total(Side::Request, resource),
            );
            matches!(provisioning, Provisioning::MayCome(_))
                || pod.assumed_mesh.is_some()
                || pods().any(|(_, other)| {
                    pod.priority.value.and(other.priority.value).is_none()
                        && pod.priority.may_displace(&other.priority)
                })
        })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::ids::Id;
    use crate::model::NodeId;
    use crate::testing::{Example, Manifest, object};

    /// Each size has a workload's replicas, its cpu and its budget's `minAvailable`.
    fn two_nodes(sizes: &[(u32, u32, u32)], node_cpu: u32) -> Example {
        let mut objects = Vec::new();
        for (name, &(replicas, cpu, least)) in ["web", "api"].into_iter().zip(sizes) {
            let selector = format!("{{matchLabels: {{app: {name}}}}}");
            let spec = format!("spec: {{minAvailable: {least}, selector: {selector}}}");
            objects.push(Manifest::deployment(name, replicas, cpu * 1000).text());
            objects.push(object("policy/v1", "PodDisruptionBudget", name, &spec));
        }

        // The pool's spare nodes stand for the replacements.
        let objects: Vec<_> = objects.iter().map(String::as_str).collect();
        Example::of(&objects).on(&format!("cpu={node_cpu},memory=64Gi,count=2,max=4"))
    }

    /// All that a verdict and a finding take from the runs.
    fn endings(example: &Example, plan: &UpgradePlan, purpose: Purpose) -> ([bool; 3], Vec<u32>) {
        let replacements = [0, 1].map(|old| Replacement {
            old: NodeId::new(old),
            new: NodeId::new(old + 2),
        });

        example.with_target(|target| {
            let state = SteadyState::new(target, Scenario::NextRollout, Assumptions::Likely);
            let setup = Setup::new(&state, state.nodes.as_ref().unwrap(), &replacements);
            let runs = Runs::of(&setup, plan, purpose, &|| {});
            (
                [
                    runs.is_exhaustive,
                    runs.finished.is_some(),
                    runs.failed.is_some(),
                ],
                runs.worst.fewest.iter().map(Cell::get).collect(),
            )
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 48,
            rng_seed: RngSeed::Fixed(17),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn the_search_agrees_with_a_plain_enumeration(
            sizes in proptest::collection::vec((1..=2_u32, 1..=2_u32, 0..=2_u32), 1..=2),
            node_cpu in 2..=4_u32,
            surge in 0..=1_usize,
            parallel in 1..=2_usize,
        ) {
            let example = two_nodes(&sizes, node_cpu);
            let plan = UpgradePlan { surge, parallel, selector: Vec::new(), is_loss: false };

            prop_assert_eq!(
                endings(&example, &plan, Purpose::Verdict),
                endings(&example, &plan, Purpose::Enumeration)
            );
        }
    }
}
