//! Objects that were dumped from a cluster, and what only the cluster knows of them.

use crate::quantity::Quantity;
use crate::secrets::OMITTED;
use crate::yaml::{Lookup, YamlNode};
use std::time::SystemTime;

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

pub(super) fn time_of(value: YamlNode) -> Option<SystemTime> {
    humantime::parse_rfc3339(value.text()).ok()
}

/// The last moment at which the cluster wrote to an object, as far as it shows.
pub(super) fn latest_time(object: YamlNode) -> Option<SystemTime> {
    const OF_CONDITIONS: [&str; 4] = [
        "lastHeartbeatTime",
        "lastProbeTime",
        "lastTransitionTime",
        "lastUpdateTime",
    ];
    let conditions = object.get("status").get("conditions").items();
    let of_conditions =
        conditions.flat_map(|condition| OF_CONDITIONS.map(|key| condition.get(key)));
    let own = [
        object.get("metadata").get("creationTimestamp"),
        object.get("lastTimestamp"),
        object.get("eventTime"),
        object.get("series").get("lastObservedTime"),
    ];

    of_conditions.chain(own).flatten().filter_map(time_of).max()
}

/// How much of an object a dump holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Record {
    Whole,
    Snapshot,
}

impl Record {
    pub fn of(object: YamlNode) -> Self {
        if is_from_a_snapshot(object) {
            Self::Snapshot
        } else {
            Self::Whole
        }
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
                    || live.to_json() == written.to_json()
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

/// The number at the end of the name of a StatefulSet's pod or claim.
pub fn ordinal(name: &str) -> Option<u32> {
    name.rsplit('-').next()?.parse().ok()
}

pub fn ordinal_of(pod: YamlNode) -> Option<u32> {
    ordinal(pod.get("metadata").str("name"))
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
                has_all_of(Some(live.value()), parse(written).value(), Record::Snapshot),
                expected,
                "{written}"
            );
        }
    }
}
