//! Kyverno's patterns, with their anchors and operators.

use std::cmp::Ordering;

use serde_json::{Map, Value};

use crate::config::TimeSpan;
use crate::policy::matching::wildcard;
use crate::policy::request::{entries, items, printed};
use crate::quantity::Quantity;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Mismatch {
    /// It holds a JSON pointer to the field.
    At(String),
    /// A conditional anchor does not hold, so the pattern around it does not apply.
    Condition,
    /// A global anchor does not hold, so the whole rule does not apply.
    Global,
}

/// The sign before the bracket, which is empty for a condition, and the key.
pub(super) fn anchor(key: &str) -> Option<(&str, &str)> {
    let (sign, rest) = key.trim().split_once('(')?;
    match sign {
        "" | "=" | "X" | "^" | "<" | "+" => Some((sign, rest.strip_suffix(')')?)),
        _ => None,
    }
}

pub(super) fn has_condition(pattern: &Value) -> bool {
    entries(pattern)
        .any(|(key, inner)| matches!(anchor(key), Some(("" | "<", _))) || has_condition(inner))
        || items(pattern).iter().any(has_condition)
}

pub(super) fn check(pattern: &Value, value: &Value, pointer: &str) -> Result<(), Mismatch> {
    let here = || Mismatch::At(pointer.into());

    match (pattern, value) {
        (Value::Object(pattern), Value::Object(_)) => check_mapping(pattern, value, pointer),
        (Value::Array(patterns), Value::Array(values)) => {
            check_list(patterns.first().ok_or_else(here)?, values, pointer)
        }
        (Value::Object(_) | Value::Array(_), _) => Err(here()),
        (scalar, Value::Array(values))
            if values.iter().all(|value| matches_scalar(scalar, value)) =>
        {
            Ok(())
        }
        (scalar, value) if !value.is_array() && matches_scalar(scalar, value) => Ok(()),
        _ => Err(here()),
    }
}

fn check_list(pattern: &Value, values: &[Value], pointer: &str) -> Result<(), Mismatch> {
    let mut skipped = Vec::new();

    for (index, value) in values.iter().enumerate() {
        match check(pattern, value, &format!("{pointer}/{index}")) {
            Err(failure @ Mismatch::At(_)) => return Err(failure),
            result => skipped.extend(result.err()),
        }
    }
    if skipped.len() == values.len() {
        skipped.pop().map_or(Ok(()), Err)
    } else {
        Ok(())
    }
}

/// Conditions come first, since they decide whether the rest applies.
fn check_mapping(
    pattern: &Map<String, Value>,
    value: &Value,
    pointer: &str,
) -> Result<(), Mismatch> {
    let mut parts: Vec<_> = pattern.iter().collect();
    parts.sort_by_key(|(key, inner)| {
        (
            !matches!(anchor(key), Some(("" | "<", _))),
            anchor(key).is_none(),
            !has_condition(inner),
        )
    });

    for (key, inner) in parts {
        let (sign, mut name) = anchor(key).unwrap_or(("plain", key));
        if (pointer.ends_with("/labels") || pointer.ends_with("/annotations"))
            && let Some((own, _)) = entries(value).find(|(own, _)| wildcard(name, own))
        {
            name = own;
        }
        let below = format!("{pointer}/{}", name.replace('~', "~0").replace('/', "~1"));

        match (sign, value.get(name)) {
            ("", found) => found
                .and_then(|found| check(inner, found, &below).ok())
                .ok_or(Mismatch::Condition)?,
            ("<", Some(found)) => check(inner, found, &below).map_err(|_| Mismatch::Global)?,
            ("X", Some(_)) => return Err(Mismatch::At(below)),
            ("^", Some(found)) => {
                let exists = |wanted| {
                    items(found)
                        .iter()
                        .any(|item| check(wanted, item, &below).is_ok())
                };
                if !items(inner).iter().all(exists) {
                    return Err(Mismatch::At(below));
                }
            }
            ("plain", found) if inner == "*" => found
                .filter(|found| !found.is_null())
                .map(drop)
                .ok_or(Mismatch::At(below))?,
            ("plain", None) => check(inner, &Value::Null, &below)?,
            ("=" | "plain", Some(found)) => check(inner, found, &below)?,
            _ => {}
        }
    }
    Ok(())
}

