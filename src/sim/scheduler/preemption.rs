//! Which pods of a lower priority the scheduler would evict for a pod that fits on no node.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::placement::{NodePhase, Placement};
use crate::model::NodeId;
use crate::sim::ids::PodSetId;

/// The scheduler stops looking once it has so many nodes, as `minCandidateNodesAbsolute` says.
const MOST_CANDIDATES: usize = 100;

#[derive(Clone, PartialEq, Eq)]
pub struct Candidate {
    pub node: NodeId,
    /// There is one entry for each pod.
    pub victims: Vec<PodSetId>,
}

impl Placement<'_, '_> {
    /// Each choice that the scheduler may make among the nodes that `is_allowed` accepts.
    ///
    /// It prefers victims that no budget protects, and then those of the lowest priority. What a
    /// budget allows at the moment is not known, so where there is one, any choice is possible.
    pub fn preemption_candidates(
        &self,
        set: PodSetId,
        is_allowed: impl Fn(NodeId) -> bool,
    ) -> Vec<Candidate> {
        let constraints = &self.scheduler.constraints;
        let mut lower_pods: BTreeMap<NodeId, Vec<PodSetId>> = BTreeMap::new();
        let mut has_budget = false;
        for other in self.scheduler.outranked_by(set) {
            for (&node, &count) in self.pods_by_node(other) {
                if self.phase(node) == NodePhase::Running && is_allowed(node) {
                    lower_pods
                        .entry(node)
                        .or_default()
                        .extend(vec![other; count as usize]);
                    has_budget |= constraints[other].has_budget;
                }
            }
        }
        if lower_pods.is_empty() {
            return Vec::new();
        }

        let mut trial = self.clone();
        let mut candidates = Vec::new();
        for (node, pods) in lower_pods {
            // Among equals the youngest goes first, and any of them may be that.
            let mut sets = pods.clone();
            sets.dedup();
            for youngest in sets {
                let mut order = pods.clone();
                order.sort_by_key(|&pod| {
                    let is_youngest = pod == youngest;
                    (
                        has_budget && is_youngest,
                        Reverse(constraints[pod].priority),
                        is_youngest,
                    )
                });

                let Some(victims) = trial.victims_on(node, set, &order) else {
                    break;
                };
                let candidate = Candidate { node, victims };
                if !candidates.contains(&candidate) {
                    candidates.push(candidate);
                }
            }
            if candidates.len() >= MOST_CANDIDATES {
                break;
            }
        }

        candidates.sort_by_key(|candidate| self.harm(candidate));
        if let Some(least) = candidates.first().map(|best| self.harm(best))
            && !has_budget
        {
            candidates.retain(|candidate| self.harm(candidate) == least);
        }
        candidates
    }

    /// Agrees with `SelectVictimsOnNode`: all the lower pods go, and then each in turn comes back
    /// if the pod still fits. The placement is left as it was.
    fn victims_on(
        &mut self,
        node: NodeId,
        set: PodSetId,
        lower: &[PodSetId],
    ) -> Option<Vec<PodSetId>> {
        let fits = |placement: &Self| placement.is_feasible(&placement.pre_filter(set), node);
        lower.iter().for_each(|&pod| self.remove(pod, node));
        let is_of_use = fits(self);

        let mut victims = Vec::new();
        for &pod in lower {
            self.bind(pod, node);
            if is_of_use && !fits(self) {
                self.remove(pod, node);
                victims.push(pod);
            }
        }

        victims.iter().for_each(|&pod| self.bind(pod, node));
        victims.sort_unstable();
        is_of_use.then_some(victims)
    }

    /// Agrees with `pickOneNodeForPreemption`: the highest priority, their sum, and their number.
    fn harm(&self, candidate: &Candidate) -> (Option<i64>, i64, usize) {
        let constraints = &self.scheduler.constraints;
        let priorities = candidate
            .victims
            .iter()
            .filter_map(|&pod| constraints[pod].priority);

        (
            priorities.clone().max(),
            priorities
                .map(|priority| priority + i64::from(i32::MAX) + 1)
                .sum(),
            candidate.victims.len(),
        )
    }
}
