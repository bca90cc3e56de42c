//! Which values in a document are Kubernetes objects, and what each is called.

use std::fmt;

use super::kinds::{self, KindFacts, WorkloadKind};
use super::labels::Labels;
use crate::applier::{Applier, DeployTool};
use crate::doubt::Doubt;
use crate::yaml::{Document, Lookup, Origin, YamlNode};

/// A document, with what applies it if a deploying tool was followed to it.
#[derive(Debug, Clone, Copy)]
pub struct Manifest<'a> {
    pub document: &'a Document,
    pub applier: Option<&'a Applier>,
    pub doubt: Option<&'a Doubt>,
}

impl<'a> Manifest<'a> {
    pub fn plain(document: &'a Document) -> Self {
        Self {
            document,
            applier: None,
            doubt: None,
        }
    }

    /// Its objects. It is either one object or a list of them.
    pub fn headers(self) -> Vec<Header<'a>> {
        let mut found = Vec::with_capacity(1);
        self.collect(self.document.root(), TypeMeta::default(), &mut found);
        found
    }

    fn collect(self, yaml: YamlNode<'a>, of_list: TypeMeta<'a>, found: &mut Vec<Header<'a>>) {
        let own = TypeMeta::read(yaml, of_list);

        if let Some(item_kind) = own.kind.strip_suffix("List")
            && yaml.entry("items").is_some()
        {
            let of_items = match item_kind {
                "" => TypeMeta::default(),
                kind => TypeMeta { kind, ..own },
            };
            for item in yaml.get("items").items() {
                self.collect(item, of_items, found);
            }
        } else if own.is_of_an_object(yaml) {
            found.push(Header::read(yaml, own, self));
        }
    }
}

/// An object as written, before its namespace is settled.
#[derive(Debug, Clone, Copy)]
pub struct Header<'a> {
    pub yaml: YamlNode<'a>,
    pub api_version: &'a str,
    pub kind: &'a str,
    pub name: &'a str,
    /// It is the one that the object names, or else the one that its applier gives it.
    pub namespace: Option<&'a str>,
    pub applier: Option<&'a Applier>,
    pub doubt: Option<&'a Doubt>,
}

/// An object's `apiVersion` and `kind`, either of which may be empty.
#[derive(Clone, Copy, Default)]
struct TypeMeta<'a> {
    api_version: &'a str,
    kind: &'a str,
}

impl<'a> TypeMeta<'a> {
    /// The items of a typed list, such as a PodList, take what they leave out from `of_list`.
    fn read(yaml: YamlNode<'a>, of_list: Self) -> Self {
        let api_version = yaml
            .non_empty("apiVersion")
            .map_or(of_list.api_version, YamlNode::text);
        let kind = yaml.non_empty("kind").map_or(of_list.kind, YamlNode::text);

        // Support bundles hold nodes as the client library has them, with no kind.
        if kind.is_empty() && yaml.get("status").has("allocatable") {
            return Self {
                api_version: "v1",
                kind: "Node",
            };
        }
        Self { api_version, kind }
    }

    fn is_of_an_object(self, yaml: YamlNode) -> bool {
        if self.api_version.is_empty() {
            // No other tool has these kinds, so the missing version is a slip that must be
            // reported.
            let is_built_in = matches!(
                self.kind,
                "Deployment" | "StatefulSet" | "DaemonSet" | "Node"
            );
            return is_built_in
                && ["metadata", "spec", "status"]
                    .iter()
                    .any(|field| yaml.has(field));
        }

        let is_build_file = self.api_version.starts_with("kustomize.config.k8s.io");
        // `oc process` needs no name for a Template.
        let is_template = self.kind == "Template" && yaml.has("objects");
        !self.kind.is_empty() && !is_build_file && (yaml.has("metadata") || is_template)
    }
}

impl<'a> Header<'a> {
    /// The objects of a document that no tool was followed to.
    pub fn all_in(document: &'a Document) -> Vec<Self> {
        Manifest::plain(document).headers()
    }

    fn read(
        yaml: YamlNode<'a>,
        TypeMeta { api_version, kind }: TypeMeta<'a>,
        Manifest { applier, doubt, .. }: Manifest<'a>,
    ) -> Self {
        let metadata = yaml.get("metadata");
        let name = match metadata.str("name") {
            "" => metadata.str("generateName"),
            name => name,
        };

        Self {
            yaml,
            api_version,
            kind,
            name,
            namespace: Self::namespace_of(yaml, kind, applier),
            applier,
            doubt,
        }
    }

    /// The namespace that an object names, or else the one that its applier gives it.
    pub fn namespace_of(
        yaml: YamlNode<'a>,
        kind: &str,
        applier: Option<&'a Applier>,
    ) -> Option<&'a str> {
        match yaml.get("metadata").str("namespace") {
            "" => {}
            "default" if yaml.source().origin == Origin::RenderedWithoutNamespace => {}
            namespace => return Some(namespace),
        }

