//! Shortcuts that settle a rollout on nodes without a search.
//!
//! Each errs only towards "cannot tell", which leaves the question to the search.

use super::placement_problem::PlacementProblem;
use crate::model::NodeId;
use crate::sim::engine::{self, Limits, RolloutState};
use crate::sim::ids::{ByRevision, PodSetId, ResourceId};
use crate::sim::quota::{Account, RowAmounts};
use crate::sim::scheduler::{Placement, Units, WantedPods};

/// Whether every placement of a rollout's own pods ends alike, so that one trace stands for all.
///
/// That holds if old and new pods are the same size, may use the same nodes, and keep apart in the
/// same single topology or not at all. Each node or domain then has a fixed number of slots, and
/// any pod takes one of them wherever it goes. A DaemonSet's pods have no choice of node.
pub fn is_indifferent(problem: &PlacementProblem, rollout: &RolloutState) -> bool {
    if rollout.daemon_nodes.is_some() {
        return true;
    }

    let sets = ByRevision::from_fn(|revision| rollout.sets[revision].id);
    let old = &problem.scheduler.constraints[sets.old];
    let new = &problem.scheduler.constraints[sets.new];
    if old.request != new.request
        || old.priority != new.priority
        || rollout.follows_volumes
        || old.access != new.access
        || old.counts_pods()
        || new.counts_pods()
    {
        return false;
    }

    let apart_in = old.repelled_in(sets.old);
    apart_in.len() <= 1
        && apart_in == new.repelled_in(sets.old)
        && apart_in == new.repelled_in(sets.new)
}

/// Whether a new pod finds a node in every placement, so that none stalls.
///
/// A node turns the pod away only once some resource has less left than the pod asks for, and it
/// takes a known amount to get it there. All pods together, with both revisions at full size, can
/// do that to only so many nodes. If more nodes than that are usable, one is always left. A
/// DaemonSet needs all of them to be left.
pub fn is_ample(
    problem: &PlacementProblem,
    rollout: &RolloutState,
    neighbours: &[WantedPods],
) -> bool {
    let constraints = &problem.scheduler.constraints;
    let ByRevision { old, new } = &rollout.sets;
    let request = &constraints[new.id].request;
    if !constraints[new.id].is_plain() || rollout.follows_volumes {
        return false;
    }

    let placement = Placement::on(problem.scheduler, problem.layout);
    let usable: Vec<NodeId> = problem
        .scheduler
        .allowed_nodes(new.id)
        .filter(|&node| placement.is_running(node))
        .filter(|&node| {
            request
                .with_ids()
                .all(|(resource, &amount)| amount <= placement.free(node, resource))
        })
        .collect();

    let count = rollout.replicas.max(old.counts.ready);
    let own_pods = [
        WantedPods { set: old.id, count },
        WantedPods { set: new.id, count },
    ];

    let mut fillable_nodes = 0;
    for resource in constraints[new.id].requested() {
        let demand: i128 = neighbours
            .iter()
            .chain(&own_pods)
            .map(|pods| {
                i128::from(constraints[pods.set].request[resource]) * i128::from(pods.count)
            })
            .sum();
        let least_to_fill = usable
            .iter()
            .map(|&node| placement.free(node, resource) - request[resource] + 1)
            .min()
            .unwrap_or(1);
        fillable_nodes += demand / i128::from(least_to_fill);
    }

    match rollout.daemon_nodes {
        Some(_) => fillable_nodes < 1,
        None => fillable_nodes < usable.len() as i128,
    }
}

/// One way to count room: in whole multiples of a size of one resource.
#[derive(Clone, Copy)]
struct Measure {
    resource: ResourceId,
    size: Units,
}

