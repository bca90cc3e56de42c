use crate::config::Severity;
use crate::finding::{Findings, RemedyHint};
use crate::model::{Target, WorkloadKind};
use crate::phrase::count;
use crate::rules::explain::{absence, doubt};
use crate::sim::{Upgrade, Verdict};

pub(super) fn check<'a>(_: &Target<'a>, upgrade: &Upgrade<'a>, findings: &mut Findings<'a>) {
    let event = if upgrade.is_loss {
        "the loss"
    } else {
        "the upgrade"
    };

    for &(workload, fewest) in upgrade
        .fewest_serving
        .iter()
        .filter(|(workload, _)| workload.kind != WorkloadKind::Pod)
    {
        let meta = workload.meta;
        let at = workload.replicas_at().unwrap_or(meta.at());
        // While an upgrade hangs, a Pending pod is its cause, and is told there.
        let absentee = match upgrade.ending.hang {
            Some(_) => None,
            None => upgrade.ending.absentee_of(workload),
        };

        if let Some(absentee) = absentee {
            // That some pod stays away is certain. Which one does may depend on the placement.
            let is_certain = upgrade.verdict == Verdict::Stuck
                && meta.is_same_object_as(upgrade.ending.absentees[0].workload.meta);
            let (severity, title) = if is_certain {
                (
                    Severity::Error,
                    format!("Not every pod comes back after {event}, such as one of {meta}"),
                )
            } else {
                (
                    Severity::Warning,
                    format!("{meta} may not get all its pods back after {event}"),
                )
            };
            findings
                .add(severity, Some(meta), title)
                .at(
                    at,
                    format!("it may be left with {}", count(fewest, "serving pod")),
                )
                .note(absence::reason(meta.name, absentee.error.as_ref()))
                .note_if_any(upgrade.doubt.map(doubt::note))
                .remedy(RemedyHint::Outage(workload))
                .help(
                    "keep room for it on the nodes that are left, or loosen what ties it to the \
                     others",
                );
        } else if fewest == 0 {
            findings
                .warning(meta, format!("{meta} can lose every pod during {event}"))
                .at(at, "all of its pods may be down at the same time")
                .remedy(RemedyHint::Outage(workload))
                .help(if upgrade.is_loss {
                    "run at least two replicas, and spread them over such groups of nodes"
                } else {
                    "run at least two replicas, with a PodDisruptionBudget of maxUnavailable: 1"
                });
        }
    }
}
