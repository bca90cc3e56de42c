//! How its volumes tie the successor of a StatefulSet's pod to the place of that pod.

use rustc_hash::FxHashSet;

use super::topology::TopologyId;
use crate::model::{NodeId, VolumeReach};
use crate::yaml::YamlNode;

pub(super) const ZONE_LABEL: &str = "topology.kubernetes.io/zone";

/// What is known of the volumes that each pod of a workload has for itself.
pub enum Volumes<'a> {
    Anywhere,
    /// Each stays in the zone where its pod first ran, as this StorageClass shows.
    Zonal(YamlNode<'a>),
    /// These exist, each for the pod with its ordinal.
    Bound(Vec<(u32, VolumeReach<'a>)>),
}

/// The same, resolved to nodes.
pub(super) struct Tie<'a> {
    pub at: YamlNode<'a>,
    pub reach: TiedTo,
}

pub(super) enum TiedTo {
    Domain(TopologyId),
    /// The nodes that can use each volume. Volumes with the same nodes are there once.
    Nodes(Vec<FxHashSet<NodeId>>),
}
