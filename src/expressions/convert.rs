//! CEL's types, and the conversions that are named after them.

use super::data::Data;
use super::data::Data::{Bool, Bytes, Double, Duration, Int, Text, Timestamp, Uint};
use super::fault::{Fault, mismatch};
use super::time;

const TYPES: &[&str] = &[
    "bool",
    "bytes",
    "double",
    "int",
    "list",
    "map",
    "null_type",
    "optional_type",
    "string",
    "type",
    "uint",
];

pub fn is_type(name: &str) -> bool {
    TYPES.contains(&name)
}

pub(super) fn type_named(name: &str) -> Option<Data> {
    let name = TYPES.iter().find(|known| **known == name)?;
    Some(Data::Type(name))
}

/// It is `None` if the function is no conversion.
pub(super) fn call(name: &str, value: &Data) -> Option<Result<Data, Fault>> {
    let converted = match (name, value) {
        ("dyn", _)
        | ("bool", Bool(_))
        | ("bytes", Bytes(_))
        | ("string", Text(_))
        | ("quantity", Data::Quantity(_))
        | ("duration", Duration(_))
        | ("timestamp", Timestamp(_)) => Some(value.clone()),
        ("type", _) => return Some(type_of(value)),

        ("bool", Text(text)) => match text.to_lowercase().as_str() {
            "true" | "t" | "1" => Some(Bool(true)),
            "false" | "f" | "0" => Some(Bool(false)),
            _ => None,
        },
        ("bytes", Text(text)) => Some(Bytes(text.as_bytes().into())),
        ("double", Text(text))
            if text.contains(['_', 'x', 'X']) && text.contains(char::is_numeric) =>
        {
            return Some(Err(Fault::lacks("a form of number")));
        }
        ("double", Text(text)) => text.parse().ok().map(Double),
        ("double", _) => Some(Double(value.number()?)),
        ("int", Text(text)) => text.parse().ok().map(Int),
        ("int", Timestamp(moment)) => Some(Int(moment.timestamp())),
        ("int", _) => truncated(value)?.try_into().ok().map(Int),
        ("uint", Text(text)) => text.parse().ok().map(Uint),
        ("uint", _) => truncated(value)?.try_into().ok().map(Uint),
        ("string", Bytes(bytes)) => str::from_utf8(bytes).ok().map(Data::from),
        ("string", _) => Some(printed(value)?.as_str().into()),

        // YAML reads `cpu: 2` as a number, so a quantity may be one.
        ("quantity", Text(_) | Int(_) | Uint(_) | Double(_)) => {
            printed(value)?.parse().ok().map(Data::Quantity)
        }
        ("duration", Text(text)) => time::parse_duration(text).map(Duration),
        ("timestamp", Text(text)) => time::parse_timestamp(text),
        ("timestamp", Int(seconds)) => time::from_unix(*seconds),
        _ => return None,
    };

    Some(converted.ok_or_else(|| {
        let value = printed(value).unwrap_or_default();
        Fault::Error(format!("{name}() cannot convert `{value}`"))
    }))
}

/// A double that is no number gives a value that is outside the range of both kinds of integer.
fn truncated(value: &Data) -> Option<i128> {
    match value.amount() {
        Some(amount) if amount.is_nan() => Some(i128::MAX),
        Some(amount) => Some(amount as i128),
        None => value.integer(),
    }
}

/// What `string()` makes of a single value.
pub(super) fn printed(value: &Data) -> Option<String> {
    Some(match value {
        Text(text) => text.to_string(),
        Bool(value) => value.to_string(),
        Int(value) => value.to_string(),
        Uint(value) => value.to_string(),
        Duration(nanoseconds) => time::format_duration(*nanoseconds),
        Timestamp(moment) => time::format_timestamp(*moment),
        _ => value.amount()?.to_string(),
    })
}

fn type_of(value: &Data) -> Result<Data, Fault> {
    Ok(Data::Type(match value {
        Data::Null => "null_type",
        Bool(_) => "bool",
        Int(_) => "int",
        Uint(_) => "uint",
        Double(_) | Data::Quantity(_) => "double",
        Text(_) => "string",
        Bytes(_) => "bytes",
        Data::List(_) => "list",
        Data::Map(_) => "map",
        Duration(_) => "google.protobuf.Duration",
        Timestamp(_) => "google.protobuf.Timestamp",
        Data::Optional(_) => "optional_type",
        Data::Type(_) => "type",
        Data::Unknown(_) => return Err(mismatch("type")),
    }))
}