pub(super) fn matches_scalar(pattern: &Value, value: &Value) -> bool {
    match pattern {
        Value::String(pattern) => {
            value == pattern
                || pattern
                    .split('|')
                    .any(|option| option.split('&').all(|part| meets(part.trim(), value)))
        }
        Value::Null => matches!(printed(value).as_str(), "null" | "" | "0" | "false"),
        Value::Number(number) => {
            value
                .as_f64()
                .or_else(|| value.as_str()?.parse().ok())
                .or(value.is_null().then_some(0.0))
                == number.as_f64()
        }
        _ => pattern == value,
    }
}

fn meets(condition: &str, value: &Value) -> bool {
    if let Some((least, most, is_inside)) = range(condition) {
        return (meets(&format!(">={least}"), value) && meets(&format!("<={most}"), value))
            == is_inside;
    }

    let operator = [">=", "<=", ">", "<", "!"]
        .into_iter()
        .find(|operator| condition.starts_with(operator))
        .unwrap_or_default();
    let wanted = condition[operator.len()..].trim();
    let own = if value.is_null() {
        "0".into()
    } else {
        printed(value)
    };

    match (order(&own, wanted), operator) {
        (Some(order), "") => order.is_eq(),
        (Some(order), "!") => order.is_ne(),
        (Some(order), _) => {
            if order.is_eq() {
                operator.contains('=')
            } else {
                order.is_lt() == operator.contains('<')
            }
        }
        (None, "" | "!") if !value.is_null() && !value.is_object() => {
            wildcard(wanted, &own) == operator.is_empty()
        }
        (None, _) => false,
    }
}

/// `1-5` or `1!-5`, as its bounds and whether a value must lie between them.
pub(super) fn range(condition: &str) -> Option<(&str, &str, bool)> {
    let (least, most) = condition.split_once('-')?;
    let bounds = (least.trim_end_matches('!'), most, !least.ends_with('!'));

    order(bounds.0, most).map(|_| bounds)
}

/// Compares two quantities, or else two durations.
pub(super) fn order(one: &str, other: &str) -> Option<Ordering> {
    match [one, other].map(str::parse::<Quantity>) {
        [Ok(one), Ok(other)] => Some(one.millis().cmp(&other.millis())),
        _ => Some(TimeSpan::read(one)?.cmp(&TimeSpan::read(other)?)),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn operators_compare_quantities_and_text() {
        for (pattern, value, expected) in [
            ("<=1Gi", json!("1000M"), true),
            ("!*:latest", json!("a:latest"), false),
            ("1-5 | 9", json!(9), true),
            (">0 & <2", json!(2), false),
            ("?*", json!(null), false),
            ("false", json!(false), true),
        ] {
            assert_eq!(
                matches_scalar(&pattern.into(), &value),
                expected,
                "{pattern}"
            );
        }
    }

    #[test]
    fn a_condition_picks_the_items_that_the_rest_applies_to() {
        let pattern = json!({"list": [{"(name)": "a*", "=(size)": 1, "X(host)": null}]});

        assert_eq!(
            check(
                &pattern,
                &json!({"list": [{"name": "b", "size": 2}, {"name": "a"}]}),
                ""
            ),
            Ok(())
        );
        assert_eq!(
            check(&pattern, &json!({"list": [{"name": "b"}]}), ""),
            Err(Mismatch::Condition)
        );
        assert_eq!(
            check(&pattern, &json!({"list": [{"name": "a", "host": 1}]}), ""),
            Err(Mismatch::At("/list/0/host".into()))
        );
    }
}
