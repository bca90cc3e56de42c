//! From the Kubernetes provider's typed resources to the API's own objects.
//!
//! The provider spells each field in snake case, and a list of structs as a block in the singular.
//! So the API's own table of types says what each argument becomes.

use crate::model::{kinds, schema};
use crate::terraform::{Entries, HclData, Value};

/// Each resource type without its prefix and version, and the kind that it makes.
const KINDS: &[(&str, &str)] = &[
    ("config_map", "ConfigMap"),
    ("cron_job", "CronJob"),
    ("daemon_set", "DaemonSet"),
    ("daemonset", "DaemonSet"),
    ("deployment", "Deployment"),
    ("horizontal_pod_autoscaler", "HorizontalPodAutoscaler"),
    ("job", "Job"),
    ("limit_range", "LimitRange"),
    ("namespace", "Namespace"),
    ("persistent_volume_claim", "PersistentVolumeClaim"),
    ("pod", "Pod"),
    ("pod_disruption_budget", "PodDisruptionBudget"),
    ("priority_class", "PriorityClass"),
    ("replication_controller", "ReplicationController"),
    ("resource_quota", "ResourceQuota"),
    ("runtime_class", "RuntimeClass"),
    ("secret", "Secret"),
    ("service", "Service"),
    ("service_account", "ServiceAccount"),
    ("stateful_set", "StatefulSet"),
    ("storage_class", "StorageClass"),
];

/// The arguments that the API's table lacks, or that are not named after their field. Each row has
/// a type, an argument, its field and the field's type.
const FURTHER_FIELDS: &[(&str, &str, &str, &str)] = &[
    ("ConfigMap", "binary_data", "binaryData", "{}string"),
    ("ConfigMap", "data", "data", "{}string"),
    ("ConfigMap", "immutable", "immutable", "boolean"),
    (
        "DaemonSetSpec",
        "strategy",
        "updateStrategy",
        "DaemonSetUpdateStrategy",
    ),
    (
        "PriorityClass",
        "global_default",
        "globalDefault",
        "boolean",
    ),
    (
        "PriorityClass",
        "preemption_policy",
        "preemptionPolicy",
        "string",
    ),
    ("PriorityClass", "value", "value", "int32"),
    ("ReplicationController", "spec", "spec", "ControllerSpec"),
    ("ControllerSpec", "replicas", "replicas", "int32"),
    ("ControllerSpec", "selector", "selector", "{}string"),
    ("ControllerSpec", "template", "template", "PodTemplateSpec"),
    ("RuntimeClass", "handler", "handler", "string"),
    ("Secret", "binary_data", "data", "{}string"),
    ("Secret", "data", "stringData", "{}string"),
    ("Secret", "data_wo", "stringData", "{}string"),
    ("Secret", "immutable", "immutable", "boolean"),
    ("Secret", "type", "type", "string"),
    ("Service", "spec", "spec", "ServiceSpec"),
    (
        "ServiceSpec",
        "allocate_load_balancer_node_ports",
        "allocateLoadBalancerNodePorts",
        "boolean",
    ),
    ("ServiceSpec", "cluster_ip", "clusterIP", "string"),
    ("ServiceSpec", "external_ips", "externalIPs", "[]string"),
    ("ServiceSpec", "external_name", "externalName", "string"),
    ("ServiceSpec", "port", "ports", "[]ServicePort"),
    (
        "ServiceSpec",
        "publish_not_ready_addresses",
        "publishNotReadyAddresses",
        "boolean",
    ),
    ("ServiceSpec", "selector", "selector", "{}string"),
    ("ServiceSpec", "type", "type", "string"),
    ("ServicePort", "name", "name", "string"),
    ("ServicePort", "node_port", "nodePort", "int32"),
    ("ServicePort", "port", "port", "int32"),
    ("ServicePort", "protocol", "protocol", "string"),
    ("ServicePort", "target_port", "targetPort", "IntOrString"),
    (
        "StorageClass",
        "allow_volume_expansion",
        "allowVolumeExpansion",
        "boolean",
    ),
    (
        "StorageClass",
        "allowed_topologies",
        "allowedTopologies",
        "[]TopologyTerm",
    ),
    (
        "StorageClass",
        "storage_provisioner",
        "provisioner",
        "string",
    ),
    (
        "StorageClass",
        "volume_binding_mode",
        "volumeBindingMode",
        "string",
    ),
    (
        "TopologyTerm",
        "match_label_expressions",
        "matchLabelExpressions",
        "[]LabelSelectorRequirement",
    ),
];

