//! Labels and sums for a quota that has too little left.

use super::amounts;
use crate::admission::Meter;
use crate::finding::{Cause, Finding, Reach};
use crate::phrase::{amount, count, list};
use crate::quantity::Quantity;
use crate::sim::{Blocker, QuotaRow, QuotaShortage, RolloutResult};

/// Lists who uses a row, as in `apiserver 4Gi, worker 1Gi`.
pub fn users(row: &QuotaRow) -> String {
    let mut parts: Vec<_> = row
        .users
        .largest
        .iter()
        .map(|user| format!("{} {}", user.meta.name, row.quantity(user.amount)))
        .collect();

    let unnamed = row.users.count - parts.len();
    if unnamed > 0 {
        parts.push(count(unnamed, "other"));
    }
    if row.elsewhere > 0 {
        parts.push(format!(
            "{} in other namespaces",
            row.quantity(row.elsewhere)
        ));
    }
    if row.unexplained > 0 {
        parts.push(format!(
            "{} that only status.used shows",
            row.quantity(row.unexplained)
        ));
    }

    parts.join(", ")
}

/// Whether the quota refuses the new ReplicaSet or ControllerRevision, before any pod is asked for.
pub fn refuses_the_revision(rollout: &RolloutResult, blocker: &Blocker) -> bool {
    let Blocker::Quota(shortages) = blocker else {
        return false;
    };
    shortages.iter().any(|shortage| {
        rollout.workload.kind.revision_resource()
            == Some(rollout.ledger.rows[shortage.row].hard.resource)
    })
}

/// Labels what one more pod asks for, and each ceiling that it meets. `pod` is what to call it.
pub fn label_shortages<'a>(
    finding: &mut Finding<'a>,
    rollout: &RolloutResult<'a>,
    shortages: &[QuotaShortage],
    pod: &str,
) {
    finding
        .reaching(Reach::Namespace)
        .caused_by(Cause::SmallQuota {
            namespace: rollout.workload.meta.namespace,
        });

    let mut alike: Vec<(&QuotaShortage, Vec<&str>)> = Vec::new();
    for shortage in shortages {
        let resource = rollout.ledger.rows[shortage.row].hard.resource;
        match alike
            .iter_mut()
            .find(|(other, _)| is_same_sum(shortage, other, rollout))
        {
            Some((_, resources)) => resources.push(resource),
            None => alike.push((shortage, vec![resource])),
        }
    }

    for (shortage, _) in &alike {
        label_request(finding, rollout, shortage, pod);
    }
    for (shortage, resources) in &alike {
        let row = &rollout.ledger.rows[shortage.row];
        label_ceiling(finding, row, shortage, &list(resources));
    }
}

/// Whether the requests and the limits of one resource have the same figures in one quota.
fn is_same_sum(one: &QuotaShortage, other: &QuotaShortage, rollout: &RolloutResult) -> bool {
    let [row, other_row] = [one, other].map(|shortage| &rollout.ledger.rows[shortage.row]);
    let (Meter::Compute(_, resource), Meter::Compute(_, other_resource)) =
        (row.meter, other_row.meter)
    else {
        return false;
    };

    resource == other_resource
        && row.quota.meta.yaml == other_row.quota.meta.yaml
        && (one.used, one.requested, row.ceiling())
            == (other.used, other.requested, other_row.ceiling())
}

fn label_request<'a>(
    finding: &mut Finding<'a>,
    rollout: &RolloutResult<'a>,
    shortage: &QuotaShortage,
    pod: &str,
) {
    let row = &rollout.ledger.rows[shortage.row];

    match row.meter {
        Meter::Compute(side, resource) => {
            // A bare number of CPUs would not say what it counts.
            let needed = match row.quantity(shortage.requested) {
                cpus if resource == "cpu" && cpus.is_whole() => amount(cpus, resource),
                other => other.to_string(),
            };
            let text = format!("{pod} needs {needed} more");
            amounts::label_largest(finding, rollout, side, resource, &text);
        }
        Meter::Pods => {
            finding.at(amounts::replicas_at(rollout), format!("{pod} is one more"));
        }
        Meter::Objects
            if let Some(claim) = rollout
                .workload
                .pod
                .and_then(|pod| pod.ephemeral_claims.first())
                && !row.hard.resource.ends_with(".apps") =>
        {
            finding.at(claim.storage.at, format!("{pod} needs a claim of its own"));
        }
        Meter::Objects => {
            finding.at(
                rollout.workload.meta.at(),
                format!("each new revision takes one more of {}", row.hard.resource),
            );
        }
    }
}

fn label_ceiling<'a>(
    finding: &mut Finding<'a>,
    row: &QuotaRow<'a>,
    shortage: &QuotaShortage,
    resources: &str,
) {
    let used = row.quantity(shortage.used);
    let requested = row.quantity(shortage.requested);

    let users = users(row);
    let in_use = if users.is_empty() {
        format!("{used} is in use")
    } else if shortage.used == row.used_before {
        format!("{used} is in use: {users}")
    } else {
        format!("{used} is in use by then; at rest, {users}")
    };

    let total = used + requested;
    let [used, requested, sum, hard] =
        Quantity::in_one_unit([used, requested, total, row.hard.quantity]);
    finding.at(row.hard.at, in_use).note(format!(
        "{used} in use + {requested} = {sum} of {resources}, and {} allows {hard}.{}",
        row.quota.meta.name,
        percentage(total, row)
    ));
}

/// A sentence to follow a sum. It is empty for a ceiling of zero.
pub fn percentage(total: Quantity, row: &QuotaRow) -> String {
    let percent = total.percent_of(row.hard.quantity);
    percent
        .map(|percent| format!(" That is {percent}% of it."))
        .unwrap_or_default()
}
