//! How nodes fall into the domains of a topology, such as zones.

use rustc_hash::FxHashMap;

use crate::ids::{IdVec, id};
use crate::model::{HOSTNAME_LABEL, Node, NodeId};

id! {
    /// The position of a topology among those that some pod's rules use.
    TopologyId
}

id! {
    /// The number of a domain within its topology.
    DomainId
}

/// The set of nodes that a rule treats as one place.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Extent<'a> {
    Node,
    /// The nodes that share this label's value.
    Label(&'a str),
    Cluster,
}

impl Extent<'_> {
    pub fn is_one_node(self) -> bool {
        matches!(self, Self::Node | Self::Label(HOSTNAME_LABEL))
    }
}

#[derive(PartialEq, Eq, Hash)]
enum DomainName<'a> {
    Value(&'a str),
    OnlyNode(NodeId),
}

pub(super) struct Topology {
    /// A node that lacks the label is in no domain.
    pub domains: IdVec<NodeId, Option<DomainId>>,
    pub members: IdVec<DomainId, Vec<NodeId>>,
    /// Whether some node's domain is made up, because its pool does not mention the label.
    pub is_guessed: bool,
    pub has_shared_domain: bool,
}

impl Topology {
    fn new(extent: Extent, nodes: &IdVec<NodeId, Node>) -> Self {
        let mut numbers = FxHashMap::default();
        let mut domains = IdVec::default();
        let mut members: IdVec<DomainId, Vec<NodeId>> = IdVec::default();
        for (id, node) in nodes.with_ids() {
            let domain = domain_name(extent, id, node).map(|name| {
                *numbers
                    .entry(name)
                    .or_insert_with(|| members.push(Vec::new()))
            });
            if let Some(domain) = domain {
                members[domain].push(id);
            }
            domains.push(domain);
        }

        let is_guessed = match extent {
            Extent::Node | Extent::Cluster | Extent::Label(HOSTNAME_LABEL) => false,
            Extent::Label(key) => nodes
                .iter()
                .any(|node| node.is_partly_described && node.labels.get(key).is_none()),
        };
        Self {
            has_shared_domain: numbers.len() < domains.iter().flatten().count(),
            domains,
            members,
            is_guessed,
        }
    }
}

fn domain_name<'a>(extent: Extent, id: NodeId, node: &Node<'a>) -> Option<DomainName<'a>> {
    match extent {
        Extent::Cluster => Some(DomainName::Value("")),
        Extent::Node => Some(DomainName::OnlyNode(id)),
        Extent::Label(HOSTNAME_LABEL) if node.is_pooled() => Some(DomainName::OnlyNode(id)),
        Extent::Label(key) => match node.labels.get(key) {
            Some(value) => Some(DomainName::Value(value)),
            None if node.is_partly_described => Some(DomainName::OnlyNode(id)),
            None => None,
        },
    }
}

/// The topologies that rules have asked for, each worked out once.
pub(super) struct Topologies<'a> {
    nodes: &'a IdVec<NodeId, Node<'a>>,
    pub all: IdVec<TopologyId, Topology>,
    by_extent: FxHashMap<Extent<'a>, TopologyId>,
}

impl<'a> Topologies<'a> {
    pub fn new(nodes: &'a IdVec<NodeId, Node<'a>>) -> Self {
        Self {
            nodes,
            all: IdVec::default(),
            by_extent: FxHashMap::default(),
        }
    }

    pub fn id_of(&mut self, extent: Extent<'a>) -> TopologyId {
        *self
            .by_extent
            .entry(extent)
            .or_insert_with(|| self.all.push(Topology::new(extent, self.nodes)))
    }
}
