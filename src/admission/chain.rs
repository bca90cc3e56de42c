//! The steps of admission, in the API server's order. Each sees what the earlier ones filled in.

use super::pod::AdmittedPod;
use super::refusal::Refusal;
use super::request::AdmissionRequest;
use super::{
    defaults, limit_range, pod_security, policies, priority, quota, runtime_class, sidecars,
    template, validation, vertical, volumes,
};
use crate::model::hooks::{self, Occasion, Turn};
use crate::model::{NodeRules, PodSpec, Presence, WorkloadKind};

type Mutation = for<'a> fn(&mut AdmittedPod<'a>, &AdmissionRequest<'a>);
type Validation = for<'a> fn(&AdmittedPod<'a>, &AdmissionRequest<'a>) -> Option<Refusal<'a>>;

/// Webhooks really run after the built-in plugins, which then run again on what the webhooks added.
/// Injecting first gives the same pod.
const MUTATIONS: &[Mutation] = &[
    defaults::drop_later_fields,
    sidecars::inject,
    defaults::default_requests,
    limit_range::apply_defaults,
    policies::apply_mutations,
    vertical::apply_bounds,
    priority::resolve,
    runtime_class::apply,
    volumes::bind,
];

/// The first refusal is the one that the user would see.
const VALIDATIONS: &[Validation] = &[
    template::check,
    validation::requests_within_limits,
    limit_range::check_pod,
    pod_security::check,
    policies::check,
    quota::check_resources_are_given,
    limit_range::check_claims,
];

/// Gives `None` for a workload that has no pod to ask for.
pub fn admit<'a>(request: &AdmissionRequest<'a>) -> Option<AdmittedPod<'a>> {
    let workload = request.workload;
    if !workload.is_valid() {
        return None;
    }

    if workload.meta.is_live && workload.kind == WorkloadKind::Pod {
        return Some(as_running(workload.pod?, request));
    }

    let mut pod = AdmittedPod::as_written(workload.pod?, request.namespace);
    for mutate in MUTATIONS {
        mutate(&mut pod, request);
    }

    // What was dumped from a cluster is running, whatever today's policies would say.
    if workload.meta.is_linted {
        pod.refusal = refusal(&pod, request);
    }
    Some(pod)
}

pub fn refusal<'a>(pod: &AdmittedPod<'a>, request: &AdmissionRequest<'a>) -> Option<Refusal<'a>> {
    let of_deployer =
        as_deployer(request).and_then(|own| quota::check_resources_are_given(&own, request));

    VALIDATIONS
        .iter()
        .filter_map(|validate| validate(pod, request))
        .chain(of_deployer)
        .find(|refusal| !runs_before(request, refusal))
}

/// A hook of the first install runs before the release's own quota or LimitRange exists.
fn runs_before(request: &AdmissionRequest, refusal: &Refusal) -> bool {
    let workload = request.workload;
    let policy = match refusal {
        Refusal::Unspecified { quota, .. } => Some(&quota.meta),
        Refusal::LimitRange(violation) => {
            let mut ranges = request
                .namespace
                .limit_ranges
                .iter()
                .map(|range| &range.meta);
            ranges.find(|range| violation.allowed.at.is_in(range.yaml.document()))
        }
        _ => None,
    };
    let Some(policy) = policy else {
        return false;
    };
    let hook = workload.meta;

    workload.presence == Presence::NotInRollout
        && hooks::is_same_deploy(hook, policy)
        && Turn::of(hook, Occasion::Install)
            .is_some_and(|turn| Some(turn) < Turn::of(policy, Occasion::Install))
}

/// A dumped pod has been through admission, and so has its defaults, its sidecars and its priority.
pub fn as_running<'a>(spec: &'a PodSpec<'a>, request: &AdmissionRequest<'a>) -> AdmittedPod<'a> {
    let mut pod = AdmittedPod::as_written(spec, request.namespace);
    for mutate in [
        defaults::default_requests,
        priority::resolve,
        runtime_class::apply,
    ] {
        mutate(&mut pod, request);
    }
    pod
}

/// As `as_running`, for a pod that stands for all of its revision, wherever those are.
pub fn as_sample<'a>(spec: &'a PodSpec<'a>, request: &AdmissionRequest<'a>) -> AdmittedPod<'a> {
    let mut pod = as_running(spec, request);
    pod.merged_node_rules = Some(Box::new(NodeRules {
        node_name: None,
        ..pod.node_rules().clone()
    }));
    pod
}

/// The pod that runs a DeploymentConfig's rollout.
pub fn as_deployer<'a>(request: &AdmissionRequest<'a>) -> Option<AdmittedPod<'a>> {
    let mut pod = as_running(request.workload.deployer.as_deref()?, request);
    limit_range::apply_defaults(&mut pod, request);
    Some(pod)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::admission::Assumptions;
    use crate::model::Side;
    use crate::testing::{Example, object};

    /// The cpu request of a pod with this spec, and whether the pod is admitted.
    fn admitted(spec: &str, others: &str) -> (String, bool) {
        let pod = object("v1", "Pod", "web", &format!("spec: {{{spec}}}"));

        Example::of(&[&pod, others]).with_target(|target| {
            let namespace = target.desired.namespace("default").unwrap();
            let request = AdmissionRequest {
                installed: None,
                workload: namespace.workloads.first().unwrap(),
                namespace,
                cluster: &target.desired,
                settings: target.settings,
                assumptions: Assumptions::Likely,
            };
            let pod = admit(&request).unwrap();
            (
                pod.total(Side::Request, "cpu").to_string(),
                pod.refusal.is_none(),
            )
        })
    }

    fn container(name: &str, resources: &str) -> String {
        format!("{{name: {name}, image: app, resources: {{{resources}}}}}")
    }

    #[test]
    fn each_step_sees_what_the_earlier_ones_filled_in() {
        let range = object(
            "v1",
            "LimitRange",
            "defaults",
            "spec: {limits: [{type: Container, default: {cpu: 2}}]}",
        );

        for (resources, expected) in [
            ("", ("2", true)),
            ("limits: {cpu: 3}", ("3", true)),
            ("requests: {cpu: 1}", ("1", true)),
            ("requests: {cpu: 3}", ("3", false)),
        ] {
            let (request, is_admitted) = admitted(
                &format!("containers: [{}]", container("app", resources)),
                &range,
            );
            assert_eq!((request.as_str(), is_admitted), expected, "{resources}");
        }
    }

    #[test]
    fn an_init_container_runs_beside_the_sidecars_before_it() {
        let app = container("app", "requests: {cpu: 1}");
        let init = container("init", "requests: {cpu: 2}");
        let sidecar = container("proxy, restartPolicy: Always", "requests: {cpu: 1}");

        for (first, second, expected) in [(&sidecar, &init, "3"), (&init, &sidecar, "2")] {
            let spec = format!("initContainers: [{first}, {second}], containers: [{app}]");
            assert_eq!(admitted(&spec, "").0, expected);
        }
    }
}
