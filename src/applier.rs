//! What applies some manifests to a cluster, and how.

use std::fmt;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DeployTool {
    /// It goes by Helm's hooks. So do Flux's HelmReleases and helmfile.
    Helm,
    ArgoCd,
    /// A Flux Kustomization applies everything at once, and knows no hooks.
    Flux,
    /// The manifests are what an operator is expected to make of a custom resource.
    Operator,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ApplierName {
    Object {
        kind: String,
        /// It is empty if the object names none.
        namespace: String,
        name: String,
    },
    HelmfileRelease(String),
}

impl ApplierName {
    pub fn object(kind: &str, namespace: &str, name: &str) -> Self {
        Self::Object {
            kind: kind.into(),
            namespace: namespace.into(),
            name: name.into(),
        }
    }
}

/// Writes it as in `HelmRelease shop/web`.
impl fmt::Display for ApplierName {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Object {
                kind,
                namespace,
                name,
            } if namespace.is_empty() => write!(out, "{kind} {name}"),
            Self::Object {
                kind,
                namespace,
                name,
            } => write!(out, "{kind} {namespace}/{name}"),
            Self::HelmfileRelease(name) => write!(out, "the release {name}"),
        }
    }
}

/// One release, Application or Kustomization.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Applier {
    pub tool: DeployTool,
    pub name: ApplierName,
    /// The namespace of objects that name none.
    pub namespace: Option<String>,
    /// Whether it is known to wait for its workloads before it goes on.
    pub waits: bool,
    /// The appliers that do not finish before its workloads have. It is among them if it waits.
    pub awaited_by: Vec<ApplierName>,
    /// The appliers that must have finished before it starts.
    pub after: Vec<ApplierName>,
}

impl Applier {
    pub fn new(tool: DeployTool, name: ApplierName, namespace: Option<String>) -> Self {
        Self {
            tool,
            name,
            namespace,
            waits: false,
            awaited_by: Vec::new(),
            after: Vec::new(),
        }
    }
}
