//! What a workload's strategy makes its controller do.

use crate::applier::ApplierName;
use crate::model::Meta;
use crate::model::{IntOrPercent, Strategy};
use crate::phrase::count;
use crate::render::terraform::ApplyWait;
use crate::sim::{Controller, RolloutResult};

/// The strategy in a few words, with percentages worked out.
pub fn summary(rollout: &RolloutResult) -> String {
    match &rollout.controller {
        Controller::Scale => "no pod is replaced".into(),
        Controller::Recreate => "Recreate".into(),
        Controller::Ordered { partition: 0, .. } => "one pod at a time".into(),
        Controller::Ordered { partition, .. } => {
            format!("one pod at a time, partition {partition}")
        }
        Controller::Rolling(allowance) | Controller::PerNode(allowance) => format!(
            "maxSurge {}, maxUnavailable {}",
            allowance.surge, allowance.unavailable
        ),
        Controller::Stepped { .. }
            if matches!(rollout.workload.strategy, Strategy::BlueGreen { .. }) =>
        {
            "blue-green".into()
        }
        Controller::Stepped { .. } => "canary".into(),
    }
}

/// What to call the pod that a rollout is waiting for.
pub fn next_pod(rollout: &RolloutResult) -> &'static str {
    if rollout.controller.must_surge() {
        "the surge pod"
    } else {
        "the next new pod"
    }
}

/// Why the old pods stay until a new one is up, if they do.
pub fn why_surge(rollout: &RolloutResult) -> Option<String> {
    if !rollout.controller.must_surge() {
        return None;
    }

    Some(match &rollout.workload.strategy {
        Strategy::BlueGreen { .. } => "Blue-green brings up every new pod before an old one goes, \
                                       so it needs double the room."
            .into(),
        Strategy::Canary {
            has_traffic_routing: true,
            ..
        } => "With trafficRouting the stable pods stay until the canary is up beside them.".into(),
        Strategy::PerNode(_) => "With maxSurge, a DaemonSet starts the new pod beside the old \
                                 one, on the same node."
            .into(),
        strategy => {
            let unavailable = worked_out(
                &strategy.fenceposts()?.unavailable,
                rollout.replicas,
                Rounding::Down,
            );
            let old_pods = if rollout.replicas == 1 {
                "the old pod cannot"
            } else {
                "no old pod can"
            };
            format!("maxUnavailable is {unavailable}, so {old_pods} go first.")
        }
    })
}

/// How many pods the controller asks for at once.
pub fn why_peak(rollout: &RolloutResult) -> Option<String> {
    let surge = worked_out(
        &rollout.workload.strategy.fenceposts()?.surge,
        rollout.replicas,
        Rounding::Up,
    );
    Some(format!(
        "maxSurge is {surge}, so the controller wants {} at once.",
        count(rollout.peak_pods?, "pod")
    ))
}

enum Rounding {
    Up,
    Down,
}

fn worked_out(written: &IntOrPercent, replicas: u32, rounding: Rounding) -> String {
    let (direction, pods) = match rounding {
        Rounding::Up => ("up", written.rounded_up(replicas)),
        Rounding::Down => ("down", written.rounded_down(replicas)),
    };

    if written.is_percent && written.value > 0 {
        format!(
            "{written} of {}, which rounds {direction} to {pods}",
            count(replicas, "replica")
        )
    } else {
        pods.to_string()
    }
}

/// What the user is left with when a rollout stalls.
pub fn left_serving(rollout: &RolloutResult) -> Option<String> {
    if !rollout.workload.rolls() {
        return None;
    }

    let had = rollout.trace.steps.first()?.old;
    let left = rollout.trace.serving_at_end;
    let ending = match (left.old, left.new) {
        (0, 0) if had == 0 => "and no pod will ever serve".into(),
        (0, 0) => "the old pods will be removed, and no pod will be left serving".into(),
        (1, 0) if had == 1 => "and the old version will keep running".into(),
        (old, 0) if old >= had => {
            format!("and the old version will keep running: all {old} old pods keep serving")
        }
        (old, 0) => format!("and the rollout will stop with {old} of {had} old pods left serving"),
        (0, new) => format!(
            "and it will stop with {new} of {} pods serving",
            rollout.replicas
        ),
        (old, new) => format!(
            "and the rollout will stall part-way, with {old} old and {new} new pods serving"
        ),
    };

    Some(format!(
        "{}, {ending}.",
        apply_ending(rollout.workload.meta)
    ))
}

/// How the apply of a workload that never finishes ends.
pub fn apply_ending(meta: &Meta) -> &'static str {
    let is_awaited_release = meta
        .applier
        .is_some_and(|applier| applier.waits && matches!(applier.name, ApplierName::Terraform(_)));

    if is_awaited_release || matches!(ApplyWait::of(meta), Some(ApplyWait::Waits { .. })) {
        "Terraform will wait until it times out"
    } else {
        "The apply will succeed"
    }
}
