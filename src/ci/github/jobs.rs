//! The jobs of a GitHub Actions workflow.

use std::time::Duration;

use super::contexts::Contexts;
use super::runs;
use crate::ci::script::{Runner, Shell};
use crate::ci::step::{self, DeployStep, Job};
use crate::guesses::{self, ACTIONS_THAT_DO_NOT_WAIT, ACTIONS_THAT_MAKE_A_CLUSTER};
use crate::yaml::{Lookup, YamlNode};

pub(in crate::ci) fn jobs(workflow: YamlNode, runner: &Runner) -> Vec<Job> {
    let inputs = runs::inputs(workflow, runner.files);
    let jobs: Vec<_> = workflow.get("jobs").entries().collect();

    let mut read = Vec::new();
    for &(_, job) in &jobs {
        let mut runs = Vec::new();
        for contexts in runs::of_job(job, &inputs) {
            let run = JobRun {
                workflow,
                job,
                contexts,
                runner,
                shell: Shell::new(runner),
            };
            step::add_run(&mut runs, run.steps());
        }
        read.push(Job {
            runs,
            needs: step::needed_jobs(job.get("needs"), &jobs),
        });
    }
    read
}

struct JobRun<'r> {
    workflow: YamlNode<'r>,
    job: YamlNode<'r>,
    contexts: Contexts,
    runner: &'r Runner<'r>,
    shell: Shell<'r>,
}

impl JobRun<'_> {
    fn steps(mut self) -> Vec<DeployStep> {
        let (job, contexts) = (self.job, self.contexts.clone());
        for owner in [self.workflow, job] {
            self.set_environment(owner, &contexts);
        }
        self.shell.exported = self.shell.variables.clone();
        if contexts.rules_out(job.str("if"), &self.shell.variables) {
            return Vec::new();
        }

        // A job may be no more than a call of another workflow.
        let mut steps = Vec::from_iter(job.get("uses").map(|_| self.opaque(job, &contexts)));

        for step in job
            .get("steps")
            .items()
            .take_while(|_| self.runner.count_command())
        {
            if !self.start(step, &contexts) {
                continue;
            }
            let mut found = match step.get("run") {
                Some(script) => {
                    let text = self.filled(script, &contexts);
                    self.shell.steps(script, &text)
                }
                None => self.action(step, &contexts),
            };

            // A later step can look at the outcome of one that has an id.
            if step.is_true("continue-on-error") && !step.has("id") {
                step::forgive(&mut found, "continue-on-error: true");
            }
            let minutes = [step, job]
                .into_iter()
                .filter_map(|owner| u64::try_from(owner.int("timeout-minutes")?).ok())
                .min();
            if let Some(minutes) = minutes {
                found.iter_mut().for_each(|step| {
                    step.end_after(Duration::from_secs(minutes.saturating_mul(60)))
                });
            }
            steps.extend(found);
        }

        steps
    }

    fn set_environment(&mut self, owner: YamlNode, contexts: &Contexts) {
        for (name, value) in owner.get("env").entries() {
            let value = contexts.fill(value.text(), &self.shell.variables);
            self.shell.variables.set(name.text(), &value);
        }
    }

    /// Gives a step its own variables and folder. Says whether it may run.
    fn start(&mut self, step: YamlNode, contexts: &Contexts) -> bool {
        self.shell.variables = self.shell.exported.clone();
        self.set_environment(step, contexts);

        let settings = [
            Some(step),
            self.job.get("defaults").get("run"),
            self.workflow.get("defaults").get("run"),
        ];
        let written = match settings
            .into_iter()
            .find_map(|settings| settings.get("working-directory"))
        {
            Some(folder) if step.has("run") => folder.text(),
            _ => "",
        };

        let folder = &mut self.shell.folder;
        folder.current = folder.top.clone();
        folder.current = folder.join(&contexts.fill(written, &self.shell.variables));
        !contexts.rules_out(step.str("if"), &self.shell.variables)
    }

    fn filled(&self, script: YamlNode, contexts: &Contexts) -> String {
        let lines = script.text().lines();
        Vec::from_iter(lines.map(|line| contexts.fill(line, &self.shell.variables))).join("\n")
    }

    fn action(&mut self, step: YamlNode, contexts: &Contexts) -> Vec<DeployStep> {
        match self.composite(step, contexts) {
            Some(steps) => steps,
            None => Vec::from_iter(self.foreign_action(step, contexts)),
        }
    }

    fn foreign_action(&mut self, step: YamlNode, contexts: &Contexts) -> Option<DeployStep> {
        let name = step.get("uses")?.text().to_ascii_lowercase();

        if guesses::contains_any(&name, ACTIONS_THAT_MAKE_A_CLUSTER) {
            self.shell.has_own_cluster = true;
            None
        } else if guesses::contains_any(&name, ACTIONS_THAT_DO_NOT_WAIT) {
            None
        } else {
            Some(self.opaque(step, contexts))
        }
    }

    fn opaque(&self, caller: YamlNode, contexts: &Contexts) -> DeployStep {
        let given = caller.get("with").entries();
        let texts = Vec::from_iter(given.map(|(_, value)| self.filled(value, contexts)));
        let words = texts.iter().flat_map(|text| text.split_whitespace());

        DeployStep {
            mentions: self.shell.paths_among(words),
            ..DeployStep::opaque(caller.get("uses").unwrap_or(caller))
        }
    }

    /// Gives `None` unless the step uses a composite action of the repository.
    fn composite(&mut self, step: YamlNode, contexts: &Contexts) -> Option<Vec<DeployStep>> {
        let files = self.runner.files;
        let uses = step
            .get("uses")
            .filter(|uses| uses.text().starts_with("./"))?;
        let path = ["action.yml", "action.yaml"].iter().find_map(|name| {
            let written = format!("{}/{name}", uses.text());
            self.shell.folder.existing(&written, files)
        })?;

        let document = files.first_document(&path)?;
        let action = document.root();
        let inputs = runs::given(
            action.get("inputs"),
            step.get("with"),
            contexts,
            &self.shell.variables,
        );

        let mut steps = Vec::new();
        for inner in action.get("runs").get("steps")?.items() {
            if !self.start(inner, &inputs) {
                continue;
            }
            let Some(script) = inner.get("run") else {
                let found = self.foreign_action(inner, &inputs);
                steps.extend(found.map(|found| DeployStep {
                    span: uses.span(),
                    ..found
                }));
                continue;
            };

            let text = self.filled(script, &inputs);
            let lines_before = script.line() - 1;
            steps.extend(
                self.shell
                    .steps_in(&text, Some(&path), lines_before, &uses.span()),
            );
        }
        Some(steps)
    }
}

/// That action installs the latest Helm unless it is told a version.
pub(in crate::ci) fn installs_helm_4(workflow: YamlNode) -> bool {
    let mut steps = workflow
        .get("jobs")
        .entries()
        .flat_map(|(_, job)| job.get("steps").items());
    steps.any(|step| {
        let action = step.str("uses").to_ascii_lowercase();
        let version = step.get("with").str("version").trim_start_matches('v');
        let is_latest = action.starts_with("azure/") && matches!(version, "" | "latest");
        action.contains("setup-helm") && (is_latest || version.starts_with('4'))
    })
}
