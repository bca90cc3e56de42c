//! The functions on numbers, and the conversions between scalars.

use super::arguments::{Arguments, Function, Needs};
use crate::terraform::fault::HclResult;
use crate::terraform::value::Value;

pub(super) const FUNCTIONS: &[Function] = &[
    ("abs", Needs::All, |given| Ok(given.number(0)?.abs().into())),
    ("ceil", Needs::All, |given| {
        Ok(given.number(0)?.ceil().into())
    }),
    ("floor", Needs::All, |given| {
        Ok(given.number(0)?.floor().into())
    }),
    ("max", Needs::All, |given| {
        reduce(given, given.all, f64::max)
    }),
    ("min", Needs::All, |given| {
        reduce(given, given.all, f64::min)
    }),
    ("parseint", Needs::All, parse_int),
    ("pow", Needs::All, |given| {
        Ok(given.number(0)?.powf(given.number(1)?).into())
    }),
    ("range", Needs::All, range),
    ("sum", Needs::All, |given| {
        reduce(given, given.items(0)?, |sum, next| sum + next)
    }),
    ("tobool", Needs::Nothing, |given| {
        convert(given, |value| Ok(value.flag()?.into()))
    }),
    ("tonumber", Needs::Nothing, |given| {
        convert(given, |value| Ok(value.number()?.into()))
    }),
    ("tostring", Needs::Nothing, |given| {
        convert(given, |value| Ok(value.text()?.as_ref().into()))
    }),
    ("nonsensitive", Needs::Nothing, |given| {
        given.get(0).cloned()
    }),
];

fn reduce(given: Arguments, values: &[Value], combine: fn(f64, f64) -> f64) -> HclResult<Value> {
    let numbers: Vec<f64> = values.iter().map(Value::number).collect::<HclResult<_>>()?;
    let result = numbers.into_iter().reduce(combine);
    Ok(result.ok_or(given.refusal())?.into())
}

/// The result is still the literal that was written.
fn convert(given: Arguments, to: fn(&Value) -> HclResult<Value>) -> HclResult<Value> {
    match given.get(0)? {
        value if value.is_null() || value.is_unknown() => Ok(value.clone()),
        value => Ok(to(value)?.at(value.place.clone())),
    }
}

fn parse_int(given: Arguments) -> HclResult<Value> {
    let base = given.index(1)?;
    if !(2..=36).contains(&base) {
        return given.unknown();
    }

    let number = i128::from_str_radix(&given.text(0)?, base as u32).map_err(|_| given.refusal())?;
    Ok((number as f64).into())
}

fn range(given: Arguments) -> HclResult<Value> {
    const MOST_ITEMS: f64 = 1024.0;

    let (start, limit) = match given.all.len() {
        1 => (0.0, given.number(0)?),
        _ => (given.number(0)?, given.number(1)?),
    };
    let step = match given.all.get(2) {
        Some(step) => step.number()?,
        None if limit < start => -1.0,
        None => 1.0,
    };

    let count = ((limit - start) / step).ceil();
    if !(0.0..=MOST_ITEMS).contains(&count) {
        return Err(given.refusal());
    }
    Ok((0..count as usize)
        .map(|index| (start + step * index as f64).into())
        .collect())
}
