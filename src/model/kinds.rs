//! The one table of facts about kinds.

use super::fields::{self, Fields};
use super::labels::{POD_INDEX_LABEL, POD_NAME_LABEL};

/// The kinds of object that run pods.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WorkloadKind {
    Deployment,
    StatefulSet,
    DaemonSet,
    /// Argo's.
    Rollout,
    /// OpenShift's.
    DeploymentConfig,
    /// A ReplicationController is read as one too.
    ReplicaSet,
    Job,
    CronJob,
    Pod,
}

impl WorkloadKind {
    /// Whether a changed template starts a rolling update.
    pub fn rolls(self) -> bool {
        matches!(
            self,
            Self::Deployment
                | Self::StatefulSet
                | Self::DaemonSet
                | Self::Rollout
                | Self::DeploymentConfig
        )
    }

    /// The keys of the labels that its controller gives each pod.
    pub(super) fn pod_labels(self) -> &'static [&'static str] {
        match self {
            Self::Deployment => &["pod-template-hash"],
            Self::StatefulSet => &["controller-revision-hash", POD_NAME_LABEL, POD_INDEX_LABEL],
            Self::DaemonSet => &["controller-revision-hash", "pod-template-generation"],
            Self::Rollout => &["rollouts-pod-template-hash"],
            Self::DeploymentConfig => &["deployment", "deploymentconfig"],
            Self::Job | Self::CronJob => &[
                "job-name",
                "controller-uid",
                "batch.kubernetes.io/job-name",
                "batch.kubernetes.io/controller-uid",
            ],
            Self::ReplicaSet | Self::Pod => &[],
        }
    }

    /// The quota resource that counts the objects which record its revisions.
    pub fn revision_resource(self) -> Option<&'static str> {
        match self {
            Self::Deployment | Self::Rollout => Some("count/replicasets.apps"),
            Self::StatefulSet | Self::DaemonSet => Some("count/controllerrevisions.apps"),
            Self::DeploymentConfig => Some("count/replicationcontrollers"),
            Self::ReplicaSet | Self::Job | Self::CronJob | Self::Pod => None,
        }
    }
}

/// The typed view that objects of a kind are read into.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum View {
    Workload(WorkloadKind),
    Quota,
    LimitRange,
    Budget,
    Autoscaler,
    Node,
    Claim,
    RuntimeClass,
    PodTemplate,
}

/// The fields that the API server lets no update change.
#[derive(Debug, Clone, Copy)]
pub enum Immutable {
    Spec(&'static [&'static str]),
    SpecUnlessSuspended(&'static [&'static str]),
    /// The API server fills these in, so only two written values can be compared.
    SpecIfWritten(&'static [&'static str]),
    /// The kind has no `spec`.
    Top(&'static [&'static str]),
    /// The object's data, once it says `immutable: true`.
    DataIfMarked,
}

pub struct KindFacts {
    pub kind: &'static str,
    pub group: &'static str,
    version: &'static str,
    pub is_cluster_scoped: bool,
    pub view: Option<View>,
    pub fields: Option<&'static Fields>,
    pub immutable: Option<Immutable>,
    /// Whether a slip in the `kind` or `apiVersion` of such an object is reported.
    pub is_spell_checked: bool,
}

impl KindFacts {
    const fn new(group: &'static str, version: &'static str, kind: &'static str) -> Self {
        Self {
            kind,
            group,
            version,
            is_cluster_scoped: false,
            view: None,
            fields: None,
            immutable: None,
            is_spell_checked: false,
        }
    }

    const fn cluster_scoped(mut self) -> Self {
        self.is_cluster_scoped = true;
        self
    }

    const fn view(mut self, view: View) -> Self {
        self.view = Some(view);
        self
    }

    const fn workload(self, kind: WorkloadKind) -> Self {
        self.view(View::Workload(kind))
    }

    const fn fields(mut self, fields: &'static Fields) -> Self {
        self.fields = Some(fields);
        self
    }

    const fn immutable(mut self, immutable: Immutable) -> Self {
        self.immutable = Some(immutable);
        self
    }

