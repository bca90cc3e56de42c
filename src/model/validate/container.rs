//! Checks of one container.

use super::names;
use crate::guesses::has_placeholder;
use crate::model::pod::{Container, ContainerRole, PodSpec, Probe, ProbeKind, is_port_name};
use crate::model::reader::Reader;
use crate::model::resources::{Amount, Amounts, is_extended, is_huge_pages};
use crate::spelling;
use crate::yaml::{Lookup, YamlNode};

const STANDARD_RESOURCES: [&str; 3] = ["cpu", "memory", "ephemeral-storage"];
const PROBE_HANDLERS: [&str; 4] = ["exec", "httpGet", "tcpSocket", "grpc"];

pub(super) fn check<'a>(container: &Container<'a>, pod: &PodSpec<'a>, reader: &mut Reader<'a>) {
    name_and_image(container, reader);
    command_and_environment(container.at, reader);
    sleeps_within_grace(container.at, pod, reader);

    let ports = reader.records(container.at.get("ports"));
    names::unique(ports.clone(), "name", "ports", reader);
    for yaml in ports {
        port(yaml, pod, reader);
    }

    for each in container.probes() {
        probe(each, container.role, reader);
    }

    requests_within_limits(&container.requests, &container.limits, reader);
    for amount in container.requests.iter().chain(container.limits.iter()) {
        if !STANDARD_RESOURCES.contains(&amount.resource) {
            special_resource(amount, container, reader);
        }
    }
}

fn name_and_image<'a>(container: &Container<'a>, reader: &mut Reader<'a>) {
    let yaml = container.at;
    names::check(yaml.get("name"), &names::DNS_LABEL, reader);

    if container.name.is_empty() {
        reader.refuse(yaml, "the container has no name", "add one");
    } else if reader.text(yaml.get("image")).is_empty() {
        let image_key = yaml.entry("image").map(|(key, _)| key);
        let at = image_key.or(yaml.get("name")).unwrap_or(yaml);
        reader.refuse(
            at,
            format!("container {} has no image", container.name),
            "set its image",
        );
    }
}

fn command_and_environment<'a>(container: YamlNode<'a>, reader: &mut Reader<'a>) {
    for key in ["command", "args"] {
        for word in reader.list(container.get(key)).items() {
            reader.text(Some(word));
        }
    }

    for variable in reader.records(container.get("env")) {
        let has_value = !reader.text(variable.get("value")).is_empty();
        if has_value && let Some(source) = variable.get("valueFrom") {
            reader.refuse(
                source,
                "a variable cannot have both value and valueFrom",
                "remove one of the two",
            );
        }
    }
}

fn sleeps_within_grace<'a>(container: YamlNode<'a>, pod: &PodSpec, reader: &mut Reader<'a>) {
    let grace = pod.spec.get("terminationGracePeriodSeconds");
    if grace.is_some_and(YamlNode::is_placeholder) {
        return;
    }

    for (_, handler) in container.get("lifecycle").entries() {
        let sleep = handler.get("sleep");
        if let Some(at) = sleep.get("seconds")
            && sleep.int("seconds") > Some(pod.grace_seconds.into())
        {
            let problem = format!(
                "this sleep is longer than the grace period of {} seconds",
                pod.grace_seconds
            );
            reader.refuse(
                at,
                problem,
                "shorten it, or raise terminationGracePeriodSeconds",
            );
        }
    }
}

fn port<'a>(port: YamlNode<'a>, pod: &PodSpec, reader: &mut Reader<'a>) {
    names::port(port.get("name"), reader);

    let container_port = port_number(port.get("containerPort"), 1, reader);
    let host_port = port_number(port.get("hostPort"), 0, reader);
    if pod.host_network
        && let (Some(container_port), Some(host_port @ 1..)) = (container_port, host_port)
        && container_port != host_port
        && let Some(at) = port.get("hostPort")
    {
        reader.refuse(
            at,
            "on the host network, hostPort must equal containerPort",
            "remove hostPort",
        );
    }

    if let Some(protocol) = port.non_empty("protocol")
        && !matches!(protocol.text(), "TCP" | "UDP" | "SCTP")
        && !protocol.is_placeholder()
    {
        let problem = format!("`{}` is not a protocol", protocol.text());
        reader.refuse(protocol, problem, "write TCP, UDP or SCTP, in capitals");
    }
}

fn port_number<'a>(
    yaml: Option<YamlNode<'a>>,
    lowest: u32,
    reader: &mut Reader<'a>,
) -> Option<u32> {
    let number = reader.count(yaml)?;
    if !(lowest..=65535).contains(&number.value) {
        let problem = format!("{} is not a port number", number.value);
        reader.refuse(number.at, problem, "use one from 1 to 65535");
    }
    Some(number.value)
}

fn probe<'a>(probe: &Probe<'a>, role: ContainerRole, reader: &mut Reader<'a>) {
    let handlers = PROBE_HANDLERS.iter().filter(|key| probe.at.has(key));
    if role == ContainerRole::Init {
        reader.refuse(
            probe.at,
            "an init container cannot have a probe",
            "remove it, or set restartPolicy: Always",
        );
    } else if handlers.count() != 1 {
        reader.refuse(
            probe.at,
            "a probe needs exactly one action",
            "give one of httpGet, tcpSocket, exec and grpc",
        );
    }

    if probe.kind != ProbeKind::Readiness
        && probe.success_threshold != 1
        && let Some(at) = probe.at.get("successThreshold")
    {
        reader.refuse(
            at,
            "only a readiness probe may need more than one success",
            "remove successThreshold",
        );
    }

    let port = probe.port();
    if port.is_some_and(is_port_name) {
        names::port(port, reader);
    } else {
        port_number(port, 1, reader);
    }
}

pub(super) fn requests_within_limits<'a>(
    requests: &Amounts<'a>,
    limits: &Amounts<'a>,
    reader: &mut Reader<'a>,
) {
    for &Amount {
        resource,
        quantity,
        at,
        ..
    } in requests.iter()
    {
        if let Some(limit) = limits.quantity(resource)
            && limit < quantity
        {
            let problem =
                format!("the {resource} request of {quantity} is above the limit of {limit}");
            reader.refuse(at, problem, "lower the request, or raise the limit");
        }
    }
}

/// Checks an amount of anything but cpu, memory and ephemeral storage.
fn special_resource<'a>(amount: &Amount<'a>, container: &Container<'a>, reader: &mut Reader<'a>) {
    let name = amount.resource;

    if !name.contains('/') && !is_huge_pages(name) && !has_placeholder(name) {
        let suggestion = spelling::suggestion(name, STANDARD_RESOURCES);
        let cure =
            format!("use cpu, memory, ephemeral-storage or a name with a domain{suggestion}");
        let at = amount.at.key().unwrap_or(amount.at);
        reader.refuse(at, format!("`{name}` is not a resource"), cure);
        return;
    }

    if is_extended(name) && !amount.quantity.is_whole() {
        reader.refuse(
            amount.at,
            format!("{name} comes in whole units"),
            "write a whole number",
        );
        return;
    }

    // These cannot be overcommitted. A limit that is a placeholder is written, but has no quantity.
    let has_limit = container.at.get("resources").get("limits").has(name);
    let differs_from_limit = container
        .limits
        .quantity(name)
        .is_some_and(|limit| limit != amount.quantity);
    if (is_extended(name) || is_huge_pages(name)) && (!has_limit || differs_from_limit) {
        let problem = format!("{name} needs a limit, and any request must equal it");
        reader.refuse(amount.at, problem, "set it under limits only");
    }
}
