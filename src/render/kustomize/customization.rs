//! What Flux or Argo CD adds to a kustomization before it builds it.

use std::path::PathBuf;

use serde_json::{Map, Value};

use super::kustomization;
use crate::yaml::{Excerpt, Lookup, YamlNode};

#[derive(Clone, Default)]
pub struct Customization {
    /// They have the names that a kustomization gives them.
    pub fields: Map<String, Value>,
    /// The mapping in which its `patches` and `replicas` are written.
    pub written: Option<Excerpt>,
    pub declared_in: PathBuf,
    /// Whether the tool is known to let a kustomization read files outside its folder.
    pub is_unrestricted: bool,
    /// Flux writes the kustomization out again, and so drops the fields that it does not know.
    pub is_lenient: bool,
}

impl Customization {
    /// Takes those fields from `written` that the tool and a kustomization spell alike.
    pub fn new(written: Option<Excerpt>, shared_fields: &[&str], declared_in: PathBuf) -> Self {
        let mapping = written.as_ref().map(Excerpt::value);
        let fields = shared_fields
            .iter()
            .filter_map(|&name| Some((name.to_owned(), mapping.get(name)?.to_json())))
            .collect();

        Self {
            fields,
            written,
            declared_in,
            is_unrestricted: false,
            is_lenient: false,
        }
    }

    /// Both tools edit the kustomization itself. So a namespace replaces its own, and is not set on
    /// top of it.
    pub(super) fn apply(&self, own: Option<YamlNode>) -> Value {
        let mut merged: Map<String, Value> = own
            .entries()
            .filter(|(key, value)| {
                !value.is_null() && (!self.is_lenient || kustomization::is_field(key.text()))
            })
            .map(|(key, value)| (key.text().into(), value.to_json()))
            .collect();

        for (name, added) in &self.fields {
            match (merged.entry(name).or_insert(Value::Null), added) {
                (Value::Array(items), Value::Array(added)) => {
                    added.iter().for_each(|item| add_item(items, item))
                }
                (Value::Object(entries), Value::Object(added)) => entries.extend(added.clone()),
                (value, added) => *value = added.clone(),
            }
        }

        // kustomize refuses a kustomization that is empty.
        merged
            .entry("resources")
            .or_insert(Value::Array(Vec::new()));
        Value::Object(merged)
    }
}

/// An image or a replica count updates the entry of its name.
fn add_item(items: &mut Vec<Value>, added: &Value) {
    let namesake = items
        .iter_mut()
        .find(|item| item["name"].is_string() && item["name"] == added["name"]);

    match (namesake, added) {
        (Some(Value::Object(entry)), Value::Object(added)) => {
            if added.contains_key("newTag") || added.contains_key("digest") {
                entry.retain(|key, _| key != "newTag" && key != "digest");
            }
            entry.extend(added.clone());
        }
        _ => items.push(added.clone()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::source;

    #[test]
    fn lists_grow_and_other_fields_are_replaced() {
        let parse = |text| Excerpt::all_in(&source(text)).remove(0);
        let own = parse(
            "{namespace: a, resources: [r], components: [c], images: [{name: i, newName: j, \
             digest: d}]}",
        );
        let added =
            parse("{namespace: b, components: [e], images: [{name: i, newTag: t}], interval: 1h}");

        assert_eq!(
            Customization::new(
                Some(added),
                &["namespace", "components", "images"],
                PathBuf::new()
            )
            .apply(Some(own.value())),
            parse(
                "{namespace: b, resources: [r], components: [c, e], images: [{name: i, newName: \
                 j, newTag: t}]}"
            )
            .value()
            .to_json()
        );
    }
}
