//! Evaluates expressions.

use std::sync::Arc;

use hcl_edit::expr::{
    BinaryOp, BinaryOperator, Conditional, Expression, ForExpr, Object, ObjectKey, UnaryOperator,
};

use super::fault::{HclFault, HclResult};
use super::place::HclPlace;
use super::scope::Scope;
use super::value::{Entries, HclData, Value};
use crate::limits;

impl Scope<'_, '_> {
    /// A value that is only handed on keeps the place where it was written.
    pub fn evaluate(&self, expression: &Expression) -> HclResult<Value> {
        let mut value = self.evaluator.nested(|| self.value_of(expression))?;

        let extent = value.extent;
        if extent.bytes > limits::TERRAFORM_VALUE_BYTES || extent.height > limits::TERRAFORM_DEPTH {
            return Err(HclFault::Limit("the size of one value"));
        }
        if value.place.is_none() {
            value.place = Some(self.place_of(expression));
        }
        Ok(value)
    }

    /// Terraform would stop at a fault here. rolllint may be the one that is wrong, so it goes on.
    pub fn evaluate_or_excuse(&self, expression: &Expression, name: &str) -> Value {
        self.evaluate(expression).unwrap_or_else(|fault| {
            self.evaluator
                .excuse(fault, self.place_of(expression), name)
        })
    }

    fn value_of(&self, expression: &Expression) -> HclResult<Value> {
        let literal = |value: Value| {
            let place = HclPlace::Literal(Arc::clone(self.source), self.span_of(expression));
            Ok(value.at(Some(place)))
        };

        match expression {
            Expression::Null(_) => Ok(Value::null()),
            Expression::Bool(flag) => literal((*flag.value()).into()),
            Expression::Number(number) => literal(number.as_f64().unwrap_or_default().into()),
            Expression::String(text) => literal(text.as_str().into()),
            Expression::Array(items) => items.iter().map(|item| self.evaluate(item)).collect(),
            Expression::Object(object) => self.object(object),
            Expression::StringTemplate(template) => self.quoted_template(template),
            Expression::HeredocTemplate(_) => self.heredoc(self.span_of(expression)),
            Expression::Parenthesis(inner) => self.evaluate(inner.inner()),
            Expression::Variable(name) => self.reference(name.as_str(), &[]),
            Expression::Traversal(traversal) => self.traversal(traversal),
            Expression::Conditional(conditional) => self.conditional(conditional),
            Expression::FuncCall(call) => self.call(call),
            Expression::UnaryOp(unary) => {
                let operand = self.evaluate(&unary.expr)?;
                match unary.operator.value() {
                    _ if operand.is_unknown() => Ok(Value::derived("not", &[operand])),
                    UnaryOperator::Neg => Ok((-operand.number()?).into()),
                    UnaryOperator::Not => Ok((!operand.flag()?).into()),
                }
            }
            Expression::BinaryOp(binary) => self.binary(binary),
            Expression::ForExpr(each) => self.for_expression(each),
        }
    }

    fn object(&self, object: &Object) -> HclResult<Value> {
        let mut entries = Entries::new();

        for (key, value) in object.iter() {
            let name = match key {
                ObjectKey::Ident(name) => name.as_str().into(),
                ObjectKey::Expression(expression) => match self.evaluate(expression)? {
                    key if key.is_unknown() => return Ok(self.derived_from(key, expression)),
                    key => key.text()?.into(),
                },
            };
            entries.insert(name, self.evaluate(value.expr())?);
        }
        Ok(entries.into())
    }

    /// The result of an expression that turns on an unknown value.
    pub fn derived_from(&self, unknown: Value, syntax: &impl hcl_edit::Span) -> Value {
        let written = self.source.text.get(self.span_of(syntax));

        // The same text gives another value in each instance and in each turn of a loop.
        let instance = self.evaluator.instance(self.instance);
        let bindings = std::iter::successors(self.bindings, |binding| binding.outer);
        let mut operands = vec![unknown, instance.prefix.as_str().into()];
        operands.push(self.repetition.suffix().into());
        operands.extend(
            bindings.map(|binding| binding.value.shown().unwrap_or_default().as_ref().into()),
        );

        Value::derived(written.unwrap_or_default(), &operands)
    }

    fn conditional(&self, conditional: &Conditional) -> HclResult<Value> {
        let condition = self.evaluate(&conditional.cond_expr)?;

        if condition.is_unknown() {
            Ok(self.derived_from(condition, conditional))
        } else if condition.flag()? {
            self.evaluate(&conditional.true_expr)
        } else {
            self.evaluate(&conditional.false_expr)
        }
    }

