//! Changes to a tree, said in terms of its values. `splice` turns them into changes to its text.

use super::scalar::Scalar;
use super::tree::YamlNode;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum EditValue {
    Number(i64),
    /// It must be read back as a string, so it is quoted if it looks like anything else.
    Text(String),
    /// It is read alike as a number and as a string.
    Quantity(String),
    List(Vec<&'static str>),
    Mapping(Vec<(String, EditValue)>),
    Null,
    /// JSON is also YAML, in the flow style.
    Json(serde_json::Value),
}

impl EditValue {
    pub(super) fn to_json(&self) -> serde_json::Value {
        match self {
            Self::Number(number) => (*number).into(),
            Self::Text(text) | Self::Quantity(text) => text.as_str().into(),
            Self::List(items) => items.as_slice().into(),
            Self::Mapping(entries) => entries
                .iter()
                .map(|(key, value)| (key, value.to_json()))
                .collect(),
            Self::Json(value) => value.clone(),
            Self::Null => serde_json::Value::Null,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum EditKind {
    /// Replaces a value or a key.
    Replace(EditValue),
    /// Adds entries to a mapping.
    Insert(Vec<(String, EditValue)>),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Edit<'a> {
    pub at: YamlNode<'a>,
    pub kind: EditKind,
}

impl<'a> Edit<'a> {
    pub fn replace(at: YamlNode<'a>, value: EditValue) -> Self {
        Self {
            at,
            kind: EditKind::Replace(value),
        }
    }

    /// If all that it does is to add or remove quotes, whether the value is then text.
    pub fn respells_as_text(&self) -> Option<bool> {
        match &self.kind {
            EditKind::Replace(EditValue::Text(text)) if text == self.at.text() => Some(true),
            EditKind::Replace(EditValue::Number(_)) if is_quoted_number(self.at) => Some(false),
            _ => None,
        }
    }

    /// The same edit, made to the value that `at` was rendered from. That may be spelt otherwise:
    /// kustomize turns `1.10` into `1.1`, and it is the author's spelling that belongs in quotes.
    pub fn moved_to<'t>(&self, twin: YamlNode<'t>) -> Edit<'t> {
        if self.respells_as_text() == Some(true) {
            return Edit::replace(twin, EditValue::Text(twin.text().into()));
        }
        Edit {
            at: twin,
            kind: self.kind.clone(),
        }
    }

    /// The same edit, for a place that takes only strings, as a ConfigMap's data does.
    pub fn into_text(self) -> Self {
        let text = match &self.kind {
            EditKind::Replace(EditValue::Number(number)) => number.to_string(),
            EditKind::Replace(EditValue::Quantity(quantity)) => quantity.clone(),
            _ => return self,
        };
        Self::replace(self.at, EditValue::Text(text))
    }

    /// Whether it would give a mapping a key that the mapping has already.
    pub(super) fn repeats_a_key(&self) -> bool {
        match &self.kind {
            EditKind::Insert(entries) => {
                entries.iter().any(|(key, _)| self.at.entry(key).is_some())
            }
            EditKind::Replace(EditValue::Text(name)) if self.at.is_key() => self
                .at
                .parent()
                .and_then(|mapping| mapping.entry(name))
                .is_some_and(|(key, _)| key != self.at),
            EditKind::Replace(_) => false,
        }
    }

    /// The edits that give these entries to the mapping at `path` below `parent`. They make
    /// whatever is missing on the way.
    pub fn set(parent: YamlNode<'a>, path: &[&str], entries: Vec<(&str, EditValue)>) -> Vec<Self> {
        let mut entries: Vec<_> = entries
            .into_iter()
            .map(|(key, value)| (key.to_owned(), value))
            .collect();
        for &key in path.iter().rev() {
            entries = vec![(key.to_owned(), EditValue::Mapping(entries))];
        }

        let mut edits = Vec::new();
        Self::merge(parent, entries, &mut edits);
        edits
    }

    fn merge(mapping: YamlNode<'a>, entries: Vec<(String, EditValue)>, edits: &mut Vec<Self>) {
        let mut missing = Vec::new();
        for (key, value) in entries {
            let Some((_, child)) = mapping.entry(&key) else {
                missing.push((key, value));
                continue;
            };
            match value {
                EditValue::Mapping(inner) if child.is_mapping() => Self::merge(child, inner, edits),
                value => edits.push(Self::replace(child, value)),
            }
        }

        if !missing.is_empty() {
            edits.push(Self {
                at: mapping,
                kind: EditKind::Insert(missing),
            });
        }
    }
}

fn is_quoted_number(value: YamlNode) -> bool {
    value.scalar() == Some(Scalar::Text) && matches!(Scalar::resolve(value.text()), Scalar::Int(_))
}