/// Whether the rollout stalls even if the nodes that it may use were one, so that no placement
/// finishes.
///
/// Whatever fits on the nodes also fits in their sum, so the sum is played as a quota. Each
/// resource is counted twice: as it is, and in slots the size of the new pod. A node of 7Gi has one
/// slot for a pod of 4Gi, and a pod of 9Gi takes at least two from whichever node it is on. Pods
/// that might be on other nodes are not charged at all.
pub fn exceeds_capacity(
    problem: &PlacementProblem,
    rollout: &RolloutState,
    neighbours: &[WantedPods],
) -> bool {
    if rollout.daemon_nodes.is_some() || problem.allows_pending_old_pods {
        return false;
    }

    let scheduler = problem.scheduler;
    let new = &scheduler.constraints[rollout.sets.new.id];
    let usable: Vec<NodeId> = scheduler.allowed_nodes(rollout.sets.new.id).collect();
    let measures: Vec<Measure> = new
        .requested()
        .flat_map(|resource| [1, new.request[resource]].map(|size| Measure { resource, size }))
        .collect();

    // The rollout's own pods are charged below, even those whose nodes are known.
    let mut placement = problem.given_placement();
    placement.shrink(rollout.sets.old.id, 0);

    // Pods that may be preempted are not charged either. The sum cannot show that of the old ones.
    let outranked = scheduler.outranked_by(rollout.sets.new.id);
    if outranked.contains(&rollout.sets.old.id) {
        return false;
    }
    outranked.iter().for_each(|&set| placement.shrink(set, 0));

    let mut ceilings = RowAmounts::filled(0, measures.len());
    for &node in &usable {
        ceilings.charge(
            &measured(&measures, |resource| placement.free(node, resource)),
            1,
        );
    }

    let cost_of = |set: PodSetId| {
        let constraints = &scheduler.constraints[set];
        let is_on_usable_nodes =
            constraints.access == new.access || usable.len() == scheduler.nodes.len();
        measured(&measures, |resource| {
            if is_on_usable_nodes {
                constraints.request[resource]
            } else {
                0
            }
        })
    };
    let costs = ByRevision::from_fn(|revision| cost_of(rollout.sets[revision].id));

    let mut account = Account {
        used: RowAmounts::filled(0, measures.len()),
        ceilings: &ceilings,
    };
    account
        .used
        .charge(&costs.old, rollout.sets.old.counts.ready);
    for pods in neighbours
        .iter()
        .filter(|pods| !outranked.contains(&pods.set))
    {
        account.used.charge(
            &cost_of(pods.set),
            pods.count.saturating_sub(placement.pod_count(pods.set)),
        );
    }
    if ceilings.ids().any(|row| account.free(row) < 0) {
        return true;
    }

    // Further old pods would only take room, so the best case has none.
    let mut merged = RolloutState {
        revision_cost: None,
        revision_refund: None,
        ..rollout.clone()
    };
    merged.sets.old.cost = &costs.old;
    merged.sets.old.is_admitted = false;
    merged.sets.new.cost = &costs.new;
    merged.sets.new.is_admitted = true;
    !engine::play_alone(merged, account, Limits::Enforced).finished()
}

fn measured(measures: &[Measure], amount_of: impl Fn(ResourceId) -> Units) -> RowAmounts {
    measures
        .iter()
        .map(|measure| i128::from(amount_of(measure.resource).max(0) / measure.size))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::admission::Assumptions;
    use crate::sim::analysis::load::NeighbourLoad;
    use crate::sim::analysis::single::SingleRollout;
    use crate::sim::enumeration::{Endings, TinyCluster};
    use crate::sim::scenario::Scenario;
    use crate::sim::steady_state::SteadyState;

    /// Holds a shortcut to what it claims, on each tiny cluster to which it applies.
    fn assert_sound(
        applies: impl Fn(&PlacementProblem, &RolloutState, &[WantedPods]) -> bool,
        claim: impl Fn(Endings) -> bool,
    ) {
        let mut applied = 0;

        for cluster in TinyCluster::samples(1000) {
            let does_apply = cluster.example().with_target(|target| {
                let state = SteadyState::new(target, Scenario::Change, Assumptions::Likely);
                let nodes = state.nodes.as_ref().unwrap();
                let single = SingleRollout::new(&state, state.workloads.first().unwrap());
                let start = single.start(cluster.replicas);
                let problem = PlacementProblem {
                    scheduler: &nodes.scheduler,
                    layout: &nodes.pinned,
                    rollouts: Vec::new(),
                    accounts: vec![single.account(&start, NeighbourLoad::AtRest)].into(),
                    absent: Vec::new(),
                    allows_pending_old_pods: false,
                };
                applies(
                    &problem,
                    &start,
                    &nodes.neighbours(|set| set == start.sets.old.id),
                )
            });

            if does_apply {
                applied += 1;
                assert!(claim(cluster.endings()), "{cluster:?}");
            }
        }

        assert!(applied >= 10, "it applied to only {applied} clusters");
    }

    #[test]
    fn ample_nodes_never_stall() {
        assert_sound(is_ample, |endings| !endings.stalls);
    }

    #[test]
    fn a_rollout_above_the_capacity_never_finishes() {
        assert_sound(exceeds_capacity, |endings| !endings.finishes);
    }

    #[test]
    fn an_indifferent_rollout_has_one_ending() {
        assert_sound(
            |problem, rollout, neighbours| {
                neighbours.is_empty() && is_indifferent(problem, rollout)
            },
            |endings| endings.finishes != endings.stalls,
        );
    }
}
