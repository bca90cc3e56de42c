//! Containers that webhooks add: Istio's and Linkerd's proxies, and those declared in
//! `rolllint.yaml`.

use super::pod::{AdmittedPod, ContainerResources, Mesh};
use super::request::{AdmissionRequest, Assumptions};
use crate::config::{Parsed, Sidecar};
use crate::model::{Amount, Amounts, Basis, ContainerRole, Side};
use crate::quantity::Quantity;
use crate::yaml::{Lookup, YamlNode};

/// How one mesh injects its proxy.
struct Injector {
    name: &'static str,
    container: &'static str,
    /// Finds the label or annotation that turns injection on for a pod.
    switch: for<'a> fn(&AdmittedPod<'a>) -> Option<YamlNode<'a>>,
    sizes: [ProxySize; 4],
    /// Whether the namespace may have the annotations that set the sizes.
    reads_namespace_annotations: bool,
    /// How many of those annotations it takes for the mesh to drop all of its own settings.
    annotations_to_override: usize,
    /// How it runs its proxy if it is not told otherwise.
    default_role: ContainerRole,
}

struct ProxySize {
    side: Side,
    resource: &'static str,
    annotation: &'static str,
    default: Option<Quantity>,
}

const fn size(
    side: Side,
    resource: &'static str,
    annotation: &'static str,
    default: Option<Quantity>,
) -> ProxySize {
    ProxySize {
        side,
        resource,
        annotation,
        default,
    }
}

const ISTIO: Injector = Injector {
    name: "Istio",
    container: "istio-proxy",
    switch: istio_switch,
    sizes: [
        size(
            Side::Request,
            "cpu",
            "sidecar.istio.io/proxyCPU",
            Some(Quantity::from_millis(100)),
        ),
        size(
            Side::Request,
            "memory",
            "sidecar.istio.io/proxyMemory",
            Some(Quantity::mebibytes(128)),
        ),
        size(
            Side::Limit,
            "cpu",
            "sidecar.istio.io/proxyCPULimit",
            Some(Quantity::whole(2)),
        ),
        size(
            Side::Limit,
            "memory",
            "sidecar.istio.io/proxyMemoryLimit",
            Some(Quantity::mebibytes(1024)),
        ),
    ],
    reads_namespace_annotations: false,
    annotations_to_override: 1,
    default_role: ContainerRole::Sidecar,
};

const LINKERD: Injector = Injector {
    name: "Linkerd",
    container: "linkerd-proxy",
    switch: linkerd_switch,
    sizes: [
        size(
            Side::Request,
            "cpu",
            "config.linkerd.io/proxy-cpu-request",
            None,
        ),
        size(
            Side::Request,
            "memory",
            "config.linkerd.io/proxy-memory-request",
            None,
        ),
        size(
            Side::Limit,
            "cpu",
            "config.linkerd.io/proxy-cpu-limit",
            None,
        ),
        size(
            Side::Limit,
            "memory",
            "config.linkerd.io/proxy-memory-limit",
            None,
        ),
    ],
    reads_namespace_annotations: true,
    annotations_to_override: 4,
    default_role: ContainerRole::Main,
};

const INJECTORS: [&Injector; 2] = [&ISTIO, &LINKERD];

