//! Closed reading of the tools that rolllint imitates. `reading.yaml` says of each field that it is
//! played, or that it is inert and cannot bear on a rollout. Whatever else is set is unread.
//!
//! A field is written as its path below `spec`, without positions in lists, and stands for all that
//! is below it. `syncOptions=Replace` is one value of a field, or one option in a list of them. An
//! `unplayed` field differs from an unknown one only in that `false` is known to be its default.
//! Under `repeats`, one path has the same fields as another.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Deserializer};

use crate::gap::GapKind;
use crate::yaml::{Lookup, YamlNode};

/// A test reads the table, so it cannot fail to parse.
static TOOLS: LazyLock<Vec<Tool>> =
    LazyLock::new(|| serde_yaml::from_str(include_str!("reading.yaml")).unwrap_or_default());

/// The group under which the table has the parts of a helmfile.
pub const HELMFILE: &str = "helmfile";

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Tool {
    tool: String,
    #[serde(rename = "version")]
    _version: String,
    /// Each stands for the groups below it too.
    groups: Words,
    /// What a kind is that the table lacks.
    gap: GapKind,
    /// They are known, and are treated as any other custom resource is.
    #[serde(default)]
    other_kinds: Words,
    #[serde(default)]
    annotation_prefixes: Words,
    #[serde(default)]
    annotations: Words,
    kinds: Vec<KindReading>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct KindReading {
    names: Words,
    played: Words,
    #[serde(default)]
    inert: Words,
    #[serde(default)]
    unplayed: Words,
    #[serde(default)]
    repeats: BTreeMap<String, String>,
}

#[derive(Default)]
struct Words {
    all: FxHashSet<String>,
    /// Each start of a word that a `.` or a `=` follows.
    stems: FxHashSet<String>,
}

impl<'de> Deserialize<'de> for Words {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut words = Self::default();
        for word in String::deserialize(deserializer)?.split_whitespace() {
            let ends = word.match_indices(['.', '=']).map(|(at, _)| at);
            words.stems.extend(ends.map(|end| word[..end].to_owned()));
            words.all.insert(word.into());
        }
        Ok(words)
    }
}

impl Words {
    fn has(&self, word: &str) -> bool {
        self.all.contains(word)
    }

    /// Flux reads its values in any letter case.
    fn has_option(&self, field: &str, option: &str) -> bool {
        let name = option.split('=').next().unwrap_or_default().trim();
        let wanted = format!("{field}={name}");
        self.all
            .iter()
            .any(|word| word.eq_ignore_ascii_case(&wanted))
    }
}

/// A field, an option or an annotation that is set, and may bear on a rollout.
pub struct Unread<'a> {
    pub at: YamlNode<'a>,
    pub name: String,
}

fn tool_for(group: &str) -> Option<&'static Tool> {
    // Kubernetes' own workloads, which are most objects, have no dot in their group.
    if !group.contains('.') && group != HELMFILE {
        return None;
    }

    let is_below = |own: &String| {
        group
            .strip_suffix(own.as_str())
            .is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
    };
    TOOLS
        .iter()
        .find(|tool| tool.groups.all.iter().any(is_below))
}

impl Tool {
    fn reading_of(&self, kind: &str) -> Option<&KindReading> {
        let mut kinds = self.kinds.iter();
        kinds.find(|reading| reading.names.has(kind) || reading.names.has("*"))
    }
}

/// Whether two API groups belong to one of the tools.
pub fn are_of_one_tool(group: &str, other: &str) -> bool {
    tool_for(group)
        .zip(tool_for(other))
        .is_some_and(|(one, other)| one.tool == other.tool)
}

/// The gap that an object is if its group is one of the tools', and its kind is not known.
pub fn gap_of_unknown_kind(group: &str, kind: &str) -> Option<GapKind> {
    let tool = tool_for(group)?;
    if tool.other_kinds.has(kind) || tool.reading_of(kind).is_some() {
        return None;
    }
    Some(tool.gap)
}

/// `spec` is the mapping that the table's paths start at.
pub fn unread_fields<'a>(group: &str, kind: &str, spec: Option<YamlNode<'a>>) -> Vec<Unread<'a>> {
    spec.map_or(Vec::new(), |spec| unread_below(group, kind, "", spec))
}

/// `value` is written by itself, and stands for the field at `path`.
pub fn unread_below<'a>(
    group: &str,
    kind: &str,
    path: &str,
    value: YamlNode<'a>,
) -> Vec<Unread<'a>> {
    let mut unread = Vec::new();
    if let Some(reading) = tool_for(group).and_then(|tool| tool.reading_of(kind)) {
        reading.collect(value, path, &mut unread);
    }
    unread
}

