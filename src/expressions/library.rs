//! CEL's functions, with Kubernetes' libraries for quantities, lists, sets, regular expressions and
//! strings.

use std::sync::Arc;

use super::budget::{self, Overrun, Tree};
use super::data::Data;
use super::data::Data::{Bool, Bytes, Double, Int, List, Map, Optional, Text};
use super::fault::{Fault, mismatch};
use super::pattern::regex;
use super::{convert, operators, time};
use crate::quantity::Quantity;

const NAMES: &str = "add asApproximateFloat asInteger bool bytes charAt compareTo contains \
                     distinct double duration dyn endsWith equivalent escapeKey find findAll \
                     flatten getDate getDayOfMonth getDayOfWeek getDayOfYear getFullYear getHours \
                     getMilliseconds getMinutes getMonth getSeconds hasValue indexOf int \
                     intersects isGreaterThan isInteger isLessThan isQuantity isSorted join \
                     lastIndexOf lowerAscii matches max min none of or orValue quantity replace \
                     reverse sign size slice sort split startsWith string sub substring sum \
                     timestamp trim type uint upperAscii value";

/// Whether a name is that of a function that rolllint has.
pub fn is_function(name: &str) -> bool {
    NAMES.split_whitespace().any(|known| known == name)
}

/// A method's receiver is its first argument.
pub(super) fn call(name: &str, arguments: &[Data]) -> Result<Data, Fault> {
    pay_for(name, arguments)?;

    if let [value] = arguments
        && let Some(converted) = convert::call(name, value)
    {
        return converted;
    }

    let result = match arguments {
        [Text(text), rest @ ..] => of_text(name, text, rest)?,
        [List(items), rest @ ..] => of_list(name, items, rest),
        [Data::Quantity(quantity), rest @ ..] => of_quantity(name, *quantity, rest),
        [Data::Duration(nanoseconds)] => time::of_duration(name, *nanoseconds),
        [Data::Timestamp(moment), rest @ ..] => time::of_timestamp(name, *moment, rest)?,
        _ => None,
    };
    result.map_or_else(|| of_any(name, arguments), Ok)
}

/// A function goes through its arguments, and makes about as much. Those that can make far more pay
/// for that too.
fn pay_for(name: &str, arguments: &[Data]) -> Result<(), Overrun> {
    match (name, arguments) {
        ("size", [List(_) | Map(_)]) | ("dyn" | "type" | "orValue" | "optional.of", _) => {
            return Ok(());
        }
        ("replace", [Text(text), Text(old), Text(new), ..]) => {
            budget::spend_on_replacing(text, old, new)?;
        }
        ("split", [Text(text), Text(mark), ..]) => budget::spend(text.matches(&**mark).count())?,
        ("findAll", [Text(text), ..]) => budget::spend(text.len())?,
        ("join" | "flatten" | "sort" | "isSorted" | "min" | "max", [List(items), rest @ ..]) => {
            let glue = rest.first().map_or(0, Data::own_bytes);
            budget::spend_on_bytes(items.len().saturating_mul(glue))?;
            budget::spend(items.iter().map(Data::size).sum())?;
        }
        _ => {}
    }
    budget::spend(arguments.iter().map(Data::size).sum())
}

fn of_any(name: &str, arguments: &[Data]) -> Result<Data, Fault> {
    Ok(match (name, arguments) {
        ("size", [Map(fields)]) => Int(fields.entries.len() as i64),
        ("size", [Bytes(bytes)]) => Int(bytes.len() as i64),
        ("optional.of", [value]) => Data::optional(Some(value.clone())),
        ("optional.none", []) => Optional(None),
        ("hasValue", [Optional(inner)]) => Bool(inner.is_some()),
        ("orValue", [Optional(inner), default]) => inner.as_deref().unwrap_or(default).clone(),
        // cel-go hands back a value that is not optional as it is.
        ("orValue", [plain, _]) => plain.clone(),
        ("or", [first @ Optional(inner), second]) => {
            if inner.is_some() {
                first.clone()
            } else {
                second.clone()
            }
        }
        ("value", [Optional(inner)]) => inner
            .as_deref()
            .cloned()
            .ok_or(Fault::Error("optional.none() dereference".into()))?,
        _ => return Err(mismatch(name)),
    })
}

