//! Reads YAML and JSON text into values that still know where they were written.

use std::path::Path;
use std::sync::Arc;

use super::place::HclPlace;
use super::value::{HclData, Making, Piece, Value};
use crate::yaml::{self, Excerpt, Lookup, Origin, Scalar, Source, YamlNode};

/// Gives `None` for a text that is unknown as a whole, or that does not parse.
pub fn documents_in(text: &Value) -> Option<Vec<Value>> {
    let source = match (text.making(), &text.data) {
        (Some(Making::Encoded(value)), _) => return Some(vec![value.clone()]),
        (Some(Making::File(source)), _) => Arc::clone(source),
        (_, HclData::Text(own, _) | HclData::Partial(own, _)) => {
            Source::new(Path::new(""), own.to_string(), Origin::Rendered)
        }
        _ => return None,
    };

    let parsed = yaml::parse(&source).into_iter();
    parsed
        .map(|document| Some(value_of(document.ok()?.root(), text)))
        .collect()
}

fn value_of(node: YamlNode, text: &Value) -> Value {
    let is_unknown = |node: YamlNode| text.is_unknown() && node.text().contains("${");

    let value: Value = match node.scalar() {
        Some(Scalar::Null) => Value::null(),
        Some(Scalar::Bool(flag)) => flag.into(),
        Some(Scalar::Int(number)) => (number as f64).into(),
        Some(Scalar::Float(number)) => number.into(),
        Some(Scalar::Text) if is_unknown(node) => placeholder(node.text()),
        Some(Scalar::Text) => node.text().into(),
        None if node.is_list() => node.items().map(|item| value_of(item, text)).collect(),
        None => match node.entries().find(|(key, _)| is_unknown(*key)) {
            Some((key, _)) => Value::derived("keys", &[placeholder(key.text())]),
            None => Value::map(
                node.entries()
                    .map(|(key, value)| (key.text(), value_of(value, text))),
            ),
        },
    };
    value.at(place_of(node, text))
}

/// A placeholder that stands alone may be filled with anything, a whole mapping included.
fn placeholder(text: &str) -> Value {
    let name = text
        .strip_prefix("${")
        .and_then(|rest| rest.strip_suffix('}'));

    match name {
        Some(name) if !name.contains('}') => Value::unknown(name),
        _ => HclData::Partial(text.into(), None).into(),
    }
}

fn place_of(node: YamlNode, text: &Value) -> Option<HclPlace> {
    let in_template = match text.making() {
        Some(Making::File(_)) => return Some(HclPlace::Yaml(Arc::new(Excerpt::of(node)))),
        Some(Making::Template(pieces)) => place_in_template(node, pieces),
        _ => None,
    };
    in_template.or(text.place.as_ref().map(HclPlace::as_expression))
}

fn place_in_template(node: YamlNode, pieces: &[Piece]) -> Option<HclPlace> {
    let mut bytes = node.span();
    if !node.is_scalar() {
        bytes = node.entries().next().map_or(bytes, |(key, _)| key.span());
    }
    let piece_at = |offset| pieces.get(pieces.partition_point(|piece| piece.bytes.end <= offset));

    // A value that is one interpolation, in quotes or not, was written where that leads.
    let quotes = usize::from(node.written().starts_with(['"', '\'']));
    let inner = piece_at(bytes.start + quotes)?;
    if !inner.is_verbatim {
        let is_whole =
            node.is_scalar() && inner.bytes == (bytes.start + quotes..bytes.end - quotes);
        return Some(if is_whole {
            inner.place.clone()
        } else {
            inner.place.as_expression()
        });
    }

    // An escape in the template moves what follows it, so the text must be found again.
    let piece = piece_at(bytes.start)?;
    let source = Arc::clone(piece.place.source());
    let start = piece.place.span().start + bytes.start.checked_sub(piece.bytes.start)?;
    let span = start..start + bytes.len().min(piece.bytes.end - bytes.start);
    let written = source.text.get(span.clone())?;

    if written == node.written() && node.is_scalar() {
        Some(HclPlace::Literal(source, span))
    } else if node.source().text[bytes].starts_with(written) {
        Some(HclPlace::Expression(source, span))
    } else {
        None
    }
}
