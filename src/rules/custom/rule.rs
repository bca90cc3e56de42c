//! One custom rule.

use std::sync::{Arc, OnceLock};

use super::expression::{Expression, Failure};
use super::variables::Variables;
use crate::config::{ConfigError, from_yaml};
use crate::expressions::CelSyntaxError;
use crate::finding::{Finding, Findings, Reach};
use crate::model::Meta;
use crate::problem::Problem;
use crate::rules::builtin::RULES;
use crate::rules::context::TargetContext;
use crate::rules::page::Page;
use crate::sim::WorkloadResult;
use crate::yaml::{Lookup, Source, YamlNode};

pub struct CustomRule {
    pub page: Page,
    pub source: Arc<Source>,
    expression: Expression,
    /// Where the expression is in the source.
    offset: usize,
    /// A rule that ran out of steps has failed the run, and is not given them again for each target.
    overrun: OnceLock<Problem>,
}

impl CustomRule {
    pub fn read(source: &Arc<Source>) -> Result<Self, ConfigError> {
        let (page, document) = from_yaml::<Page>(source)?;
        let root = document.root();

        if !is_free_id(&page.id) {
            return Err(ConfigError::at(
                root.get("id"),
                "an id is lower-case letters, digits and `-`, and not that of a built-in rule",
            ));
        }
        let (Some(text), Some(at)) = (&page.expression, root.get("expression")) else {
            return Err(ConfigError::at(
                Some(root),
                "a custom rule needs an `expression`",
            ));
        };

        let expression = Expression::compile(text).map_err(|error| place(error, at))?;
        Ok(Self {
            page,
            source: Arc::clone(source),
            expression,
            offset: at.span().start,
            overrun: OnceLock::new(),
        })
    }

    /// An expression that cannot be evaluated is a fault of the rule, and no finding.
    pub(in crate::rules) fn check<'a>(
        &'a self,
        context: &TargetContext<'a>,
    ) -> Result<Vec<Finding<'a>>, Problem> {
        if let Some(problem) = self.overrun.get() {
            return Err(problem.clone());
        }

        let mut findings = Findings::of(&self.page.id);

        for meta in context
            .target
            .desired
            .objects()
            .map(|object| &object.meta)
            .filter(|meta| context.target.judges(meta) && self.applies_to(meta))
        {
            let result = context.result_of(meta);

            // What was not played has no figures to judge, and has a finding of its own.
            if self.expression.needs_simulation
                && result
                    .and_then(WorkloadResult::reported)
                    .is_some_and(|rollout| rollout.peak_pods.is_none())
            {
                continue;
            }

            match self.expression.holds(&Variables::new(meta, result)) {
                Ok(true) => {}
                Ok(false) => self.report(meta, &mut findings),
                Err(failure) => {
                    let message = format!("on {meta}, {failure}");
                    let problem = Problem::at(&self.source, self.offset, message);
                    return Err(match failure {
                        Failure::Overrun => self.overrun.get_or_init(|| problem).clone(),
                        _ => problem,
                    });
                }
            }
        }

        Ok(findings.all)
    }

    fn applies_to(&self, meta: &Meta) -> bool {
        if self.page.kinds.is_empty() {
            meta.rolls()
        } else {
            self.page.kinds.iter().any(|kind| kind == meta.kind)
        }
    }

    fn report<'a>(&self, meta: &'a Meta<'a>, findings: &mut Findings<'a>) {
        let Page {
            severity,
            what,
            why,
            cure,
            message,
            ..
        } = &self.page;

        // The expression may read figures that depend on anything in the namespace.
        let finding = findings.add(
            *severity,
            Some(meta),
            format!("{meta}: {}", message.as_ref().unwrap_or(what).trim()),
        );
        finding
            .at(meta.at(), "the rule does not hold for this")
            .reaching(Reach::Namespace);

        if !why.trim().is_empty() {
            finding.note(why.trim());
        }
        if !cure.trim().is_empty() {
            finding.help(cure.trim());
        }
    }
}

fn is_free_id(id: &str) -> bool {
    let is_well_formed = !id.is_empty()
        && id
            .bytes()
            .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-');
    is_well_formed && RULES.iter().all(|rule| rule.id != id)
}

/// Turns a line of the expression into one of the file.
fn place(error: CelSyntaxError, expression: YamlNode) -> ConfigError {
    let first_line = expression.line() + usize::from(expression.is_block_scalar());
    let last_line = expression.source().line(expression.span().end);

    ConfigError::on_line(
        (first_line + error.line - 1).min(last_line),
        format!("bad expression: {}", error.message),
    )
}
