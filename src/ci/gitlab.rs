//! The jobs of a GitLab CI file.

use std::collections::BTreeMap;

use super::script::{Runner, Shell};
use super::step::{self, DeployStep, Job, one_or_many};
use crate::limits;
use crate::yaml::{Lookup, YamlNode};

const DEFAULT_STAGES: &[&str] = &["build", "test", "deploy"];

/// Templates can extend each other in a circle, or so that the work multiplies at each level. These
/// two bound it.
const DEEPEST_EXTENDS: usize = 4;
const MOST_EXTENDED: usize = 8;

/// How deep the lists of a script may nest. A `!reference` can multiply the work too, so it counts
/// as several levels.
const DEEPEST_SCRIPT: usize = 11;
const LEVELS_PER_REFERENCE: usize = 4;

/// The values of some variables in one run of a job.
type Choice<'a> = Vec<(&'a str, &'a str)>;

/// `main` is the project's `.gitlab-ci.yml`, if this is a file that it may include.
pub(super) fn jobs<'a>(
    root: YamlNode<'a>,
    main: Option<YamlNode<'a>>,
    runner: &Runner,
) -> Vec<Job> {
    let file = CiFile {
        root,
        stages: main.get("stages").or(root.get("stages")),
    };
    let jobs: Vec<_> = root
        .entries()
        .filter(|&(key, body)| is_job(key, body))
        .collect();
    let stages: Vec<_> = jobs
        .iter()
        .map(|&(_, job)| file.stage_number(job))
        .collect();

    let mut read = Vec::new();
    for (&(_, job), own_stage) in jobs.iter().zip(&stages) {
        let needs = match file.inherited(job, "needs") {
            Some(needs) => step::needed_jobs(Some(needs), &jobs),
            None => (0..jobs.len())
                .filter(|&other| stages[other] < *own_stage)
                .collect(),
        };

        let mut runs = Vec::new();
        for choice in file.choices(job) {
            step::add_run(&mut runs, file.steps(job, file.shell(job, &choice, runner)));
        }
        read.push(Job { runs, needs });
    }

    // Another file of the pipeline may add a job that waits, in any later stage.
    let has_other_files = main.get("include").items().count() > 1
        || main.entries().any(|(key, body)| is_job(key, body));
    if root.has("include") || has_other_files {
        read.push(Job {
            runs: vec![vec![DeployStep::opaque(
                root.get("include").unwrap_or(root),
            )]],
            needs: (0..jobs.len()).collect(),
        });
    }
    read
}

fn product<'a>(choices: &[Choice<'a>], alternatives: &[Choice<'a>]) -> Vec<Choice<'a>> {
    let pairs = choices.iter().flat_map(|choice| {
        let each = alternatives.iter();
        each.map(move |alternative| [choice.as_slice(), alternative].concat())
    });
    pairs.take(limits::JOB_RUNS).collect()
}

/// A key that starts with a dot is a template.
fn is_job(key: YamlNode, body: YamlNode) -> bool {
    !key.text().starts_with('.')
        && ["script", "extends", "trigger"]
            .iter()
            .any(|field| body.has(field))
}

#[derive(Clone, Copy)]
struct CiFile<'a> {
    root: YamlNode<'a>,
    stages: Option<YamlNode<'a>>,
}

impl<'a> CiFile<'a> {
    fn stage_number(self, job: YamlNode<'a>) -> Option<usize> {
        let declared: Vec<_> = self.stages.items().map(YamlNode::text).collect();
        let stages = if declared.is_empty() {
            DEFAULT_STAGES
        } else {
            &declared
        };
        let own = self.inherited(job, "stage").map_or("test", YamlNode::text);

        [".pre"]
            .iter()
            .chain(stages)
            .chain(&[".post"])
            .position(|stage| *stage == own)
    }

