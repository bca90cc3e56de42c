//! Proposes a smaller pod.

use std::collections::BTreeMap;

use crate::admission::{AdmittedPod, Meter};
use crate::model::{Basis, Side, Workload};
use crate::phrase::list;
use crate::quantity::Quantity;
use crate::remedy::proposal::{Alternatives, Means, Proposal};
use crate::sim::{Blocker, FitError, RolloutResult};
use crate::yaml::{Edit, EditValue, YamlNode};

/// A size that is more than this many times smaller is no longer a tuning of the old one.
const LARGEST_REDUCTION: i128 = 8;

/// The most that a whole pod may ask for of one resource.
#[derive(Clone, Copy)]
struct PodCeiling<'a> {
    side: Side,
    resource: &'a str,
    most: Quantity,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Field<'a> {
    container: &'a str,
    /// This is `limits` or `requests`.
    key: &'static str,
    resource: &'a str,
}

/// Tries the largest pod that fits, and then one of half that size, which also leaves room for the
/// next rollout.
pub(super) fn shrink<'a>(
    rollout: &'a RolloutResult<'a>,
    fit_error: Option<&FitError<'a>>,
) -> Alternatives<'a> {
    let Some(pod) = &rollout.pod else {
        return Vec::new();
    };

    let ceilings: Vec<_> = match fit_error {
        Some(error) => error
            .insufficient
            .iter()
            .map(|lack| PodCeiling {
                side: Side::Request,
                resource: lack.resource,
                most: lack.free,
            })
            .collect(),
        None => ceilings_of_quota(rollout, pod),
    };
    let halved = ceilings
        .iter()
        .map(|&ceiling| PodCeiling {
            most: ceiling.most.with_millis(ceiling.most.millis() / 2),
            ..ceiling
        })
        .collect();

    [ceilings, halved]
        .iter()
        .filter_map(|ceilings| proposal(rollout.workload, pod, &sizes_within(pod, ceilings)?))
        .collect()
}

/// The pod must fit now, and all of its replicas and one surge pod must fit later.
fn ceilings_of_quota<'a>(rollout: &RolloutResult<'a>, pod: &AdmittedPod) -> Vec<PodCeiling<'a>> {
    let Some(blocker @ (Blocker::Quota(shortages) | Blocker::Overdrawn(shortages))) =
        rollout.trace.blocker()
    else {
        return Vec::new();
    };
    let pods_at_peak =
        (i128::from(rollout.replicas) + i128::from(rollout.controller.must_surge())).max(1);
    let pods_at_rest = if rollout.workload.rolls() {
        rollout.workload.min_replicas()
    } else {
        0
    };

    let mut ceilings = Vec::new();
    for shortage in shortages {
        let row = &rollout.ledger.rows[shortage.row];
        let Meter::Compute(side, resource) = row.meter else {
            continue;
        };

        let free = row.ceiling() - shortage.used;
        let most = if let Blocker::Overdrawn(_) = blocker {
            free / pods_at_peak
        } else {
            let others =
                (row.used_after - pod.total(side, resource).times(pods_at_rest).millis()).max(0);
            free.min((row.ceiling() - others) / pods_at_peak)
        };
        ceilings.push(PodCeiling {
            side,
            resource,
            most: row.quantity(most),
        });
    }

    ceilings
}

/// Takes each excess off the container that asks for the most. Gives `None` if one of them cannot
/// reasonably be.
fn sizes_within<'a>(
    pod: &AdmittedPod<'a>,
    ceilings: &[PodCeiling<'a>],
) -> Option<BTreeMap<Field<'a>, Quantity>> {
    let mut sizes = BTreeMap::new();

    for &PodCeiling {
        side,
        resource,
        most,
    } in ceilings
    {
        let share = pod.largest_share(side, resource)?;
        let excess = pod.total(side, resource) - most;
        let size = rounded_down(share.amount.quantity - excess, resource)?;
        if matches!(
            share.amount.basis,
            Basis::Injected | Basis::Policy | Basis::VerticalAutoscaler
        ) || size.millis().saturating_mul(LARGEST_REDUCTION) < share.amount.quantity.millis()
        {
            return None;
        }

        // A request cannot stay above its limit, unless it only follows that limit.
        let mut sides = vec![side];
        let container = pod
            .all_resources()
            .find(|container| container.name == share.container)?;
        if container
            .requests
            .get(resource)
            .is_some_and(|request| request.basis != Basis::Limit && request.quantity > size)
        {
            sides.push(Side::Request);
        }

        for side in sides {
            let smallest = sizes
                .entry(Field {
                    container: share.container,
                    key: side.key(),
                    resource,
                })
                .or_insert(size);
            *smallest = size.min(*smallest);
        }
    }

    Some(sizes)
}

