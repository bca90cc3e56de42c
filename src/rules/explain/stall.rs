//! The opening and the close of every finding about a rollout that stalls.

use std::ops::RangeInclusive;

use super::{events, quota, strategy};
use crate::admission::Meter;
use crate::config::Severity;
use crate::finding::{Finding, Findings, RemedyHint};
use crate::model::TroubleKind;
use crate::model::{Presence, Provisioning};
use crate::phrase::{count, list};
use crate::rules::context::RolloutView;
use crate::sim::Controller;
use crate::sim::{Blocker, BusyNeighbour, Crowd, RolloutResult, Uncertainty, Verdict};

/// What a title says after the object's name.
#[derive(Clone, Copy)]
pub struct Claim<'c> {
    pub certain: &'c str,
    pub uncertain: &'c str,
}

pub const NEVER_FINISHES: Claim = Claim {
    certain: "can never finish a rolling update",
    uncertain: "may never finish a rolling update",
};

/// Adds an error if the stall is certain, and else a warning.
pub(in crate::rules) fn open<'f, 'a>(
    findings: &'f mut Findings<'a>,
    rollout: RolloutView<'a>,
    claim: Claim,
) -> &'f mut Finding<'a> {
    let (severity, claim) = if rollout.is_certain_stall() {
        (Severity::Error, claim.certain)
    } else {
        (Severity::Warning, claim.uncertain)
    };

    let mut title = format!("{} {claim}", rollout.meta());
    if let Some(Uncertainty::Sizes(ranges)) = &rollout.uncertainty {
        title += &format!(" at {} replicas", list(ranges.iter().map(size_range)));
    } else if rollout.workload.rolls()
        && rollout
            .change
            .is_some_and(|change| !change.is_certain_stall())
    {
        title += " after this change";
    }

    findings
        .add(severity, Some(rollout.meta()), title)
        .remedy(RemedyHint::Room(rollout.result))
}

fn size_range(range: &RangeInclusive<u32>) -> String {
    if range.start() == range.end() {
        range.start().to_string()
    } else {
        format!("{} to {}", range.start(), range.end())
    }
}

/// Adds what the stall depends on, and what the user would see.
pub(in crate::rules) fn close<'a>(finding: &mut Finding<'a>, rollout: RolloutView<'a>) {
    let Some(blocker) = rollout.stall() else {
        return;
    };

    // The apply of a rejected workload fails there and then, so nothing happens in silence.
    if rollout.verdict() == Verdict::Rejected && !is_told_by_the_change(rollout) {
        return;
    }

    match &rollout.uncertainty {
        Some(uncertainty) => explain_uncertainty(finding, rollout.result, uncertainty),
        None => {
            finding.note_if_any(consequence(rollout, blocker));
        }
    }
    if let Some(other) = rollout
        .displaced_by
        .or(rollout.change.and_then(|change| change.displaced_by))
    {
        finding.at(other.meta.at(), "its new pods have a higher priority").note(format!(
            "The scheduler evicts a pod of this workload to make room for {}, and the pod that replaces it finds no node.",
            other.meta
        ));
    }
    if let Some(policy) = rollout.workload.mutating_policy()
        && !matches!(blocker, Blocker::Refused | Blocker::NeverReady)
    {
        finding.note(format!("These are the pods as {policy} changes them."));
    }
    if let Provisioning::AtLimit {
        pool,
        resource,
        limit,
        used,
    } = rollout.provisioning
    {
        finding
            .at(limit, format!("{used} of this is in use"))
            .note(format!(
                "No node will come, since the NodePool {pool} is at its limit for {resource}. \
                 Raise that."
            ));
    }
    if rollout.trace.has_pending_old_pods
        && matches!(
            rollout.controller,
            Controller::Ordered {
                is_parallel: false,
                ..
            }
        )
    {
        finding.note(
            "The Pending pod is of the running revision, and a StatefulSet waits for it instead \
             of replacing it. Delete that pod once this is applied.",
        );
    }

    match rollout.trouble.filter(|trouble| {
        !trouble.message.is_empty()
            && !matches!(trouble.kind, TroubleKind::Waiting | TroubleKind::NotReady)
    }) {
        Some(trouble) => finding.note(format!(
            "This is so right now, and the cluster says: {}",
            trouble.message
        )),
        None => finding.note_if_any(cluster_note(&rollout, blocker)),
    };
}

/// Whether the user will first notice the stall by what it does, or does not do, to the change.
fn is_told_by_the_change(rollout: RolloutView) -> bool {
    match (rollout.change, rollout.workload.presence) {
        (_, Presence::BeforeRollout) | (Some(_), Presence::Always) => true,
        (change, _) => change.is_some_and(|change| !change.trace.finished()),
    }
}

fn consequence(rollout: RolloutView, blocker: &Blocker) -> Option<String> {
    let text = match (rollout.change, rollout.workload.presence) {
        (_, Presence::BeforeRollout) => {
            "The hook runs beside the old pods, and nothing is rolled out until it has finished."
        }
        (Some(change), _) if change.is_certain_stall() => return strategy::left_serving(change),
        (Some(change), _) if !change.trace.finished() => {
            "This change itself is at risk, and may go through. The next rollout will not."
        }
        (Some(_), Presence::Always) => {
            "This change itself goes through. It is the next rollout that will not."
        }
        _ if blocker.is_at_install() && rollout.workload.rolls() => {
            let ending = strategy::apply_ending(rollout.workload.meta);
            return Some(format!("{ending}, and the missing pods will never run."));
        }
        _ => return strategy::left_serving(&rollout),
    };

    Some(text.into())
}

