//! Finds a value that a chart reads and that nothing sets yet, such as a `strategy` which its
//! template passes on with `toYaml`.
//!
//! Names only suggest such a value. It counts once the chart, rendered with it, has the wanted
//! fields.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::yaml::{Excerpt, Lookup, PathStep, Setting, YamlNode};

/// Each costs one more run of helm.
const MOST_CANDIDATES: usize = 3;

static REFERENCE: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"\.Values((?:\.\w+)+)").ok());

/// The keys of each value that a template names, or that the layers of values have.
pub(super) fn known_keys(template: &str, layers: &[Excerpt]) -> [BTreeSet<Vec<String>>; 2] {
    let references = REFERENCE
        .iter()
        .flat_map(|regex| regex.captures_iter(template));
    let named = references.map(|found| found[1][1..].split('.').map(String::from).collect());

    let mut written = BTreeSet::new();
    for layer in layers {
        add_keys(layer.value(), &[], &mut written);
    }
    [named.collect(), written]
}

fn add_keys(mapping: YamlNode, above: &[String], all: &mut BTreeSet<Vec<String>>) {
    for (key, value) in mapping.entries() {
        let keys = [above, &[key.text().to_owned()]].concat();
        add_keys(value, &keys, all);
        all.insert(keys);
    }
}

/// For each value whose name ends as a key of the wanted fields does, what it would be set to.
pub(super) fn candidates(
    known: impl Iterator<Item = Vec<String>>,
    wanted: &[Setting],
) -> Vec<Vec<Setting>> {
    let Some(first) = wanted.first() else {
        return Vec::new();
    };
    let shared = &first.keys[..Setting::shared_keys(wanted)];

    let mut candidates = Vec::new();
    for keys in known {
        let name = keys
            .last()
            .map(|name| name.to_lowercase())
            .unwrap_or_default();
        let Some(depth) = shared
            .iter()
            .rposition(|key| name.ends_with(&key.to_lowercase()))
        else {
            continue;
        };

        let below = |setting: &Setting| Setting {
            item: String::new(),
            keys: [&keys[..], &setting.keys[depth + 1..]].concat(),
            value: setting.value.clone(),
        };
        let candidate: Vec<_> = wanted.iter().map(below).collect();
        if candidates.len() < MOST_CANDIDATES && !candidates.contains(&candidate) {
            candidates.push(candidate);
        }
    }
    candidates
}

/// Whether another rendering of an object has the settings that were wanted at `edited`.
pub(super) fn has_all(twin: YamlNode, edited: YamlNode, wanted: &[Setting]) -> bool {
    let path = edited.path();
    let to_item = path
        .iter()
        .rposition(|step| matches!(step, PathStep::Item(..)));
    let item = twin.follow(&path[..to_item.map_or(0, |last| last + 1)]);

    wanted.iter().all(|setting| {
        let found = setting
            .keys
            .iter()
            .fold(item, |parent, key| parent.get(key));
        match &setting.value {
            Value::String(text) => found.is_some_and(|found| found.text() == text),
            value => found.map_or(Value::Null, YamlNode::to_json) == *value,
        }
    })
}

/// Whether a template spells out its object, and leaves no doubt that no value reaches a field:
/// it either never names the field, or gives it as plain text.
pub(super) fn is_fixed_in(template: &str, edited: YamlNode, wanted: &[Setting]) -> bool {
    let lines_with = |key: &str| {
        let start = format!("{key}:");
        let lines = template
            .lines()
            .map(|line| line.trim_start_matches([' ', '-']));
        lines
            .filter(|line| line.starts_with(&start))
            .collect::<Vec<_>>()
    };
    if lines_with("kind").is_empty() {
        return false;
    }

    let own_lines = edited
        .key()
        .map(|key| lines_with(key.text()))
        .unwrap_or_default();
    let is_spelt_out = !own_lines.is_empty() && own_lines.iter().all(|line| !line.contains("{{"));
    if !edited.is_mapping() {
        return is_spelt_out;
    }

    // What is added to a mapping must be absent from the template, even below a condition.
    let depth = edited
        .path()
        .iter()
        .rev()
        .take_while(|step| matches!(step, PathStep::Key(_)))
        .count();
    let is_item = edited.key().is_none();
    (is_spelt_out || is_item)
        && wanted
            .iter()
            .filter_map(|setting| setting.keys.get(depth))
            .all(|key| lines_with(key).is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_suggested_by_the_end_of_its_name() {
        let wanted = [Setting {
            item: String::new(),
            keys: ["spec", "strategy", "type"].map(String::from).into(),
            value: "Recreate".into(),
        }];
        let [named, _] = known_keys("{{ .Values.web.updateStrategy }} {{ .Values.image }}", &[]);

        let found = candidates(named.into_iter(), &wanted);

        assert_eq!(found.len(), 1);
        assert_eq!(found[0][0].keys, ["web", "updateStrategy", "type"]);
    }
}
