//! Everything about nodes and pods that no placement changes, worked out once.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};

use super::constraints::{AccessId, Constraints, Resolver};
use super::fit_error::{Filter, FilterFailure, FitError};
use super::node_filters::{NodeAccess, NodeQuery};
use super::topology::Extent;
use super::topology::{DomainId, Topologies, Topology, TopologyId};
use super::units::{NodeAmounts, PLENTY, STANDARD_RESOURCES, Units, to_units};
use super::volumes::{Tie, TiedTo, Volumes, ZONE_LABEL};
use crate::admission::AdmittedPod;
use crate::ids::{Id, IdVec};
use crate::model::{Node, NodeId, NodeRules, Side, VolumeReach};
use crate::sim::ids::{PodSetId, ResourceId};
use rustc_hash::FxHashSet;

#[derive(Clone, Copy)]
pub struct SchedulerPod<'s, 'a> {
    pub pod: &'s AdmittedPod<'a>,
    pub is_daemon: bool,
    pub has_budget: bool,
    pub volumes: &'s Volumes<'a>,
}

pub struct Scheduler<'a> {
    pub nodes: &'a IdVec<NodeId, Node<'a>>,
    pub resources: IdVec<ResourceId, &'a str>,
    pub constraints: IdVec<PodSetId, Constraints<'a>>,
    pub(super) allocatable: NodeAmounts,
    accesses: IdVec<AccessId, IdVec<NodeId, NodeAccess>>,
    pub(super) topologies: IdVec<TopologyId, Topology>,
    lowest_priority: Option<i64>,
}

impl<'a> Scheduler<'a> {
    pub fn new(
        nodes: &'a IdVec<NodeId, Node<'a>>,
        pods: &IdVec<PodSetId, Option<SchedulerPod<'_, 'a>>>,
    ) -> Self {
        let resources = counted_resources(pods);
        let mut topologies = Topologies::new(nodes);
        let mut accesses = IdVec::default();
        let mut known_queries = FxHashMap::default();
        let mut constraints = IdVec::default();

        for &scheduled in pods {
            let Some(SchedulerPod {
                pod,
                is_daemon,
                has_budget,
                volumes,
            }) = scheduled
            else {
                constraints.push(Constraints::new(IdVec::default(), AccessId::new(0)));
                continue;
            };

            let query = NodeQuery {
                rules: pod.node_rules(),
                is_daemon,
                is_daemon_on_host_network: is_daemon && pod.spec.host_network,
            };
            // A DaemonSet's controller picks nodes by the template, before admission adds to it.
            let first = NodeQuery {
                rules: if is_daemon {
                    &pod.spec.node_rules
                } else {
                    query.rules
                },
                ..query
            };
            let access_to = |node: &Node| match first.access_to(node) {
                access if access.failed_filter.is_none() && is_daemon => query.access_to(node),
                access => access,
            };
            let access = *known_queries
                .entry((query, is_daemon.then_some(first)))
                .or_insert_with(|| accesses.push(nodes.map(access_to)));

            constraints.push(Constraints {
                priority: pod.priority.value,
                preempts: pod.priority.preempts,
                has_budget,
                is_daemon,
                tie: tie(volumes, nodes, &mut topologies),
                ..Constraints::new(resources.map(|resource| request(pod, resource)), access)
            });
        }

        Resolver::new(pods.map(|scheduled| scheduled.map(|scheduled| scheduled.pod)))
            .resolve(&mut constraints, &mut topologies);

        Self {
            nodes,
            allocatable: allocatable(nodes, &resources),
            resources,
            lowest_priority: constraints.iter().filter_map(|set| set.priority).min(),
            constraints,
            accesses,
            topologies: topologies.all,
        }
    }

    pub(super) fn access(&self, set: PodSetId, node: NodeId) -> NodeAccess {
        self.accesses[self.constraints[set].access][node]
    }

    pub(super) fn domain(&self, topology: TopologyId, node: NodeId) -> Option<DomainId> {
        self.topologies[topology].domains[node]
    }

    /// The nodes that a set's node rules allow, with the spare ones.
    pub fn allowed_nodes(&self, set: PodSetId) -> impl Iterator<Item = NodeId> {
        self.nodes
            .ids()
            .filter(move |&node| self.access(set, node).failed_filter.is_none())
    }

    /// The nodes that a DaemonSet has a pod on, before any node is added.
    pub fn daemon_nodes(&self, set: PodSetId) -> impl Iterator<Item = NodeId> {
        self.allowed_nodes(set)
            .filter(|&node| !self.nodes[node].is_spare)
    }