fn of_text(name: &str, text: &str, arguments: &[Data]) -> Result<Option<Data>, Fault> {
    let position =
        |found: Option<usize>| Int(found.map_or(-1, |at| text[..at].chars().count() as i64));
    let part = |start: i64, end: i64| {
        let is_within = 0 <= start && start <= end && end <= text.chars().count() as i64;
        let letters: String = text
            .chars()
            .skip(start as usize)
            .take(end.saturating_sub(start) as usize)
            .collect();
        if is_within {
            Ok(letters.as_str().into())
        } else {
            Err(Fault::Error("index out of range".into()))
        }
    };
    let texts = |parts: &mut dyn Iterator<Item = &str>| List(parts.map(Data::from).collect());

    Ok(Some(match (name, arguments) {
        ("size", []) => Int(text.chars().count() as i64),
        ("isQuantity", []) => Bool(text.parse::<Quantity>().is_ok()),
        ("contains", [Text(other)]) => Bool(text.contains(&**other)),
        ("startsWith", [Text(other)]) => Bool(text.starts_with(&**other)),
        ("endsWith", [Text(other)]) => Bool(text.ends_with(&**other)),
        ("matches", [Text(pattern)]) => Bool(regex(pattern, |pattern| pattern.is_match(text))?),
        ("find", [Text(pattern)]) => regex(pattern, |pattern| {
            pattern.find(text).map_or("", |found| found.as_str())
        })?
        .into(),
        ("findAll", [Text(pattern)]) => regex(pattern, |pattern| {
            texts(&mut pattern.find_iter(text).map(|found| found.as_str()))
        })?,
        ("indexOf", [Text(other)]) => position(text.find(&**other)),
        ("lastIndexOf", [Text(other)]) => position(text.rfind(&**other)),
        ("lowerAscii", []) => text.to_ascii_lowercase().as_str().into(),
        ("upperAscii", []) => text.to_ascii_uppercase().as_str().into(),
        ("trim", []) => text.trim().into(),
        ("replace", [Text(old), Text(new)]) => text.replace(&**old, new).as_str().into(),
        ("replace", [Text(old), Text(new), Int(count @ 0..100)]) => {
            text.replacen(&**old, new, *count as usize).as_str().into()
        }
        ("split", [Text(mark)]) if !mark.is_empty() => texts(&mut text.split(&**mark)),
        ("split", [Text(mark), Int(count @ 0..)]) if !mark.is_empty() => {
            texts(&mut text.splitn(*count as usize, &**mark))
        }
        ("substring", [Int(start)]) => part(*start, text.chars().count() as i64)?,
        ("substring", [Int(start), Int(end)]) => part(*start, *end)?,
        ("charAt", [Int(at)]) => part(*at, at.saturating_add(1).min(text.chars().count() as i64))?,
        ("jsonpatch.escapeKey", []) => text.replace('~', "~0").replace('/', "~1").as_str().into(),
        _ => return Ok(None),
    }))
}

fn of_list(name: &str, items: &Arc<[Data]>, arguments: &[Data]) -> Option<Data> {
    let index = |found: Option<usize>| Int(found.map_or(-1, |at| at as i64));
    let has_all = |whole: &[Data], part: &[Data]| part.iter().all(|item| whole.contains(item));
    let sorted = || {
        let mut sorted = items.to_vec();
        let are_comparable = items.iter().all(|item| item.order(&items[0]).is_some());
        are_comparable.then(|| {
            sorted.sort_by(|one, other| one.order(other).unwrap_or(std::cmp::Ordering::Equal));
            sorted
        })
    };

    Some(match (name, arguments) {
        ("size", []) => Int(items.len() as i64),
        ("indexOf", [wanted]) => index(items.iter().position(|item| item == wanted)),
        ("lastIndexOf", [wanted]) => index(items.iter().rposition(|item| item == wanted)),
        ("isSorted", []) => Bool(*sorted()? == **items),
        ("sort", []) => List(sorted()?.into()),
        ("min", []) => sorted()?.first()?.clone(),
        ("max", []) => sorted()?.last()?.clone(),
        ("sum", []) => match items.split_first() {
            Some((first, rest)) => rest.iter().try_fold(first.clone(), |sum, item| {
                operators::arithmetic("_+_", &sum, item).ok()
            })?,
            None => Int(0),
        },
        ("join", [] | [Text(_)]) => {
            let parts: Option<Vec<&str>> = items
                .iter()
                .map(|item| {
                    if let Text(text) = item {
                        Some(&**text)
                    } else {
                        None
                    }
                })
                .collect();
            parts?
                .join(if let [Text(mark)] = arguments {
                    mark
                } else {
                    ""
                })
                .as_str()
                .into()
        }
        ("reverse", []) => List(items.iter().rev().cloned().collect()),
        ("distinct", []) => List(
            items
                .iter()
                .enumerate()
                .filter(|(at, item)| !items[..*at].contains(item))
                .map(|(_, item)| item.clone())
                .collect(),
        ),
        ("flatten", []) => List(
            items
                .iter()
                .flat_map(|item| {
                    if let List(inner) = item {
                        inner.to_vec()
                    } else {
                        vec![item.clone()]
                    }
                })
                .collect(),
        ),
        ("slice", [Int(start), Int(end)]) => List(
            items
                .get(usize::try_from(*start).ok()?..usize::try_from(*end).ok()?)?
                .into(),
        ),
        ("sets.contains", [List(other)]) => Bool(has_all(items, other)),
        ("sets.equivalent", [List(other)]) => Bool(has_all(items, other) && has_all(other, items)),
        ("sets.intersects", [List(other)]) => Bool(other.iter().any(|item| items.contains(item))),
        _ => return None,
    })
}

fn of_quantity(name: &str, own: Quantity, arguments: &[Data]) -> Option<Data> {
    let other = match arguments {
        [Data::Quantity(other)] => Some(*other),
        [Int(other)] => Some(Quantity::whole(*other)),
        _ => None,
    };
    let is_whole = own.millis() % 1000 == 0;

    Some(match name {
        "isInteger" => Bool(is_whole),
        "asInteger" if is_whole => Int((own.millis() / 1000).try_into().ok()?),
        "asApproximateFloat" => Double(own.millis() as f64 / 1000.0),
        "sign" => Int(own.millis().signum() as i64),
        "add" => Data::Quantity(own + other?),
        "sub" => Data::Quantity(own - other?),
        "isGreaterThan" => Bool(own.millis() > other?.millis()),
        "isLessThan" => Bool(own.millis() < other?.millis()),
        "compareTo" => Int(own.millis().cmp(&other?.millis()) as i64),
        _ => return None,
    })
}