    /// A job's own value for a key, or else that of the last template that it extends.
    fn inherited(self, job: YamlNode<'a>, key: &str) -> Option<YamlNode<'a>> {
        self.inherited_within(job, key, DEEPEST_EXTENDS)
    }

    fn inherited_within(self, job: YamlNode<'a>, key: &str, levels: usize) -> Option<YamlNode<'a>> {
        if job.has(key) || levels == 0 {
            return job.get(key);
        }

        one_or_many(job.get("extends"))
            .rev()
            .take(MOST_EXTENDED)
            .filter_map(|name| self.root.get(name.text()))
            .filter(|&template| template != job)
            .find_map(|template| self.inherited_within(template, key, levels - 1))
    }

    /// The variables of a job's templates, and then its own. Unlike other keys, they add up.
    fn variables(self, job: YamlNode<'a>, levels: usize) -> Vec<(YamlNode<'a>, YamlNode<'a>)> {
        let templates = one_or_many(job.get("extends"))
            .take(MOST_EXTENDED)
            .filter_map(|name| self.root.get(name.text()));

        let mut variables = Vec::new();
        if levels > 0 {
            variables.extend(templates.flat_map(|template| self.variables(template, levels - 1)));
        }
        variables.extend(job.get("variables").entries());
        variables
    }

    /// Each combination of `parallel: matrix`, of the variables that a `rules` entry sets, and of the
    /// `options` that a person can choose from.
    fn choices(self, job: YamlNode<'a>) -> Vec<Choice<'a>> {
        let mut choices = vec![Choice::new()];
        let mut multiply = |alternatives: Vec<Choice<'a>>| {
            if !alternatives.is_empty() {
                choices = product(&choices, &alternatives);
            }
        };
        let each_of = |name: YamlNode<'a>, values: Option<YamlNode<'a>>| {
            Vec::from_iter(one_or_many(values).map(|value| vec![(name.text(), value.text())]))
        };

        let own = self.variables(job, DEEPEST_EXTENDS);
        for (name, variable) in self.root.get("variables").entries() {
            if own.iter().all(|(other, _)| other.text() != name.text()) {
                multiply(each_of(name, variable.get("options")));
            }
        }

        for rules in [
            self.root.get("workflow").get("rules"),
            self.inherited(job, "rules"),
        ] {
            let running = rules.items().filter(|rule| rule.str("when") != "never");
            let set_by = |rule: YamlNode<'a>| {
                let entries = rule.get("variables").entries();
                Choice::from_iter(entries.map(|(name, value)| (name.text(), value.text())))
            };
            let mut alternatives = Vec::from_iter(running.map(set_by));
            alternatives.dedup();
            multiply(alternatives);
        }

        let mut matrix = Vec::new();
        for entry in self.inherited(job, "parallel").get("matrix").items() {
            let mut combinations = vec![Choice::new()];
            for (name, values) in entry.entries() {
                combinations = product(&combinations, &each_of(name, Some(values)));
            }
            matrix.extend(combinations);
        }
        multiply(matrix);
        choices
    }

    fn shell<'r>(self, job: YamlNode<'a>, choice: &Choice, runner: &'r Runner) -> Shell<'r> {
        let written = self.root.get("variables").entries();
        let written = written.chain(self.variables(job, DEEPEST_EXTENDS));
        let mut all: Choice = written
            .map(|(name, value)| (name.text(), value.get("value").unwrap_or(value).text()))
            .collect();
        all.extend(choice);

        if let Some(environment) = self.inherited(job, "environment") {
            let name = environment.get("name").unwrap_or(environment);
            all.push(("CI_ENVIRONMENT_NAME", name.text()));
        }

        // A variable may refer to one that is defined after it, so they are filled in several times.
        let mut shell = Shell::new(runner);
        let last_of_each = BTreeMap::from_iter(all);
        for _ in 0..3 {
            for (name, value) in &last_of_each {
                let value = shell.variables.fill(value, &shell.folder);
                shell.variables.set(name, &value);
            }
        }
        shell
    }

    fn steps(self, job: YamlNode<'a>, mut shell: Shell) -> Vec<DeployStep> {
        let mut steps = Vec::new();

        for key in ["before_script", "script", "after_script"] {
            let script = self
                .inherited(job, key)
                .or(self.root.get("default").get(key))
                .or(self.root.get(key));
            if let Some(script) = script {
                let mut found = Vec::new();
                self.add_script(script, 0, &mut shell, &mut found);
                let may_fail = self.inherited(job, "allow_failure");
                if key == "after_script" {
                    step::forgive(&mut found, "after_script");
                } else if may_fail.is_some_and(|allowed| allowed.text() == "true") {
                    step::forgive(&mut found, "allow_failure: true");
                }
                steps.extend(found);
            }
        }

        let extends_another_file =
            one_or_many(job.get("extends")).any(|name| !self.root.has(name.text()));
        if extends_another_file || job.has("trigger") {
            steps.push(DeployStep::opaque(job));
        }
        steps
    }

    /// Scripts nest, through anchors and through `!reference [.template, script]`.
    fn add_script(
        self,
        script: YamlNode<'a>,
        depth: usize,
        shell: &mut Shell,
        steps: &mut Vec<DeployStep>,
    ) {
        if depth > DEEPEST_SCRIPT {
            steps.push(DeployStep::opaque(script));
            return;
        }
        if !script.is_list() {
            steps.extend(shell.steps(script, script.text()));
            return;
        }

        // The tree has no tags, so a reference is known by its first item.
        let first = script.items().next().map_or("", YamlNode::text);
        let names_a_key = script.has_items() && self.root.has(first);
        let names_a_template = first.starts_with('.') && !first.contains('/');

        let referenced = script
            .items()
            .try_fold(self.root, |parent, key| parent.get(key.text()));
        match referenced {
            Some(referenced) if names_a_key => {
                self.add_script(referenced, depth + LEVELS_PER_REFERENCE, shell, steps)
            }
            None if depth > 0 && (names_a_key || names_a_template) => {
                steps.push(DeployStep::opaque(script))
            }
            _ => {
                for item in script.items() {
                    self.add_script(item, depth + 1, shell, steps);
                }
            }
        }
    }
}
