//! The commands that `make` would run for some goals.
//!
//! It reads variables, rules and patterns. A function or an included file is not followed, and
//! what it would give is unknown.

use std::collections::{BTreeMap, BTreeSet};

use super::folder::TOP;
use super::variables::{self, OUTPUT};
use crate::limits;

/// Variables may refer to each other, and rules depend on each other, to this depth.
const DEEPEST: usize = 16;

/// The words after `make`.
#[derive(Default)]
pub(super) struct Invocation<'w> {
    pub folder: &'w str,
    pub file: Option<&'w str>,
    pub overrides: Vec<(&'w str, &'w str)>,
    pub goals: Vec<&'w str>,
}

impl<'w> Invocation<'w> {
    pub fn read(words: &'w [String]) -> Self {
        let mut invocation = Self::default();

        let mut words = words.iter().map(String::as_str);
        while let Some(word) = words.next() {
            match (word, word.split_once('=')) {
                ("-C", _) => invocation.folder = words.next().unwrap_or_default(),
                ("-f", _) => invocation.file = words.next(),
                (_, Some(("--directory", folder))) => invocation.folder = folder,
                _ if word.starts_with('-') => {}
                (_, Some(assignment)) => invocation.overrides.push(assignment),
                (_, None) => invocation.goals.push(word),
            }
        }
        invocation
    }
}

#[derive(Default)]
pub struct Makefile {
    variables: BTreeMap<String, String>,
    rules: Vec<Rule>,
}

struct Rule {
    targets: Vec<String>,
    prerequisites: Vec<String>,
    /// Each line, with how many lines of the file come before it.
    recipe: Vec<(usize, String)>,
}

impl Makefile {
    /// `is_in_environment` says whether the shell that calls make has a variable.
    pub fn read(
        text: &str,
        overrides: &[(&str, &str)],
        is_in_environment: &dyn Fn(&str) -> bool,
    ) -> Self {
        let mut makefile = Self::default();
        for (name, value) in [("MAKE", "make"), ("CURDIR", "$$PWD")]
            .iter()
            .chain(overrides)
        {
            makefile.variables.insert((*name).into(), (*value).into());
        }

        let mut open_conditions = 0_usize;
        for (lines_before, line) in logical_lines(text) {
            if let Some(command) = line.strip_prefix('\t') {
                if let Some(rule) = makefile.rules.last_mut() {
                    rule.recipe.push((lines_before, command.into()));
                }
                continue;
            }

            let line = line.split('#').next().unwrap_or_default().trim();
            match line.split([' ', '(']).next().unwrap_or_default() {
                "ifeq" | "ifneq" | "ifdef" | "ifndef" => open_conditions += 1,
                "endif" => open_conditions = open_conditions.saturating_sub(1),
                "else" => {}
                _ => match assignment(line) {
                    Some((name, ..)) if overrides.iter().any(|(given, _)| *given == name) => {}
                    Some((name, ..)) if open_conditions > 0 => {
                        makefile
                            .variables
                            .insert(name.into(), format!("$${{make.{name}}}"));
                    }
                    Some((name, operator, value)) => {
                        makefile.assign(name, operator, value, is_in_environment(name))
                    }
                    None => makefile.add_rule(line),
                },
            }
        }
        makefile
    }

    fn assign(&mut self, name: &str, operator: &str, value: &str, is_in_environment: bool) {
        let earlier = self.variables.get(name);

        let value = match operator {
            "?" if is_in_environment || earlier.is_some() => return,
            "+" => format!("{} {value}", earlier.map_or("", String::as_str)),
            "!" => format!("${OUTPUT}"),
            _ => value.into(),
        };
        self.variables.insert(name.into(), value);
    }

    fn add_rule(&mut self, line: &str) {
        let Some((targets, prerequisites)) = line.split_once(':') else {
            return;
        };
        let names = |text: &str| {
            let text = self.expand(text, &[], DEEPEST);
            Vec::from_iter(text.split_whitespace().map(String::from))
        };

        self.rules.push(Rule {
            targets: names(targets),
            prerequisites: names(prerequisites.trim_start_matches(':')),
            recipe: Vec::new(),
        });
    }

    /// Each command, with how many lines of the file come before it. It is `None` if a goal has no
    /// rule here.
    pub fn commands(&self, goals: &[&str]) -> Option<Vec<(usize, String)>> {
        let targets = self.rules.iter().flat_map(|rule| &rule.targets);
        let first = targets
            .map(String::as_str)
            .find(|name| !name.starts_with('.'));
        let goals = if goals.is_empty() { &[first?] } else { goals };

        let mut commands = Vec::new();
        let mut made = BTreeSet::new();
        for goal in goals {
            self.rules_for(goal).first()?;
            self.add_commands(goal, &[], &mut made, &mut commands, DEEPEST);
        }
        Some(commands)
    }

