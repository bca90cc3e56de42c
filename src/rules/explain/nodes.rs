//! Labels and sums for a pod that fits on no node.

use super::amounts;
use crate::finding::{Cause, Finding, Reach};
use crate::ids::IdVec;
use crate::model::{Node, NodeId, Side};
use crate::phrase::{amount, list};
use crate::sim::{Filter, FilterFailure, FitError, InsufficientResource, RolloutResult};

/// Gives words that can follow "kept out by".
pub fn filter_name(filter: Filter) -> &'static str {
    match filter {
        Filter::Cordon => "a cordon",
        Filter::Taint => "a taint that it does not tolerate",
        Filter::NodeSelector => "its node selector or affinity",
        Filter::HostPort => "a host port that is taken",
        Filter::Resources => "lack of room",
        Filter::Disk => "a disk that another pod there has",
        Filter::Volume => "a ReadWriteOncePod volume that is in use",
        Filter::VolumeAffinity => "the zone or node of its volume",
        Filter::NoVolume => "the lack of a free PersistentVolume",
        Filter::SpreadLabel => "a spread key that the node lacks",
        Filter::Spread => "its topology spread",
        Filter::Affinity => "its pod affinity",
        Filter::AntiAffinity => "its anti-affinity",
        Filter::ExistingPodsAntiAffinity => "the anti-affinity of pods already there",
    }
}

/// Labels what keeps a pod off the nodes, and counts the nodes that each filter turns away. `pod`
/// is what to call it.
pub fn label_fit_error<'a>(
    finding: &mut Finding<'a>,
    rollout: &RolloutResult<'a>,
    error: &FitError<'a>,
    nodes: &IdVec<NodeId, Node<'a>>,
    pod: &str,
) {
    finding.reaching(if nodes.is_empty() {
        Reach::Labelled
    } else {
        Reach::Cluster
    });

    if !error.insufficient.is_empty() {
        finding.caused_by(Cause::FullNodes);
    }

    // The last filter turned away the nodes that came closest, so its place is the one to change.
    for failure in error.failures.iter().rev() {
        match failure.filter {
            Filter::Resources => label_requests(finding, rollout, &error.insufficient, pod),
            _ => label_rule(finding, rollout, failure, pod),
        }
    }
    if finding.labels.is_empty() {
        finding.at(rollout.workload.meta.at(), format!("{pod} has no node"));
    }

    finding.note_if_any(ruled_out(error));

    let counts_tainted_nodes = rollout
        .workload
        .pod
        .is_some_and(|pod| pod.spreads.iter().any(|spread| !spread.honours_taints));
    if counts_tainted_nodes
        && [Filter::Taint, Filter::Spread]
            .iter()
            .all(|wanted| error.filters().any(|filter| filter == *wanted))
    {
        finding.note(
            "The spread counts the tainted nodes as empty domains. Set nodeTaintsPolicy: Honor to \
             leave them out.",
        );
    }

    if let Some(nearest) = error.nearest_node {
        for insufficient in &error.insufficient {
            label_nearest_node(finding, &nodes[nearest], insufficient);
        }
    }
}

fn label_requests<'a>(
    finding: &mut Finding<'a>,
    rollout: &RolloutResult<'a>,
    insufficient: &[InsufficientResource],
    pod: &str,
) {
    for &InsufficientResource {
        resource,
        requested,
        ..
    } in insufficient
    {
        if resource == "pods" {
            finding.at(
                rollout.workload.meta.at(),
                format!("{pod} needs a free pod slot"),
            );
        } else {
            amounts::label_largest(
                finding,
                rollout,
                Side::Request,
                resource,
                &format!("{pod} needs {}", amount(requested, resource)),
            );
        }
    }
}

fn label_rule<'a>(
    finding: &mut Finding<'a>,
    rollout: &RolloutResult<'a>,
    failure: &FilterFailure<'a>,
    pod: &str,
) {
    let workload = rollout.workload;
    let text = format!("{pod} is kept out by {}", filter_name(failure.filter));

    let own_rule = failure.at.filter(|at| {
        workload
            .pod
            .is_none_or(|pod| at.is_in(pod.template.document()))
    });
    if let Some(at) = own_rule {
        finding.at(at, text);
        return;
    }

    // Any other cause is labelled only if there is nothing better to point at.
    if !finding.labels.is_empty() {
        return;
    }
    match failure.at {
        Some(at) => finding
            .at(workload.meta.at(), text)
            .at(at, "this rule repels it"),
        None => finding.at(
            workload
                .pod
                .and_then(|pod| pod.node_rules_at())
                .unwrap_or(workload.meta.at()),
            text,
        ),
    };
}

fn label_nearest_node<'a>(
    finding: &mut Finding<'a>,
    node: &Node<'a>,
    insufficient: &InsufficientResource,
) {
    let &InsufficientResource {
        resource,
        requested,
        free,
        allocatable,
    } = insufficient;
    let name = if node.name.is_empty() {
        String::new()
    } else {
        format!(", {},", node.name)
    };

    finding
        .note(format!(
            "The node that comes closest{name} has {} free of its {allocatable}, and the pod \
             needs {requested}.",
            amount(free, resource)
        ))
        .also(
            node.allocatable_at(resource),
            format!("{free} of this is free"),
        );
}

fn ruled_out(error: &FitError) -> Option<String> {
    let total: usize = error.failures.iter().map(|failure| failure.nodes).sum();

    match (total, error.failures.as_slice()) {
        (0, _) => None,
        (1, [only]) => Some(format!(
            "The one node that it could use is ruled out by {}.",
            filter_name(only.filter)
        )),
        (_, [only]) => Some(format!(
            "All {total} nodes are ruled out by {}.",
            filter_name(only.filter)
        )),
        (_, several) => {
            let each = several
                .iter()
                .map(|failure| format!("{} by {}", failure.nodes, filter_name(failure.filter)));
            Some(format!("All {total} nodes are ruled out: {}.", list(each)))
        }
    }
}
