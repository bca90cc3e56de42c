//! Pods, and the quota and nodes that they take as they come and go.
//!
//! Nothing here knows of rollouts, so anything that creates and deletes pods can drive it.

use crate::ids::{IdVec, id};
use crate::model::NodeId;
use crate::sim::controller::PodCounts;
use crate::sim::ids::PodSetId;
use crate::sim::quota::{Account, RowAmounts};
use crate::sim::scheduler::Placement;

id! {
    /// The position of a namespace among those that have pods in one run of the engine.
    AccountId
}

/// The pods of one revision of one workload.
#[derive(Clone, Copy)]
pub struct PodSet<'s> {
    pub id: PodSetId,
    pub account: AccountId,
    /// What one of its pods costs there.
    pub cost: &'s RowAmounts,
    /// Whether admission lets such a pod in when the quota has room.
    pub is_admitted: bool,
    pub counts: PodCounts,
}

#[derive(Clone)]
pub struct ClusterState<'s, 'a> {
    pub accounts: IdVec<AccountId, Account<'s>>,
    /// It is `None` where no nodes are described, and every pod finds a place.
    pub nodes: Option<Placement<'s, 'a>>,
}

impl ClusterState<'_, '_> {
    /// How many of a set's missing pods admission would let in now.
    pub fn admissible(&self, set: &PodSet) -> u32 {
        let missing = set.counts.missing();
        if missing == 0 || !set.is_admitted {
            return 0;
        }
        self.accounts[set.account].admissible(set.cost, missing)
    }

    pub fn create(&mut self, set: &mut PodSet, count: u32) {
        set.counts.pending += count;
        self.accounts[set.account].used.charge(set.cost, count);
    }

    /// Puts a pending pod on a node.
    pub fn bind(&mut self, set: &mut PodSet, node: NodeId) {
        if let Some(nodes) = &mut self.nodes {
            nodes.bind(set.id, node);
        }
        set.start(1);
    }

    /// Deletes a pod that is on a node. It holds its quota and its room until it has terminated.
    pub fn delete_from(&mut self, set: &mut PodSet, node: NodeId) {
        if let Some(nodes) = &mut self.nodes {
            nodes.terminate(set.id, node);
        }
        set.delete(1);
    }

    /// Counts a pod that was preempted as gone.
    pub fn forget(&mut self, set: &mut PodSet) {
        let PodCounts {
            starting, ready, ..
        } = &mut set.counts;
        let pods = if *starting > 0 { starting } else { ready };

        *pods = pods.saturating_sub(1);
        self.accounts[set.account].used.refund(set.cost, 1);
    }

    /// Gives back the quota of a set's terminating pods.
    pub fn release_quota(&mut self, set: &mut PodSet) {
        self.accounts[set.account]
            .used
            .refund(set.cost, set.counts.terminating);
        set.counts.terminating = 0;
    }

    /// Gives back the room that all terminating pods hold on their nodes.
    pub fn release_nodes(&mut self) {
        if let Some(nodes) = &mut self.nodes {
            nodes.finish_terminations();
        }
    }
}

impl PodSet<'_> {
    /// Counts pending pods as scheduled.
    pub fn start(&mut self, count: u32) {
        self.counts.pending -= count;
        self.counts.starting += count;
    }

    pub fn make_ready(&mut self) {
        self.counts.ready += self.counts.starting;
        self.counts.starting = 0;
    }

    /// Counts pods as terminating, in a ReplicaSet's order: those on no node, then those that are
    /// not Ready, then the rest.
    pub fn delete(&mut self, count: u32) {
        let PodCounts {
            pending,
            starting,
            ready,
            terminating,
            ..
        } = &mut self.counts;
        let mut left = count;

        for pods in [pending, starting, ready] {
            let deleted = left.min(*pods);
            *pods -= deleted;
            left -= deleted;
        }
        *terminating += count;
    }
}
