//! The groups of nodes that a repository states, in eksctl's file or in Terraform.

use super::header::Meta;
use super::labels::Labels;
use super::node::{Node, Taint};
use crate::limits;
use crate::machines::Machine;
use crate::yaml::{Lookup, YamlNode};

/// eksctl's own defaults.
const DEFAULT_COUNT: i64 = 2;
pub(super) const GROUP_LABEL: &str = "alpha.eksctl.io/nodegroup-name";

/// The kind that stands for a cluster of Terraform's. It has eksctl's `nodeGroups`, and a field
/// `onDemand` if nodes come in other ways too.
pub const STATED_CLUSTER: &str = "ClusterInTerraform";

pub(super) fn is_cluster_config(meta: &Meta) -> bool {
    (meta.group == "eksctl.io" && meta.kind == "ClusterConfig") || meta.kind == STATED_CLUSTER
}

pub(super) fn groups(config: YamlNode<'_>) -> impl Iterator<Item = YamlNode<'_>> {
    config
        .get("nodeGroups")
        .items()
        .chain(config.get("managedNodeGroups").items())
}

fn count(group: YamlNode) -> i64 {
    group
        .int("desiredCapacity")
        .or(group.int("minSize"))
        .unwrap_or(DEFAULT_COUNT.min(group.int("maxSize").unwrap_or(DEFAULT_COUNT)))
}

pub(super) fn nodes(config: YamlNode<'_>) -> Vec<Node<'_>> {
    let mut nodes = Vec::new();

    for group in groups(config) {
        let node = node_of(group, config);
        let zones: Vec<_> = group.get("availabilityZones").items().collect();
        let most = group.int("maxSize").unwrap_or(0).max(count(group));

        for number in 0..most.min(limits::NODES as i64 + 1) {
            let mut node = node.clone();
            node.is_spare = number >= count(group);
            if !zones.is_empty() {
                let zone = zones[number as usize % zones.len()];
                node.labels.add("topology.kubernetes.io/zone", zone.text());
            }
            nodes.push(node);
        }
    }
    nodes
}

fn node_of<'a>(group: YamlNode<'a>, config: YamlNode<'a>) -> Node<'a> {
    let mut labels = Labels::read(group.get("labels"));
    if config.str("kind") != STATED_CLUSTER {
        labels.add(GROUP_LABEL, group.str("name"));
    }

    // Taints are a list, or in older files a mapping to `value:effect`.
    let older = group.get("taints").entries().map(|(key, rest)| {
        let (value, effect) = rest.text().rsplit_once(':').unwrap_or(("", rest.text()));
        Taint {
            key: key.text(),
            value,
            effect,
        }
    });
    let taints = group.get("taints").items().map(Taint::read).chain(older);

    let mut node = Node::described(group.str("name"), labels, taints.collect(), group);

    // A group of mixed types may get any of them, so its size is known only if it has one.
    let listed = group.get("instanceTypes").items();
    let types: Vec<_> = listed.chain(group.get("instanceType")).collect();
    let machines: Option<Vec<_>> = types
        .iter()
        .map(|name| Machine::named(name.text()))
        .collect();
    if let (Some(machines), Some(&first)) = (machines, types.first()) {
        node.size_as(&machines, group.int("maxPodsPerNode"));
        node.stated_at = Some(first);
    }
    node
}
