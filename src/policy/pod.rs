//! What controllers make of a workload, and what the built-in admission plugins add to a pod.

use serde_json::{Value, json};

use super::defaults::{self, fill, for_containers};
use super::request::{Surroundings, entries, items, place, set, template_pointer, text};
use crate::model::LimitKind;
use crate::yaml::Lookup;

/// These stand for what a real cluster generates.
pub(super) const HASH: &str = "5479cb48ff";
pub(super) const UID: &str = "00000000-0000-4000-8000-000000000000";
const SUFFIX: &str = "x2k4p";

const TOKEN_PATH: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

/// The object that a controller makes for another, with the name of that controller. It is `None`
/// for a pod.
pub(super) fn made_from(owner: &Value) -> Option<(Value, &'static str)> {
    let kind = text(&owner["kind"]);
    let name = text(&owner["metadata"]["name"]);
    let template = owner.pointer(template_pointer(kind))?;

    let (mut made, controller) = match kind {
        "Pod" => return None,
        "Deployment" | "Rollout" => (replica_set(owner, template), "deployment-controller"),
        "CronJob" => {
            let mut job = owner["spec"]["jobTemplate"].clone();
            set(
                &mut job,
                &["metadata", "name"],
                format!("{name}-29000000").into(),
            );
            (job["apiVersion"], job["kind"]) = ("batch/v1".into(), "Job".into());
            (job, "cronjob-controller")
        }
        _ => pod(owner, template),
    };

    set(
        &mut made,
        &["metadata", "namespace"],
        owner["metadata"]["namespace"].clone(),
    );
    made["metadata"]["ownerReferences"] = json!([{"apiVersion": owner["apiVersion"], "kind": kind, "name": name, "uid": UID, "controller": true, "blockOwnerDeletion": true}]);
    Some((made, controller))
}

fn replica_set(deployment: &Value, template: &Value) -> Value {
    let mut template = template.clone();
    let mut selector = deployment["spec"]["selector"].clone();
    set(
        &mut template,
        &["metadata", "labels", "pod-template-hash"],
        HASH.into(),
    );
    set(
        &mut selector,
        &["matchLabels", "pod-template-hash"],
        HASH.into(),
    );

    let mut annotations = deployment["metadata"]["annotations"].clone();
    set(
        &mut annotations,
        &["deployment.kubernetes.io/revision"],
        "1".into(),
    );
    json!({
        "apiVersion": "apps/v1",
        "kind": "ReplicaSet",
        "metadata": {
            "name": format!("{}-{HASH}", text(&deployment["metadata"]["name"])),
            "labels": template["metadata"]["labels"],
            "annotations": annotations,
        },
        "spec": {"replicas": deployment["spec"]["replicas"], "selector": selector, "template": template},
    })
}

fn pod(owner: &Value, template: &Value) -> (Value, &'static str) {
    let name = text(&owner["metadata"]["name"]);
    let metadata = json!({"generateName": format!("{name}-"), "labels": template["metadata"]["labels"], "annotations": template["metadata"]["annotations"]});
    let mut pod =
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"]});

    let (labels, controller) = match text(&owner["kind"]) {
        "StatefulSet" => (first_of_set(&mut pod, owner), "statefulset-controller"),
        "DaemonSet" => (daemon(&mut pod), "daemon-set-controller"),
        "Job" => {
            pod["metadata"]["finalizers"] = json!(["batch.kubernetes.io/job-tracking"]);
            (
                json!({"batch.kubernetes.io/controller-uid": UID, "batch.kubernetes.io/job-name": name, "controller-uid": UID, "job-name": name}),
                "job-controller",
            )
        }
        _ => (json!({}), "replicaset-controller"),
    };
    fill(place(&mut pod, &["metadata", "labels"]), labels);
    (pod, controller)
}

/// Gives the labels that the controller adds.
fn first_of_set(pod: &mut Value, owner: &Value) -> Value {
    let set_name = text(&owner["metadata"]["name"]);
    let name = format!("{set_name}-0");
    pod["metadata"]["name"] = name.as_str().into();
    fill(
        &mut pod["spec"],
        json!({"hostname": name, "subdomain": owner["spec"]["serviceName"]}),
    );

    let claims = items(&owner["spec"]["volumeClaimTemplates"])
        .iter()
        .map(|claim| text(&claim["metadata"]["name"]));
    let volumes = claims.map(|claim| json!({"name": claim, "persistentVolumeClaim": {"claimName": format!("{claim}-{name}")}}));
    pod["spec"]["volumes"] = volumes
        .chain(items(&pod["spec"]["volumes"]).iter().cloned())
        .collect();

    json!({"apps.kubernetes.io/pod-index": "0", "controller-revision-hash": format!("{set_name}-{HASH}"), "statefulset.kubernetes.io/pod-name": name})
}

