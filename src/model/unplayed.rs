//! The objects that make, size or refuse pods in a way that is not simulated.

use super::header::Meta;
use super::object::{Body, Object};
use crate::gap::GapKind;
use crate::model::reading;
use crate::yaml::{Lookup, YamlNode};

/// Each row has a group, a kind and what sort of gap it is.
const KINDS: &[(&str, &str, GapKind)] = &[
    ("helm.toolkit.fluxcd.io", "HelmRelease", GapKind::Release),
    ("helm.fluxcd.io", "HelmRelease", GapKind::Release),
    ("helm.cattle.io", "HelmChart", GapKind::Release),
    ("helm.crossplane.io", "Release", GapKind::Release),
    ("argoproj.io", "Application", GapKind::Application),
    ("argoproj.io", "ApplicationSet", GapKind::Application),
    (
        "kustomize.toolkit.fluxcd.io",
        "Kustomization",
        GapKind::Application,
    ),
    ("template.openshift.io", "Template", GapKind::Template),
    ("", "Template", GapKind::Template),
    (
        "autoscaling.k8s.io",
        "VerticalPodAutoscaler",
        GapKind::CustomResource,
    ),
    (
        "fluxcd.controlplane.io",
        "ResourceSet",
        GapKind::Application,
    ),
    ("flagger.app", "Canary", GapKind::CustomResource),
];

/// A webhook for one of these resources can keep a pod from being created, or change it.
const POD_RESOURCES: &[&str] = &[
    "*",
    "*/*",
    "pods",
    "replicasets",
    "deployments",
    "statefulsets",
    "daemonsets",
];

/// Operators give their number of pods one of these names.
const COUNT_FIELDS: &[&str] = &["replicas", "replicaCount", "instances"];

pub fn gap_kind(object: &Object) -> Option<GapKind> {
    let meta = &object.meta;
    if !matches!(object.body, Body::Other) {
        return None;
    }

    if let Some(&(.., gap)) = KINDS
        .iter()
        .find(|&&(group, kind, _)| group == meta.group && kind == meta.kind)
    {
        return Some(gap);
    }
    if let Some(gap) = reading::gap_of_unknown_kind(meta.group, meta.kind) {
        return Some(gap);
    }
    if is_webhook_for_pods(meta) {
        return Some(GapKind::AdmissionPolicy);
    }

    // A custom resource's group has a dot. A definition only describes such fields.
    let is_custom = meta.group.contains('.') && meta.kind != "CustomResourceDefinition";
    if is_custom && meta.spec()?.find(&describes_pods).is_some() {
        Some(GapKind::CustomResource)
    } else {
        None
    }
}

fn is_webhook_for_pods(meta: &Meta) -> bool {
    if !matches!(
        meta.kind,
        "ValidatingWebhookConfiguration" | "MutatingWebhookConfiguration"
    ) {
        return false;
    }

    let rules = meta
        .yaml
        .get("webhooks")
        .items()
        .flat_map(|webhook| webhook.get("rules").items());
    rules
        .filter(|rule| {
            rule.get("apiGroups")
                .items()
                .any(|group| matches!(group.text(), "" | "apps" | "*"))
        })
        .flat_map(|rule| rule.get("resources").items())
        .any(|resource| POD_RESOURCES.contains(&resource.text()))
}

/// Whether a mapping states replicas, compute resources or containers.
fn describes_pods(mapping: YamlNode) -> bool {
    let resources = mapping.get("resources");
    let has_compute = ["requests", "limits"]
        .iter()
        .any(|side| resources.get(side).has("cpu") || resources.get(side).has("memory"));
    let has_count = COUNT_FIELDS
        .iter()
        .any(|field| mapping.int(field).is_some());

    has_compute
        || has_count
        || mapping.get("containers").has_items()
        || mapping.get("container").has("image")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Example, object};

    #[test]
    fn only_what_bears_on_pods_is_a_gap() {
        let webhook = |resource| {
            format!("webhooks: [{{rules: [{{apiGroups: [''], resources: [{resource}]}}]}}]")
        };

        for (version, kind, body, expected) in [
            (
                "helm.toolkit.fluxcd.io/v2",
                "HelmRelease",
                "",
                Some(GapKind::Release),
            ),
            (
                "policies.kubewarden.io/v1",
                "AdmissionPolicy",
                "",
                Some(GapKind::AdmissionPolicy),
            ),
            (
                "example.com/v1",
                "Queue",
                "spec: {brokers: [{replicas: 3}]}",
                Some(GapKind::CustomResource),
            ),
            (
                "example.com/v1",
                "Disk",
                "spec: {resources: {requests: {storage: 1Gi}}}",
                None,
            ),
            (
                "admissionregistration.k8s.io/v1",
                "MutatingWebhookConfiguration",
                &webhook("pods"),
                Some(GapKind::AdmissionPolicy),
            ),
            (
                "admissionregistration.k8s.io/v1",
                "MutatingWebhookConfiguration",
                &webhook("services"),
                None,
            ),
        ] {
            let found = Example::of(&[&object(version, kind, "a", body)])
                .with_target(|target| gap_kind(target.desired.objects().next().unwrap()));
            assert_eq!(found, expected, "{kind} {body}");
        }
    }
}
