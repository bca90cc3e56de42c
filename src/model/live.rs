//! Objects that were dumped from a cluster, and what only the cluster knows of them.

use crate::quantity::Quantity;
use crate::secrets::OMITTED;
use crate::yaml::{Lookup, YamlNode};

/// A container that waits for one of these reasons does not start until someone acts.
const LASTING_REASONS: &[&str] = &[
    "ImagePullBackOff",
    "ErrImagePull",
    "ErrImageNeverPull",
    "InvalidImageName",
    "CreateContainerConfigError",
];

/// One that waits for one of these may yet start.
const PASSING_REASONS: &[&str] = &[
    "CrashLoopBackOff",
    "CreateContainerError",
    "RunContainerError",
];

/// Whether an object has something that only the API server or a controller writes.
pub fn is_live(object: YamlNode) -> bool {
    let metadata = object.get("metadata");
    let status = object.get("status");

    metadata.non_empty("uid").is_some()
        || metadata.non_empty("resourceVersion").is_some()
        || (status.is_some()
            && ["used", "observedGeneration"]
                .iter()
                .any(|field| status.has(field)))
        || (matches!(object.str("kind"), "Pod" | "ReplicaSet")
            && (status.has("phase") || metadata.has("ownerReferences")))
}

pub fn condition<'a>(object: YamlNode<'a>, name: &str) -> Option<YamlNode<'a>> {
    object
        .get("status")
        .get("conditions")
        .items()
        .find(|condition| condition.str("type") == name)
}

pub fn has_finished(pod: YamlNode) -> bool {
    matches!(pod.get("status").str("phase"), "Succeeded" | "Failed")
}

pub fn is_ready(pod: YamlNode) -> bool {
    let is_up = match condition(pod, "Ready") {
        Some(ready) => ready.str("status") == "True",
        None => matches!(pod.get("status").str("phase"), "Running" | ""),
    };
    is_up && !pod.get("metadata").has("deletionTimestamp")
}

/// A sign that a workload is not getting its pods.
#[derive(Debug, Clone, Copy)]
pub struct Trouble<'a> {
    pub kind: TroubleKind,
    /// The reason, as the cluster gives it.
    pub reason: YamlNode<'a>,
    pub message: &'a str,
    /// It is empty for a sign on the workload itself.
    pub pod: &'a str,
    /// Whether it will not pass by itself.
    pub is_lasting: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TroubleKind {
    Refused,
    Unschedulable,
    Waiting,
    PastDeadline,
    /// A StatefulSet waits for a pod of an earlier revision to get Ready, and never replaces it.
    OutdatedPod,
}

