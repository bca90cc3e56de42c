//! A way out that has not been tried yet.

use crate::config::RemedyKind;
use crate::model::{ClusterObjects, NodeId};
use crate::yaml::Edit;

/// How a proposal helps. Among remedies that keep equally many pods serving, an earlier one is
/// cheaper.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Means {
    Quota,
    /// The change is taken back.
    Undo,
    Surge,
    /// An upgrade adds one more node before it drains any.
    SurgeNode,
    Spread,
    Replica,
    Node,
    Size,
    /// It cannot help the rollout that brings it in.
    LaterRollouts,
    Budget,
    Unavailable,
    Recreate,
}

impl Means {
    /// It is `None` for what `--fix` never makes.
    pub fn kind(self) -> Option<RemedyKind> {
        match self {
            Self::Quota => Some(RemedyKind::Quota),
            Self::Surge => Some(RemedyKind::Surge),
            Self::Spread => Some(RemedyKind::Spread),
            Self::Replica => Some(RemedyKind::Replicas),
            Self::Budget => Some(RemedyKind::Budget),
            Self::Unavailable => Some(RemedyKind::Unavailable),
            Self::Recreate => Some(RemedyKind::Recreate),
            Self::Undo | Self::SurgeNode | Self::Node | Self::Size | Self::LaterRollouts => None,
        }
    }

    /// Whether `--fix` must leave it to a person. Only its owner knows how little a pod can do
    /// with.
    pub fn is_advice(self) -> bool {
        matches!(self, Self::Undo | Self::Size | Self::LaterRollouts)
    }
}

pub(super) struct Proposal<'a> {
    pub means: Means,
    pub description: String,
    /// What it costs besides availability, which the trial measures.
    pub cost: Option<String>,
    pub edits: Vec<Edit<'a>>,
    pub added_nodes: Option<AddedNodes>,
}

#[derive(Clone, Copy)]
pub(super) struct AddedNodes {
    pub like: NodeId,
    pub count: u32,
}

/// Proposals with the same idea, of which only the first that passes is offered.
pub(super) type Alternatives<'a> = Vec<Proposal<'a>>;

impl<'a> Proposal<'a> {
    pub fn new(means: Means, description: String, edits: Vec<Edit<'a>>) -> Self {
        Self {
            means,
            description,
            cost: None,
            edits,
            added_nodes: None,
        }
    }

    pub fn add_nodes_to(&self, cluster: &mut ClusterObjects) {
        if let Some(added) = self.added_nodes {
            for _ in 0..added.count {
                cluster.nodes.push(cluster.nodes[added.like].another());
            }
        }
    }

    pub fn costing(self, cost: impl Into<String>) -> Self {
        Self {
            cost: Some(cost.into()),
            ..self
        }
    }
}
