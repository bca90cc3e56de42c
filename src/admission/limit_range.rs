//! The `LimitRanger` admission plugin.

use super::pod::AdmittedPod;
use super::refusal::{Bound, LimitRangeViolation, Refusal};
use super::request::{AdmissionRequest, Assumptions};
use crate::model::{Amount, Basis, ClaimTemplate, LimitItem, LimitKind, Namespace, Side};
use crate::quantity::Quantity;
use crate::yaml::YamlNode;

pub(super) fn apply_defaults<'a>(pod: &mut AdmittedPod<'a>, request: &AdmissionRequest<'a>) {
    let mut ranges = request.namespace.limit_ranges.clone();
    if request.assumptions == Assumptions::LastLimitRangeFirst {
        ranges.reverse();
    }

    // Within one LimitRange, the later item wins.
    let items = ranges
        .into_iter()
        .flat_map(|range| range.items.iter().rev());
    for item in items.filter(|item| item.kind == LimitKind::Container) {
        for container in &mut pod.containers {
            container
                .limits
                .fill(&item.default_limit, Basis::LimitRange);
            container
                .requests
                .fill(&item.default_request, Basis::LimitRange);
        }
    }
}

pub(super) fn check_pod<'a>(
    pod: &AdmittedPod<'a>,
    request: &AdmissionRequest<'a>,
) -> Option<Refusal<'a>> {
    let violation = items(request.namespace).find_map(|item| match item.kind {
        LimitKind::Container => container_violation(item, pod),
        LimitKind::Pod => pod_violation(item, pod),
        LimitKind::Claim => None,
    });
    violation.map(Refusal::LimitRange)
}

/// No pod runs until its claims are made: a StatefulSet's own, and those of ephemeral volumes.
pub(super) fn check_claims<'a>(
    pod: &AdmittedPod<'a>,
    request: &AdmissionRequest<'a>,
) -> Option<Refusal<'a>> {
    let templates = request.workload.claim_templates.iter();
    let claims = templates.map(|claim| (claim, true));

    claims
        .chain(pod.spec.ephemeral_claims.iter().map(|claim| (claim, false)))
        .find_map(|(claim, is_lasting)| {
            let violation = claim_violation(claim, request.namespace)?;
            (!is_lasting || request.missing_claims(claim) > 0).then_some(violation)
        })
        .map(Refusal::LimitRange)
}

pub fn claim_violation<'a>(
    claim: &ClaimTemplate<'a>,
    namespace: &Namespace<'a>,
) -> Option<LimitRangeViolation<'a>> {
    let size = Amount {
        resource: "storage",
        quantity: claim.storage.value,
        at: claim.storage.at,
        basis: Basis::Written,
    };

    // A claim has only a request, which both bounds apply to.
    let violation = items(namespace)
        .filter(|item| item.kind == LimitKind::Claim)
        .find_map(|item| violation(item, "the claim", size.at, |_, _| Some(size)))?;
    Some(LimitRangeViolation {
        side: Side::Request,
        ..violation
    })
}

fn items<'a>(namespace: &Namespace<'a>) -> impl Iterator<Item = &'a LimitItem<'a>> {
    namespace.limit_ranges.iter().flat_map(|range| &range.items)
}

fn container_violation<'a>(
    item: &LimitItem<'a>,
    pod: &AdmittedPod<'a>,
) -> Option<LimitRangeViolation<'a>> {
    pod.containers.iter().find_map(|container| {
        violation(item, container.name, container.at, |side, resource| {
            container.amounts(side).get(resource).copied()
        })
    })
}

fn pod_violation<'a>(
    item: &LimitItem<'a>,
    pod: &AdmittedPod<'a>,
) -> Option<LimitRangeViolation<'a>> {
    let at = pod.containers.last()?.at;

    violation(item, "the pod", at, |side, resource| {
        Some(Amount {
            quantity: pod.total_without_overhead(side, resource)?,
            ..pod.largest_share(side, resource)?.amount
        })
    })
}

/// The first bound of an item that a subject breaks. `amount_of` gives the subject's request or
/// limit of a resource.
fn violation<'a>(
    item: &LimitItem<'a>,
    subject: &'a str,
    at: YamlNode<'a>,
    amount_of: impl Fn(Side, &str) -> Option<Amount<'a>>,
) -> Option<LimitRangeViolation<'a>> {
    for (bound, amounts) in [
        (Bound::Min, &item.min),
        (Bound::Max, &item.max),
        (Bound::Ratio, &item.ratio),
    ] {
        for &allowed in amounts.iter() {
            let request = amount_of(Side::Request, allowed.resource).map(|amount| amount.quantity);
            let limit = amount_of(Side::Limit, allowed.resource).map(|amount| amount.quantity);

            if let Some(side) = side_at_fault(bound, allowed.quantity, request, limit) {
                let amount = amount_of(side, allowed.resource);
                return Some(LimitRangeViolation {
                    kind: item.kind,
                    subject,
                    at,
                    bound,
                    allowed,
                    side,
                    amount,
                    request,
                });
            }
        }
    }
    None
}

/// Agrees with `minConstraint`, `maxConstraint` and `limitRequestRatioConstraint`.
fn side_at_fault(
    bound: Bound,
    allowed: Quantity,
    request: Option<Quantity>,
    limit: Option<Quantity>,
) -> Option<Side> {
    match bound {
        Bound::Min if request.is_none_or(|request| request < allowed) => Some(Side::Request),
        Bound::Min if limit.is_some_and(|limit| limit < allowed) => Some(Side::Limit),
        Bound::Max if limit.is_none_or(|limit| limit > allowed) => Some(Side::Limit),
        Bound::Max if request.is_some_and(|request| request > allowed) => Some(Side::Request),
        Bound::Min | Bound::Max => None,
        Bound::Ratio => {
            let request = request.unwrap_or_default().millis();
            let limit = limit.unwrap_or_default().millis();
            if request == 0 {
                Some(Side::Request)
            } else if limit == 0 || limit as f64 / request as f64 * 1000.0 > allowed.millis() as f64
            {
                // Upstream divides in floating point, which refuses some ratios that are exactly at
                // the bound.
                Some(Side::Limit)
            } else {
                None
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bound_of_two_blames_the_side_that_upstream_does() {
        for (bound, request, limit, expected) in [
            (Bound::Min, None, Some(3), Some(Side::Request)),
            (Bound::Min, Some(2), None, None),
            (Bound::Max, Some(1), None, Some(Side::Limit)),
            (Bound::Max, None, Some(2), None),
            (Bound::Ratio, Some(2), Some(4), None),
            (Bound::Ratio, Some(2), Some(5), Some(Side::Limit)),
            (Bound::Ratio, Some(0), Some(1), Some(Side::Request)),
        ] {
            let [request, limit] = [request, limit].map(|units| units.map(Quantity::whole));
            let side = side_at_fault(bound, Quantity::whole(2), request, limit);
            assert_eq!(side, expected, "{bound:?} {request:?} {limit:?}");
        }
    }
}
