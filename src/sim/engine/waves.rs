//! The engine's main loop. In a wave the controllers move, surplus pods terminate, new pods are
//! created and scheduled, and then those become Ready.

use rustc_hash::FxHashSet;

use super::cluster::ClusterState;
use super::exploration::{Choice, Exploration, distinct_nodes};
use super::fast_forward::FastForward;
use super::fill::{Moment, SetRef};
use super::rollout::RolloutState;
use super::search::Pruned;
use super::state::{Engine, Limits, RolloutId};
use super::trace::{Blocker, Step, Trace};
use crate::ids::IdVec;
use crate::model::NodeId;
use crate::sim::controller::{Controller, PodCounts};
use crate::sim::ids::{ByRevision, Revision};
use crate::sim::quota::Account;

/// Gives one trace for each rollout, in their order.
pub fn play<'s, 'a>(
    rollouts: Vec<RolloutState<'s, 'a>>,
    cluster: ClusterState<'s, 'a>,
    limits: Limits,
    exploration: Exploration,
) -> Result<Vec<Trace<'a>>, Pruned> {
    let rollouts = IdVec::from(rollouts);
    let mut engine = Engine {
        unfinished: Vec::new(),
        held: rollouts.ids().collect(),
        rollouts,
        cluster,
        victims: Vec::new(),
        limits,
        exploration,
        wave: 0,
    };

    engine.run()?;
    Ok(engine
        .rollouts
        .into_iter()
        .map(RolloutState::into_trace)
        .collect())
}

/// Takes one likely way, which is never pruned.
pub fn play_likely<'s, 'a>(
    rollouts: Vec<RolloutState<'s, 'a>>,
    cluster: ClusterState<'s, 'a>,
    limits: Limits,
) -> Vec<Trace<'a>> {
    play(rollouts, cluster, limits, Exploration::Likely).unwrap_or_default()
}

/// With one rollout and no nodes there is nothing to choose, so this trace is the only one.
pub fn play_alone<'s, 'a>(
    rollout: RolloutState<'s, 'a>,
    account: Account<'s>,
    limits: Limits,
) -> Trace<'a> {
    let cluster = ClusterState {
        accounts: vec![account].into(),
        nodes: None,
    };
    play_likely(vec![rollout], cluster, limits)
        .pop()
        .unwrap_or_default()
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum FirstMove {
    Delete,
    Surge,
}

/// A rollout as it stood while its old pods were terminating.
struct BeforeTermination {
    rollout: RolloutId,
    new_pods_scheduled: u32,
    was_refused: bool,
}