impl KindReading {
    fn collect<'a>(&self, value: YamlNode<'a>, path: &str, unread: &mut Vec<Unread<'a>>) {
        let is_known_option = || {
            self.played.has_option(path, value.text()) || self.inert.has_option(path, value.text())
        };
        if value.is_scalar() && !value.is_null() && !value.is_placeholder() && !is_known_option() {
            unread.push(Unread {
                at: value,
                name: format!("{path}: {}", value.text()),
            });
        }

        for item in value.items() {
            self.collect(item, path, unread);
        }

        for (key, inner) in value.entries().filter(|(_, inner)| !is_empty(*inner)) {
            let written = match path {
                "" => key.text().to_owned(),
                path => format!("{path}.{}", key.text()),
            };
            let field = self.repeats.get(&written).unwrap_or(&written);
            let is_off = self.unplayed.has(field) && value.is_false(key.text());
            if self.played.has(field) || self.inert.has(field) || is_off {
                continue;
            }

            let lists = [&self.played, &self.inert, &self.unplayed];
            if lists.iter().any(|list| list.stems.contains(field)) {
                self.collect(inner, field, unread);
            } else {
                unread.push(Unread {
                    at: key,
                    name: written,
                });
            }
        }
    }
}

fn is_empty(value: YamlNode) -> bool {
    !value.has_items()
        && value.entries().next().is_none()
        && (value.is_null() || value.text().is_empty())
}

/// The annotations of any object that speak to one of the tools, and that the table lacks.
pub fn unread_annotations(object: YamlNode<'_>) -> Vec<Unread<'_>> {
    let mut unread = Vec::new();

    for (key, value) in object.get("metadata").get("annotations").entries() {
        let name = key.text();
        let Some(prefix) = name.find('/').map(|slash| &name[..=slash]) else {
            continue;
        };
        let Some(tool) = TOOLS
            .iter()
            .find(|tool| tool.annotation_prefixes.has(prefix))
        else {
            continue;
        };
        if tool.annotations.has(name) {
            continue;
        }

        let mut options = value.text().split(',');
        if let Some(option) = options.find(|option| !tool.annotations.has_option(name, option)) {
            let name = if tool.annotations.stems.contains(name) {
                format!("{name}: {}", option.trim())
            } else {
                name.to_owned()
            };
            unread.push(Unread { at: key, name });
        }
    }
    unread
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::{Excerpt, Origin, Source};

    fn parsed(text: &str) -> Excerpt {
        Excerpt::all_in(&Source::new("".as_ref(), text.into(), Origin::File)).remove(0)
    }

    fn unread(kind: &str, spec: &str) -> Vec<String> {
        let spec = parsed(spec);
        let found = unread_fields("argoproj.io", kind, Some(spec.value()));
        found.into_iter().map(|field| field.name).collect()
    }

    #[test]
    fn the_table_parses() {
        serde_yaml::from_str::<Vec<Tool>>(include_str!("reading.yaml")).unwrap();
    }

    #[test]
    fn a_field_is_unread_at_any_depth_and_in_any_list() {
        assert_eq!(
            unread(
                "Application",
                "{sources: [{helm: {new: 1, values: {new: 1}}}], other: false}"
            ),
            ["source.helm.new", "other"]
        );
        assert_eq!(
            unread(
                "ApplicationSet",
                "generators: [{matrix: {generators: [{git: {new: 1}}]}}]"
            ),
            ["generators.git.new"]
        );
    }

    #[test]
    fn a_field_at_its_zero_value_is_not_set() {
        let spec = "{new: [], source: {tagPrefix: '', directory: {disableExtensionFilter: false}}}";

        assert_eq!(unread("Application", spec), [""; 0]);
    }

    #[test]
    fn each_option_is_read_by_itself() {
        assert_eq!(
            unread(
                "Application",
                "syncPolicy: {syncOptions: [Replace=true, New=true]}"
            ),
            ["syncPolicy.syncOptions: New=true"]
        );

        let object = parsed(
            "metadata: {annotations: {argocd.argoproj.io/sync-options: 'Prune=false, New=true', a/b: c}}",
        );
        let names = Vec::from_iter(
            unread_annotations(object.value())
                .into_iter()
                .map(|one| one.name),
        );
        assert_eq!(names, ["argocd.argoproj.io/sync-options: New=true"]);
    }
}
