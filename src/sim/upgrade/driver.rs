//! One run of an upgrade: cordon, evict as the budgets allow, let the controllers make new pods,
//! and go on.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::ending::{Absentee, Ending, Hang, NodeDrain, WorstSeen};
use super::plan::{Replacement, UpgradePlan};
use super::pods::{Pod, ReadyPods};
use super::room_log::RoomLog;
use super::setup::Setup;
use crate::ids::IdVec;
use crate::model::{NamespaceId, NodeId, Workload, WorkloadKind};
use crate::sim::duration::Estimate;
use crate::sim::engine::{Exploration, Pruned};
use crate::sim::ids::{PodSetId, Revision, WorkloadId};
use crate::sim::quota::Account;
use crate::sim::scheduler::{NodePhase, Placement, mix};

pub(super) struct Driver<'r, 's, 'a> {
    setup: &'r Setup<'s, 'a>,
    exploration: Exploration<'r>,
    worst: &'r WorstSeen,
    placement: Placement<'s, 'a>,
    accounts: IdVec<NamespaceId, Account<'s>>,
    pods_on: IdVec<NodeId, Vec<Pod>>,
    /// The nodes that take pods, with those that joined last at the end.
    open_nodes: Vec<NodeId>,
    ready: ReadyPods,
    starting: Vec<(Pod, NodeId)>,
    /// The pods that their controllers have yet to create.
    awaited: Vec<Pod>,
    pending: Vec<Pod>,
    refused: Vec<WorkloadId>,
    drains: Vec<NodeDrain<'a>>,
    /// It counts the steps of the procedure, and so tells apart equal placements at different
    /// times.
    step: usize,
    room_log: RoomLog,
    /// A sum over the placed pods and their nodes.
    placed_hash: u64,
    /// It is false only in tests, which compare the search with a plain enumeration.
    pub merges_states: bool,
    /// A remedy's trial asks which pods stay away and not why, which would take a look at every node.
    pub explains_absentees: bool,
    history: u64,
}

impl<'r, 's, 'a> Driver<'r, 's, 'a> {
    pub fn new(
        setup: &'r Setup<'s, 'a>,
        exploration: Exploration<'r>,
        worst: &'r WorstSeen,
    ) -> Self {
        let nodes = setup.nodes.scheduler.nodes;
        Self {
            setup,
            exploration,
            worst,
            placement: Placement::on(&setup.nodes.scheduler, &setup.nodes.pinned),
            accounts: setup
                .state
                .ledgers
                .ids()
                .map(|namespace| setup.state.ledgers[namespace].account_before())
                .collect(),
            pods_on: nodes.map(|_| Vec::new()),
            open_nodes: nodes.ids().filter(|&node| !nodes[node].is_spare).collect(),
            ready: ReadyPods::none(setup.state.workloads.len()),
            awaited: Vec::new(),
            starting: Vec::new(),
            pending: Vec::new(),
            refused: Vec::new(),
            drains: Vec::new(),
            step: 0,
            room_log: RoomLog::default(),
            placed_hash: 0,
            merges_states: true,
            explains_absentees: true,
            history: 0,
        }
    }

    /// `on_drained` is called once for each node that is emptied.
    pub fn run(mut self, plan: &UpgradePlan, on_drained: &dyn Fn()) -> Result<Ending<'a>, Pruned> {
        self.bring_up()?;
        let replacements = self.setup.replacements;
        if plan.is_loss {
            self.cordon(replacements);
            for &Replacement { old, .. } in replacements {
                let mut drain = NodeDrain::new(old);
                while let Some(&pod) = self.pods_on[old].last() {
                    self.evict(pod, old);
                    drain.moved.push(self.workload_of(pod));
                }
                self.drains.push(drain);
            }
            replacements
                .iter()
                .for_each(|lost| self.stop_daemons(lost.old));
            self.settle()?;
            return Ok(self.ending(None));
        }

