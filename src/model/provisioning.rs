//! Whether a node could come for a pod that fits on none.

use super::cluster::ClusterObjects;
use super::header::Meta;
use super::labels::Requirement;
use super::labels::{Labels, Operator, Selector};
use super::node::{Node, Taint};
use super::node_groups;
use super::placement::NodeRules;
use crate::guesses;
use crate::guesses::{AUTOSCALER_OBJECTS, ON_DEMAND_NODE_SIGNS};
use crate::quantity::Quantity;
use crate::yaml::{Lookup, YamlNode};

const POOL_LABELS: [&str; 2] = ["karpenter.sh/nodepool", "karpenter.sh/provisioner-name"];

#[derive(Clone, Copy)]
pub enum Provisioning<'a> {
    /// Nothing shows that nodes are made on demand.
    Fixed,
    /// This is what shows it.
    MayCome(YamlNode<'a>),
    /// Each NodePool that could make one is full. This is the first of those.
    AtLimit {
        pool: &'a str,
        resource: &'a str,
        limit: YamlNode<'a>,
        used: Quantity,
    },
    /// There are NodePools, of which this is one, and none makes a node that the pod may use.
    NoPoolFits(YamlNode<'a>),
}

/// `request` gives what the pod asks of a resource.
/// `on_demand` is the cluster's `on_demand_sign`, which is the same for every pod.
pub fn provisioning<'a>(
    cluster: &ClusterObjects<'a>,
    on_demand: Option<YamlNode<'a>>,
    rules: &NodeRules,
    request: impl Fn(&str) -> Quantity,
) -> Provisioning<'a> {
    if let Some(sign) = on_demand {
        return Provisioning::MayCome(sign);
    }

    let pools: Vec<_> = cluster.node_pools.iter().map(|pool| pool.meta).collect();
    // A static pool keeps its number of nodes, whatever is Pending.
    let pools: Vec<_> = pools
        .into_iter()
        .filter(|pool| !pool.spec().has("replicas"))
        .collect();

    // A pod that rules out a pool's labels on purpose is meant for the cluster's other nodes.
    let unshunned = pools.iter().find(|pool| {
        could_serve(pool, rules, Exclusions::Count)
            || !could_serve(pool, rules, Exclusions::AreIgnored)
    });
    let mut result = unshunned.map_or(Provisioning::Fixed, |pool| {
        Provisioning::NoPoolFits(pool.at())
    });
    for pool in pools
        .iter()
        .rev()
        .filter(|pool| could_serve(pool, rules, Exclusions::Count))
    {
        let own_nodes = cluster
            .nodes
            .iter()
            .filter(|node| pool_of(node) == Some(pool.name));
        let reached = pool
            .spec()
            .get("limits")
            .entries()
            .find_map(|(resource, limit)| {
                let used = own_nodes.clone().fold(Quantity::ZERO, |sum, node| {
                    sum + capacity(node, resource.text())
                });
                let allowed: Quantity = limit.text().parse().ok()?;

                let is_reached = used + request(resource.text()) > allowed
                    || (used >= allowed && matches!(resource.text(), "cpu" | "memory" | "nodes"));
                is_reached.then_some(Provisioning::AtLimit {
                    pool: pool.name,
                    resource: resource.text(),
                    limit,
                    used,
                })
            });
        match reached {
            Some(reached) => result = reached,
            None => return Provisioning::MayCome(pool.at()),
        }
    }
    result
}

fn pool_of<'a>(node: &Node<'a>) -> Option<&'a str> {
    POOL_LABELS.iter().find_map(|label| node.labels.get(label))
}

/// Karpenter counts whole machines.
fn capacity(node: &Node, resource: &str) -> Quantity {
    let written = node
        .object
        .get("status")
        .get("capacity")
        .get(resource)
        .and_then(|amount| amount.text().parse().ok());
    if resource == "nodes" {
        Quantity::ONE
    } else {
        written.or(node.allocatable(resource)).unwrap_or_default()
    }
}

/// What shows that nodes are made on demand, by something other than a NodePool of the input.
pub fn on_demand_sign<'a>(cluster: &ClusterObjects<'a>) -> Option<YamlNode<'a>> {
    let is_in_known_pool = |node: &&Node| {
        pool_of(node)
            .is_some_and(|name| cluster.node_pools.iter().any(|pool| pool.meta.name == name))
    };

    cluster
        .nodes
        .iter()
        .filter(|node| !is_in_known_pool(node))
        .find_map(|node| sign_on(node, cluster))
        .or_else(|| sign_in_cluster(cluster))
}

fn sign_on<'a>(node: &Node<'a>, cluster: &ClusterObjects<'a>) -> Option<YamlNode<'a>> {
    let metadata = node.object?.get("metadata");
    let is_sign = |key: &str, value: &str| {
        ON_DEMAND_NODE_SIGNS
            .iter()
            .any(|(start, wanted)| key.starts_with(start) && value.starts_with(wanted))
    };

    let mut entries = metadata
        .get("labels")
        .entries()
        .chain(metadata.get("annotations").entries())
        .chain(metadata.and_then(|metadata| metadata.entry("name")));
    let taint = || {
        node.object
            .get("spec")
            .get("taints")
            .items()
            .filter_map(|taint| taint.get("key"))
            .find(|key| key.text().ends_with("ClusterAutoscaler"))
    };
    entries
        .find(|(key, value)| is_sign(key.text(), value.text()))
        .map(|(key, _)| key)
        .or_else(taint)
        .or_else(|| group_with_room(node, cluster))
}

