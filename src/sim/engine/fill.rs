//! Creates and schedules the pods that the controllers want.

use super::exploration::Choice;
use super::search::Pruned;
use super::state::{Engine, Limits, RolloutId, state_hash};
use crate::model::NodeId;
use crate::sim::controller::Controller;
use crate::sim::ids::Revision;
use crate::sim::scheduler::NodePhase;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Moment {
    WhileOldPodsTerminate,
    AfterTermination,
}

/// One set of pods of one rollout.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct SetRef {
    pub rollout: RolloutId,
    pub revision: Revision,
}

impl Engine<'_, '_, '_> {
    /// Creates and schedules every pod that is wanted and can be.
    pub fn fill(&mut self, moment: Moment) -> Result<(), Pruned> {
        if self.exploration.is_exhaustive() {
            let mut sets = Vec::new();
            for &rollout in self
                .unfinished
                .iter()
                .filter(|&&rollout| self.may_create(rollout, moment))
            {
                sets.extend(Revision::BOTH.map(|revision| SetRef { rollout, revision }));
            }
            self.create_in_any_order(&sets)?;
            return self.schedule_in_any_order(sets);
        }

        for turn in 0..self.unfinished.len() {
            for revision in Revision::BOTH {
                let set = SetRef {
                    rollout: self.unfinished[turn],
                    revision,
                };
                if self.may_create(set.rollout, moment) {
                    self.create(set, self.most_at_once(set));
                }
                self.schedule_all(set)?;
            }
        }
        Ok(())
    }

    fn may_create(&self, rollout: RolloutId, moment: Moment) -> bool {
        moment == Moment::AfterTermination || !self.rollouts[rollout].awaits_termination()
    }

    /// A run that looks for the least room creates no old pod that will go again, and one new pod
    /// at a time while old ones are left.
    fn most_at_once(&self, set: SetRef) -> u32 {
        if self.limits != Limits::Least {
            return u32::MAX;
        }

        let rollout = &self.rollouts[set.rollout];
        let is_replacing =
            rollout.sets.old.counts.active() > 0 && rollout.controller != Controller::Scale;
        match set.revision {
            Revision::Old if rollout.old_pods_kept() == 0 => 0,
            Revision::New if is_replacing => 1,
            _ => u32::MAX,
        }
    }

    /// Where sets compete for quota, any of them may get the next pod.
    fn create_in_any_order(&mut self, sets: &[SetRef]) -> Result<(), Pruned> {
        loop {
            let able: Vec<_> = sets
                .iter()
                .copied()
                .filter(|&set| self.admissible(set) > 0)
                .collect();

            if able.len() < 2 || self.all_fit_the_quota(&able) {
                for set in able {
                    self.create(set, u32::MAX);
                }
                return Ok(());
            }
            if let Some(set) = self.choose(Choice::SetToAdmit, &able)? {
                self.create(set, 1);
            }
        }
    }

    fn all_fit_the_quota(&self, sets: &[SetRef]) -> bool {
        let mut accounts = self.cluster.accounts.clone();

        for set in sets {
            let pods = &self.rollouts[set.rollout].sets[set.revision];
            let account = &mut accounts[pods.account];
            let missing = pods.counts.missing();

            if account.admissible(pods.cost, missing) < missing {
                return false;
            }
            account.used.charge(pods.cost, missing);
        }
        true
    }

    /// Where sets compete for nodes, any of them may have its pod scheduled next.
    fn schedule_in_any_order(&mut self, mut waiting: Vec<SetRef>) -> Result<(), Pruned> {
        loop {
            waiting.retain(|set| self.rollouts[set.rollout].sets[set.revision].counts.pending > 0);

            let next = if self.cluster.nodes.is_some() {
                let ids: Vec<_> = waiting
                    .iter()
                    .map(|set| self.rollouts[set.rollout].sets[set.revision].id)
                    .collect();
                self.choose(Choice::SetToSchedule(&ids), &waiting)?
            } else {
                waiting.first().copied()
            };
            let Some(set) = next else {
                return Ok(());
            };

            if !self.schedule(set, NodePhase::Running)? {
                waiting.retain(|&other| other != set);
            }
        }
    }

    fn admissible(&self, set: SetRef) -> u32 {
        let pods = &self.rollouts[set.rollout].sets[set.revision];

        match self.limits {
            Limits::Enforced => self.cluster.admissible(pods),
            Limits::Ignored | Limits::Least => pods.counts.missing(),
        }
    }

    /// Creates as many of a set's missing pods as are admitted, up to `most`.
    pub fn create(&mut self, set: SetRef, most: u32) {
        let count = self.admissible(set).min(most);
        if count == 0 {
            return;
        }

        let rollout = &mut self.rollouts[set.rollout];
        self.cluster.create(&mut rollout.sets[set.revision], count);
        rollout.note_peak_usage(
            &self.cluster.accounts[rollout.account()],
            rollout.sets[set.revision].cost,
        );
    }

    /// Schedules every pending pod of a set that fits on a running node.
    pub fn schedule_all(&mut self, set: SetRef) -> Result<(), Pruned> {
        while self.schedule(set, NodePhase::Running)? {}
        Ok(())
    }

    /// Schedules one pending pod, or all of them where no nodes are described. Says whether it did.
    fn schedule(&mut self, set: SetRef, phase: NodePhase) -> Result<bool, Pruned> {
        if self.rollouts[set.rollout].sets[set.revision].counts.pending == 0 {
            return Ok(false);
        }
        let Some(scheduler) = self.cluster.nodes.as_ref().map(|nodes| nodes.scheduler) else {
            return Ok(self.schedule_without_nodes(set));
        };
        let Some(node) = self.node_for(set, phase)? else {
            return Ok(false);
        };

        let rollout = &mut self.rollouts[set.rollout];
        if phase == NodePhase::Spare {
            let waits = &mut rollout.trace.waits;
            waits.longest_scale_up = waits
                .longest_scale_up
                .max(scheduler.nodes[node].scale_up.unwrap_or_default());
        }
        self.cluster.bind(&mut rollout.sets[set.revision], node);
        rollout.vacated = None;
        Ok(true)
    }

    fn schedule_without_nodes(&mut self, set: SetRef) -> bool {
        let rollout = &mut self.rollouts[set.rollout];
        let is_one_at_a_time = rollout.exclusion.is_some() && self.limits == Limits::Enforced;
        if is_one_at_a_time && rollout.occupies_a_node() {
            return false;
        }

        let pods = &mut rollout.sets[set.revision];
        pods.start(if is_one_at_a_time {
            1
        } else {
            pods.counts.pending
        });
        true
    }

    fn node_for(&mut self, set: SetRef, phase: NodePhase) -> Result<Option<NodeId>, Pruned> {
        let Some(nodes) = &mut self.cluster.nodes else {
            return Ok(None);
        };
        let rollout = &self.rollouts[set.rollout];
        let id = rollout.sets[set.revision].id;
        let pod = nodes.pre_filter(id).succeeding(rollout.vacated);
        let tied_to = rollout.next_daemon_node().or(rollout.vacated);

        let node = match rollout.next_daemon_node() {
            Some(node) if phase == NodePhase::Running && nodes.is_feasible(&pod, node) => {
                Some(node)
            }
            Some(_) => None,
            None => self.exploration.choose_node(nodes, &pod, phase, || {
                state_hash(Choice::NodeToBind(id), &self.rollouts)
            })?,
        };

        if node.is_none() && phase == NodePhase::Running {
            return self.preempt(id, tied_to, set.rollout);
        }
        Ok(node)
    }

    /// The cluster autoscaler adds nodes for the new pods that are still pending. Gives their
    /// number.
    pub fn scale_up(&mut self, id: RolloutId) -> Result<u32, Pruned> {
        let rollout = &self.rollouts[id];
        if self.cluster.nodes.is_none() || rollout.sets.new.counts.pending == 0 {
            return Ok(0);
        }

        // The cause must be taken before any node is added.
        let first_cause = match rollout.trace.scale_up_cause {
            None => Some(rollout.fit_error(Revision::New, &self.cluster)),
            Some(_) => None,
        };

        let set = SetRef {
            rollout: id,
            revision: Revision::New,
        };
        let mut added = 0;
        while self.schedule(set, NodePhase::Spare)? {
            added += 1;
            self.schedule_all(set)?;
        }

        if added > 0 {
            let trace = &mut self.rollouts[id].trace;
            trace.scale_up_cause = trace.scale_up_cause.take().or(first_cause);
            trace.waits.scale_ups += 1;
            trace.waits.scale_up_time += trace.waits.longest_scale_up;
        }
        Ok(added)
    }
}
