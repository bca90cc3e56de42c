//! The StatefulSet controller.

use super::counts::PodCounts;
use crate::sim::ids::ByRevision;

/// Replaces one pod whenever every pod is available, down to the partition.
pub(super) fn roll(replicas: u32, partition: u32, pods: &mut ByRevision<PodCounts>) {
    let ByRevision { old, new } = pods;

    if old.available() + new.ready >= replicas && old.desired > partition {
        old.desired -= 1;
    }
    new.desired = replicas - old.desired;
}

/// With `podManagementPolicy: Parallel` it waits only for the pods that it has replaced, so an old
/// pod that is Pending holds nothing up. One that it cannot create does.
pub(super) fn roll_in_parallel(replicas: u32, partition: u32, pods: &mut ByRevision<PodCounts>) {
    let ByRevision { old, new } = pods;

    if old.missing() == 0 && old.desired + new.ready >= replicas && old.desired > partition {
        old.desired -= 1;
    }
    new.desired = replicas - old.desired;
}