pub fn trouble<'a>(workload: YamlNode<'a>, pods: &[YamlNode<'a>]) -> Option<Trouble<'a>> {
    let past_deadline = condition(workload, "Progressing")
        .filter(|condition| condition.str("reason") == "ProgressDeadlineExceeded");
    let refused =
        condition(workload, "ReplicaFailure").filter(|condition| condition.str("status") == "True");

    let found = pods
        .iter()
        .find_map(|&pod| pod_trouble(pod))
        .or_else(|| Trouble::of(TroubleKind::Refused, refused?, ""))
        .or_else(|| Trouble::of(TroubleKind::PastDeadline, past_deadline?, ""))?;
    Some(Trouble {
        is_lasting: found.is_lasting || past_deadline.is_some(),
        ..found
    })
}

pub fn pod_trouble(pod: YamlNode<'_>) -> Option<Trouble<'_>> {
    let name = pod.get("metadata").str("name");
    if pod.get("metadata").has("deletionTimestamp") {
        return None;
    }
    if let Some(scheduled) = condition(pod, "PodScheduled")
        .filter(|condition| condition.str("reason") == "Unschedulable")
    {
        return Trouble::of(TroubleKind::Unschedulable, scheduled, name);
    }

    let containers = ["initContainerStatuses", "containerStatuses"]
        .into_iter()
        .flat_map(|list| pod.get("status").get(list).items());
    let mut states = containers.filter_map(|container| container.get("state").get("waiting"));
    let waiting = states.find(|state| {
        LASTING_REASONS
            .iter()
            .chain(PASSING_REASONS)
            .any(|reason| state.str("reason") == *reason)
    })?;
    Trouble::of(TroubleKind::Waiting, waiting, name)
}

impl<'a> Trouble<'a> {
    fn of(kind: TroubleKind, status: YamlNode<'a>, pod: &'a str) -> Option<Self> {
        let reason = status.get("reason")?;
        Some(Self {
            kind,
            reason,
            message: status.str("message"),
            pod,
            is_lasting: LASTING_REASONS.contains(&reason.text()),
        })
    }
}

/// How much of an object a dump holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Record {
    Whole,
    Snapshot,
}

impl Record {
    pub fn of(object: YamlNode) -> Self {
        if is_from_a_snapshot(object) { Self::Snapshot } else { Self::Whole }
    }
}

/// The object as the last client-side apply wrote it.
pub(super) fn last_applied(object: YamlNode) -> Option<serde_json::Value> {
    let annotations = object.get("metadata").get("annotations");
    serde_json::from_str(annotations.str("kubectl.kubernetes.io/last-applied-configuration")).ok()
}

/// Whether a manifest's value has a part whose change no snapshot would show.
pub fn has_unrecorded_part(written: YamlNode) -> bool {
    let has_one = |mapping: YamlNode| mapping.keys().any(|key| !is_recorded(mapping, key));
    written.find(&has_one).is_some()
}

/// Whether a live value has all that a manifest gives. The cluster adds defaults, and a snapshot
/// leaves some fields out.
pub fn has_all_of(live: Option<YamlNode>, written: YamlNode, record: Record) -> bool {
    if written.is_mapping() {
        let mut kept = written
            .entries()
            .filter(|(key, _)| record == Record::Whole || is_recorded(written, key.text()));
        kept.all(|(key, value)| has_all_of(live.get(key.text()), value, record))
    } else if written.is_list() {
        written.items().count() <= live.items().count()
            && written
                .items()
                .zip(live.items())
                .all(|(item, twin)| has_all_of(Some(twin), item, record))
    } else {
        let quantity = |value: YamlNode| value.text().parse::<Quantity>().ok();
        match live {
            Some(live) => {
                live.text() == written.text()
                    || live.text().contains(OMITTED)
|| (written.scalar() == Some(Scalar::Int) && written.to_json() == live.to_json())
                    || (quantity(live).is_some() && quantity(live) == quantity(written))
            }
            None => written.is_null() || matches!(written.text(), "" | "false" | "0"),
        }
    }
}

/// A snapshot never has these fields of a pod template, at any depth. Nor has it the values of
/// variables.
pub const UNRECORDED: &[&str] = &[
    "command",
    "args",
    "httpHeaders",
    "postStart",
    "volumeAttributes",
    "options",
    "creationTimestamp",
];

fn is_recorded(parent: YamlNode, key: &str) -> bool {
    !UNRECORDED.contains(&key) && key != "annotations" && !(key == "value" && parent.has("name"))
}

pub fn starts_pods_in_parallel(stateful_set: YamlNode) -> bool {
    stateful_set.get("spec").str("podManagementPolicy") == "Parallel"
}

pub fn is_of_an_earlier_revision(pod: YamlNode, stateful_set: YamlNode) -> bool {
    let own = pod
        .get("metadata")
        .get("labels")
        .str("controller-revision-hash");
    stateful_set
        .get("status")
        .non_empty("updateRevision")
        .is_some_and(|wanted| wanted.text() != own)
}

/// A snapshot leaves fields out, so that one of its objects lacks a field proves nothing.
pub fn is_from_a_snapshot(object: YamlNode) -> bool {
    object.get("metadata").str("resourceVersion") == "0"
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::source;
    use crate::yaml::Excerpt;

    #[test]
    fn defaults_and_spelling_make_no_difference() {
        let parse = |text| Excerpt::all_in(&source(text)).remove(0);
        let live = parse("{image: a, cpu: 500m, dnsPolicy: ClusterFirst, env: [{name: A}]}");

        for (written, expected) in [
            ("{image: a, cpu: 0.5, tty: false, args: [x]}", true),
            ("{env: [{name: A, value: b}]}", true),
            ("{image: b}", false),
            ("{env: [{name: A}, {name: B}]}", false),
        ] {
            assert_eq!(
                has_all_of(Some(live.value()), parse(written).value()),
                expected,
                "{written}"
            );
        }
    }
}
