//! The functions that Kyverno adds to JMESPath, as far as they need no clock, chance or network.

use base64::prelude::{BASE64_STANDARD, Engine};
use jmespath::functions::{Function, JoinFn};
use jmespath::{Context, ErrorReason, JmespathError, Rcvar, Runtime, Variable};
use serde_json::{Value, json};

use crate::expressions::budget::{self, Overrun};
use crate::expressions::regex;
use crate::policy::matching::wildcard;
use crate::policy::request::{entries, printed};
use crate::quantity::Quantity;
use crate::yaml::{self, Origin, Source};

const NAMES: &str = "add subtract multiply divide compare equal_fold replace replace_all to_upper \
                     to_lower to_boolean trim trim_prefix split regex_match regex_replace_all \
                     regex_replace_all_literal pattern_match label_match base64_decode \
                     base64_encode parse_json parse_yaml items lookup truncate semver_compare";

pub(super) fn runtime() -> Runtime {
    let mut runtime = Runtime::new();
    runtime.register_builtin_functions();

    for name in NAMES.split_whitespace() {
        runtime.register_function(
            name,
            Box::new(move |arguments: &[Rcvar], context: &mut Context| {
                pay_for_growth(name, arguments).map_err(|_| failure(name, context))?;

                let arguments: Vec<_> = arguments
                    .iter()
                    .map(|argument| serde_json::to_value(&**argument).unwrap_or_default())
                    .collect();
                let result = call(name, &arguments).ok_or_else(|| failure(name, context))?;
                Variable::try_from(result).map(Rcvar::new)
            }),
        );
    }

    let join = JoinFn::new();
    runtime.register_function(
        "join",
        Box::new(move |arguments: &[Rcvar], context: &mut Context| {
            pay_for_growth("join", arguments).map_err(|_| failure("join", context))?;
            join.evaluate(arguments, context)
        }),
    );
    runtime
}

fn failure(name: &str, context: &Context) -> JmespathError {
    JmespathError::from_ctx(context, ErrorReason::Parse(name.into()))
}

/// Every function's arguments are paid for already. These can cost far more than that.
fn pay_for_growth(name: &str, arguments: &[Rcvar]) -> Result<(), Overrun> {
    use Variable::{Array, Object, String as Text};
    let product = |one: usize, other: usize| budget::spend_on_bytes(one.saturating_mul(other));

    let arguments: Vec<&Variable> = arguments.iter().map(AsRef::as_ref).collect();
    match (name, arguments.as_slice()) {
        ("join", [Text(glue), Array(items)]) => product(glue.len(), items.len()),
        ("replace" | "replace_all", [Text(text), Text(old), Text(new), ..]) => {
            budget::spend_on_replacing(text, old, new)
        }
        ("regex_replace_all" | "regex_replace_all_literal", [_, subject, new]) => {
            product(subject.to_string().len(), new.to_string().len())
        }
        ("trim", [Text(text), Text(letters)]) => product(text.len(), letters.len()),
        ("items", [Object(entries), Text(key_name), Text(value_name)]) => {
            product(entries.len(), key_name.len() + value_name.len())
        }
        ("split", [Text(text), Text(mark)]) => budget::spend(text.matches(mark).count()),
        // A value can be as short as two bytes.
        ("parse_json", [Text(text)]) => budget::spend(text.len() / 2),
        _ => Ok(()),
    }
}

/// Kyverno reads YAML in kubectl's dialect. The parser bounds what aliases add.
pub(super) fn parse_yaml(text: String) -> Option<Value> {
    budget::spend(text.len() / 2).ok()?;

    let source = Source::new("policy".as_ref(), text, Origin::Rendered);
    let value = match yaml::parse(&source).into_iter().next() {
        Some(document) => document.ok()?.root().to_json(),
        None => Value::Null,
    };
    budget::spend_on(&value).ok()?;
    Some(value)
}

