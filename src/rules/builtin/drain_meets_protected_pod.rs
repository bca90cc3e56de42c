use crate::finding::Findings;
use crate::model::{Target, WorkloadKind};
use crate::sim::Upgrade;
use crate::yaml::Lookup;

/// Each annotation comes with the value that protects a pod.
const MARKS: &[(&str, &str)] = &[
    ("cluster-autoscaler.kubernetes.io/safe-to-evict", "false"),
    ("karpenter.sh/do-not-disrupt", "true"),
    ("karpenter.sh/do-not-evict", "true"),
];

pub(super) fn check<'a>(_: &Target<'a>, upgrade: &Upgrade<'a>, findings: &mut Findings<'a>) {
    if upgrade.is_loss {
        return;
    }

    for &(workload, fewest) in &upgrade.fewest_serving {
        let (meta, Some(pod)) = (workload.meta, workload.pod) else {
            continue;
        };
        if fewest >= workload.min_replicas() {
            continue;
        }

        if workload.kind == WorkloadKind::Pod && meta.metadata().get("ownerReferences").is_none() {
            findings
                .warning(
                    meta,
                    format!("{meta} has no controller, so a drain stops at it or ends it for good"),
                )
                .at(meta.at(), "kubectl drain needs --force for this")
                .help("run it from a Deployment or a Job");
        } else if let Some(at) = MARKS
            .iter()
            .find_map(|(key, value)| pod.annotation(key).filter(|at| at.text() == *value))
        {
            findings
                .warning(meta, format!("{meta} is marked as not to be evicted"))
                .at(
                    at,
                    "an autoscaler leaves its node alone, and kubectl drain does not",
                )
                .help("move it by hand before the upgrade, or use a PodDisruptionBudget instead");
        }
    }
}
