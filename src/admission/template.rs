//! What the API server accepts in a template, and what then keeps every pod from being made.

use super::pod::AdmittedPod;
use super::refusal::Refusal;
use super::request::AdmissionRequest;
use crate::model::WorkloadKind;
use crate::yaml::{Lookup, YamlNode};

/// With its hash, the name becomes the value of the label `controller-revision-hash`.
const LONGEST_STATEFUL_SET_NAME: usize = 52;

pub(super) fn check<'a>(
    pod: &AdmittedPod<'a>,
    request: &AdmissionRequest<'a>,
) -> Option<Refusal<'a>> {
    // A bare pod with these fields is most often one that was saved from a cluster.
    if request.workload.meta.is_live || request.workload.kind == WorkloadKind::Pod {
        return None;
    }
    long_name(request)
        .or_else(|| set_by_admission(pod, request))
        .or_else(|| repeated_port(pod))
        .or_else(|| repeated_label_key(pod))
        .or_else(|| missing_argument(request))
}

fn invalid<'a>(
    at: YamlNode<'a>,
    problem: impl Into<String>,
    cure: &'static str,
) -> Option<Refusal<'a>> {
    (!at.is_placeholder()).then(|| Refusal::Invalid {
        at,
        problem: problem.into(),
        cure,
    })
}

fn long_name<'a>(request: &AdmissionRequest<'a>) -> Option<Refusal<'a>> {
    let workload = request.workload;
    if workload.kind != WorkloadKind::StatefulSet
        || workload.meta.name.len() <= LONGEST_STATEFUL_SET_NAME
    {
        return None;
    }
    invalid(
        workload.meta.at(),
        "with its revision's hash, this name is too long for a label of the pods",
        "use a name of at most 52 characters",
    )
}

fn set_by_admission<'a>(
    pod: &AdmittedPod<'a>,
    request: &AdmissionRequest<'a>,
) -> Option<Refusal<'a>> {
    const CURE: &str = "remove the field; admission fills it in from the pod's class";
    let spec = pod.spec.spec;

    let class = request
        .cluster
        .cluster_scoped
        .find("PriorityClass", pod.priority.class)
        .map(|class| class.meta.yaml);
    if class.is_some() || pod.priority.class.is_empty() {
        if let Some(at) = spec.get("priority")
            && spec.int("priority") != class.int("value").or(Some(0))
        {
            return invalid(at, "admission computes another priority", CURE);
        }
        if let Some(at) = spec
            .get("preemptionPolicy")
            .filter(|at| (at.text() != "Never") != pod.priority.preempts)
        {
            return invalid(at, "admission computes another preemptionPolicy", CURE);
        }
    }

    let overhead = spec
        .get("overhead")
        .filter(|overhead| overhead.keys().next().is_some() && pod.spec.runtime_class.is_empty())?;
    invalid(
        overhead,
        "only a RuntimeClass can give a pod overhead",
        CURE,
    )
}

fn repeated_port<'a>(pod: &AdmittedPod<'a>) -> Option<Refusal<'a>> {
    let at = pod.spec.repeated_host_port()?;
    invalid(
        at,
        format!(
            "on the host network, the pod takes port {} twice",
            at.text()
        ),
        "give each container its own port",
    )
}

/// The API server merges `matchLabelKeys` into the selector, and then finds the key there twice.
fn repeated_label_key<'a>(pod: &AdmittedPod<'a>) -> Option<Refusal<'a>> {
    let at = pod.spec.pod_terms().find_map(|term| {
        let selected = term.at.get("labelSelector").get("matchLabels");
        term.at
            .get("matchLabelKeys")
            .items()
            .find(|key| selected.has(key.text()) && pod.spec.labels.get(key.text()).is_some())
    })?;
    invalid(
        at,
        "this key is in the labelSelector too",
        "keep it in only one of the two",
    )
}

/// Argo's controller resolves each analysis before it makes a ReplicaSet.
fn missing_argument<'a>(request: &AdmissionRequest<'a>) -> Option<Refusal<'a>> {
    if request.workload.kind != WorkloadKind::Rollout {
        return None;
    }

    let strategies = request
        .workload
        .meta
        .spec()
        .get("strategy")
        .entries()
        .map(|(_, block)| block);
    let owners = strategies.flat_map(|block| block.get("steps").items().chain([block]));
    let mut analyses = owners
        .flat_map(|owner| {
            ["analysis", "prePromotionAnalysis", "postPromotionAnalysis"].map(|key| owner.get(key))
        })
        .flatten();

    analyses.find_map(|analysis| {
        let templates: Vec<_> = analysis
            .get("templates")
            .items()
            .map(|named| {
                if named.is_true("clusterScope") {
                    return None;
                }
                let template = request
                    .namespace
                    .objects
                    .find("AnalysisTemplate", named.str("templateName"))?;
                template.meta.spec().filter(|spec| !spec.has("templates"))
            })
            .collect::<Option<_>>()?;

        // Templates share their arguments, so any of them may give the value.
        let declared = || {
            templates
                .iter()
                .flat_map(|template| template.get("args").items())
        };
        let has_value = |name| {
            declared()
                .chain(analysis.get("args").items())
                .any(|argument| {
                    argument.str("name") == name
                        && (argument.has("value") || argument.has("valueFrom"))
                })
        };
        let lacking = declared()
            .map(|argument| argument.str("name"))
            .find(|&name| !has_value(name))?;
        invalid(
            analysis,
            format!("the argument {lacking} has no value, so the controller sets InvalidSpec"),
            "give it under the analysis's args",
        )
    })
}
