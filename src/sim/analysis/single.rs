//! One workload rolls at one size, while everything else stays as it is.

use super::load::NeighbourLoad;
use super::placement_problem::BRIEF_SEARCH;
use super::placements;
use super::volumes;
use crate::ids::Id;
use crate::model::{NodeId, live};
use crate::sim::controller::{Controller, PodCounts};
use crate::sim::engine::{self, AccountId, Blocker, Limits, PodSet, RolloutState, Trace};
use crate::sim::ids::{ByRevision, Revision};
use crate::sim::outcome::{Outcome, Uncertainty};
use crate::sim::quota::{self, Account, QuotaLedger, QuotaShortage};
use crate::sim::scheduler::Volumes;
use crate::sim::scheduler::{self, Conflict, Extent, FitError, RevisionMatch};
use crate::sim::steady_state::{NodesAtRest, SteadyState, WorkloadState};

/// The nodes that a DaemonSet's new pods are for.
struct DaemonNodes {
    /// Those with no old pod come first.
    all: Vec<NodeId>,
    with_old_pods: u32,
}

impl DaemonNodes {
    fn new(own: &WorkloadState, nodes: &NodesAtRest) -> Self {
        let (with_old_pods, without): (Vec<_>, Vec<_>) = nodes
            .scheduler
            .daemon_nodes(own.pod_set(Revision::New))
            .partition(|&node| nodes.pinned.has_pod_on(own.pod_set(Revision::Old), node));

        Self {
            with_old_pods: with_old_pods.len() as u32,
            all: [without, with_old_pods].concat(),
        }
    }
}

pub struct SingleRollout<'s, 'a> {
    pub state: &'s SteadyState<'a>,
    /// The workload that rolls.
    pub own: &'s WorkloadState<'a>,
    /// It is false if the new pods are certain never to get Ready.
    pub becomes_ready: bool,
    /// It is false if the old set is taken to lose the race for the pods that a scale-up adds.
    pub grows_old_set: bool,
    /// The steps that each search for a placement may take.
    pub search_steps: usize,
    daemon_nodes: Option<DaemonNodes>,
}

impl<'s, 'a> SingleRollout<'s, 'a> {
    pub fn new(state: &'s SteadyState<'a>, own: &'s WorkloadState<'a>) -> Self {
        let daemon_nodes = match &state.nodes {
            Some(nodes) if own.is_daemon_set() => Some(DaemonNodes::new(own, nodes)),
            _ => None,
        };

        Self {
            state,
            own,
            becomes_ready: true,
            grows_old_set: own
                .added_old_pod
                .as_ref()
                .is_none_or(|pod| pod.refusal.is_none()),
            search_steps: BRIEF_SEARCH,
            daemon_nodes,
        }
    }

    pub fn ledger(&self) -> &'s QuotaLedger<'a> {
        &self.state.ledgers[self.own.namespace]
    }

    /// An autoscaler at 0 is played at 1, since no pods would prove nothing. One pod of a Job is
    /// enough for it to finish.
    pub fn smallest_size(&self) -> u32 {
        if self.own.is_long_running() {
            self.own.replicas.max(self.largest_size().min(1))
        } else {
            self.largest_size()
        }
    }

    pub fn largest_size(&self) -> u32 {
        let own = self.own;

        if !own.is_long_running() {
            own.replicas.min(1)
        } else if own.workload.autoscaler.is_some() {
            own.workload.max_replicas()
        } else {
            own.replicas
        }
    }

    /// The pods that it has before it rolls at a size.
    fn old_pods(&self, replicas: u32) -> u32 {
        let own = self.own;
        if !own.exists || !own.is_admitted(Revision::Old) {
            return 0;
        }

        if let Some(daemon_nodes) = &self.daemon_nodes
            && self.state.is_change()
        {
            daemon_nodes.with_old_pods
        } else if replicas == own.replicas {
            own.running_pods
        } else {
            // Its autoscaler chose this size before the rollout.
            replicas
        }
    }

    pub fn controller(&self, replicas: u32) -> Controller {
        let own = self.own;
        let replaces_pods = if self.state.is_change() {
            own.workload.paused.is_none() && self.old_pods(replicas) > 0
        } else {
            own.exists
        };

        if own.template_changes && replaces_pods {
            Controller::new(&own.workload.strategy, replicas)
        } else {
            Controller::Scale
        }
    }

