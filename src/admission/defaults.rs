//! The requests that the API server fills in when it reads a pod.

use super::pod::AdmittedPod;
use super::request::AdmissionRequest;
use crate::model::{Amount, Basis, Side};
use crate::model::{Amounts, versions};

pub(super) fn default_requests<'a>(pod: &mut AdmittedPod<'a>, _: &AdmissionRequest<'a>) {
    for container in &mut pod.containers {
        container.requests.fill(&container.limits, Basis::Limit);
    }

    if !pod.pod_level.limits.is_empty() {
        default_pod_level_requests(pod);
    }
}

/// As in `defaultPodRequests`, a missing request is the containers' total, or else the limit.
fn default_pod_level_requests(pod: &mut AdmittedPod) {
    for resource in ["cpu", "memory"] {
        if pod.pod_level.requests.get(resource).is_none()
            && let Some(largest) = pod.largest_share(Side::Request, resource)
            && let Some(quantity) = pod.containers_total(Side::Request, resource)
        {
            pod.pod_level.requests.set(Amount {
                quantity,
                ..largest.amount
            });
        }
    }

    pod.pod_level.requests.fill(&pod.spec.limits, Basis::Limit);
}

/// The API server drops the fields of a feature that its version does not have.
pub(super) fn drop_later_fields<'a>(pod: &mut AdmittedPod<'a>, request: &AdmissionRequest<'a>) {
    let version = versions::stated(request.settings);

    pod.has_affinity_label_keys = versions::may_have(version, versions::AFFINITY_LABEL_KEYS);
    if !versions::may_have(version, versions::POD_LEVEL_RESOURCES) {
        pod.pod_level.requests = Amounts::default();
        pod.pod_level.limits = Amounts::default();
    }
}