    /// Why a pod of a set that needs a volume can use no node, if it cannot.
    pub fn volume_error(&self, set: PodSetId, volume: &VolumeReach<'a>) -> Option<FitError<'a>> {
        let mut failures: BTreeMap<Filter, usize> = BTreeMap::new();

        for id in self.nodes.ids() {
            let is_out_of_reach = !can_reach(volume, &self.nodes[id]);
            let filter = self
                .access(set, id)
                .failed_filter
                .or(is_out_of_reach.then_some(Filter::VolumeAffinity))?;
            *failures.entry(filter).or_default() += 1;
        }

        let failures = failures.into_iter().map(|(filter, nodes)| FilterFailure {
            filter,
            nodes,
            at: (filter == Filter::VolumeAffinity).then_some(volume.at),
        });
        Some(FitError {
            failures: failures.collect(),
            ..FitError::default()
        })
    }

    /// The sets whose pods one of this set may preempt. Both priorities must be known.
    pub fn outranked_by(&self, set: PodSetId) -> Vec<PodSetId> {
        let own = &self.constraints[set];
        if !own.preempts || own.priority <= self.lowest_priority {
            return Vec::new();
        }

        let is_lower = |&other: &PodSetId| {
            let priority = self.constraints[other].priority;
            priority.is_some() && priority < own.priority
        };
        self.constraints.ids().filter(is_lower).collect()
    }

    /// Whether the successor of a pod that was on `from` can run on `to`, as far as its own volumes
    /// and its own node go.
    pub fn may_move(&self, set: PodSetId, from: NodeId, to: NodeId) -> bool {
        let constraints = &self.constraints[set];

        match constraints.tie.as_ref().map(|tie| &tie.reach) {
            _ if constraints.is_daemon => from == to,
            None => true,
            Some(&TiedTo::Domain(zones)) => {
                let zone = self.domain(zones, from);
                zone.is_none() || zone == self.domain(zones, to)
            }
            Some(TiedTo::Nodes(volumes)) => {
                let mut own = volumes
                    .iter()
                    .filter(|nodes| nodes.contains(&from))
                    .peekable();
                own.peek().is_none() || own.any(|nodes| nodes.contains(&to))
            }
        }
    }

    pub fn allowed_node_counts(&self) -> IdVec<AccessId, usize> {
        self.accesses.map(|nodes| {
            nodes
                .iter()
                .filter(|access| access.failed_filter.is_none())
                .count()
        })
    }

    /// For each node, a number that two share if no pod can tell them apart while they are empty.
    pub(super) fn node_classes(&self) -> IdVec<NodeId, u64> {
        let ties = Vec::from_iter(self.constraints.iter().flat_map(|set| &set.tie));

        let nodes = self.nodes.ids();
        nodes.map(|node| self.node_class(node, &ties)).collect()
    }

    fn node_class(&self, node: NodeId, ties: &[&Tie]) -> u64 {
        let mut hasher = FxHasher::default();
        self.allocatable.of(node).hash(&mut hasher);
        self.nodes[node].is_spare.hash(&mut hasher);

        for access in &self.accesses {
            (access[node].failed_filter, access[node].is_selected).hash(&mut hasher);
        }

        // Where each node is a domain of its own, it does not matter which domain that is.
        for topology in &self.topologies {
            topology.domains[node].is_some().hash(&mut hasher);
            if topology.has_shared_domain {
                topology.domains[node].hash(&mut hasher);
            }
        }
        for tie in ties {
            if let TiedTo::Nodes(volumes) = &tie.reach {
                volumes
                    .iter()
                    .for_each(|nodes| nodes.contains(&node).hash(&mut hasher));
            }
        }
        hasher.finish()
    }
}

fn can_reach(volume: &VolumeReach, node: &Node) -> bool {
    let query = NodeQuery {
        rules: &NodeRules::default(),
        is_daemon: false,
        is_daemon_on_host_network: false,
    };
    query.can_reach(volume, node)
}

fn tie<'a>(
    volumes: &Volumes<'a>,
    nodes: &IdVec<NodeId, Node>,
    topologies: &mut Topologies<'a>,
) -> Option<Tie<'a>> {
    match volumes {
        Volumes::Anywhere => None,
        &Volumes::Zonal(at) => {
            let zones = topologies.id_of(Extent::Label(ZONE_LABEL));
            let reach = TiedTo::Domain(zones);
            (!topologies.all[zones].is_guessed).then_some(Tie { at, reach })
        }
        Volumes::Bound(volumes) => {
            let mut seen = FxHashSet::default();
            let distinct = volumes
                .iter()
                .filter(|(_, volume)| seen.insert(&volume.terms));
            let reaches = distinct.map(|(_, volume)| {
                nodes
                    .ids()
                    .filter(|&node| can_reach(volume, &nodes[node]))
                    .collect()
            });

            Some(Tie {
                at: volumes.first()?.1.at,
                reach: TiedTo::Nodes(reaches.collect()),
            })
        }
    }
}

fn counted_resources<'a>(pods: &[Option<SchedulerPod<'_, 'a>>]) -> IdVec<ResourceId, &'a str> {
    let mut resources = STANDARD_RESOURCES.to_vec();

    for resource in pods
        .iter()
        .flatten()
        .flat_map(|scheduled| scheduled.pod.requested_resources())
    {
        if !resources.contains(&resource) {
            resources.push(resource);
        }
    }
    resources.into()
}

fn allocatable(nodes: &[Node], resources: &[&str]) -> NodeAmounts {
    let mut amounts = Vec::with_capacity(nodes.len() * resources.len());

    for node in nodes {
        for resource in resources {
            amounts.push(
                node.allocatable(resource)
                    .map_or(PLENTY, |amount| to_units(resource, amount)),
            );
        }
    }
    NodeAmounts::new(amounts, resources.len())
}

fn request(pod: &AdmittedPod, resource: &str) -> Units {
    if resource == "pods" {
        1
    } else {
        to_units(resource, pod.total(Side::Request, resource))
    }
}
