use crate::finding::Findings;
use crate::model::applying;
use crate::phrase::count;
use crate::rules::context::NamespaceContext;

/// An apply writes `replicas` whatever the autoscaler had chosen.
pub(super) fn check<'a>(context: &NamespaceContext<'a>, findings: &mut Findings<'a>) {
    for workload in context
        .rollouts
        .iter()
        .map(|rollout| rollout.result.workload)
        .filter(|workload| workload.unknown.is_none())
    {
        let (Some(autoscaler), Some(replicas)) = (workload.autoscaler, workload.replicas) else {
            continue;
        };

        // An autoscaler leaves a workload at 0 alone.
        if replicas.value == 0 || (autoscaler.min..=autoscaler.max).contains(&replicas.value) {
            continue;
        }

        let meta = workload.meta;
        if applying::keeps_running_value(meta, "replicas") {
            continue;
        }

        let bound = if replicas.value < autoscaler.min {
            autoscaler.min_at
        } else {
            autoscaler.max_at
        };
        findings
            .warning(
                meta,
                format!(
                    "{meta} is reset to {} by each apply, outside its autoscaler's range",
                    count(replicas.value, "replica")
                ),
            )
            .at(replicas.at, "each apply sets this")
            .at(
                bound.unwrap_or(autoscaler.meta.at()),
                format!(
                    "the autoscaler keeps {} to {}",
                    autoscaler.min, autoscaler.max
                ),
            )
            .note(
                "Pods are removed or added just as the rollout starts, until the autoscaler puts \
                 the count back.",
            )
            .help("remove replicas from the manifest, and let the autoscaler own it");
    }
}
