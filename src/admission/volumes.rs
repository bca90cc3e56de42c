//! Ties a pod to the nodes that its volumes can reach. The scheduler does this, but the
//! answer is the same for each node that it is asked about.

use super::pod::AdmittedPod;
use super::request::AdmissionRequest;
use crate::model::{self, Body, Object};
use crate::yaml::Lookup;

pub(super) fn bind<'a>(pod: &mut AdmittedPod<'a>, request: &AdmissionRequest<'a>) {
    let AdmissionRequest {
        workload,
        namespace,
        cluster,
        ..
    } = *request;
    let mut reaches = Vec::new();
    let mut to_be_made: Vec<_> = pod.spec.ephemeral_claims.iter().collect();

    for name in &pod.spec.claims {
        let claim = namespace.objects.find("PersistentVolumeClaim", name.text());
        reaches.extend(claim.and_then(|claim| cluster.reach_of(claim)));
        if let Some(Object {
            meta,
            body: Body::Claim(Some(template)),
            ..
        }) = claim
            && !meta.spec().has("volumeName")
        {
            to_be_made.push(template);
        }
    }
    if workload.live_claims.is_empty() {
        to_be_made.extend(&workload.claim_templates);
    }

    // A claim may also get a volume of its class that exists, wherever that is.
    for class in to_be_made
        .iter()
        .filter_map(|claim| cluster.storage_class(claim.class))
    {
        if let Some(reach) = model::allowed_topologies(class.meta.yaml)
            && cluster.volumes_of(class.meta.name).next().is_none()
        {
            reaches.push(reach);
        }
    }

    if !reaches.is_empty() {
        let mut rules = pod.node_rules().clone();
        rules.volumes = reaches;
        pod.merged_node_rules = Some(Box::new(rules));
    }
}
