//! One workload in the engine: its controller, its pods, and its trace so far.

use super::cluster::{AccountId, ClusterState, PodSet};
use super::trace::{Blocker, Step, Trace};
use crate::model::NodeId;
use crate::sim::controller::{Controller, PodCounts};
use crate::sim::ids::{ByRevision, PodSetId, ResourceId, Revision};
use crate::sim::quota::{self, Account, RowAmounts};
use crate::sim::scheduler::{Conflict, FitError, Placement};

/// Room is compared in these parts of a pod, so that 1.2 pods' worth is less than 1.9.
const PARTS_OF_A_POD: i128 = 16;

#[derive(Clone)]
pub struct RolloutState<'s, 'a> {
    pub replicas: u32,
    pub controller: Controller,
    pub sets: ByRevision<PodSet<'s>>,
    /// It is false if the new pods are certain never to get Ready.
    pub becomes_ready: bool,
    /// What the new ReplicaSet or ControllerRevision costs, until it has been created.
    pub revision_cost: Option<&'s RowAmounts>,
    /// What the old one gives back at the end, where `revisionHistoryLimit` is 0.
    pub revision_refund: Option<&'s RowAmounts>,
    /// Whether each new pod takes over the volumes of the old one that it replaces.
    pub follows_volumes: bool,
    /// The node of that old pod, until the new one has a node.
    pub vacated: Option<NodeId>,
    /// A DaemonSet's nodes, in the order in which they get a new pod. Those with no old pod come
    /// first.
    pub daemon_nodes: Option<&'s [NodeId]>,
    /// Where no nodes are described, a rule that lets only one of its pods run at a time on any
    /// nodes.
    pub exclusion: Option<Conflict<'a>>,
    pub watched_resource: Option<ResourceId>,
    /// The new pod sets of the rollouts that must finish before it starts.
    pub after: &'s [PodSetId],
    pub trace: Trace<'a>,
}

impl<'s, 'a> RolloutState<'s, 'a> {
    pub(super) fn account(&self) -> AccountId {
        self.sets.new.account
    }

    pub(super) fn counts(&self) -> ByRevision<PodCounts> {
        ByRevision {
            old: self.sets.old.counts,
            new: self.sets.new.counts,
        }
    }

    pub(super) fn old_pods_kept(&self) -> u32 {
        self.controller
            .old_pods_kept(self.replicas, self.sets.old.counts)
    }

    pub(super) fn is_finished(&self) -> bool {
        let ByRevision { old, new } = self.counts();
        let kept = self.old_pods_kept();

        let has_its_pods =
            old.desired == kept && old.ready == kept && new.ready == self.replicas - kept;
        has_its_pods && self.revision_cost.is_none() && !self.controller.has_steps_left()
    }

    /// Lets the controller choose how many pods of each revision it wants.
    pub(super) fn reconcile(&mut self) {
        if self.revision_cost.is_some() {
            // Only Recreate moves before it has the new ReplicaSet.
            if self.controller == Controller::Recreate {
                self.sets.old.counts.desired = 0;
            }
            return;
        }

        let mut counts = self.counts();
        self.controller.reconcile(self.replicas, &mut counts);
        self.sets.old.counts = counts.old;
        self.sets.new.counts = counts.new;
    }

    /// Whether the controller creates no pod until some old ones are gone.
    pub(super) fn awaits_termination(&self) -> bool {
        let old = self.sets.old.counts;
        self.controller.waits_for_termination() && (old.terminating > 0 || old.surplus() > 0)
    }

    pub(super) fn has_pods_getting_ready(&self) -> bool {
        self.sets.old.counts.starting > 0
            || (self.sets.new.counts.starting > 0 && self.becomes_ready)
    }

    /// Whether the one old pod that is to go now goes while nothing else happens to the workload. Only
    /// then is it certain which pods its ReplicaSet sees as it ranks them.
    pub(super) fn deletes_in_quiet(&self) -> bool {
        let Controller::Rolling(allowance) = self.controller else {
            return false;
        };
        let ByRevision { old, new } = self.counts();

        allowance.surge + allowance.unavailable == 1
            && old.surplus() == 1
            && old.starting == 0
            && new.ready > 0
            && new.ready == new.active()
    }

    /// The node that a DaemonSet's next new pod is for.
    pub(super) fn next_daemon_node(&self) -> Option<NodeId> {
        self.daemon_nodes?
            .get(self.sets.new.counts.scheduled() as usize)
            .copied()
    }

    /// Whether some pod of this workload is on a node, even if it is terminating.
    pub(super) fn occupies_a_node(&self) -> bool {
        let ByRevision { old, new } = self.counts();
        old.scheduled() + new.scheduled() + old.terminating > 0
    }

