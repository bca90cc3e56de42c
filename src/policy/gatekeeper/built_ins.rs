//! Rego's built-in functions. regorus looks at its clock only between calls, and never at its
//! memory, so each call pays for its values from the policy's budget.

use std::sync::LazyLock;

use regex::Regex;
use regorus::unstable::{BUILTINS, Expr, Parser, Ref};
use regorus::{Engine, LimitError, Source, Value};

use super::as_in_go::{self, Call};
use crate::expressions::budget::{self, Overrun, Tree};

/// These make nothing, and are often given a whole request.
const FREE: &[&str] = &[
    "count",
    "is_array",
    "is_boolean",
    "is_null",
    "is_number",
    "is_object",
    "is_set",
    "is_string",
    "object.get",
    "type_name",
];

pub(super) fn add_to(engine: &mut Engine) -> Option<()> {
    add_retired_built_ins(engine);

    // A built-in wants its arguments' syntax, but only to say where an error is.
    let source = Source::from_contents("argument.rego".into(), "argument".into()).ok()?;
    let syntax: Ref<Expr> = Ref::new(Parser::new(&source).ok()?.parse_expr().ok()?);

    // An extension hides the built-in of the same name.
    for (&name, &(built_in, arity)) in BUILTINS.iter() {
        if FREE.contains(&name) {
            continue;
        }

        let syntax = syntax.clone();
        let metered = move |arguments: Vec<Value>| {
            pay_for(name, &arguments).map_err(out_of_steps)?;

            let arguments = match as_in_go::prepare(name, arguments) {
                Call::Settled(result) => return Ok(result),
                Call::Delegated(arguments) => arguments,
                Call::MayDiffer => return Err(out_of_reach().into()),
            };

            let parameters = vec![syntax.clone(); arguments.len()];
            let result = match built_in(syntax.span(), &parameters, &arguments, false) {
                Ok(result) => result,
                // Undefined would turn a `not` around the call into a violation. regorus does not
                // export the type of its error for deep nesting.
                Err(error)
                    if error.is::<LimitError>() || error.to_string().contains("nesting limit") =>
                {
                    return Err(error);
                }
                Err(_) => Value::Undefined,
            };
            budget::spend_on(&result).map_err(out_of_steps)?;
            Ok(result)
        };
        engine
            .add_extension(name.into(), arity, Box::new(metered))
            .ok()?;
    }
    Some(())
}

fn out_of_steps(_: Overrun) -> LimitError {
    out_of_reach()
}

/// This kind of error ends the evaluation, wherever it arises.
fn out_of_reach() -> LimitError {
    LimitError::MemoryLimitExceeded { usage: 0, limit: 0 }
}

/// A function goes through its arguments. Those that can make far more pay for that too.
fn pay_for(name: &str, arguments: &[Value]) -> Result<(), Overrun> {
    use Value::{Array, Number, Object, Set, String as Text};
    let product = |one: usize, other: usize| budget::spend_on_bytes(one.saturating_mul(other));
    let number = |value: &Value| value.as_i64().map_err(|_| budget::exhaust());
    let distance = |from, to| Ok(number(from)?.abs_diff(number(to)?) as usize);
    arguments.iter().try_for_each(budget::spend_on)?;

    match (name, arguments) {
        ("numbers.range", [from @ Number(_), to @ Number(_)]) => budget::spend(distance(from, to)?),
        ("numbers.range_step", [from @ Number(_), to @ Number(_), step @ Number(_)]) => {
            budget::spend(distance(from, to)? / number(step)?.max(1) as usize)
        }
        ("bits.lsh", [_, bits @ Number(_)]) => budget::spend(number(bits)?.max(0) as usize),
        ("concat", [Text(glue), Array(items)]) => product(glue.len(), items.len()),
        ("concat", [Text(glue), Set(items)]) => product(glue.len(), items.len()),
        ("replace", [Text(text), Text(old), Text(new)]) => {
            budget::spend_on_replacing(text, old, new)
        }
        ("regex.replace", [Text(text), _, Text(new)]) => product(text.len() + 1, new.len()),
        // Each replacement is made in the result of the one before.
        ("strings.replace_n", [Object(pairs), Text(text)]) => {
            let mut text = text.to_string();
            for pair in pairs.iter_sorted() {
                if let (Text(old), Text(new)) = pair {
                    budget::spend_on_bytes(text.len())?;
                    budget::spend_on_replacing(&text, old, new)?;
                    text = text.replace(&**old, new);
                }
            }
            Ok(())
        }
        ("sprintf", [Text(format), values]) => {
            budget::spend_on_bytes(padding(format))?;
            // A verb such as `%[1]s` can print a value again.
            format
                .matches('[')
                .try_for_each(|_| budget::spend_on(values))
        }
        ("split", [Text(text), Text(mark)]) => budget::spend(text.matches(&**mark).count()),
        ("regex.split" | "regex.find_n", [_, Text(text), ..])
        | ("indexof_n" | "json.unmarshal" | "json.is_valid", [Text(text), ..]) => {
            budget::spend(text.len() / 2)
        }
        // Each alias can repeat all the rest.
        ("yaml.unmarshal" | "yaml.is_valid", [Text(text)]) => {
            budget::spend((text.len() / 2).saturating_mul(1 + text.matches('*').count()))
        }
        _ => Ok(()),
    }
}

/// The sum of the widths in a format, such as the 10 of `%10s`.
fn padding(format: &str) -> usize {
    static WIDTH: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"%[-+# ]*([0-9]*)\.?([0-9]*)").ok());

    let verbs = WIDTH.iter().flat_map(|width| width.captures_iter(format));
    verbs
        .flat_map(|verb| verb.extract::<2>().1)
        .map(|digits| digits.parse().unwrap_or(0))
        .fold(0, usize::saturating_add)
}

impl Tree for Value {
    fn own_bytes(&self) -> usize {
        match self {
            Self::String(text) => text.len(),
            _ => 0,
        }
    }

    fn try_each_child(
        &self,
        mut visit: impl FnMut(&Self) -> Result<(), Overrun>,
    ) -> Result<(), Overrun> {
        match self {
            Self::Array(items) => items.iter().try_for_each(visit),
            Self::Set(items) => items.iter().try_for_each(visit),
            Self::Object(entries) => entries.iter().try_for_each(|(key, value)| {
                visit(key)?;
                visit(value)
            }),
            _ => Ok(()),
        }
    }
}

/// Version 0 of Rego still has these.
fn add_retired_built_ins(engine: &mut Engine) {
    let flags = |list: &Value| {
        let is_true = |flag: &Value| matches!(flag, Value::Bool(true));
        match list {
            Value::Array(items) => items.iter().map(is_true).collect(),
            Value::Set(items) => items.iter().map(is_true).collect(),
            _ => Vec::new(),
        }
    };

    _ = engine.add_extension(
        "any".into(),
        1,
        Box::new(move |arguments: Vec<Value>| Ok(flags(&arguments[0]).contains(&true).into())),
    );
    _ = engine.add_extension(
        "all".into(),
        1,
        Box::new(move |arguments: Vec<Value>| Ok((!flags(&arguments[0]).contains(&false)).into())),
    );
    _ = engine.add_extension(
        "re_match".into(),
        2,
        Box::new(|arguments| match as_in_go::prepare("re_match", arguments) {
            Call::Settled(result) => Ok(result),
            Call::Delegated(_) => Ok(Value::Undefined),
            Call::MayDiffer => Err(out_of_reach().into()),
        }),
    );
}