    fn binary(&self, binary: &BinaryOp) -> HclResult<Value> {
        let operator = *binary.operator.value();
        let left = self.evaluate(&binary.lhs_expr)?;

        // One side settles `&&` and `||`, whatever the other is.
        let settling = match operator {
            BinaryOperator::And => Some(false),
            BinaryOperator::Or => Some(true),
            _ => None,
        };
        if let Some(flag) = settling
            && left.flag() == Ok(flag)
        {
            return Ok(flag.into());
        }
        let right = self.evaluate(&binary.rhs_expr)?;
        if let Some(flag) = settling
            && right.flag() == Ok(flag)
        {
            return Ok(flag.into());
        }

        if let BinaryOperator::Eq | BinaryOperator::NotEq = operator {
            self.evaluator.spend_on(&left)?;
            if let Some(is_equal) = equality(&left, &right) {
                return Ok((is_equal == (operator == BinaryOperator::Eq)).into());
            }
        }
        if !left.is_known() || !right.is_known() {
            return Ok(Value::derived(operator.as_str(), &[left, right]));
        }
        match settling {
            Some(_) => Ok((left.flag()? && right.flag()?).into()),
            None => arithmetic(operator, left.number()?, right.number()?),
        }
    }

    /// The keys and values that a loop goes through. It is `None` if they are not known.
    pub fn elements(&self, collection: &Value) -> HclResult<Option<Vec<(Value, Value)>>> {
        let key_at = |key: Value, value: &Value| {
            let place = value.place.as_ref().map(HclPlace::as_expression);
            (key.at(place), value.clone())
        };

        let elements: Vec<_> = match &collection.data {
            HclData::Unknown(_) | HclData::Open(..) => return Ok(None),
            HclData::List(items) => {
                let items = items.iter().enumerate();
                items
                    .map(|(index, item)| key_at(index.into(), item))
                    .collect()
            }
            HclData::Set(members) => members
                .iter()
                .map(|one| (one.clone(), one.clone()))
                .collect(),
            HclData::Map(entries) => {
                let entries = entries.iter();
                entries
                    .map(|(key, value)| key_at((**key).into(), value))
                    .collect()
            }
            _ => return Err(HclFault::NotOfType("a list, a set or a map")),
        };
        self.evaluator.spend(elements.len())?;
        Ok(Some(elements))
    }

    fn for_expression(&self, each: &ForExpr) -> HclResult<Value> {
        let collection = self.evaluate(&each.intro.collection_expr)?;
        let Some(elements) = self.elements(&collection)? else {
            return Ok(self.derived_from(collection, each));
        };

        let mut items = Vec::new();
        let mut groups: std::collections::BTreeMap<Arc<str>, Vec<Value>> = Default::default();
        for (key, value) in elements {
            let key = self.bind(
                each.intro.key_var.as_ref().map_or("", |name| name.as_str()),
                key,
            );
            let with_key = self.with(&key);
            let value = with_key.bind(each.intro.value_var.as_str(), value);
            let inner = with_key.with(&value);

            if let Some(filter) = &each.cond {
                match inner.evaluate(&filter.expr)? {
                    wanted if wanted.is_unknown() => return Ok(self.derived_from(wanted, each)),
                    wanted if !wanted.flag()? => continue,
                    _ => {}
                }
            }

            let result = inner.evaluate(&each.value_expr)?;
            match each
                .key_expr
                .as_ref()
                .map(|key| inner.evaluate(key))
                .transpose()?
            {
                None => items.push(result),
                Some(key) if key.is_unknown() => return Ok(self.derived_from(key, each)),
                Some(key) => groups.entry(key.text()?.into()).or_default().push(result),
            }
        }

        if each.key_expr.is_none() {
            return Ok(items.into_iter().collect());
        }
        let mut entries = Entries::new();
        for (key, mut group) in groups {
            let value = match group.len() {
                _ if each.grouping => group.into_iter().collect(),
                1 => group.remove(0),
                _ => return Err(HclFault::NotOfType("a key of its own for each element")),
            };
            entries.insert(key, value);
        }
        Ok(entries.into())
    }
}

/// Gives `None` if it depends on what is not known.
fn equality(left: &Value, right: &Value) -> Option<bool> {
    let is_something = |value: &Value| !matches!(value.data, HclData::Unknown(_) | HclData::Null);

    if left.is_known() && right.is_known() {
        Some(left.equals(right))
    } else if (left.is_null() && is_something(right)) || (right.is_null() && is_something(left)) {
        Some(false)
    } else {
        None
    }
}

fn arithmetic(operator: BinaryOperator, left: f64, right: f64) -> HclResult<Value> {
    let number = match operator {
        BinaryOperator::Less => return Ok((left < right).into()),
        BinaryOperator::LessEq => return Ok((left <= right).into()),
        BinaryOperator::Greater => return Ok((left > right).into()),
        BinaryOperator::GreaterEq => return Ok((left >= right).into()),
        BinaryOperator::Plus => left + right,
        BinaryOperator::Minus => left - right,
        BinaryOperator::Mul => left * right,
        BinaryOperator::Div => left / right,
        _ => left % right,
    };
    if !number.is_finite() {
        return Ok(Value::derived(
            operator.as_str(),
            &[left.into(), right.into()],
        ));
    }

    // Terraform computes with 512 bits, so for it 0.1 + 0.2 is 0.3.
    if number.fract() == 0.0 {
        return Ok(number.into());
    }
    Ok(format!("{number:.14e}").parse().unwrap_or(number).into())
}
