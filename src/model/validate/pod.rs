//! Checks of a pod template as a whole.

use super::{container, names};
use crate::guesses::has_placeholder;
use crate::model::kinds::WorkloadKind;
use crate::model::pod::PodSpec;
use crate::model::reader::Reader;
use crate::model::workload_spec::WorkloadSpec;
use crate::quantity::Quantity;
use crate::spelling;
use crate::yaml::{Lookup, YamlNode};

pub(super) fn has_a_container<'a>(pod: &PodSpec<'a>, reader: &mut Reader<'a>) {
    if pod.main_containers().next().is_none() {
        reader.refuse(
            pod.spec.unwrap_or(pod.template),
            "a pod needs at least one container",
            "add them under the template's spec.containers",
        );
    }
}

pub(super) fn check<'a>(pod: &PodSpec<'a>, workload: &WorkloadSpec<'a>, reader: &mut Reader<'a>) {
    let containers = pod.containers.iter().map(|container| container.at);
    names::unique(containers, "name", "containers", reader);

    let volumes = reader.records(pod.spec.get("volumes"));
    for volume in volumes.clone() {
        names::check(volume.get("name"), &names::DNS_LABEL, reader);
    }
    names::unique(volumes, "name", "volumes", reader);

    for container in &pod.containers {
        container::check(container, pod, reader);
    }

    mounts(pod, workload, reader);
    lifetime(pod, workload.kind, reader);
    placement(pod, reader);
    host_ports(pod, reader);
    pod_level_resources(pod, reader);
}

fn mounts<'a>(pod: &PodSpec<'a>, workload: &WorkloadSpec<'a>, reader: &mut Reader<'a>) {
    let volumes = pod.spec.get("volumes");
    let declared = volumes
        .items()
        .map(|volume| volume.str("name"))
        .chain(workload.claim_names.iter().copied());

    // A webhook may add volumes to a bare pod before it is validated, but not to a template.
    let may_have_others = workload.kind == WorkloadKind::Pod
        || volumes.is_some_and(|list| !list.is_list())
        || declared.clone().any(has_placeholder);

    for container in &pod.containers {
        let mounts = reader.records(container.at.get("volumeMounts"));
        names::unique(mounts.clone(), "mountPath", "mounts", reader);

        for at in mounts.filter_map(|mount| mount.get("name")) {
            let name = at.text();
            if may_have_others
                || at.is_placeholder()
                || declared.clone().any(|volume| volume == name)
            {
                continue;
            }

            let suggestion = spelling::suggestion(name, declared.clone());
            reader.refuse(
                at,
                format!("no volume is named `{name}`"),
                format!("declare it under volumes{suggestion}"),
            );
        }
    }
}

fn lifetime<'a>(pod: &PodSpec<'a>, kind: WorkloadKind, reader: &mut Reader<'a>) {
    let Some(spec) = pod.spec else { return };
    let policy = spec.get("restartPolicy");

    if kind.rolls() {
        if let Some(at) = policy
            && !matches!(at.text(), "Always" | "")
            && !at.is_placeholder()
        {
            reader.refuse(
                at,
                "this kind of workload allows only restartPolicy: Always",
                "remove it, or use a Job",
            );
        }
        if let Some(at) = spec.get("activeDeadlineSeconds") {
            reader.refuse(
                at,
                "this kind of workload cannot limit the life of its pods",
                "remove it, or use a Job",
            );
        }
    }

    let is_job = matches!(kind, WorkloadKind::Job | WorkloadKind::CronJob);
    if is_job && policy.map_or("Always", YamlNode::text) == "Always" {
        reader.refuse(
            policy.unwrap_or(spec),
            "a Job's pods cannot restart for ever",
            "set restartPolicy to Never or OnFailure",
        );
    }
}

fn placement<'a>(pod: &PodSpec<'a>, reader: &mut Reader<'a>) {
    for (_, value) in reader.mapping(pod.spec.get("nodeSelector")).entries() {
        reader.text(Some(value));
    }

    for toleration in reader.records(pod.spec.get("tolerations")) {
        reader.text(toleration.get("value"));
        if toleration.str("operator") == "Exists"
            && let Some(at) = toleration.non_empty("value")
        {
            reader.refuse(
                at,
                "a toleration with the operator Exists cannot have a value",
                "remove it, or use Equal",
            );
        }
    }

    for term in pod.pod_terms().filter(|term| term.topology_key.is_empty()) {
        reader.refuse(
            term.at,
            "this term has no topologyKey",
            "name a node label, such as kubernetes.io/hostname",
        );
    }

    for spread in reader.records(pod.spec.get("topologySpreadConstraints")) {
        if let Some(skew) = reader.count(spread.get("maxSkew"))
            && skew.value == 0
        {
            reader.refuse(
                skew.at,
                "maxSkew must be above 0",
                "write 1 for the most even spread",
            );
        }
    }
}

/// On the host network only the pod is refused, since only there are the host ports filled in.
fn host_ports<'a>(pod: &PodSpec<'a>, reader: &mut Reader<'a>) {
    if let Some(at) = pod.repeated_host_port()
        && !pod.host_network
    {
        reader.refuse(
            at,
            format!("the pod takes host port {} twice", at.text()),
            "give each its own port",
        );
    }
}

fn pod_level_resources<'a>(pod: &PodSpec<'a>, reader: &mut Reader<'a>) {
    container::requests_within_limits(&pod.requests, &pod.limits, reader);

    for request in pod.requests.iter() {
        let total: Quantity = pod
            .running_containers()
            .filter_map(|container| container.requests.quantity(request.resource))
            .sum();
        if total > request.quantity {
            let problem = format!(
                "the pod requests {} {}, and its containers {total}",
                request.quantity, request.resource
            );
            reader.refuse(
                request.at,
                problem,
                format!("request at least {total} for the pod"),
            );
        }
    }

    for limit in pod.limits.iter() {
        for container in pod.main_containers() {
            if let Some(own) = container.limits.get(limit.resource)
                && own.quantity > limit.quantity
            {
                let problem = format!(
                    "this limit is above the pod's own limit of {}",
                    limit.quantity
                );
                reader.refuse(own.at, problem, "lower it, or raise the pod's");
            }
        }
    }
}
