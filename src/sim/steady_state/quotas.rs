//! Charges each namespace's workloads to its quotas.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::workload::WorkloadState;
use crate::ids::IdVec;
use crate::model::{ClusterObjects, Namespace, NamespaceId, Workload, WorkloadKind};
use crate::quantity::{Millis, Quantity};
use crate::sim::ids::ByRevision;
use crate::sim::quota::{self, Account, QuotaLedger, QuotaRow, RowAmounts};

/// This also fills in what each workload costs. `of_change` has the ledgers of the running
/// revision, for the rollout that comes after the change.
pub(super) fn ledgers<'a>(
    desired: &'a ClusterObjects<'a>,
    running: Option<&ClusterObjects>,
    of_change: Option<&IdVec<NamespaceId, Arc<QuotaLedger<'a>>>>,
    workloads: &mut [WorkloadState<'a>],
) -> IdVec<NamespaceId, Arc<QuotaLedger<'a>>> {
    let mut by_namespace: IdVec<NamespaceId, Vec<&mut WorkloadState>> =
        desired.namespaces.map(|_| Vec::new());
    for workload in workloads {
        by_namespace[workload.namespace].push(workload);
    }

    let mut ledgers: Vec<_> = by_namespace
        .par_iter_mut()
        .with_min_len(8)
        .zip(&*desired.namespaces)
        .map(|(workloads, namespace)| ledger(namespace, running, workloads))
        .collect();
    for (ledger, earlier) in ledgers.iter_mut().zip(of_change.into_iter().flatten()) {
        ledger.take_unexplained_from(earlier);
    }
    share_cluster_quotas(&mut ledgers);
    ledgers.into_iter().map(Arc::new).collect()
}

fn ledger<'a>(
    namespace: &'a Namespace<'a>,
    running: Option<&ClusterObjects>,
    workloads: &mut [&mut WorkloadState<'a>],
) -> QuotaLedger<'a> {
    let mut ledger = QuotaLedger::new(namespace);
    let earlier_ceilings = running.map(|running| ledger.ceilings_in(running));
    let mut earlier_account = earlier_ceilings.as_ref().map(|ceilings| Account {
        used: ledger.zeros(),
        ceilings,
    });

    // Where a dump has the pods, `status.used` counts those, and not the ones that the manifests
    // ask for.
    let has_live_pods =
        namespace.has_live_pods() || workloads.iter().any(|state| !state.live_pods.is_empty());
    let mut live_excess = ledger.zeros();

    if running.is_some() {
        note_later_objects(&ledger, workloads);
    }

    for state in workloads {
        let workload = state.workload;
        state.costs = ByRevision::from_fn(|revision| match &state.pods[revision] {
            Some(pod) => ledger.pod_cost(pod),
            None => ledger.zeros(),
        });

        // A running revision that never fitted its own quota has only the pods that did.
        if let Some(account) = &mut earlier_account
            && workload.meta.is_linted
            && !state.is_serving
            && !state.is_daemon_set()
        {
            state.running_pods = account.admissible(&state.costs.old, state.running_pods);
            account.used.charge(&state.costs.old, state.running_pods);
        }

        charge_pods(&mut ledger, state);
        if has_live_pods && workload.kind != WorkloadKind::Pod {
            live_excess.refund(&state.costs.old, state.running_pods);
            state
                .live_pods
                .iter()
                .for_each(|pod| live_excess.charge(&ledger.pod_cost(pod), 1));
        }
        if !has_live_pods && namespace.workload(workload.meta).is_none() {
            // The change removes it, and `status.used` still counts it.
            live_excess.charge(&state.costs.old, state.occasional_pods);
        }

        if ledger.counts_objects()
            && workload.is_valid()
            && namespace.workload(workload.meta).is_some()
        {
            charge_owned_objects(&mut ledger, state, namespace);
        }
        if let Some(deployer) = &state.deployer {
            state
                .revision_cost
                .get_or_insert_with(|| ledger.zeros())
                .charge(&ledger.pod_cost(deployer), 1);
        }
    }

    ledger.add_unexplained(&live_excess);
    ledger
}