fn group_with_room<'a>(node: &Node, cluster: &ClusterObjects<'a>) -> Option<YamlNode<'a>> {
    let name = node.labels.get(node_groups::GROUP_LABEL)?;
    let group =
        node_groups::groups(cluster.cluster_config?).find(|group| group.str("name") == name)?;
    let members = cluster
        .nodes
        .iter()
        .filter(|other| other.labels.get(node_groups::GROUP_LABEL) == Some(name))
        .count();

    if group.int("maxSize")? > members as i64 {
        group.get("maxSize")
    } else {
        None
    }
}

/// Pools that are described say for themselves how far they grow.
fn sign_in_cluster<'a>(cluster: &ClusterObjects<'a>) -> Option<YamlNode<'a>> {
    if let Some(config) = cluster.cluster_config {
        let own_sign = config
            .get("fargateProfiles")
            .or(config.get("karpenter"))
            .or(config.get("onDemand"))
            .or(config.get("autoModeConfig").if_true("enabled"));
        if own_sign.is_some() {
            return own_sign;
        }
    }
    if cluster.nodes.iter().all(Node::is_pooled) {
        return None;
    }

    let mut objects = cluster
        .namespaces
        .iter()
        .flat_map(|namespace| namespace.objects.iter())
        .map(|object| &object.meta);
    objects
        .find(|meta| {
            AUTOSCALER_OBJECTS
                .iter()
                .any(|(kind, name)| meta.kind == *kind && meta.name.contains(name))
        })
        .map(|meta| meta.at())
}

/// The domains of the labels that a cloud provider gives each node, whatever its NodePool says.
const WELL_KNOWN_DOMAINS: &[&str] = &[
    "kubernetes.io",
    "karpenter.",
    "k8s.aws",
    "amazonaws.com",
    "azure.com",
    "google.com",
    "gke.io",
];

/// Whether a pod's `NotIn` and `DoesNotExist` are heeded.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Exclusions {
    Count,
    AreIgnored,
}

/// Karpenter's requirements have two operators more than a pod's.
fn operator_of(requirement: YamlNode<'_>) -> Operator<'_> {
    let bound = requirement.get("values").items().next();
    let bound = bound.and_then(|value| value.text().parse::<i64>().ok());

    match (requirement.str("operator"), bound) {
        ("Gte", Some(bound)) => Operator::Gt(bound.saturating_sub(1)),
        ("Lte", Some(bound)) => Operator::Lt(bound.saturating_add(1)),
        _ => Operator::read(requirement),
    }
}

/// It must agree with `Requirements.Compatible`, for which a label that the pool does not define is
/// absent unless it is a well-known one.
fn could_serve(pool: &Meta, rules: &NodeRules, exclusions: Exclusions) -> bool {
    let template = pool.spec().get("template");
    let mut labels = Labels::read(template.get("metadata").get("labels"));
    labels.add(POOL_LABELS[0], pool.name);

    let meets = |wanted: &Requirement| {
        let is_exclusion = matches!(wanted.operator, Operator::NotIn(_) | Operator::DoesNotExist);
        let requirements = template.get("spec").get("requirements").items();
        let mut own = requirements
            .filter(|own| own.str("key") == wanted.key)
            .peekable();
        let domain = wanted.key.split_once('/').map_or("", |(domain, _)| domain);

        match labels.get(wanted.key) {
            _ if is_exclusion && exclusions == Exclusions::AreIgnored => true,
            Some(value) => wanted.operator.accepts(Some(value)),
            None if own.peek().is_none() => {
                is_exclusion || guesses::contains_any(domain, WELL_KNOWN_DOMAINS)
            }
            None => own.all(|own| can_both_hold(&operator_of(own), &wanted.operator)),
        }
    };
    let allows = |selector: &Selector| selector.requirements.iter().all(meets);

    let mut taints = template
        .get("spec")
        .get("taints")
        .items()
        .map(Taint::read)
        .filter(|taint| taint.effect != "PreferNoSchedule");
    taints.all(|taint| {
        rules
            .tolerations
            .iter()
            .any(|toleration| toleration.tolerates(&taint))
    }) && allows(&rules.selector)
        && (rules.terms.is_empty() || rules.terms.iter().any(allows))
        && rules
            .volumes
            .iter()
            .all(|volume| volume.terms.iter().any(allows))
        && !rules.name_one_node()
}

fn can_both_hold(one: &Operator, other: &Operator) -> bool {
    [(one, other), (other, one)].iter().all(|(listing, judge)| {
        listing
            .values()
            .is_none_or(|values| values.iter().any(|value| judge.accepts(Some(value))))
    })
}
