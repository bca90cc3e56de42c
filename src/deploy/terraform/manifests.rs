//! The objects that the Kubernetes and kubectl providers apply.

use crate::render::terraform::{self as provider, PlannedResource};
use crate::terraform::{self, Resource, Value};

/// These write keys into a ConfigMap or a Secret of another resource's.
pub(super) const KEY_WRITERS: &[(&str, &str)] = &[
    ("kubernetes_config_map_v1_data", "ConfigMap"),
    ("kubernetes_secret_v1_data", "Secret"),
];

pub(super) fn makes_an_object(resource_type: &str) -> bool {
    matches!(resource_type, "kubernetes_manifest" | "kubectl_manifest")
        || provider::kind_of(resource_type).is_some()
}

/// Gives the unknown value for an object that has no kind to play.
pub(super) fn manifest<'v>(resource_type: &str, arguments: &'v Value) -> Result<Value, &'v Value> {
    let argument = |name| arguments.get(name).ok_or(arguments);

    let (manifest, written) = match provider::kind_of(resource_type) {
        Some(kind) => (provider::manifest_of(kind, arguments), arguments),
        None if resource_type == "kubernetes_manifest" => {
            let written = argument("manifest")?;
            (Some(written.clone()), written)
        }
        None => {
            let written = argument("yaml_body")?;
            (of_kubectl(written, arguments), written)
        }
    };

    let has_kind = |manifest: &Value| manifest.get("kind").is_some_and(Value::is_known);
    manifest.filter(has_kind).ok_or(written)
}

/// That provider applies only the first document of its text.
fn of_kubectl(body: &Value, arguments: &Value) -> Option<Value> {
    let manifest = terraform::documents_in(body)?.into_iter().next()?;

    Some(match arguments.get("override_namespace") {
        Some(namespace) => manifest.with(&["metadata", "namespace"], namespace.clone()),
        None => manifest,
    })
}

/// Takes in what the other resources of its cluster do to an object.
pub(super) fn among(manifest: Value, own: &Resource, others: &[&PlannedResource]) -> Value {
    let kind = manifest.get("kind").and_then(|kind| kind.text().ok());
    let kind = kind.unwrap_or_default().into_owned();

    // Such a resource leaves the count to its autoscaler, as a manifest with none does.
    if own.ignored_changes.contains("replicas") && is_autoscaled(&manifest, others) {
        return manifest.with(&["spec", "replicas"], Value::null());
    }

    let Some(&(writer, _)) = KEY_WRITERS.iter().find(|(_, written)| *written == kind) else {
        return manifest;
    };
    let mut writers = others.iter().filter(|other| other.resource.kind == writer);
    let own_name = name_in(manifest.get("metadata"));
    match writers.find(|other| name_in(other.resource.arguments.block("metadata")) == own_name) {
        Some(other) => manifest.with(&["data"], Value::unknown(&other.resource.address)),
        None => manifest,
    }
}

fn name_in(block: Option<&Value>) -> Option<String> {
    Some(block?.get("name")?.shown().ok()?.into())
}

fn is_autoscaled(manifest: &Value, others: &[&PlannedResource]) -> bool {
    let own_name = name_in(manifest.get("metadata"));

    others.iter().any(|other| {
        let spec = other.resource.arguments.block("spec");
        name_in(spec.and_then(|spec| spec.block("scale_target_ref"))) == own_name
    })
}
