//! What the findings on pods that never get Ready have in common.

use super::strategy;
use crate::readiness::StartupFailure;
use crate::rules::context::NamespaceContext;
use crate::sim::{Blocker, RolloutResult};

/// Each failure, with the rollout that shows what it leaves serving.
pub(in crate::rules) fn failures<'a>(
    context: &NamespaceContext<'a>,
) -> Vec<(&'a RolloutResult<'a>, &'a StartupFailure<'a>)> {
    let mut failures = Vec::new();

    // A Deployment that only lends its template to a Rollout has no pods to fail.
    for view in context
        .rollouts
        .iter()
        .filter(|view| view.workload.max_replicas() > 0)
    {
        let rollout = view
            .change
            .filter(|change| !change.trace.finished())
            .unwrap_or(view.result);
        failures.extend(
            rollout
                .startup_failures
                .iter()
                .map(|failure| (rollout, failure)),
        );
    }

    failures
}

/// What is left serving, unless something else stops the rollout sooner.
pub fn consequence(rollout: &RolloutResult) -> Option<String> {
    if !matches!(rollout.stall(), Some(Blocker::NeverReady)) {
        return None;
    }

    let left = rollout.trace.serving_at_end;
    if rollout.replicas == 1 && left.old == 1 && left.new == 0 {
        return Some(format!(
            "{}, and the old pod will keep serving.",
            strategy::apply_ending(rollout.workload.meta)
        ));
    }
    strategy::left_serving(rollout)
}
