//! What a snapshot keeps of each object. Fields are kept by name, so that nothing unknown gets into
//! a repository.

use serde_json::{Value, json};

use super::json::{list_of, omit_secrets, pick, without_nulls};
use super::{annotations, policy, workload};
use crate::guesses::AUTOSCALER_OBJECTS;
use crate::secrets::OMITTED;

/// Of a pod itself, only what takes room or keeps others away is read.
const OF_POD: &[&str] = &[
    "nodeName",
    "nodeSelector",
    "affinity",
    "tolerations",
    "topologySpreadConstraints",
    "priority",
    "priorityClassName",
    "runtimeClassName",
    "resources",
    "hostNetwork",
    "activeDeadlineSeconds",
];

const OF_POD_CONTAINER: &[&str] = &["name", "image", "resources", "restartPolicy"];

const COUNTS: &[&str] = &["observedGeneration", "updateRevision"];

/// Gives `None` for an object that rolllint has no use for.
pub(super) fn trim(object: &Value) -> Option<Value> {
    let kind = object["kind"].as_str()?;
    let spec = &object["spec"];
    let status = &object["status"];

    let body = match kind {
        "Pod" if matches!(status["phase"].as_str(), Some("Succeeded" | "Failed")) => return None,
        "Pod" => json!({"spec": pod(spec), "status": pod_status(status)}),
        "ReplicaSet" if object["metadata"]["ownerReferences"].is_array() => return None,
        "Deployment"
        | "StatefulSet"
        | "DaemonSet"
        | "Rollout"
        | "ReplicaSet"
        | "ReplicationController"
        | "CronJob" => {
            let mut status = pick(status, COUNTS);
            status["conditions"] = conditions(object, |condition| {
                condition["type"] == "ReplicaFailure"
                    || condition["reason"] == "ProgressDeadlineExceeded"
            });
            json!({"spec": workload::spec(spec), "status": status})
        }
        "Node" => {
            let version = pick(&status["nodeInfo"], &["kubeletVersion"]);
            let mut status = pick(status, &["allocatable", "capacity"]);
            status["nodeInfo"] = version;
            status["conditions"] = conditions(object, |condition| {
                condition["type"] == "Ready" && condition["status"] != "True"
            });
            json!({"spec": pick(spec, &["taints", "unschedulable"]), "status": status})
        }
        "ResourceQuota" => json!({"spec": spec, "status": pick(status, &["used"])}),
        "ClusterResourceQuota" => {
            json!({"spec": spec, "status": {"total": pick(&status["total"], &["used"])}})
        }
        "LimitRange"
        | "PodDisruptionBudget"
        | "VerticalPodAutoscaler"
        | "PersistentVolumeClaim" => json!({"spec": spec}),
        "HorizontalPodAutoscaler" | "ScaledObject" => {
            json!({"spec": pick(spec, &["scaleTargetRef", "minReplicas", "maxReplicas", "minReplicaCount", "maxReplicaCount", "idleReplicaCount"])})
        }
        "PersistentVolume" => json!({"spec": volume(spec)}),
        "Service" if object["apiVersion"] == "v1" => {
            json!({"spec": pick(spec, &["type", "selector", "ports", "allocateLoadBalancerNodePorts"])})
        }
        "NodePool" => {
            json!({"spec": {"limits": spec["limits"], "replicas": spec["replicas"], "template": {
                "metadata": pick(&spec["template"]["metadata"], &["labels"]),
                "spec": pick(&spec["template"]["spec"], &["requirements", "taints"]),
            }}})
        }
        "PriorityClass" => pick(object, &["value", "globalDefault", "preemptionPolicy"]),
        "RuntimeClass" => pick(object, &["overhead", "scheduling"]),
        "StorageClass" => pick(
            object,
            &[
                "provisioner",
                "volumeBindingMode",
                "allowVolumeExpansion",
                "allowedTopologies",
            ],
        ),
        "ConfigMap"
            if AUTOSCALER_OBJECTS.contains(&(kind, object["metadata"]["name"].as_str()?)) =>
        {
            json!({})
        }
        "ConfigMap" | "Secret" => json!({"data": keys(object), "type": object["type"]}),
        "Namespace" | "ServiceAccount" => json!({}),
        // A message may quote a probe's output, so only the reason is kept.
        "Event" if object["type"] == "Warning" && object["involvedObject"]["kind"] == "Pod" => {
            let mut kept = pick(object, &["type", "reason", "lastTimestamp"]);
            kept["involvedObject"] = pick(&object["involvedObject"], &["kind", "name"]);
            kept
        }
        _ => policy::body(object)?,
    };

    let mut trimmed = json!({"apiVersion": object["apiVersion"], "kind": kind, "metadata": metadata(&object["metadata"])});
    trimmed.as_object_mut()?.extend(body.as_object()?.clone());
    omit_secrets(&mut trimmed);
    Some(without_nulls(trimmed))
}