/// Only cpu and memory can be had in any amount.
fn rounded_down(size: Quantity, resource: &str) -> Option<Quantity> {
    let unit = match resource {
        "cpu" => Quantity::from_millis(1),
        "memory" => Quantity::mebibytes(1),
        _ => return None,
    };

    Some(unit.with_millis(size.millis() / unit.millis() * unit.millis()))
}

fn proposal<'a>(
    workload: &Workload,
    pod: &AdmittedPod<'a>,
    sizes: &BTreeMap<Field, Quantity>,
) -> Option<Proposal<'a>> {
    if sizes.is_empty() {
        return None;
    }

    let mut edits = Vec::new();
    for container in &pod.containers {
        edits.extend(resource_edits(container.at, container.name, sizes));
    }
    if let Some(spec) = pod.spec.spec {
        edits.extend(resource_edits(spec, pod.pod_level.name, sizes));
    }

    let changes = sizes.iter().map(|(field, size)| {
        let whose = if pod.containers.len() == 1 {
            String::new()
        } else {
            format!(" of {}", field.container)
        };
        format!(
            "{} {}{whose} to {size}",
            field.resource,
            field.key.trim_end_matches('s')
        )
    });
    let risk = match sizes.keys().find(|field| field.resource == "memory") {
        Some(field) if field.key == Side::Limit.key() => "a container that needs more is killed",
        Some(_) => "a pod that needs more may be evicted",
        None => "a container that needs more runs slowly",
    };

    let description = format!(
        "lower {}'s {}, which fits",
        workload.meta.name,
        list(changes)
    );
    Some(
        Proposal::new(Means::Size, description, edits)
            .costing(format!("measure its use first, since {risk}")),
    )
}

/// `owner` is the mapping that has, or is to have, the container's `resources`.
fn resource_edits<'a>(
    owner: YamlNode<'a>,
    container: &str,
    sizes: &BTreeMap<Field, Quantity>,
) -> Vec<Edit<'a>> {
    let mut entries = Vec::new();

    for key in [Side::Request.key(), Side::Limit.key()] {
        let own = sizes
            .iter()
            .filter(|(field, _)| field.container == container && field.key == key);
        let amounts: Vec<_> = own
            .map(|(field, size)| {
                (
                    field.resource.to_owned(),
                    EditValue::Quantity(size.to_string()),
                )
            })
            .collect();
        if !amounts.is_empty() {
            entries.push((key, EditValue::Mapping(amounts)));
        }
    }

    if entries.is_empty() {
        Vec::new()
    } else {
        Edit::set(owner, &["resources"], entries)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Example, Manifest, quota};

    #[test]
    fn a_smaller_pod_fits_beside_the_old_ones_or_is_not_proposed() {
        for (hard, expected) in [
            ("2500m", &["500m", "250m"][..]),
            ("2200m", &["200m"]),
            ("2100m", &[]),
        ] {
            let example =
                Example::of(&[&Manifest::deployment("web", 2, 1000).text(), &quota(hard)]);

            let proposed: Vec<_> = example.with_target(|target| {
                let simulation = crate::sim::simulate(target);
                let rollout = simulation.first().unwrap().reported().next().unwrap();
                shrink(rollout, None)
                    .into_iter()
                    .map(|proposal| proposal.description)
                    .collect()
            });
            let expected: Vec<_> = expected
                .iter()
                .map(|size| format!("lower web's cpu request to {size}, which fits"))
                .collect();
            assert_eq!(proposed, expected, "{hard}");
        }
    }
}