fn cluster_note(rollout: &RolloutResult, blocker: &Blocker) -> Option<String> {
    let message = events::message(rollout, blocker).filter(|message| !message.is_empty())?;
    if blocker.fit_error().is_some() {
        return Some(format!("The pod stays Pending: {message}"));
    }

    if let Blocker::Quota(shortages) = blocker
        && !quota::refuses_the_revision(rollout, blocker)
        && shortages
            .iter()
            .all(|shortage| rollout.ledger.rows[shortage.row].meter == Meter::Objects)
    {
        return Some(format!(
            "The pod stays Pending without its claim, and its events say: {message}"
        ));
    }

    let place = if quota::refuses_the_revision(rollout, blocker) {
        "its own events"
    } else {
        events::refusal_shows_in(rollout.workload.kind)
    };
    Some(format!("No pod is created, and {place} say: {message}"))
}

fn explain_uncertainty<'a>(
    finding: &mut Finding<'a>,
    rollout: &RolloutResult<'a>,
    uncertainty: &Uncertainty<'a>,
) {
    let workload = rollout.workload;

    match uncertainty {
        Uncertainty::Sizes(_) => finding
            .also(
                workload.autoscaler.and_then(|autoscaler| autoscaler.max_at),
                format!(
                    "it may be running {} to {} replicas",
                    workload.min_replicas(),
                    workload.max_replicas()
                ),
            )
            .note(format!(
                "It depends on the autoscaler's size when you deploy. The figures are for {}.",
                count(rollout.replicas, "replica")
            )),
        Uncertainty::Sidecar(mesh) => finding
            .at(
                mesh.switch,
                format!("{} adds {} to the pods", mesh.name, mesh.container),
            )
            .note(format!(
                "This assumes {}'s default proxy resources. Declare the real ones under \
                 `sidecars` in rolllint.yaml.",
                mesh.name
            )),
        Uncertainty::Neighbours(crowd) => finding.note(condition(crowd)),
        Uncertainty::Placement => finding.note(
            "It depends on which nodes the pods land on: some placements finish, and this one \
             does not.",
        ),
        Uncertainty::Order => {
            finding.note("It depends on which of this apply's rollouts gets the room first.")
        }
        Uncertainty::SearchLimit => finding.note(
            "The likely placement stalls. There are too many others to try them all, so one of \
             them may finish.",
        ),
        Uncertainty::UnknownPods => finding.note(
            "No pod in the target matches its affinity. If such pods run, give them with \
             --cluster.",
        ),
        Uncertainty::NodeSize => finding.note(
            "The nodes' sizes are estimated from their machine type, and this is within the margin. \
             To be certain, give a snapshot.",
        ),
        Uncertainty::LimitRangeOrder => finding.note(
            "It depends on which LimitRange supplies the defaults, and Kubernetes does not define \
             their order.",
        ),
        Uncertainty::VerticalAutoscaler => finding.note(
            "It depends on what a VerticalPodAutoscaler recommends, within its minAllowed and \
             maxAllowed.",
        ),
        Uncertainty::Doubt(doubt) => finding.note(super::doubt::note(doubt)),
        Uncertainty::Race(sentence) => finding.note(format!("{sentence}.")),
        Uncertainty::NodeMayCome(sign) => finding.at(*sign, "nodes are made on demand").note(
            "It finishes only if another node comes, which takes time, and which rolllint cannot \
             see.",
        ),
        Uncertainty::Timing => finding
            .note("It gets its room only while the namespace's other pods are not all running."),
        Uncertainty::QuotaRaisedLater => finding.note(
            "This change raises the quota, but the hook runs before the rest of the change is \
             applied.",
        ),
    };
}

fn condition(crowd: &Crowd) -> String {
    let mut busy: Vec<_> = crowd.busy.iter().map(why_busy).collect();
    if crowd.unnamed > 0 {
        busy.push(format!("so on for {}", count(crowd.unnamed, "other")));
    }

    if crowd.is_only_way {
        format!("This happens only while {}.", list(busy))
    } else {
        format!(
            "It takes more load than at rest, and happens while {}.",
            list(busy)
        )
    }
}

fn why_busy(&BusyNeighbour { workload, pods }: &BusyNeighbour) -> String {
    let meta = workload.meta;

    match (workload.presence, workload.autoscaler) {
        _ if workload.is_assumed() => format!(
            "the operator runs its {} for {}",
            count(pods, "pod"),
            meta.name
        ),
        (Presence::Always, None) if meta.is_live => {
            format!("{} keeps the extra pods of its rollout", meta.name)
        }
        (Presence::Always, Some(_)) if pods < workload.max_replicas() => {
            format!("{} is scaled to {pods} or more", meta.name)
        }
        (Presence::Always, Some(_)) => format!("{} is scaled to its maximum of {pods}", meta.name),
        (Presence::Always, None) => {
            format!("the removed {} {} is not pruned", meta.kind, meta.name)
        }
        _ => format!("{} {} is running", meta.kind, meta.name),
    }
}
