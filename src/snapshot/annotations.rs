//! The annotations that a snapshot keeps.

use serde_json::{Map, Value};

use crate::guesses::{ON_DEMAND_NODE_SIGNS, names_a_credential};

/// The annotations that rolllint reads start with one of these.
const ANNOTATIONS: &[&str] = &[
    "rolllint/",
    "helm.sh/hook",
    "argocd.argoproj.io/hook",
    "argocd.argoproj.io/sync-",
    "sidecar.istio.io/",
    "linkerd.io/inject",
    "config.linkerd.io/",
    "storageclass.kubernetes.io/",
    "volume.beta.kubernetes.io/storage-class",
    "openshift.io/requester",
    "openshift.io/sa.scc.uid-range",
    "pod-policies.kyverno.io/",
    "cluster-autoscaler.kubernetes.io/",
    "karpenter.sh/do-not-",
    "kubernetes.io/config.mirror",
    "scheduler.alpha.kubernetes.io/",
];

/// It is null if there are none.
pub(super) fn those_read(all: &Value) -> Value {
    let is_read = |key: &str| {
        let mut starts = ANNOTATIONS.iter().chain(
            ON_DEMAND_NODE_SIGNS
                .iter()
                .map(|(start, _)| start)
                .filter(|start| start.contains('/')),
        );
        starts.any(|start| key.starts_with(start))
            && !key.contains("-template")
            && !names_a_credential(key)
    };
    let kept: Map<_, _> = all
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(key, _)| is_read(key))
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect();
    if kept.is_empty() {
        Value::Null
    } else {
        kept.into()
    }
}
