//! The first document of a snapshot, which gives its version and its age.

use std::time::SystemTime;

use serde_json::{Value, json};

use crate::problem::{Problem, Remark};
use crate::yaml::{Lookup, YamlNode};

const GROUP: &str = "snapshot.rolllint";
const VERSION: &str = "v1";

/// It asks the server for each kind's full name, and so works whichever of the custom ones a
/// cluster has.
pub const COMMAND: &str = "kubectl get --all-namespaces --output json \"$(kubectl api-resources --verbs list --output name \
    | grep -E '^(nodes|namespaces|pods|resourcequotas|limitranges|serviceaccounts|services|persistentvolume(claim)?s\
    |(deployment|replicaset|statefulset|daemonset)s.apps|cronjobs.batch|horizontalpodautoscalers.autoscaling\
    |poddisruptionbudgets.policy|(priority|runtime|storage)classes\\..*|rollouts.argoproj.io|scaledobjects.keda.sh\
    |nodepools.karpenter.sh|verticalpodautoscalers\\..*|.*admissionpolic.*|.*\\.gatekeeper\\.sh\
     |(cluster|validating|mutating)?polic(ies|yexceptions)\\..*kyverno\\.io|clusterresourcequotas\\..*)$' | paste -sd, -)\"";

pub(super) fn header(taken: SystemTime) -> Value {
    json!({
        "apiVersion": format!("{GROUP}/{VERSION}"),
        "kind": "ClusterSnapshot",
        "metadata": {"name": "snapshot"},
        "takenAt": humantime::format_rfc3339_seconds(taken).to_string(),
    })
}

/// A sentence on the age of a snapshot. It is `None` for any other document.
pub fn remark(root: YamlNode, now: SystemTime) -> Option<Result<Remark, Problem>> {
    const DAY_SECONDS: u64 = 24 * 3600;
    let version = root
        .str("apiVersion")
        .strip_prefix(GROUP)?
        .trim_start_matches('/');
    let refuse =
        |message: String| Some(Err(Problem::at(root.source(), root.span().start, message)));

    if version != VERSION {
        return refuse(format!(
            "this snapshot is of version {version}, and this release of rolllint reads {VERSION}"
        ));
    }
    let Ok(taken) = humantime::parse_rfc3339(root.str("takenAt")) else {
        return refuse("this snapshot's `takenAt` is no time".into());
    };

    Some(Ok(Remark::SnapshotAge {
        file: root.source().path.clone(),
        days: now.duration_since(taken).unwrap_or_default().as_secs() / DAY_SECONDS,
    }))
}