pub(super) fn inject<'a>(pod: &mut AdmittedPod<'a>, request: &AdmissionRequest<'a>) {
    let mut added = Vec::new();
    let mut assumed_mesh = None;

    for injector in INJECTORS {
        if let Some(proxy) = injector.proxy(pod, request) {
            added.push(proxy.resources);
            assumed_mesh = proxy.assumed_mesh.or(assumed_mesh);
        }
    }

    let at = pod
        .containers
        .last()
        .map_or(pod.spec.template, |container| container.at);
    for sidecar in &request.settings.sidecars {
        let is_proxy = INJECTORS
            .iter()
            .any(|injector| injector.container == sidecar.name);
        if !is_proxy && applies(sidecar, pod) {
            added.push(as_declared(sidecar, at));
        }
    }

    // Istio lays a container with `image: auto` over the one that it injects.
    let mut is_customised = false;
    for own in pod
        .containers
        .iter_mut()
        .filter(|own| own.at.str("image") == "auto")
    {
        if let Some(proxy) = added.iter().find(|proxy| proxy.name == own.name) {
            own.requests.fill(&proxy.requests, Basis::Injected);
            own.limits.fill(&proxy.limits, Basis::Injected);
            is_customised = true;
        }
    }

    // Any other pod that has the container already was injected before it was written down.
    let has = |name| {
        pod.containers
            .iter()
            .any(|container| container.name == name)
    };
    added.retain(|container| !has(container.name));
    pod.assumed_mesh = assumed_mesh.filter(|mesh| is_customised || !has(mesh.container));

    // A native sidecar starts before the pod's own init containers.
    for container in added {
        let position = if container.role == ContainerRole::Sidecar {
            0
        } else {
            pod.containers.len()
        };
        pod.containers.insert(position, container);
    }
}

struct Proxy<'a> {
    resources: ContainerResources<'a>,
    /// It is set if the resources rest on the mesh's published defaults.
    assumed_mesh: Option<Mesh<'a>>,
}

impl Injector {
    fn proxy<'a>(
        &self,
        pod: &AdmittedPod<'a>,
        request: &AdmissionRequest<'a>,
    ) -> Option<Proxy<'a>> {
        let switch = (self.switch)(pod)?;
        let annotations = self
            .sizes
            .each_ref()
            .map(|size| self.annotation(pod, size.annotation));

        let mut resources = without_resources(self.container, switch);
        let mut assumed_mesh = None;
        if annotations.iter().flatten().count() < self.annotations_to_override {
            let mut declared = request.settings.sidecars.iter();
            if let Some(sidecar) =
                declared.find(|sidecar| sidecar.name == self.container && applies(sidecar, pod))
            {
                resources = as_declared(sidecar, switch);
            } else if request.assumptions == Assumptions::NoDefaultProxies {
                let is_customised = pod
                    .spec
                    .containers
                    .iter()
                    .any(|own| own.name == self.container);
                if !is_customised {
                    return None;
                }

                // Whatever the mesh's defaults are, they give the container its values.
                resources = self.with_defaults(switch);
                resources.requests = taking_nothing(&resources.requests);
            } else {
                resources = self.with_defaults(switch);
                assumed_mesh = Some(Mesh {
                    name: self.name,
                    container: self.container,
                    switch,
                });
            }
        }

        for (size, annotation) in self.sizes.iter().zip(annotations) {
            if let Some(at) = annotation
                && let Ok(quantity) = at.text().parse()
            {
                resources
                    .amounts_mut(size.side)
                    .set(injected(size.resource, quantity, at));
            }
        }
        if self.container == ISTIO.container {
            match pod
                .spec
                .annotation("sidecar.istio.io/nativeSidecar")
                .map(YamlNode::text)
            {
                Some("true") => resources.role = ContainerRole::Sidecar,
                Some("false") => resources.role = ContainerRole::Main,
                _ => {}
            }
        }

        Some(Proxy {
            resources,
            assumed_mesh,
        })
    }

    fn annotation<'a>(&self, pod: &AdmittedPod<'a>, key: &str) -> Option<YamlNode<'a>> {
        match pod.spec.annotation(key) {
            None if self.reads_namespace_annotations => pod.namespace.annotation(key),
            of_pod => of_pod,
        }
    }

    fn with_defaults<'a>(&self, at: YamlNode<'a>) -> ContainerResources<'a> {
        let mut resources = ContainerResources::injected(self.container, at, self.default_role);
        for size in &self.sizes {
            if let Some(quantity) = size.default {
                resources
                    .amounts_mut(size.side)
                    .set(injected(size.resource, quantity, at));
            }
        }
        resources
    }
}

