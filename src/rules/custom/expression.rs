//! A custom rule's CEL expression.

use std::fmt;

use super::variables::Variables;
use crate::expressions::{self, CelScope, CelSyntaxError, Data, Dialect, Fault, budget};
use crate::{limits, spelling};

/// CEL's parser lists these among the variables, though they only stand before a function's name.
const NAMESPACES: &[&str] = &["optional", "sets"];

pub(super) struct Expression {
    text: String,
    /// Whether it reads `pod` or `rollout`.
    pub needs_simulation: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Failure {
    Fault(Fault),
    NoCondition,
    Overrun,
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Fault(Fault::Error(error)) if error.starts_with("no such key") => write!(
                out,
                "the expression fails: {error}; guard fields that may be absent with has()"
            ),
            Self::Fault(Fault::Error(error)) => write!(out, "the expression fails: {error}"),
            Self::Fault(Fault::Unknown(need)) => write!(out, "the expression needs {need}"),
            Self::NoCondition => write!(out, "the expression is not true or false"),
            Self::Overrun => write!(
                out,
                "the expression takes more than {} steps, which is rolllint's limit",
                limits::CUSTOM_RULE_STEPS
            ),
        }
    }
}

impl Expression {
    pub fn compile(text: &str) -> Result<Self, CelSyntaxError> {
        let tree = expressions::parse(text, limits::CUSTOM_EXPRESSION_BYTES)?;

        // CEL would notice a wrong name only on reaching it, which for most objects it may never
        // do.
        let references = tree.references();
        let variables = references.variables().into_iter();
        if let Some(name) = variables.filter(|name| !is_declared(name, text)).min() {
            let message = format!(
                "there is no variable `{name}`{}",
                spelling::suggestion(name, Variables::NAMES)
            );
            return Err(error_at_word(name, text, message));
        }

        let functions = references.functions().into_iter();
        if let Some(name) = functions.filter(|name| !is_function(name)).min() {
            let message = format!("there is no function `{name}`");
            return Err(error_at_word(name, text, message));
        }

        Ok(Self {
            text: text.to_owned(),
            needs_simulation: references.has_variable("pod") || references.has_variable("rollout"),
        })
    }

    pub fn holds(&self, variables: &Variables) -> Result<bool, Failure> {
        let names = variables
            .by_name()
            .map(|(name, value)| (name, Data::of(value)));
        let mut scope = CelScope::new(Dialect::CustomRule, names);

        match budget::within(limits::CUSTOM_RULE_STEPS, || scope.evaluate(&self.text)) {
            Ok(Ok(Data::Bool(holds))) => Ok(holds),
            Ok(Ok(_)) => Err(Failure::NoCondition),
            Ok(Err(fault)) => Err(Failure::Fault(fault)),
            Err(budget::Overrun) => Err(Failure::Overrun),
        }
    }
}

fn error_at_word(word: &str, text: &str, message: String) -> CelSyntaxError {
    let index = text.lines().position(|line| line.contains(word));
    CelSyntaxError {
        line: index.unwrap_or(0) + 1,
        message,
    }
}

fn is_declared(variable: &str, expression: &str) -> bool {
    // A macro binds its first argument, as in `all(c, ...)`, and makes variables of its own such as
    // `@result`.
    let packed: String = expression.split_whitespace().collect();
    let is_from_a_macro =
        packed.contains(&format!("({variable},")) || variable.starts_with(['@', '_']);

    is_from_a_macro
        || Variables::NAMES.contains(&variable)
        || expressions::is_type(variable)
        || NAMESPACES.contains(&variable)
}

fn is_function(name: &str) -> bool {
    let is_operator = !name.starts_with(char::is_alphabetic);
    is_operator || expressions::is_function(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrong_name_is_refused_with_its_line() {
        for (text, expected) in [
            ("pod.containers.all(c, size(c.name) > 0)", None),
            (
                "true ||\nrolout.replicas > 1",
                Some((2, "there is no variable `rolout`; did you mean `rollout`?")),
            ),
            (
                "true || object.kind.shout()",
                Some((1, "there is no function `shout`")),
            ),
        ] {
            let error = Expression::compile(text).err();
            assert_eq!(
                error
                    .as_ref()
                    .map(|error| (error.line, error.message.as_str())),
                expected
            );
        }
    }
}
