use crate::finding::Findings;
use crate::phrase::list;
use crate::rules::context::NamespaceContext;
use crate::sim;

const MOST_NAMED: usize = 4;

/// The eviction API refuses a pod that two budgets select, whatever they allow.
pub(super) fn check<'a>(context: &NamespaceContext<'a>, findings: &mut Findings<'a>) {
    for (index, statuses) in sim::budgets_by_workload(&context.result.budgets) {
        let workload = &context.namespace.workloads[index];
        let meta = workload.meta;
        let overlapping = sim::overlapping(workload, &statuses);
        let mut budgets: Vec<_> = overlapping.iter().map(|budget| &budget.meta).collect();

        let is_linted = meta.is_linted || budgets.iter().any(|budget| budget.is_linted);
        if budgets.is_empty() || !is_linted {
            continue;
        }

        budgets.truncate(MOST_NAMED);
        let names = list(budgets.iter().map(|budget| budget.name));
        let finding = findings.error(
            meta,
            format!("{meta} can never be evicted: the budgets {names} select the same pods"),
        );
        for budget in budgets.iter().rev() {
            finding.at(
                budget.at(),
                format!("this selects the pods of {}", meta.name),
            );
        }

        finding
            .at(meta.at(), "a pod may have only one budget")
            .note(
                "Every drain of a node that holds one of these pods will fail. Rolling updates \
                 are not affected.",
            )
            .help("remove one budget, or narrow its selector");
    }
}
