use crate::finding::{Findings, RemedyHint};
use crate::model::{Threshold, Workload};
use crate::phrase::count;
use crate::rules::context::NamespaceContext;
use crate::sim::{BudgetStatus, Drain};

/// A budget that allows no eviction hangs every drain of a node that holds one of its pods.
pub(super) fn check<'a>(context: &NamespaceContext<'a>, findings: &mut Findings<'a>) {
    let workloads = &context.namespace.workloads;

    for status in &context.result.budgets {
        let meta = &status.budget.meta;
        let is_linted = meta.is_linted
            || status
                .evicted
                .iter()
                .any(|&index| workloads[index].meta.is_linted && !workloads[index].meta.is_reached);
        if status.drain == Drain::Allowed || status.evicted.is_empty() || !is_linted {
            continue;
        }

        let finding = match (status.drain, status.enough_pods) {
            (Drain::AtRisk, Some(enough)) => findings.warning(
                meta,
                format!(
                    "{meta} allows no eviction while it has fewer than {}",
                    count(enough, "pod")
                ),
            ),
            (Drain::AtRisk, None) if status.unscalable.is_some() => findings.warning(
                meta,
                format!("{meta} allows no eviction while a CronJob has pods, even finished ones"),
            ),
            _ => findings.error(meta, format!("{meta} never allows an eviction")),
        };

        finding.at(status.budget.threshold_at(), reason(status));
        for workload in status
            .selected
            .iter()
            .take(4)
            .map(|&index| &workloads[index])
        {
            finding.at(
                workload.replicas_at().unwrap_or(workload.meta.at()),
                size_remark(workload, status),
            );
        }

        finding
            .note(
                "A drain of any node that holds one of these pods will hang, and so will node \
                 upgrades and scale-downs.",
            )
            .note("Rolling updates are not affected: a budget limits evictions only.")
            .help("leave room for one eviction")
            .remedy(RemedyHint::Budget(status));
    }
}

fn reason(status: &BudgetStatus) -> String {
    if status.unscalable.is_some() {
        return "this needs a replica count, and it selects pods of a DaemonSet or a Job, which \
                have none"
            .into();
    }

    let pods = count(status.pods, "pod");
    let desired = status.desired_healthy;
    match status.budget.threshold {
        Threshold::Neither => {
            "with neither minAvailable nor maxUnavailable, it allows nothing".into()
        }
        Threshold::MinAvailable(min) if min.is_percent => {
            format!("{min} of {pods} rounds up to {desired}, which must stay up")
        }
        _ => format!("{desired} must stay up, and it selects {pods}"),
    }
}

fn size_remark(workload: &Workload, status: &BudgetStatus) -> String {
    // With a DaemonSet among them, the replica counts do not add up to the budget's pods.
    if status.evicted.len() != status.selected.len() {
        return "it selects these pods".into();
    }

    let least = if workload.autoscaler.is_some() {
        "as few as "
    } else {
        ""
    };
    format!(
        "{} runs {least}{}",
        workload.meta.name,
        count(workload.min_replicas(), "pod")
    )
}