    /// After a charge of `cost`, notes how high each row stands once the terminating pods are gone.
    pub(super) fn note_peak_usage(&mut self, account: &Account, cost: &RowAmounts) {
        let old = &self.sets.old;

        for row in cost.ids().filter(|&row| cost[row] > 0) {
            let lasting = account.used[row] - quota::times(old.cost[row], old.counts.terminating);
            self.trace.peak_usage[row] = self.trace.peak_usage[row].max(lasting);
        }
    }

    /// What holds back a pod that the controller wants.
    pub(super) fn blocker(&self, cluster: &ClusterState<'s, 'a>) -> Option<Blocker<'a>> {
        let account = &cluster.accounts[self.account()];
        let ByRevision { old, new } = &self.sets;
        if let Some(cost) = self.revision_cost {
            return Some(Blocker::Quota(account.shortages(cost)));
        }

        // Only a StatefulSet waits for pods of the old revision, those below its partition.
        let needs_old_pods = matches!(self.controller, Controller::Ordered { .. });

        if new.counts.starting > 0 && !self.becomes_ready {
            Some(Blocker::NeverReady)
        } else if new.counts.pending > 0 {
            Some(Blocker::Nodes(self.fit_error(Revision::New, cluster)))
        } else if new.counts.missing() > 0 && !new.is_admitted {
            Some(Blocker::Refused)
        } else if needs_old_pods && old.counts.pending > 0 {
            Some(Blocker::Nodes(self.fit_error(Revision::Old, cluster)))
        } else if needs_old_pods && old.counts.missing() > 0 && !old.is_admitted {
            Some(Blocker::Refused)
        } else if needs_old_pods && old.counts.missing() > 0 {
            Some(Blocker::Quota(account.shortages(old.cost)))
        } else if new.counts.missing() > 0 {
            Some(Blocker::Quota(account.shortages(new.cost)))
        } else {
            None
        }
    }

    pub(super) fn fit_error(
        &self,
        revision: Revision,
        cluster: &ClusterState<'s, 'a>,
    ) -> FitError<'a> {
        match &cluster.nodes {
            Some(nodes) => {
                let pod = nodes
                    .pre_filter(self.sets[revision].id)
                    .succeeding(self.vacated);
                nodes.fit_error_among(&pod, &nodes.nodes_to_explain(self.next_daemon_node()))
            }
            None => self.exclusion.map(Conflict::fit_error).unwrap_or_default(),
        }
    }

    /// Has the trace watch the quota row and the node resource that have room for the fewest more
    /// pods.
    pub(super) fn watch_tightest(&mut self, cluster: &ClusterState<'s, 'a>) {
        let account = &cluster.accounts[self.account()];
        let cost = match self.revision_cost {
            Some(cost) if !account.admits_one(cost) => cost,
            _ => self.sets.new.cost,
        };
        self.trace.watched_row = cost
            .ids()
            .filter(|&row| cost[row] > 0)
            .min_by_key(|&row| account.free(row).saturating_mul(PARTS_OF_A_POD) / cost[row]);

        if let Some(nodes) = &cluster.nodes {
            self.watched_resource = self.tightest_resource(nodes);
            self.trace.watched_resource = self
                .watched_resource
                .map(|resource| nodes.scheduler.resources[resource]);
        }
    }

    fn tightest_resource(&self, nodes: &Placement) -> Option<ResourceId> {
        let constraints = &nodes.scheduler.constraints[self.sets.new.id];
        constraints.requested().min_by_key(|&resource| {
            nodes.usage(resource).free_units() * PARTS_OF_A_POD
                / i128::from(constraints.request[resource])
        })
    }

    pub(super) fn step(&self, number: u32, cluster: &ClusterState) -> Step {
        let ByRevision { old, new } = self.counts();
        let mut step = Step {
            number,
            old: old.scheduled(),
            new: new.scheduled(),
            waiting: new.waiting(),
            serving: old.ready + new.ready,
            ..Step::default()
        };

        if let Some(row) = self.trace.watched_row {
            step.quota_used = cluster.accounts[self.account()].used[row];
        }
        if let (Some(nodes), Some(resource)) = (&cluster.nodes, self.watched_resource) {
            step.node_usage = nodes.usage(resource);
        }
        step
    }

    pub(super) fn into_trace(self) -> Trace<'a> {
        Trace {
            has_pending_old_pods: self.sets.old.counts.pending > 0,
            serving_at_end: ByRevision::from_fn(|revision| self.sets[revision].counts.ready),
            ..self.trace
        }
    }
}
