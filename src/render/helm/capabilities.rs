//! What a chart sees of the cluster.

use crate::config::TargetSettings;
use crate::files::Stage;
use crate::model::versions::REMOVED_APIS;

/// The version that rolllint models.
pub(super) const DEFAULT_KUBE_VERSION: &str = "1.34.0";

/// A cluster lists each kind under its version, where helm by itself lists only the versions.
const SERVED_KINDS: &[(&str, &[&str])] = &[
    (
        "v1",
        &[
            "ConfigMap",
            "Endpoints",
            "LimitRange",
            "Namespace",
            "Node",
            "PersistentVolume",
            "PersistentVolumeClaim",
            "Pod",
            "PodTemplate",
            "ReplicationController",
            "ResourceQuota",
            "Secret",
            "Service",
            "ServiceAccount",
        ],
    ),
    (
        "admissionregistration.k8s.io/v1",
        &[
            "MutatingWebhookConfiguration",
            "ValidatingAdmissionPolicy",
            "ValidatingAdmissionPolicyBinding",
            "ValidatingWebhookConfiguration",
        ],
    ),
    ("apiextensions.k8s.io/v1", &["CustomResourceDefinition"]),
    ("apiregistration.k8s.io/v1", &["APIService"]),
    (
        "apps/v1",
        &[
            "ControllerRevision",
            "DaemonSet",
            "Deployment",
            "ReplicaSet",
            "StatefulSet",
        ],
    ),
    ("autoscaling/v1", &["HorizontalPodAutoscaler"]),
    ("autoscaling/v2", &["HorizontalPodAutoscaler"]),
    ("batch/v1", &["CronJob", "Job"]),
    ("certificates.k8s.io/v1", &["CertificateSigningRequest"]),
    ("coordination.k8s.io/v1", &["Lease"]),
    ("discovery.k8s.io/v1", &["EndpointSlice"]),
    (
        "flowcontrol.apiserver.k8s.io/v1",
        &["FlowSchema", "PriorityLevelConfiguration"],
    ),
    (
        "networking.k8s.io/v1",
        &["Ingress", "IngressClass", "NetworkPolicy"],
    ),
    ("node.k8s.io/v1", &["RuntimeClass"]),
    ("policy/v1", &["PodDisruptionBudget"]),
    (
        "rbac.authorization.k8s.io/v1",
        &["ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"],
    ),
    ("scheduling.k8s.io/v1", &["PriorityClass"]),
    (
        "storage.k8s.io/v1",
        &[
            "CSIDriver",
            "CSINode",
            "CSIStorageCapacity",
            "StorageClass",
            "VolumeAttachment",
        ],
    ),
];

#[derive(Debug, Clone, Default)]
pub struct Capabilities {
    pub kube_version: Option<String>,
    /// Those that the cluster has beyond Kubernetes' own.
    pub api_versions: Vec<String>,
}

impl Capabilities {
    pub fn of(settings: &TargetSettings) -> Self {
        Self {
            kube_version: settings.kube_version.map(|version| version.to_string()),
            api_versions: settings.api_versions.clone(),
        }
    }

    /// `helm template` lists every version that its client knows, and has no flag to take one away.
    /// So a template that asks for one which the cluster no longer serves asks for another name.
    pub(super) fn hide_removed_versions(&self, stage: &mut Stage) {
        let version = self.kube_version.as_deref().unwrap_or(DEFAULT_KUBE_VERSION);
        let minor = version
            .split('.')
            .nth(1)
            .and_then(|minor| minor.parse().ok());

        let mut rewritten = Vec::new();
        for (place, content) in stage.contents() {
            if memchr::memmem::find(content, b"APIVersions.Has").is_none() {
                continue;
            }
            let mut template = String::from_utf8_lossy(content).into_owned();
            for (removed, since, _) in REMOVED_APIS {
                if minor >= Some(*since) && !self.api_versions.iter().any(|own| own == removed) {
                    let question = format!("APIVersions.Has \"{removed}\"");
                    template = template.replace(&question, "APIVersions.Has \"removed\"");
                }
            }
            rewritten.push((place.to_owned(), template));
        }

        for (place, template) in rewritten {
            stage.put(place, template);
        }
    }

    pub(super) fn api_versions_flag(&self) -> String {
        let mut all = Vec::new();
        for (version, kinds) in SERVED_KINDS {
            all.push((*version).to_owned());
            all.extend(kinds.iter().map(|kind| format!("{version}/{kind}")));
        }
        all.extend_from_slice(&self.api_versions);

        format!("--api-versions={}", all.join(","))
    }
}
