use crate::finding::Findings;
use crate::model::applying;
use crate::model::{Strategy, Workload, WorkloadKind};
use crate::rules::context::TargetContext;
use crate::yaml::Lookup;

/// The manifest is valid by itself. It is the merge with the running object that is not.
pub(super) fn check<'a>(context: &TargetContext<'a>, findings: &mut Findings<'a>) {
    let Some(running) = &context.target.running else {
        return;
    };
    let mut pipelines = context.repository.pipelines.iter();
    let is_server_side =
        pipelines.any(|pipeline| pipeline.document.root().written().contains("--server-side"));

    for workload in context
        .target
        .desired
        .namespaces
        .iter()
        .flat_map(|namespace| &namespace.workloads)
        .filter(|workload| context.target.judges(workload.meta))
    {
        let Some(earlier) = running
            .namespace(workload.meta.namespace)
            .and_then(|namespace| namespace.workload(workload.meta))
        else {
            continue;
        };

        if is_server_side || applying::is_server_side(workload.meta.yaml, workload.meta.applier) {
            switch_to_recreate(workload, earlier, findings);
        } else if !workload.has_same_template_as(earlier) {
            variable_in_two_forms(workload, findings);
        }
    }
}

/// No manager owns the block that the API server filled in, so server-side apply leaves it there.
fn switch_to_recreate<'a>(
    workload: &Workload<'a>,
    earlier: &Workload,
    findings: &mut Findings<'a>,
) {
    let meta = workload.meta;
    let was_defaulted = matches!(earlier.strategy, Strategy::Rolling(_))
        && !earlier.meta.spec().get("strategy").has("rollingUpdate");

    if workload.kind == WorkloadKind::Deployment
        && was_defaulted
        && matches!(workload.strategy, Strategy::Recreate)
        && let Some(at) = meta.spec().get("strategy").get("type")
    {
        findings
            .warning(
                meta,
                format!("{meta} switches to Recreate, which server-side apply refuses"),
            )
            .at(
                at,
                "the running object keeps its defaulted rollingUpdate block",
            )
            .about("strategy")
            .help(
                "first remove spec.strategy.rollingUpdate and set the type in one `kubectl patch`",
            );
    }
}

/// A strategic merge joins variables by name, which leaves one with both `value` and `valueFrom`.
fn variable_in_two_forms<'a>(workload: &Workload<'a>, findings: &mut Findings<'a>) {
    let meta = workload.meta;
    for container in workload.pod.iter().flat_map(|pod| &pod.containers) {
        let variables = || container.at.get("env").items();
        let has_a_twin =
            |name| variables().any(|other| other.has("valueFrom") && other.str("name") == name);

        if let Some(variable) = variables().find(|variable| {
            variable.non_empty("value").is_some() && has_a_twin(variable.str("name"))
        }) {
            let name = variable.str("name");
            findings
                .warning(
                    meta,
                    format!("{meta} sets {name} twice, which an update may refuse"),
                )
                .at(
                    variable,
                    "the merge joins this with the one that has valueFrom",
                )
                .about(format!("{} {name}", container.name))
                .help("keep one of the two");
        }
    }
}
