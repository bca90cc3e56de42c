//! What differs between the versions of Kubernetes from 1.29 on. Each number is a minor version.

use crate::config::TargetSettings;
use crate::yaml::{self, Edit, EditValue, Lookup, YamlNode};

/// A StatefulSet heeds `maxUnavailable`. The gate was on in 1.35.0 to 1.35.3, and is for good from
/// 1.37.
pub const STATEFUL_SET_MAX_UNAVAILABLE_FIRST: u32 = 35;
pub const STATEFUL_SET_MAX_UNAVAILABLE: u32 = 37;

/// Pod Security lets a pod in a user namespace of its own be root there, and unmask `/proc`.
pub const RELAXED_USER_NAMESPACES: u32 = 35;

/// A DeviceClass may serve an extended resource that no Node lists.
pub const DEVICE_CLASS_RESOURCES: u32 = 36;

/// Pod affinity heeds `matchLabelKeys` and `mismatchLabelKeys`.
pub const AFFINITY_LABEL_KEYS: u32 = 31;

/// A pod may have `resources` of its own.
pub const POD_LEVEL_RESOURCES: u32 = 34;

/// Each row has the end of a field's path in a workload, and the first version that keeps the field
/// with its default feature gates.
const LATER_FIELDS: &[(&[&str], u32)] = &[
    (&["preStop", "sleep"], 30),
    (&["postStart", "sleep"], 30),
    (&["securityContext", "appArmorProfile"], 30),
    (
        &[
            "requiredDuringSchedulingIgnoredDuringExecution",
            "matchLabelKeys",
        ],
        AFFINITY_LABEL_KEYS,
    ),
    (
        &[
            "requiredDuringSchedulingIgnoredDuringExecution",
            "mismatchLabelKeys",
        ],
        AFFINITY_LABEL_KEYS,
    ),
    (&["template", "spec", "hostUsers"], 33),
    (&["securityContext", "supplementalGroupsPolicy"], 33),
    (&["template", "spec", "resourceClaims"], 34),
    (&["template", "spec", "resources"], POD_LEVEL_RESOURCES),
    (&["spec", "volumeAttributesClassName"], 34),
];

/// The keys below a value that a version drops or refuses, each with the version that brought it.
pub fn later_fields(value: YamlNode<'_>, version: u32) -> Vec<(YamlNode<'_>, u32)> {
    let mut found = Vec::new();
    for &(path, since) in LATER_FIELDS.iter().filter(|(_, since)| *since > version) {
        value.walk(&mut |start| {
            let mut keys = Vec::new();
            keys_at(start, path, &mut keys);
            found.extend(keys.into_iter().map(|key| (key, since)));
        });
    }
    found
}

/// Whether a value is written in a field of its object that a version drops before it validates.
pub(super) fn is_dropped(value: YamlNode, object: YamlNode, version: u32) -> bool {
    let keys = later_fields(object, version);
    let mut dropped = keys
        .iter()
        .filter_map(|(key, _)| key.parent().get(key.text()));
    dropped.any(|field| field.span().contains(&value.span().start))
}

/// Whether two pod templates, each with its object, differ only in fields that a version drops.
pub(super) fn differ_only_in_dropped_fields(
    templates: [(YamlNode, YamlNode); 2],
    version: u32,
) -> bool {
    let mut dropped = Vec::new();
    for (template, object) in templates {
        for (key, _) in later_fields(object, version) {
            dropped.extend(Edit::replace(key, EditValue::Null).fields_in(template));
        }
    }

    let [(before, _), (after, _)] = templates;
    yaml::differences(before, after).iter().all(|pointer| {
        dropped
            .iter()
            .any(|field| format!("{pointer}/").starts_with(&format!("{field}/")))
    })
}

/// A list after the first step is passed through.
fn keys_at<'a>(mapping: YamlNode<'a>, path: &[&str], keys: &mut Vec<YamlNode<'a>>) {
    let Some((key, value)) = mapping.entry(path[0]) else {
        return;
    };

    if path.len() == 1 {
        keys.push(key);
        return;
    }
    for inner in value.items().chain([value]) {
        keys_at(inner, &path[1..], keys);
    }
}

/// The version that the user states. Nodes may be older than their control plane, so only this
/// proves that a feature is missing.
pub fn stated(settings: &TargetSettings) -> Option<u32> {
    of_cluster(settings, std::iter::empty())
}

/// Each row has a removed `apiVersion`, the version that removed it, and the one to use.
pub const REMOVED_APIS: &[(&str, u32, &str)] = &[
    ("apps/v1beta1", 16, "apps/v1"),
    ("apps/v1beta2", 16, "apps/v1"),
    ("extensions/v1beta1", 16, "apps/v1"),
    ("scheduling.k8s.io/v1beta1", 22, "scheduling.k8s.io/v1"),
    ("autoscaling/v2beta1", 25, "autoscaling/v2"),
    ("batch/v1beta1", 25, "batch/v1"),
    ("node.k8s.io/v1beta1", 25, "node.k8s.io/v1"),
    ("policy/v1beta1", 25, "policy/v1"),
    ("autoscaling/v2beta2", 26, "autoscaling/v2"),
];

/// A cluster whose version is not known may have any feature.
pub fn may_have(version: Option<u32>, since: u32) -> bool {
    version.is_none_or(|version| version >= since)
}

/// No kubelet is newer than its control plane, so the newest one is the best sign.
pub(super) fn of_cluster<'a>(
    settings: &TargetSettings,
    nodes: impl Iterator<Item = YamlNode<'a>>,
) -> Option<u32> {
    let minor = |version: &str| version.split('.').nth(1)?.parse().ok();
    match settings.kube_version {
        Some(version) => minor(&version.to_string()),
        None => nodes
            .filter_map(|node| minor(node.get("status").get("nodeInfo").str("kubeletVersion")))
            .max(),
    }
}