impl Engine<'_, '_, '_> {
    fn run(&mut self) -> Result<(), Pruned> {
        self.start_those_due()?;

        let mut fast_forward = FastForward::default();
        while !self.unfinished.is_empty() || !self.held.is_empty() {
            let any_pod_moved = self.play_wave()?;
            let has_freed_quota = self.retire_finished();
            let any_pod_got_ready = self.make_ready()?;
            let any_started = self.start_those_due()?;
            if !any_pod_moved && !any_pod_got_ready && !any_started && !has_freed_quota {
                if self.held.is_empty() {
                    break;
                }

                // What waits for a rollout that stalls is still judged on its own merits.
                let held = std::mem::take(&mut self.held);
                self.start(held)?;
            }

            if let [rollout] = &mut *self.rollouts
                && self.cluster.nodes.is_none()
            {
                let account = &mut self.cluster.accounts[rollout.account()];
                self.wave += fast_forward.skip_repeats(rollout, account, self.limits);
            }
        }

        self.note_victims();
        for &id in &self.unfinished {
            let rollout = &mut self.rollouts[id];
            rollout.trace.stall = Some(
                rollout
                    .blocker(&self.cluster)
                    .unwrap_or(Blocker::NeverReady),
            );
        }
        Ok(())
    }

    /// Says whether one of them deleted its old revision, which a quota counted.
    fn retire_finished(&mut self) -> bool {
        let mut has_freed_quota = false;

        for id in self
            .unfinished
            .extract_if(.., |id| self.rollouts[*id].is_finished())
        {
            let rollout = &self.rollouts[id];
            if let Some(cost) = rollout.revision_refund {
                self.cluster.accounts[rollout.account()]
                    .used
                    .refund(cost, 1);
                has_freed_quota = true;
            }
        }
        has_freed_quota
    }

    /// Says whether there were any.
    fn start_those_due(&mut self) -> Result<bool, Pruned> {
        if self.held.is_empty() {
            return Ok(false);
        }

        let mut open = FxHashSet::default();
        if self
            .held
            .iter()
            .any(|&id| !self.rollouts[id].after.is_empty())
        {
            open.extend(
                self.unfinished
                    .iter()
                    .chain(&self.held)
                    .map(|&id| self.rollouts[id].sets.new.id),
            );
        }
        let due: Vec<_> = self
            .held
            .extract_if(.., |id| {
                self.rollouts[*id]
                    .after
                    .iter()
                    .all(|set| !open.contains(set))
            })
            .collect();

        let has_any = !due.is_empty();
        self.start(due)?;
        Ok(has_any)
    }

    /// Records the state at rest. Then a raised replica count adds pods of the old revision, before
    /// any new one.
    fn start(&mut self, starting: Vec<RolloutId>) -> Result<(), Pruned> {
        self.unfinished.extend_from_slice(&starting);

        for &id in &starting {
            let rollout = &mut self.rollouts[id];
            rollout.trace.peak_usage = self.cluster.accounts[rollout.account()].used.map(|_| 0);
            rollout.trace.fewest_serving = rollout.sets.old.counts.ready.min(rollout.replicas);
            if self.limits == Limits::Enforced {
                rollout.watch_tightest(&self.cluster);
                rollout.trace.record(rollout.step(0, &self.cluster));
            }

            let old = &mut rollout.sets.old.counts;
            old.desired = rollout
                .controller
                .scaled_old_set(rollout.replicas, old.desired);
        }

        for rollout in starting {
            if self.limits != Limits::Least
                && self.rollouts[rollout].controller != Controller::Recreate
            {
                let set = SetRef {
                    rollout,
                    revision: Revision::Old,
                };
                self.create(set, u32::MAX);
                self.schedule_all(set)?;
            }
        }
        Ok(())
    }

    /// Says whether any count of pods changed.
    fn play_wave(&mut self) -> Result<bool, Pruned> {
        self.wave += 1;
        self.exploration.spend(self.unfinished.len())?;
        let before: Vec<_> = self
            .unfinished
            .iter()
            .map(|&id| (id, self.rollouts[id].counts()))
            .collect();

        self.reconcile();
        if self.first_move()? == FirstMove::Surge {
            self.fill(Moment::WhileOldPodsTerminate)?;
        }
        for &(rollout, _) in &before {
            for revision in Revision::BOTH {
                self.delete_surplus(SetRef { rollout, revision })?;
            }
        }

        // A search lets terminating pods go at once, since whatever fits beside them also fits
        // without them.
        if !self.exploration.is_exhaustive() && self.limits == Limits::Enforced {
            self.fill(Moment::WhileOldPodsTerminate)?;
        }
        self.finish_terminations()?;

        for &(id, counts) in &before {
            self.end_wave(id, counts.new)?;
        }
        Ok(before
            .iter()
            .any(|&(id, counts)| self.rollouts[id].counts() != counts))
    }

    fn reconcile(&mut self) {
        for &id in &self.unfinished {
            let rollout = &mut self.rollouts[id];
            let account = &mut self.cluster.accounts[rollout.account()];

            if let Some(cost) = rollout.revision_cost
                && (self.limits != Limits::Enforced || account.admits_one(cost))
            {
                account.used.charge(cost, 1);
                rollout.note_peak_usage(account, cost);
                rollout.revision_cost = None;
            }
            rollout.reconcile();
        }
    }

    /// Spread and affinity count pods, so for them it matters whether the first surge pod is
    /// scheduled before an old pod is deleted.
    fn first_move(&mut self) -> Result<FirstMove, Pruned> {
        let Some(nodes) = &self.cluster.nodes else {
            return Ok(FirstMove::Delete);
        };
        let constraints = &nodes.scheduler.constraints;
        if self.wave > 1
            || !self
                .rollouts
                .iter()
                .any(|rollout| constraints[rollout.sets.new.id].counts_pods())
        {
            return Ok(FirstMove::Delete);
        }

        let chosen = self.choose(
            Choice::SurgeOrDeleteFirst,
            &[FirstMove::Delete, FirstMove::Surge],
        )?;
        Ok(chosen.unwrap_or(FirstMove::Delete))
    }

    fn delete_surplus(&mut self, set: SetRef) -> Result<(), Pruned> {
        let pods = &mut self.rollouts[set.rollout].sets[set.revision];
        let surplus = pods.counts.surplus();

        // Pods that are on no node go first, and need no choice.
        let unscheduled = if self.cluster.nodes.is_some() {
            surplus.min(pods.counts.pending)
        } else {
            surplus
        };
        pods.delete(unscheduled);

        for _ in unscheduled..surplus {
            let node = self.node_to_delete_from(set)?;
            let rollout = &mut self.rollouts[set.rollout];
            if rollout.follows_volumes && rollout.sets.new.counts.missing() > 0 {
                rollout.vacated = node;
            }

            // A DaemonSet's pod that was preempted needs no successor of its own revision now.
            let id = rollout.sets[set.revision].id;
            self.victims
                .retain(|victim| victim.set != id || Some(victim.node) != node);

            let pods = &mut self.rollouts[set.rollout].sets[set.revision];
            match node {
                Some(node) => self.cluster.delete_from(pods, node),
                None => pods.delete(1),
            }
        }
        Ok(())
    }

    fn node_to_delete_from(&mut self, set: SetRef) -> Result<Option<NodeId>, Pruned> {
        let Some(nodes) = &self.cluster.nodes else {
            return Ok(None);
        };
        let rollout = &self.rollouts[set.rollout];
        let id = rollout.sets[set.revision].id;

        // A DaemonSet's old pods are on the last of its nodes, and go from the first of those on.
        if let Some(daemon_nodes) = rollout.daemon_nodes {
            let first = daemon_nodes
                .len()
                .saturating_sub(rollout.sets.old.counts.scheduled() as usize);
            return Ok(daemon_nodes.get(first).copied());
        }
        if !self.exploration.is_exhaustive() && !rollout.deletes_in_quiet() {
            return Ok(nodes.most_crowded(id));
        }

        // As `getPodsRankedByRelatedPodsOnSameNode` has it, pods that are doubled up go first.
        let rank = |node| {
            if rollout.deletes_in_quiet() {
                nodes.pods_on(rollout.sets.old.id, node) + nodes.pods_on(rollout.sets.new.id, node)
            } else {
                0
            }
        };
        let highest = nodes.nodes_of(id).map(rank).max();
        let first_to_go = nodes
            .nodes_of(id)
            .filter(|&node| Some(rank(node)) == highest);

        let options = distinct_nodes(nodes, first_to_go);
        self.choose(Choice::NodeToDeleteFrom, &options)
    }

    /// Lets the terminating pods go, fills their room, and counts a wait for each rollout that
    /// needed it.
    fn finish_terminations(&mut self) -> Result<(), Pruned> {
        let mut may_have_waited = Vec::new();
        for &id in &self.unfinished {
            let rollout = &mut self.rollouts[id];
            let ByRevision { old, new } = rollout.counts();
            if old.terminating > 0 && self.limits == Limits::Enforced {
                may_have_waited.push(BeforeTermination {
                    rollout: id,
                    new_pods_scheduled: new.scheduled(),
                    was_refused: new.missing() > 0 && !rollout.controller.waits_for_termination(),
                });
            }

            self.cluster.release_quota(&mut rollout.sets.old);
            self.cluster.release_quota(&mut rollout.sets.new);
        }
        self.cluster.release_nodes();

        self.fill(Moment::AfterTermination)?;
        self.reschedule_victims()?;

        for before in may_have_waited {
            let rollout = &mut self.rollouts[before.rollout];
            if rollout.sets.new.counts.scheduled() > before.new_pods_scheduled {
                rollout.trace.waits.terminations += 1;
                rollout.trace.waits.refusals += u32::from(before.was_refused);
            }
        }
        Ok(())
    }

    /// Adds nodes if pods are left pending, and records where the rollout stands.
    fn end_wave(&mut self, id: RolloutId, new_before: PodCounts) -> Result<(), Pruned> {
        let nodes_added = self.scale_up(id)?;
        let rollout = &mut self.rollouts[id];
        let ByRevision { old, new } = rollout.counts();

        let trace = &mut rollout.trace;
        trace.peak_pods = trace.peak_pods.max(old.active() + new.active());
        trace.fewest_serving = trace.fewest_serving.min(old.ready + new.ready);
        if new.starting > new_before.starting {
            trace.waits.waves += 1;
        }
        if self.limits != Limits::Enforced {
            return Ok(());
        }

        if rollout.trace.delay.is_none() && new.waiting() > 0 {
            rollout.trace.delay = rollout.blocker(&self.cluster);
        }
        let step = Step {
            nodes_added,
            ..rollout.step(self.wave, &self.cluster)
        };
        if !rollout
            .trace
            .steps
            .last()
            .is_some_and(|last| last.has_same_pods_as(&step))
        {
            rollout.trace.record(step);
        }
        Ok(())
    }

    /// Makes scheduled pods Ready, and says whether there were any. A search takes one rollout's at
    /// a time, since any may be the fastest.
    fn make_ready(&mut self) -> Result<bool, Pruned> {
        let mut starting: Vec<_> = self
            .unfinished
            .iter()
            .copied()
            .filter(|&id| self.rollouts[id].has_pods_getting_ready())
            .collect();
        if self.exploration.is_exhaustive() {
            starting = Vec::from_iter(self.choose(Choice::RolloutToGetReady, &starting)?);
        }

        for &id in &starting {
            let rollout = &mut self.rollouts[id];
            rollout.sets.old.make_ready();
            if rollout.becomes_ready {
                rollout.sets.new.make_ready();
            }
        }
        Ok(!starting.is_empty())
    }
}