    /// The workload as the engine starts with it.
    pub fn start(&self, replicas: u32) -> RolloutState<'_, 'a> {
        let own = self.own;

        let mut sets = ByRevision::from_fn(|revision| PodSet {
            id: own.pod_set(revision),
            account: AccountId::new(0),
            cost: &own.costs[revision],
            is_admitted: own.is_admitted(revision),
            counts: PodCounts::default(),
        });
        sets.old.is_admitted &= self.grows_old_set;
        sets.old.counts = PodCounts::all_ready(self.old_pods(replicas));

        let revision_cost = if own.template_changes && own.exists {
            own.revision_cost.as_ref()
        } else {
            None
        };
        let has_volumes =
            self.state.nodes.as_ref().is_some_and(|nodes| {
                nodes.scheduler.constraints[sets.new.id].has_volumes_of_its_own()
            });

        RolloutState {
            replicas,
            controller: self.controller(replicas),
            sets,
            becomes_ready: self.becomes_ready,
            revision_cost,
            revision_refund: if own.workload.keeps_history() {
                None
            } else {
                revision_cost
            },
            // With the same shape, each new pod has the place of the old one to go back to.
            follows_volumes: has_volumes && (self.state.is_change() || own.is_serving),
            vacated: None,
            daemon_nodes: self.daemon_nodes.as_ref().map(|nodes| nodes.all.as_slice()),
            exclusion: self.exclusion(),
            watched_resource: None,
            after: &[],
            trace: Trace::default(),
        }
    }

    /// Without nodes, a conflict proves something only if no further node could resolve it.
    fn exclusion(&self) -> Option<Conflict<'a>> {
        if self.state.nodes.is_some() {
            return None;
        }

