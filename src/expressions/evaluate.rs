//! Walks an expression's tree.

use std::sync::Arc;

use cel::common::ast::{
    CallExpr, ComprehensionExpr, EntryExpr, Expr, IdedEntryExpr, IdedExpr, LiteralValue, SelectExpr,
};

use super::data::Data;
use super::fault::{Fault, mismatch};
use super::memo::Memo;
use super::{budget, convert, library, operators, syntax};
use crate::limits;

/// These stand before a function's name, and are no values.
const NAMESPACES: &[&str] = &["sets", "optional", "jsonpatch"];

type Evaluated = Result<Data, Fault>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// It is the API server's.
    Policy,
    /// A field that is null can still be read, as in `rollout.worstSeconds == null`, and a timestamp
    /// keeps the offset that it is written with.
    CustomRule,
}

/// The names that expressions may use. Their work is paid for from the thread's `budget`.
pub struct CelScope<'s> {
    /// Later ones hide earlier ones.
    names: Vec<(Arc<str>, Data)>,
    /// A policy's `variables`, each with its expression, and its value once that is asked for.
    variables: Vec<(&'s str, &'s str, Option<Evaluated>)>,
    dialect: Dialect,
    /// How many evaluations are under way, each inside the one before.
    depth: usize,
}

impl<'s> CelScope<'s> {
    pub fn new(dialect: Dialect, names: impl IntoIterator<Item = (&'s str, Data)>) -> Self {
        Self {
            names: names
                .into_iter()
                .map(|(name, value)| (name.into(), value))
                .collect(),
            variables: Vec::new(),
            dialect,
            depth: 0,
        }
    }

    pub fn add_variable(&mut self, name: &'s str, expression: &'s str) {
        self.variables.push((name, expression, None));
    }

    pub fn evaluate(&mut self, text: &str) -> Evaluated {
        static TREES: Memo<Option<IdedExpr>> = Memo::new();

        let tree = TREES.get(text, || {
            syntax::parse(text, limits::POLICY_EXPRESSION_BYTES).ok()
        });
        let Some(tree) = &*tree else {
            return Err(Fault::needs("an expression that rolllint cannot parse"));
        };

        // Whoever asked may print or copy the value.
        let value = self.value_of(tree)?;
        budget::spend_on(&value)?;
        Ok(value)
    }

    pub fn holds(&mut self, text: &str) -> Result<bool, Fault> {
        match self.evaluate(text)? {
            Data::Bool(holds) => Ok(holds),
            _ => Err(mismatch("a condition")),
        }
    }

    fn value_of(&mut self, tree: &IdedExpr) -> Evaluated {
        budget::spend(1)?;

        // The parser bounds one expression's depth, but variables can use each other.
        if self.depth == limits::NESTING {
            return Err(budget::exhaust().into());
        }
        self.depth += 1;
        let value = self.value_of_node(&tree.expr);
        self.depth -= 1;
        value
    }

    fn value_of_node(&mut self, node: &Expr) -> Evaluated {
        match node {
            Expr::Literal(literal) => {
                let value = constant(literal);
                budget::spend(value.size())?;
                Ok(value)
            }
            Expr::Ident(name) => self
                .named(name)
                .or_else(|| convert::type_named(name))
                .ok_or_else(|| Fault::needs(format!("`{name}`, which only the cluster has")))?
                .known(),
            Expr::Select(select) => self.select(select),
            Expr::Call(call) => self.call(call),
            Expr::Comprehension(comprehension) => self.fold(comprehension),
            Expr::Map(map) => self.entries(&map.entries),
            Expr::Struct(object) => self.entries(&object.entries),
            Expr::List(list) => {
                let mut items = Vec::new();
                for (index, element) in list.elements.iter().enumerate() {
                    items.extend(unwrapped(
                        self.value_of(element)?,
                        list.optional_indices.contains(&index),
                    ));
                }
                Ok(Data::List(items.into()))
            }
            Expr::Unspecified => Err(mismatch("this expression")),
        }
    }

    fn named(&self, name: &str) -> Option<Data> {
        self.names
            .iter()
            .rfind(|(own, _)| **own == *name)
            .map(|(_, value)| value.clone())
    }

    fn select(
        &mut self,
        SelectExpr {
            operand,
            field,
            test,
        }: &SelectExpr,
    ) -> Evaluated {
        if matches!(&operand.expr, Expr::Ident(name) if name == "variables" && self.named(name).is_none())
        {
            let value = self.variable(field)?;
            return Ok(if *test { Data::Bool(true) } else { value });
        }

        // Kubernetes escapes the names of fields that are keywords.
        let name = match field
            .strip_prefix("__")
            .and_then(|name| name.strip_suffix("__"))
        {
            Some(keyword) if self.dialect == Dialect::Policy => keyword,
            _ => field,
        };
        let whole = self.value_of(operand)?;
        let found = match &whole {
            Data::Optional(Some(inner)) => inner.field(name)?,
            Data::Optional(None) => None,
            _ => whole.field(name)?,
        };

        match found {
            found if *test => Ok(Data::Bool(found.is_some())),
            found if matches!(whole, Data::Optional(_)) => Ok(Data::optional(found)),
            Some(found) => Ok(found),
            None if self.reads_null(&whole, &name.into()) => Ok(Data::Null),
            None => Err(Fault::Error(format!("no such key: {name}"))),
        }
    }

    fn reads_null(&self, whole: &Data, key: &Data) -> bool {
        self.dialect == Dialect::CustomRule && whole.has_null_at(key)
    }

    fn variable(&mut self, name: &str) -> Evaluated {
        let undefined = || {
            Fault::needs(format!(
                "the variable {name}, which is not defined before its use"
            ))
        };
        let position = self
            .variables
            .iter()
            .rposition(|(own, ..)| *own == name)
            .ok_or_else(undefined)?;
        if let Some(known) = &self.variables[position].2 {
            return known.clone();
        }

        // This is what it gets if it asks for itself.
        self.variables[position].2 = Some(Err(undefined()));
        let value = self.evaluate(self.variables[position].1);
        self.variables[position].2 = Some(value.clone());
        value
    }

    fn call(
        &mut self,
        CallExpr {
            func_name: name,
            target,
            args,
        }: &CallExpr,
    ) -> Evaluated {
        match (name.as_str(), args.as_slice()) {
            ("_&&_", [one, other]) => return self.either(one, other, false),
            ("_||_", [one, other]) => return self.either(one, other, true),
            ("@not_strictly_false", [inner]) => {
                return Ok(Data::Bool(!is(&self.value_of(inner), false)));
            }
            ("_?_:_", [condition, then, otherwise]) => {
                let Data::Bool(holds) = self.value_of(condition)? else {
                    return Err(mismatch("?:"));
                };
                return self.value_of(if holds { then } else { otherwise });
            }
            _ => {}
        }

        let mut qualified = None;
        let mut arguments = Vec::with_capacity(args.len() + 1);
        match target.as_deref() {
            Some(IdedExpr {
                expr: Expr::Ident(space),
                ..
            }) if NAMESPACES.contains(&space.as_str()) && self.named(space).is_none() => {
                qualified = Some(format!("{space}.{name}"))
            }
            Some(receiver) => arguments.push(self.value_of(receiver)?),
            None => {}
        }

        // The default is not evaluated unless it is needed.
        if name == "orValue"
            && let [Data::Optional(Some(inner))] = arguments.as_slice()
        {
            return Ok(Data::clone(inner));
        }
        for argument in args {
            arguments.push(self.value_of(argument)?);
        }

        match (name.as_str(), arguments.as_slice()) {
            ("_[_]", [whole, key]) if self.reads_null(whole, key) => Ok(Data::Null),
            _ if !name.starts_with(char::is_alphabetic) => operators::apply(name, &arguments),
            _ => match library::call(qualified.as_ref().unwrap_or(name), &arguments)? {
                Data::Timestamp(moment) if self.dialect == Dialect::Policy => {
                    Ok(Data::Timestamp(moment.to_utc().fixed_offset()))
                }
                result => Ok(result),
            },
        }
    }

    /// An operand that is `decisive` settles it, even if the other fails.
    fn either(&mut self, one: &IdedExpr, other: &IdedExpr, decisive: bool) -> Evaluated {
        let first = self.value_of(one);
        if is(&first, decisive) {
            return first;
        }

        match (first, self.value_of(other)) {
            (_, second) if is(&second, decisive) => second,
            (Ok(Data::Bool(_)), Ok(Data::Bool(_))) => Ok(Data::Bool(!decisive)),
            (Err(unknown @ Fault::Unknown(_)), _) | (_, Err(unknown @ Fault::Unknown(_))) => {
                Err(unknown)
            }
            (Err(error), _) | (_, Err(error)) => Err(error),
            _ => Err(mismatch("a condition")),
        }
    }

    /// The parser turns `all`, `exists`, `map` and `filter` into this one form.
    fn fold(&mut self, comprehension: &ComprehensionExpr) -> Evaluated {
        let items = match self.value_of(&comprehension.iter_range)? {
            Data::List(items) => items,
            Data::Map(fields) => {
                budget::spend(fields.entries.len())?;
                fields.entries.iter().map(|(key, _)| key.clone()).collect()
            }
            _ => return Err(mismatch("a macro")),
        };
        let initial = self.value_of(&comprehension.accu_init)?;

        let slot = self.names.len();
        self.names.extend([
            (comprehension.accu_var.as_str().into(), initial),
            (comprehension.iter_var.as_str().into(), Data::Null),
        ]);
        let result = self.fold_items(comprehension, &items, slot);
        self.names.truncate(slot);
        result
    }

    fn fold_items(
        &mut self,
        comprehension: &ComprehensionExpr,
        items: &[Data],
        slot: usize,
    ) -> Evaluated {
        let mut fault = None;
        // `map` and `filter` add to a list at each step. It is kept here, where that needs no copy.
        let mut gathered = Vec::new();

        for item in items {
            self.names[slot + 1].1 = item.clone();
            match self.value_of(&comprehension.loop_step) {
                Ok(Data::List(added)) => gathered.extend(added.iter().cloned()),
                Ok(value) => self.names[slot].1 = value,
                Err(new) => {
                    fault = fault
                        .filter(|known| matches!(known, Fault::Unknown(_)))
                        .or(Some(new))
                }
            }

            // `all` and `exists` stop once they are settled, and then no failure of another item
            // counts.
            if matches!(self.value_of(&comprehension.loop_cond)?, Data::Bool(false)) {
                return self.value_of(&comprehension.result);
            }
        }

        if !gathered.is_empty() {
            self.names[slot].1 = Data::List(gathered.into());
        }
        fault.map_or_else(|| self.value_of(&comprehension.result), Err)
    }

    /// An object of a named type is a map like any other.
    fn entries(&mut self, written: &[IdedEntryExpr]) -> Evaluated {
        let mut entries = Vec::new();

        for entry in written {
            let (key, value, is_optional) = match &entry.expr {
                EntryExpr::StructField(field) => {
                    (field.field.as_str().into(), &field.value, field.optional)
                }
                EntryExpr::MapEntry(entry) => {
                    (self.value_of(&entry.key)?, &entry.value, entry.optional)
                }
            };
            if !matches!(
                key,
                Data::Text(_) | Data::Int(_) | Data::Uint(_) | Data::Bool(_)
            ) {
                return Err(mismatch("a map's key"));
            }
            entries.extend(unwrapped(self.value_of(value)?, is_optional).map(|value| (key, value)));
        }
        Ok(Data::of_entries(entries))
    }
}

fn is(value: &Evaluated, expected: bool) -> bool {
    matches!(value, Ok(Data::Bool(found)) if *found == expected)
}

fn unwrapped(value: Data, is_optional: bool) -> Option<Data> {
    match value {
        Data::Optional(inner) if is_optional => inner.map(|inner| Data::clone(&inner)),
        value => Some(value),
    }
}

fn constant(literal: &LiteralValue) -> Data {
    match literal {
        LiteralValue::Null => Data::Null,
        LiteralValue::Boolean(value) => Data::Bool(*value.inner()),
        LiteralValue::Int(value) => Data::Int(*value.inner()),
        LiteralValue::UInt(value) => Data::Uint(*value.inner()),
        LiteralValue::Double(value) => Data::Double(*value.inner()),
        LiteralValue::String(text) => text.inner().into(),
        LiteralValue::Bytes(bytes) => Data::Bytes(bytes.inner().into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holds(text: &str) -> Result<bool, Fault> {
        let object = Data::of(&serde_json::json!({"list": [{"a": 1}, {}], "none": null}));
        let mut scope = CelScope::new(
            Dialect::Policy,
            [("object", object), ("user", Data::Unknown("the user"))],
        );
        scope.add_variable("broken", "object.absent");
        scope.holds(text)
    }

    #[test]
    fn the_libraries_agree_with_their_documentation() {
        for text in [
            "quantity('1Gi').isGreaterThan(quantity('1000M')) && \
             quantity('500m').add(1).compareTo(quantity('1.5')) == 0",
            "[3, 1].sum() == 4 && [3, 1].min() == 1 && !['b', 'a'].isSorted() && \
             sets.contains([1, 2], [2])",
            "'a1b22'.findAll('[0-9]+') == ['1', '22'] && 'a/b'.split('/').join('-').upperAscii() \
             == 'A-B'",
            "object.?absent.deep.orValue(2) == 2 && !has(object.none) && object.list.filter(i, \
             has(i.a)).size() == 1",
            "Object{spec: Object.spec{a: 1}}.spec.a == 1",
        ] {
            assert_eq!(holds(text), Ok(true), "{text}");
        }
    }

    #[test]
    fn a_fault_counts_only_where_it_decides() {
        assert_eq!(holds("variables.broken || user == 'a' || true"), Ok(true));
        assert_eq!(holds("object.list.exists(i, i.a == 1)"), Ok(true));
        assert_eq!(
            holds("object.list.all(i, i.a == 1)"),
            Err(Fault::Error("no such key: a".into()))
        );
        assert_eq!(
            holds("variables.broken || user == 'a'"),
            Err(Fault::needs("the user"))
        );
        assert!(matches!(
            holds("url('a').getHost() == ''"),
            Err(Fault::Unknown(_))
        ));
    }

    #[test]
    fn a_policy_cannot_read_a_null_field_and_tells_the_time_in_utc() {
        assert_eq!(
            holds("object.none == null"),
            Err(Fault::Error("no such key: none".into()))
        );
        assert_eq!(
            holds("timestamp('2024-01-01T10:00:00+02:00').getHours() == 8"),
            Ok(true)
        );
    }

    #[test]
    fn work_and_growth_have_a_limit() {
        let grown = |start: &str, step: &str, times: usize| {
            format!("[{start}]{}", format!(".map(x, {step})").repeat(times))
        };
        let long_text = grown("'ab'", "x + x", 16);
        let long_list = grown("[1]", "x + x", 15);
        let shared = grown("1", "[x, x]", 40);

        for text in [
            "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9].all(a, ".repeat(8) + "true" + &")".repeat(8),
            grown("'ab'", "x + x", 40) + ".size() == 1 || true",
            grown("[1]", "x + x", 40) + ".size() == 1",
            shared.clone(),
            format!("{shared} == {shared}"),
            format!("{long_text}.all(x, x.replace('', x) != '')"),
            format!("{long_text}.all(x, x.split('a').join(x) != '')"),
            format!("{long_list}.all(x, x.map(i, x).flatten() != [])"),
            format!("{long_list}.all(x, sets.intersects(x, x.map(i, 2)))"),
        ] {
            let result = budget::within(limits::POLICY_STEPS, || holds(&text));
            assert_eq!(result, Err(budget::Overrun), "{text}");
        }

        let linear = format!("{long_list}.all(x, x.map(i, i + 1).size() == 32768)");
        let result = budget::within(limits::POLICY_STEPS, || holds(&linear));
        assert_eq!(result, Ok(Ok(true)));
    }
}
