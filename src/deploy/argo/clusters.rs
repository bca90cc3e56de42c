//! The clusters that Argo CD knows.

use std::collections::BTreeMap;

use crate::deploy::catalog;
use crate::deploy::declaration::DeployContext;
use crate::yaml::{Excerpt, Lookup, YamlNode};

pub(super) const OWN_NAME: &str = "in-cluster";
pub(super) const OWN_SERVER: &str = "https://kubernetes.default.svc";

pub const TYPE_LABEL: &str = "argocd.argoproj.io/secret-type";

#[derive(Default)]
pub(super) struct KnownCluster {
    pub name: String,
    pub server: String,
    pub labels: BTreeMap<String, String>,
    pub annotations: BTreeMap<String, String>,
    pub secret: Option<Excerpt>,
}

/// Those of `rolllint.yaml`, and those of cluster Secrets.
pub(super) fn known(context: DeployContext) -> Vec<KnownCluster> {
    let mut clusters = Vec::new();

    for described in context.clusters {
        let mut labels = described.labels.clone();
        labels.insert(TYPE_LABEL.into(), "cluster".into());

        let usual_server = if described.name == OWN_NAME {
            OWN_SERVER.into()
        } else {
            format!("https://{}", described.name)
        };
        clusters.push(KnownCluster {
            name: described.name.clone(),
            server: described.server.clone().unwrap_or(usual_server),
            labels,
            annotations: described.annotations.clone(),
            secret: None,
        });
    }

    for cluster in context.catalog.all_of("Secret").filter_map(of_secret) {
        if clusters.iter().all(|known| known.name != cluster.name) {
            clusters.push(cluster);
        }
    }
    clusters
}

fn of_secret(secret: &Excerpt) -> Option<KnownCluster> {
    let metadata = secret.value().get("metadata");
    if metadata.get("labels").str(TYPE_LABEL) != "cluster" {
        return None;
    }

    let data = catalog::data_of(secret);
    let field = |wanted: &str| {
        Some(
            data.iter()
                .rfind(|(key, _)| key == wanted)?
                .1
                .as_ref()?
                .value()
                .text()
                .trim()
                .to_owned(),
        )
    };
    let texts = |field| {
        metadata
            .get(field)
            .entries()
            .map(|(key, value)| (key.text().into(), value.text().into()))
            .collect()
    };

    let name = field("name").unwrap_or(metadata.str("name").into());
    Some(KnownCluster {
        server: field("server").unwrap_or(format!("https://{name}")),
        name,
        labels: texts("labels"),
        annotations: texts("annotations"),
        secret: Some(secret.clone()),
    })
}

/// The name of the cluster that a destination stands for. It is `None` for Argo CD's own.
pub(super) fn name_of(destination: Option<YamlNode>, context: DeployContext) -> Option<String> {
    let name = destination.str("name");
    let server = destination.str("server").trim_end_matches('/');
    let cluster = known(context)
        .into_iter()
        .find(|cluster| cluster.name == name || cluster.server == server);

    match cluster {
        Some(cluster) if cluster.server.starts_with(OWN_SERVER) => None,
        Some(cluster) => Some(cluster.name),
        None if name == OWN_NAME || server.starts_with(OWN_SERVER) => None,
        None if name.is_empty() => {
            Some(server.trim_start_matches("https://").to_owned()).filter(|host| !host.is_empty())
        }
        None => Some(name.into()),
    }
}