        let pods = &self.own.pods;
        let conflicts = scheduler::conflicts(
            pods.new.as_ref()?,
            pods.old.as_ref()?,
            RevisionMatch::Different,
        );
        conflicts
            .into_iter()
            .find(|conflict| conflict.extent == Extent::Cluster || self.own.is_daemon_set())
    }

    /// The quota in use as a rollout starts.
    pub fn account(&self, start: &RolloutState, load: NeighbourLoad) -> Account<'s> {
        let mut account = self.ledger().account_before();
        account.used.recharge(
            &self.own.costs.old,
            self.own.running_pods,
            start.sets.old.counts.ready,
        );
        load.apply(&mut account, self.own, self.state);
        account
    }

    pub fn outcome_at(&self, replicas: u32, load: NeighbourLoad) -> Outcome<'a> {
        let start = self.start(replicas);
        let account = self.account(&start, load);

        if let Some(blocker) = self.install_blocker(&start, &account, load) {
            return Outcome::new(replicas, Trace::stalled_on(blocker));
        }

        if let Some(shortages) = self.shifted_ordinals(&start, &account) {
            const DOUBT: &str = "No pod can move, so the StatefulSet's status stays as it was, \
                                 and a wait for the rollout may pass";
            let uncertainty =
                (!account.admits_one(start.sets.new.cost)).then_some(Uncertainty::Race(DOUBT));
            return Outcome {
                uncertainty,
                ..Outcome::new(replicas, Trace::stalled_on(Blocker::Quota(shortages)))
            };
        }
        if let Some(error) = self.stranded_pod(&start) {
            return Outcome::new(replicas, Trace::stalled_on(Blocker::Nodes(error)));
        }

        if let Some(outcome) = volumes::shortage(self.state, self.own, replicas) {
            return outcome;
        }

        match &self.state.nodes {
            Some(nodes) => {
                placements::analyse(self.state, nodes, start, account, load, self.search_steps)
            }
            None => Outcome::new(
                replicas,
                engine::play_alone(start, account, Limits::Enforced),
            ),
        }
    }

    /// Each pod of a StatefulSet has volumes of its own, and each of a DaemonSet a node, which the
    /// engine does not tell apart.
    fn stranded_pod(&self, start: &RolloutState) -> Option<FitError<'a>> {
        let scheduler = &self.state.nodes.as_ref()?.scheduler;
        if self.own.is_daemon_set() {
            return scheduler::stranded_daemons(
                self.own.pods.new.as_ref()?,
                &self.state.target.desired.nodes,
            );
        }
        let Controller::Ordered { .. } = start.controller else {
            return None;
        };

        let kept = start
            .controller
            .old_pods_kept(start.replicas, start.sets.old.counts);
        let Volumes::Bound(volumes) = &self.own.volumes else {
            return None;
        };
        let workload = self.own.workload;
        let replaced = workload.ordinals(kept).end..workload.ordinals(start.replicas).end;

        volumes
            .iter()
            .filter(|(ordinal, _)| replaced.contains(ordinal))
            .find_map(|(_, volume)| scheduler.volume_error(self.own.pod_set(Revision::New), volume))
    }

    /// A StatefulSet whose `ordinals.start` moves creates all its missing pods before it deletes
    /// any.
    fn shifted_ordinals(
        &self,
        start: &RolloutState,
        account: &Account,
    ) -> Option<Vec<QuotaShortage>> {
        let (workload, previous) = (self.own.workload, self.own.previous?);
        if workload.first_ordinal == previous.first_ordinal
            || live::starts_pods_in_parallel(workload.meta.yaml)
        {
            return None;
        }

        let running = previous.ordinals(self.own.running_pods);
        let missing = workload
            .ordinals(start.replicas)
            .filter(|ordinal| !running.contains(ordinal))
            .count() as u32;
        let admitted = account.admissible(start.sets.new.cost, missing);

        let mut account = account.clone();
        account.used.charge(start.sets.new.cost, admitted);
        (admitted < missing).then(|| account.shortages(start.sets.new.cost))
    }

    /// What keeps the workload from coming up at all, on any nodes.
    fn install_blocker(
        &self,
        start: &RolloutState<'_, 'a>,
        account: &Account,
        load: NeighbourLoad,
    ) -> Option<Blocker<'a>> {
        if self.is_refused_from_the_start(start) {
            return Some(Blocker::Refused);
        }

        let overdrawn = self.overdrawn_rows(start, account, load);
        if !overdrawn.is_empty() {
            return Some(Blocker::Overdrawn(overdrawn));
        }

        match start.exclusion {
            Some(conflict) if start.replicas > 1 && !self.state.is_change() => {
                Some(Blocker::Unplaceable {
                    placed: 1,
                    even_alone: true,
                    error: conflict.fit_error(),
                })
            }
            _ => None,
        }
    }

    /// Where a refused pod replaces running ones, the engine plays it instead, to show how many of
    /// those are lost.
    fn is_refused_from_the_start(&self, start: &RolloutState) -> bool {
        let own = self.own;
        if start.replicas == 0 || own.is_admitted(Revision::New) {
            return false;
        }

        let needs_new_pods = own.template_changes || start.replicas > own.running_pods;
        (!self.state.is_change() && !own.is_serving)
            || (needs_new_pods && start.controller == Controller::Scale)
    }

    /// The rows that are above their ceiling at rest, and that this workload has yet to be admitted
    /// to. What is running stays, even above a ceiling.
    fn overdrawn_rows(
        &self,
        start: &RolloutState,
        account: &Account,
        load: NeighbourLoad,
    ) -> Vec<QuotaShortage> {
        let own = self.own;
        let is_change = self.state.is_change();
        let claims_needed = own.workload.claim_templates.len() * start.replicas as usize;
        let lacks_claims = own.workload.live_claims.len() < claims_needed
            && own.workload.ready_pods().count() < start.replicas as usize;
        let adds_objects = own.is_long_running()
            && ((!is_change && (!own.is_serving || lacks_claims))
                || !own.exists
                || start.replicas > own.running_pods
                || own
                    .previous
                    .is_some_and(|previous| previous.first_ordinal != own.workload.first_ordinal));
        let adds_pods = !is_change && !load.is_above_rest() && !own.is_serving;

        let mut overdrawn = Vec::new();
        for row in account.used.ids().filter(|&row| {
            account
                .free(row)
                .saturating_add(own.later_objects.as_ref().map_or(0, |later| later[row]))
                < 0
        }) {
            let mut requested = 0;
            if adds_objects && let Some(cost) = &own.object_cost {
                requested += cost[row];
            }
            if adds_pods {
                requested += quota::times(own.costs.old[row], start.sets.old.counts.ready);
            }

            if requested > 0 {
                overdrawn.push(QuotaShortage {
                    row,
                    requested,
                    used: account.used[row] - requested,
                });
            }
        }

        overdrawn
    }
}
