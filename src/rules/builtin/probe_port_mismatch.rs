use crate::config::Severity;
use crate::finding::{Finding, Findings};
use crate::model::Namespace;
use crate::model::Selector;
use crate::model::is_port_name;
use crate::model::{Container, Meta, PodSpec, Probe, ProbeKind};
use crate::phrase::list;
use crate::readiness::{StartupFailure, names_unknown_port};
use crate::rules::context::NamespaceContext;
use crate::rules::explain::startup;
use crate::yaml::{Lookup, YamlNode};

/// A name is looked up in the probe's own container. A number need not be declared, so only a near
/// miss counts.
pub(super) fn check<'a>(context: &NamespaceContext<'a>, findings: &mut Findings<'a>) {
    for (rollout, failure) in startup::failures(context) {
        if let StartupFailure::UnknownProbePort {
            at,
            container,
            probe,
        } = failure
        {
            let meta = rollout.workload.meta;
            report_unknown_name(Severity::Error, meta, container, *probe, *at, findings)
                .note("The probe can never run, so the new pods never get Ready.")
                .note_if_any(startup::consequence(rollout));
        }
    }

    for (workload, pod) in context.pods() {
        for container in &pod.containers {
            check_liveness_name(workload.meta, container, findings);
            let earlier = context.running().and_then(|running| {
                running
                    .workload(workload.meta)?
                    .pod?
                    .containers
                    .iter()
                    .find(|earlier| earlier.name == container.name)
            });
            if !check_service_port(workload.meta, pod, container, context.namespace, findings) {
                check_numbers(workload.meta, pod, container, earlier, findings);
            }
        }
    }
}

fn check_liveness_name<'a>(
    meta: &'a Meta<'a>,
    container: &Container<'a>,
    findings: &mut Findings<'a>,
) {
    let Some(port) = container.liveness.as_ref().and_then(Probe::port) else {
        return;
    };

    let has_error_already = container
        .gating_probes()
        .filter_map(Probe::port)
        .any(|other| other.text() == port.text());
    if names_unknown_port(port, container) && !has_error_already {
        report_unknown_name(
            Severity::Warning,
            meta,
            container,
            ProbeKind::Liveness,
            port,
            findings,
        )
        .note(
            "The kubelet discards the probe, so a container that hangs is never restarted. The \
             rollout is not affected.",
        );
    }
}

fn report_unknown_name<'f, 'a>(
    severity: Severity,
    meta: &'a Meta<'a>,
    container: &Container,
    probe: ProbeKind,
    port: YamlNode<'a>,
    findings: &'f mut Findings<'a>,
) -> &'f mut Finding<'a> {
    let probe = probe.name();
    let names = list(
        container
            .ports()
            .filter_map(|port| port.non_empty("name"))
            .map(YamlNode::text),
    );
    let cure = if names.is_empty() {
        "name the port under the container's ports, or give its number".into()
    } else {
        format!("use a name that the container declares ({names}), or the port's number")
    };

    findings
        .add(
            severity,
            Some(meta),
            format!(
                "{meta} has a {probe} probe on the port {}, which container {} lacks",
                port.text(),
                container.name
            ),
        )
        .at(port, "only this container's own ports are looked at")
        .about(format!("{} {probe}", container.name))
        .help(cure)
}

/// The kubelet probes the pod, so a port that only its Service has is closed. It says whether it
/// reported one.
fn check_service_port<'a>(
    meta: &'a Meta<'a>,
    pod: &PodSpec<'a>,
    container: &Container<'a>,
    namespace: &Namespace<'a>,
    findings: &mut Findings<'a>,
) -> bool {
    let is_undeclared = |port: &YamlNode| {
        let mut declared = pod.containers.iter().flat_map(port_numbers);
        !is_port_name(*port)
            && declared.all(|own| own.text() != port.text())
            && !is_told_about(*port, container)
    };
    let probes = container
        .probes()
        .filter(|probe| !probe.at.get("httpGet").has("host"));
    let Some(probed) = probes.filter_map(Probe::port).find(is_undeclared) else {
        return false;
    };

    let services = namespace
        .objects
        .of_kind("Service")
        .filter_map(|service| service.meta.spec());
    let own = services.filter(|spec| {
        spec.has("selector") && Selector::of_labels(spec.get("selector")).matches(&pod.labels)
    });
    let ports = Vec::from_iter(own.flat_map(|spec| spec.get("ports").items()));
    let target_of = |port: YamlNode<'a>| port.get("targetPort").or(port.get("port"));
    if ports
        .iter()
        .filter_map(|port| target_of(*port))
        .any(|target| target.text() == probed.text())
    {
        return false;
    }

    let Some(outer) = ports.iter().find(|port| port.str("port") == probed.text()) else {
        return false;
    };
    let target = outer.str("targetPort");
    let mut declared = container
        .ports()
        .filter(|port| port.str("name") == target || port.str("containerPort") == target);
    let Some(inner) = declared.find_map(|port| port.get("containerPort")) else {
        return false;
    };

    findings
        .warning(meta, format!("{meta} probes port {}, which is its Service's and not its container's", probed.text()))
        .at(probed, format!("did you mean {}?", inner.text()))
        .also(outer.get("port"), format!("the Service sends this to {}", inner.text()))
        .about(format!("{} number", container.name))
        .note("The kubelet probes the pod itself. If nothing listens there, the new pods never get Ready.")
        .help(format!("probe port {}", inner.text()));
    true
}

