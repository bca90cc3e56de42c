//! Adds to a target the pods that its operators are expected to make.

use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashSet;

use super::manifest_file::ManifestFile;
use crate::applier::{Applier, ApplierName, DeployTool};
use crate::config::OperatorKind;
use crate::doubt::Doubt;
use crate::model::{Header, live};
use crate::problem::{Omissions, Remark};
use crate::render::{Rendering, operators};
use crate::yaml::{Excerpt, Lookup};

static BUILT_IN: LazyLock<Vec<OperatorKind>> = LazyLock::new(OperatorKind::built_in);

/// Gives the resources whose pods are accounted for, by kind and name. `known` is what the cluster
/// has already.
pub(super) fn add_pods(
    files: &mut Vec<Arc<ManifestFile>>,
    known: &[Arc<ManifestFile>],
    own_rows: &[OperatorKind],
    omissions: &mut Omissions,
) -> Vec<(String, String)> {
    let rows = || own_rows.iter().chain(&*BUILT_IN);
    let is_described = |header: &Header| {
        is_canary(header)
            || rows().any(|row| row.kind == header.kind && row.group == header.group())
    };
    let resources: Vec<_> = files
        .iter()
        .filter(|file| file.contents.may_have_extensions)
        .flat_map(|file| file.headers())
        .filter(is_described)
        .collect();
    if resources.is_empty() {
        return Vec::new();
    }

    let all: Vec<_> = files
        .iter()
        .chain(known)
        .flat_map(|file| file.headers())
        .collect();
    let owners: FxHashSet<_> = all
        .iter()
        .flat_map(|header| {
            header
                .yaml
                .get("metadata")
                .get("ownerReferences")
                .items()
                .map(|owner| (header.namespace, owner.str("kind"), owner.str("name")))
        })
        .collect();

    let mut made = Vec::new();
    for header in &resources {
        // What a dump shows of it wins.
        let has_dumped_pods = live::is_live(header.yaml)
            || owners.iter().any(|&(namespace, kind, name)| {
                (kind, name) == (header.kind, header.name)
                    && header.namespace.is_none_or(|own| Some(own) == namespace)
            });
        if has_dumped_pods {
            continue;
        }

        let resource = Excerpt::of(header.yaml);
        let rendering =
            match rows().find(|row| row.kind == header.kind && row.group == header.group()) {
                Some(row) => {
                    let inherited = inherited_resources(header, row, &all);
                    operators::pods_of(&resource, header.namespace, row, inherited)
                }
                None => primary(&resource, header, &all),
            };
        made.extend(rendering.map(|rendering| as_file(rendering, header, resource, omissions)));
    }

    let accounted_for = resources
        .iter()
        .map(|header| (header.kind.to_owned(), header.name.to_owned()))
        .collect();
    files.extend(made);
    accounted_for
}

fn inherited_resources(header: &Header, row: &OperatorKind, all: &[Header]) -> Option<Excerpt> {
    let from = row.resources_from.as_ref()?;
    let name = header.yaml.get("metadata").get("labels").str(&from.label);

    let owner = all.iter().find(|other| {
        other.kind == from.kind && other.name == name && other.namespace == header.namespace
    })?;
    owner.yaml.pointer(&from.place).map(Excerpt::of)
}

fn is_canary(header: &Header) -> bool {
    header.kind == "Canary"
        && header.group() == "flagger.app"
        && header.yaml.get("spec").get("targetRef").str("kind") == "Deployment"
}

fn primary(canary: &Excerpt, header: &Header, all: &[Header]) -> Option<Rendering> {
    let name = header.yaml.get("spec").get("targetRef").str("name");
    let deployment = all.iter().find(|other| {
        other.kind == "Deployment" && other.name == name && other.namespace == header.namespace
    })?;

    Some(operators::primary_of(
        canary,
        &Excerpt::of(deployment.yaml),
        header.namespace,
    ))
}

fn as_file(
    rendering: Rendering,
    header: &Header,
    resource: Excerpt,
    omissions: &mut Omissions,
) -> Arc<ManifestFile> {
    let name = ApplierName::object(header.kind, "", header.name);
    omissions.remarks.push(Remark::OperatorPods(name.clone()));

    let applier = Applier::new(DeployTool::Operator, name.clone(), None);
    Arc::new(ManifestFile {
        declared_by: vec![resource],
        applier: Some(Arc::new(applier)),
        doubt: Some(Doubt::Operator(name)),
        ..ManifestFile::rendered(rendering, omissions)
    })
}
