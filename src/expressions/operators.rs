//! The operators that take all their operands.

use super::data::Data;
use super::fault::{Fault, mismatch};
use super::{budget, convert, time};

/// `name` is the parser's, such as `_+_`.
pub(super) fn apply(name: &str, operands: &[Data]) -> Result<Data, Fault> {
    use Data::{Bool, Double, Duration, Int, List, Map, Optional};

    Ok(match (name, operands) {
        ("!_", [Bool(value)]) => Bool(!value),
        ("-_", [value @ Int(_)]) => arithmetic("_-_", &Int(0), value)?,
        ("-_", [value @ Duration(_)]) => arithmetic("_-_", &Duration(0), value)?,
        ("-_", [value]) if let Some(amount) = value.amount() => Double(-amount),
        ("_==_", [one, other]) => Bool(one == other),
        ("_!=_", [one, other]) => Bool(one != other),
        ("_<_" | "_<=_" | "_>_" | "_>=_", [one, other]) => {
            budget::spend(one.size().min(other.size()))?;
            let order = one.order(other).ok_or_else(|| mismatch(name))?;
            Bool(if order.is_eq() {
                name.contains('=')
            } else {
                order.is_lt() == name.contains('<')
            })
        }
        ("@in", [item, List(items)]) => Bool(items.contains(item)),
        ("@in", [key, map @ Map(_)]) => Bool(map.get(key)?.is_some()),
        ("_[_]" | "_[?_]" | "_?._", [Optional(inner), key]) => Data::optional(
            inner
                .as_ref()
                .map(|inner| inner.get(key))
                .transpose()?
                .flatten(),
        ),
        ("_[?_]" | "_?._", [Data::Null, _]) => Optional(None),
        ("_[?_]" | "_?._", [whole, key]) => Data::optional(whole.get(key)?),
        ("_[_]", [whole, key]) => whole.get(key)?.ok_or_else(|| {
            let key = convert::printed(key).unwrap_or_default();
            Fault::Error(format!("no such key: {key}"))
        })?,
        (_, [one, other]) => arithmetic(name, one, other)?,
        _ => return Err(mismatch(name)),
    })
}

pub(super) fn arithmetic(name: &str, one: &Data, other: &Data) -> Result<Data, Fault> {
    use Data::{Bytes, Double, Duration, Int, List, Text, Timestamp, Uint};
    let out_of_range = || Fault::Error("integer overflow or division by zero".into());
    budget::spend(one.size() + other.size())?;

    Ok(match (name, one, other) {
        ("_+_", Text(one), Text(other)) => Text(format!("{one}{other}").into()),
        ("_+_", Bytes(one), Bytes(other)) => Bytes([&**one, &**other].concat().into()),
        ("_+_", List(one), List(other)) => List(one.iter().chain(other.iter()).cloned().collect()),
        (_, Int(one), Int(other)) => of_integers(name, (*one).into(), (*other).into())
            .map(Int)
            .ok_or_else(out_of_range)?,
        (_, Uint(one), Uint(other)) => of_integers(name, (*one).into(), (*other).into())
            .map(Uint)
            .ok_or_else(out_of_range)?,
        (_, Duration(_) | Timestamp(_), _) => time::arithmetic(name, one, other)?,
        _ => match (name, one.amount(), other.amount()) {
            ("_+_", Some(one), Some(other)) => Double(one + other),
            ("_-_", Some(one), Some(other)) => Double(one - other),
            ("_*_", Some(one), Some(other)) => Double(one * other),
            ("_/_", Some(one), Some(other)) => Double(one / other),
            _ => return Err(mismatch(name)),
        },
    })
}

fn of_integers<T: TryFrom<i128>>(name: &str, one: i128, other: i128) -> Option<T> {
    let result = match name {
        "_+_" => one.checked_add(other),
        "_-_" => one.checked_sub(other),
        "_*_" => one.checked_mul(other),
        "_/_" => one.checked_div(other),
        _ => one.checked_rem(other),
    };
    result?.try_into().ok()
}
