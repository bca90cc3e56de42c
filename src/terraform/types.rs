//! Converts a variable's value to its type constraint, which fills in the defaults of `optional()`.

use hcl_edit::expr::{Expression, FuncCall, ObjectKey};

use super::fault::{HclFault, HclResult};
use super::scope::Scope;
use super::value::{Entries, HclData, Value};

pub(super) fn convert(value: Value, constraint: &Expression, scope: &Scope) -> HclResult<Value> {
    if value.is_null() || value.is_unknown() {
        return Ok(value);
    }
    scope.evaluator.spend(1)?;

    let converted = match constraint {
        Expression::Parenthesis(inner) => return convert(value, inner.inner(), scope),
        Expression::Variable(name) => match (name.as_str(), &value.data) {
            ("string", HclData::Text(..)) => return Ok(value),
            ("string", _) => value.text()?.as_ref().into(),
            ("number", _) => value.number()?.into(),
            ("bool", _) => value.flag()?.into(),
            _ => return Ok(value),
        },
        Expression::FuncCall(call) => collection(&value, call, scope)?,
        _ => return Ok(value),
    };
    Ok(converted.at(value.place))
}

fn collection(value: &Value, constraint: &FuncCall, scope: &Scope) -> HclResult<Value> {
    let Some(inner) = constraint.args.get(0) else {
        return Ok(value.clone());
    };
    let items = || value.items().ok_or(HclFault::NotOfType("a list or a set"));
    let each = |item: &Value| convert(item.clone(), inner, scope);

    match (constraint.name.name.as_str(), &value.data, inner) {
        ("list", ..) => items()?.iter().map(each).collect(),
        ("set", ..) => Ok(Value::set(
            items()?.iter().map(each).collect::<HclResult<_>>()?,
        )),
        ("tuple", _, Expression::Array(types)) => {
            let pairs = items()?.iter().zip(types.iter());
            pairs
                .map(|(item, own)| convert(item.clone(), own, scope))
                .collect()
        }
        ("map" | "object", HclData::Open(..), _) => Ok(value.clone()),
        ("map", HclData::Map(entries), _) => {
            let entries = entries.iter();
            let entries = entries.map(|(key, item)| Ok((key.clone(), each(item)?)));
            Ok(entries.collect::<HclResult<Entries>>()?.into())
        }
        ("object", HclData::Map(given), Expression::Object(attributes)) => {
            let mut entries = Entries::new();
            for (key, own) in attributes.iter() {
                let name = match key {
                    ObjectKey::Ident(name) => name.as_str(),
                    ObjectKey::Expression(name) => name.as_str().unwrap_or_default(),
                };
                let converted = attribute(name, given.get(name), own.expr(), scope)?;
                entries.insert(name.into(), converted);
            }
            Ok(entries.into())
        }
        ("map" | "object", ..) => Err(HclFault::NotOfType("a map or an object")),
        _ => Ok(value.clone()),
    }
}

fn attribute(
    name: &str,
    given: Option<&Value>,
    constraint: &Expression,
    scope: &Scope,
) -> HclResult<Value> {
    let optional = constraint.as_func_call();
    let Some(optional) = optional.filter(|call| call.name.name.as_str() == "optional") else {
        let given = given.ok_or_else(|| HclFault::NoSuchElement(name.into()))?;
        return convert(given.clone(), constraint, scope);
    };

    let value = match (given, optional.args.get(1)) {
        (Some(given), _) if !given.is_null() => given.clone(),
        (_, Some(default)) => scope.evaluate(default)?,
        _ => Value::null(),
    };
    match optional.args.get(0) {
        Some(inner) => convert(value, inner, scope),
        None => Ok(value),
    }
}
