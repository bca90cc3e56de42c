//! Preconditions, and the conditions of a `deny`.

use serde_json::Value;

use super::pattern::{matches_scalar, order, range};
use super::variables::RuleContext;
use crate::expressions::{Fault, budget};
use crate::policy::matching::{Match, wildcard};
use crate::policy::request::{items, printed, text};

/// Kyverno goes through them in order, and stops as soon as it has its answer.
pub(super) fn hold(conditions: &Value, context: &RuleContext) -> Match {
    if conditions.is_string() {
        return Err(Fault::lacks("conditions that are given as a variable"));
    }

    let any = items(&conditions["any"]);
    let mut has_any = any.is_empty();
    for condition in any {
        if holds(condition, context)? {
            has_any = true;
            break;
        }
    }

    for condition in items(&conditions["all"]).iter().chain(items(conditions)) {
        if !holds(condition, context)? {
            return Ok(false);
        }
    }
    Ok(has_any)
}

fn holds(condition: &Value, context: &RuleContext) -> Match {
    let key = context.substitute(&condition["key"])?;
    let value = context.substitute(&condition["value"])?;
    let operator = text(&condition["operator"]).to_lowercase();
    if key.is_null() {
        return Ok(false);
    }

    let keys = if key.is_array() {
        items(&key)
    } else {
        std::slice::from_ref(&key)
    };
    if operator.ends_with("in") {
        // Each key is held against each item of the value.
        keys.iter().try_for_each(|_| budget::spend_on(&value))?;
    }

    let is_listed = |key: &Value| is_in(key, &value);
    Ok(match operator.trim_start_matches("duration") {
        "equal" | "equals" => are_equal(&key, &value),
        "notequal" | "notequals" => !are_equal(&key, &value),
        "anyin" | "allin" | "in" | "anynotin" | "allnotin" | "notin" if value.is_null() => false,
        "anyin" => keys.iter().any(is_listed),
        "allin" | "in" => keys.iter().all(is_listed),
        "anynotin" | "notin" => !keys.iter().all(is_listed),
        "allnotin" => !keys.iter().any(is_listed),
        name if name.starts_with("greaterthan") || name.starts_with("lessthan") => {
            match compare(&key, &value) {
                Some(order) if order.is_eq() => name.ends_with("orequals"),
                Some(order) => order.is_lt() == name.starts_with("less"),
                None => false,
            }
        }
        _ => return Err(Fault::lacks(&format!("the operator {operator}"))),
    })
}

fn compare(key: &Value, value: &Value) -> Option<std::cmp::Ordering> {
    let [key, value] = [key, value].map(printed);
    let versions = || {
        Some(
            nodejs_semver::Version::parse(&key)
                .ok()?
                .cmp(&nodejs_semver::Version::parse(&value).ok()?),
        )
    };

    key.parse::<f64>()
        .ok()
        .zip(value.parse().ok())
        .and_then(|(key, value)| key.partial_cmp(&value))
        .or(order(&key, &value))
        .or_else(versions)
}

fn are_equal(key: &Value, value: &Value) -> bool {
    match (key, value) {
        (Value::String(key), Value::String(value)) => {
            order(key, value).map_or(wildcard(value, key), |order| order.is_eq())
        }
        (Value::Number(_), Value::Number(_) | Value::String(_)) => {
            compare(key, value).is_some_and(|order| order.is_eq())
        }
        _ => key == value,
    }
}

/// A set is a list, a list in JSON, a range, or one value. Wildcards count on both sides.
fn is_in(key: &Value, set: &Value) -> bool {
    let own = printed(key);
    let matches = |item: &Value| wildcard(&printed(item), &own) || wildcard(&own, &printed(item));

    match set {
        Value::Array(items) => items.iter().any(matches),
        Value::String(text) if range(text).is_some() => matches_scalar(set, key),
        Value::String(text) => serde_json::from_str::<Vec<Value>>(text)
            .map_or(matches(set), |items| items.iter().any(matches)),
        _ => matches(set),
    }
}
