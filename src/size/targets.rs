//! Sizes each target.

use serde::Serialize;

use super::nodes::{self, NodeSizing};
use super::quotas::{self, QuotaSize};
use crate::config::TargetSettings;
use crate::model::Object;
use crate::prepared::Prepared;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TargetSize {
    pub target: String,
    pub quotas: Vec<QuotaSize>,
    /// It is there if a shape of node is given.
    pub nodes: Option<NodeSizing>,
    /// The workloads whose pods are refused or have no known size.
    pub not_counted: Vec<String>,
    /// Whether some DaemonSet counts as one pod, because no nodes are described.
    pub has_unsized_daemon_sets: bool,
}

pub fn measure(name: &str, prepared: &Prepared) -> TargetSize {
    let mut objects: Vec<&Object> = prepared.desired.objects.iter().collect();
    let mut settings: TargetSettings = prepared.settings.clone();

    // The nodes come first, because they decide how many pods a DaemonSet has in a quota.
    let mut node_sizing = None;
    if !settings.pools.is_empty() {
        objects.retain(|object| !matches!(object.meta.kind, "Node" | "NodePool"));
        let sizing = node_sizing.insert(nodes::measure(&objects, &settings));
        if let Some(count) = sizing.to_drain.count.or(sizing.to_roll.count) {
            settings = nodes::with_count(&settings, count);
        }
    }

    let measured = quotas::measure(&objects, &settings);
    TargetSize {
        target: name.into(),
        quotas: measured.quotas,
        nodes: node_sizing,
        not_counted: measured.not_counted,
        has_unsized_daemon_sets: measured.has_unsized_daemon_sets,
    }
}