/// For these a zero or a false is a choice. For any other the provider takes it as "not set".
const MEANT_WHEN_ZERO: &[&str] = &[
    "allocateLoadBalancerNodePorts",
    "allowPrivilegeEscalation",
    "allowVolumeExpansion",
    "automountServiceAccountToken",
    "backoffLimit",
    "enableServiceLinks",
    "fsGroup",
    "maxSurge",
    "maxUnavailable",
    "minAvailable",
    "parallelism",
    "replicas",
    "runAsGroup",
    "runAsUser",
    "terminationGracePeriodSeconds",
    "value",
];

/// The server fills these in.
const DROPPED: &[&str] = &["uid", "generation", "resource_version"];

/// No rollout finishes for what is in one of these, so nothing is in doubt if they are not known.
const HARMLESS: &[&str] = &[
    "annotations",
    "args",
    "command",
    "env",
    "envFrom",
    "imagePullSecrets",
];

/// The kind that a typed resource makes, if that bears on a rollout.
pub fn kind_of(resource_type: &str) -> Option<&'static str> {
    let name = resource_type.strip_prefix("kubernetes_")?;
    let name = ["_v1", "_v2", "_v2beta2"]
        .iter()
        .find_map(|version| name.strip_suffix(version))
        .unwrap_or(name);
    KINDS
        .iter()
        .find(|(known, _)| *known == name)
        .map(|&(_, kind)| kind)
}

pub fn manifest_of(kind: &'static str, arguments: &Value) -> Option<Value> {
    let spec = arguments.block("spec");
    let is_first_version = kind == "HorizontalPodAutoscaler"
        && spec.and_then(|spec| spec.block("metric")).is_none()
        && spec.and_then(|spec| spec.block("behavior")).is_none();
    let (type_name, api_version) = match kinds::named(kind)? {
        _ if is_first_version => ("HorizontalPodAutoscalerV1", "autoscaling/v1".to_owned()),
        facts => (kind, facts.api_version().to_string()),
    };

    let mut object = of_block(type_name, arguments);
    object.insert("apiVersion".into(), api_version.into());
    object.insert("kind".into(), kind.into());
    Some(Value::from(object).at(arguments.place.clone()))
}

/// The field that an argument of a type stands for, with its own type.
fn field_of(type_name: &str, argument: &str) -> Option<(&'static str, &'static str)> {
    let mut further = FURTHER_FIELDS.iter();
    if let Some(&(.., field, own_type)) =
        further.find(|row| row.0 == type_name && row.1 == argument)
    {
        return Some((field, own_type));
    }
    if argument == "metadata" {
        return Some(("metadata", "ObjectMeta"));
    }

    // A block such as `toleration` stands for the list `tolerations`.
    let named = |stem: &str, ending: &str| {
        let wanted = stem
            .bytes()
            .filter(|&byte| byte != b'_')
            .chain(ending.bytes());
        schema::fields_of(type_name).iter().find(|field| {
            let letters = field.name.bytes().map(|byte| byte.to_ascii_lowercase());
            letters.eq(wanted.clone())
        })
    };
    let field = named(argument, "").or_else(|| match argument.strip_suffix('y') {
        Some(stem) => named(stem, "ies"),
        None => named(argument, "s"),
    })?;
    Some((field.name, field.type_name))
}

fn of_block(type_name: &str, block: &Value) -> Entries {
    let mut fields = Entries::new();

    for (argument, value) in block.entries().into_iter().flatten() {
        let Some((field, own_type)) = field_of(type_name, argument) else {
            continue;
        };
        let converted = of_value(own_type, field, value);
        let is_empty_block = value.items().is_some_and(|blocks| !blocks.is_empty())
            && !own_type.starts_with(['[', '{']);
        if !DROPPED.contains(&&**argument) && (is_empty_block || !is_unset(field, &converted)) {
            fields.insert(field.into(), converted);
        }
    }

    add_provider_defaults(type_name, &mut fields);
    fields
}

/// Where the provider sends what the API server would not assume.
fn add_provider_defaults(type_name: &str, fields: &mut Entries) {
    let is = |fields: &Entries, key: &str, text: &str| {
        fields
            .get(key)
            .is_some_and(|value| value.text().is_ok_and(|own| own == text))
    };

    match type_name {
        // It overrides the pod's.
        "SecurityContext" => _ = fields.entry("runAsNonRoot".into()).or_insert(false.into()),
        // The block is computed, and so stays in a plan that changes the type.
        "DeploymentStrategy" if is(fields, "type", "Recreate") => {
            _ = fields.remove("rollingUpdate")
        }
        "JobSpec" => {
            if let Some(template) = fields.get_mut("template") {
                *template = template.with_default(&["spec", "restartPolicy"], "Never".into());
            }
        }
        _ => {}
    }
}

