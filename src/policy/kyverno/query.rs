//! Evaluates JMESPath, and pays for the work from the policy's budget.
//!
//! The `jmespath` crate has no limits of its own, so each expression is rewritten to pass what it
//! makes through a function that counts it.

use std::sync::{Arc, LazyLock};

use jmespath::ast::Ast;
use jmespath::{Context, ErrorReason, JmespathError, Rcvar, Runtime, Variable};
use serde_json::Value;

use super::functions;
use crate::expressions::budget::{self, Overrun, Tree};
use crate::expressions::{Fault, Memo};
use crate::limits;

/// Each level costs the parser some stack.
const MOST_BRACKETS: usize = 200;

/// These two give their argument back, and no expression can spell their names. The first pays for
/// all of the argument, and the second for its own items.
const PAY_FOR_ALL: &str = "#all";
const PAY_FOR_ITEMS: &str = "#items";

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let mut runtime = functions::runtime();
    add_toll(&mut runtime, PAY_FOR_ALL, budget::spend_on);
    add_toll(&mut runtime, PAY_FOR_ITEMS, |value| {
        budget::spend(1 + value.as_array().map_or(0, Vec::len))
    });
    runtime
});

fn add_toll(runtime: &mut Runtime, name: &str, pay: fn(&Variable) -> Result<(), Overrun>) {
    let toll = move |arguments: &[Rcvar], context: &mut Context| match arguments {
        [value] if pay(value).is_ok() => Ok(Rcvar::clone(value)),
        _ => Err(JmespathError::from_ctx(
            context,
            ErrorReason::Parse("out of steps".into()),
        )),
    };
    runtime.register_function(name, Box::new(toll));
}

struct Query {
    metered: Ast,
    is_plain_path: bool,
}

pub(super) fn search(expression: &str, root: &Rcvar) -> Result<Value, Fault> {
    let unknown = || {
        Fault::needs(format!(
            "`{}`, which rolllint cannot evaluate",
            expression.trim()
        ))
    };

    // A variable can build a new expression each time, whose tree is far larger than its text.
    budget::spend(expression.len() / 2)?;
    let query = compiled(expression);
    let query = Option::as_ref(&query).ok_or_else(unknown)?;

    let mut context = Context::new(expression, &RUNTIME);
    let found = jmespath::interpret(root, &query.metered, &mut context).map_err(|_| unknown())?;
    budget::spend_on(&*found)?;

    serde_json::to_value(&*found)
        .map(whole_numbers)
        .map_err(|_| unknown())
}

/// Whether an expression only names fields, as `a.b.c` does.
pub(super) fn is_plain_path(expression: &str) -> bool {
    Option::as_ref(&compiled(expression)).is_some_and(|query| query.is_plain_path)
}

fn only_names_fields(tree: &Ast) -> bool {
    match tree {
        Ast::Field { .. } => true,
        Ast::Subexpr { lhs, rhs, .. } => only_names_fields(lhs) && only_names_fields(rhs),
        _ => false,
    }
}

fn compiled(expression: &str) -> Arc<Option<Query>> {
    static QUERIES: Memo<Option<Query>> = Memo::new();

    QUERIES.get(expression, || {
        let operators = expression.matches(['.', '|', '&', '*', '=', '<', '>']);
        if expression.len() > limits::POLICY_EXPRESSION_BYTES
            || expression.matches(['(', '[', '{', '!']).count() > MOST_BRACKETS
            || operators.count() > limits::NESTING
        {
            return None;
        }

        let mut tree = jmespath::parse(expression.trim()).ok()?;
        let is_plain_path = only_names_fields(&tree);
        meter(&mut tree);
        Some(Query {
            metered: tree,
            is_plain_path,
        })
    })
}

