//! Flux's `dependsOn`, which names objects of the same kind.

use crate::applier::ApplierName;
use crate::deploy::Deployer;
use crate::model::Header;
use crate::model::{ClusterObjects, Meta};
use crate::yaml::{Lookup, YamlNode};

pub(super) struct Dependency<'a> {
    pub name: YamlNode<'a>,
    pub namespace: &'a str,
    pub found: Option<&'a Meta<'a>>,
}

pub(super) fn dependants<'a>(cluster: &ClusterObjects<'a>) -> impl Iterator<Item = &'a Meta<'a>> {
    cluster.objects().map(|object| &object.meta).filter(|meta| {
        meta.group.ends_with(".fluxcd.io") && Deployer::named(meta.group, meta.kind).is_some()
    })
}

pub(super) fn dependencies<'a>(
    meta: &Meta<'a>,
    cluster: &ClusterObjects<'a>,
) -> Vec<Dependency<'a>> {
    let mut all = Vec::new();

    for entry in meta.spec().get("dependsOn").items() {
        let Some(name) = entry
            .non_empty("name")
            .filter(|name| !name.is_placeholder())
        else {
            continue;
        };
        let namespace = entry
            .non_empty("namespace")
            .map_or(meta.namespace, YamlNode::text);
        let found = cluster
            .namespace(namespace)
            .and_then(|there| there.objects.find(meta.kind, name.text()));
        all.push(Dependency {
            name,
            namespace,
            found: found.map(|object| &object.meta),
        });
    }
    all
}

/// The name by which what a declaration deploys knows it. It is `None` for any other object.
pub(super) fn applier_name(meta: &Meta) -> Option<ApplierName> {
    Deployer::named(meta.group, meta.kind)?;
    let namespace = Header::namespace_of(meta.yaml, meta.kind, meta.applier);
    Some(ApplierName::object(
        meta.kind,
        namespace.unwrap_or_default(),
        meta.name,
    ))
}
