//! What is to be done to which nodes.

use crate::model::{ClusterObjects, Node, NodeId};

#[derive(Debug, Clone)]
pub struct UpgradePlan {
    /// How many replacements join before the first node is drained.
    pub surge: usize,
    /// How many nodes are drained at once.
    pub parallel: usize,
    /// The labels that pick the nodes. Of several values for one key, any will do.
    pub selector: Vec<(String, String)>,
    /// Whether the nodes fail at once, and nothing replaces them.
    pub is_loss: bool,
}

impl UpgradePlan {
    pub fn picks(&self, node: &Node) -> bool {
        let has = |key: &str| {
            self.selector
                .iter()
                .any(|(other, value)| other == key && node.labels.get(key) == Some(value))
        };
        !node.is_spare && self.selector.iter().all(|(key, _)| has(key))
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Replacement {
    pub old: NodeId,
    pub new: NodeId,
}

/// Gives each picked node a twin that has not joined yet. They are in the order of their names.
pub fn add_replacements(cluster: &mut ClusterObjects, plan: &UpgradePlan) -> Vec<Replacement> {
    let mut picked: Vec<_> = cluster
        .nodes
        .ids()
        .filter(|&node| plan.picks(&cluster.nodes[node]))
        .collect();
    picked.sort_by_key(|&node| cluster.nodes[node].name);

    picked
        .into_iter()
        .map(|old| {
            let mut twin = cluster.nodes[old].another();
            twin.is_spare = true;
            if let Some(largest) = &mut cluster.largest_nodes {
                largest.push(twin.at_its_largest());
            }

            Replacement {
                old,
                new: cluster.nodes.push(twin),
            }
        })
        .collect()
}
