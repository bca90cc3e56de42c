use crate::finding::Findings;
use crate::model::WorkloadKind;
use crate::model::hooks::{Occasion, Turn};
use crate::rules::context::TargetContext;
use crate::rules::waiting::{Hang, WaitGraph, Want};

/// The deploy waits for a claim to be bound, and no pod uses the claim until the deploy goes on.
pub(super) fn check<'a>(context: &TargetContext<'a>, findings: &mut Findings<'a>) {
    let graph = WaitGraph::new(context, Occasion::Install, |other| {
        !matches!(other.want, Want::Consumer | Want::Dependency)
    });
    let uses = graph
        .wants_with_circles()
        .filter(|(own, _)| matches!(own.want, Want::Consumer));
    let uses = Vec::from_iter(uses.map(|(own, circle)| {
        let is_scheduled = own.awaited.workload_kind() == Some(WorkloadKind::CronJob);
        (own, circle.is_some() || is_scheduled)
    }));

    for (
        position,
        &(
            &Hang {
                waiter: claim,
                awaited: user,
                at: mode,
                ..
            },
            _,
        ),
    ) in uses.iter().enumerate()
    {
        let mut all_users = uses
            .iter()
            .enumerate()
            .filter(|(_, (other, _))| other.waiter.yaml == claim.yaml);
        let are_all_late = all_users.all(|(other, (_, is_late))| *is_late && other >= position);
        let running = context
            .target
            .running
            .as_ref()
            .and_then(|running| running.namespace(claim.namespace));
        let is_running =
            running.is_some_and(|running| running.objects.find(claim.kind, claim.name).is_some());
        if !are_all_late
            || is_running
            || !graph.holds_up_its_deploy(claim)
            || !context.target.judges(claim)
        {
            continue;
        }

        let (delay, cure) = if user.workload_kind() == Some(WorkloadKind::CronJob) {
            (
                "it has a pod only when its schedule says so",
                "put the claim in the last wave, or give it a class that binds at once".into(),
            )
        } else {
            (
                "its pods come in a later wave",
                format!("put the claim in the same wave as {}", user.name),
            )
        };
        findings
            .warning(claim, format!("{claim} cannot be bound in its wave"))
            .at(
                Turn::written(claim).unwrap_or(claim.at()),
                "the deploy waits here until the claim is bound",
            )
            .at(mode, "it is bound only once a pod uses it")
            .at(Turn::written(user).unwrap_or(user.at()), delay)
            .note("On a first deploy the claim stays Pending, and what comes later never starts.")
            .help(cure);
    }
}
