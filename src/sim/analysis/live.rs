//! What a dump adds to a rollout's outcome.

use super::single::SingleRollout;
use crate::model::Dump;
use crate::model::{self, Provisioning, Side, Strategy, WorkloadKind};
use crate::model::{Trouble, TroubleKind, live};
use crate::sim::duration;
use crate::sim::engine::Blocker;
use crate::sim::outcome::Uncertainty;
use crate::sim::steady_state::SteadyState;
use crate::sim::steady_state::WorkloadState;
use crate::sim::verdict::RolloutResult;

/// Whether only a workload's next rollout counts, because the dump shows no change to it and cannot
/// show that there is none. A whole dump that is given as the running revision can.
pub(super) fn is_left_as_it_runs(own: &WorkloadState) -> bool {
    let Some(previous) = own.previous.filter(|previous| previous.meta.is_live) else {
        return false;
    };

    let may_hide_a_change = live::is_from_a_snapshot(previous.meta.yaml)
        && own
            .workload
            .pod
            .is_some_and(|pod| live::has_unrecorded_part(pod.template));
    (may_hide_a_change || !previous.meta.is_linted)
        && own.is_long_running()
        && !own.template_changes
        && own.replicas == own.running_pods
        && model::immutable_change(previous.meta, own.workload.meta).is_none()
}

/// A manifest is judged by what it asks for, since it may be the cure. Only a pod that it cannot
/// replace counts against it.
pub(super) fn trouble<'a>(state: &SteadyState<'a>, own: &WorkloadState<'a>) -> Option<Trouble<'a>> {
    let running = own.previous.unwrap_or(own.workload);
    if !running.meta.is_live || own.workload.meta.is_reached {
        return None;
    }
    let cluster = match &state.target.running {
        Some(earlier) if own.previous.is_some() => earlier,
        _ => &state.target.desired,
    };
    let dump = Dump::new(
        cluster,
        duration::longest_start(running, state.target.settings),
    );

    let pods: Vec<_> = running.live_pods.iter().map(|pod| pod.meta.yaml).collect();

    let waits_for_each_pod = running.kind == WorkloadKind::StatefulSet
        && !live::starts_pods_in_parallel(running.meta.yaml)
        && !matches!(running.strategy, Strategy::OnDelete(_));
    let mut outdated = pods.iter().filter(|&&pod| {
        waits_for_each_pod
            && (own.previous.is_some() || live::is_of_an_earlier_revision(pod, running.meta.yaml))
    });

    match outdated.find_map(|&pod| dump.pod_trouble(pod)) {
        Some(trouble) => Some(Trouble {
            kind: TroubleKind::OutdatedPod,
            ..trouble
        }),
        None if own.workload.meta.is_live => dump.trouble(running.meta.yaml, &pods),
        None => None,
    }
}

pub(super) fn weigh<'a>(result: &mut RolloutResult<'a>, rollout: &SingleRollout<'_, 'a>) {
    let Some(blocker) = &result.outcome.trace.stall else {
        return;
    };
    let is_about_nodes = blocker.fit_error().is_some();

    // What the simulation finds possible, the dump shows to have happened.
    let has_happened = result.trouble.is_some_and(|trouble| match trouble.kind {
        TroubleKind::Refused => !is_about_nodes && !matches!(blocker, Blocker::NeverReady),
        TroubleKind::Unschedulable => is_about_nodes,
        _ => false,
    });
    if has_happened {
        result.outcome.uncertainty = None;
    }

    if let Some(pod) = &result.pod
        && is_about_nodes
        && rollout.state.nodes.is_some()
        && !rollout.own.is_daemon_set()
    {
        result.provisioning = model::provisioning(
            &rollout.state.target.desired,
            rollout.state.on_demand,
            pod.node_rules(),
            |resource| pod.total(Side::Request, resource),
        );

        if let Provisioning::MayCome(sign) = result.provisioning
            && !pod.node_rules().name_one_node()
        {
            result.outcome.uncertainty = Some(Uncertainty::NodeMayCome(sign));
        }
    }
}