/// Gives the labels that the controller adds.
fn daemon(pod: &mut Value) -> Value {
    let own_node = json!([{"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["node-1"]}]}]);
    set(
        pod,
        &[
            "spec",
            "affinity",
            "nodeAffinity",
            "requiredDuringSchedulingIgnoredDuringExecution",
            "nodeSelectorTerms",
        ],
        own_node,
    );

    let on_host_network = (pod["spec"]["hostNetwork"] == true).then_some("network-unavailable");
    for condition in [
        "not-ready",
        "unreachable",
        "disk-pressure",
        "memory-pressure",
        "pid-pressure",
        "unschedulable",
    ]
    .into_iter()
    .chain(on_host_network)
    {
        let effect = if matches!(condition, "not-ready" | "unreachable") {
            "NoExecute"
        } else {
            "NoSchedule"
        };
        push(
            place(pod, &["spec", "tolerations"]),
            json!({"key": format!("node.kubernetes.io/{condition}"), "operator": "Exists", "effect": effect}),
        );
    }
    json!({"controller-revision-hash": HASH, "pod-template-generation": "1"})
}

fn push(list: &mut Value, item: Value) {
    match list {
        Value::Array(items) if items.contains(&item) => {}
        Value::Array(items) => items.push(item),
        _ => *list = json!([item]),
    }
}

/// LimitRanger, ServiceAccount, Priority and DefaultTolerationSeconds. Running them again changes
/// nothing.
pub(super) fn run_built_in_plugins(pod: &mut Value, around: Surroundings) {
    defaults::apply(pod);
    let spec = place(pod, &["spec"]);

    let ranges = around
        .cluster
        .namespace(around.namespace)
        .into_iter()
        .flat_map(|namespace| &namespace.limit_ranges);
    for item in ranges
        .flat_map(|range| range.items.iter().rev())
        .filter(|item| item.kind == LimitKind::Container)
    {
        for (side, amounts) in [
            ("limits", &item.default_limit),
            ("requests", &item.default_request),
        ]
        .into_iter()
        .filter(|(_, amounts)| !amounts.is_empty())
        {
            let defaults: Value = amounts
                .iter()
                .map(|amount| (amount.resource, amount.quantity.canonical()))
                .collect();
            for_containers(spec, |container| {
                fill(place(container, &["resources", side]), defaults.clone())
            });
        }
    }

    service_account(spec, around);
    priority(spec, around);

    for condition in ["not-ready", "unreachable"] {
        let key = format!("node.kubernetes.io/{condition}");
        let covers = |own: &Value| {
            (own["key"].is_null() || own["key"] == *key)
                && (own["effect"].is_null() || own["effect"] == "NoExecute")
        };
        if !items(&spec["tolerations"]).iter().any(covers) {
            push(
                &mut spec["tolerations"],
                json!({"key": key, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300}),
            );
        }
    }
}

fn service_account(spec: &mut Value, around: Surroundings) {
    fill(
        spec,
        json!({"serviceAccountName": "default", "serviceAccount": "default"}),
    );
    let account = around
        .cluster
        .namespace(around.namespace)
        .and_then(|namespace| {
            namespace
                .objects
                .find("ServiceAccount", text(&spec["serviceAccountName"]))
        });
    let is_off_by_account =
        account.is_some_and(|account| account.meta.yaml.is_false("automountServiceAccountToken"));
    if !spec["automountServiceAccountToken"]
        .as_bool()
        .unwrap_or(!is_off_by_account)
    {
        return;
    }

    let name = format!("kube-api-access-{SUFFIX}");
    let mut is_mounted = false;
    for_containers(spec, |container| {
        if items(&container["volumeMounts"])
            .iter()
            .all(|mount| mount["mountPath"] != TOKEN_PATH)
        {
            push(
                place(container, &["volumeMounts"]),
                json!({"name": name, "readOnly": true, "mountPath": TOKEN_PATH}),
            );
            is_mounted = true;
        }
    });

    let sources = json!([
        {"serviceAccountToken": {"expirationSeconds": 3607, "path": "token"}},
        {"configMap": {"name": "kube-root-ca.crt", "items": [{"key": "ca.crt", "path": "ca.crt"}]}},
        {"downwardAPI": {"items": [
            {"path": "namespace", "fieldRef": {"apiVersion": "v1", "fieldPath": "metadata.namespace"}},
        ]}},
    ]);
    if is_mounted {
        push(
            &mut spec["volumes"],
            json!({"name": name, "projected": {"sources": sources, "defaultMode": 420}}),
        );
    }
}

fn priority(spec: &mut Value, around: Surroundings) {
    let class = match spec["priorityClassName"].as_str() {
        Some(name) => around.cluster.cluster_scoped.find("PriorityClass", name),
        None => around.cluster.default_priority_class,
    };

    if let Some(class) = class.map(|class| &class.meta) {
        spec["priorityClassName"] = class.name.into();
        spec["priority"] = class.yaml.int("value").unwrap_or(0).into();
    }
    fill(
        spec,
        json!({"priority": 0, "preemptionPolicy": "PreemptLowerPriority"}),
    );
}

/// What the API server adds between mutation and validation.
pub(super) fn prepare_for_storage(object: &mut Value) {
    let generated = format!("{}{SUFFIX}", text(&object["metadata"]["generateName"]));
    fill(
        place(object, &["metadata"]),
        json!({"name": generated, "uid": UID, "generation": 1, "creationTimestamp": "2026-01-01T00:00:00Z"}),
    );

    if object["kind"] == "Pod" {
        object["status"] =
            json!({"phase": "Pending", "qosClass": quality_of_service(&object["spec"])});
    }
}

fn quality_of_service(spec: &Value) -> &'static str {
    let all = Vec::from_iter(
        items(&spec["initContainers"])
            .iter()
            .chain(items(&spec["containers"]))
            .map(|container| &container["resources"]),
    );
    let is_pinned = |resources: &&Value| {
        ["cpu", "memory"].iter().all(|name| {
            !resources["limits"][name].is_null()
                && resources["limits"][name] == resources["requests"][name]
        })
    };
    let asks = |resources: &&Value| {
        entries(&resources["requests"]).any(|(name, _)| name == "cpu" || name == "memory")
    };

    if all.iter().all(is_pinned) {
        "Guaranteed"
    } else if all.iter().any(asks) {
        "Burstable"
    } else {
        "BestEffort"
    }
}
