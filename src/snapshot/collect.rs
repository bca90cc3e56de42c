//! Asks a cluster for a snapshot's objects, with the user's own kubectl and with `get` alone.

use std::time::Duration;

use rayon::prelude::*;

use super::read::Snapshot;
use crate::problem::Problem;
use crate::process::{self, ToolError};
use crate::progress::Progress;

/// Secrets and ConfigMaps are never asked for.
const NAMESPACED: &[&str] = &[
    "resourcequotas",
    "limitranges",
    "pods",
    "deployments.apps",
    "replicasets.apps",
    "statefulsets.apps",
    "daemonsets.apps",
    "cronjobs.batch",
    "horizontalpodautoscalers.autoscaling",
    "poddisruptionbudgets.policy",
    "persistentvolumeclaims",
    "serviceaccounts",
    "services",
    "events",
    "rollouts.argoproj.io",
    "scaledobjects.keda.sh",
    "verticalpodautoscalers.autoscaling.k8s.io",
    "policies.kyverno.io",
    "policyexceptions.kyverno.io",
];

const CLUSTER_WIDE: &[&str] = &[
    "nodes",
    "persistentvolumes",
    "priorityclasses.scheduling.k8s.io",
    "runtimeclasses.node.k8s.io",
    "storageclasses.storage.k8s.io",
    "validatingadmissionpolicies.admissionregistration.k8s.io",
    "validatingadmissionpolicybindings.admissionregistration.k8s.io",
    "mutatingadmissionpolicies.admissionregistration.k8s.io",
    "mutatingadmissionpolicybindings.admissionregistration.k8s.io",
    "clusterresourcequotas.quota.openshift.io",
    "nodepools.karpenter.sh",
    "clusterpolicies.kyverno.io",
    "validatingpolicies.policies.kyverno.io",
    "mutatingpolicies.policies.kyverno.io",
    "constrainttemplates.templates.gatekeeper.sh",
    "constraints",
    "assign.mutations.gatekeeper.sh",
    "assignmetadata.mutations.gatekeeper.sh",
];

const TIME_LIMIT: Duration = Duration::from_secs(300);

struct Query<'q> {
    resource: &'static str,
    /// It is `None` for a cluster-wide kind, and for the context's own namespace.
    namespace: Option<&'q str>,
}

enum Answer {
    Objects(Vec<u8>),
    Denied,
    /// The cluster has no such kind, or no such namespace.
    Absent,
}

impl Query<'_> {
    fn ask(&self, context: &str) -> Result<Answer, Problem> {
        let mut command = process::command("kubectl");
        command
            .arg(format!("--context={context}"))
            .args(["get", "--output=json"]);
        match self.namespace {
            Some(name) if self.resource == "namespaces" => command.args(["--", "namespaces", name]),
            Some(name) => command
                .arg(format!("--namespace={name}"))
                .arg(self.resource),
            None => command.arg(self.resource),
        };
        if self.resource == "events" {
            command.arg("--field-selector=type=Warning");
        }

        let cause = match process::run_connected(command, TIME_LIMIT) {
            Ok(objects) => return Ok(Answer::Objects(objects)),
            Err(ToolError::Failed(words)) if words.contains("(Forbidden)") => {
                return Ok(Answer::Denied);
            }
            Err(ToolError::Failed(words))
                if words.contains("doesn't have a resource type")
                    || words.contains("(NotFound)") =>
            {
                return Ok(Answer::Absent);
            }
            Err(ToolError::Failed(words) | ToolError::Unfinished(words)) => words,
            Err(ToolError::NotInstalled) => {
                "kubectl is not on PATH; install it to take a snapshot".into()
            }
            Err(ToolError::NeedsNetwork) => "kubectl could not connect".into(),
        };
        Err(Problem::new(context.as_ref(), cause))
    }

    /// As in `nodes` or `pods in shop`.
    fn subject(&self) -> String {
        let kind = self.resource.split('.').next().unwrap_or_default();
        match self.namespace {
            Some(namespace) => format!("{kind} in {namespace}"),
            None => kind.into(),
        }
    }
}

/// With no namespaces, it takes the context's own.
pub fn collect(context: &str, namespaces: &[String]) -> Result<Snapshot, Problem> {
    let mut snapshot = Snapshot::default();

    // This goes first and alone, so that a login is asked for once, and a wrong context fails once.
    let mut namespaces = namespaces.to_vec();
    let first = Query {
        resource: "serviceaccounts",
        namespace: namespaces.first().map(String::as_str),
    };
    if let Answer::Objects(objects) = first.ask(context)?
        && namespaces.is_empty()
    {
        let accounts: serde_json::Value = serde_json::from_slice(&objects).unwrap_or_default();
        namespaces.extend(
            accounts["items"][0]["metadata"]["namespace"]
                .as_str()
                .map(String::from),
        );
    }

    let mut queries = Vec::from_iter(CLUSTER_WIDE.iter().map(|&resource| Query {
        resource,
        namespace: None,
    }));
    for namespace in &namespaces {
        let resources = ["namespaces"].iter().chain(NAMESPACED);
        queries.extend(resources.map(|&resource| Query {
            resource,
            namespace: Some(namespace),
        }));
    }

    let progress = Progress::start("Asking the cluster", queries.len());
    let answers: Vec<_> = queries
        .par_iter()
        .with_max_len(1)
        .map(|query| query.ask(context).inspect(|_| progress.advance()))
        .collect::<Result<_, _>>()?;

    for (query, answer) in queries.iter().zip(answers) {
        match answer {
            Answer::Objects(objects) => snapshot.add_dump(context.as_ref(), objects.as_slice())?,
            Answer::Denied => snapshot.denied.push(query.subject()),
            Answer::Absent => {}
        }
    }

    if !snapshot.has_namespaced_objects() {
        let message = match namespaces.as_slice() {
            [] => {
                "you can see nothing in this context's namespace; name another with -n NAME".into()
            }
            names => format!(
                "you can see nothing in {}; name your namespace with -n NAME",
                names.join(", ")
            ),
        };
        return Err(Problem::new(context.as_ref(), message));
    }
    snapshot.namespaces = namespaces;
    snapshot.put_in_order();
    Ok(snapshot)
}