fn call(name: &str, arguments: &[Value]) -> Option<Value> {
    use Value::String as Text;

    Some(match (name, arguments) {
        ("add" | "subtract" | "multiply" | "divide", [one, other]) => arithmetic(name, one, other)?,
        ("compare", [Text(one), Text(other)]) => (one.cmp(other) as i8).into(),
        ("equal_fold", [Text(one), Text(other)]) => one.eq_ignore_ascii_case(other).into(),
        ("replace_all", [Text(text), Text(old), Text(new)]) => text.replace(old, new).into(),
        ("replace", [Text(text), Text(old), Text(new), count]) => text
            .replacen(
                old,
                new,
                count.as_u64().map_or(usize::MAX, |count| count as usize),
            )
            .into(),
        ("to_upper", [Text(text)]) => text.to_uppercase().into(),
        ("to_lower", [Text(text)]) => text.to_lowercase().into(),
        ("to_boolean", [Text(text)]) => text.to_lowercase().parse::<bool>().ok()?.into(),
        ("trim", [Text(text), Text(letters)]) => {
            text.trim_matches(|letter| letters.contains(letter)).into()
        }
        ("trim_prefix", [Text(text), Text(prefix)]) => {
            text.strip_prefix(prefix).unwrap_or(text).into()
        }
        ("truncate", [Text(text), length]) => text
            .chars()
            .take(length.as_u64()? as usize)
            .collect::<String>()
            .into(),
        ("split", [Text(text), Text(mark)]) if !mark.is_empty() => text.split(mark).collect(),
        ("regex_match", [Text(pattern), subject]) if !subject.is_null() => {
            regex(pattern, |pattern| pattern.is_match(&printed(subject)))
                .ok()?
                .into()
        }
        ("regex_replace_all", [Text(pattern), subject, new]) => regex(pattern, |pattern| {
            pattern
                .replace_all(&printed(subject), printed(new))
                .into_owned()
        })
        .ok()?
        .into(),
        ("regex_replace_all_literal", [Text(pattern), subject, new]) => regex(pattern, |pattern| {
            pattern
                .replace_all(&printed(subject), regex::NoExpand(&printed(new)))
                .into_owned()
        })
        .ok()?
        .into(),
        ("pattern_match", [Text(pattern), subject]) => wildcard(pattern, &printed(subject)).into(),
        ("label_match", [wanted @ Value::Object(_), labels @ Value::Object(_)]) => entries(wanted)
            .all(|(key, value)| labels[key] == *value)
            .into(),
        ("base64_encode", [Text(text)]) => BASE64_STANDARD.encode(text).into(),
        ("base64_decode", [Text(text)]) => String::from_utf8(BASE64_STANDARD.decode(text).ok()?)
            .ok()?
            .into(),
        ("parse_json", [Text(text)]) => serde_json::from_str(text).ok()?,
        ("parse_yaml", [Text(text)]) => parse_yaml(text.clone())?,
        ("items", [mapping @ Value::Object(_), Text(key_name), Text(value_name)]) => {
            entries(mapping)
                .map(|(key, value)| json!({key_name: key, value_name: value}))
                .collect()
        }
        ("lookup", [whole, Text(key)]) => whole[key].clone(),
        ("lookup", [whole, index]) => whole[index.as_u64()? as usize].clone(),
        ("semver_compare", [Text(version), Text(range)]) if !range.contains('!') => {
            nodejs_semver::Range::parse(range)
                .ok()?
                .satisfies(&nodejs_semver::Version::parse(version).ok()?)
                .into()
        }
        _ => return None,
    })
}

/// Text is a quantity, and one divided by another is a number.
fn arithmetic(name: &str, one: &Value, other: &Value) -> Option<Value> {
    let [left, right] = [one, other].map(|value| printed(value).parse::<Quantity>().ok());
    let [left_units, right_units] =
        [left?, right?].map(|quantity| quantity.millis() as f64 / 1000.0);

    let (result, is_quantity) = match (name, one.is_string(), other.is_string()) {
        ("add", is_quantity, other_is) if is_quantity == other_is => {
            (left_units + right_units, is_quantity)
        }
        ("subtract", is_quantity, other_is) if is_quantity == other_is => {
            (left_units - right_units, is_quantity)
        }
        ("multiply", is_quantity, false) | ("multiply", false, is_quantity) => {
            (left_units * right_units, is_quantity)
        }
        ("divide", is_quantity, other_is) if right_units != 0.0 => {
            (left_units / right_units, is_quantity && !other_is)
        }
        _ => return None,
    };
    Some(if is_quantity {
        left?
            .with_millis((result * 1000.0).round() as i128)
            .canonical()
            .into()
    } else {
        result.into()
    })
}
