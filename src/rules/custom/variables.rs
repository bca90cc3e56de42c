//! What a custom rule's expression can see. Teams' rules are written against these fields, so none
//! may go or change its meaning.

use serde_json::{Value, json};

use crate::admission::{AdmittedPod, ContainerResources};
use crate::model::{Amounts, ContainerRole, Meta, Side};
use crate::quantity::Quantity;
use crate::sim::{Drain, QuotaRow, QuotaUsage, RolloutResult, WorkloadResult};

pub(super) struct Variables {
    object: Value,
    pod: Value,
    rollout: Value,
}

impl Variables {
    pub const NAMES: [&str; 3] = ["object", "pod", "rollout"];

    pub fn new(meta: &Meta, result: Option<&WorkloadResult>) -> Self {
        let mut variables = Self {
            object: object(meta),
            pod: Value::Null,
            rollout: Value::Null,
        };

        if let Some(result) = result
            && let Some(reported) = result.reported()
        {
            variables.pod = reported.pod.as_deref().map_or(Value::Null, pod);
            variables.rollout = rollout(reported, result.drain);
        }
        variables
    }

    pub fn by_name(&self) -> impl Iterator<Item = (&'static str, &Value)> {
        Self::NAMES
            .into_iter()
            .zip([&self.object, &self.pod, &self.rollout])
    }
}

/// Gives CPUs, bytes or pieces. CEL has no exact decimals, so it is a double.
fn number(quantity: Quantity) -> f64 {
    quantity.millis() as f64 / 1000.0
}

fn object(meta: &Meta) -> Value {
    let mut object = meta.yaml.to_json();
    if let Some(Value::Object(metadata)) = object.get_mut("metadata") {
        metadata.insert("namespace".into(), meta.namespace.into());
    }
    object
}

fn pod(pod: &AdmittedPod) -> Value {
    json!({
        "labels": pod.spec.labels.iter().collect::<Value>(),
        "containers": pod.containers.iter().map(container).collect::<Value>(),
        "requests": totals(pod, Side::Request),
        "limits": totals(pod, Side::Limit),
        "priorityClass": pod.priority.class,
    })
}

fn totals(pod: &AdmittedPod, side: Side) -> Value {
    ["cpu", "memory"]
        .into_iter()
        .chain(pod.requested_resources())
        .map(|resource| (resource, number(pod.total(side, resource))))
        .collect()
}

fn container(container: &ContainerResources) -> Value {
    json!({
        "name": container.name,
        "init": container.role == ContainerRole::Init,
        "sidecar": container.role == ContainerRole::Sidecar,
        "injected": container.is_injected,
        "requests": amounts(&container.requests),
        "limits": amounts(&container.limits),
    })
}

fn amounts(amounts: &Amounts) -> Value {
    amounts
        .iter()
        .map(|amount| (amount.resource, number(amount.quantity)))
        .collect()
}

fn rollout(rollout: &RolloutResult, drain: Option<Drain>) -> Value {
    let quotas: Value = rollout
        .ledger
        .rows
        .iter()
        .zip(&rollout.usage)
        .map(|(row, usage)| quota(row, usage))
        .collect();
    let duration = rollout.duration.map(|duration| duration.total());

    json!({
        "verdict": rollout.verdict(),
        "drain": drain,
        "replicas": rollout.replicas,
        "peakPods": rollout.peak_pods,
        "fewestServing": rollout.trace.fewest_serving,
        "quotas": quotas,
        "leastSeconds": duration.map(|total| total.least.as_secs()),
        "worstSeconds": duration.map(|total| total.worst.as_secs()),
    })
}

fn quota(row: &QuotaRow, usage: &QuotaUsage) -> Value {
    let amount = |millis| number(row.quantity(millis));

    json!({
        "name": row.quota.meta.name,
        "resource": row.hard.resource,
        "hard": amount(row.ceiling()),
        "steady": amount(usage.steady),
        "peak": amount(usage.peak),
        "required": usage.required.map(amount),
    })
}
