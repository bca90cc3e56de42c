//! Nodes, whether they come from Node objects or from pools.

use std::time::Duration;

use super::header::Meta;
use super::labels::Labels;
use super::live;
use super::reader::Reader;
use super::resources::Amounts;
use crate::config::{Parsed, Pool};
use crate::ids::id;
use crate::machines::{Allocatable, Machine, Sizes};
use crate::quantity::Quantity;
use crate::yaml::{Lookup, YamlNode};

/// The kubelet's default for `maxPods`.
const DEFAULT_POD_SLOTS: Quantity = Quantity::whole(110);

/// The labels by which Karpenter and the large providers name a node's pool.
const POOL_LABELS: [&str; 5] = [
    "karpenter.sh/nodepool",
    "eks.amazonaws.com/nodegroup",
    "alpha.eksctl.io/nodegroup-name",
    "cloud.google.com/gke-nodepool",
    "kubernetes.azure.com/agentpool",
];

id! {
    /// A node's position in its target.
    NodeId
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Taint<'a> {
    pub key: &'a str,
    pub value: &'a str,
    pub effect: &'a str,
}

impl<'a> Taint<'a> {
    pub(super) fn read(yaml: YamlNode<'a>) -> Self {
        Self {
            key: yaml.str("key"),
            value: yaml.str("value"),
            effect: yaml.str("effect"),
        }
    }
}

#[derive(Debug, Clone)]
pub struct Node<'a> {
    pub name: &'a str,
    pub labels: Labels<'a>,
    pub taints: Vec<Taint<'a>>,
    pub is_cordoned: bool,
    pub is_ready: bool,
    /// Its Node object, if it has one.
    pub object: Option<YamlNode<'a>>,
    allocatable: Vec<(&'a str, Quantity)>,
    /// Where the sizes are estimated from a machine type, the most that they can be.
    most: Option<Sizes>,
    estimated: Sizes,
    /// The machine type that its sizes are estimated from.
    pub machine: Option<&'static str>,
    /// Where the repository states its pool.
    pub stated_at: Option<YamlNode<'a>>,
    /// Where a Node object gives its sizes. It is `None` for a node of a pool.
    at: Option<YamlNode<'a>>,
    /// Whether it may have labels and resources that were not mentioned.
    pub is_partly_described: bool,
    /// Whether it exists only once an autoscaler has added it.
    pub is_spare: bool,
    /// How long the autoscaler takes to add it.
    pub scale_up: Option<Duration>,
}

impl<'a> Node<'a> {
    pub(super) fn read(meta: &Meta<'a>, reader: &mut Reader<'a>) -> Self {
        let status = meta.yaml.get("status");
        let sizes = status.get("allocatable").or(status.get("capacity"));
        let amounts = Amounts::read(sizes, reader);

        // The node controller taints a node that is not Ready, which a description by hand may
        // leave out.
        let is_ready =
            live::condition(meta.yaml, "Ready").is_none_or(|ready| ready.str("status") == "True");
        let mut taints: Vec<_> = meta.spec().get("taints").items().map(Taint::read).collect();
        if !is_ready && taints.is_empty() {
            taints.push(Taint {
                key: "node.kubernetes.io/not-ready",
                value: "",
                effect: "NoSchedule",
            });
        }

        Self {
            name: meta.name,
            labels: meta.labels(),
            taints,
            is_ready,
            object: Some(meta.yaml),
            is_cordoned: meta.spec().is_true("unschedulable"),
            allocatable: amounts
                .iter()
                .map(|amount| (amount.resource, amount.quantity))
                .collect(),
            most: None,
            estimated: Vec::new(),
            machine: None,
            stated_at: None,
            at: Some(sizes.unwrap_or(meta.at())),
            // A Node written by hand with no sizes says nothing of its room.
            is_partly_described: sizes.is_none() || reader.placeholder.is_some(),
            is_spare: false,
            scale_up: None,
        }
    }

    /// Beside Nodes that give their sizes, one that gives none has no room, as the scheduler sees
    /// it.
    pub(super) fn close_unsized(nodes: &mut [Self]) {
        if !nodes.iter().any(Self::has_sizes) {
            return;
        }
        for node in nodes.iter_mut().filter(|node| !node.has_sizes()) {
            node.is_partly_described = false;
        }
    }

    fn has_sizes(&self) -> bool {
        self.at.is_some_and(YamlNode::is_mapping)
    }