/// Each node pays for the items that it gives. What is compared, flattened or given to a function
/// is paid for in full, since `[@, @]` doubles a value without copying it.
fn meter(tree: &mut Ast) {
    match tree {
        Ast::Comparison { lhs, rhs, .. } => {
            meter_in_full(lhs);
            meter_in_full(rhs);
        }
        Ast::Function { args, .. } => args.iter_mut().for_each(meter_in_full),
        Ast::Flatten { node, .. } => meter_in_full(node),
        Ast::Expref { ast, .. } => {
            meter_in_full(ast);
            pass_through(PAY_FOR_ALL, tree);
        }
        Ast::Subexpr { lhs, rhs, .. }
        | Ast::Or { lhs, rhs, .. }
        | Ast::And { lhs, rhs, .. }
        | Ast::Projection { lhs, rhs, .. }
        | Ast::Condition {
            predicate: lhs,
            then: rhs,
            ..
        } => {
            meter(lhs);
            meter(rhs);
        }
        Ast::Not { node, .. } | Ast::ObjectValues { node, .. } => meter(node),
        Ast::MultiList { elements, .. } => elements.iter_mut().for_each(meter),
        // Its keys are copied each time.
        Ast::MultiHash { elements, .. } => {
            elements.iter_mut().for_each(|pair| meter(&mut pair.value));
            pass_through(PAY_FOR_ALL, tree);
        }
        Ast::Field { .. }
        | Ast::Identity { .. }
        | Ast::Index { .. }
        | Ast::Literal { .. }
        | Ast::Slice { .. } => {}
    }
    pass_through(PAY_FOR_ITEMS, tree);
}

fn meter_in_full(tree: &mut Ast) {
    meter(tree);
    pass_through(PAY_FOR_ALL, tree);
}

fn pass_through(function: &str, tree: &mut Ast) {
    let inner = std::mem::replace(tree, Ast::Identity { offset: 0 });
    *tree = Ast::Function {
        offset: 0,
        name: function.into(),
        args: vec![inner],
    };
}

impl Tree for Variable {
    fn own_bytes(&self) -> usize {
        match self {
            Self::String(text) => text.len(),
            Self::Object(entries) => entries.keys().map(String::len).sum(),
            // Such a reference is a copy of a part of the expression.
            Self::Expref(tree) => format!("{tree:?}").len(),
            _ => 0,
        }
    }

    fn try_each_child(
        &self,
        mut visit: impl FnMut(&Self) -> Result<(), Overrun>,
    ) -> Result<(), Overrun> {
        match self {
            Self::Array(items) => items.iter().try_for_each(|item| visit(item)),
            Self::Object(entries) => entries.values().try_for_each(|value| visit(value)),
            _ => Ok(()),
        }
    }
}

/// JMESPath has only doubles, and Go prints a whole one without its fraction.
fn whole_numbers(value: Value) -> Value {
    match value.as_f64() {
        Some(number) if value.is_f64() && number.fract() == 0.0 => (number as i64).into(),
        _ => value,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn search_within_limit(expression: &str) -> Result<Result<Value, Fault>, Overrun> {
        let root = Rcvar::new(Variable::from_json(r#"{"a": [{"n": 2}, {"n": 1}]}"#).unwrap());
        budget::within(limits::POLICY_STEPS, || search(expression, &root))
    }

    #[test]
    fn counting_leaves_results_as_they_are() {
        assert_eq!(
            search_within_limit("sort_by(a[?n > `0`], &n)[].to_string(n) | {b: join('-', @)}"),
            Ok(Ok(serde_json::json!({"b": "1-2"})))
        );
    }

    #[test]
    fn work_and_growth_have_a_limit() {
        let long_text = format!("'ab'{}", " | join('', [@, @])".repeat(16));

        for expression in [
            format!("a{}", " | [@, @]".repeat(40)),
            format!("a{} | @ == @", " | {l: @, r: @}".repeat(40)),
            format!("length(a{})", " | [@, @][]".repeat(40)),
            format!("a{} | {}", " | [@, @]".repeat(40), "[*]".repeat(40)),
            format!("'ab'{}", " | to_string([@, @])".repeat(40)),
            format!("{long_text} | replace_all(@, '', @)"),
            format!("{long_text} | regex_replace_all('a', @, @)"),
            format!("{long_text} | join(@, split(@, 'a'))"),
            format!("{long_text} | trim(@, join('', [to_upper(@), @]))"),
        ] {
            let result = search_within_limit(&expression);
            assert_eq!(result, Err(Overrun), "{expression}");
        }
    }
}
