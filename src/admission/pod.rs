//! A pod as admission leaves it, and the totals that quotas and the scheduler charge for it.

use super::refusal::Refusal;
use crate::model::{
    Amount, Amounts, Container, ContainerRole, Namespace, NodeRules, PodSpec, Side,
};
use crate::quantity::Quantity;
use crate::yaml::{Lookup, YamlNode};

/// The resources of a container with their defaults filled in, or those of the pod itself.
#[derive(Debug, Clone)]
pub struct ContainerResources<'a> {
    pub name: &'a str,
    pub at: YamlNode<'a>,
    pub role: ContainerRole,
    pub is_injected: bool,
    pub requests: Amounts<'a>,
    pub limits: Amounts<'a>,
}

impl<'a> ContainerResources<'a> {
    fn as_written(container: &Container<'a>) -> Self {
        Self {
            name: container.name,
            at: container.at,
            role: container.role,
            is_injected: false,
            requests: container.requests.clone(),
            limits: container.limits.clone(),
        }
    }

    /// A container that the template lacks, with no resources yet.
    pub(super) fn injected(name: &'a str, at: YamlNode<'a>, role: ContainerRole) -> Self {
        Self {
            name,
            at,
            role,
            is_injected: true,
            requests: Amounts::default(),
            limits: Amounts::default(),
        }
    }

    pub fn amounts(&self, side: Side) -> &Amounts<'a> {
        match side {
            Side::Request => &self.requests,
            Side::Limit => &self.limits,
        }
    }

    pub(super) fn amounts_mut(&mut self, side: Side) -> &mut Amounts<'a> {
        match side {
            Side::Request => &mut self.requests,
            Side::Limit => &mut self.limits,
        }
    }
}

/// One container's part in a pod's total.
#[derive(Clone, Copy)]
pub struct Share<'a> {
    pub container: &'a str,
    pub amount: Amount<'a>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Priority<'a> {
    pub class: &'a str,
    /// It is `None` for a class that the target does not define.
    pub value: Option<i64>,
    pub preempts: bool,
}

impl Priority<'_> {
    /// An unknown value is taken to be whatever allows the preemption, so that no error rests on
    /// it.
    pub fn may_displace(&self, other: &Priority) -> bool {
        const HIGHEST_USER_PRIORITY: i64 = 1_000_000_000;

        self.preempts
            && self.class != other.class
            && self.value.unwrap_or(HIGHEST_USER_PRIORITY) > other.value.unwrap_or(i64::MIN)
    }
}

/// A service mesh that adds its proxy to a pod.
#[derive(Debug, Clone, Copy)]
pub struct Mesh<'a> {
    pub name: &'static str,
    pub container: &'static str,
    /// The label or annotation that turns injection on.
    pub switch: YamlNode<'a>,
}

pub struct AdmittedPod<'a> {
    pub spec: &'a PodSpec<'a>,
    pub namespace: &'a Namespace<'a>,
    pub containers: Vec<ContainerResources<'a>>,
    /// These replace the containers' total for each resource that they name.
    pub pod_level: ContainerResources<'a>,
    pub(super) overhead: Option<&'a Amounts<'a>>,
    pub priority: Priority<'a>,
    /// The pod's node rules with those of its RuntimeClass added, if it has one.
    pub(super) merged_node_rules: Option<Box<NodeRules<'a>>>,
    /// Whether the API server kept `matchLabelKeys` and `mismatchLabelKeys` in its affinity.
    pub has_affinity_label_keys: bool,
    /// The mesh whose published defaults were assumed.
    pub assumed_mesh: Option<Mesh<'a>>,
    pub refusal: Option<Refusal<'a>>,
}

impl<'a> AdmittedPod<'a> {
    pub(super) fn as_written(spec: &'a PodSpec<'a>, namespace: &'a Namespace<'a>) -> Self {
        let pod_level = ContainerResources {
            name: "the pod",
            at: spec.template,
            role: ContainerRole::Main,
            is_injected: false,
            requests: spec.requests.clone(),
            limits: spec.limits.clone(),
        };

        Self {
            spec,
            namespace,
            containers: spec
                .containers
                .iter()
                .map(ContainerResources::as_written)
                .collect(),
            pod_level,
            overhead: None,
            priority: Priority::default(),
            merged_node_rules: None,
            has_affinity_label_keys: true,
            assumed_mesh: None,
            refusal: None,
        }
    }

