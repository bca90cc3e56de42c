//! One request to the API server, and what is known of the cluster around it.

use std::borrow::Cow;
use std::sync::OnceLock;

use serde_json::{Value, json};

use crate::expressions::{Data, Fault};
use crate::model::{ClusterObjects, Object, live};

pub(super) const UNKNOWN_USER: &str = "the user who applies the workload";

#[derive(Clone, Copy)]
pub(super) struct Surroundings<'s, 'a> {
    pub cluster: &'s ClusterObjects<'a>,
    pub namespace: &'s str,
    /// Whether that is `default` only because nothing names another.
    pub is_namespace_guessed: bool,
}

impl<'a> Surroundings<'_, 'a> {
    /// It is `None` if the input does not describe the namespace.
    pub fn namespace_metadata(&self) -> Option<Value> {
        self.cluster.namespace(self.namespace)?.metadata_as_json()
    }

    /// The objects of a kind in a namespace, and those of that kind which are in none.
    pub fn objects(&self, kind: &str, namespace: &str) -> Vec<&'a Object<'a>> {
        let namespaced = self
            .cluster
            .namespace(namespace)
            .into_iter()
            .flat_map(|namespace| namespace.objects.iter());
        namespaced
            .chain(self.cluster.cluster_scoped.iter())
            .filter(|object| object.meta.kind == kind)
            // A snapshot keeps only the keys of a ConfigMap.
            .filter(|object| kind != "ConfigMap" || !live::is_from_a_snapshot(object.meta.yaml))
            .collect()
    }
}

pub(super) struct Request<'s, 'a> {
    /// For a template that stands as a pod, the workload that holds it.
    pub workload: Option<Value>,
    pub around: Surroundings<'s, 'a>,
    object: Value,
    /// It is there for an update.
    pub old: Option<Value>,
    /// The name of the controller's service account. It is `None` for whoever applies the
    /// workload.
    pub controller: Option<&'static str>,
    /// The object in the forms that the engines want, made when they first ask.
    data: OnceLock<[Data; 4]>,
    pub(super) query_root: OnceLock<jmespath::Rcvar>,
    pub(super) rego_review: OnceLock<regorus::Value>,
    template: OnceLock<Option<Box<Self>>>,
}

impl<'s, 'a> Request<'s, 'a> {
    pub fn new(
        around: Surroundings<'s, 'a>,
        object: Value,
        old: Option<Value>,
        controller: Option<&'static str>,
    ) -> Self {
        Self {
            around,
            object,
            old,
            controller,
            data: OnceLock::new(),
            workload: None,
            query_root: OnceLock::new(),
            rego_review: OnceLock::new(),
            template: OnceLock::new(),
        }
    }

    pub fn with_object(&self, object: Value) -> Self {
        Self::new(self.around, object, self.old.clone(), self.controller)
    }

    pub fn object(&self) -> &Value {
        &self.object
    }

    pub fn kind(&self) -> &str {
        text(&self.object["kind"])
    }

    pub fn name(&self) -> &str {
        text(&self.object["metadata"]["name"])
    }

    pub fn group_and_version(&self) -> (&str, &str) {
        let whole = text(&self.object["apiVersion"]);
        whole.split_once('/').unwrap_or(("", whole))
    }

    /// Every kind that runs pods has a regular plural.
    pub fn resource(&self) -> String {
        self.kind().to_lowercase() + "s"
    }