    const fn spell_checked(mut self) -> Self {
        self.is_spell_checked = true;
        self
    }

    /// The version that a current cluster serves.
    pub fn api_version(&self) -> String {
        match self.group {
            "" => self.version.to_owned(),
            group => format!("{group}/{}", self.version),
        }
    }

    pub fn workload_kind(&self) -> Option<WorkloadKind> {
        match self.view? {
            View::Workload(kind) => Some(kind),
            _ => None,
        }
    }
}

pub static KINDS: &[KindFacts] = &[
    KindFacts::new("apps", "v1", "Deployment")
        .workload(WorkloadKind::Deployment)
        .fields(&fields::DEPLOYMENT)
        .immutable(Immutable::Spec(&["selector"]))
        .spell_checked(),
    KindFacts::new("apps", "v1", "StatefulSet")
        .workload(WorkloadKind::StatefulSet)
        .fields(&fields::STATEFUL_SET)
        .immutable(Immutable::Spec(&[
            "selector",
            "volumeClaimTemplates",
            "serviceName",
            "podManagementPolicy",
        ]))
        .spell_checked(),
    KindFacts::new("apps", "v1", "DaemonSet")
        .workload(WorkloadKind::DaemonSet)
        .fields(&fields::DAEMON_SET)
        .immutable(Immutable::Spec(&["selector"]))
        .spell_checked(),
    KindFacts::new("argoproj.io", "v1alpha1", "Rollout")
        .workload(WorkloadKind::Rollout)
        .fields(&fields::ROLLOUT)
        .immutable(Immutable::Spec(&["selector"])),
    KindFacts::new("batch", "v1", "Job")
        .workload(WorkloadKind::Job)
        .fields(&fields::JOB)
        .immutable(Immutable::SpecUnlessSuspended(&["template"]))
        .spell_checked(),
    KindFacts::new("batch", "v1", "CronJob")
        .workload(WorkloadKind::CronJob)
        .fields(&fields::CRON_JOB)
        .spell_checked(),
    KindFacts::new("", "v1", "Pod")
        .workload(WorkloadKind::Pod)
        .fields(&fields::POD),
    KindFacts::new("apps", "v1", "ReplicaSet").workload(WorkloadKind::ReplicaSet),
    KindFacts::new("", "v1", "ReplicationController").workload(WorkloadKind::ReplicaSet),
    KindFacts::new("apps.openshift.io", "v1", "DeploymentConfig")
        .workload(WorkloadKind::DeploymentConfig),
    KindFacts::new("", "v1", "PodTemplate").view(View::PodTemplate),
    // What governs workloads.
    KindFacts::new("", "v1", "ResourceQuota")
        .view(View::Quota)
        .fields(&fields::QUOTA)
        .immutable(Immutable::Spec(&["scopes"]))
        .spell_checked(),
    KindFacts::new("", "v1", "LimitRange")
        .view(View::LimitRange)
        .fields(&fields::LIMIT_RANGE)
        .spell_checked(),
    KindFacts::new("policy", "v1", "PodDisruptionBudget")
        .view(View::Budget)
        .fields(&fields::BUDGET)
        .spell_checked(),
    KindFacts::new("autoscaling", "v2", "HorizontalPodAutoscaler")
        .view(View::Autoscaler)
        .fields(&fields::AUTOSCALER)
        .spell_checked(),
    KindFacts::new("keda.sh", "v1alpha1", "ScaledObject").view(View::Autoscaler),
    // What pods refer to.
    KindFacts::new("", "v1", "PersistentVolumeClaim")
        .view(View::Claim)
        .immutable(Immutable::SpecIfWritten(&[
            "storageClassName",
            "accessModes",
            "volumeMode",
            "volumeName",
        ])),
    KindFacts::new("", "v1", "ConfigMap").immutable(Immutable::DataIfMarked),
    KindFacts::new("", "v1", "Secret").immutable(Immutable::DataIfMarked),
    KindFacts::new("", "v1", "Service").immutable(Immutable::SpecIfWritten(&[
        "clusterIP",
        "loadBalancerClass",
    ])),
    KindFacts::new("", "v1", "ServiceAccount"),
    KindFacts::new(RBAC, "v1", "RoleBinding").immutable(Immutable::Top(&["roleRef"])),
    // What has no namespace.
    KindFacts::new("quota.openshift.io", "v1", "ClusterResourceQuota")
        .view(View::Quota)
        .cluster_scoped(),
    KindFacts::new("", "v1", "Node")
        .view(View::Node)
        .cluster_scoped(),
    KindFacts::new("node.k8s.io", "v1", "RuntimeClass")
        .view(View::RuntimeClass)
        .immutable(Immutable::Top(&["handler"]))
        .cluster_scoped(),
    KindFacts::new("", "v1", "Namespace").cluster_scoped(),
    KindFacts::new("", "v1", "PersistentVolume").cluster_scoped(),
    KindFacts::new(RBAC, "v1", "ClusterRoleBinding")
        .immutable(Immutable::Top(&["roleRef"]))
        .cluster_scoped(),
    KindFacts::new("scheduling.k8s.io", "v1", "PriorityClass")
        .immutable(Immutable::Top(&["value", "preemptionPolicy"]))
        .cluster_scoped(),
    KindFacts::new("storage.k8s.io", "v1", "StorageClass")
        .immutable(Immutable::Top(&[
            "provisioner",
            "parameters",
            "reclaimPolicy",
            "volumeBindingMode",
        ]))
        .cluster_scoped(),
    KindFacts::new("resource.k8s.io", "v1", "DeviceClass").cluster_scoped(),
    KindFacts::new("storage.k8s.io", "v1", "CSIDriver").cluster_scoped(),
    KindFacts::new("networking.k8s.io", "v1", "IngressClass")
        .immutable(Immutable::Spec(&["controller"]))
        .cluster_scoped(),
    KindFacts::new("gateway.networking.k8s.io", "v1", "GatewayClass").cluster_scoped(),
    KindFacts::new("karpenter.sh", "v1", "NodePool").cluster_scoped(),
    KindFacts::new("apiregistration.k8s.io", "v1", "APIService").cluster_scoped(),
    KindFacts::new("apiextensions.k8s.io", "v1", "CustomResourceDefinition").cluster_scoped(),
    KindFacts::new(ADMISSION, "v1", "MutatingWebhookConfiguration").cluster_scoped(),
    KindFacts::new(ADMISSION, "v1", "ValidatingWebhookConfiguration").cluster_scoped(),
];

