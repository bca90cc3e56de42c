//! The functions on lists, sets and maps.

use std::collections::HashSet;

use super::arguments::{Arguments, Function, Needs, check_size};
use crate::terraform::fault::HclResult;
use crate::terraform::references;
use crate::terraform::value::{Entries, HclData, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    ("alltrue", Needs::All, |given| {
        Ok((!flags(given)?.contains(&false)).into())
    }),
    ("anytrue", Needs::All, |given| {
        Ok(flags(given)?.contains(&true).into())
    }),
    ("chunklist", Needs::Shapes, chunks),
    ("coalesce", Needs::Nothing, |given| {
        first_filled(given, |value| {
            value.text().is_ok_and(|text| text.is_empty())
        })
    }),
    ("coalescelist", Needs::Nothing, |given| {
        first_filled(given, |value| value.items().is_some_and(<[_]>::is_empty))
    }),
    ("compact", Needs::Shapes, compact),
    ("concat", Needs::Shapes, |given| {
        Ok(given.lists()?.concat().into_iter().collect())
    }),
    ("contains", Needs::All, |given| {
        Ok(position(given)?.is_some().into())
    }),
    ("distinct", Needs::All, distinct),
    ("element", Needs::Shapes, element),
    ("flatten", Needs::Shapes, flatten),
    ("index", Needs::All, |given| {
        Ok(position(given)?.ok_or(given.refusal())?.into())
    }),
    ("keys", Needs::Shapes, |given| {
        Ok(given
            .entries(0)?
            .keys()
            .map(|key| Value::from(&**key))
            .collect())
    }),
    ("length", Needs::Shapes, length),
    ("lookup", Needs::Nothing, lookup),
    ("merge", Needs::Shapes, merge),
    ("one", Needs::Shapes, |given| match given.items(0)? {
        [] => Ok(Value::null()),
        [only] => Ok(only.clone()),
        _ => Err(given.refusal()),
    }),
    ("reverse", Needs::Shapes, |given| {
        Ok(given.items(0)?.iter().rev().cloned().collect())
    }),
    ("setintersection", Needs::All, |given| {
        members_if(given, true)
    }),
    ("setproduct", Needs::Shapes, product),
    ("setsubtract", Needs::All, |given| members_if(given, false)),
    ("setunion", Needs::All, |given| {
        Ok(Value::set(given.lists()?.concat()))
    }),
    ("slice", Needs::Shapes, |given| {
        let items = given.items(0)?.get(given.index(1)?..given.index(2)?);
        Ok(items.ok_or(given.refusal())?.iter().cloned().collect())
    }),
    ("sort", Needs::All, sort),
    ("tolist", Needs::Shapes, |given| {
        unless_null(given, |items| items.into_iter().collect())
    }),
    ("tomap", Needs::Nothing, |given| given.get(0).cloned()),
    ("toset", Needs::All, |given| unless_null(given, Value::set)),
    ("values", Needs::Shapes, |given| {
        Ok(given.entries(0)?.values().cloned().collect())
    }),
    ("zipmap", Needs::Shapes, zip),
];

fn flags(given: Arguments) -> HclResult<Vec<bool>> {
    given.items(0)?.iter().map(Value::flag).collect()
}

fn position(given: Arguments) -> HclResult<Option<usize>> {
    let wanted = given.get(1)?;
    Ok(given.items(0)?.iter().position(|item| item.equals(wanted)))
}

fn unless_null(given: Arguments, make: fn(Vec<Value>) -> Value) -> HclResult<Value> {
    if given.get(0)?.is_null() {
        return Ok(Value::null());
    }
    Ok(make(given.items(0)?.to_vec()))
}

fn chunks(given: Arguments) -> HclResult<Value> {
    let items = given.items(0)?;
    let size = match given.index(1)? {
        0 => items.len().max(1),
        size => size,
    };
    Ok(items
        .chunks(size)
        .map(|chunk| chunk.iter().cloned().collect::<Value>())
        .collect())
}

fn first_filled(given: Arguments, is_empty: fn(&Value) -> bool) -> HclResult<Value> {
    let mut filled = given
        .all
        .iter()
        .filter(|value| !value.is_null() && !is_empty(value));

    match filled.next().ok_or(given.refusal())? {
        value if matches!(value.data, HclData::Unknown(_)) => given.unknown(),
        value => Ok(value.clone()),
    }
}

