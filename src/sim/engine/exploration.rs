//! Who makes the choices that Kubernetes leaves open.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::search::{Pruned, Search};
use crate::model::NodeId;
use crate::sim::ids::PodSetId;
use crate::sim::scheduler::{NodePhase, Placement, PreFilterState};

/// A point at which a real cluster could go more than one way. The same state at two different
/// points is two states to the search.
#[derive(Clone, Copy, Hash)]
pub enum Choice<'c> {
    /// Which node a pod of the steady state is on.
    NodeAtRest(NodePhase),
    /// Whether the first surge pod is scheduled before the first old pod is deleted.
    SurgeOrDeleteFirst,
    /// Which node loses a pod.
    NodeToDeleteFrom,
    /// Which set gets the next pod, when the quota cannot admit all that are wanted.
    SetToAdmit,
    /// Which of these sets has its pod scheduled next.
    SetToSchedule(&'c [PodSetId]),
    NodeToBind(PodSetId),
    /// Which pods are preempted for one of this set.
    Victims(PodSetId),
    /// Which rollout's pods become Ready first.
    RolloutToGetReady,
}

impl Choice<'_> {
    pub fn hash_value(self) -> u64 {
        FxBuildHasher.hash_one(self)
    }
}

pub enum Exploration<'c> {
    /// The run takes one likely way.
    Likely,
    /// The run is one of many, which together take every way.
    Exhaustive(&'c mut Search),
}

impl Exploration<'_> {
    pub fn is_exhaustive(&self) -> bool {
        matches!(self, Self::Exhaustive(_))
    }

    pub fn spend(&mut self, steps: usize) -> Result<(), Pruned> {
        match self {
            Self::Likely => Ok(()),
            Self::Exhaustive(search) => search.spend(steps),
        }
    }

    /// The likely option must be the first.
    pub fn choose<T: Copy>(
        &mut self,
        options: &[T],
        state: impl FnOnce() -> u64,
    ) -> Result<Option<T>, Pruned> {
        match self {
            Self::Likely => Ok(options.first().copied()),
            Self::Exhaustive(search) => search.choose(options, state),
        }
    }

    /// The node for one more pod, among those in one phase. `state` is a hash of all but the nodes.
    pub fn choose_node<'s, 'a>(
        &mut self,
        nodes: &mut Placement<'s, 'a>,
        pod: &PreFilterState<'s, 'a>,
        phase: NodePhase,
        state: impl FnOnce() -> u64,
    ) -> Result<Option<NodeId>, Pruned> {
        match self {
            Self::Likely => Ok(nodes.next_in_turn(pod, phase)),
            Self::Exhaustive(search) => {
                search.spend(nodes.scheduler.nodes.len())?;
                let options = distinct_nodes(nodes, nodes.feasible_nodes(pod, phase));
                search.choose(&options, || {
                    FxBuildHasher.hash_one((state(), nodes.fingerprint()))
                })
            }
        }
    }
}

/// Keeps one of each group of interchangeable nodes, since the others lead to the same endings.
pub(super) fn distinct_nodes(
    nodes: &Placement,
    candidates: impl Iterator<Item = NodeId>,
) -> Vec<NodeId> {
    let mut seen = FxHashSet::default();
    candidates
        .filter(|&node| seen.insert(nodes.signature(node)))
        .collect()
}
