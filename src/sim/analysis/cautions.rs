//! What puts a rollout at risk without showing in its trace.

use super::single::SingleRollout;
use crate::admission;
use crate::admission::AdmittedPod;
use crate::model::{
    self, ClusterObjects, HOSTNAME_LABEL, Operator, Provisioning, Selector, Side, Strategy,
};
use crate::quantity::Quantity;
use crate::sim::controller::Controller;
use crate::sim::ids::{ByRevision, Revision};
use crate::sim::scheduler::{self, Conflict, Extent, RevisionMatch};
use crate::sim::verdict::Caution;
use crate::yaml::YamlNode;

pub fn find<'a>(
    rollout: &SingleRollout<'_, 'a>,
    pods: ByRevision<&AdmittedPod<'a>>,
    replicas: u32,
) -> Vec<Caution<'a>> {
    let SingleRollout { state, own, .. } = rollout;
    let workload = own.workload;
    let cluster = &state.target.desired;
    let mut cautions = Vec::new();

    if own.template_changes {
        cautions.extend(workload.paused.map(Caution::Paused));
        cautions.extend(pods.new.spec.scheduling_gate.map(Caution::Gated));
        if let Strategy::OnDelete(at) = workload.strategy
            && own.exists
        {
            cautions.push(Caution::OnDelete(at));
        }
    }

    let mut shared_volume = None;
    if workload.max_replicas() > 1 && workload.rolls() && cluster.nodes.len() != 1 {
        let replicas = ByRevision {
            old: pods.new,
            new: pods.new,
        };
        shared_volume = held_volume(replicas, cluster);
        cautions.extend(shared_volume.map(Caution::SharedVolume));
    }
    if !workload.claim_templates.is_empty() && own.previous.is_some() {
        cautions.extend(left_zone(pods).map(Caution::LeavesZone));
    }
    cautions.extend(dead_nodes(rollout, replicas));

    let must_surge = replicas > 0 && rollout.controller(rollout.smallest_size()).must_surge();
    if must_surge && !own.is_daemon_set() {
        if !cluster.has_nodes() {
            cautions.extend(need_for_spare_node(pods).map(Caution::SpareNode));
        }
        // On a single node, the new pod can only land where the volume is attached.
        if cluster.nodes.len() != 1 && shared_volume.is_none() {
            cautions.extend(held_volume(pods, cluster).map(Caution::HeldVolume));
        }
    }

    let creates_pods = workload.max_replicas() > 0 && (own.template_changes || !state.is_change());
    if creates_pods && !workload.meta.is_live {
        // Running pods that are at the same risk show that there is an exemption.
        let risk = |pod| admission::platform_risk(pod, pods.new.namespace, cluster);
        if workload.serving_pod().and_then(risk).is_none() {
            cautions.extend(risk(pods.new.spec).map(Caution::Platform));
        }
    }
    if creates_pods && !cluster.has_nodes() {
        if !cluster.node_pools.is_empty()
            && !own.is_daemon_set()
            && let Provisioning::NoPoolFits(pool) =
                model::provisioning(cluster, state.on_demand, pods.new.node_rules(), |_| {
                    Quantity::ZERO
                })
        {
            cautions.push(Caution::NoPool(pool));
        }

        for (resource, bound) in &state.target.settings.oversized {
            let [old, new] = [pods.old, pods.new].map(|pod| pod.total(Side::Request, resource));
            if new > bound.amount {
                let jumps = state.is_change()
                    && own.previous.is_some()
                    && old <= bound.amount
                    && new >= old.times(2);
                cautions.push(Caution::Oversized {
                    resource,
                    bound: bound.amount,
                    is_certain: bound.is_stated || new >= bound.amount.times(2) || jumps,
                });
            }
        }
    }

    cautions
}

/// A rule that asks for a spare zone is named before one that asks for a spare node, since it is
/// harder to meet.
fn need_for_spare_node<'a>(pods: ByRevision<&AdmittedPod<'a>>) -> Option<Conflict<'a>> {
    scheduler::conflicts(pods.new, pods.old, RevisionMatch::Different)
        .into_iter()
        .filter(|conflict| conflict.extent != Extent::Cluster)
        .min_by_key(|conflict| conflict.extent.is_one_node())
}

/// A ReadWriteOnce claim that both revisions use, unless the new pod is bound to land where the old
/// one is.
fn held_volume<'a>(
    pods: ByRevision<&AdmittedPod<'a>>,
    cluster: &ClusterObjects<'a>,
) -> Option<YamlNode<'a>> {
    let ByRevision { old, new } = pods;

    let follows_other_pods = new
        .spec
        .affinity
        .iter()
        .any(|term| term.topology_key == HOSTNAME_LABEL);
    if follows_other_pods || new.node_rules().name_one_node() {
        return None;
    }

    new.spec.claims.iter().copied().find(|name| {
        let claim = new.namespace.claim_with_mode(name.text(), "ReadWriteOnce");
        old.spec.uses_claim(name.text())
            && claim.is_some_and(|claim| cluster.needs_attaching(claim))
    })
}

/// A zone that the old pods were tied to, and that the new ones may not use.
fn left_zone<'a>(pods: ByRevision<&AdmittedPod<'a>>) -> Option<&'a str> {
    fn rules_on_zones<'r, 'a>(
        selector: &'r Selector<'a>,
    ) -> impl Iterator<Item = &'r Operator<'a>> {
        selector
            .requirements
            .iter()
            .filter(|requirement| requirement.key.ends_with("/zone"))
            .map(|requirement| &requirement.operator)
    }
    let ByRevision { old, new } = ByRevision::from_fn(|revision| pods[revision].node_rules());

    let allows = |selector: &Selector, zone| {
        rules_on_zones(selector).all(|operator| operator.accepts(Some(zone)))
    };
    let mut zones = [&old.selector]
        .into_iter()
        .chain(&old.terms)
        .flat_map(rules_on_zones)
        .filter_map(Operator::values)
        .flatten()
        .copied();
    zones.find(|&zone| {
        !allows(&new.selector, zone)
            || (!new.terms.is_empty() && !new.terms.iter().any(|term| allows(term, zone)))
    })
}

fn dead_nodes<'a>(rollout: &SingleRollout<'_, 'a>, replicas: u32) -> Option<Caution<'a>> {
    let scheduler = &rollout.state.nodes.as_ref()?.scheduler;
    let Controller::PerNode(allowance) = rollout.controller(replicas) else {
        return None;
    };

    let nodes = scheduler
        .daemon_nodes(rollout.own.pod_set(Revision::New))
        .map(|node| &scheduler.nodes[node]);
    let dead: Vec<_> = nodes.filter(|node| !node.is_ready).collect();
    let count = dead.len() as u32;
    if count < allowance.unavailable.max(allowance.surge) {
        return None;
    }
    dead.first()
        .map(|&first| Caution::DeadNodes { count, first })
}
