//! The objects that a failed rollout rests on, besides its own workload.

use super::engine::Blocker;
use super::steady_state::{SteadyState, WorkloadState};
use super::verdict::RolloutResult;
use crate::admission::Refusal;
use crate::readiness::StartupFailure;
use crate::yaml::YamlNode;

/// Gives a value of each. The neighbours that take the room are not among them: `simulate` plays
/// the rollout again with those in doubt at their least.
pub(super) fn of<'a>(
    result: &RolloutResult<'a>,
    own: &WorkloadState<'a>,
    state: &SteadyState<'a>,
) -> Vec<YamlNode<'a>> {
    let workload = result.workload;
    let namespace = &state.target.desired.namespaces[own.namespace];

    let mut grounds = Vec::new();
    grounds.extend(own.previous.map(|previous| previous.meta.yaml));
    if let Some(review) = workload.review {
        grounds.extend(review.refusal.as_ref().map(|refusal| refusal.policy.yaml));
        grounds.extend(review.mutated_pod.as_ref().map(|(_, policy)| policy.yaml));
    }

    match &result.trace.stall {
        None => return grounds,
        Some(Blocker::NeverReady) => {
            for failure in &result.startup_failures {
                if let StartupFailure::MissingKey { holder, .. } = failure {
                    grounds.push(holder.meta.yaml);
                }
            }
            return grounds;
        }
        Some(Blocker::Refused) => {
            let refusal = result.pod.as_ref().and_then(|pod| pod.refusal.as_ref());
            grounds.extend(refusal.map(refuser));
        }
        Some(Blocker::Quota(shortages) | Blocker::Overdrawn(shortages)) => {
            // One quota that is too small is enough, so one that is not in doubt is preferred.
            let quotas = shortages
                .iter()
                .map(|shortage| &result.ledger.rows[shortage.row].quota.meta);
            grounds.extend(
                quotas
                    .min_by_key(|quota| quota.doubt.is_some())
                    .map(|quota| quota.yaml),
            );
        }
        Some(Blocker::Nodes(error) | Blocker::Unplaceable { error, .. }) => {
            grounds.extend(error.failures.iter().filter_map(|failure| failure.at));
            grounds.extend(
                state
                    .target
                    .desired
                    .nodes
                    .first()
                    .and_then(|node| node.stated_at),
            );
        }
    }

    // These decide how large the pods are, and how many.
    grounds.extend(namespace.limit_ranges.iter().map(|range| range.meta.yaml));
    grounds.extend(workload.autoscaler.map(|autoscaler| autoscaler.meta.yaml));
    grounds
}

fn refuser<'a>(refusal: &Refusal<'a>) -> YamlNode<'a> {
    match refusal {
        Refusal::AboveLimit { limit, .. } => limit.at,
        Refusal::Invalid { at, .. } => *at,
        Refusal::LimitRange(violation) => violation.allowed.at,
        Refusal::PodSecurity { level, .. } => *level,
        Refusal::Policy(refusal) => refusal.policy.yaml,
        Refusal::Unspecified { quota, .. } => quota.meta.yaml,
    }
}
