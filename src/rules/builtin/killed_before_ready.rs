use crate::finding::Findings;
use crate::model::{Container, Meta};
use crate::rules::context::NamespaceContext;
use crate::yaml::Lookup;

/// The readiness delay is the author's own estimate of start-up, and the liveness probe allows
/// less.
pub(super) fn check<'a>(context: &NamespaceContext<'a>, findings: &mut Findings<'a>) {
    for (workload, pod) in context.pods() {
        for container in &pod.containers {
            check_container(workload.meta, container, findings);
        }
    }
}

fn check_container<'a>(meta: &'a Meta<'a>, container: &Container<'a>, findings: &mut Findings<'a>) {
    // A startup probe holds the liveness probe back until it has passed.
    let Container {
        name,
        startup: None,
        liveness: Some(liveness),
        readiness: Some(readiness),
        ..
    } = container
    else {
        return;
    };

    let more_failures = liveness.failure_threshold - 1;
    let earliest_kill =
        u64::from(liveness.initial_delay) + u64::from(more_failures) * u64::from(liveness.period);
    let start_up = readiness.initial_delay;

    // Such an estimate is generous, so one more period of the probe is within its margin.
    if earliest_kill + u64::from(liveness.period) > u64::from(start_up)
        || liveness
            .at
            .entries()
            .any(|(_, value)| value.is_placeholder())
    {
        return;
    }

    findings
        .warning(
            meta,
            format!("{meta} may have container {name} killed before it can be Ready"),
        )
        .at(
            liveness
                .at
                .get("initialDelaySeconds")
                .unwrap_or(liveness.at),
            format!("this can kill it after {earliest_kill}s"),
        )
        .also(
            readiness.at.get("initialDelaySeconds"),
            format!("this first runs after {start_up}s"),
        )
        .about(*name)
        .note(format!(
            "{}s of delay + {more_failures} more failures {}s apart = {earliest_kill}s.",
            liveness.initial_delay, liveness.period
        ))
        .note(format!(
            "If it really takes {start_up}s to start, the new pods end in CrashLoopBackOff."
        ))
        .help(format!(
            "add a startupProbe, or delay the liveness probe by at least {start_up}s"
        ));
}