    pub fn operation(&self) -> &'static str {
        if self.old.is_some() {
            "UPDATE"
        } else {
            "CREATE"
        }
    }

    pub fn user(&self) -> Result<Value, Fault> {
        let controller = self.controller.ok_or_else(|| Fault::needs(UNKNOWN_USER))?;
        Ok(json!({
            "username": format!("system:serviceaccount:kube-system:{controller}"),
            "groups": ["system:serviceaccounts", "system:serviceaccounts:kube-system", "system:authenticated"],
        }))
    }

    /// An AdmissionRequest, without its objects.
    pub fn attributes(&self) -> Value {
        let sent = self.workload.as_ref().unwrap_or(&self.object);
        let whole = text(&sent["apiVersion"]);
        let (group, version) = whole.split_once('/').unwrap_or(("", whole));
        let plural = text(&sent["kind"]).to_lowercase() + "s";
        let kind = json!({"group": group, "version": version, "kind": sent["kind"]});
        let resource = json!({"group": group, "version": version, "resource": plural});

        json!({
            "kind": kind,
            "requestKind": kind,
            "resource": resource,
            "requestResource": resource,
            "name": text(&sent["metadata"]["name"]),
            "namespace": self.around.namespace,
            "operation": self.operation(),
            "userInfo": self.user().unwrap_or_default(),
            "dryRun": false,
            "options": {
                "apiVersion": "meta.k8s.io/v1",
                "kind": if self.old.is_some() { "UpdateOptions" } else { "CreateOptions" },
            },
        })
    }

    /// Autogen rewrites only the paths to `spec` and `metadata`, so the kind stays the workload's.
    fn object_in_expressions(&self) -> Cow<'_, Value> {
        let Some(workload) = &self.workload else {
            return Cow::Borrowed(&self.object);
        };

        let mut object = self.object.clone();
        for field in ["apiVersion", "kind"] {
            object[field] = workload[field].clone();
        }
        Cow::Owned(object)
    }

    /// An AdmissionRequest, as webhooks get it.
    pub fn whole(&self) -> Value {
        let mut whole = self.attributes();
        whole["object"] = self.object_in_expressions().into_owned();
        whole["oldObject"] = self.old.clone().unwrap_or_default();
        whole
    }

    /// The names that every policy in CEL may use.
    pub fn cel_names(&self) -> impl Iterator<Item = (&'static str, Data)> {
        let data = self.data.get_or_init(|| {
            let attributes = self.attributes();
            let fields = attributes
                .as_object()
                .into_iter()
                .flatten()
                .map(|(key, value)| {
                    (
                        key.as_str(),
                        if value.is_null() {
                            Data::Unknown(UNKNOWN_USER)
                        } else {
                            Data::of(value)
                        },
                    )
                });
            [
                Data::of(&self.object_in_expressions()),
                self.old.as_ref().map_or(Data::Null, Data::of),
                Data::map(fields),
                self.namespace_data(),
            ]
        });
        ["object", "oldObject", "request", "namespaceObject"]
            .into_iter()
            .zip(data.clone())
    }

    fn namespace_data(&self) -> Data {
        let name = self.around.namespace;
        let Some(metadata) = self.around.namespace_metadata() else {
            let unknown = Data::Unknown("the Namespace, which is not in the input");
            return Data::map([(
                "metadata",
                Data::map([
                    ("name", name.into()),
                    ("labels", unknown.clone()),
                    ("annotations", unknown),
                ]),
            )]);
        };

        Data::of(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}))
    }

    /// The same request with a workload's pod template in place of its object, which is what
    /// Kyverno's autogen comes to.
    pub fn on_template(&self) -> Option<&Self> {
        let as_pod = |object: &Value| {
            let mut pod = object.pointer(template_pointer(self.kind()))?.clone();
            set(
                &mut pod,
                &["metadata", "namespace"],
                self.around.namespace.into(),
            );
            (pod["apiVersion"], pod["kind"]) = ("v1".into(), "Pod".into());
            Some(pod)
        };
        self.template
            .get_or_init(|| {
                let mut pod = Self::new(
                    self.around,
                    as_pod(&self.object)?,
                    self.old.as_ref().and_then(as_pod),
                    self.controller,
                );
                pod.workload = Some(self.object.clone());
                Some(Box::new(pod))
            })
            .as_deref()
    }

    /// The workload with a changed template, as `on_template` gave it.
    pub fn with_template(&self, pod: &Value) -> Value {
        let mut object = self.object.clone();
        let mut metadata = pod["metadata"].clone();
        metadata
            .as_object_mut()
            .map(|metadata| metadata.shift_remove("namespace"));

        if let Some(template) = object.pointer_mut(template_pointer(self.kind())) {
            *template = json!({"metadata": metadata, "spec": pod["spec"]});
        }
        object
    }
}

pub(super) fn template_pointer(kind: &str) -> &'static str {
    match kind {
        "Pod" => "",
        "CronJob" => "/spec/jobTemplate/spec/template",
        _ => "/spec/template",
    }
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(super) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn entries(mapping: &Value) -> impl Iterator<Item = (&String, &Value)> {
    mapping.as_object().into_iter().flatten()
}

/// The place at a path. Whatever is in the way and is no mapping becomes one.
pub(super) fn place<'v>(mut root: &'v mut Value, path: &[&str]) -> &'v mut Value {
    for key in path {
        if !root.is_object() {
            *root = json!({});
        }
        root = &mut root[*key];
    }
    root
}

pub(super) fn set(root: &mut Value, path: &[&str], value: Value) {
    *place(root, path) = value;
}

/// A scalar as Go prints it.
pub(super) fn printed(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), String::from)
}