    pub fn node_rules(&self) -> &NodeRules<'a> {
        self.merged_node_rules
            .as_deref()
            .unwrap_or(&self.spec.node_rules)
    }

    /// Whether it states a priority that only a default class could make right.
    pub fn counts_on_a_default_class(&self) -> bool {
        let spec = self.spec.spec;
        self.priority.class.is_empty()
            && (spec.int("priority").is_some_and(|value| value != 0)
                || spec.str("preemptionPolicy") == "Never")
    }

    /// The resources of each container, and then those of the pod itself.
    pub fn all_resources(&self) -> impl Iterator<Item = &ContainerResources<'a>> {
        self.containers.iter().chain([&self.pod_level])
    }

    /// Agrees with `AggregateContainerRequests`. An init container of 2 after a sidecar of 1,
    /// beside an app of 1, gives 3. It is `None` if no container names the resource.
    pub(super) fn containers_total(&self, side: Side, resource: &str) -> Option<Quantity> {
        let mut is_named = false;
        let mut running = Quantity::ZERO;
        let mut sidecars = Quantity::ZERO;
        let mut during_init = Quantity::ZERO;

        for container in &self.containers {
            let Some(quantity) = container.amounts(side).quantity(resource) else {
                continue;
            };
            is_named = true;

            match container.role {
                ContainerRole::Init => during_init = during_init.max(quantity + sidecars),
                ContainerRole::Sidecar => {
                    sidecars = sidecars + quantity;
                    running = running + quantity;
                }
                ContainerRole::Main => running = running + quantity,
            }
        }

        if is_named {
            Some(running.max(during_init))
        } else {
            None
        }
    }

    pub(super) fn total_without_overhead(&self, side: Side, resource: &str) -> Option<Quantity> {
        self.pod_level
            .amounts(side)
            .quantity(resource)
            .or_else(|| self.containers_total(side, resource))
    }

    /// What the quota and the scheduler charge for the pod.
    pub fn total(&self, side: Side, resource: &str) -> Quantity {
        let total = self
            .total_without_overhead(side, resource)
            .unwrap_or_default();

        // Overhead is added only to a limit that exists.
        if side == Side::Limit && total.is_zero() {
            return Quantity::ZERO;
        }
        let overhead = self
            .overhead
            .and_then(|overhead| overhead.quantity(resource));
        total + overhead.unwrap_or_default()
    }

    /// The share that weighs most in a total, which is the one to point at. Of equal ones it is the
    /// first.
    pub fn largest_share(&self, side: Side, resource: &str) -> Option<Share<'a>> {
        let share_of = |container: &ContainerResources<'a>| {
            Some(Share {
                container: container.name,
                amount: *container.amounts(side).get(resource)?,
            })
        };

        share_of(&self.pod_level).or_else(|| {
            self.containers
                .iter()
                .rev()
                .filter_map(share_of)
                .max_by_key(|share| share.amount.quantity)
        })
    }

    /// The resources that it requests, some of them more than once.
    pub fn requested_resources(&self) -> impl Iterator<Item = &'a str> {
        self.all_resources()
            .map(|container| &container.requests)
            .chain(self.overhead)
            .flat_map(Amounts::iter)
            .map(|amount| amount.resource)
    }

    pub(super) fn has_pod_level_resources(&self) -> bool {
        !self.pod_level.requests.is_empty() || !self.pod_level.limits.is_empty()
    }

    pub(super) fn is_best_effort(&self) -> bool {
        self.all_resources()
            .flat_map(|container| container.requests.iter().chain(container.limits.iter()))
            .filter(|amount| matches!(amount.resource, "cpu" | "memory"))
            .all(|amount| amount.quantity.is_zero())
    }
}
