//! What the names and labels of objects are taken to say of a cluster.

use super::words::parts_of;

/// The Flux Kustomization of this name is taken to be the one that `flux bootstrap` writes, which
/// teams do not edit.
pub const FLUX_BOOTSTRAP_NAME: &str = "flux-system";

/// A ConfigMap or Secret with one of these in the key of a label or annotation is taken to get
/// further keys from a controller.
pub const CONFIG_FILLERS: &[&str] = &[
    "inject",
    "replicat",
    "reflect",
    "generat",
    "sealedsecrets",
    "cert-manager",
    "vault",
    "sync",
];

/// A CSI driver whose name starts like this is taken to serve a network file system, which several
/// nodes can mount.
pub const SHARED_VOLUME_DRIVERS: &[&str] = &["efs.", "nfs.", "smb.", "file.", "filestore."];

/// Whether a provisioner, or a StorageClass that is known only by this name, is taken to make volumes
/// that no node attaches: folders and disks of one node, and network file systems.
pub fn makes_unattached_volumes(name: &str) -> bool {
    parts_of(name).any(|word| {
        matches!(
            word,
            "local"
                | "hostpath"
                | "topolvm"
                | "nfs"
                | "efs"
                | "smb"
                | "cephfs"
                | "azurefile"
                | "file"
                | "filestore"
        )
    }) || name == "kubernetes.io/no-provisioner"
}

/// These label keys are all taken to name the app, so that a selector may have one where another
/// was meant.
pub const APP_NAME_LABELS: &[&str] = &["app", "name", "k8s-app", "app.kubernetes.io/name"];

/// Whether an image tag is one that teams move from build to build.
pub fn is_moving_tag(tag: &str) -> bool {
    const TAGS: &[&str] = &[
        "latest",
        "main",
        "master",
        "dev",
        "develop",
        "edge",
        "nightly",
        "stable",
        "staging",
        "prod",
        "production",
        "canary",
    ];

    TAGS.contains(&tag) || tag.ends_with("-latest") || tag.ends_with("-SNAPSHOT")
}

/// A Node with a label, an annotation or a name that starts like one of these is taken to have been
/// made on demand.
pub const ON_DEMAND_NODE_SIGNS: &[(&str, &str)] = &[
    ("karpenter.sh/", ""),
    ("eks.amazonaws.com/compute-type", "fargate"),
    ("eks.amazonaws.com/compute-type", "auto"),
    ("cluster-autoscaler.kubernetes.io/", ""),
    ("k8s.io/cluster-autoscaler/", ""),
    ("kubernetes.azure.com/cluster-autoscaler", ""),
    ("cloud.google.com/gke-nodepool", "nap-"),
    ("name", "gk3-"),
    ("name", "fargate-"),
    ("type", "virtual-kubelet"),
];

/// An object of such a kind, with this in its name, is taken to show that a cluster autoscaler
/// runs.
pub const AUTOSCALER_OBJECTS: &[(&str, &str)] = &[
    ("ConfigMap", "cluster-autoscaler-status"),
    ("Deployment", "cluster-autoscaler"),
    ("Pod", "cluster-autoscaler"),
];

/// Whether objects of a kind are commonly put in the namespace of the tool that reads them, and not in
/// that of their application.
pub fn is_kept_with_its_tool(group: &str, kind: &str) -> bool {
    matches!(
        (group, kind),
        ("velero.io" | "grafana.integreatly.org", _)
            | (
                "argoproj.io",
                "Application" | "ApplicationSet" | "AppProject"
            )
            | (
                "monitoring.coreos.com",
                "ServiceMonitor" | "PodMonitor" | "PrometheusRule" | "Probe"
            )
    )
}
