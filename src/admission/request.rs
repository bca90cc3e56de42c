//! What admission is asked about.

use crate::config::TargetSettings;
use crate::model::ClaimTemplate;
use crate::model::{ClusterObjects, Namespace, Workload};

/// A controller's request to create one of a workload's pods.
#[derive(Clone, Copy)]
pub struct AdmissionRequest<'a> {
    pub workload: &'a Workload<'a>,
    pub namespace: &'a Namespace<'a>,
    pub cluster: &'a ClusterObjects<'a>,
    pub settings: &'a TargetSettings,
    pub assumptions: Assumptions,
    /// The workload in the running revision, whose claims exist and are not admitted again.
    pub installed: Option<&'a Workload<'a>>,
}

impl AdmissionRequest<'_> {
    /// How many claims a StatefulSet has yet to make from one of its templates.
    pub fn missing_claims(&self, template: &ClaimTemplate) -> usize {
        let workload = self.workload;
        let existing = self
            .installed
            .map_or(0..0, |earlier| earlier.ordinals(earlier.min_replicas()));
        let is_missing = |ordinal: &u32| {
            let name = format!("{}-{}-{ordinal}", template.name, workload.meta.name);
            !existing.contains(ordinal)
                && self
                    .namespace
                    .objects
                    .find("PersistentVolumeClaim", &name)
                    .is_none()
                && workload
                    .live_claims
                    .iter()
                    .all(|claim| claim.meta.name != name)
        };

        workload
            .ordinals(workload.max_replicas())
            .filter(is_missing)
            .count()
    }
}

/// What the input leaves open about admission. The simulation runs once for each of these that
/// makes a difference.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Assumptions {
    Likely,
    /// A mesh's proxy takes nothing, where only its published defaults say what it takes.
    NoDefaultProxies,
    /// The last LimitRange supplies the defaults. The first to be applied does, and Kubernetes does
    /// not define their order.
    LastLimitRangeFirst,
    /// Each VerticalPodAutoscaler recommends the least that it may.
    VerticalMinimum,
    /// Each VerticalPodAutoscaler recommends the most that it may.
    VerticalMaximum,
    /// A workload that is in doubt has no pods, which is the least room that it may take.
    NoPodsInDoubt,
    /// Each node whose sizes are estimated is as large as it can be.
    LargestNodes,
}
