//! What `skaffold run` deploys, with no profile and with each one.
//!
//! See <https://skaffold.dev/docs/references/yaml/>.

use super::folder::WorkingFolder;
use super::script::Runner;
use super::step::{self, Action, DeployStep, Job, Payload, ReleaseOptions};
use crate::gap::UnknownPart;
use crate::render::helm::CHART_FILE;
use crate::yaml::{Document, Lookup, YamlNode};

pub(super) fn jobs(configurations: &[Document], runner: &Runner) -> Vec<Job> {
    let mut runs = Vec::new();

    for root in configurations.iter().map(Document::root) {
        let profiles = root.get("profiles").items().map(Some);
        for profile in [None].into_iter().chain(profiles) {
            step::add_run(&mut runs, steps(root, profile, runner));
        }
    }

    vec![Job {
        runs,
        needs: Vec::new(),
    }]
}

fn steps(root: YamlNode, profile: Option<YamlNode>, runner: &Runner) -> Vec<DeployStep> {
    // A profile replaces each list that it gives.
    let list_at = |pointer: &str| {
        let own = profile.and_then(|profile| profile.pointer(pointer));
        own.or(root.pointer(pointer)).items()
    };
    let folder = WorkingFolder::at_top(runner.top);

    let mut steps = Vec::new();
    for pointer in [
        "/manifests/rawYaml",
        "/manifests/kustomize/paths",
        "/deploy/kubectl/manifests",
        "/deploy/kustomize/paths",
    ] {
        for path in list_at(pointer) {
            let action = Action::Apply {
                verb: "apply",
                payload: Payload::Paths(vec![folder.resolve(path.text())]),
            };
            steps.push(DeployStep {
                namespace: root.pointer("/deploy/kubectl/defaultNamespace").map(filled),
                ..DeployStep::new(action, path.span())
            });
        }
    }

    for pointer in ["/manifests/helm/releases", "/deploy/helm/releases"] {
        steps.extend(list_at(pointer).map(|written| release(written, &folder, runner)));
    }

    // skaffold waits for each rollout by itself.
    steps.push(DeployStep::opaque(root));
    steps
}

fn release(written: YamlNode, folder: &WorkingFolder, runner: &Runner) -> DeployStep {
    let files = runner.files;
    let mut options = ReleaseOptions {
        name: written
            .get("name")
            .map(filled)
            .filter(|name| !name.contains('$')),
        values: Vec::new(),
        set: Vec::new(),
        unknown: Vec::new(),
    };

    for name in written.get("valuesFiles").items().map(filled) {
        match folder.existing(&name, files) {
            Some(path) => options.values.push(vec![path]),
            None => options.unknown.push(UnknownPart::Values(name)),
        }
    }
    for field in ["setValues", "setValueTemplates", "overrides"] {
        add_assignments("", written.get(field), &mut options.set);
    }

    let chart = folder.existing(written.str("chartPath"), files);
    let action = Action::Release {
        chart: chart.filter(|chart| files.is_file(&chart.join(CHART_FILE))),
        options,
        wait: None,
        is_only_templated: false,
    };
    DeployStep {
        namespace: written.get("namespace").map(filled),
        ..DeployStep::new(action, written.get("name").unwrap_or(written).span())
    }
}

fn add_assignments(name: &str, value: Option<YamlNode>, set: &mut Vec<(&'static str, String)>) {
    match value {
        Some(value) if value.is_list() => {
            set.push(("--set-json", format!("{name}={}", value.to_json())))
        }
        Some(value) if value.is_scalar() => set.push((
            "--set",
            format!("{name}={}", filled(value).replace(',', "\\,")),
        )),
        _ => {
            for (key, inner) in value.entries() {
                let dot = if name.is_empty() { "" } else { "." };
                add_assignments(&format!("{name}{dot}{}", key.text()), Some(inner), set);
            }
        }
    }
}

/// skaffold fills in `{{.NAME}}` from the environment, as a shell does `${NAME}`.
fn filled(value: YamlNode) -> String {
    let mut parts = value.text().split("{{");
    let mut text = parts.next().unwrap_or_default().to_owned();

    for part in parts {
        let (inside, rest) = part.split_once("}}").unwrap_or((part, ""));
        let name = inside.split_whitespace().next().unwrap_or_default();
        text += &format!("${{{}}}{rest}", name.trim_start_matches('.'));
    }
    text
}