const RBAC: &str = "rbac.authorization.k8s.io";
const ADMISSION: &str = "admissionregistration.k8s.io";

pub fn find(group: &str, kind: &str) -> Option<&'static KindFacts> {
    named(kind).filter(|facts| facts.group == group)
}

/// Looks a kind up whatever its group. No two rows have the same name.
pub fn named(kind: &str) -> Option<&'static KindFacts> {
    KINDS.iter().find(|facts| facts.kind == kind)
}

/// A kind that the table lacks is taken to need a namespace, unless it is named like ClusterRole.
pub fn is_namespaced(kind: &str) -> bool {
    !kind.starts_with("Cluster") && !named(kind).is_some_and(|facts| facts.is_cluster_scoped)
}

/// Gatekeeper's constraints are of kinds that users define, so only their group can tell.
pub fn is_cluster_wide_policy(group: &str, kind: &str) -> bool {
    match group {
        "constraints.gatekeeper.sh" | "mutations.gatekeeper.sh" | "templates.gatekeeper.sh" => true,
        "policies.kyverno.io" => kind.ends_with("Policy") && !kind.starts_with("Namespaced"),
        _ => false,
    }
}

/// The group of an `apiVersion`, which is empty for the core group.
pub fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_row_is_found_by_its_name() {
        for facts in KINDS {
            assert!(
                std::ptr::eq(find(facts.group, facts.kind).unwrap(), facts),
                "{}",
                facts.kind
            );
        }
        assert!(find("serving.knative.dev", "Service").is_none());
    }
}
