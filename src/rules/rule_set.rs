//! The rules of one run: the built-in ones and the team's own.

use rayon::prelude::*;

use super::builtin::RULES;
use super::context::{NamespaceContext, Repository, TargetContext};
use super::custom::CustomRule;
use super::page::Page;
use super::rule::{Check, Rule, RuleInput};
use super::{builtin, inferred_namespace};
use crate::finding::{Finding, Findings, RemedyHint};
use crate::model::Target;
use crate::problem::Problem;
use crate::sim::Upgrade;
use crate::spelling;

/// From this many workloads on, one namespace's rules are worth several threads.
const LARGE_NAMESPACE: usize = 50;

/// The check runs this, and so does the proof of a remedy.
#[derive(Default)]
pub struct RuleSet {
    pub custom: Vec<CustomRule>,
    /// If it is empty, all rules are selected.
    pub select: Vec<String>,
    pub ignore: Vec<String>,
}

pub struct RuleResults<'a> {
    /// Those of built-in rules that are turned off are here too, since a remedy must not cause
    /// one.
    pub findings: Vec<Finding<'a>>,
    /// The custom rules that could not be evaluated.
    pub problems: Vec<Problem>,
}

pub struct UnknownRule {
    id: String,
    suggestion: String,
}

impl std::fmt::Display for UnknownRule {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "there is no rule `{}`{}", self.id, self.suggestion)
    }
}

impl RuleSet {
    pub fn ids(&self) -> impl Iterator<Item = &str> {
        RULES
            .iter()
            .map(|rule| rule.id)
            .chain(self.custom.iter().map(|rule| rule.page.id.as_str()))
    }

    pub fn check_id(&self, id: &str) -> Result<(), UnknownRule> {
        if self.ids().any(|known| known == id) {
            return Ok(());
        }
        Err(UnknownRule {
            id: id.into(),
            suggestion: spelling::suggestion(id, self.ids()),
        })
    }

    pub fn is_enabled(&self, id: &str) -> bool {
        let is_selected =
            self.select.is_empty() || self.select.iter().any(|selected| selected == id);
        is_selected && !self.ignore.iter().any(|ignored| ignored == id)
    }

    /// Whether a rule had all that it needs in order to find something.
    pub fn could_fire(&self, id: &str, given: &[RuleInput]) -> bool {
        let needs = built_in(id).map_or(&[][..], |rule| rule.needs);
        self.is_enabled(id) && needs.iter().all(|input| given.contains(input))
    }

    pub fn page(&self, id: &str) -> Option<Page> {
        match built_in(id) {
            Some(rule) => rule.page(),
            None => self
                .custom
                .iter()
                .map(|rule| &rule.page)
                .find(|page| page.id == id)
                .cloned(),
        }
    }

    pub fn pages(&self) -> Vec<Page> {
        self.ids().filter_map(|id| self.page(id)).collect()
    }

    pub fn check_target<'a>(&'a self, context: &TargetContext<'a>) -> RuleResults<'a> {
        let mut findings: Vec<_> = context
            .simulation
            .par_iter()
            .with_min_len(4)
            .flat_map_iter(|result| check_namespace(&NamespaceContext::new(context, result)))
            .collect();

        findings.par_extend(RULES.par_iter().with_min_len(8).flat_map_iter(|rule| {
            run(rule, |check, findings| {
                if let Check::Target(check) = check {
                    check(context, findings);
                }
            })
        }));

        let mut problems = Vec::new();
        for rule in self
            .custom
            .iter()
            .filter(|rule| self.is_enabled(&rule.page.id))
        {
            match rule.check(context) {
                Ok(found) => findings.extend(found),
                Err(problem) => problems.push(problem),
            }
        }

        RuleResults { findings, problems }
    }

    pub fn check_upgrade<'a>(
        &self,
        target: &Target<'a>,
        upgrade: &Upgrade<'a>,
    ) -> Vec<Finding<'a>> {
        let enabled = RULES.iter().filter(|rule| self.is_enabled(rule.id));
        enabled
            .flat_map(|rule| {
                run(rule, |check, findings| {
                    if let Check::Upgrade(check) = check {
                        check(target, upgrade, findings);
                    }
                })
            })
            .collect()
    }

    /// Checks what belongs to no target, which is the CI files.
    pub fn check_repository<'a>(&self, repository: &Repository<'a>) -> Vec<Finding<'a>> {
        let mut findings = Vec::new();

        for rule in RULES {
            findings.extend(run(rule, |check, findings| {
                if let Check::Repository(check) = check {
                    check(repository, findings);
                }
            }));
        }

        findings
    }
}

fn built_in(id: &str) -> Option<&'static Rule> {
    RULES.iter().find(|rule| rule.id == id)
}

fn check_namespace<'a>(context: &NamespaceContext<'a>) -> Vec<Finding<'a>> {
    let rules_per_thread = if context.namespace.workloads.len() < LARGE_NAMESPACE {
        RULES.len()
    } else {
        1
    };

    let mut findings: Vec<_> = RULES
        .par_iter()
        .with_min_len(rules_per_thread)
        .flat_map_iter(|rule| {
            run(rule, |check, findings| {
                if let Check::Namespace(check) = check {
                    check(context, findings);
                }
            })
        })
        .collect();

    if context.target.running.is_some() {
        findings.iter_mut().for_each(note_scenario);
    }
    inferred_namespace::note_on(&mut findings, context.namespace);
    findings
}

/// With a running revision, two rollouts are played. A stall of the next one says so itself.
fn note_scenario(finding: &mut Finding) {
    match finding.remedy_hint {
        Some(RemedyHint::Room(rollout)) if rollout.is_change() => {
            finding.note("This is about the change from the running revision.")
        }
        Some(RemedyHint::Room(rollout)) if rollout.trace.finished() => {
            finding.note("This is about the next rollout, once this change is running.")
        }
        _ => return,
    };
}

/// Gives the findings that `call` adds for a rule's checks.
fn run<'a>(rule: &'static Rule, call: impl Fn(&Check, &mut Findings<'a>)) -> Vec<Finding<'a>> {
    let mut findings = Findings::of(rule.id);
    for check in rule.checks {
        call(check, &mut findings);
    }
    if builtin::FOR_MANIFESTS.contains(&rule.id) {
        findings
            .all
            .retain(|finding| finding.object.is_none_or(|meta| !meta.is_live));
    }
    findings.all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_could_fire_only_if_it_is_on_and_has_its_input() {
        let rules = RuleSet {
            ignore: vec!["pdb-overlap".into()],
            ..RuleSet::default()
        };

        for (id, given, expected) in [
            ("quota-deadlock", &[][..], false),
            ("quota-deadlock", &[RuleInput::Quota], true),
            ("pdb-overlap", &[], false),
            ("timeout-too-short", &[], false),
            ("timeout-too-short", &[RuleInput::Timeout], true),
        ] {
            assert_eq!(rules.could_fire(id, given), expected, "{id}");
        }
    }
}
