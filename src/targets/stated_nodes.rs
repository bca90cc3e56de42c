//! Gives the nodes of a cluster that Terraform makes to the targets that are likely to go there.

use std::sync::Arc;

use super::graph::Graph;
use super::key::TargetName;
use super::loaded::LoadedTarget;
use super::manifest_file::ManifestFile;
use super::unit::Content;
use crate::doubt::Doubt;
use crate::model::STATED_CLUSTER;
use crate::paths;
use crate::problem::Omissions;
use crate::render::{RenderContext, Renderer};

struct StatedNodes {
    environment: Option<&'static str>,
    file: Arc<ManifestFile>,
}

/// A target gets the only cluster that there is, or the only one of its own environment.
pub(super) fn share(targets: &mut [LoadedTarget], graph: &Graph, context: RenderContext) {
    let all = stated_in(graph, context);
    if all.is_empty() {
        return;
    }

    for target in targets {
        let own = target.title.environment();
        let mut likely = all.iter().filter(|nodes| match (own, nodes.environment) {
            (Some(own), Some(other)) => own == other,
            _ => all.len() == 1,
        });

        let mut headers = target
            .files
            .iter()
            .chain(&target.cluster)
            .flat_map(|file| file.headers());
        if let (Some(only), None) = (likely.next(), likely.next())
            && !headers.any(|header| matches!(header.kind, STATED_CLUSTER | "ClusterConfig"))
        {
            drop(headers);
            target.cluster.push(Arc::clone(&only.file));
        }
    }
}

fn stated_in(graph: &Graph, context: RenderContext) -> Vec<StatedNodes> {
    let mut all = Vec::new();

    for unit in &graph.checked.found {
        if let Content::Terraform(applied) = &unit.content
            && applied.doubt.is_none()
            && let Some((nodes, _)) = &applied.nodes
            && let Ok(rendering) = nodes.render(context)
        {
            let mut file = ManifestFile::rendered(rendering, &mut Omissions::default());
            file.doubt = Some(Doubt::LikelyCluster(nodes.all[0].address.clone()));

            let name = TargetName::new(paths::text(&unit.path)).with_variant(unit.variant.clone());
            all.push(StatedNodes {
                environment: name.environment(),
                file: Arc::new(file),
            });
        }
    }
    all
}
