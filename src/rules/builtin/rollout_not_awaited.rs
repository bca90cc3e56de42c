use std::path::Path;

use crate::ci::{Action, DeployStep, Payload, WorkloadName};
use crate::config::Severity;
use crate::finding::Findings;
use crate::model::{Object, WorkloadKind};
use crate::render::terraform::ApplyWait;
use crate::rules::context::{NamespaceContext, Repository};
use crate::{guesses, paths};

const CONSEQUENCE: &str =
    "It succeeds as soon as the API server accepts the objects, even if no new pod ever starts.";

/// What to call a workload whose name is not known.
const UNNAMED: &str = "deployment/NAME";

/// A deploy command with nothing after it that could wait leaves the pipeline green whatever the
/// pods do.
pub(super) fn check_pipelines<'a>(repository: &Repository<'a>, findings: &mut Findings<'a>) {
    for pipeline in repository.pipelines {
        // Several jobs may share one line of a script.
        let mut reported = Vec::new();

        for (step, later) in pipeline.steps() {
            let may_wait = step.may_wait() || later.iter().any(|step| step.may_wait());
            if may_wait || reported.contains(&step.span) {
                continue;
            }
            // One wait after the last of several kubectl commands is the cure for all of them.
            let is_kubectl_deploy = |step: &DeployStep| {
                matches!(step.action, Action::Apply { .. })
                    && Deploy::of(step, repository).is_some()
            };
            if is_kubectl_deploy(step) && later.iter().any(|step| is_kubectl_deploy(step)) {
                continue;
            }
            let Some(Deploy { command, cure }) = Deploy::of(step, repository) else {
                continue;
            };

            reported.push(step.span.clone());
            let mut from_here = [step].into_iter().chain(later.iter().copied());
            let (fault, label, cure) = match from_here.find_map(|step| step.wait_ignored_by) {
                Some(setting) => (
                    "ignores whether the rollout finishes",
                    format!("{setting} throws away the result of the wait for this"),
                    format!("let the wait fail the job: take it out of the reach of {setting}"),
                ),
                None => (
                    "never waits for the rollout",
                    "nothing after this waits".into(),
                    cure,
                ),
            };

            findings
                .add(
                    Severity::Warning,
                    None,
                    format!("the pipeline runs {command} and {fault}"),
                )
                .at_part(pipeline.document.root(), step.span.clone(), label)
                .about(pipeline.document.source.text[step.span.clone()].trim_start_matches("- "))
                .note_if_any(
                    step.written_at.as_ref().map(|(file, line)| {
                        format!("The command is at {}:{line}.", paths::text(file))
                    }),
                )
                .note(CONSEQUENCE)
                .help(cure);
        }
    }
}

/// A command that starts a rollout and does not itself wait for it.
struct Deploy {
    command: String,
    cure: String,
}

impl Deploy {
    fn of(step: &DeployStep, repository: &Repository) -> Option<Self> {
        match &step.action {
            Action::Release {
                wait: None,
                chart,
                is_only_templated: false,
                ..
            } if chart
                .iter()
                .all(|path| repository.may_have_rollouts_at(path)) =>
            {
                Some(Self {
                    command: "helm".into(),
                    cure: "add --wait to this command".into(),
                })
            }
            Action::Apply { verb, payload } => {
                let status = status_command(&workload_in(payload, repository)?, step);
                Some(Self {
                    command: format!("kubectl {verb}"),
                    cure: format!("add after it, for each workload: {status}"),
                })
            }
            _ => None,
        }
    }
}

/// A workload that the payload holds, as `kind/name`.
fn workload_in(payload: &Payload, repository: &Repository) -> Option<String> {
    let paths = match payload {
        Payload::NoWorkload => return None,
        Payload::Workload(Some(name)) => return Some(name.to_string()),
        Payload::Workload(None) => return Some(UNNAMED.into()),
        Payload::Paths(paths) => paths,
    };

    // kubectl cannot wait for an Argo Rollout.
    let mut headers = paths
        .iter()
        .flat_map(|path| repository.manifests_at(path))
        .flat_map(|file| file.headers());
    if let Some(header) = headers
        .find(|header| header.rolls() && header.workload_kind() != Some(WorkloadKind::Rollout))
    {
        return Some(
            WorkloadName {
                kind: header.kind.into(),
                name: header.name.into(),
            }
            .to_string(),
        );
    }

    if paths
        .iter()
        .any(|path| is_workload_written_later(path, repository))
    {
        Some(UNNAMED.into())
    } else {
        None
    }
}

/// A file that the job itself writes cannot be read, so its name has to speak for it.
fn is_workload_written_later(path: &Path, repository: &Repository) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    !repository.files.exists(path)
        && !guesses::contains_any(&name, guesses::NON_WORKLOAD_FILE_WORDS)
}

fn status_command(workload: &str, step: &DeployStep) -> String {
    // Quotes would keep the shell from filling in a variable.
    let workload = if workload.contains('$') {
        workload.into()
    } else {
        shell_words::quote(workload)
    };

    match step.known_namespace() {
        Some(namespace) => format!(
            "kubectl rollout status {workload} -n {} --timeout=10m",
            shell_words::quote(namespace)
        ),
        None => format!("kubectl rollout status {workload} --timeout=10m"),
    }
}

/// A Terraform resource says in itself whether it waits.
pub(super) fn check_objects<'a>(context: &NamespaceContext<'a>, findings: &mut Findings<'a>) {
    for Object { meta, .. } in context.judged_objects() {
        if let Some(ApplyWait::DoesNotWait { at, cure }) = ApplyWait::of(meta) {
            findings
                .warning(
                    meta,
                    format!("Terraform applies {meta} and never waits for the rollout"),
                )
                .at(at, "nothing waits here")
                .note(CONSEQUENCE)
                .help(cure);
        }
    }
}
