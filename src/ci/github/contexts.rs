//! The `${{ }}` expressions of a workflow, as far as they rest on what the workflow itself says.
//!
//! See <https://docs.github.com/en/actions/reference/workflows-and-actions/expressions>.

use std::collections::BTreeMap;

use crate::ci::folder::TOP;
use crate::ci::variables::Variables;

/// The values of `matrix` and `inputs` in one run of a job, by names such as `matrix.region`.
#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Contexts(pub BTreeMap<String, String>);

impl Contexts {
    /// An expression that cannot be worked out becomes a shell variable that nothing sets, as in
    /// `${secrets.HOST}`.
    pub fn fill(&self, text: &str, environment: &Variables) -> String {
        let mut parts = text.split("${{");
        let mut result = parts.next().unwrap_or_default().to_owned();

        for part in parts {
            let (expression, rest) = part.split_once("}}").unwrap_or((part, ""));
            let name = expression.trim();
            let is_a_name = name.contains('.')
                && name
                    .chars()
                    .all(|letter| letter.is_alphanumeric() || "._-".contains(letter));

            result += &match self.evaluate(expression, environment) {
                Some(value) => value.replace('\n', " "),
                None if is_a_name => format!("${{{name}}}"),
                None => "${an.expression}".into(),
            };
            result += rest;
        }
        result
    }

    /// Whether the `if` of a job or a step is known to be false.
    pub fn rules_out(&self, condition: &str, environment: &Variables) -> bool {
        let expression = condition
            .trim()
            .trim_start_matches("${{")
            .trim_end_matches("}}");
        let is_false = |operand: &str| {
            self.comparison(operand, environment)
                .is_some_and(|value| !is_truthy(&value))
        };

        !has_grouping(expression)
            && expression
                .split("||")
                .all(|alternative| alternative.split("&&").any(is_false))
    }

    fn evaluate(&self, expression: &str, environment: &Variables) -> Option<String> {
        if has_grouping(expression) {
            return None;
        }

        // `&&` gives its first operand that is falsy, and `||` its first that is truthy.
        let mut value = String::new();
        for alternative in expression.split("||") {
            for operand in alternative.split("&&") {
                value = self.comparison(operand, environment)?;
                if !is_truthy(&value) {
                    break;
                }
            }
            if is_truthy(&value) {
                break;
            }
        }
        Some(value)
    }

    fn comparison(&self, text: &str, environment: &Variables) -> Option<String> {
        for (operator, wanted) in [("==", true), ("!=", false)] {
            if let Some((left, right)) = text.split_once(operator) {
                let left = self.operand(left, environment)?;
                let right = self.operand(right, environment)?;
                if left.contains('$') || right.contains('$') {
                    return None;
                }
                return Some((left.eq_ignore_ascii_case(&right) == wanted).to_string());
            }
        }
        self.operand(text, environment)
    }

    fn operand(&self, text: &str, environment: &Variables) -> Option<String> {
        let text = text.trim();
        if let Some(quoted) = text.strip_prefix('\'') {
            return Some(quoted.strip_suffix('\'')?.replace("''", "'"));
        }
        if let Some(name) = text.strip_prefix("env.") {
            return environment.get(name).map(String::from);
        }

        match text {
            "true" | "false" => Some(text.into()),
            "github.workspace" => Some(TOP.into()),
            _ => self
                .0
                .get(text.trim_start_matches("github.event."))
                .cloned(),
        }
    }
}

fn has_grouping(expression: &str) -> bool {
    let mut calls = expression.split('(').skip(1);
    calls.any(|inside| {
        inside
            .split(')')
            .next()
            .is_some_and(|inside| inside.contains(['&', '|']))
    })
}

fn is_truthy(value: &str) -> bool {
    !matches!(value, "" | "false")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_the_workflow_says_is_filled_in_and_the_rest_is_a_placeholder() {
        let contexts = Contexts([("inputs.to".into(), "prod".into())].into());
        let mut environment = Variables::default();
        environment.set("APP", "web");

        for (text, expected) in [
            ("${{ env.APP }}-${{github.event.inputs.to}}", "web-prod"),
            ("${{ inputs.to == 'PROD' && 'live' || 'test' }}", "live"),
            ("${{ inputs.to != 'prod' && 'live' || 'test' }}", "test"),
            (
                "${{ secrets.HOST }} ${{ a.b || 'c' }}",
                "${secrets.HOST} ${an.expression}",
            ),
        ] {
            assert_eq!(contexts.fill(text, &environment), expected);
        }

        for (condition, is_false) in [
            ("inputs.to == 'dev' && success()", true),
            ("${{ inputs.to == 'dev' || github.ref == 'main' }}", false),
            ("!(inputs.to == 'dev' && a.b)", false),
        ] {
            assert_eq!(contexts.rules_out(condition, &environment), is_false);
        }
    }
}
