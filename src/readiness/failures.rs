//! The causes for which a pod is certain never to get Ready.

use super::image::{self, ImageFault};
use super::references::{Need, Reference, references};
use super::supplies::{Supplies, config_keys};
use crate::guesses::has_placeholder;
use crate::model::{Container, ContainerRole, Object, PodSpec, ProbeKind, is_port_name};
use crate::yaml::{Lookup, YamlNode};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Debug, Clone)]
pub enum StartupFailure<'a> {
    MissingKey {
        reference: Reference<'a>,
        key: YamlNode<'a>,
        holder: &'a Object<'a>,
    },
    /// The container must not be root, and its user is 0.
    RootUser {
        user: YamlNode<'a>,
        demand: YamlNode<'a>,
    },
    InvalidImage {
        at: YamlNode<'a>,
        fault: ImageFault,
    },
    UnknownProbePort {
        at: YamlNode<'a>,
        container: &'a Container<'a>,
        probe: ProbeKind,
    },
}

/// By kind and name, each object whose keys are all known, with those keys.
type KnownKeys<'a> = FxHashMap<(&'a str, &'a str), Option<(&'a Object<'a>, FxHashSet<&'a str>)>>;

pub fn startup_failures<'a>(
    pod: &'a PodSpec<'a>,
    supplies: &Supplies<'a>,
) -> Vec<StartupFailure<'a>> {
    let mut known_keys = KnownKeys::default();
    let mut failures: Vec<_> = references(pod)
        .into_iter()
        .filter_map(|reference| missing_key(reference, supplies, &mut known_keys))
        .collect();

    for container in &pod.containers {
        failures.extend(root_user(container, pod));

        // OpenShift fills in a blank image from a trigger.
        if let Some(at) = container
            .at
            .get("image")
            .filter(|at| !at.text().trim().is_empty())
            && let Some(fault) = image::fault(at.text())
        {
            failures.push(StartupFailure::InvalidImage { at, fault });
        }
        if container.role == ContainerRole::Init {
            continue;
        }

        // A liveness probe that cannot run is discarded, so it keeps nothing from getting Ready.
        for probe in container.gating_probes() {
            if let Some(at) = probe.port()
                && names_unknown_port(at, container)
            {
                failures.push(StartupFailure::UnknownProbePort {
                    at,
                    container,
                    probe: probe.kind,
                });
            }
        }
    }
    failures
}

fn root_user<'a>(container: &Container<'a>, pod: &PodSpec<'a>) -> Option<StartupFailure<'a>> {
    let context_with = |key| {
        [Some(container.at), pod.spec]
            .into_iter()
            .find_map(|owner| {
                owner
                    .get("securityContext")
                    .filter(|context| context.has(key))
            })
    };
    let demand = context_with("runAsNonRoot").if_true("runAsNonRoot")?;
    let user = context_with("runAsUser")
        .filter(|context| context.int("runAsUser") == Some(0))
        .get("runAsUser")?;
    Some(StartupFailure::RootUser { user, demand })
}

fn missing_key<'a>(
    reference: Reference<'a>,
    supplies: &Supplies<'a>,
    known_keys: &mut KnownKeys<'a>,
) -> Option<StartupFailure<'a>> {
    let key = reference.key?;
    if reference.is_optional || key.is_placeholder() {
        return None;
    }

    let known = known_keys
        .entry((reference.kind, reference.name.text()))
        .or_insert_with(|| {
            let holder = supplies.fixed_config(&reference)?;
            let keys: FxHashSet<_> = config_keys(holder).collect();
            (!keys.iter().any(|key| has_placeholder(key))).then_some((holder, keys))
        });
    let &mut (holder, ref keys) = known.as_mut()?;
    // The kubelet reads variables from `data` alone.
    let is_unreadable =
        reference.need == Need::Environment && holder.meta.yaml.get("binaryData").has(key.text());
    if !is_unreadable && keys.contains(key.text()) {
        return None;
    }
    if supplies.may_be_written_by_a_job(&reference) {
        return None;
    }

    Some(StartupFailure::MissingKey {
        reference,
        key,
        holder,
    })
}

/// Whether a probe's port is a name that its own container does not declare. The kubelet looks
/// nowhere else.
pub fn names_unknown_port(port: YamlNode, container: &Container) -> bool {
    let are_ports_known = container.at.get("ports").is_none_or(YamlNode::is_list);
    if !is_port_name(port) || port.is_placeholder() || !are_ports_known {
        return false;
    }

    let mut declared = container.ports().map(|declared| declared.str("name"));
    !declared.any(|name| name == port.text() || has_placeholder(name))
}
