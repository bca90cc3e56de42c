use crate::finding::Findings;
use crate::model::Strategy;
use crate::rules::context::NamespaceContext;
use crate::sim::{Caution, Controller, RolloutResult};

const CONSEQUENCE: &str = "the apply succeeds, and no pod is updated";

/// Each of these is a deliberate setting, and is easily left behind.
pub(super) fn check<'a>(context: &NamespaceContext<'a>, findings: &mut Findings<'a>) {
    for (rollout, caution) in context.cautions() {
        let meta = rollout.workload.meta;

        match caution {
            Caution::Paused(at) if rollout.is_change() => findings
                .error(
                    meta,
                    format!("{meta} is paused, so this change will not roll"),
                )
                .at(at, CONSEQUENCE)
                .help("remove `paused: true`"),
            Caution::Paused(at) => findings
                .note(
                    meta,
                    format!("{meta} is paused, so a changed template will not roll"),
                )
                .at(at, CONSEQUENCE)
                .help("remove `paused: true` before the next release"),
            Caution::OnDelete(at) => findings
                .note(
                    meta,
                    format!("{meta} replaces a pod only when someone deletes it"),
                )
                .at(at, CONSEQUENCE)
                .help("delete the pods after a change, or use RollingUpdate"),
            Caution::Gated(at) => findings
                .note(
                    meta,
                    format!("{meta} has pods that wait for a scheduling gate"),
                )
                .at(at, CONSEQUENCE)
                .help("make sure that a controller lifts the gate"),
            _ => continue,
        };
    }

    for rollout in context.result.reported() {
        check_partition(rollout, findings);
    }
}

fn check_partition<'a>(rollout: &RolloutResult<'a>, findings: &mut Findings<'a>) {
    let Strategy::Ordered { at, .. } = rollout.workload.strategy else {
        return;
    };
    if rollout.replicas == 0
        || !matches!(rollout.controller, Controller::Ordered { partition, .. } if partition == rollout.replicas)
    {
        return;
    }

    let meta = rollout.workload.meta;
    findings
        .note(
            meta,
            format!("{meta} has a partition that covers every pod, so none is updated"),
        )
        .also(
            at,
            format!(
                "only ordinals from this up roll, and the last is {}",
                rollout.replicas - 1
            ),
        )
        .help("lower the partition to roll the pods");
}
