//! All that one run of the engine holds.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::cluster::ClusterState;
use super::exploration::{Choice, Exploration};
use super::rollout::RolloutState;
use super::search::Pruned;
use crate::ids::{IdVec, id};
use crate::model::NodeId;
use crate::sim::ids::PodSetId;
use crate::sim::scheduler::{Placement, mix};

id! {
    /// A rollout's position in one run of the engine.
    RolloutId
}

/// How a run treats quotas and admission.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Limits {
    Enforced,
    /// Nothing is refused, which shows the most room that the rollout would take.
    Ignored,
    /// A pod is admitted only when nothing else can move, which shows the least room that it needs.
    Least,
}

/// A pod that was preempted from a node, and whose successor has none yet.
#[derive(Clone, Copy)]
pub(super) struct Victim {
    pub set: PodSetId,
    pub node: NodeId,
    pub by: RolloutId,
}

pub(super) struct Engine<'c, 's, 'a> {
    pub rollouts: IdVec<RolloutId, RolloutState<'s, 'a>>,
    pub unfinished: Vec<RolloutId>,
    /// Those that have not started, because they come in a later wave of the deploy.
    pub held: Vec<RolloutId>,
    pub cluster: ClusterState<'s, 'a>,
    pub victims: Vec<Victim>,
    pub limits: Limits,
    pub exploration: Exploration<'c>,
    pub wave: u32,
}

impl Engine<'_, '_, '_> {
    /// Gives one of the options, if there are any. The likely one must be the first.
    pub fn choose<T: Copy>(&mut self, choice: Choice, options: &[T]) -> Result<Option<T>, Pruned> {
        if options.len() >= 2 {
            self.exploration.spend(self.rollouts.len())?;
        }

        self.exploration.choose(options, || {
            let nodes = self.cluster.nodes.as_ref().map(Placement::fingerprint);
            FxBuildHasher.hash_one((state_hash(choice, &self.rollouts), nodes, self.held.len()))
        })
    }
}

/// A hash of everything but the nodes that decides how a run goes on from a choice. The quota in
/// use follows from the counts.
pub(super) fn state_hash(choice: Choice, rollouts: &[RolloutState]) -> u64 {
    let mut hash = mix(choice.hash_value());

    for rollout in rollouts {
        let own = (
            rollout.counts(),
            &rollout.controller,
            rollout.trace.is_delayed(),
            rollout.vacated,
        );
        hash = mix(hash ^ FxBuildHasher.hash_one(own));
    }
    hash
}