/// The version marks it as live. The real one changes too often to be worth a line in a diff.
fn metadata(metadata: &Value) -> Value {
    let mut kept = pick(
        metadata,
        &["name", "namespace", "labels", "deletionTimestamp"],
    );
    kept["annotations"] = annotations::those_read(&metadata["annotations"]);
    kept["ownerReferences"] = list_of(&metadata["ownerReferences"], |owner| {
        Some(pick(owner, &["apiVersion", "kind", "name"]))
    });
    kept["resourceVersion"] = "0".into();
    kept
}

fn conditions(object: &Value, is_kept: impl Fn(&Value) -> bool) -> Value {
    list_of(&object["status"]["conditions"], |condition| {
        is_kept(condition).then(|| pick(condition, &["type", "status", "reason", "message"]))
    })
}

fn pod(spec: &Value) -> Value {
    let mut kept = pick(spec, OF_POD);

    for field in ["initContainers", "containers"] {
        kept[field] = list_of(&spec[field], |container| {
            let mut kept = pick(container, OF_POD_CONTAINER);
            kept["ports"] = list_of(&container["ports"], |port| {
                port.get("hostPort").map(|_| port.clone())
            });
            Some(kept)
        });
    }

    // Admission gives every pod these two.
    kept["tolerations"] = list_of(&spec["tolerations"], |toleration| {
        (toleration["tolerationSeconds"] != 300).then(|| toleration.clone())
    });
    kept["volumes"] = list_of(&spec["volumes"], |volume| {
        let kept = pick(volume, &["persistentVolumeClaim", "ephemeral"]);
        (kept != json!({}))
            .then(|| workload::spec(&kept))
            .or(volume.get("emptyDir").map(|_| json!({"emptyDir": {}})))
    });
    kept
}

fn pod_status(status: &Value) -> Value {
    let mut kept = pick(status, &["phase"]);
    kept["conditions"] = list_of(&status["conditions"], |condition| {
        let is_bad = (condition["type"] == "Ready" || condition["type"] == "PodScheduled")
            && condition["status"] != "True";
        is_bad.then(|| {
            pick(
                condition,
                &["type", "status", "reason", "message", "lastTransitionTime"],
            )
        })
    });

    for field in ["initContainerStatuses", "containerStatuses"] {
        kept[field] = list_of(&status[field], |container| {
            let mut kept = json!({});
            if let Some(waiting) = container["state"].get("waiting") {
                kept["state"] = json!({"waiting": pick(waiting, &["reason"])});
            }
            if let Some(ending) = container["lastState"].get("terminated")
                && container["ready"] != true
            {
                kept["name"] = container["name"].clone();
                kept["lastState"] = json!({"terminated": pick(ending, &["reason", "exitCode"])});
            }
            (kept != json!({})).then_some(kept)
        });
    }
    kept
}

fn volume(spec: &Value) -> Value {
    let mut kept = pick(spec, &["nodeAffinity", "storageClassName", "capacity"]);
    kept["claimRef"] = spec
        .get("claimRef")
        .map_or(Value::Null, |claim| pick(claim, &["namespace", "name"]));

    // Only the type of its source is read.
    for (key, source) in spec
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(key, source)| {
            source.is_object() && !matches!(key.as_str(), "nodeAffinity" | "claimRef" | "capacity")
        })
    {
        kept[key] = pick(source, &["driver"]);
    }
    kept
}

fn keys(object: &Value) -> Value {
    let all = ["data", "binaryData"]
        .into_iter()
        .flat_map(|field| object[field].as_object())
        .flatten();
    Value::Object(all.map(|(key, _)| (key.clone(), OMITTED.into())).collect())
}
