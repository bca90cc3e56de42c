//! What each object needs of another, whatever order they are applied in.

use rustc_hash::FxHashMap;

use super::mentions;
use crate::applier::DeployTool;
use crate::model::{ClusterObjects, Labels, Meta, Namespace, Selector, Workload, WorkloadKind};
use crate::readiness::{Need, Reference, Supplies, references};
use crate::rules::context::TargetContext;
use crate::rules::dependencies::{dependants, dependencies};
use crate::yaml::{Lookup, YamlNode};

#[derive(Clone, Copy)]
pub(in crate::rules) enum Want<'a> {
    /// A pod needs config, a claim or an account.
    Object(Reference<'a>),
    /// An init container waits for a Job to end.
    Job,
    /// A container waits for a Service to answer.
    Service,
    /// A claim is bound only once a pod of the other uses it.
    Consumer,
    /// A custom resource needs the definition of its kind.
    Definition,
    /// A pod is admitted only if a webhook answers, which only its own workload serves.
    OwnWebhook,
    /// An entry of `dependsOn`.
    Dependency,
}

#[derive(Clone, Copy)]
pub(in crate::rules) struct Wanting<'a> {
    pub waiter: &'a Meta<'a>,
    pub want: Want<'a>,
    pub awaited: &'a Meta<'a>,
    /// The value that says so.
    pub at: YamlNode<'a>,
}

pub(super) fn all_in<'a>(context: &TargetContext<'a>) -> Vec<Wanting<'a>> {
    let cluster = &context.target.desired;
    let mut all = Vec::new();

    for namespace in cluster.namespaces.iter() {
        let supplies = Supplies::new(namespace);
        for workload in namespace
            .workloads
            .iter()
            .filter(|workload| workload.meta.is_linted)
        {
            all.extend(of_pod(workload, namespace, &supplies, cluster));
        }
        all.extend(of_claims(namespace, cluster));
    }

    for waiter in dependants(cluster) {
        for dependency in dependencies(waiter, cluster) {
            all.extend(dependency.found.map(|awaited| Wanting {
                waiter,
                want: Want::Dependency,
                awaited,
                at: dependency.name,
            }));
        }
    }

    all.extend(of_custom_resources(cluster));
    all.extend(of_webhooks(context));
    all
}

fn of_pod<'a>(
    workload: &'a Workload<'a>,
    namespace: &'a Namespace<'a>,
    supplies: &Supplies<'a>,
    cluster: &ClusterObjects<'a>,
) -> Vec<Wanting<'a>> {
    let mut all = Vec::new();
    let (Some(pod), None) = (workload.pod, &workload.workload_ref) else {
        return all;
    };
    let mut add = |want, awaited: &'a Meta<'a>, at| {
        all.push(Wanting {
            waiter: workload.meta,
            want,
            awaited,
            at,
        })
    };

    for reference in references(pod) {
        let name = reference.name.text();
        let maker = if supplies.is_produced(&reference) {
            supplies.produced_secrets.get(name)
        } else {
            None
        };
        if let Some(needed) = namespace
            .objects
            .find(reference.kind, name)
            .or(maker.copied())
            && !reference.is_optional
            && reference.need != Need::Pull
        {
            add(Want::Object(reference), &needed.meta, reference.name);
        }
    }

    for (word, at) in mentions::words_about_jobs(pod) {
        if let Some(job) = namespace.objects.find("Job", word)
            && workload.rolls()
        {
            add(Want::Job, &job.meta, at);
        }
    }

    for (word, at) in mentions::words_in_loops(pod, workload.kind == WorkloadKind::Job) {
        let host = mentions::service_of(word, namespace.name);
        if let Some(service) =
            host.and_then(|(name, there)| cluster.namespace(there)?.objects.find("Service", name))
        {
            add(Want::Service, &service.meta, at);
        }
    }
    all
}

/// One for each workload that uses such a claim. Any one of them is enough.
fn of_claims<'a>(namespace: &'a Namespace<'a>, cluster: &ClusterObjects<'a>) -> Vec<Wanting<'a>> {
    let mut all = Vec::new();

    for workload in namespace.workloads.iter() {
        for name in workload.pod.iter().flat_map(|pod| &pod.claims) {
            if let Some(claim) = namespace.objects.find("PersistentVolumeClaim", name.text())
                && let Some(at) = late_binding(&claim.meta, cluster)
            {
                all.push(Wanting {
                    waiter: &claim.meta,
                    want: Want::Consumer,
                    awaited: workload.meta,
                    at,
                });
            }
        }
    }
    all
}

