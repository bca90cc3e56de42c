//! Tells manifests from everything else that is written in YAML.

use crate::guesses;
use crate::model::{Header, WorkloadKind, kinds};
use crate::spelling;
use crate::yaml::{Document, Lookup, YamlNode};

#[derive(Debug, PartialEq, Eq)]
pub(super) enum DocumentClass {
    Manifest,
    /// It belongs to another tool.
    Foreign,
    Encrypted,
    /// It is a patch, and not a whole object.
    Patch,
    /// It is meant to be a manifest, and lacks something that each must have.
    Broken(&'static str),
}

/// A cheap test that saves parsing most other files.
pub(super) fn may_hold_objects(text: &str) -> bool {
    guesses::contains_any(text, &["apiVersion", "kind", "allocatable"])
}

pub(super) fn document(document: &Document) -> DocumentClass {
    let root = document.root();
    if root.has("sops") {
        return DocumentClass::Encrypted;
    }

    // A test definition may have no metadata, and is kept for the files that it names.
    if guesses::TEST_GROUPS.contains(&kinds::group_of(root.str("apiVersion"))) {
        return DocumentClass::Manifest;
    }

    match Header::all_in(document).as_slice() {
        [] => missing_part(root).map_or(DocumentClass::Foreign, DocumentClass::Broken),
        [header] if is_patch(header) => DocumentClass::Patch,
        _ => DocumentClass::Manifest,
    }
}

/// What keeps a document from being an object, if the rest of it could only be Kubernetes'.
fn missing_part(root: YamlNode) -> Option<&'static str> {
    let kind = root.str("kind");
    let version = root.str("apiVersion");
    let is_built_in = version == "v1"
        || ["apps/", "batch/", "policy/"]
            .iter()
            .any(|group| version.starts_with(group));
    let governs_workloads = matches!(
        kind,
        "ResourceQuota" | "LimitRange" | "PodDisruptionBudget" | "HorizontalPodAutoscaler"
    );

    if is_built_in && kind.is_empty() && root.has("metadata") {
        Some("the object has no `kind`")
    } else if is_built_in && !kind.is_empty() && root.has("spec") {
        Some("the object has no `metadata`")
    } else if governs_workloads && root.has("spec") {
        Some("the object has no `apiVersion`")
    } else {
        None
    }
}

fn is_patch(header: &Header) -> bool {
    let spec = header.yaml.get("spec");

    // No patch has a reason to misspell a field, and a workload with one looks as if it lacked all
    // below it.
    let is_misspelt = |mapping: Option<YamlNode>, field| {
        mapping.keys().any(|key| spelling::is_near_miss(key, field))
    };
    if is_misspelt(Some(header.yaml), "spec")
        || ["selector", "template", "schedule"]
            .iter()
            .any(|field| is_misspelt(spec, field))
    {
        return false;
    }

    match header.workload_kind() {
        None if header.group() == "helm.toolkit.fluxcd.io" => {
            !spec.get("chart").get("spec").has("sourceRef") && !spec.has("chartRef")
        }
        None => header.yaml.has("$patch"),
        Some(WorkloadKind::CronJob) => !spec.has("schedule"),
        Some(_) => header.is_partial_workload(),
    }
}

/// For text that does not parse.
pub(super) fn looks_like_a_manifest(text: &str) -> bool {
    // Grafana's files have `apiVersion: 1`, and no version of Kubernetes' is a bare number.
    let is_type_key = |line: &str| match line.strip_prefix("apiVersion:") {
        Some(version) => version.trim().parse::<u32>().is_err(),
        None => line.starts_with("kind:"),
    };

    // Comments, separators and Markdown fences may come first.
    let first = text
        .lines()
        .map(str::trim)
        .find(|line| !line.is_empty() && !line.starts_with(['#', '-', '/', '`']))
        .unwrap_or_default();
    let is_json =
        first.starts_with('{') && text.contains("\"apiVersion\"") && !text.contains("\"$schema\"");

    is_json || is_type_key(first) || text.lines().any(is_type_key)
}

/// For a manifest that cannot be read. It does unless each kind that it names is known not to.
pub(super) fn may_bear_on_pods(text: &str) -> bool {
    let mut kinds = text
        .lines()
        .filter_map(|line| line.strip_prefix("kind:"))
        .map(|kind| kind.trim().trim_matches(['"', '\'']))
        .peekable();
    let are_all_harmless = kinds.peek().is_some()
        && kinds
            .all(|kind| guesses::KINDS_WITHOUT_PODS.contains(&kind) || kind.starts_with("ENC["));

    looks_like_a_manifest(text) && !are_all_harmless
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{self, Manifest};

    #[test]
    fn a_numbered_version_is_another_tools() {
        assert!(looks_like_a_manifest("apiVersion: v1\ndata: {{ x }}\n"));
        assert!(!looks_like_a_manifest("apiVersion: 1\nurl: {{ x }}\n"));
    }

    #[test]
    fn documents_are_sorted_by_what_they_lack() {
        for (text, expected) in [
            (
                Manifest::deployment("web", 1, 1).text().as_str(),
                DocumentClass::Manifest,
            ),
            ("services: {web: {image: web}}", DocumentClass::Foreign),
            (
                "{apiVersion: apps/v1, metadata: {name: web}}",
                DocumentClass::Broken("the object has no `kind`"),
            ),
            (
                "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: \
                 2}}",
                DocumentClass::Patch,
            ),
        ] {
            assert_eq!(document(&testing::document(text)), expected, "{text}");
        }
    }
}
