//! A cluster's policies, in the order in which the API server asks them.

use serde_json::Value;

use super::engine::Engine;
use super::limited::Limited;
use super::omitted::Guarded;
use super::{gatekeeper, kyverno, native};
use crate::model::{ClusterObjects, Meta, Object};
use crate::yaml::Lookup;

pub(super) struct Policy<'a> {
    pub meta: &'a Meta<'a>,
    pub engine: Box<dyn Engine>,
}

/// Whether an object is one that is read here, and so is no gap for merely being there.
pub fn is_policy(meta: &Meta) -> bool {
    match meta.group {
        "admissionregistration.k8s.io" => meta.kind.contains("AdmissionPolicy"),
        "kyverno.io" => matches!(meta.kind, "ClusterPolicy" | "Policy" | "PolicyException"),
        "policies.kyverno.io" => meta.kind != "GeneratingPolicy",
        group => group.ends_with(".gatekeeper.sh"),
    }
}

/// The policies, and the objects of other namespaces that may be their parameters. It is empty if
/// there is no policy.
pub fn inputs<'a>(cluster: &ClusterObjects<'a>) -> Vec<&'a Object<'a>> {
    let policies: Vec<_> = cluster
        .objects()
        .map(|object| &object.meta)
        .filter(|meta| is_policy(meta))
        .collect();
    if policies.is_empty() {
        return Vec::new();
    }

    let is_parameter = |kind| {
        kind == "ConfigMap"
            || policies
                .iter()
                .any(|policy| policy.spec().get("paramKind").str("kind") == kind)
    };
    cluster
        .objects()
        .filter(|object| is_policy(&object.meta) || is_parameter(object.meta.kind))
        .collect()
}

pub(super) fn policies<'a>(cluster: &ClusterObjects<'a>) -> Vec<Policy<'a>> {
    let mut objects: Vec<_> = cluster
        .objects()
        .map(|object| &object.meta)
        .filter(|meta| is_policy(meta))
        .collect();
    objects.sort_by_key(|meta| {
        (
            meta.group != "admissionregistration.k8s.io",
            meta.kind,
            meta.name,
        )
    });

    let mut policies = Vec::new();
    for &meta in &objects {
        let mut add = |engine: Box<dyn Engine>| {
            let engine = Box::new(Guarded::new(engine, meta, &objects));
            let engine = Box::new(Limited::new(engine, meta));
            policies.push(Policy { meta, engine })
        };

        match (meta.group, meta.kind) {
            (
                "admissionregistration.k8s.io",
                "ValidatingAdmissionPolicy" | "MutatingAdmissionPolicy",
            ) => {
                let is_its_own = |other: &&&Meta| {
                    other.kind.strip_suffix("Binding") == Some(meta.kind)
                        && other.spec().str("policyName") == meta.name
                };
                for binding in objects.iter().filter(is_its_own) {
                    add(Box::new(native::Bound {
                        policy: spec_of(meta),
                        binding: spec_of(binding),
                    }));
                }
            }
            ("kyverno.io" | "policies.kyverno.io", kind) if kind.ends_with("Policy") => {
                add(kyverno::engine(meta, &objects))
            }
            ("constraints.gatekeeper.sh", _) => {
                add(Box::new(gatekeeper::Constraint::new(meta, &objects)))
            }
            ("mutations.gatekeeper.sh", _) => add(Box::new(gatekeeper::Mutator::new(meta))),
            _ => {}
        }
    }
    policies
}

fn spec_of(meta: &Meta) -> Value {
    meta.spec().map(|spec| spec.to_json()).unwrap_or_default()
}
