//! Adds to a target the quotas and limit ranges that Kyverno generates for its namespaces.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::manifest_file::ManifestFile;
use crate::applier::ApplierName;
use crate::gap::Gap;
use crate::gap::GapCause;
use crate::gap::GapKind;
use crate::model::{Header, live};
use crate::policy;
use crate::problem::Omissions;
use crate::render::operators;
use crate::yaml::Origin;
use crate::yaml::YamlNode;
use crate::yaml::{Excerpt, Lookup};

/// `known` is what the cluster has already.
pub(super) fn add_limits(
    files: &mut Vec<Arc<ManifestFile>>,
    known: &[Arc<ManifestFile>],
    omissions: &mut Omissions,
) {
    let is_generating = |header: &Header| {
        header.kind == "ClusterPolicy"
            && header
                .yaml
                .get("spec")
                .get("rules")
                .items()
                .any(|rule| rule.has("generate"))
    };
    let policies: Vec<_> = files
        .iter()
        .chain(known)
        .filter(|file| file.contents.may_have_extensions)
        .flat_map(|file| file.headers())
        .filter(is_generating)
        .collect();
    if policies.is_empty() {
        return;
    }

    let all: Vec<_> = files
        .iter()
        .chain(known)
        .flat_map(|file| file.headers())
        .collect();
    let is_dumped = |name| {
        all.iter().any(|other| {
            other.kind == "Namespace" && other.name == name && live::is_live(other.yaml)
        })
    };

    let mut made = Vec::new();
    for policy in &policies {
        let excerpt = Excerpt::of(policy.yaml);

        omissions.gaps.extend(gap_of(policy, &all));
        let mut objects: Vec<serde_json::Value> = Vec::new();
        for namespace in all.iter().filter(|header| header.kind == "Namespace") {
            for (object, reaches_existing) in policy::generated_limits(policy, namespace) {
                let metadata = &object["metadata"];
                let is_given = all.iter().any(|other| {
                    object["kind"] == other.kind
                        && metadata["name"] == other.name
                        && metadata["namespace"].as_str() == other.namespace
                });
                if !is_given
                    && !objects.contains(&object)
                    && (reaches_existing || !is_dumped(namespace.name))
                {
                    objects.push(object);
                }
            }
        }

        if !objects.is_empty() {
            let file = ManifestFile::rendered(
                operators::rendering(&objects, &excerpt, Vec::new()),
                omissions,
            );
            made.push(Arc::new(ManifestFile {
                declared_by: vec![excerpt],
                doubt: policy.doubt.cloned(),
                ..file
            }));
        }
    }
    files.extend(made);
}

/// Only a quota or a limit range that is written in the rule is played, and only for a Namespace
/// of the input.
fn gap_of(policy: &Header, all: &[Header]) -> Option<Gap> {
    let is_a_limit = |value: YamlNode| {
        value.text().ends_with("ResourceQuota") || value.text().ends_with("LimitRange")
    };
    let rules = policy.yaml.get("spec").get("rules").items();
    let generated = rules.filter_map(|rule| rule.get("generate"));
    let limits = Vec::from_iter(generated.filter(|body| body.find(&is_a_limit).is_some()));
    if limits.is_empty() {
        return None;
    }

    let declared: FxHashSet<_> = all
        .iter()
        .filter(|header| header.kind == "Namespace")
        .map(|header| header.name)
        .collect();
    let mut workloads = all
        .iter()
        .filter(|header| header.rolls() && !live::is_live(header.yaml));
    let cause = if limits.iter().any(|body| !body.has("data")) {
        GapCause::CopiedLimit
    } else {
        let namespace = workloads
            .find_map(|header| header.namespace.filter(|name| !declared.contains(name)))?;
        GapCause::LimitForUndeclared(namespace.into())
    };

    let source = policy.yaml.source();
    Some(Gap {
        line: (source.origin == Origin::File).then(|| limits[0].line()),
        subject: Some(ApplierName::object(policy.kind, "", policy.name)),
        ..Gap::new(GapKind::AdmissionPolicy, &source.path, cause)
    })
}
