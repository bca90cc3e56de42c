//! What a kubectl command does to a rollout.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use super::command_line::CommandLine;
use super::folder::WorkingFolder;
use super::step::{Action, Payload, Wait, WaitKind, WorkloadName};
use crate::files::Files;

/// The default of `kubectl wait`. `kubectl rollout status` has none.
const WAIT_TIMEOUT: Duration = Duration::from_secs(30);

pub(super) struct Kubectl<'k> {
    pub line: &'k CommandLine<'k>,
    /// The commands that are piped into it.
    pub upstream: &'k [CommandLine<'k>],
    /// The body of its here-document.
    pub input: &'k str,
    pub folder: &'k WorkingFolder,
    pub files: &'k Files,
}

impl Kubectl<'_> {
    pub fn action(&self) -> Option<Action> {
        let line = self.line;

        let action = match line.arguments.as_slice() {
            ["process", assignments @ ..] => self.process(assignments)?,
            _ if line.has(&["--dry-run", "--local"]) => return None,
            ["apply" | "replace", ..] => Action::Apply {
                verb: "apply",
                payload: self.applied(),
            },
            ["set", "image", objects @ ..] => Action::Apply {
                verb: "set image",
                payload: changed(objects),
            },
            ["rollout", "restart", objects @ ..] => Action::Apply {
                verb: "rollout restart",
                payload: changed(objects),
            },
            ["rollout", "status", objects @ ..]
                if line
                    .values(&["-w", "--watch"])
                    .all(|value| value != "false") =>
            {
                self.wait(WaitKind::Rollout, objects, None)
            }
            ["wait", objects @ ..] => {
                let is_for_available = line.values(&["--for"]).any(|condition| {
                    condition
                        .to_ascii_lowercase()
                        .starts_with("condition=available")
                });
                let kind = if is_for_available {
                    WaitKind::Available
                } else {
                    WaitKind::Rollout
                };
                self.wait(kind, objects, Some(WAIT_TIMEOUT))
            }
            ["argo" | "rollouts", ..] => Action::Opaque,
            _ => return None,
        };

        Some(action)
    }

    /// `oc process` takes parameters as arguments, after `-p`, and from files.
    fn process(&self, assignments: &[&str]) -> Option<Action> {
        let written = self.line.values(&["-f", "--filename"]).last()?;
        let template = self.folder.existing(written, self.files)?;

        let mut parameters = BTreeMap::new();
        let mut add = |assignment: &str| {
            if let Some((name, value)) = assignment.trim().split_once('=') {
                parameters.insert(name.to_owned(), value.to_owned());
            }
        };
        for written in self.line.values(&["--param-file"]) {
            let path = self.folder.existing(written, self.files);
            if let Some(source) = path.and_then(|path| self.files.read(&path).ok()) {
                source.text.lines().for_each(&mut add);
            }
        }
        let flagged = self.line.values(&["-p", "--param"]);
        assignments.iter().copied().chain(flagged).for_each(add);

        Some(Action::Process {
            template,
            parameters,
        })
    }

    fn wait(&self, kind: WaitKind, objects: &[&str], default_timeout: Option<Duration>) -> Action {
        Action::Wait(Wait {
            kind,
            workloads: workloads(objects),
            is_for_all: objects.len() == 1 || self.line.has(&["-f", "--filename", "-k", "--all"]),
            timeout: self.line.timeout(default_timeout),
        })
    }

    fn applied(&self) -> Payload {
        let given: Vec<_> = self
            .line
            .values(&["-f", "--filename", "-k", "--kustomize"])
            .flat_map(|value| value.split(','))
            .collect();
        if given != ["-"] {
            let local = given.into_iter().filter(|path| !path.contains("://"));
            return Payload::Paths(local.map(|path| self.folder.resolve(path)).collect());
        }

        if ["Deployment", "StatefulSet", "DaemonSet"]
            .iter()
            .any(|kind| self.input.contains(&format!("kind: {kind}")))
        {
            return Payload::Workload(None);
        }

        // `kubectl create --dry-run` and `echo` make up their object, which is hardly ever a
        // workload.
        match self.upstream.first() {
            Some(first)
                if self.input.is_empty()
                    && first.program != "echo"
                    && !first.arguments.starts_with(&["create"]) =>
            {
                Payload::Paths(self.piped_paths(first))
            }
            _ => Payload::NoWorkload,
        }
    }

    /// Any word of the earlier commands that names something on the disk is taken to be what they
    /// read.
    fn piped_paths(&self, first: &CommandLine) -> Vec<PathBuf> {
        let mut paths: Vec<_> = self
            .upstream
            .iter()
            .flat_map(|line| {
                line.arguments
                    .iter()
                    .copied()
                    .chain(line.values(&["-k", "-f"]))
            })
            .map(|word| word.trim_start_matches('<'))
            .filter(|word| !word.is_empty() && *word != "-" && !word.starts_with(['$', '*']))
            .map(|word| self.folder.resolve(word))
            .filter(|path| self.files.exists(path))
            .collect();

        if paths.is_empty() && first.program == "kustomize" {
            paths.push(self.folder.current.clone());
        }
        paths
    }
}

fn changed(objects: &[&str]) -> Payload {
    let named = workloads(objects).into_iter().next();
    let is_another_kind =
        named.is_none() && objects.first().is_some_and(|word| !word.contains('$'));

    if is_another_kind {
        Payload::NoWorkload
    } else {
        Payload::Workload(named)
    }
}

/// Reads `deployment/web deployment/api` or `deployment web api`.
fn workloads(objects: &[&str]) -> Vec<WorkloadName> {
    let mut workloads = Vec::new();

    for (index, &word) in objects.iter().enumerate() {
        let (resource, name) = match word.split_once('/') {
            Some(parts) => parts,
            None if index > 0 => (objects[0], word),
            None => continue,
        };

        // A word with `=` gives a container's image.
        if let Some(kind) = kind_of(resource)
            && !name.contains('=')
        {
            workloads.push(WorkloadName {
                kind: kind.into(),
                name: name.into(),
            });
        }
    }

    workloads
}

/// A resource may be written with its group, as in `deployments.apps`.
fn kind_of(resource: &str) -> Option<&'static str> {
    match resource.to_ascii_lowercase().split('.').next()? {
        "deploy" | "deployment" | "deployments" => Some("Deployment"),
        "sts" | "statefulset" | "statefulsets" => Some("StatefulSet"),
        "ds" | "daemonset" | "daemonsets" => Some("DaemonSet"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn workloads_are_read_in_each_form_that_kubectl_takes() {
        for (objects, expected) in [
            ("deploy/web sts/db", "deployment/web statefulset/db"),
            (
                "daemonsets.apps logs metrics",
                "daemonset/logs daemonset/metrics",
            ),
            ("deployment web app=registry/app:2", "deployment/web"),
            ("cronjob/report", ""),
        ] {
            let names: Vec<_> = workloads(&Vec::from_iter(objects.split(' ')))
                .iter()
                .map(ToString::to_string)
                .collect();
            assert_eq!(names.join(" "), expected);
        }
    }
}