        let namespace = applier?.namespace.as_deref()?;
        if kinds::is_namespaced(kind) {
            Some(namespace)
        } else {
            None
        }
    }

    /// A retired group counts as the one that replaced it.
    pub fn group(&self) -> &'a str {
        match (kinds::group_of(self.api_version), self.kind) {
            ("extensions" | "", "Deployment" | "DaemonSet" | "ReplicaSet" | "StatefulSet") => {
                "apps"
            }
            ("", "DeploymentConfig") => "apps.openshift.io",
            (group, _) => group,
        }
    }

    pub fn workload_kind(&self) -> Option<WorkloadKind> {
        kinds::find(self.group(), self.kind)?.workload_kind()
    }

    pub fn rolls(&self) -> bool {
        self.workload_kind().is_some_and(WorkloadKind::rolls)
    }

    /// A workload with no selector is a slip if it is whole otherwise, and only a part of one if it
    /// lacks labels or images too.
    pub fn is_partial_workload(&self) -> bool {
        let spec = self.yaml.get("spec");
        if spec.has("selector") || spec.has("workloadRef") || !self.rolls() {
            return false;
        }

        let template = spec.get("template");
        let containers = template.get("spec").get("containers");
        let is_whole = template.get("metadata").has("labels")
            && containers.has_items()
            && containers.items().all(|container| container.has("image"));
        !is_whole
    }

    /// Each apply of an object with a generated name makes another one, and a Template is only ever
    /// processed.
    pub fn may_share_its_name(&self) -> bool {
        let is_template =
            self.kind == "Template" && matches!(self.group(), "" | "template.openshift.io");
        is_template || !self.yaml.get("metadata").has("name")
    }

    /// A custom kind that is named like a cluster-wide one, such as CloudNativePG's Cluster, has a
    /// namespace if it names one.
    pub fn is_namespaced(&self) -> bool {
        if kinds::is_cluster_wide_policy(self.group(), self.kind) {
            return false;
        }

        let is_custom = !self.group().ends_with(".k8s.io") && kinds::named(self.kind).is_none();
        kinds::is_namespaced(self.kind) || (is_custom && self.namespace.is_some())
    }

    /// The namespace that the object is in, or that it is.
    pub fn mentioned_namespace(&self) -> Option<&'a str> {
        if self.kind == "Namespace" {
            Some(self.name)
        } else if kinds::is_namespaced(self.kind) {
            self.namespace
        } else {
            None
        }
    }
}

/// An object's identity within its target.
#[derive(Debug, Clone, Copy)]
pub struct Meta<'a> {
    pub yaml: YamlNode<'a>,
    pub group: &'a str,
    pub kind: &'a str,
    pub name: &'a str,
    /// It is empty for a kind that has none.
    pub namespace: &'a str,
    /// Whether the namespace is a guess, because neither the object nor the user gave one.
    pub is_namespace_inferred: bool,
    /// It is false for what is only known to be in the cluster.
    pub is_linted: bool,
    /// Whether it was dumped from a cluster.
    pub is_live: bool,
    /// Whether it is linted only for what the checked files' policies do to it.
    pub is_reached: bool,
    /// It is `None` unless a deploying tool was followed to the object.
    pub applier: Option<&'a Applier>,
    pub doubt: Option<&'a Doubt>,
}

impl<'a> Meta<'a> {
    /// The other may be of another revision.
    pub fn is_same_object_as(&self, other: &Meta) -> bool {
        (self.name, self.kind, self.namespace) == (other.name, other.kind, other.namespace)
    }

    /// The best short thing to point at for the object as a whole.
    pub fn at(&self) -> YamlNode<'a> {
        let metadata = self.metadata();
        metadata
            .get("name")
            .or(metadata.get("generateName"))
            .or(self.yaml.get("kind"))
            .unwrap_or(self.yaml)
    }

    pub fn is_applied_by(&self, tool: DeployTool) -> bool {
        self.applier.is_some_and(|applier| applier.tool == tool)
    }

    pub fn facts(&self) -> Option<&'static KindFacts> {
        kinds::find(self.group, self.kind)
    }

    pub fn workload_kind(&self) -> Option<WorkloadKind> {
        self.facts()?.workload_kind()
    }

    pub fn rolls(&self) -> bool {
        self.workload_kind().is_some_and(WorkloadKind::rolls)
    }

    pub fn api_version(&self) -> &'a str {
        self.yaml.str("apiVersion")
    }

    pub fn metadata(&self) -> Option<YamlNode<'a>> {
        self.yaml.get("metadata")
    }

    pub fn spec(&self) -> Option<YamlNode<'a>> {
        self.yaml.get("spec")
    }

    pub fn labels(&self) -> Labels<'a> {
        Labels::read(self.metadata().get("labels"))
    }

    /// The mapping with the `labels` and `annotations` that its applier lays over its own.
    pub fn common_metadata(&self) -> Option<YamlNode<'a>> {
        Some(self.applier?.options.common_metadata.as_ref()?.value())
    }

    pub fn annotations(&self) -> Option<YamlNode<'a>> {
        self.metadata().get("annotations")
    }
}

impl fmt::Display for Meta<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.namespace {
            "" => write!(out, "{} {}", self.kind, self.name),
            namespace => write!(out, "{} {namespace}/{}", self.kind, self.name),
        }
    }
}