/// Text with a placeholder in it is not empty, and a wholly unknown value may be.
fn compact(given: Arguments) -> HclResult<Value> {
    let items = given.items(0)?;
    if items
        .iter()
        .any(|item| matches!(item.data, HclData::Unknown(_)))
    {
        return given.unknown();
    }

    let is_filled = |item: &&Value| item.shown().is_ok_and(|text| !text.is_empty());
    Ok(items.iter().filter(is_filled).cloned().collect())
}

fn identity(value: &Value) -> String {
    value.to_json().to_string()
}

fn distinct(given: Arguments) -> HclResult<Value> {
    let mut seen = HashSet::new();
    let items = given.items(0)?.iter();
    Ok(items
        .filter(|item| seen.insert(identity(item)))
        .cloned()
        .collect())
}

fn element(given: Arguments) -> HclResult<Value> {
    let items = given.items(0)?;
    let index = given
        .get(1)?
        .whole_number()?
        .checked_rem_euclid(items.len() as i64);
    Ok(items[index.ok_or(given.refusal())? as usize].clone())
}

fn flatten(given: Arguments) -> HclResult<Value> {
    let mut flat = Vec::new();
    let mut waiting: Vec<&Value> = given.items(0)?.iter().rev().collect();

    while let Some(next) = waiting.pop() {
        match next.items() {
            Some(items) => waiting.extend(items.iter().rev()),
            None if matches!(next.data, HclData::Unknown(_)) => return given.unknown(),
            None => flat.push(next.clone()),
        }
    }
    Ok(flat.into_iter().collect())
}

fn length(given: Arguments) -> HclResult<Value> {
    match &given.get(0)?.data {
        HclData::Text(text, _) if text.is_ascii() => Ok(text.len().into()),
        HclData::Text(..) => given.unknown(),
        HclData::List(items) | HclData::Set(items) => Ok(items.len().into()),
        HclData::Map(entries) => Ok(entries.len().into()),
        _ => Err(given.refusal()),
    }
}

/// A default stands only where the map is known to lack the key.
fn lookup(given: Arguments) -> HclResult<Value> {
    let (map, key) = (given.get(0)?, given.get(1)?);
    if map.is_unknown() || key.is_unknown() {
        return given.unknown();
    }
    given.entries(0)?;

    references::element(map, key).or_else(|_| given.get(2).cloned())
}

fn merge(given: Arguments) -> HclResult<Value> {
    let mut merged = Entries::new();

    for map in given.all.iter().filter(|map| !map.is_null()) {
        merged.extend(map.entries().ok_or(given.refusal())?.clone());
    }
    Ok(merged.into())
}

/// The members of the first set that are in each of the others, or that are in none.
fn members_if(given: Arguments, is_in_others: bool) -> HclResult<Value> {
    let mut members = given.items(0)?.to_vec();

    for other in &given.lists()?[1..] {
        let other: HashSet<_> = other.iter().map(identity).collect();
        members.retain(|member| other.contains(&identity(member)) == is_in_others);
    }
    Ok(Value::set(members))
}

fn product(given: Arguments) -> HclResult<Value> {
    let mut rows: Vec<Vec<Value>> = vec![Vec::new()];

    for list in given.lists()? {
        check_size(
            rows.len().saturating_mul(list.len()),
            size_of_val(given.all),
        )?;
        let longer = |row: Vec<Value>| {
            list.iter()
                .map(move |item| [&row[..], std::slice::from_ref(item)].concat())
        };
        rows = rows.into_iter().flat_map(longer).collect();
    }

    let rows = rows.into_iter().map(Value::from_iter);
    if given
        .all
        .iter()
        .any(|one| matches!(one.data, HclData::Set(_)))
    {
        return Ok(Value::set(rows.collect()));
    }
    Ok(rows.collect())
}

fn sort(given: Arguments) -> HclResult<Value> {
    let mut texts: Vec<_> = given
        .items(0)?
        .iter()
        .map(Value::text)
        .collect::<HclResult<_>>()?;
    texts.sort();
    Ok(texts
        .iter()
        .map(|text| Value::from(text.as_ref()))
        .collect())
}

fn zip(given: Arguments) -> HclResult<Value> {
    let (keys, values) = (given.items(0)?, given.items(1)?);
    if !given.get(0)?.is_known() {
        return given.unknown();
    }
    if keys.len() != values.len() {
        return Err(given.refusal());
    }

    let pairs = keys.iter().zip(values);
    let entries = pairs.map(|(key, value)| Ok((key.text()?.into(), value.clone())));
    Ok(entries.collect::<HclResult<Entries>>()?.into())
}
