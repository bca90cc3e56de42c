//! Short-hands that let a unit test start from the text of manifests.

use std::sync::Arc;

use crate::config::{TargetOptions, TargetSettings};
use crate::model::{ClusterObjects, Inventory, ReplayScope, Target};
use crate::yaml::{self, Document, Origin, Source};

pub fn source(text: &str) -> Arc<Source> {
    Source::new("app.yaml".as_ref(), text.to_owned(), Origin::File)
}

pub fn document(text: &str) -> Document {
    documents(text).remove(0)
}

pub fn documents(text: &str) -> Vec<Document> {
    yaml::parse(&source(text))
        .into_iter()
        .map(Result::unwrap)
        .collect()
}

/// The input of one target.
#[derive(Debug, Default)]
pub struct Example {
    pub manifests: String,
    /// The manifests of the running revision.
    pub before: Option<String>,
    /// Node pools, each as `--node` takes it.
    pub pools: Vec<String>,
}

impl Example {
    pub fn of(objects: &[&str]) -> Self {
        Self {
            manifests: objects.concat(),
            ..Self::default()
        }
    }

    pub fn from(mut self, objects: &[&str]) -> Self {
        self.before = Some(objects.concat());
        self
    }

    pub fn on(mut self, pool: &str) -> Self {
        self.pools.push(pool.to_owned());
        self
    }

    /// The model borrows from the parsed text, so it can be lent and not returned.
    pub fn with_target<T>(&self, look: impl FnOnce(&Target) -> T) -> T {
        let pools = self
            .pools
            .iter()
            .map(|pool| pool.parse().unwrap())
            .collect();
        let options = TargetOptions {
            nodes: Some(pools),
            ..TargetOptions::default()
        };
        let environment = TargetSettings::layered(&[&options]);

        let now = documents(&self.manifests);
        let earlier = self.before.as_deref().map(documents);
        let now = inventory(&now);
        let earlier = earlier.as_deref().map(inventory);

        look(&Target {
            settings: &environment,
            scope: ReplayScope::default(),
            desired: ClusterObjects::new(&now.objects, &environment),
            running: earlier
                .as_ref()
                .map(|earlier| ClusterObjects::new(&earlier.objects, &environment)),
        })
    }
}

fn inventory(documents: &[Document]) -> Inventory<'_> {
    Inventory::read(
        &Vec::from_iter(documents.iter().map(crate::model::Manifest::plain)),
        &[],
        None,
    )
}

pub fn object(api_version: &str, kind: &str, name: &str, body: &str) -> String {
    format!("---\napiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: {name}}}\n{body}\n")
}

/// A quota on cpu requests.
pub fn quota(cpu: &str) -> String {
    object(
        "v1",
        "ResourceQuota",
        "compute",
        &format!("spec: {{hard: {{cpu: {cpu}}}}}"),
    )
}

pub fn autoscaler(name: &str, min: u32, max: u32) -> String {
    let spec = format!(
        "spec: {{minReplicas: {min}, maxReplicas: {max}, scaleTargetRef: {{kind: Deployment, \
         name: {name}}}}}"
    );
    object("autoscaling/v2", "HorizontalPodAutoscaler", name, &spec)
}

/// A workload with one container, whose pods have the label `app` with its name.
#[derive(Debug, Clone, Copy)]
pub struct Manifest<'m> {
    pub kind: &'m str,
    pub name: &'m str,
    pub replicas: u32,
    /// The container's request, in millicores.
    pub cpu: u32,
    pub tag: u32,
    /// Further fields of the workload's spec and of the pod's, each ending in a comma.
    pub spec: &'m str,
    pub pod: &'m str,
}

impl<'m> Manifest<'m> {
    pub fn deployment(name: &'m str, replicas: u32, cpu: u32) -> Self {
        Self {
            kind: "Deployment",
            name,
            replicas,
            cpu,
            tag: 1,
            spec: "",
            pod: "",
        }
    }

    pub fn with_new_image(self) -> Self {
        Self {
            tag: self.tag + 1,
            ..self
        }
    }

    pub fn text(self) -> String {
        let Self {
            kind,
            name,
            replicas,
            cpu,
            tag,
            spec,
            pod,
        } = self;
        let api_version = if kind == "Rollout" {
            "argoproj.io/v1alpha1"
        } else {
            "apps/v1"
        };
        let body = format!(
            "spec: {{{spec} replicas: {replicas}, selector: {{matchLabels: {{app: {name}}}}}, \
             template: {{metadata: {{labels: {{app: {name}}}}}, spec: {{{pod} containers: \
             [{{name: app, image: 'app:{tag}', resources: {{requests: {{cpu: {cpu}m}}}}}}]}}}}}}"
        );
        object(api_version, kind, name, &body)
    }
}

/// A pod's `affinity` with one required term on the pods of an app. `kind` is `podAffinity` or
/// `podAntiAffinity`.
pub fn affinity(kind: &str, app: &str) -> String {
    format!(
        "affinity: {{{kind}: {{requiredDuringSchedulingIgnoredDuringExecution: [{{topologyKey: \
         kubernetes.io/hostname, labelSelector: {{matchLabels: {{app: {app}}}}}}}]}}}},"
    )
}