/// A port that a container is told about, as in its arguments, is one that it listens on.
fn is_told_about(port: YamlNode, container: &Container) -> bool {
    let mut settings = ["args", "command", "env"]
        .iter()
        .filter_map(|key| container.at.get(key));
    settings.any(|value| {
        value
            .written()
            .split(|letter: char| !letter.is_ascii_digit())
            .any(|number| number == port.text())
    })
}

fn check_numbers<'a>(
    meta: &'a Meta<'a>,
    pod: &PodSpec<'a>,
    container: &Container<'a>,
    earlier: Option<&Container>,
    findings: &mut Findings<'a>,
) {
    let probed = [
        &container.readiness,
        &container.startup,
        &container.liveness,
    ]
    .into_iter()
    .flatten()
    .filter_map(Probe::port);
    let mut undeclared = probed.filter(|port| {
        pod.containers
            .iter()
            .flat_map(port_numbers)
            .all(|declared| declared.text() != port.text())
    });

    // The running revision shows a port that has moved, and left its probe behind.
    let was_declared = |port: YamlNode| {
        earlier.is_some_and(|earlier| port_numbers(earlier).any(|old| old.text() == port.text()))
    };
    let has_moved = |from, to| was_declared(from) && !was_declared(to);
    let slip = undeclared.find_map(|port| {
        Some((
            port,
            port_numbers(container).find(|declared| {
                is_slip(port.text(), declared.text()) || has_moved(port, *declared)
            })?,
        ))
    });
    let Some((port, declared)) = slip else {
        return;
    };

    if is_told_about(port, container) {
        return;
    }

    findings
        .warning(
            meta,
            format!(
                "{meta} probes port {}, and container {} declares {}",
                port.text(),
                container.name,
                declared.text()
            ),
        )
        .at(port, format!("did you mean {}?", declared.text()))
        .at(declared, "the declared port")
        .about(format!("{} number", container.name))
        .note(
            "If nothing listens there, the probe fails and the new pods never get Ready, or keep \
             being restarted.",
        )
        .help("probe the declared port, or declare this one too");
}

fn port_numbers<'a>(container: &Container<'a>) -> impl Iterator<Item = YamlNode<'a>> + use<'a> {
    container
        .ports()
        .filter_map(|port| port.get("containerPort"))
}

/// Whether one digit was dropped, doubled or changed, or two were swapped.
fn is_slip(probed: &str, declared: &str) -> bool {
    if strsim::osa_distance(probed, declared) != 1
        || !probed.bytes().all(|byte| byte.is_ascii_digit())
    {
        return false;
    }

    // Health endpoints are usually on one of the next few ports up. controller-runtime's is 8081.
    let is_plausible = match (probed.parse::<u32>(), declared.parse::<u32>()) {
        (Ok(probed), Ok(declared)) => {
            (probed > declared || probed == 8081) && probed.abs_diff(declared) < 10
        }
        _ => true,
    };
    let are_swapped = strsim::hamming(probed, declared) == Ok(2);
    are_swapped || !is_plausible
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slip_is_told_from_a_health_port() {
        for (probed, declared, expected) in [
            ("808", "8080", true),
            ("8008", "8080", true),
            ("9080", "8080", true),
            ("8081", "8080", false),
            ("8081", "8082", false),
            ("3000", "8080", false),
            ("http", "htp", false),
        ] {
            assert_eq!(is_slip(probed, declared), expected, "{probed}");
        }
    }
}
