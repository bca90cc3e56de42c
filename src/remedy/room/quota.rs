//! Proposes a larger quota.

use crate::config::Headroom;
use crate::phrase::list;
use crate::quantity::Millis;
use crate::remedy::proposal::{Alternatives, Means, Proposal};
use crate::sim::{self, Blocker, NamespaceResult, QuotaLedger, RolloutResult};
use crate::yaml::{Edit, EditValue};

/// The first proposal covers this workload's next rollout too. In an overdrawn namespace, the
/// second covers every rollout there.
pub(super) fn raise<'a>(
    rollout: &'a RolloutResult<'a>,
    namespace: &'a NamespaceResult<'a>,
) -> Alternatives<'a> {
    let others: Vec<&RolloutResult> = match rollout.trace.blocker() {
        Some(Blocker::Quota(_)) => Vec::new(),
        Some(Blocker::Overdrawn(_)) => namespace
            .workloads
            .iter()
            .flat_map(|workload| [&workload.next, &workload.change])
            .filter_map(Option::as_deref)
            .collect(),
        _ => return Vec::new(),
    };

    let meta = rollout.workload.meta;
    let own_next = namespace
        .namespace
        .index_of(meta.kind, meta.name)
        .and_then(|index| namespace.workloads[index].next.as_deref());

    [own_next.as_slice(), &others]
        .into_iter()
        .filter_map(|covered| raise_to_cover(rollout, covered))
        .collect()
}

/// Covers the peak of every rollout in the namespace: first that of one at a time, and then that of
/// all the rollouts of the change at once.
pub(in crate::remedy) fn raise_for_all<'a>(
    namespace: &'a NamespaceResult<'a>,
    headroom: Option<Headroom>,
) -> Alternatives<'a> {
    let changes: Vec<_> = namespace
        .workloads
        .iter()
        .filter_map(|workload| workload.change.as_deref())
        .collect();

    let mut in_turn = Vec::new();
    let mut at_once = Vec::new();
    for (id, demand) in namespace
        .ledger
        .rows
        .ids()
        .zip(sim::quota_demands(namespace))
    {
        let row = demand.row;
        let peak = headroom
            .map_or(demand.peak, |headroom| {
                headroom.on_top_of(demand.peak, row.hard.resource)
            })
            .millis();
        let of_changes = changes.iter().map(|change| change.usage[id].ample);
        let busiest = row.used_after.saturating_add(row.occasional());

        in_turn.push(of_changes.clone().fold(peak, Millis::max));
        at_once.push(peak.max(of_changes.fold(busiest, |sum, own| {
            sum.saturating_add((own - busiest).max(0))
        })));
    }

    [in_turn, at_once]
        .into_iter()
        .filter_map(|needs| raise_to(&namespace.ledger, needs))
        .collect()
}

fn raise_to_cover<'a>(
    rollout: &RolloutResult<'a>,
    others: &[&RolloutResult],
) -> Option<Proposal<'a>> {
    let needs = rollout.usage.with_ids().map(|(id, usage)| {
        // A rollout that finishes already needs its whole peak in order not to be throttled.
        let own = if rollout.trace.finished() {
            Some(usage.ample)
        } else {
            usage.required
        };
        others
            .iter()
            .map(|other| other.usage[id].required)
            .fold(own, Option::max)
            .unwrap_or(0)
    });
    raise_to(&rollout.ledger, needs)
}

/// `needs` has one amount for each row.
fn raise_to<'a>(
    ledger: &QuotaLedger<'a>,
    needs: impl IntoIterator<Item = Millis>,
) -> Option<Proposal<'a>> {
    let mut changes: Vec<(Vec<&str>, String)> = Vec::new();
    let mut edits = Vec::new();
    let mut is_editable = true;
    let mut has_occasional_use = false;

    for (row, needed) in ledger.rows.iter().zip(needs) {
        if needed > row.ceiling() {
            let amount = row.quantity(needed);
            let goal = format!("in {} to {amount}", row.quota.meta.name);
            match changes.iter_mut().find(|(_, other)| *other == goal) {
                Some((resources, _)) => resources.push(row.hard.resource),
                None => changes.push((vec![row.hard.resource], goal)),
            }
            edits.push(Edit::replace(
                row.hard.at,
                EditValue::Quantity(amount.to_string()),
            ));
            is_editable &= row.quota.meta.is_linted;
            has_occasional_use |= row.occasional() > 0;
        }
    }
    if edits.is_empty() {
        return None;
    }

    let mut costs = Vec::new();
    if has_occasional_use {
        costs.push("this allows for autoscalers at their maximum and for Jobs");
    }
    if !is_editable {
        costs.push("the quota's owner has to make this change");
    }

    let changes = changes
        .iter()
        .map(|(resources, goal)| format!("{} {goal}", list(resources)));
    let proposal = Proposal::new(
        Means::Quota,
        format!("raise {}", changes.collect::<Vec<_>>().join(", and ")),
        edits,
    );
    Some(if costs.is_empty() {
        proposal
    } else {
        proposal.costing(costs.join("; "))
    })
}
