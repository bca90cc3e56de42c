//! The scopes of a ResourceQuota, as `validateResourceQuotaScopes` checks them.

use crate::model::quota::ResourceQuota;
use crate::model::reader::Reader;
use crate::yaml::{Lookup, YamlNode};

const COMPUTE_RESOURCES: &[&str] = &[
    "cpu",
    "memory",
    "limits.cpu",
    "limits.memory",
    "requests.cpu",
    "requests.memory",
];

/// Only Kubernetes' own resources are held to their scopes.
const OTHER_STANDARD_RESOURCES: &[&str] = &[
    "configmaps",
    "ephemeral-storage",
    "limits.ephemeral-storage",
    "persistentvolumeclaims",
    "pods",
    "replicationcontrollers",
    "requests.ephemeral-storage",
    "requests.storage",
    "resourcequotas",
    "secrets",
    "services",
    "services.loadbalancers",
    "services.nodeports",
];

pub fn scopes<'a>(quota: &ResourceQuota<'a>, reader: &mut Reader<'a>) {
    let spec = quota.meta.spec();
    let expressions = spec.get("scopeSelector").get("matchExpressions").items();
    let lists: [Vec<YamlNode>; 2] = [
        spec.get("scopes").items().collect(),
        expressions
            .filter_map(|expression| expression.get("scopeName"))
            .collect(),
    ];

    for list in &lists {
        for scope in list {
            let mut resources = spec.get("hard").keys();
            if let Some(resource) = resources.find(|resource| !may_track(scope.text(), resource)) {
                reader.refuse(
                    *scope,
                    format!("the scope {} cannot be applied to {resource}", scope.text()),
                    format!("move {resource} to a quota without this scope"),
                );
            }

            let opposite = scope.text().strip_prefix("Not");
            if let Some(other) = list.iter().find(|other| Some(other.text()) == opposite) {
                let problem = format!("it conflicts with the scope {}", other.text());
                reader.refuse(*scope, problem, "keep one of the two");
            }
        }
    }
}

fn may_track(scope: &str, resource: &str) -> bool {
    let is_compute = COMPUTE_RESOURCES.contains(&resource);
    if !is_compute && !OTHER_STANDARD_RESOURCES.contains(&resource) {
        return true;
    }

    match scope {
        "BestEffort" => resource == "pods",
        "Terminating"
        | "NotTerminating"
        | "NotBestEffort"
        | "PriorityClass"
        | "CrossNamespacePodAffinity" => resource == "pods" || is_compute,
        "VolumeAttributesClass" => {
            matches!(resource, "persistentvolumeclaims" | "requests.storage")
        }
        _ => true,
    }
}
