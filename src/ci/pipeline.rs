//! One CI file, and the order in which its steps run.

use std::path::Path;
use std::sync::Arc;

use super::script::Runner;
use super::step::{Action, DeployStep, Job};
use super::{github, gitlab, skaffold};
use crate::files::Files;
use crate::yaml::{Document, Source};
use crate::{guesses, paths};

const GITHUB_FOLDER: &str = ".github/workflows";
const GITLAB_FOLDER: &str = ".gitlab/ci";

pub fn is_pipeline(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    path.parent().is_some_and(is_ci_folder)
        || name.ends_with(".gitlab-ci.yml")
        || name.ends_with(".gitlab-ci.yaml")
        || is_for_skaffold(path)
}

fn is_for_skaffold(path: &Path) -> bool {
    path.ends_with("skaffold.yaml") || path.ends_with("skaffold.yml")
}

fn is_ci_folder(folder: &Path) -> bool {
    folder.ends_with(GITHUB_FOLDER) || folder.ends_with(GITLAB_FOLDER)
}

pub struct Pipeline {
    pub document: Document,
    jobs: Vec<Job>,
    /// Whether it installs Helm 4, whose `--wait` is stricter.
    pub has_helm_4: bool,
    /// Whether it has more commands than are read.
    pub is_cut_short: bool,
}

impl Pipeline {
    pub fn read(source: &Arc<Source>, files: &Files) -> Option<Self> {
        // A GitLab file may open with a document that declares its inputs.
        let documents = files.documents(&source.path);
        let document = documents.last()?.clone();

        let folder = paths::folder_of(&source.path);
        let top = if is_ci_folder(&folder) {
            paths::join(&folder, "../..")
        } else {
            folder.clone()
        };
        let runner = Runner::new(&top, files);
        let jobs = if is_for_skaffold(&source.path) {
            skaffold::jobs(&documents, &runner)
        } else if folder.ends_with(GITHUB_FOLDER) {
            github::jobs(document.root(), &runner)
        } else {
            let main_file = paths::join(&top, ".gitlab-ci.yml");
            let is_main = paths::normalize(&source.path) == main_file;
            let main = if is_main {
                None
            } else {
                files.documents(&main_file).pop()
            };
            gitlab::jobs(document.root(), main.as_ref().map(Document::root), &runner)
        };

        let has_helm_4 =
            guesses::installs_helm_4(&source.text) || github::installs_helm_4(document.root());
        Some(Self {
            document,
            jobs,
            has_helm_4,
            is_cut_short: runner.is_exhausted(),
        })
    }

    /// Whether it may be only for a developer's own cluster.
    pub fn is_for_development(&self) -> bool {
        is_for_skaffold(&self.document.source.path)
    }

    pub fn all_steps(&self) -> impl Iterator<Item = &DeployStep> {
        self.jobs.iter().flat_map(|job| &job.runs).flatten()
    }

    /// The steps that put something of the repository on a cluster which outlives their job.
    pub fn deploys(&self) -> impl Iterator<Item = &DeployStep> {
        self.all_steps()
            .filter(|step| !step.is_on_own_cluster && !step.action.paths().is_empty())
    }

    /// Each step that can start a rollout on a cluster which outlives its job. With it come the
    /// steps after it, in its job and in the jobs that need that one.
    pub fn steps(&self) -> Vec<(&DeployStep, Vec<&DeployStep>)> {
        let mut all = Vec::new();

        for (position, job) in self.jobs.iter().enumerate() {
            let in_later_jobs: Vec<_> = self
                .jobs_after(position)
                .flat_map(|later| &later.runs)
                .flatten()
                .collect();

            for run in &job.runs {
                for (index, step) in run.iter().enumerate() {
                    let deploys =
                        matches!(step.action, Action::Apply { .. } | Action::Release { .. });
                    if deploys && !step.is_on_own_cluster {
                        let later = run[index + 1..].iter().chain(in_later_jobs.iter().copied());
                        all.push((step, later.collect()));
                    }
                }
            }
        }

        all
    }

    /// The jobs that need one, directly or through others.
    fn jobs_after(&self, first: usize) -> impl Iterator<Item = &Job> {
        let mut reached = vec![first];

        while let Some(next) = (0..self.jobs.len()).find(|next| {
            !reached.contains(next)
                && self.jobs[*next]
                    .needs
                    .iter()
                    .any(|need| reached.contains(need))
        }) {
            reached.push(next);
        }

        reached
            .into_iter()
            .skip(1)
            .map(|position| &self.jobs[position])
    }
}
