use crate::config::Severity;
use crate::finding::{Finding, Findings, RemedyHint};
use crate::model::{Target, Workload};
use crate::phrase::list;
use crate::rules::explain::{absence, doubt};
use crate::sim::{Ending, Hang, Upgrade, Verdict};

pub(super) fn check<'a>(target: &Target<'a>, upgrade: &Upgrade<'a>, findings: &mut Findings<'a>) {
    let Some(hang) = &upgrade.ending.hang else {
        return;
    };
    let meta = hang.workload.meta;
    let node = match target.desired.nodes[hang.node].name {
        "" => "a node",
        name => name,
    };

    let (severity, verb) = if upgrade.verdict == Verdict::Stuck {
        (Severity::Error, "hangs")
    } else {
        (Severity::Warning, "may hang")
    };
    let finding = findings.add(
        severity,
        Some(meta),
        format!("The upgrade {verb} at {node}: a pod of {meta} cannot be evicted"),
    );
    explain(finding, hang, &upgrade.ending);
    if let Some(doubt) = upgrade.doubt {
        finding.note(doubt::note(doubt));
    } else if upgrade.verdict != Verdict::Stuck {
        finding.note("It depends on where the pods land, or on room that rolllint cannot see.");
    }

    finding
        .help("add nodes, or loosen the budgets; no single step was enough")
        .remedy(RemedyHint::Hang);
}

fn explain<'a>(finding: &mut Finding<'a>, hang: &Hang<'a>, ending: &Ending<'a>) {
    let budgets: Vec<_> = hang.budgets.iter().map(|status| status.budget).collect();
    for budget in &budgets {
        finding.at(
            budget.threshold_at(),
            format!("the budget {} allows no further eviction", budget.meta.name),
        );
    }
    if budgets.len() > 1 {
        finding.note(format!(
            "The eviction API refuses a pod that several budgets select: {}.",
            list(budgets.iter().map(|budget| budget.meta.name))
        ));
    }

    let is_in_its_budget = |workload: &Workload| {
        workload.meta.namespace == hang.workload.meta.namespace
            && budgets.iter().any(|budget| {
                budget
                    .selector
                    .as_ref()
                    .zip(workload.pod)
                    .is_some_and(|(selector, pod)| selector.matches(&pod.labels))
            })
    };
    for absentee in ending
        .absentees
        .iter()
        .filter(|absentee| is_in_its_budget(absentee.workload))
    {
        for failure in absentee.error.iter().flat_map(|error| &error.failures) {
            finding.also(failure.at, "this keeps the new pod off the nodes");
        }
        finding.note(absence::reason(
            absentee.workload.meta.name,
            absentee.error.as_ref(),
        ));
    }
}
