//! A pod that fits on no node takes the room of lower ones, which then look for room of their own.

use rustc_hash::FxHashSet;

use super::exploration::Choice;
use super::search::Pruned;
use super::state::{Engine, RolloutId, Victim, state_hash};
use super::trace::Displaced;
use crate::model::NodeId;
use crate::sim::ids::PodSetId;
use crate::sim::scheduler::NodePhase;

impl Engine<'_, '_, '_> {
    /// Evicts what is in the way of one pod, and gives the node that is then free for it. `from` is
    /// the node that the pod is tied to, by its volumes or as a DaemonSet's.
    ///
    /// It waits for terminating pods. Whatever their room would have spared gets that room anyway.
    pub fn preempt(
        &mut self,
        set: PodSetId,
        from: Option<NodeId>,
        by: RolloutId,
    ) -> Result<Option<NodeId>, Pruned> {
        let Some(nodes) = self
            .cluster
            .nodes
            .as_ref()
            .filter(|nodes| !nodes.has_terminating_pods())
        else {
            return Ok(None);
        };

        let is_allowed = |node| from.is_none_or(|from| nodes.scheduler.may_move(set, from, node));
        let mut candidates = nodes.preemption_candidates(set, is_allowed);
        let mut seen = FxHashSet::default();
        candidates.retain(|one| seen.insert((nodes.signature(one.node), one.victims.clone())));

        let positions = Vec::from_iter(0..candidates.len());
        let Some(chosen) = self.choose(Choice::Victims(set), &positions)? else {
            return Ok(None);
        };
        let node = candidates[chosen].node;
        for &set in &candidates[chosen].victims {
            self.evict(Victim { set, node, by });
        }
        Ok(Some(node))
    }

    /// The controller of a workload that is rolling sees its pod go, and decides for itself.
    fn evict(&mut self, victim: Victim) {
        if let Some(nodes) = &mut self.cluster.nodes {
            nodes.remove(victim.set, victim.node);
        }

        let revision = victim.set.revision();
        let owner = self.unfinished.iter().chain(&self.held).find(|&&id| {
            self.rollouts[id].sets[revision].id == victim.set
                && self.rollouts[id].daemon_nodes.is_none()
        });
        match owner {
            Some(&id) => self.cluster.forget(&mut self.rollouts[id].sets[revision]),
            None => self.victims.push(victim),
        }
    }

    /// Gives a node to the successor of each victim that can have one.
    pub fn reschedule_victims(&mut self) -> Result<(), Pruned> {
        let mut left = Vec::new();

        while let Some(victim) = self.victims.pop() {
            match (self.node_for_successor(victim)?, &mut self.cluster.nodes) {
                (Some(node), Some(nodes)) => nodes.bind(victim.set, node),
                _ => left.push(victim),
            }
        }
        self.victims = left;
        Ok(())
    }

    fn node_for_successor(&mut self, victim: Victim) -> Result<Option<NodeId>, Pruned> {
        for phase in [NodePhase::Running, NodePhase::Spare] {
            let Some(nodes) = &mut self.cluster.nodes else {
                break;
            };
            let pod = nodes.pre_filter(victim.set).succeeding(Some(victim.node));

            let mut node = if nodes.scheduler.constraints[victim.set].is_daemon {
                nodes.is_feasible(&pod, victim.node).then_some(victim.node)
            } else {
                self.exploration.choose_node(nodes, &pod, phase, || {
                    state_hash(Choice::NodeToBind(victim.set), &self.rollouts)
                })?
            };
            if node.is_none() && phase == NodePhase::Running {
                node = self.preempt(victim.set, Some(victim.node), victim.by)?;
            }
            if node.is_some() {
                return Ok(node);
            }
        }
        Ok(None)
    }

    /// Writes the victims that are still without a node into the trace of the rollout that caused it.
    pub fn note_victims(&mut self) {
        let Some(nodes) = &self.cluster.nodes else {
            return;
        };

        for &Victim { set, node, by } in &self.victims {
            let displaced = &mut self.rollouts[by].trace.displaced;
            if displaced
                .iter()
                .all(|known| known.workload != set.workload())
            {
                let own_node = nodes.scheduler.constraints[set].is_daemon.then_some(node);
                let pod = nodes.pre_filter(set).succeeding(Some(node));
                displaced.push(Displaced {
                    workload: set.workload(),
                    pods_left: nodes.pod_count(set),
                    error: nodes.fit_error_among(&pod, &nodes.nodes_to_explain(own_node)),
                });
            }
        }
    }
}
