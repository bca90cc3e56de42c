//! How its applier treats one object, given the applier's options and the object's annotations.

use crate::applier::{Applier, DeployTool};
use crate::doubt::Doubt;
use crate::model::header::{Header, Meta};
use crate::model::live;
use crate::model::reading;
use crate::yaml::{Lookup, YamlNode};

/// Whether one of Argo CD's options, such as `Replace`, has a value for an object. Its own
/// annotation wins over its Application.
fn has_sync_option(object: YamlNode, applier: Option<&Applier>, name: &str, value: &str) -> bool {
    let annotations = object.get("metadata").get("annotations");
    let own = annotations
        .str("argocd.argoproj.io/sync-options")
        .split(',');
    let shared = applier
        .iter()
        .flat_map(|applier| &applier.options.sync_options);

    let mut options = own.chain(shared.map(String::as_str));
    options.find_map(|option| option.trim().strip_prefix(name)?.strip_prefix('=')) == Some(value)
}

/// Flux takes each of its switches as a label or as an annotation, in any letter case.
fn has_flux_switch(object: YamlNode, name: &str, value: &str) -> bool {
    let key = format!("kustomize.toolkit.fluxcd.io/{name}");
    ["labels", "annotations"].iter().any(|field| {
        let written = object.get("metadata").get(field).str(&key);
        written.eq_ignore_ascii_case(value)
    })
}

fn is_of_flux(applier: Option<&Applier>) -> bool {
    applier.is_some_and(|applier| applier.tool == DeployTool::Flux)
}

pub fn is_server_side(object: YamlNode, applier: Option<&Applier>) -> bool {
    is_of_flux(applier) || has_sync_option(object, applier, "ServerSideApply", "true")
}

/// Whether Argo CD copies the whole object into an annotation, as `kubectl apply` does.
pub fn is_client_side(meta: &Meta) -> bool {
    !is_server_side(meta.yaml, meta.applier)
        && !has_sync_option(meta.yaml, meta.applier, "Replace", "true")
}

pub fn skips_dry_run(meta: &Meta) -> bool {
    has_sync_option(
        meta.yaml,
        meta.applier,
        "SkipDryRunOnMissingResource",
        "true",
    )
}

/// It is false for an object that Flux passes over, and for a patch of one that is made elsewhere.
pub(super) fn is_applied_whole(header: &Header) -> bool {
    let Header { yaml, applier, .. } = *header;
    if is_of_flux(applier) && has_flux_switch(yaml, "ssa", "Ignore") {
        return false;
    }
    if !header.is_partial_workload() || !is_server_side(yaml, applier) {
        return true;
    }

    let is_meant_as_a_patch = has_sync_option(yaml, applier, "Validate", "false")
        || has_flux_switch(yaml, "ssa", "Merge")
        || has_flux_switch(yaml, "prune", "disabled");
    !is_meant_as_a_patch
}

pub(super) fn doubt_on(header: &Header) -> Option<&'static Doubt> {
    if header.is_partial_workload() && is_server_side(header.yaml, header.applier) {
        return Some(&Doubt::PartialObject);
    }
    if !reading::unread_annotations(header.yaml).is_empty() && !live::is_live(header.yaml) {
        return Some(&Doubt::UnreadAnnotation);
    }
    None
}

/// Whether its tool never sends an update that could be refused, or makes the object again then.
pub(super) fn gets_round_a_refused_update(meta: &Meta) -> bool {
    // Argo CD reads `Force` only from the object.
    has_sync_option(meta.yaml, None, "Force", "true")
        || has_flux_switch(meta.yaml, "force", "enabled")
        || has_flux_switch(meta.yaml, "ssa", "IfNotPresent")
        || meta
            .applier
            .is_some_and(|applier| applier.options.recreates)
}

/// Whether Argo CD may put the running value of a field of `spec` into what it applies.
pub fn keeps_running_value(meta: &Meta, field: &str) -> bool {
    let pointer = format!("/spec/{field}");
    let is_about_it = |entry: YamlNode| {
        let is = |key: &str, own: &str| entry.str(key) == own || entry.str(key) == "*";
        let may_be = |key: &str, own: &str| entry.str(key).is_empty() || is(key, own);
        is("group", meta.group)
            && is("kind", meta.kind)
            && may_be("name", meta.name)
            && may_be("namespace", meta.namespace)
    };
    let has_the_field = |entry: YamlNode| {
        let mut pointers = entry.get("jsonPointers").items().map(YamlNode::text);
        let mut queries = entry.get("jqPathExpressions").items().map(YamlNode::text);
        pointers.any(|ignored| ignored.starts_with(&pointer) || ignored == "/spec")
            || queries.any(|query| query.contains(field) || query == ".spec")
            || entry.get("managedFieldsManagers").has_items()
    };

    let mut entries = meta
        .applier
        .iter()
        .flat_map(|applier| &applier.options.kept_fields);
    entries.any(|entry| is_about_it(entry.value()) && has_the_field(entry.value()))
}