fn of_value(type_name: &str, field: &str, value: &Value) -> Value {
    if value.is_unknown() || value.is_null() {
        return value.clone();
    }

    let converted = if let Some(item_type) = type_name.strip_prefix("[]") {
        let items = value.items().unwrap_or(std::slice::from_ref(value)).iter();
        let is_left_out = |item: &&Value| {
            matches!(item.data, HclData::Unknown(_))
                && item_type != "string"
                && HARMLESS.contains(&field)
        };
        let items = items.filter(|item| !is_left_out(item));
        items.map(|item| of_item(item_type, field, item)).collect()
    } else if let Some(blocks) = value.items() {
        return blocks
            .first()
            .map_or(Value::null(), |block| of_item(type_name, field, block));
    } else if let (Some(entry_type), Some(entries)) =
        (type_name.strip_prefix("{}"), value.entries())
    {
        let entries = entries.iter().filter(|(_, entry)| !entry.is_null());
        Value::map(entries.map(|(key, entry)| (&**key, of_value(entry_type, "", entry))))
    } else if value.entries().is_some() {
        of_block(type_name, value).into()
    } else {
        of_scalar(type_name, field, value).unwrap_or(value.clone())
    };
    converted.at(value.place.clone())
}

/// A plan has null for a block with nothing in it.
fn of_item(type_name: &str, field: &str, item: &Value) -> Value {
    match item.data {
        HclData::Null if type_name != "string" => Value::map([]),
        _ => of_value(type_name, field, item),
    }
}

fn of_scalar(type_name: &str, field: &str, value: &Value) -> Option<Value> {
    let text = value.text().ok()?;

    Some(match type_name {
        "boolean" => value.flag().ok()?.into(),
        "int32" if matches!(field, "mode" | "defaultMode") => {
            usize::from_str_radix(&text, 8).ok()?.into()
        }
        "int32" | "int64" | "IntOrString" => value.number().ok()?.into(),
        _ => text.as_ref().into(),
    })
}

/// A plan has every attribute, with its type's zero for one that is not set.
fn is_unset(field: &str, value: &Value) -> bool {
    match &value.data {
        HclData::Null => true,
        HclData::Bool(flag) => !flag && !MEANT_WHEN_ZERO.contains(&field),
        HclData::Number(number) => *number == 0.0 && !MEANT_WHEN_ZERO.contains(&field),
        HclData::Text(text, _) => text.is_empty(),
        HclData::Unknown(_) | HclData::Partial(..) => false,
        _ => value.children().next().is_none(),
    }
}

/// The name of an unknown value that stands for a whole list or mapping of a manifest. A placeholder
/// does for a single value, and cannot do for those.
pub fn unknown_structure(manifest: &Value) -> Option<&str> {
    unknown_in(&manifest.get("kind")?.text().ok()?, manifest)
}

fn unknown_in<'v>(type_name: &str, value: &'v Value) -> Option<&'v str> {
    if value.is_known() {
        return None;
    }

    let inner = type_name
        .strip_prefix("[]")
        .or(type_name.strip_prefix("{}"));
    let fields = schema::fields_of(type_name);
    match inner {
        None if fields.is_empty() => None,
        _ if value.is_unknown() => value.first_unknown(),
        Some(inner) => value.children().find_map(|child| unknown_in(inner, child)),
        None => {
            let mut fields = fields
                .iter()
                .filter(|field| !HARMLESS.contains(&field.name));
            fields.find_map(|field| unknown_in(field.type_name, value.get(field.name)?))
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_resource_type_makes_a_known_kind() {
        for (_, kind) in KINDS {
            assert!(kinds::named(kind).is_some(), "{kind}");
        }
    }

    #[test]
    fn blocks_become_what_the_api_has() {
        for (type_name, arguments, expected) in [
            (
                "Deployment",
                json!({"spec": [{"replicas": "0", "paused": false}], "wait_for_rollout": true}),
                json!({"spec": {"replicas": 0}}),
            ),
            (
                "Container",
                json!({"port": [{"host_ip": "::1", "host_port": 0}], "env": [{"value": 0}]}),
                json!({"env": [{"value": "0"}], "ports": [{"hostIP": "::1"}]}),
            ),
            (
                "Probe",
                json!({"http_get": [{"port": "80"}]}),
                json!({"httpGet": {"port": 80}}),
            ),
            (
                "Volume",
                json!({"empty_dir": [{}], "secret": [{"default_mode": "0644"}], "nfs": []}),
                json!({"emptyDir": {}, "secret": {"defaultMode": 420}}),
            ),
            (
                "ObjectMeta",
                json!({"labels": {"my_key": "", "on": true}, "uid": "1"}),
                json!({"labels": {"my_key": "", "on": "true"}}),
            ),
        ] {
            let converted = of_block(type_name, &Value::from_json(&arguments));
            assert_eq!(Value::from(converted).to_json(), expected);
        }
    }
}
