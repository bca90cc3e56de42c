//! An edit as the keys and values that someone would type.

use serde_json::{Value, json};

use super::edit::{Edit, EditKind, EditValue};
use super::pointer::merge_json;
use super::tree::{Lookup, PathStep, YamlNode};

/// One value, with the way to it from the root of its document.
#[derive(Debug, Clone, PartialEq)]
pub struct Setting {
    /// The way to the innermost list item that holds it, as in `spec.containers[0]`.
    pub item: String,
    /// The keys from there on.
    pub keys: Vec<String>,
    pub value: Value,
}

impl Setting {
    fn at(place: YamlNode, value: Value) -> Self {
        let mut setting = Self {
            item: String::new(),
            keys: Vec::new(),
            value,
        };
        for step in place.path() {
            match step {
                PathStep::Key(key) => setting.keys.push(key.into()),
                PathStep::Item(index, _) => {
                    setting.item = format!("{}[{index}]", setting.field(setting.keys.len()));
                    setting.keys.clear();
                }
            }
        }
        setting
    }

    /// The path down to some of its keys, as the API server prints it.
    pub fn field(&self, keys: usize) -> String {
        let item = [&self.item].into_iter().filter(|item| !item.is_empty());
        let parts: Vec<_> = item.chain(&self.keys[..keys]).map(String::as_str).collect();
        parts.join(".")
    }

    /// The value below its keys, without the first few of those.
    pub fn tree(&self, skipped: usize) -> Value {
        let keys = self.keys[skipped..].iter().rev();
        keys.fold(self.value.clone(), |inner, key| json!({ key: inner }))
    }

    /// Gives one setting for each value in a mapping, however deep.
    fn add_leaves_to(self, leaves: &mut Vec<Self>) {
        match &self.value {
            Value::Object(entries) if !entries.is_empty() => {
                for (key, value) in entries {
                    let inner = Self {
                        item: self.item.clone(),
                        keys: [&self.keys[..], std::slice::from_ref(key)].concat(),
                        value: value.clone(),
                    };
                    inner.add_leaves_to(leaves);
                }
            }
            _ => leaves.push(self),
        }
    }

    /// How many keys all of some settings start with.
    pub fn shared_keys(settings: &[Self]) -> usize {
        let Some(first) = settings.first() else {
            return 0;
        };
        let in_common = |other: &Self| {
            let pairs = first.keys.iter().zip(&other.keys);
            pairs.take_while(|(own, other)| own == other).count()
        };
        settings.iter().map(in_common).min().unwrap_or(0)
    }

    /// One tree with all of some settings, without their first few keys.
    pub fn merged(settings: &[Self], skipped: usize) -> Value {
        let mut tree = Value::Null;
        for setting in settings {
            merge_json(&mut tree, &setting.tree(skipped));
        }
        tree
    }
}

impl Edit<'_> {
    /// What the document says once the edit is made. A key that is renamed keeps its value.
    pub fn settings(&self) -> Vec<Setting> {
        let whole = match &self.kind {
            EditKind::Replace(EditValue::Text(name)) if self.at.is_key() => {
                let value = self.at.parent().get(self.at.text());
                let mut renamed =
                    Setting::at(self.at, value.map_or(Value::Null, YamlNode::to_json));
                renamed.keys.pop();
                renamed.keys.push(name.clone());
                return vec![renamed];
            }
            EditKind::Replace(value) => value.to_json(),
            EditKind::Insert(entries) => EditValue::Mapping(entries.clone()).to_json(),
        };

        let mut leaves = Vec::new();
        Setting::at(self.at, whole).add_leaves_to(&mut leaves);
        leaves
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::source;
    use crate::yaml::parse_first;

    #[test]
    fn settings_start_at_the_innermost_item_and_merge_below_their_shared_keys() {
        let document =
            parse_first(&source("spec: {containers: [{name: a, resources: {}}]}")).unwrap();
        let container = document.root().pointer("/spec/containers/0").unwrap();
        let amounts = ["cpu", "memory"].map(|key| (key, EditValue::Number(1)));

        let settings = Edit::set(container, &["resources", "limits"], amounts.into())[0].settings();

        assert_eq!(
            settings[1].field(3),
            "spec.containers[0].resources.limits.memory"
        );
        assert_eq!(Setting::shared_keys(&settings), 2);
        assert_eq!(
            Setting::merged(&settings, 1),
            json!({"limits": {"cpu": 1, "memory": 1}})
        );
    }
}
