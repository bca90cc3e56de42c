//! What the API server makes of an object as it reads it: it fills in defaults, drops empty values,
//! and respells quantities.

use serde_json::{Value, json};

use super::request::{place, printed, template_pointer, text};
use crate::model::default_pull_policy;
use crate::model::defaults::{self, Defaults};
use crate::quantity::Quantity;

/// Mappings whose keys are the user's own.
const FREE_FORM: &[&str] = &[
    "labels",
    "annotations",
    "matchLabels",
    "nodeSelector",
    "limits",
    "requests",
];

pub(super) fn apply(object: &mut Value) {
    tidy("", object);

    let kind = text(&object["kind"]).to_owned();
    if let Some(template) = object.pointer_mut(template_pointer(&kind)) {
        fill(template, json!({"metadata": {}}));
        pod_spec(place(template, &["spec"]));
    }
    if kind == "Pod" {
        only_for_pods(place(object, &["spec"]));
    } else {
        workload_spec(&kind, place(object, &["spec"]));
    }
}

/// Adds the entries that a mapping lacks.
pub(super) fn fill(mapping: &mut Value, defaults: Value) {
    let Value::Object(defaults) = defaults else {
        return;
    };

    for (key, default) in defaults {
        let own = place(mapping, &[&key]);
        if own.is_null() {
            *own = default;
        }
    }
}

fn fill_with(mapping: &mut Value, defaults: Defaults) {
    let typed = |text: &str| text.parse::<i64>().map_or(text.into(), Value::from);
    fill(
        mapping,
        defaults
            .iter()
            .map(|&(key, text)| (key, typed(text)))
            .collect(),
    );
}

pub(super) fn each<'v>(
    parent: &'v mut Value,
    list: &str,
) -> impl Iterator<Item = &'v mut Value> + use<'v> {
    parent
        .get_mut(list)
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten()
}

pub(super) fn for_containers(spec: &mut Value, mut change: impl FnMut(&mut Value)) {
    for list in ["initContainers", "containers"] {
        each(spec, list).for_each(&mut change);
    }
}

fn tidy(name: &str, value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| tidy("", item)),
        Value::Object(entries) if matches!(name, "limits" | "requests") => {
            for amount in entries.values_mut() {
                *amount = printed(amount)
                    .parse::<Quantity>()
                    .map_or(amount.clone(), |quantity| quantity.canonical().into());
            }
        }
        Value::Object(entries) if !FREE_FORM.contains(&name) => {
            entries.iter_mut().for_each(|(key, inner)| tidy(key, inner));
            entries.retain(|key, inner| !is_dropped(key, inner));
        }
        _ => {}
    }
}

fn is_dropped(key: &str, value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty() && key != "storageClassName",
        Value::Array(items) => items.is_empty(),
        Value::Object(entries) => entries.is_empty() && FREE_FORM.contains(&key),
        other => defaults::NOT_STORED.contains(&(key, &other.to_string())),
    }
}

fn pod_spec(spec: &mut Value) {
    fill(
        spec,
        json!({"restartPolicy": "Always", "securityContext": {}}),
    );
    fill_with(spec, defaults::POD);
    if let Some(account) = spec
        .get("serviceAccountName")
        .or(spec.get("serviceAccount"))
        .cloned()
    {
        (spec["serviceAccountName"], spec["serviceAccount"]) = (account.clone(), account);
    }

    for volume in each(spec, "volumes") {
        if volume.as_object().is_some_and(|fields| fields.len() == 1) {
            volume["emptyDir"] = json!({});
        }
        for source in ["configMap", "secret", "projected", "downwardAPI"] {
            if let Some(source) = volume.get_mut(source) {
                fill_with(source, defaults::VOLUME_OF_FILES);
            }
        }
        volume
            .get_mut("hostPath")
            .into_iter()
            .for_each(|source| fill(source, json!({"type": ""})));
    }
    for_containers(spec, container);
}

fn container(container: &mut Value) {
    let pull_policy = default_pull_policy(text(&container["image"]));
    fill(
        container,
        json!({"resources": {}, "imagePullPolicy": pull_policy}),
    );
    fill_with(container, defaults::CONTAINER);

    each(container, "ports").for_each(|port| fill_with(port, defaults::PORT));
    each(container, "env")
        .filter_map(|variable| variable.pointer_mut("/valueFrom/fieldRef"))
        .for_each(|field| fill_with(field, defaults::FIELD_REF));

    for name in ["readinessProbe", "livenessProbe", "startupProbe"] {
        let Some(probe) = container.get_mut(name) else {
            continue;
        };
        fill_with(probe, defaults::PROBE);
        if let Some(action) = probe.get_mut("httpGet") {
            fill(action, json!({"path": "/"}));
            fill_with(action, defaults::HTTP_GET);
        }
    }
}

fn only_for_pods(spec: &mut Value) {
    let is_on_host_network = spec["hostNetwork"] == true;
    fill(spec, json!({"enableServiceLinks": true}));

    for_containers(spec, |container| {
        if let Some(limits) = container["resources"].get("limits").cloned() {
            fill(place(container, &["resources", "requests"]), limits);
        }
        if !is_on_host_network {
            return;
        }
        for port in each(container, "ports") {
            let number = port["containerPort"].clone();
            fill(port, json!({"hostPort": number}));
        }
    });
}

fn workload_spec(kind: &str, spec: &mut Value) {
    let (defaults, strategy, rolling) = match kind {
        "Deployment" => (
            json!({"replicas": 1, "revisionHistoryLimit": 10, "progressDeadlineSeconds": 600}),
            "strategy",
            json!({"maxUnavailable": "25%", "maxSurge": "25%"}),
        ),
        "DaemonSet" => (
            json!({"revisionHistoryLimit": 10}),
            "updateStrategy",
            json!({"maxUnavailable": 1, "maxSurge": 0}),
        ),
        "StatefulSet" => {
            let retention = json!({"whenDeleted": "Retain", "whenScaled": "Retain"});
            (
                json!({"replicas": 1, "revisionHistoryLimit": 10, "podManagementPolicy": "OrderedReady", "persistentVolumeClaimRetentionPolicy": retention}),
                "updateStrategy",
                json!({"partition": 0}),
            )
        }
        "Job" => {
            if spec["parallelism"].is_null() {
                fill(spec, json!({"completions": 1}));
            }
            return fill(
                spec,
                json!({"parallelism": 1, "backoffLimit": 6, "manualSelector": false, "completionMode": "NonIndexed", "suspend": false, "podReplacementPolicy": "TerminatingOrFailed"}),
            );
        }
        "CronJob" => {
            return fill(
                spec,
                json!({"concurrencyPolicy": "Allow", "suspend": false, "successfulJobsHistoryLimit": 3, "failedJobsHistoryLimit": 1}),
            );
        }
        _ => return,
    };
    fill(spec, defaults);

    let strategy = place(spec, &[strategy]);
    fill(strategy, json!({"type": "RollingUpdate"}));
    if strategy["type"] == "RollingUpdate" {
        fill(place(strategy, &["rollingUpdate"]), rolling);
    }

    for claim in each(spec, "volumeClaimTemplates") {
        fill(
            claim,
            json!({"kind": "PersistentVolumeClaim", "apiVersion": "v1", "status": {"phase": "Pending"}}),
        );
        fill(place(claim, &["spec"]), json!({"volumeMode": "Filesystem"}));
    }
}
