//! The doubts that a stall has because of timing inside a controller, or because of what is not
//! known of the cluster.

use super::single::SingleRollout;
use super::sizes;
use crate::model::{Side, versions};
use crate::sim::engine::Blocker;
use crate::sim::outcome::Outcome;
use crate::sim::steady_state::WorkloadState;

/// A ReplicaSet creates pods in batches of 1, 2, 4 and so on. The rollout gets its turn after about
/// two of them.
const PODS_BEFORE_THE_RACE: u32 = 3;

/// A sentence on what could let a rollout finish after all.
pub(super) fn doubt(rollout: &mut SingleRollout, outcome: &Outcome) -> Option<&'static str> {
    let blocker = outcome.trace.stall.as_ref()?;
    let cluster = &rollout.state.target.desired;

    let may_free_several = rollout
        .own
        .workload
        .gated_max_unavailable()
        .is_some_and(|at| at.text() != "1")
        && versions::may_have(
            cluster.version,
            versions::STATEFUL_SET_MAX_UNAVAILABLE_FIRST,
        );
    if may_free_several && matches!(blocker, Blocker::Quota(_) | Blocker::Nodes(_)) {
        return Some(
            "From Kubernetes 1.35 a StatefulSet may heed maxUnavailable, which frees more room at \
             once. Give --kube-version",
        );
    }

    let is_complete = rollout.state.target.settings.is_complete;
    if matches!(blocker, Blocker::Refused)
        && !is_complete
        && rollout
            .own
            .pods
            .new
            .as_ref()
            .is_some_and(|pod| pod.counts_on_a_default_class())
    {
        return Some("A default PriorityClass that is not in the input could give the same value");
    }

    let mut lacking = blocker
        .fit_error()
        .into_iter()
        .flat_map(|error| &error.insufficient);
    if versions::may_have(cluster.version, versions::DEVICE_CLASS_RESOURCES)
        && lacking.any(|lack| cluster.has_device_class_for(lack.resource))
    {
        return Some(
            "From Kubernetes 1.36 a DeviceClass serves this resource, and Nodes do not show how \
             much of it they have",
        );
    }

    if blocker.fit_error().is_some()
        && rollout
            .state
            .workloads
            .iter()
            .any(WorkloadState::keeps_smaller_pods)
    {
        return Some(
            "The pods below a StatefulSet's partition keep their earlier size, and may leave room",
        );
    }

    finishes_without_added_old_pods(rollout).then_some(
        "The scale-up adds pods of the old revision first, and it is a race how many of those get \
         the room",
    )
}

fn finishes_without_added_old_pods(rollout: &mut SingleRollout) -> bool {
    let own = rollout.own;
    let (Some(added), Some(running)) = (&own.added_old_pod, &own.pods.old) else {
        return false;
    };
    let is_resized = [Side::Request, Side::Limit].iter().any(|&side| {
        ["cpu", "memory"]
            .iter()
            .any(|resource| added.total(side, resource) != running.total(side, resource))
    });
    let is_large = own.replicas.saturating_sub(own.running_pods) > PODS_BEFORE_THE_RACE;
    if !rollout.grows_old_set || !own.template_changes || !(is_large || is_resized) {
        return false;
    }

    rollout.grows_old_set = false;
    let finishes = !sizes::analyse(rollout).is_certain_stall();
    rollout.grows_old_set = true;
    finishes
}