    /// The node of a pool that has this number, counted from 0.
    pub(super) fn of_pool(pool: &'a Pool, number: u32) -> Self {
        let mut labels = Labels::default();
        for (key, value) in &pool.labels {
            labels.add(key, value);
        }
        if !pool.zones.is_empty() {
            let zone = &pool.zones[number as usize % pool.zones.len()];
            labels.add("topology.kubernetes.io/zone", zone);
        }
        if pool.complete {
            labels.add("kubernetes.io/os", "linux");
        }

        let taints = pool.taints.iter().map(|taint| Taint {
            key: &taint.key,
            value: &taint.value,
            effect: &taint.effect,
        });
        let mut node = Self {
            name: pool.name.as_deref().unwrap_or(""),
            labels,
            taints: taints.collect(),
            is_ready: true,
            object: None,
            is_cordoned: false,
            allocatable: pool.amounts(),
            most: None,
            estimated: Vec::new(),
            machine: None,
            stated_at: None,
            at: None,
            is_partly_described: !pool.complete,
            is_spare: number >= pool.count(),
            scale_up: pool.scale_up.map(Parsed::duration),
        };

        if let Some(Parsed(machine)) = pool.machine {
            node.size_as(&[machine], pool.pods.map(|slots| slots.0.into()));
            node.labels.add("kubernetes.io/os", "linux");
            if let Some(name) = &pool.name {
                node.labels.add(machine.provider.pool_label(), name);
            }
        }
        node
    }

    /// Gives it the sizes of the first of some machine types, but for those that it has already. At
    /// most it is as large as any of them.
    pub(super) fn size_as(&mut self, machines: &[Machine], pod_slots: Option<i64>) {
        let mut estimates = machines.iter().map(|machine| machine.estimate(pod_slots));
        let Some(Allocatable {
            mut likely,
            mut most,
        }) = estimates.next()
        else {
            return;
        };
        for other in estimates {
            most.retain_mut(|(resource, amount)| {
                let larger = other.most.iter().find(|(own, _)| own == resource);
                larger
                    .inspect(|(_, other)| *amount = (*amount).max(*other))
                    .is_some()
            });
        }

        let is_open =
            |size: &(&str, Quantity)| self.allocatable.iter().all(|(own, _)| *own != size.0);
        likely.retain(is_open);
        most.retain(is_open);
        self.estimated = likely;
        self.most = Some(most);
        self.machine = Some(machines[0].name);

        if let [only] = machines {
            only.labels()
                .into_iter()
                .for_each(|(key, value)| self.labels.add(key, value));
        }
    }

    /// The same node at the top of its estimate.
    pub fn at_its_largest(&self) -> Self {
        Self {
            estimated: self.most.clone().unwrap_or_default(),
            ..self.clone()
        }
    }

    /// A node of which only some things are known, such as one that a node group would make.
    pub(super) fn described(
        name: &'a str,
        labels: Labels<'a>,
        taints: Vec<Taint<'a>>,
        stated_at: YamlNode<'a>,
    ) -> Self {
        Self {
            name,
            labels,
            taints,
            is_cordoned: false,
            is_ready: true,
            object: None,
            allocatable: Vec::new(),
            most: None,
            estimated: Vec::new(),
            machine: None,
            stated_at: Some(stated_at),
            at: None,
            is_partly_described: true,
            is_spare: false,
            scale_up: None,
        }
    }

    /// One more running node like this one. Like a pool's, it has a host name of its own.
    pub fn another(&self) -> Self {
        Self {
            name: "",
            at: None,
            is_spare: false,
            is_cordoned: false,
            is_ready: true,
            ..self.clone()
        }
    }

    pub fn is_pooled(&self) -> bool {
        self.at.is_none()
    }

    /// It is empty where nothing names one.
    pub fn pool(&self) -> &'a str {
        if self.is_pooled() {
            return self.name;
        }
        POOL_LABELS
            .iter()
            .find_map(|key| self.labels.get(key))
            .unwrap_or_default()
    }

    pub fn allocatable_at(&self, resource: &str) -> Option<YamlNode<'a>> {
        self.at.get(resource).or(self.stated_at)
    }

    /// How much of a resource the node offers, or `None` if it is taken to have enough.
    pub fn allocatable(&self, resource: &str) -> Option<Quantity> {
        let mut sizes = self.allocatable.iter().chain(&self.estimated);
        if let Some((_, amount)) = sizes.find(|(name, _)| *name == resource) {
            return Some(*amount);
        }

        let is_standard = !resource.contains('/');
        if resource == "pods" {
            Some(DEFAULT_POD_SLOTS)
        } else if self.is_partly_described || (self.is_pooled() && is_standard) {
            None
        } else {
            Some(Quantity::ZERO)
        }
    }
}
