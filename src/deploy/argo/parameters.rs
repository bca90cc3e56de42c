//! What a generator gives for one Application, and how that is filled into a template.
//!
//! It must agree with `Render.Replace` in
//! <https://github.com/argoproj/argo-cd/blob/master/applicationset/utils/utils.go>.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value};

use crate::gap::{GapCause, GeneratorFault};
use crate::guesses;
use crate::render::RenderContext;
use crate::render::filled::Variable;
use crate::render::helm::{self, GoTemplate};
use crate::yaml::{Excerpt, Lookup, merge_json};

/// They are nested, as Go templates have them.
#[derive(Clone)]
pub(super) struct Parameters {
    pub values: Value,
    pub variables: Vec<Variable>,
}

impl Parameters {
    pub fn new(values: Value) -> Self {
        Self {
            values,
            variables: Vec::new(),
        }
    }

    pub fn written_in(mapping: &Excerpt) -> Self {
        let mut parameters = Self::new(if mapping.value().is_mapping() {
            mapping.value().to_json()
        } else {
            Map::new().into()
        });
        parameters.note_variables(mapping);
        parameters
    }

    pub fn note_variables(&mut self, root: &Excerpt) {
        root.value().walk(&mut |value| {
            for (key, inner) in value.entries().filter(|(_, inner)| inner.is_scalar()) {
                self.variables.push(Variable {
                    name: key.text().into(),
                    at: Excerpt::of(inner),
                });
            }
        });
    }

    /// `other` wins.
    pub fn merged(&self, other: &Self) -> Self {
        let mut merged = self.clone();
        merge_json(&mut merged.values, &other.values);
        merged.variables.extend_from_slice(&other.variables);
        merged
    }

    /// By the dotted names that selectors, merge keys and the older templates use.
    pub fn flat(&self) -> BTreeMap<String, String> {
        let mut flat = BTreeMap::new();
        flatten(&self.values, "", &mut flat);
        flat
    }
}

fn flatten(value: &Value, name: &str, flat: &mut BTreeMap<String, String>) {
    let below = |key: &str| {
        if name.is_empty() {
            key.to_owned()
        } else {
            format!("{name}.{key}")
        }
    };

    match value {
        Value::Object(entries) => {
            entries
                .iter()
                .for_each(|(key, inner)| flatten(inner, &below(key), flat));

            // The git generator's `path.path` is `path` here, and its segments are `path[0]` and so
            // on.
            if let Some(segments) = value["segments"].as_array() {
                flatten(&value["path"], name, flat);
                segments.iter().enumerate().for_each(|(index, segment)| {
                    flatten(segment, &format!("{name}[{index}]"), flat)
                });
            }
        }
        Value::Array(items) => items
            .iter()
            .enumerate()
            .for_each(|(index, item)| flatten(item, &below(&index.to_string()), flat)),
        scalar => {
            _ = flat.insert(
                name.into(),
                scalar.as_str().map_or(scalar.to_string(), String::from),
            )
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct TemplateEngine<'c> {
    pub is_go: bool,
    /// Whether it has the option `missingkey=error`.
    pub needs_every_key: bool,
    pub context: RenderContext<'c>,
}

impl TemplateEngine<'_> {
    fn checked(self, text: &str, values: &Value) -> String {
        // These give the dot another meaning.
        let moves_the_dot = guesses::contains_any(text, &["range ", "with ", "define "]);
        if self.needs_every_key && !moves_the_dot {
            helm::fail_on_missing_keys(text, &["."], values)
        } else {
            text.into()
        }
    }

    /// Fills each string of a tree, keys too, once for each set of parameters.
    pub fn fill(self, tree: &Value, sets: &[Parameters]) -> Result<Vec<Value>, GapCause> {
        let mut texts = Vec::new();
        map_texts(tree, &mut |text| {
            texts.push(if self.is_go {
                with_helm_s_functions(text)
            } else {
                text.into()
            });
            String::new()
        });

        let filled = if self.is_go {
            let pairs = sets
                .iter()
                .flat_map(|set| texts.iter().map(move |text| (text, &set.values)));
            let pairs = Vec::from_iter(pairs.map(|(text, data)| (self.checked(text, data), data)));
            let templates =
                Vec::from_iter(pairs.iter().map(|(text, data)| GoTemplate { text, data }));

            helm::evaluate(&templates, self.context).map_err(|error| match error.missing_key() {
                Some(key) => GeneratorFault::MissingKey(key.into()),
                None => GeneratorFault::Unfilled(error.0),
            })?
        } else {
            sets.iter()
                .map(Parameters::flat)
                .flat_map(|flat| Vec::from_iter(texts.iter().map(|text| fill_plain(text, &flat))))
                .collect()
        };

        let mut filled = filled.into_iter();
        Ok(sets
            .iter()
            .map(|_| map_texts(tree, &mut |_| filled.next().unwrap_or_default()))
            .collect())
    }
}

/// Replaces each string that holds a template.
fn map_texts(tree: &Value, replace: &mut impl FnMut(&str) -> String) -> Value {
    match tree {
        Value::String(text) if text.contains("{{") => replace(text).into(),
        Value::Array(items) => items.iter().map(|item| map_texts(item, replace)).collect(),
        Value::Object(entries) => entries
            .iter()
            .map(|(key, value)| {
                (
                    if key.contains("{{") {
                        replace(key)
                    } else {
                        key.clone()
                    },
                    map_texts(value, replace),
                )
            })
            .collect(),
        other => other.clone(),
    }
}

/// A name that no parameter has stays as it is.
fn fill_plain(text: &str, flat: &BTreeMap<String, String>) -> String {
    let mut parts = text.split("{{");
    let mut result = parts.next().unwrap_or_default().to_owned();

    for part in parts {
        match part
            .split_once("}}")
            .and_then(|(name, rest)| Some((flat.get(name.trim())?, rest)))
        {
            Some((value, rest)) => result.extend([value.as_str(), rest]),
            None => result.extend(["{{", part]),
        }
    }
    result
}

/// Argo CD adds `normalize` to Sprig's functions.
fn with_helm_s_functions(text: &str) -> String {
    static CALL: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"([|({]-?\s*)normalize\b").ok());

    match &*CALL {
        Some(call) => call
            .replace_all(text, r#"${1}include "normalize""#)
            .into_owned(),
        None => text.into(),
    }
}

pub(super) fn normalized(name: &str) -> String {
    let is_foreign = |letter: char| !letter.is_ascii_alphanumeric() && letter != '.';
    name.to_lowercase()
        .replace(is_foreign, "-")
        .trim_matches(['-', '.'])
        .into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_older_templates_use_dotted_names() {
        let flat = Parameters::new(
            serde_json::json!({"path": {"path": "a/b", "segments": ["a", "b"]}, "size": {"of": 2}}),
        )
        .flat();
        assert_eq!(
            fill_plain("{{path}} {{ path[1] }} {{size.of}} {{other}}", &flat),
            "a/b b 2 {{other}}"
        );
    }
}
