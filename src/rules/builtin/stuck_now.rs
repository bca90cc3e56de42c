use crate::config::Severity;
use crate::finding::Finding;
use crate::finding::Findings;
use crate::model::{Meta, TroubledPod};
use crate::model::{Trouble, TroubleKind};
use crate::phrase::time;
use crate::rules::context::NamespaceContext;
use crate::yaml::Lookup;
use std::time::Duration;

/// Where the simulation finds the same stall, its own finding tells it, with the sum and the
/// remedies.
pub(super) fn check<'a>(context: &NamespaceContext<'a>, findings: &mut Findings<'a>) {
    for rollout in context.result.reported() {
        let Some(trouble) = rollout.trouble else {
            continue;
        };
        if rollout.stall().is_some()
            && !matches!(
                trouble.kind,
                TroubleKind::Waiting | TroubleKind::NotReady | TroubleKind::OutdatedPod
            )
        {
            continue;
        }

        let meta = rollout.workload.meta;
        let reason = trouble.reason.text();
        let (severity, claim) = if trouble.is_lasting {
            (Severity::Error, "is stuck")
        } else {
            (Severity::Warning, "may be stuck")
        };

        let finding = findings.add(
            severity,
            Some(meta),
            format!("{meta} {claim} right now: {reason}"),
        );
        finding.at(meta.at(), "it does not have all its pods");
        match trouble.pod {
            Some(pod) => tell_of_pod(finding, &trouble, pod),
            None => _ = finding.at(trouble.reason, "its own status says so"),
        }
        if !trouble.message.is_empty() {
            finding.note(format!("The cluster says: {}", trouble.message));
        }
        finding.help(cure(&trouble, meta));
    }
}

fn tell_of_pod<'a>(finding: &mut Finding<'a>, trouble: &Trouble<'a>, pod: TroubledPod<'a>) {
    let name = pod.name;
    finding.at(trouble.reason, format!("the pod {name} is in this state"));

    if let Some(duration) = pod.unready_for.filter(|duration| duration.as_secs() >= 60) {
        let minutes = Duration::from_secs(duration.as_secs() / 60 * 60);
        finding.note(format!(
            "When the dump was taken, the pod {name} had not been Ready for {}.",
            time(minutes)
        ));
    }
    if let Some((container, ending)) = pod.last_termination {
        let code = ending
            .int("exitCode")
            .map(|code| format!(" and exit code {code}"));
        finding.note(format!(
            "Its container {container} last ended with {}{}.",
            ending.str("reason"),
            code.unwrap_or_default()
        ));
    }
    if let Some(event) = pod.last_warning {
        let said = [event.str("reason"), event.str("message"), event.str("note")];
        let said: Vec<_> = said.into_iter().filter(|part| !part.is_empty()).collect();
        finding.note(format!("Its last warning event is {}", said.join(": ")));
    }
}

fn cure(trouble: &Trouble, workload: &Meta) -> String {
    let kubectl = |words: &[&str]| {
        format!(
            "`kubectl -n {} {}`",
            shell_words::quote(workload.namespace),
            shell_words::join(words)
        )
    };
    let pod = trouble.pod.map_or("", |pod| pod.name);
    let ended = trouble.pod.and_then(|pod| pod.last_termination);

    match (trouble.kind, trouble.reason.text()) {
        (TroubleKind::OutdatedPod, _) => format!(
            "run {}; a StatefulSet waits for that pod to get Ready, and never replaces it",
            kubectl(&["delete", "pod", pod])
        ),
        _ if let Some((container, ending)) = ended
            && ending.str("reason") == "OOMKilled" =>
        {
            format!(
                "raise resources.limits.memory of the container {container}; it was killed for using more, and its log will not say so"
            )
        }
        (TroubleKind::NotReady, _) if ended.is_none() => {
            format!(
                "read what it waits for with {}",
                kubectl(&["describe", "pod", pod])
            )
        }
        (TroubleKind::Refused, _) => "change the pod or the policy that refuses it".into(),
        (TroubleKind::Unschedulable, _) => {
            "ask for less, relax its rules, or add a node that it can use".into()
        }
        (TroubleKind::PastDeadline, _) => {
            let object = format!("{}/{}", workload.kind.to_lowercase(), workload.name);
            format!(
                "see why its new pods do not get Ready with {}",
                kubectl(&["describe", &object])
            )
        }
        (TroubleKind::Waiting, "CreateContainerConfigError") => {
            "add the ConfigMap, Secret or key that the container needs".into()
        }
        (TroubleKind::Waiting, reason) if reason.contains("Image") => {
            "correct the image's name or tag, or give the pod a pull secret".into()
        }
        (TroubleKind::Waiting | TroubleKind::NotReady, _) => {
            let mut words = vec!["logs", "--previous", pod];
            words.extend(
                ended
                    .iter()
                    .filter(|(name, _)| !name.is_empty())
                    .flat_map(|(name, _)| ["-c", name]),
            );
            format!("read why it ends with {}", kubectl(&words))
        }
    }
}
