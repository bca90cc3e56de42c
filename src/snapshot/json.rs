//! Cuts JSON down.

use serde_json::Value;

use crate::secrets::{self, Notation, OMITTED};

pub(super) fn pick(object: &Value, keys: &[&str]) -> Value {
    Value::Object(
        keys.iter()
            .filter_map(|&key| Some((key.to_owned(), object.get(key)?.clone())))
            .collect(),
    )
}

/// A list of what `each` gives for another's items. It is null if that leaves none.
pub(super) fn list_of(list: &Value, each: impl Fn(&Value) -> Option<Value>) -> Value {
    let items: Vec<_> = list
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(each)
        .collect();
    if items.is_empty() {
        Value::Null
    } else {
        items.into()
    }
}

pub(super) fn without_nulls(mut value: Value) -> Value {
    match &mut value {
        Value::Array(items) => {
            *items = std::mem::take(items)
                .into_iter()
                .map(without_nulls)
                .collect()
        }
        Value::Object(entries) => {
            *entries = std::mem::take(entries)
                .into_iter()
                .filter(|(_, value)| !value.is_null())
                .map(|(key, value)| (key, without_nulls(value)))
                .collect()
        }
        _ => {}
    }
    value
}

/// Takes the credentials out of the addresses and assignments in each text, such as a condition's
/// message.
pub(super) fn omit_secrets(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(omit_secrets),
        Value::Object(entries) => entries.values_mut().for_each(omit_secrets),
        Value::String(text) => {
            *text = secrets::without_secrets(text, Notation::Code, OMITTED).into_owned()
        }
        _ => {}
    }
}
