//! A cluster's policies, in the order in which the API server asks them.

use std::sync::Arc;

use serde_json::Value;

use super::engine::Engine;
use super::exemptions::{Exempting, Exemptions, Vendor};
use super::hedged::Hedged;
use super::limited::Limited;
use super::omitted::Guarded;
use super::reach::Reach;
use super::{gatekeeper, kyverno, native};
use crate::model::reading;
use crate::model::{ClusterObjects, Meta, Object};
use crate::yaml::Lookup;
use crate::yaml::YamlNode;

pub(super) struct Policy<'a> {
    pub meta: &'a Meta<'a>,
    pub engine: Box<dyn Engine>,
    pub reach: Reach,
    pub names_namespaces: bool,
    pub names_claims: bool,
}

/// Whether a policy has a kind's name in it, be that as a resource.
fn names(policy: &Meta, kind: &str) -> bool {
    let is_the_kind = |value: YamlNode| {
        let name = value.text().rsplit('/').next().unwrap_or_default();
        name.trim_end_matches('s').eq_ignore_ascii_case(kind)
    };
    policy
        .spec()
        .is_some_and(|spec| spec.find(&is_the_kind).is_some())
}

/// Whether an object is a policy that is read here, or a part of one.
pub fn is_policy(meta: &Meta) -> bool {
    match meta.group {
        "admissionregistration.k8s.io" => meta.kind.contains("AdmissionPolicy"),
        "kyverno.io" => matches!(meta.kind, "ClusterPolicy" | "Policy" | "PolicyException"),
        group => {
            Vendor::of_policy(group).is_some()
                && reading::gap_of_unknown_kind(group, meta.kind).is_none()
                && (group == "policies.kyverno.io" || group.ends_with(".gatekeeper.sh"))
        }
    }
}

/// Whether all that some webhooks do is told by policies of the input.
pub fn is_webhook_of_a_played_engine(configuration: &Meta, cluster: &ClusterObjects) -> bool {
    let is_played = |webhook| {
        let vendor = Vendor::of_webhook(webhook);
        let mut all = cluster.objects();
        vendor.is_some() && all.any(|object| Vendor::of_policy(object.meta.group) == vendor)
    };
    let webhooks = configuration.yaml.get("webhooks");
    webhooks.has_items() && webhooks.items().all(is_played)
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
            || str::ends_with(kind, "WebhookConfiguration")
            || policies
                .iter()
                .any(|policy| policy.spec().get("paramKind").str("kind") == kind)
    };
    cluster
        .objects()
        .filter(|object| {
            is_policy(&object.meta)
                || Vendor::of_policy(object.meta.group).is_some()
                || is_parameter(object.meta.kind)
        })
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

    if objects.is_empty() {
        return Vec::new();
    }

    let [of_kyverno, of_gatekeeper] = [Vendor::Kyverno, Vendor::Gatekeeper]
        .map(|vendor| Arc::new(Exemptions::of(vendor, cluster)));
    let all = cluster.objects().map(|object| &object.meta);
    let unknown_kinds = Vec::from_iter(
        all.filter(|meta| reading::gap_of_unknown_kind(meta.group, meta.kind).is_some()),
    );

    let mut policies = Vec::new();
    for &meta in &objects {
        let mut add = |engine: Box<dyn Engine>| {
            let parts = parts_of(meta, &objects);
            let engine = Box::new(Guarded::new(engine, meta, &parts));
            let reach = engine.reach();
            let mut engine: Box<dyn Engine> =
                Box::new(Hedged::new(engine, meta, &parts, &unknown_kinds));
            if let Some(vendor) = Vendor::of_policy(meta.group) {
                let exemptions = Arc::clone(match vendor {
                    Vendor::Kyverno => &of_kyverno,
                    Vendor::Gatekeeper => &of_gatekeeper,
                });
                engine = Box::new(Exempting { engine, exemptions });
            }
            let engine = Box::new(Limited::new(engine, meta));
            policies.push(Policy {
                meta,
                engine,
                reach,
                names_namespaces: names(meta, "Namespace"),
                names_claims: names(meta, "PersistentVolumeClaim"),
            })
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
            ("kyverno.io" | "policies.kyverno.io", kind)
                if kind.ends_with("Policy") && !kind.contains("Deleting") =>
            {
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

/// The policy itself, and the objects that have a say in what it does.
fn parts_of<'m, 'a>(policy: &'m Meta<'a>, all: &[&'m Meta<'a>]) -> Vec<&'m Meta<'a>> {
    let is_part = |other: &&Meta| match other.kind {
        "ConstraintTemplate" => {
            other.spec().get("crd").get("spec").get("names").str("kind") == policy.kind
        }
        "PolicyException" => {
            other.group == policy.group && other.yaml.written().contains(policy.name)
        }
        "Config" => reading::are_of_one_tool(other.group, policy.group),
        kind => {
            kind.strip_suffix("Binding") == Some(policy.kind)
                && other.spec().str("policyName") == policy.name
        }
    };
    all.iter()
        .copied()
        .filter(is_part)
        .chain([policy])
        .collect()
}

fn spec_of(meta: &Meta) -> Value {
    meta.spec().map(|spec| spec.to_json()).unwrap_or_default()
}
