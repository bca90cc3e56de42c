use crate::finding::{Findings, Reach};
use crate::model::Workload;
use crate::phrase::short_list;
use crate::rules::context::NamespaceContext;
use crate::yaml::Lookup;

/// A victim that is checked has its own verdict for a change, which tells it already.
pub(super) fn check<'a>(context: &NamespaceContext<'a>, findings: &mut Findings<'a>) {
    for rollout in context.result.reported() {
        let is_untold = |victim: &&&Workload| !rollout.is_change() || !victim.meta.is_linted;
        let victims: Vec<_> = rollout.victims.iter().filter(is_untold).collect();
        let Some(first) = victims.first() else {
            continue;
        };

        let meta = rollout.workload.meta;
        let class = rollout
            .workload
            .pod
            .and_then(|pod| pod.spec.get("priorityClassName"));
        let names: Vec<_> = victims.iter().map(|victim| victim.meta.name).collect();
        findings
            .warning(meta, format!("{meta} may leave {} without a node for one of its pods", first.meta))
            .at(class.unwrap_or(meta.at()), "its new pods have the higher priority")
            .at(first.meta.at(), "a pod of this is evicted, and the next one stays Pending")
            .reaching(Reach::Cluster)
            .note(format!(
                "Its new pod fits on no node, so the scheduler evicts pods of {} for it. The rollout \
                 succeeds, and they find no room afterwards.",
                short_list(&names)
            ))
            .help("add a node, ask for less, or give the others a priority at least as high");
    }
}