    /// Each with what its `%` stands for.
    fn rules_for<'n>(&self, name: &'n str) -> Vec<(&Rule, &'n str)> {
        let stem_in = |target: &String| match target.split_once('%') {
            Some((start, end)) => name.strip_prefix(start)?.strip_suffix(end),
            None if target == name => Some(""),
            None => None,
        };
        let rules = self.rules.iter();
        let mut found: Vec<_> = rules
            .filter_map(|rule| Some((rule, rule.targets.iter().find_map(stem_in)?)))
            .collect();

        // A pattern is used only for a target that has no recipe of its own.
        if found
            .iter()
            .any(|(rule, stem)| stem.is_empty() && !rule.recipe.is_empty())
        {
            found.retain(|(_, stem)| stem.is_empty());
        }
        found
    }

    /// `inherited` are the variables that the targets above it set for themselves.
    fn add_commands(
        &self,
        name: &str,
        inherited: &[(String, String)],
        made: &mut BTreeSet<String>,
        commands: &mut Vec<(usize, String)>,
        depth: usize,
    ) {
        if depth == 0 || made.len() > limits::MAKE_TARGETS || !made.insert(name.into()) {
            return;
        }

        // `deploy-prod: ENV = prod` sets a variable for that target and its prerequisites.
        let mut own = inherited.to_vec();
        let mut rules = self.rules_for(name);
        rules.retain(|(rule, _)| {
            let text = rule.prerequisites.join(" ");
            let set = assignment(&text).map(|(name, _, value)| (name.into(), value.into()));
            own.extend(set.clone());
            set.is_none()
        });

        for (rule, stem) in rules {
            for prerequisite in &rule.prerequisites {
                let prerequisite = prerequisite.replace('%', stem);
                self.add_commands(&prerequisite, &own, made, commands, depth - 1);
            }

            let automatic = [("@".into(), name.into()), ("*".into(), stem.into())];
            let scope = [own.as_slice(), &automatic].concat();
            for (lines_before, line) in &rule.recipe {
                let line = self.expand(line, &scope, DEEPEST);
                commands.push((
                    *lines_before,
                    line.trim_start_matches(['@', '-', '+', ' ']).into(),
                ));
            }
        }
    }

    /// A variable that make does not have is left for the shell, whose environment may have it.
    fn expand(&self, text: &str, scope: &[(String, String)], depth: usize) -> String {
        let mut steps_left = limits::SCRIPT_VALUE_BYTES;
        self.expand_within(text, scope, depth, &mut steps_left)
    }

    fn expand_within(
        &self,
        text: &str,
        scope: &[(String, String)],
        depth: usize,
        steps_left: &mut usize,
    ) -> String {
        let mut result = String::new();
        let mut rest = text;

        while let Some((before, after)) = rest.split_once('$') {
            result += before;
            let (name, length) = reference(after);
            rest = &after[length..];

            let scoped = scope.iter().rfind(|(own, _)| own == name);
            let value = scoped.map(|(_, value)| value).or(self.variables.get(name));
            *steps_left = steps_left.saturating_sub(1 + value.map_or(0, String::len));
            match value {
                _ if name == "$" => result.push('$'),
                Some(value) if depth > 0 && *steps_left > 0 => {
                    result += &self.expand_within(value, scope, depth - 1, steps_left)
                }
                _ if name == "shell pwd" => result += "$PWD",
                _ if name == "shell git rev-parse --show-toplevel" => result += TOP,
                None if variables::is_name(name) => result += &format!("${{{name}}}"),
                _ => result += OUTPUT,
            }
        }
        result + rest
    }
}

/// The name in the reference that follows a `$`, and the length of that reference.
fn reference(text: &str) -> (&str, usize) {
    let length = match text.chars().next() {
        Some('(') => variables::bracketed(text, '(', ')'),
        Some('{') => variables::bracketed(text, '{', '}'),
        Some(letter) => return (&text[..letter.len_utf8()], letter.len_utf8()),
        None => None,
    };
    length.map_or(("$", 0), |length| (&text[1..length - 1], length))
}

/// A variable's name, the sign before its `=`, and its value.
fn assignment(line: &str) -> Option<(&str, &str, &str)> {
    let (left, value) = line.split_once('=')?;
    let left = left
        .trim_start_matches("export ")
        .trim_start_matches("override ");
    let name = left.trim_end_matches([':', '?', '+', '!']);

    if name.trim().contains([':', ' ']) {
        return None;
    }
    Some((name.trim(), &left[name.len()..], value.trim()))
}

/// The lines, joined where one ends in a backslash, each with how many come before it.
fn logical_lines(text: &str) -> Vec<(usize, String)> {
    let mut lines: Vec<(usize, String)> = Vec::new();

    for (lines_before, line) in text.lines().enumerate() {
        match lines.last_mut() {
            Some((_, open)) if open.ends_with('\\') => {
                open.pop();
                open.extend([" ", line.trim_start()]);
            }
            _ => lines.push((lines_before, line.into())),
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    const MAKEFILE: &str = "\
ENV ?= dev
NS = shop-$(ENV)
ifdef CI
TAG := 1
endif
.PHONY: deploy
deploy: build ## Deploys
\t@helm -n $(NS)\\
\t  ${TAG} $$HOME
build:
\techo $(shell date) $(OTHER)
live: ENV = prod
live: deploy
to-%:
\techo $* $@
";

    #[test]
    fn recipes_are_filled_in_and_come_after_their_prerequisites() {
        let build = "echo ${OUTPUT} ${OTHER}";
        let deploy = |namespace| format!("{build}; helm -n {namespace} ${{make.TAG}} $HOME");

        for (words, expected) in [
            ("", Some(deploy("shop-dev"))),
            ("deploy ENV=qa", Some(deploy("shop-qa"))),
            ("live", Some(deploy("shop-prod"))),
            ("-s to-eu", Some("echo eu to-eu".into())),
            ("absent", None),
        ] {
            let words = Vec::from_iter(words.split_whitespace().map(String::from));
            let invocation = Invocation::read(&words);
            let makefile = Makefile::read(MAKEFILE, &invocation.overrides, &|_| false);

            let commands = makefile.commands(&invocation.goals);
            let joined =
                commands.map(|all| Vec::from_iter(all.into_iter().map(|(_, one)| one)).join("; "));
            assert_eq!(joined, expected, "{words:?}");
        }
    }
}
