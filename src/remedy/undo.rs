//! Proposes to take back the part of a change that caused a finding.

use super::proposal::{Alternatives, Means, Proposal};
use crate::finding::Finding;
use crate::model::{Meta, Target};
use crate::phrase::list;
use crate::quantity::Quantity;
use crate::yaml::{Edit, EditKind, EditValue, Lookup, YamlNode};

/// The fields that decide how much room a rollout or a drain needs, or has.
const ROOM_FIELDS: &[&str] = &[
    "affinity",
    "hard",
    "limits",
    "maxReplicas",
    "maxUnavailable",
    "minAvailable",
    "minReplicas",
    "nodeSelector",
    "replicas",
    "resources",
    "strategy",
    "tolerations",
    "topologySpreadConstraints",
    "updateStrategy",
];

/// Each field that is tried alone costs a trial.
const MOST_TRIED_ALONE: usize = 4;

/// All the edits that take back the change to one of those fields.
struct Reversal<'a> {
    object: &'a Meta<'a>,
    edits: Vec<Edit<'a>>,
}

/// Tries each changed field alone, starting with those of the finding's own object, and then those
/// few together.
pub(super) fn proposals<'a>(finding: &Finding<'a>, target: &'a Target<'a>) -> Alternatives<'a> {
    let (Some(own), Some(running)) = (finding.object, &target.running) else {
        return Vec::new();
    };
    let [Some(desired), Some(running)] =
        [&target.desired, running].map(|revision| revision.namespace(own.namespace))
    else {
        return Vec::new();
    };

    let mut reversals = Vec::new();
    for object in desired.objects.iter().map(|object| &object.meta) {
        if object.is_linted
            && !object.is_live
            && let Some(earlier) = running.objects.find(object.kind, object.name)
            && let (Some(now), Some(before)) = (object.spec(), earlier.meta.spec())
        {
            let comparison = Comparison {
                object,
                has_defaults: earlier.meta.is_live,
            };
            comparison.find_fields(now, before, &mut reversals);
        }
    }
    reversals.sort_by_key(|reversal| reversal.object.yaml != own.yaml);
    reversals.truncate(MOST_TRIED_ALONE);

    let mut proposals: Vec<_> = reversals.chunks(1).map(proposal).collect();
    if reversals.len() > 1 {
        proposals.push(proposal(&reversals));
    }
    proposals
}

fn proposal<'a>(reversals: &[Reversal<'a>]) -> Proposal<'a> {
    let steps = reversals
        .iter()
        .flat_map(|Reversal { object, edits }| edits.iter().map(|edit| step(edit, object.name)));
    let edits = reversals.iter().flat_map(|reversal| reversal.edits.clone());

    let description = format!("undo the change: {}", list(steps));
    Proposal::new(Means::Undo, description, edits.collect())
}

fn step(edit: &Edit, owner: &str) -> String {
    let key = edit.at.key().map_or("", YamlNode::text);
    let name = match edit.at.parent().and_then(YamlNode::key).map(YamlNode::text) {
        Some(side @ ("requests" | "limits")) => format!("{side}.{key}"),
        _ => key.into(),
    };

    match &edit.kind {
        EditKind::Replace(EditValue::Null) => format!("remove {owner}'s {name}"),
        EditKind::Replace(EditValue::Json(value)) if edit.at.is_scalar() => {
            let text = value.as_str().map_or(value.to_string(), String::from);
            format!("set {owner}'s {name} back to {text}")
        }
        EditKind::Replace(_) => format!("restore {owner}'s {name}"),
        EditKind::Insert(entries) => {
            format!(
                "restore {owner}'s {}",
                list(entries.iter().map(|(key, _)| key))
            )
        }
    }
}

struct Comparison<'a> {
    object: &'a Meta<'a>,
    /// A dump has defaults that no manifest ever had, so a field that only it has was not removed.
    has_defaults: bool,
}

impl<'a> Comparison<'a> {
    /// Walks down two revisions of a value as far as the fields that bear on room.
    fn find_fields(&self, now: YamlNode<'a>, before: YamlNode, found: &mut Vec<Reversal<'a>>) {
        if now.written() == before.written() {
            return;
        }

        for key in keys_of(now, before) {
            if ROOM_FIELDS.contains(&key.as_str()) {
                let mut edits = Vec::new();
                self.reverse(now, before, &key, &mut edits);
                if !edits.is_empty() {
                    found.push(Reversal {
                        object: self.object,
                        edits,
                    });
                }
            } else if let (Some(now), Some(before)) = (now.get(&key), before.get(&key)) {
                self.find_fields(now, before, found);
            }
        }

        for item in now.items().filter(|item| item.has("name")) {
            if let Some(earlier) = before
                .items()
                .find(|other| other.str("name") == item.str("name"))
            {
                self.find_fields(item, earlier, found);
            }
        }
    }

    /// Adds the edits that give one entry of a mapping its earlier value.
    fn reverse(&self, now: YamlNode<'a>, before: YamlNode, key: &str, edits: &mut Vec<Edit<'a>>) {
        match (now.get(key), before.get(key)) {
            (Some(now), Some(before)) if now.is_mapping() && before.is_mapping() => {
                for key in keys_of(now, before) {
                    self.reverse(now, before, &key, edits);
                }
            }
            (Some(now), Some(before)) if !is_same(now, before) => {
                edits.push(Edit::replace(now, EditValue::Json(before.to_json())));
            }
            (Some(added), None) => edits.push(Edit::replace(added, EditValue::Null)),
            (None, Some(removed)) if !self.has_defaults => {
                edits.extend(Edit::set(
                    now,
                    &[],
                    vec![(key, EditValue::Json(removed.to_json()))],
                ));
            }
            _ => {}
        }
    }
}

fn keys_of(now: YamlNode, before: YamlNode) -> Vec<String> {
    let removed = before
        .entries()
        .filter(|(key, _)| now.entry(key.text()).is_none());
    let own = now.entries().map(|(key, _)| key.text().to_owned());
    own.chain(removed.map(|(key, _)| key.text().to_owned()))
        .collect()
}

fn is_same(now: YamlNode, before: YamlNode) -> bool {
    match [now, before].map(|value| value.text().parse::<Quantity>()) {
        [Ok(now), Ok(before)] => now == before,
        _ => now.to_json() == before.to_json(),
    }
}
