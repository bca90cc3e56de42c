use crate::config::Severity;
use crate::finding::Findings;
use crate::model::Side;
use crate::phrase::{amount, list};
use crate::quantity::Quantity;
use crate::rules::context::NamespaceContext;
use crate::rules::explain::amounts;
use crate::sim::{Caution, RolloutResult};

/// A request that few nodes could meet is most often a value pasted into the wrong field.
pub(super) fn check<'a>(context: &NamespaceContext<'a>, findings: &mut Findings<'a>) {
    for cautions in context.cautions().chunk_by(|(one, _), (next, _)| {
        one.workload.meta.yaml == next.workload.meta.yaml && one.scenario == next.scenario
    }) {
        let (rollout, _) = cautions[0];
        let oversized: Vec<_> = cautions
            .iter()
            .filter_map(|&(_, caution)| match caution {
                Caution::Oversized {
                    resource, bound, ..
                } => Some((resource, bound)),
                _ => None,
            })
            .collect();

        let is_certain = |(_, caution): &(_, Caution)| {
            matches!(
                caution,
                Caution::Oversized {
                    is_certain: true,
                    ..
                }
            )
        };
        let severity = if cautions.iter().any(is_certain) {
            Severity::Error
        } else {
            Severity::Warning
        };

        if !oversized.is_empty() {
            report(rollout, &oversized, severity, findings);
        }
    }
}

/// `oversized` has each resource with the bound that it is above.
fn report<'a>(
    rollout: &RolloutResult<'a>,
    oversized: &[(&str, Quantity)],
    severity: Severity,
    findings: &mut Findings<'a>,
) {
    let Some(pod) = &rollout.pod else {
        return;
    };

    let meta = rollout.workload.meta;
    let asked = list(
        oversized
            .iter()
            .map(|&(resource, _)| amount(pod.total(Side::Request, resource), resource)),
    );
    let finding = findings.add(
        severity,
        Some(meta),
        format!("{meta} asks for {asked} in one pod"),
    );
    for (resource, bound) in oversized {
        amounts::label_largest(
            finding,
            rollout,
            Side::Request,
            resource,
            &format!("a pod must fit on one node, and few have more than {bound}"),
        );
    }

    finding
        .note(
            "The apply will succeed, and the new pod will stay Pending unless a node is that \
             large.",
        )
        .note(
            "No nodes are described, so this assumes that none is. If one is, say so with --node, \
             or set `oversized` in rolllint.yaml.",
        )
        .help("check the value and its unit");
}
