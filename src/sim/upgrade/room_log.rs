//! Spares a pending pod a look at every node each time that it is tried again.

use rustc_hash::FxHashMap;

use crate::model::NodeId;
use crate::sim::ids::PodSetId;

#[derive(Default)]
pub(super) struct RoomLog {
    /// Each node in turn that has joined or has lost a pod.
    gains: Vec<NodeId>,
    /// For a set whose pods need only room, how many gains there were when no node had any.
    misses: FxHashMap<PodSetId, usize>,
}

impl RoomLog {
    pub fn note_gain(&mut self, node: NodeId) {
        self.gains.push(node);
    }

    pub fn gain_count(&self) -> usize {
        self.gains.len()
    }

    pub fn note_miss(&mut self, set: PodSetId) {
        self.misses.insert(set, self.gains.len());
    }

    /// The only nodes that may have room for a pod of a set. It is `None` if any node may.
    pub fn gains_since_miss(&self, set: PodSetId) -> Option<&[NodeId]> {
        Some(&self.gains[*self.misses.get(&set)?..])
    }
}
