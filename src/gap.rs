//! Whatever in the input makes, sizes or refuses pods, and was not played.

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::paths::PathSet;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gap {
    pub kind: GapKind,
    pub file: PathBuf,
    pub line: Option<usize>,
    /// It says what was left out, or why.
    pub detail: String,
    /// These are the other files whose change it keeps from being checked.
    pub inputs: Vec<PathBuf>,
}

/// The JSON report has these names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum GapKind {
    Release,
    Application,
    Template,
    UnbuiltRoot,
    TemplateFile,
    EncryptedFile,
    AdmissionPolicy,
    CustomResource,
    ValuesFile,
    RunningRevision,
}

impl Gap {
    pub fn new(kind: GapKind, file: &Path, detail: impl Into<String>) -> Self {
        Self {
            kind,
            file: file.to_owned(),
            line: None,
            detail: detail.into(),
            inputs: Vec::new(),
        }
    }

    pub fn with_inputs(self, inputs: Vec<PathBuf>) -> Self {
        Self { inputs, ..self }
    }

    pub fn involves(&self, changed: &PathSet) -> bool {
        changed.contains(&self.file) || self.inputs.iter().any(|input| changed.contains(input))
    }
}

impl GapKind {
    /// Whether a run that has this gap may lack objects that a run without it has.
    pub fn may_hold_objects(self) -> bool {
        match self {
            Self::Release
            | Self::Application
            | Self::Template
            | Self::UnbuiltRoot
            | Self::TemplateFile
            | Self::EncryptedFile => true,
            Self::AdmissionPolicy
            | Self::CustomResource
            | Self::ValuesFile
            | Self::RunningRevision => false,
        }
    }

    /// Says how many there are, as in "3 Helm releases".
    pub fn counted(self, number: usize) -> String {
        let (one, several) = match self {
            Self::Release => ("Helm release", "Helm releases"),
            Self::Application => ("GitOps application", "GitOps applications"),
            Self::Template => ("OpenShift Template", "OpenShift Templates"),
            Self::UnbuiltRoot => (
                "source that was not rendered",
                "sources that were not rendered",
            ),
            Self::TemplateFile => ("template file", "template files"),
            Self::EncryptedFile => ("encrypted manifest", "encrypted manifests"),
            Self::AdmissionPolicy => ("admission policy", "admission policies"),
            Self::CustomResource => (
                "custom resource that makes or sizes pods",
                "custom resources that make or size pods",
            ),
            Self::ValuesFile => (
                "values file that no target uses",
                "values files that no target uses",
            ),
            Self::RunningRevision => ("unknown running revision", "unknown running revisions"),
        };

        format!("{number} {}", if number == 1 { one } else { several })
    }

    /// The flag or command that closes it.
    pub fn cure(self) -> &'static str {
        match self {
            Self::Release => {
                "run `rolllint fetch`, or pipe `helm template` or `helmfile template` to `rolllint \
                 check -`"
            }
            Self::Application => {
                "run `rolllint fetch`, or pipe `argocd app manifests` or `flux build \
                 kustomization` to `rolllint check -`"
            }
            Self::Template => "pipe `oc process --local -f FILE` to `rolllint check -`",
            Self::UnbuiltRoot => {
                "run `rolllint fetch`, or pipe `kustomize build` or `helm template` to `rolllint \
                 check -`"
            }
            Self::TemplateFile => "fill it in, and pipe the result to `rolllint check -`",
            Self::EncryptedFile => "pipe `sops decrypt FILE` to `rolllint check -`",
            Self::AdmissionPolicy => "try a pod against it with `kubectl create --dry-run=server`",
            Self::CustomResource => {
                "give its pods with --cluster, as `kubectl get pods -o yaml` prints them"
            }
            Self::ValuesFile => {
                "give it with -f FILE, or run `rolllint init` for a target of its own"
            }
            Self::RunningRevision => "give a rendering of what is running with --from PATH",
        }
    }
}
