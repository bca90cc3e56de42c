//! Splits the resources of one root, or of one plan, by the clusters that they go to.

use std::sync::Arc;

use super::applied::Applied;
use super::clusters::Connection;
use super::manifests;
use super::pools::{self, StatedCluster};
use crate::applier::ApplierName;
use crate::doubt::Doubt;
use crate::gap::{Gap, GapCause, GapKind};
use crate::guesses;
use crate::render::terraform::{HELM_RELEASE, Objects, Origins, PlannedResource, ResourceObject};
use crate::terraform::{ProviderConfiguration, Role};

/// These change objects of others in ways that are not played.
const UNPLAYED: &[&str] = &[
    "kubernetes_labels",
    "kubernetes_node_taint",
    "kustomization_resource",
];

fn goes_to_a_cluster(kind: &str) -> bool {
    kind == HELM_RELEASE
        || UNPLAYED.contains(&kind)
        || manifests::makes_an_object(kind)
        || manifests::KEY_WRITERS
            .iter()
            .any(|(writer, _)| *writer == kind)
}

/// Is asked about a type of resource, or the source of a module.
pub fn bears_on_pods(kind: &str) -> bool {
    goes_to_a_cluster(kind) || pools::is_about_nodes(kind)
}

/// A quick test of a file's text, which spares most Terraform any evaluation.
pub fn may_bear_on_pods(text: &str) -> bool {
    let signs = [
        "kubernetes_",
        "kubectl_manifest",
        "kustomization_resource",
        HELM_RELEASE,
        "aws_eks_",
        "google_container_",
        "terraform-aws-modules/eks/",
    ];
    guesses::contains_any(text, &signs)
}

pub struct Stack {
    pub applied: Vec<Applied>,
    pub gaps: Vec<Gap>,
    /// Whether it has a pool of nodes for a cluster that is made elsewhere.
    pub has_stray_pools: bool,
}

impl Stack {
    pub fn new(
        resources: Vec<PlannedResource>,
        providers: &[ProviderConfiguration],
        origins: Origins,
        environment: Option<&str>,
    ) -> Self {
        let origins = Arc::new(origins);
        let all = Vec::from_iter(resources.iter().map(|planned| &planned.resource));
        let (stated, has_stray_pools) = pools::clusters(&all);

        let mut gaps = Vec::new();
        let mut node_sets = Vec::new();
        for cluster in stated {
            match nodes_of(&cluster, &origins) {
                Ok(Some(nodes)) => node_sets.push((nodes, cluster.references)),
                Ok(None) => {}
                Err(gap) => gaps.push(*gap),
            }
        }

        let mut clusters = by_cluster(resources, providers);
        let is_only_choice = clusters.len() == 1 && node_sets.len() == 1;
        let mut nodes: Vec<Option<(Objects, Option<Doubt>)>> = vec![None; clusters.len()];
        for (objects, references) in node_sets {
            let leads_there = |(connection, _): &(Connection, _)| {
                let endpoint = connection.endpoint.as_deref().unwrap_or_default();
                references
                    .iter()
                    .any(|reference| endpoint.contains(reference))
            };
            let address = objects.all[0].address.clone();

            match clusters.iter().position(leads_there) {
                Some(position) => nodes[position] = Some((objects, None)),
                None if is_only_choice => {
                    nodes[0] = Some((objects, Some(Doubt::LikelyCluster(address))))
                }
                None => {
                    let mut connection = Connection::default();
                    connection.alias = address;
                    clusters.push((connection, Vec::new()));
                    nodes.push(Some((objects, None)));
                }
            }
        }

        let has_several = clusters.len() > 1;
        let mut applied: Vec<Applied> = Vec::new();
        for ((connection, resources), nodes) in clusters.into_iter().zip(nodes) {
            let mut parts = Vec::from_iter(environment);
            if has_several {
                let name = Some(connection.alias.as_str()).filter(|alias| !alias.is_empty());
                parts.extend(name.or(connection.endpoint.as_deref()));
            }
            applied.push(Applied {
                origins: Arc::clone(&origins),
                variant: (!parts.is_empty()).then(|| parts.join(", ")),
                resources,
                nodes,
                doubt: None,
            });
        }
        Self {
            applied,
            gaps,
            has_stray_pools,
        }
    }
}

fn by_cluster(
    resources: Vec<PlannedResource>,
    providers: &[ProviderConfiguration],
) -> Vec<(Connection, Vec<PlannedResource>)> {
    let connections: Vec<_> = providers.iter().map(Connection::of).collect();
    let unconfigured = Connection::default();

    let mut clusters: Vec<(Connection, Vec<PlannedResource>)> = Vec::new();
    for planned in resources {
        let resource = &planned.resource;
        if resource.role != Role::Resource || !goes_to_a_cluster(&resource.kind) {
            continue;
        }

        let own = resource
            .provider
            .map_or(&unconfigured, |position| &connections[position]);
        match clusters
            .iter_mut()
            .find(|(known, _)| known.is_same_cluster_as(own))
        {
            Some((known, members)) => {
                if known.endpoint.is_none() {
                    known.clone_from(own);
                }
                members.push(planned);
            }
            None => clusters.push((own.clone(), vec![planned])),
        }
    }
    clusters
}

/// Gives `None` for a cluster that states no pool.
fn nodes_of(cluster: &StatedCluster, origins: &Arc<Origins>) -> Result<Option<Objects>, Box<Gap>> {
    let resource = cluster.resource;
    let file = resource.place.source().path.clone();

    let manifest = cluster.manifest.clone().map_err(|unknown| Gap {
        line: (!origins.is_plan).then(|| resource.place.line()),
        subject: Some(ApplierName::Terraform(format!(
            "the nodes of {}",
            resource.address
        ))),
        ..Gap::new(GapKind::Program, &file, GapCause::UnknownValue(unknown))
    })?;
    if manifest.block("nodeGroups").is_none() {
        return Ok(None);
    }

    let object = ResourceObject {
        address: resource.address.clone(),
        manifest,
        before: None,
        file,
    };
    Ok(Some(Objects {
        origins: Arc::clone(origins),
        all: [object].into(),
    }))
}
