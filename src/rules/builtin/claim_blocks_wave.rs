use crate::finding::Findings;
use crate::model::hooks::{self, Turn};
use crate::model::{ClusterObjects, Meta};
use crate::readiness::references;
use crate::rules::context::NamespaceContext;
use crate::yaml::{Lookup, YamlNode};

/// Argo CD waits for a claim to be bound before it starts the next wave.
pub(super) fn check<'a>(context: &NamespaceContext<'a>, findings: &mut Findings<'a>) {
    for claim in context
        .judged_objects()
        .map(|object| &object.meta)
        .filter(|meta| meta.kind == "PersistentVolumeClaim")
    {
        let is_running = context
            .running()
            .is_some_and(|running| running.objects.find(claim.kind, claim.name).is_some());
        let Some(mode) = late_binding(claim, &context.target.desired).filter(|_| !is_running)
        else {
            continue;
        };

        let uses_it = |pod| {
            references(pod).iter().any(|reference| {
                reference.kind == claim.kind && reference.name.text() == claim.name
            })
        };
        let users: Vec<_> = context
            .namespace
            .workloads
            .iter()
            .filter(|workload| workload.pod.is_some_and(uses_it))
            .map(|workload| workload.meta)
            .collect();
        let comes_later = |user: &&Meta| {
            let is_synced = hooks::is_synced(claim) || hooks::is_synced(user);
            is_synced && hooks::is_same_deploy(user, claim) && hooks::is_applied_after(user, claim)
        };
        let Some(first) = users.first().filter(|_| users.iter().all(comes_later)) else {
            continue;
        };

        findings
            .warning(claim, format!("{claim} cannot be bound in its wave"))
            .at(
                Turn::written(claim).unwrap_or(claim.at()),
                "Argo CD waits here until the claim is bound",
            )
            .at(mode, "it is bound only once a pod uses it")
            .at(
                Turn::written(first).unwrap_or(first.at()),
                "its pods come in a later wave",
            )
            .note("On a first sync the claim stays Pending, and the later waves never start.")
            .help(format!("put the claim in the same wave as {}", first.name));
    }
}

fn late_binding<'a>(claim: &Meta, cluster: &ClusterObjects<'a>) -> Option<YamlNode<'a>> {
    let class = cluster.storage_class(claim.spec().get("storageClassName").map(YamlNode::text))?;
    let mode = class.meta.yaml.get("volumeBindingMode")?;

    if mode.text() == "WaitForFirstConsumer" && !claim.spec().has("volumeName") {
        Some(mode)
    } else {
        None
    }
}
