//! Why a pod fits on no node.

use crate::model::NodeId;
use crate::quantity::Quantity;
use crate::yaml::YamlNode;

/// A reason for a node to turn a pod away. They are in the order in which the scheduler asks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Filter {
    Cordon,
    Taint,
    NodeSelector,
    HostPort,
    Resources,
    Disk,
    Volume,
    VolumeAffinity,
    /// Its claim finds no PersistentVolume, and its class makes none.
    NoVolume,
    SpreadLabel,
    Spread,
    Affinity,
    AntiAffinity,
    /// The rule is that of a pod which is already there.
    ExistingPodsAntiAffinity,
}

impl Filter {
    pub fn is_anti_affinity(self) -> bool {
        matches!(self, Self::AntiAffinity | Self::ExistingPodsAntiAffinity)
    }
}

#[derive(Debug, Clone, Copy)]
pub struct InsufficientResource<'a> {
    pub resource: &'a str,
    pub requested: Quantity,
    pub free: Quantity,
    pub allocatable: Quantity,
}

#[derive(Debug, Clone)]
pub struct FilterFailure<'a> {
    pub filter: Filter,
    /// How many nodes it turns the pod away from.
    pub nodes: usize,
    /// The rule that it comes from.
    pub at: Option<YamlNode<'a>>,
}

#[derive(Debug, Clone, Default)]
pub struct FitError<'a> {
    /// Each node counts for the first filter that it fails. They are in the order of the filters.
    pub failures: Vec<FilterFailure<'a>>,
    /// Of the nodes that lack resources, the one that lacks the least, and what it lacks.
    pub nearest_node: Option<NodeId>,
    pub insufficient: Vec<InsufficientResource<'a>>,
}

impl FitError<'_> {
    /// The filter to blame is the last, since it turned away the nodes that came closest.
    pub fn main_filter(&self) -> Option<Filter> {
        self.filters().max()
    }

    pub fn filters(&self) -> impl Iterator<Item = Filter> {
        self.failures.iter().map(|failure| failure.filter)
    }
}