fn charge_pods<'a>(ledger: &mut QuotaLedger<'a>, state: &WorkloadState<'a>) {
    let mut before = ledger.zeros();
    let mut after = ledger.zeros();
    before.charge(&state.costs.old, state.running_pods);
    after.charge(&state.costs.new, state.final_pods);

    if let Some((pod, count)) = &state.below_partition {
        for total in [&mut before, &mut after] {
            total.refund(&state.costs.new, *count);
            total.charge(&ledger.pod_cost(pod), *count);
        }
    }
    ledger.charge_before(state.workload.meta, &before, 1);
    ledger.charge_after(&after, 1);

    for (row, &cost) in ledger.rows.iter_mut().zip(&state.costs.old) {
        let total = if state.is_long_running() {
            &mut row.growth
        } else {
            &mut row.jobs
        };
        *total = total.saturating_add(quota::times(cost, state.occasional_pods));
    }
}

/// A controller creates a ReplicaSet or a ControllerRevision, and a StatefulSet's claims.
fn charge_owned_objects<'a>(
    ledger: &mut QuotaLedger<'a>,
    state: &mut WorkloadState<'a>,
    namespace: &Namespace,
) {
    let workload = state.workload;
    let revision = ledger.object_cost(|resource| revision_usage(workload, resource));

    let wanted = workload.ordinals(state.replicas);
    let existing = state
        .installed
        .map_or(0..0, |earlier| earlier.ordinals(earlier.min_replicas()));
    let added = claims_cost(
        ledger,
        workload,
        namespace,
        wanted.clone().filter(|ordinal| !existing.contains(ordinal)),
    );
    let kept = claims_cost(
        ledger,
        workload,
        namespace,
        existing.filter(|ordinal| workload.keeps_claims() || wanted.contains(ordinal)),
    );

    let mut owned = revision.clone();
    owned.charge(&added, 1);
    owned.charge(&kept, 1);
    ledger.charge_object(workload.meta, &owned);

    let mut object_cost = added;
    if state.installed.is_none() {
        object_cost.charge(
            &ledger.object_cost(|resource| workload.object.quota_usage(resource)),
            1,
        );
        object_cost.charge(&revision, 1);
    }
    state.object_cost = Some(object_cost);
    state.revision_cost = Some(revision);
}

fn revision_usage(workload: &Workload, resource: &str) -> Quantity {
    let counts = |own: &str| own == resource || own.strip_prefix("count/") == Some(resource);
    if workload.kind.revision_resource().is_some_and(counts) {
        Quantity::ONE
    } else {
        Quantity::ZERO
    }
}

/// What the claims of some pods cost. One that was made ahead is charged as an object of its own.
fn claims_cost(
    ledger: &QuotaLedger,
    workload: &Workload,
    namespace: &Namespace,
    ordinals: impl Iterator<Item = u32> + Clone,
) -> RowAmounts {
    let mut cost = ledger.zeros();
    for claim in &workload.claim_templates {
        let is_missing = |ordinal: &u32| {
            namespace
                .objects
                .find(
                    "PersistentVolumeClaim",
                    &format!("{}-{}-{ordinal}", claim.name, workload.meta.name),
                )
                .is_none()
        };
        cost.charge(
            &ledger.claim_cost(claim),
            ordinals.clone().filter(is_missing).count() as u32,
        );
    }
    cost
}

/// An apply creates its objects in turn, so of several new workloads the first ones get the room.
fn note_later_objects(ledger: &QuotaLedger, workloads: &mut [&mut WorkloadState]) {
    let mut later = ledger.zeros();
    for state in workloads
        .iter_mut()
        .rev()
        .filter(|state| state.installed.is_none() && state.workload.is_valid())
    {
        state.later_objects = Some(later.clone());
        later.charge(
            &ledger.object_cost(|resource| state.workload.object.quota_usage(resource)),
            1,
        );
    }
}

/// Each namespace meets a cluster-wide quota with what the others use of it already.
fn share_cluster_quotas(ledgers: &mut [QuotaLedger]) {
    let key = |row: &QuotaRow| (row.quota.meta.name.to_owned(), row.hard.resource.to_owned());
    let mut totals: BTreeMap<_, [Millis; 2]> = BTreeMap::new();

    for row in ledgers
        .iter()
        .flat_map(|ledger| &ledger.rows)
        .filter(|row| row.is_cluster_wide())
    {
        let [before, after] = totals.entry(key(row)).or_default();
        *before = before.saturating_add(row.used_before);
        *after = after.saturating_add(row.used_after);
    }

    for row in ledgers
        .iter_mut()
        .flat_map(|ledger| ledger.rows.iter_mut())
        .filter(|row| row.is_cluster_wide())
    {
        let [before, after] = totals[&key(row)];
        row.elsewhere = before - row.used_before;
        row.unexplained = row.reported().saturating_sub(before).max(0);
        row.used_before = before + row.unexplained;
        row.used_after = after.saturating_add(row.unexplained);
    }
}
