//! What applies some manifests to a cluster, and how.

use std::fmt;
use std::time::Duration;

use crate::yaml::Excerpt;
use rpds::RedBlackTreeSetSync;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DeployTool {
    /// It goes by Helm's hooks. So do Flux's HelmReleases and helmfile.
    Helm,
    ArgoCd,
    /// A Flux Kustomization applies everything at once, and knows no hooks.
    Flux,
    /// Its Kubernetes and kubectl providers know no hooks either.
    Terraform,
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
    Helmfile,
    /// It holds the address of a resource, such as `helm_release.web`.
    Terraform(String),
}

impl ApplierName {
    pub fn is_of_kind(&self, wanted: &str) -> bool {
        matches!(self, Self::Object { kind, .. } if kind == wanted)
    }

    pub fn is_terraform_resource(&self, resource_type: &str) -> bool {
        matches!(self, Self::Terraform(address) if address.split('.').any(|part| part == resource_type))
    }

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
            Self::Terraform(address) => write!(out, "{address}"),
            Self::Helmfile => write!(out, "the helmfile"),
        }
    }
}

/// One release, Application or Kustomization.
#[derive(Debug, Clone)]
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
    pub after: Predecessors,
    pub options: ApplyOptions,
    /// How long it waits for its workloads, if it does and that is known.
    pub timeout: Option<ApplierTimeout>,
}

/// Some appliers. Copies share their memory, since each link of a chain has all those before it.
#[derive(Debug, Clone, Default)]
pub struct Predecessors(RedBlackTreeSetSync<ApplierName>);

impl Predecessors {
    pub fn insert(&mut self, name: ApplierName) {
        self.0.insert_mut(name);
    }

    pub fn absorb(&mut self, other: &Self) {
        let mut smaller = other.clone();
        if smaller.0.size() > self.0.size() {
            std::mem::swap(self, &mut smaller);
        }
        smaller.iter().for_each(|name| self.insert(name.clone()));
    }

    pub fn contains(&self, name: &ApplierName) -> bool {
        self.0.contains(name)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &ApplierName> {
        self.0.iter()
    }
}

impl FromIterator<ApplierName> for Predecessors {
    fn from_iter<Names: IntoIterator<Item = ApplierName>>(names: Names) -> Self {
        Self(names.into_iter().collect())
    }
}

#[derive(Debug, Clone)]
pub struct ApplierTimeout {
    pub limit: Duration,
    /// It is `None` for the tool's default.
    pub at: Option<Excerpt>,
}

impl ApplierTimeout {
    /// That of helm, helm-controller and helmfile alike.
    pub const OF_HELM: Duration = Duration::from_secs(300);

    /// `written` is a duration such as `5m`, or a number of seconds. It gives `None` if that cannot be
    /// read, as a placeholder cannot.
    pub fn read(written: Option<Excerpt>, default: Duration) -> Option<Self> {
        let limit = match written.as_ref().map(|at| at.value().text()) {
            None => default,
            Some(text) => match text.parse() {
                Ok(seconds) => Duration::from_secs(seconds),
                Err(_) => humantime::parse_duration(text).ok()?,
            },
        };
        (!limit.is_zero()).then_some(Self { limit, at: written })
    }
}

/// What an applier does to every object, beyond applying it as it is written.
#[derive(Debug, Clone, Default)]
pub struct ApplyOptions {
    /// The labels and annotations by which the tool knows its own objects.
    pub owner_labels: Vec<(&'static str, String)>,
    pub owner_annotations: Vec<(&'static str, String)>,
    /// Flux's `commonMetadata`, which wins over an object's own.
    pub common_metadata: Option<Excerpt>,
    /// Argo CD's `managedNamespaceMetadata`, for the applier's own namespace.
    pub namespace_metadata: Option<Excerpt>,
    /// Whether it deletes an object whose update is refused, and makes it again.
    pub recreates: bool,
    /// Argo CD's options for the whole Application, such as `ServerSideApply=true`.
    pub sync_options: Vec<String>,
    /// Flux's `healthChecks`, which name the objects that it waits for.
    pub health_checks: Vec<Excerpt>,
    /// The entries of `ignoreDifferences`, if Argo CD leaves those fields as they are.
    pub kept_fields: Vec<Excerpt>,
}

impl ApplyOptions {
    /// What `setMetadataVisitor` adds in Helm, and `helm template` does not show.
    pub fn of_helm(release: &str, namespace: &str) -> Self {
        Self {
            owner_labels: vec![("app.kubernetes.io/managed-by", "Helm".into())],
            owner_annotations: vec![
                ("meta.helm.sh/release-name", release.into()),
                ("meta.helm.sh/release-namespace", namespace.into()),
            ],
            ..Self::default()
        }
    }
}

impl Applier {
    pub fn new(tool: DeployTool, name: ApplierName, namespace: Option<String>) -> Self {
        Self {
            tool,
            name,
            namespace,
            waits: false,
            awaited_by: Vec::new(),
            after: Predecessors::default(),
            options: ApplyOptions::default(),
            timeout: None,
        }
    }
}

/// Argo CD's owner annotation. Its value goes on from the Application's name to the object's.
pub const TRACKING_ID: &str = "argocd.argoproj.io/tracking-id";