        let (mut joined, mut gone) = (0, 0);
        for batch in replacements.chunks(plan.parallel) {
            self.join(&mut joined, plan.surge.saturating_add(gone))?;
            self.cordon(batch);
            if let Some(hang) = self.drain(batch)? {
                return Ok(self.ending(Some(hang)));
            }

            for replacement in batch {
                self.leave(replacement.old);
                on_drained();
            }
            gone += batch.len();
            self.settle()?;
        }
        self.join(&mut joined, gone)?;
        Ok(self.ending(None))
    }

    /// Pods start where a dump has them. The others could be anywhere, as long as they all run.
    fn bring_up(&mut self) -> Result<(), Pruned> {
        let Setup {
            state,
            nodes,
            dumped,
            ..
        } = self.setup;

        for own in &state.workloads {
            let set = own.pod_set(Revision::Old);
            for (node, count) in nodes.pinned.pods_of(set) {
                let there = dumped[own.id]
                    .iter()
                    .filter(|pod| pod.node == node && pod.is_ready);
                let ordinals = there.map(|pod| pod.ordinal).chain(std::iter::repeat(None));

                for pod in ordinals
                    .take(count as usize)
                    .map(|ordinal| Pod::of(set, ordinal))
                {
                    self.ready.add(pod);
                    if !own.is_daemon_set() {
                        self.note(pod, node);
                    }
                }
            }

            for unready in dumped[own.id].iter().filter(|pod| !pod.is_ready) {
                self.placement.bind(set, unready.node);
                self.note(
                    Pod {
                        is_healthy: false,
                        ..Pod::of(set, unready.ordinal)
                    },
                    unready.node,
                );
            }
        }

        for wanted in nodes.neighbours(|_| false) {
            self.place_at_rest(wanted.set, wanted.count, nodes.likely.pod_count(wanted.set))?;
        }
        self.make_ready();

        for (workload, fewest) in self.worst.fewest.with_ids() {
            fewest.update(|fewest| fewest.min(self.ready.count(workload)));
        }
        Ok(())
    }

    /// The ordinals that no placed pod has, where those matter.
    fn unplaced_ordinals(&self, set: PodSetId, count: u32) -> Vec<u32> {
        if !self.setup.needs_ordinals(set.workload()) {
            return Vec::new();
        }

        let placed = self
            .placement
            .nodes_of(set)
            .flat_map(|node| &self.pods_on[node]);
        let taken: Vec<_> = placed
            .filter(|pod| pod.set == set)
            .filter_map(|pod| pod.ordinal)
            .collect();
        let all = self.setup.state.workloads[set.workload()]
            .workload
            .ordinals(count);
        all.filter(|ordinal| !taken.contains(ordinal)).collect()
    }

    /// A placement that leaves out one of the `known_to_fit` pods is not the real one.
    fn place_at_rest(
        &mut self,
        set: PodSetId,
        count: u32,
        known_to_fit: u32,
    ) -> Result<(), Pruned> {
        let mut ordinals = self.unplaced_ordinals(set, count).into_iter();
        let mut likely = self.likely_nodes(set).into_iter();

        for placed in self.placement.pod_count(set)..count {
            let pod = Pod::of(set, ordinals.next());
            let is_placed = if self.exploration.is_exhaustive() {
                self.schedule(pod)?
            } else {
                self.place_as_is_likely(pod, likely.next())
            };
            if !is_placed {
                return if placed < known_to_fit {
                    Err(Pruned)
                } else {
                    Ok(())
                };
            }
        }
        Ok(())
    }

    /// The node of each pod that the likely layout has and this run does not have yet.
    fn likely_nodes(&self, set: PodSetId) -> Vec<NodeId> {
        let mut nodes = Vec::new();
        for (node, count) in self.setup.nodes.likely.pods_of(set) {
            let missing = count.saturating_sub(self.placement.pods_on(set, node));
            nodes.extend(std::iter::repeat_n(node, missing as usize));
        }
        nodes
    }

    fn place_as_is_likely(&mut self, pod: Pod, likely: Option<NodeId>) -> bool {
        let Some(node) = likely.or_else(|| {
            self.placement
                .feasible_nodes(&self.placement.pre_filter(pod.set), NodePhase::Running)
                .next()
        }) else {
            return false;
        };

        self.bind(pod, node);
        true
    }

    fn join(&mut self, joined: &mut usize, wanted: usize) -> Result<(), Pruned> {
        for replacement in self.setup.replacements.iter().take(wanted).skip(*joined) {
            self.open(replacement.new);
            *joined += 1;
        }
        self.settle()
    }

    fn open(&mut self, node: NodeId) {
        self.placement.join(node);
        self.open_nodes.push(node);
        self.room_log.note_gain(node);

        for &set in self.placement.daemons_to_come(node) {
            self.ready.add(Pod::of(set, None));
        }
    }

    fn leave(&mut self, node: NodeId) {
        self.stop_daemons(node);
        self.placement.set_phase(node, NodePhase::Spare);
    }

    fn stop_daemons(&mut self, node: NodeId) {
        for &set in &self.setup.daemon_sets {
            if self.placement.pods_on(set, node) > 0 {
                self.placement.remove(set, node);
                self.ready.remove(Pod::of(set, None));
            }
        }

        let daemon_sets = &self.setup.daemon_sets;
        self.pending
            .retain(|pod| pod.home != Some(node) || !daemon_sets.contains(&pod.set));
    }

    fn cordon(&mut self, batch: &[Replacement]) {
        for replacement in batch {
            self.placement
                .set_phase(replacement.old, NodePhase::Cordoned);
        }
        self.open_nodes
            .retain(|&node| batch.iter().all(|replacement| replacement.old != node));
    }

    /// Every eviction is tried again until it is allowed, or until nothing moves any more.
    fn drain(&mut self, batch: &[Replacement]) -> Result<Option<Hang<'a>>, Pruned> {
        let mut drains: Vec<_> = batch
            .iter()
            .map(|replacement| NodeDrain::new(replacement.old))
            .collect();
        let mut time = Estimate::default();

        for round in 0.. {
            let mut slowest = None;
            while let Some((pod, node)) = self.next_eviction(batch)? {
                self.evict(pod, node);

                let move_time = self.setup.move_times[pod.workload()];
                slowest = Some(move_time.at_once_with(slowest.unwrap_or_default()));
                if let Some(drain) = drains.iter_mut().find(|drain| drain.node == node) {
                    drain.moved.push(self.workload_of(pod));
                }
            }
            if round == 0 {
                for drain in &mut drains {
                    drain.held_back = self.workloads_of(&self.pods_on[drain.node]);
                }
            }

            let Some(slowest) = slowest else {
                break;
            };
            time = time.followed_by(slowest);
            self.settle()?;
        }

        if !self.pending.is_empty() {
            self.worst.has_pending_pods.set(true);
        }
        for mut drain in drains {
            drain.time = time;
            drain.pending = self.workloads_of(&self.pending);
            self.drains.push(drain);
        }

        Ok(self.pods_in(batch).next().map(|(pod, node)| {
            let id = pod.workload();
            let budgets = self.setup.budgets_of_pod(id, pod.ordinal);
            let budgets = budgets
                .iter()
                .map(|&budget| self.setup.budgets[budget].status.clone());
            Hang {
                node,
                workload: self.setup.state.workloads[id].workload,
                budgets: budgets.collect(),
                id,
            }
        }))
    }

    fn workload_of(&self, pod: Pod) -> &'a Workload<'a> {
        self.setup.state.workloads[pod.workload()].workload
    }

    /// Gives each workload once.
    fn workloads_of(&self, pods: &[Pod]) -> Vec<&'a Workload<'a>> {
        let mut pods = pods.to_vec();
        pods.sort_unstable();
        pods.dedup_by_key(|pod| pod.workload());
        pods.into_iter().map(|pod| self.workload_of(pod)).collect()
    }

    fn pods_in(&self, batch: &[Replacement]) -> impl Iterator<Item = (Pod, NodeId)> {
        batch.iter().flat_map(|replacement| {
            self.pods_on[replacement.old]
                .iter()
                .map(|&pod| (pod, replacement.old))
        })
    }

    /// The order matters only among pods that share a budget.
    fn next_eviction(&mut self, batch: &[Replacement]) -> Result<Option<(Pod, NodeId)>, Pruned> {
        let first = self.pods_in(batch).find(|&(pod, _)| self.may_evict(pod));
        let pod = match first {
            Some((pod, _)) if self.exploration.is_exhaustive() => pod,
            _ => return Ok(first),
        };

        let budgets_of = |pod: Pod| self.setup.budgets_of_pod(pod.workload(), pod.ordinal);
        if budgets_of(pod).is_empty() {
            return Ok(first);
        }
        let mut rivals: Vec<_> = self
            .pods_in(batch)
            .filter(|&(other, _)| budgets_of(other) == budgets_of(pod) && self.may_evict(other))
            .collect();
        rivals.sort_unstable();
        rivals.dedup();
        self.choose("eviction", &rivals)
    }

    fn may_evict(&self, pod: Pod) -> bool {
        self.ready.may_evict(pod, self.setup)
    }

    fn evict(&mut self, pod: Pod, node: NodeId) {
        if let Some(position) = self.pods_on[node].iter().position(|&other| other == pod) {
            self.pods_on[node].swap_remove(position);
        }
        self.placed_hash = self.placed_hash.wrapping_sub(hash_of(pod, node));
        self.placement.remove(pod.set, node);
        self.room_log.note_gain(node);

        let own = &self.setup.state.workloads[pod.workload()];
        match self
            .starting
            .iter()
            .position(|&starting| starting == (pod, node))
        {
            Some(position) => _ = self.starting.swap_remove(position),
            None => self.ready.remove(pod),
        }
        self.worst.fewest[own.id].update(|fewest| fewest.min(self.ready.count(own.id)));
        self.accounts[own.namespace]
            .used
            .refund(&own.costs[pod.set.revision()], 1);
        if own.workload.kind == WorkloadKind::Pod {
            return;
        }

        let set = self.setup.set_of_replacement(own.id);
        if own.makes_pods_in_order()
            && self
                .pending
                .iter()
                .chain(&self.awaited)
                .any(|other| other.set == set)
        {
            self.worst.staggered.borrow_mut().insert(own.id);
        }

        let is_tied = own.is_daemon_set()
            || self.placement.scheduler.constraints[set].has_volumes_of_its_own();
        self.awaited.push(Pod {
            home: pod.home.or(is_tied.then_some(node)),
            ..Pod::of(set, pod.ordinal)
        });
        self.create_awaited();
    }

    /// Has each controller ask for the pods whose turn it is. Says whether there were any.
    fn create_awaited(&mut self) -> bool {
        let due: Vec<_> = self
            .awaited
            .extract_if(.., |pod| self.ready.may_create(*pod, self.setup))
            .collect();

        for &pod in &due {
            let own = &self.setup.state.workloads[pod.workload()];
            let account = &mut self.accounts[own.namespace];
            let cost = &own.costs[pod.set.revision()];

            if own.is_admitted(Revision::New) && !own.is_refused_today && account.admits_one(cost) {
                account.used.charge(cost, 1);
                self.pending.push(pod);
            } else {
                self.refused.push(own.id);
            }
        }
        !due.is_empty()
    }

    fn settle(&mut self) -> Result<(), Pruned> {
        self.start_pending()?;
        while self.create_awaited() {
            self.start_pending()?;
        }
        Ok(())
    }

    /// Schedules every pending pod that fits, in any order, and lets those become Ready.
    fn start_pending(&mut self) -> Result<(), Pruned> {
        self.step += 1;
        let mut unplaced = Vec::new();
        while let Some(pod) = self.next_pending()? {
            let gains = self.room_log.gain_count();
            if self.schedule(pod)? || self.preempt(pod)? {
                // A pod that its affinity or its spread turned away may fit now, if they count this
                // pod, or if a node has joined or pods were evicted for it.
                let constraints = &self.placement.scheduler.constraints;
                let has_only_added_it = self.room_log.gain_count() == gains;
                self.pending
                    .extend(unplaced.extract_if(.., |other: &mut Pod| {
                        let own = &constraints[other.set];
                        own.counts_pods() && (!has_only_added_it || own.counts(pod.set))
                    }));
            } else {
                unplaced.push(pod);
            }
        }
        self.pending = unplaced;
        self.make_ready();
        Ok(())
    }

    fn next_pending(&mut self) -> Result<Option<Pod>, Pruned> {
        if !self.exploration.is_exhaustive() {
            return Ok(self.pending.pop());
        }

        self.pending.sort_unstable();
        let mut distinct = self.pending.clone();
        distinct.dedup();
        let next = self.choose("pod", &distinct)?;
        Ok(self
            .pending
            .iter()
            .position(|&pod| Some(pod) == next)
            .map(|position| self.pending.remove(position)))
    }

    /// The likely node is the one that joined last, which is the emptiest.
    fn schedule(&mut self, pod: Pod) -> Result<bool, Pruned> {
        let filter = self.placement.pre_filter(pod.set);
        let fits = |&node: &NodeId| {
            self.placement.is_feasible(&filter, node) && self.may_run_on(pod, node)
        };

        let is_still_full = self
            .room_log
            .gains_since_miss(pod.set)
            .is_some_and(|nodes| {
                !nodes
                    .iter()
                    .any(|node| self.placement.phase(*node) == NodePhase::Running && fits(node))
            });
        let mut feasible = self.open_nodes.iter().rev().copied().filter(fits);
        let mut options = if is_still_full {
            Vec::new()
        } else if self.exploration.is_exhaustive() {
            feasible.collect()
        } else {
            Vec::from_iter(feasible.next())
        };

        if options.is_empty() {
            options.extend(
                self.setup
                    .spare_nodes
                    .iter()
                    .copied()
                    .filter(|&node| !self.placement.is_running(node))
                    .find(fits),
            );
        }

        if options.is_empty()
            && pod.home.is_none()
            && self.placement.scheduler.constraints[pod.set].is_plain()
        {
            self.room_log.note_miss(pod.set);
        }

        self.exploration.spend(self.open_nodes.len())?;
        let Some(node) = self.choose(pod, &options)? else {
            return Ok(false);
        };
        self.bind(pod, node);
        Ok(true)
    }

    /// A pod that fits nowhere takes the room of lower ones on one node, whatever their budgets
    /// say.
    fn preempt(&mut self, pod: Pod) -> Result<bool, Pruned> {
        let candidates = self
            .placement
            .preemption_candidates(pod.set, |node| self.may_run_on(pod, node));
        let positions = Vec::from_iter(0..candidates.len());
        let Some(chosen) = self.choose(("preemption", pod), &positions)? else {
            return Ok(false);
        };

        let node = candidates[chosen].node;
        for &set in &candidates[chosen].victims {
            let victim = self.pods_on[node]
                .iter()
                .copied()
                .find(|other| other.set == set);
            self.evict(victim.unwrap_or(Pod::of(set, None)), node);
        }
        self.bind(pod, node);
        Ok(true)
    }

    fn may_run_on(&self, pod: Pod, node: NodeId) -> bool {
        pod.home
            .is_none_or(|home| self.placement.scheduler.may_move(pod.set, home, node))
    }

    fn bind(&mut self, pod: Pod, node: NodeId) {
        if !self.placement.is_running(node) {
            self.open(node);
        }
        self.placement.bind(pod.set, node);

        if self.setup.daemon_sets.contains(&pod.set) {
            self.ready.add(pod);
        } else {
            self.note(pod, node);
            self.starting.push((pod, node));
        }
    }

    fn note(&mut self, pod: Pod, node: NodeId) {
        self.pods_on[node].push(pod);
        self.placed_hash = self.placed_hash.wrapping_add(hash_of(pod, node));
    }

    fn make_ready(&mut self) {
        for (pod, _) in self.starting.drain(..) {
            self.ready.add(pod);
        }
    }

    fn choose<T: Copy + std::hash::Hash>(
        &mut self,
        subject: impl std::hash::Hash,
        options: &[T],
    ) -> Result<Option<T>, Pruned> {
        let history = if self.merges_states { 0 } else { self.history };
        let state = (
            subject,
            self.step,
            self.placed_hash,
            &self.pending,
            self.starting.len(),
            &self.ready,
            &self.awaited,
            history,
        );
        let chosen = self
            .exploration
            .choose(options, || FxBuildHasher.hash_one(state))?;

        self.history = mix(self.history ^ FxBuildHasher.hash_one(chosen));
        Ok(chosen)
    }

    fn ending(&mut self, hang: Option<Hang<'a>>) -> Ending<'a> {
        let mut pending = self.pending.clone();
        pending.sort_unstable();
        pending.dedup_by_key(|pod| pod.set);
        let mut refused = self.refused.clone();
        refused.sort_unstable();
        refused.dedup();

        let workload = |id: WorkloadId| self.setup.state.workloads[id].workload;
        let nodes = if self.explains_absentees {
            self.open_nodes.as_slice()
        } else {
            &[]
        };
        let unplaced = pending.into_iter().map(|pod| Absentee {
            workload: workload(pod.workload()),
            error: Some(self.placement.fit_error_among(
                &self.placement.pre_filter(pod.set).succeeding(pod.home),
                nodes,
            )),
        });
        let refused = refused.into_iter().map(|id| Absentee {
            workload: workload(id),
            error: None,
        });
        Ending {
            hang,
            absentees: unplaced.chain(refused).collect(),
            drains: std::mem::take(&mut self.drains),
        }
    }
}

fn hash_of(pod: Pod, node: NodeId) -> u64 {
    mix(FxBuildHasher.hash_one((pod, node)))
}
