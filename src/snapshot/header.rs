//! The first document of a snapshot, which gives its version and its age.

use std::time::SystemTime;

use serde_json::{Value, json};

use crate::problem::{Problem, Remark};
use crate::yaml::{Lookup, YamlNode};

const GROUP: &str = "snapshot.rolllint";
const VERSION: &str = "v1";

/// It asks the server for each kind's full name, and so works whichever of the custom ones a
/// cluster has.
const KINDS: &str = "--verbs list --output name \
    | grep -E '^(nodes|namespaces|pods|events|resourcequotas|limitranges|serviceaccounts|services|persistentvolume(claim)?s\
    |(deployment|replicaset|statefulset|daemonset)s.apps|cronjobs.batch|horizontalpodautoscalers.autoscaling\
    |poddisruptionbudgets.policy|(priority|runtime|storage)classes\\..*|rollouts.argoproj.io|scaledobjects.keda.sh\
    |nodepools.karpenter.sh|verticalpodautoscalers\\..*|.*admissionpolic.*|.*\\.gatekeeper\\.sh\
     |(cluster|validating|mutating)?polic(ies|yexceptions)\\..*kyverno\\.io|clusterresourcequotas\\..*)$' | paste -sd, -";

/// The shell commands that dump what a snapshot keeps, of some namespaces or of the whole cluster.
pub fn command(namespaces: &[String]) -> String {
    if namespaces.is_empty() {
        return format!(
            "kubectl get --all-namespaces --output json \"$(kubectl api-resources {KINDS})\"\n"
        );
    }

    let of_namespace = |name: &String| {
        let name = shell_words::quote(name);
        format!(
            "kubectl get namespace {name} --output json; kubectl get --namespace {name} --output json \
             \"$(kubectl api-resources --namespaced {KINDS})\""
        )
    };
    format!(
        "({})\n",
        Vec::from_iter(namespaces.iter().map(of_namespace)).join("; ")
    )
}

pub(super) fn header(taken: SystemTime, namespaces: &[String], denied: &[String]) -> Value {
    let mut header = json!({
        "apiVersion": format!("{GROUP}/{VERSION}"),
        "kind": "ClusterSnapshot",
        "metadata": {"name": "snapshot"},
        "takenAt": humantime::format_rfc3339_seconds(taken).to_string(),
    });

    for (key, names) in [("namespaces", namespaces), ("denied", denied)] {
        if !names.is_empty() {
            header[key] = names.into();
        }
    }
    header
}

/// Whether a text starts as a snapshot does.
pub fn is_one(text: &str) -> bool {
    const HEADER_BYTES: usize = 400;
    text[..text.floor_char_boundary(HEADER_BYTES)].contains(&format!("{GROUP}/"))
}

/// How old a snapshot is, and what it lacks. It is `None` for any other document.
pub fn remarks(root: YamlNode, now: SystemTime) -> Option<Result<Vec<Remark>, Problem>> {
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

    let file = root.source().path.clone();
    let mut remarks = vec![Remark::SnapshotAge {
        file: file.clone(),
        days: now.duration_since(taken).unwrap_or_default().as_secs() / DAY_SECONDS,
    }];

    let denied = Vec::from_iter(
        root.get("denied")
            .items()
            .map(|name| name.text().to_owned()),
    );
    if !denied.is_empty() {
        remarks.push(Remark::NotVisible { file, denied });
    }
    Some(Ok(remarks))
}
