//! The functions that encode, decode and hash.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use sha2::{Digest, Sha256};

use super::arguments::{Arguments, Function, Needs};
use crate::terraform::decode;
use crate::terraform::fault::HclResult;
use crate::terraform::value::{HclData, Making, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    ("base64decode", Needs::All, |given| {
        let bytes = BASE64_STANDARD
            .decode(&*given.text(0)?)
            .map_err(|_| given.refusal())?;
        Ok(String::from_utf8(bytes)
            .map_err(|_| given.refusal())?
            .into())
    }),
    ("base64encode", Needs::All, |given| {
        Ok(BASE64_STANDARD.encode(&*given.text(0)?).into())
    }),
    ("jsondecode", Needs::Nothing, json_decode),
    ("jsonencode", Needs::Nothing, |given| {
        Ok(encoded(given.get(0)?))
    }),
    ("sha256", Needs::All, |given| {
        let digest = Sha256::digest(&*given.text(0)?);
        Ok(String::from_iter(digest.iter().map(|byte| format!("{byte:02x}"))).into())
    }),
    ("yamldecode", Needs::Nothing, one_document),
    ("yamlencode", Needs::Nothing, yaml_encode),
    // These two are the Kubernetes provider's.
    ("manifest_decode", Needs::Nothing, one_document),
    (
        "manifest_decode_multi",
        Needs::Nothing,
        |given| match decode::documents_in(given.get(0)?) {
            Some(documents) => Ok(documents.into_iter().collect()),
            None => given.unknown(),
        },
    ),
];

/// The value as JSON, as Go writes it.
pub fn encoded(value: &Value) -> Value {
    let json = serde_json::to_string(value).unwrap_or_default();
    let escaped = json
        .replace('<', r"\u003c")
        .replace('>', r"\u003e")
        .replace('&', r"\u0026");
    with_making(escaped, value)
}

fn with_making(text: String, value: &Value) -> Value {
    let making = Some(Arc::new(Making::Encoded(value.clone())));

    if value.is_known() {
        HclData::Text(text.into(), making).into()
    } else {
        HclData::Partial(text.into(), making).into()
    }
}

fn yaml_encode(given: Arguments) -> HclResult<Value> {
    let value = given.get(0)?;
    let mut text = String::new();

    write_yaml(value, 0, &mut text);
    Ok(with_making(text, value))
}

/// Writes blocks with every string in quotes, as Terraform does. Unlike Terraform it folds no long
/// string, which changes nothing for a reader of YAML.
fn write_yaml(value: &Value, indent: usize, text: &mut String) {
    let start_line = |text: &mut String| {
        if text.ends_with('\n') {
            *text += &" ".repeat(indent);
        }
    };
    let is_block = |value: &Value| value.children().next().is_some();

    if !is_block(value) {
        *text += &format!("{}\n", value.to_json());
    }
    for item in value.items().unwrap_or_default() {
        start_line(text);
        *text += "- ";
        write_yaml(item, indent + 2, text);
    }
    for (key, inner) in value.entries().into_iter().flatten() {
        start_line(text);
        *text += &format!("{}:", serde_json::Value::from(&**key));
        text.push(if is_block(inner) { '\n' } else { ' ' });
        write_yaml(
            inner,
            if inner.items().is_some() {
                indent
            } else {
                indent + 2
            },
            text,
        );
    }
}

fn json_decode(given: Arguments) -> HclResult<Value> {
    if let Ok(text) = given.text(0)
        && serde_json::from_str::<serde::de::IgnoredAny>(&text).is_err()
    {
        return Err(given.refusal());
    }
    one_document(given)
}

/// Terraform's parser may take what kubectl's refuses, so a text that does not parse is unknown.
fn one_document(given: Arguments) -> HclResult<Value> {
    match decode::documents_in(given.get(0)?).as_deref() {
        None => given.unknown(),
        Some([]) => Ok(Value::null()),
        Some([only]) => Ok(only.clone()),
        Some(_) => Err(given.refusal()),
    }
}