fn applies(sidecar: &Sidecar, pod: &AdmittedPod) -> bool {
    let is_in_namespace = sidecar.namespaces.is_empty()
        || sidecar
            .namespaces
            .iter()
            .any(|pattern| pattern.matches_name(pod.namespace.name));
    let is_selected = sidecar.selector.iter().all(|(key, value)| {
        let found = pod.spec.label(key).or(pod.spec.annotation(key));
        found.is_some_and(|at| at.text() == value)
    });

    is_in_namespace && is_selected
}

/// It is taken to be an ordinary container, and not a native sidecar, because that gives the lower
/// of the two possible totals.
fn without_resources<'a>(name: &'a str, at: YamlNode<'a>) -> ContainerResources<'a> {
    ContainerResources::injected(name, at, ContainerRole::Main)
}

fn as_declared<'a>(sidecar: &'a Sidecar, at: YamlNode<'a>) -> ContainerResources<'a> {
    let mut resources = without_resources(&sidecar.name, at);

    for (resource, Parsed(quantity)) in &sidecar.requests {
        resources.requests.set(injected(resource, *quantity, at));
    }
    for (resource, Parsed(quantity)) in &sidecar.limits {
        resources.limits.set(injected(resource, *quantity, at));
    }
    resources
}

fn injected<'a>(resource: &'a str, quantity: Quantity, at: YamlNode<'a>) -> Amount<'a> {
    Amount {
        resource,
        quantity,
        at,
        basis: Basis::Injected,
    }
}

fn istio_switch<'a>(pod: &AdmittedPod<'a>) -> Option<YamlNode<'a>> {
    const INJECT: &str = "sidecar.istio.io/inject";
    const REVISION: &str = "istio.io/rev";

    // The webhook's selectors read labels only.
    let switch = match pod.namespace.label("istio-injection") {
        Some(at) if at.text() == "enabled" => at,
        Some(_) => return None,
        None => {
            let opted_in = pod.spec.label(INJECT).filter(|at| at.text() == "true");
            pod.namespace
                .label(REVISION)
                .or(opted_in)
                .or(pod.spec.label(REVISION))?
        }
    };

    // `injectRequired` then lets the pod opt out, by label or by annotation.
    let choice = pod.spec.label(INJECT).or(pod.spec.annotation(INJECT));
    let choice = choice.map_or("", YamlNode::text).to_ascii_lowercase();
    let is_wanted = matches!(choice.as_str(), "" | "y" | "yes" | "true" | "on");
    let is_ignored = matches!(
        pod.namespace.name,
        "kube-system" | "kube-public" | "kube-node-lease"
    );
    if !is_wanted || is_ignored || pod.spec.host_network {
        return None;
    }
    Some(switch)
}

fn linkerd_switch<'a>(pod: &AdmittedPod<'a>) -> Option<YamlNode<'a>> {
    const INJECT: &str = "linkerd.io/inject";

    let switch = pod
        .spec
        .annotation(INJECT)
        .or(pod.namespace.annotation(INJECT))?;
    let is_wanted = matches!(switch.text(), "enabled" | "ingress");
    let webhooks = pod
        .namespace
        .labels
        .get("config.linkerd.io/admission-webhooks");
    let is_ignored = matches!(pod.namespace.name, "kube-system" | "cert-manager");
    if !is_wanted || is_ignored || webhooks == Some("disabled") || pod.spec.host_network {
        return None;
    }
    Some(switch)
}

fn taking_nothing<'a>(amounts: &Amounts<'a>) -> Amounts<'a> {
    let mut zeros = Amounts::default();
    amounts.iter().for_each(|amount| {
        zeros.set(Amount {
            quantity: Quantity::ZERO,
            ..*amount
        })
    });
    zeros
}
