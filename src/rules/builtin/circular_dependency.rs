use std::collections::BTreeMap;

use crate::config::Severity;
use crate::finding::Findings;
use crate::model::hooks::Occasion;
use crate::rules::context::TargetContext;
use crate::rules::waiting::{Hang, WaitGraph, Want};

pub(super) fn check<'a>(context: &TargetContext<'a>, findings: &mut Findings<'a>) {
    let graph = WaitGraph::new(context, Occasion::Upgrade, |other| {
        !matches!(other.want, Want::Dependency | Want::OwnWebhook)
    });

    let mut circles: BTreeMap<usize, Vec<&Hang>> = BTreeMap::new();
    for (hang, circle) in graph.wants_with_circles() {
        match (hang.want, circle) {
            (Want::OwnWebhook, _) if context.target.judges(hang.waiter) => {
                report_webhook(hang, findings)
            }
            (Want::Dependency, Some(circle)) => circles.entry(circle).or_default().push(hang),
            _ => {}
        }
    }

    for entries in circles.values() {
        let mut members = entries.iter().map(|hang| hang.waiter);
        let Some(first) = members.find(|meta| context.target.judges(meta)) else {
            continue;
        };

        // Otherwise the circle is closed by a Kustomization that waits for what it applies.
        let is_closed = entries.iter().all(|own| {
            entries
                .iter()
                .any(|next| next.waiter.yaml == own.awaited.yaml)
        });
        let severity = if is_closed {
            Severity::Error
        } else {
            Severity::Warning
        };
        let finding = findings.add(severity, Some(first), format!("{first} depends on itself"));
        for Hang { waiter, at, .. } in entries {
            finding.at(*at, format!("{} waits for {}", waiter.name, at.text()));
        }

        if !is_closed {
            finding.note("A Kustomization among these waits for all that it applies, and so for one that depends on it.");
        }
        finding
            .note("Flux applies none of them, and each says that its dependency is not ready.")
            .help("take one of these out of `dependsOn`");
    }
}

fn report_webhook<'a>(
    &Hang {
        waiter,
        awaited,
        at,
        ..
    }: &Hang<'a>,
    findings: &mut Findings<'a>,
) {
    findings
        .warning(waiter, format!("{waiter} serves a webhook that must admit its own new pod"))
        .at(at, "the API server refuses each pod while this webhook does not answer")
        .at(waiter.at(), "its rollout first stops every old pod")
        .about(awaited.name)
        .note("No new pod is created then, and no other pod that the webhook is about.")
        .help("leave its own pods out with the webhook's objectSelector or namespaceSelector, or let it surge");
}