fn late_binding<'a>(claim: &Meta, cluster: &ClusterObjects<'a>) -> Option<YamlNode<'a>> {
    let class = cluster.storage_class(claim.spec().get("storageClassName").map(YamlNode::text))?;
    let mode = class.meta.yaml.get("volumeBindingMode")?;

    (mode.text() == "WaitForFirstConsumer" && !claim.spec().has("volumeName")).then_some(mode)
}

fn of_custom_resources<'a>(cluster: &ClusterObjects<'a>) -> Vec<Wanting<'a>> {
    let definitions = cluster.cluster_scoped.of_kind("CustomResourceDefinition");
    let by_kind: FxHashMap<_, _> = definitions
        .map(|object| {
            let spec = object.meta.spec();
            (
                (spec.str("group"), spec.get("names").str("kind")),
                &object.meta,
            )
        })
        .collect();

    let of_object = |waiter: &'a Meta<'a>| {
        Some(Wanting {
            waiter,
            want: Want::Definition,
            awaited: by_kind.get(&(waiter.group, waiter.kind))?,
            at: waiter.yaml.get("kind")?,
        })
    };
    cluster
        .objects()
        .filter(|object| !is_of_its_own_deployer(&object.meta))
        .filter_map(|object| of_object(&object.meta))
        .collect()
}

/// A tool that is syncing is installed, and so are its own kinds, even if it later upgrades itself.
fn is_of_its_own_deployer(meta: &Meta) -> bool {
    match (meta.group, meta.kind) {
        ("argoproj.io", "Application" | "ApplicationSet" | "AppProject") => meta
            .applier
            .is_none_or(|applier| applier.tool == DeployTool::ArgoCd),
        ("kustomize.toolkit.fluxcd.io" | "source.toolkit.fluxcd.io", _) => meta
            .applier
            .is_some_and(|applier| applier.tool == DeployTool::Flux),
        _ => false,
    }
}

fn of_webhooks<'a>(context: &TargetContext<'a>) -> Vec<Wanting<'a>> {
    let cluster = &context.target.desired;
    let configurations = cluster.cluster_scoped.iter().map(|object| &object.meta);
    let mut all = Vec::new();

    for configuration in configurations.filter(|meta| meta.kind.ends_with("WebhookConfiguration")) {
        for webhook in configuration.yaml.get("webhooks").items() {
            let service = webhook.get("clientConfig").get("service");
            let Some(namespace) = cluster.namespace(service.str("namespace")) else {
                continue;
            };
            let Some(server) = only_server(service.str("name"), namespace) else {
                continue;
            };

            let rollout = context
                .result_of(server.meta)
                .and_then(|result| result.next.as_deref());
            let takes_all_down = rollout.is_some_and(|rollout| rollout.fewest_serving() == Some(0));
            if takes_all_down
                && server
                    .pod
                    .is_some_and(|pod| guards(webhook, &pod.labels, namespace))
            {
                all.push(Wanting {
                    waiter: server.meta,
                    want: Want::OwnWebhook,
                    awaited: configuration,
                    at: webhook
                        .get("failurePolicy")
                        .or(webhook.get("name"))
                        .unwrap_or(webhook),
                });
            }
        }
    }
    all
}

/// The workload behind a Service, if there is just one.
pub(super) fn only_server<'a>(
    service: &str,
    namespace: &'a Namespace<'a>,
) -> Option<&'a Workload<'a>> {
    let selector = namespace
        .objects
        .find("Service", service)?
        .meta
        .spec()
        .get("selector")?;
    let selector = Selector::of_labels(Some(selector));

    let mut servers = namespace
        .selected(&selector)
        .map(|index| &namespace.workloads[index])
        .filter(|one| one.rolls());
    let first = servers.next()?;
    servers.next().is_none().then_some(first)
}

/// Whether the API server refuses a pod unless the webhook answers.
fn guards(webhook: YamlNode, pod_labels: &Labels, namespace: &Namespace) -> bool {
    let lists = |rule: YamlNode, field: &str, wanted: &str| {
        let mut entries = rule.get(field).items().map(YamlNode::text);
        entries.any(|entry| entry == wanted || entry == "*" || entry == "*/*")
    };
    let is_about_new_pods = |rule| {
        lists(rule, "apiGroups", "")
            && lists(rule, "resources", "pods")
            && lists(rule, "operations", "CREATE")
    };
    let selects = |field: &str, labels: &Labels| {
        webhook
            .get(field)
            .is_none_or(|selector| Selector::read(selector).matches(labels))
    };

    webhook.str("failurePolicy") != "Ignore"
        && !webhook.has("matchConditions")
        && webhook.get("rules").items().any(is_about_new_pods)
        && selects("namespaceSelector", &namespace.labels)
        && selects("objectSelector", pod_labels)
}
