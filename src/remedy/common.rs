//! One remedy for all the findings that have one cause.

use super::offer::Remedy;
use super::proposal::{AddedNodes, Alternatives};
use super::room;
use super::trial::Prover;
use crate::finding::{Cause, Finding, RemedyHint};

/// The numbers of further nodes that are tried, in turn.
const NODE_COUNTS: [u32; 6] = [1, 2, 3, 4, 8, 16];

/// It is offered only if it leaves none of these findings, and no other with their cause.
pub fn common_remedy<'a>(
    cause: Cause<'a>,
    findings: &[&Finding<'a>],
    prover: &Prover<'a>,
) -> Option<Remedy<'a>> {
    let &lead = findings.iter().find(|finding| {
        finding
            .object
            .is_some_and(|meta| !meta.namespace.is_empty())
    })?;

    let proposals = match cause {
        Cause::SmallQuota { .. } => room::raise_for_all(
            prover.context.namespace_of(lead.object?)?,
            prover.context.target.settings.headroom,
        ),
        Cause::FullNodes => more_nodes(findings, prover),
        Cause::Missing { .. } => Vec::new(),
    };
    proposals
        .into_iter()
        .find(|proposal| prover.removes(cause, lead, proposal))
        .map(|proposal| Remedy {
            is_advice: proposal.means.is_advice(),
            ..Remedy::advice(proposal)
        })
}

fn more_nodes<'a>(findings: &[&Finding<'a>], prover: &Prover<'a>) -> Alternatives<'a> {
    let nearest = findings
        .iter()
        .find_map(|finding| match finding.remedy_hint {
            Some(RemedyHint::Room(rollout)) => rollout.trace.blocker()?.fit_error()?.nearest_node,
            _ => None,
        });
    let Some(like) = nearest else {
        return Vec::new();
    };

    let name = prover.context.target.desired.nodes[like].name;
    NODE_COUNTS
        .map(|count| room::add_nodes(AddedNodes { like, count }, name))
        .into()
}
