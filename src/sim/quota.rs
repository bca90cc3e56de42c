//! A namespace's quotas as the rows of one ledger, and what a pod costs in each row.

use super::ids::RowId;
use crate::admission::{AdmittedPod, Meter, is_in_scope};
use crate::ids::IdVec;
use crate::model::{Amount, ClusterObjects, Meta, Namespace, ResourceQuota};
use crate::model::{Body, ClaimTemplate, Scope};
use crate::quantity::{Millis, Quantity};

/// One amount for each row of a ledger.
pub type RowAmounts = IdVec<RowId, Millis>;

impl RowAmounts {
    pub fn charge(&mut self, cost: &Self, count: u32) {
        self.recharge(cost, 0, count);
    }

    pub fn refund(&mut self, cost: &Self, count: u32) {
        self.recharge(cost, count, 0);
    }

    /// Charges for `to` pods in place of the `from` that were charged for.
    pub fn recharge(&mut self, cost: &Self, from: u32, to: u32) {
        let added = Millis::from(to) - Millis::from(from);
        for (used, cost) in self.iter_mut().zip(cost) {
            *used = used.saturating_add(cost.saturating_mul(added));
        }
    }
}

pub fn times(cost: Millis, count: u32) -> Millis {
    cost.saturating_mul(count.into())
}

/// A row that has too little left.
#[derive(Debug, Clone, Copy)]
pub struct QuotaShortage {
    pub row: RowId,
    pub requested: Millis,
    pub used: Millis,
}

/// What is in use of one namespace's quotas at one moment.
#[derive(Clone)]
pub struct Account<'s> {
    pub used: RowAmounts,
    pub ceilings: &'s RowAmounts,
}

impl Account<'_> {
    /// How many of `wanted` pods every row admits. A row that the pod uses none of is not tested,
    /// even if it is overdrawn.
    pub fn admissible(&self, cost: &RowAmounts, wanted: u32) -> u32 {
        let mut count = wanted;

        for (row, &cost) in cost.with_ids() {
            let free = self.free(row).max(0);
            if cost > 0 && times(cost, count) > free {
                count = (free / cost) as u32;
            }
        }
        count
    }

    pub fn admits_one(&self, cost: &RowAmounts) -> bool {
        self.admissible(cost, 1) == 1
    }

    /// It is negative for a row that is overdrawn.
    pub fn free(&self, row: RowId) -> Millis {
        self.ceilings[row].saturating_sub(self.used[row])
    }

    /// The rows that refuse one more pod.
    pub fn shortages(&self, cost: &RowAmounts) -> Vec<QuotaShortage> {
        cost.with_ids()
            .filter(|&(row, &requested)| requested > 0 && requested > self.free(row))
            .map(|(row, &requested)| QuotaShortage {
                row,
                requested,
                used: self.used[row],
            })
            .collect()
    }
}

#[derive(Debug, Clone, Copy)]
pub struct QuotaUser<'a> {
    pub meta: &'a Meta<'a>,
    pub amount: Millis,
}

/// Who uses a row, so that a finding can show the sum.
#[derive(Debug, Clone, Default)]
pub struct QuotaUsers<'a> {
    /// The few that use the most, from the largest down.
    pub largest: Vec<QuotaUser<'a>>,
    pub count: usize,
}

impl<'a> QuotaUsers<'a> {
    const NAMED: usize = 4;

    fn add(&mut self, user: QuotaUser<'a>) {
        self.count += 1;

        let rank = self
            .largest
            .partition_point(|larger| larger.amount >= user.amount);
        if rank < Self::NAMED {
            self.largest.truncate(Self::NAMED - 1);
            self.largest.insert(rank, user);
        }
    }
}

/// One resource of one quota.
#[derive(Debug)]
pub struct QuotaRow<'a> {
    pub quota: &'a ResourceQuota<'a>,
    pub hard: Amount<'a>,
    pub meter: Meter<'a>,
    /// What is in use before anything rolls, and by whom.
    pub used_before: Millis,
    pub users: QuotaUsers<'a>,
    /// What is in use once everything has rolled.
    pub used_after: Millis,
    /// What `status.used` shows beyond the objects that are known.
    pub unexplained: Millis,
    /// What other namespaces use of a cluster-wide quota.
    pub elsewhere: Millis,
    /// What autoscalers at their maximum may add, with workloads that were removed but not pruned.
    pub growth: Millis,
    /// What Jobs and CronJobs add while they run.
    pub jobs: Millis,
}

impl<'a> QuotaRow<'a> {
    fn new(quota: &'a ResourceQuota<'a>, hard: Amount<'a>) -> Self {
        Self {
            quota,
            hard,
            meter: Meter::of(hard.resource),
            used_before: 0,
            users: QuotaUsers::default(),
            used_after: 0,
            unexplained: 0,
            elsewhere: 0,
            growth: 0,
            jobs: 0,
        }
    }

    pub fn is_cluster_wide(&self) -> bool {
        self.quota.meta.namespace.is_empty()
    }

    /// Its `status.used`.
    pub fn reported(&self) -> Millis {
        self.quota
            .used
            .quantity(self.hard.resource)
            .map_or(0, Quantity::millis)
    }

    /// What is only sometimes in use on top of the steady state.
    pub fn occasional(&self) -> Millis {
        self.growth.saturating_add(self.jobs)
    }

    pub fn ceiling(&self) -> Millis {
        self.hard.quantity.millis()
    }

    /// An amount of this row's resource, in the quota's own family of units.
    pub fn quantity(&self, millis: Millis) -> Quantity {
        self.hard.quantity.with_millis(millis)
    }

    fn ceiling_in(&self, revision: &ClusterObjects) -> Option<Millis> {
        let Meta {
            namespace, name, ..
        } = self.quota.meta;
        let quota = revision
            .namespace(namespace)?
            .quotas
            .iter()
            .find(|quota| quota.meta.name == name)?;
        quota
            .hard
            .quantity(self.hard.resource)
            .map(Quantity::millis)
    }
}

#[derive(Debug, Default)]
pub struct QuotaLedger<'a> {
    pub rows: IdVec<RowId, QuotaRow<'a>>,
    pub ceilings: RowAmounts,
    default_storage_class: Option<&'a str>,
}

impl<'a> QuotaLedger<'a> {
    /// A ledger in which the namespace's objects are charged, and no pod is yet.
    pub fn new(namespace: &'a Namespace<'a>) -> Self {
        let mut rows = IdVec::default();
        for &quota in &namespace.quotas {
            for &hard in quota.hard.iter() {
                rows.push(QuotaRow::new(quota, hard));
            }
        }
        let mut ledger = Self {
            ceilings: rows.map(QuotaRow::ceiling),
            default_storage_class: namespace.default_storage_class,
            rows,
        };

        if ledger.counts_objects() {
            for object in namespace.objects.iter().filter(|object| object.is_valid()) {
                let cost = match &object.body {
                    Body::Claim(Some(claim)) => ledger.claim_cost(claim),
                    _ => ledger.object_cost(|resource| object.quota_usage(resource)),
                };
                ledger.charge_object(&object.meta, &cost);
            }

            // Every namespace gets this account.
            if namespace
                .objects
                .find("ServiceAccount", "default")
                .is_none()
            {
                for row in ledger
                    .rows
                    .iter_mut()
                    .filter(|row| row.hard.resource == "count/serviceaccounts")
                {
                    row.used_before += Quantity::ONE.millis();
                    row.used_after += Quantity::ONE.millis();
                }
            }
        }
        ledger
    }

    pub fn counts_objects(&self) -> bool {
        self.rows.iter().any(|row| row.meter == Meter::Objects)
    }

    pub fn zeros(&self) -> RowAmounts {
        RowAmounts::filled(0, self.rows.len())
    }

    /// The cost of an object that is neither a pod nor a claim. `usage` gives what it uses of a
    /// quota resource.
    pub fn object_cost(&self, usage: impl Fn(&str) -> Quantity) -> RowAmounts {
        self.rows.map(|row| {
            // A quota with scopes tracks only what they select, which is never such an object.
            if row.meter == Meter::Objects && row.quota.scopes.is_empty() {
                usage(row.hard.resource).millis()
            } else {
                0
            }
        })
    }

    pub fn claim_cost(&self, claim: &ClaimTemplate) -> RowAmounts {
        let claim = ClaimTemplate {
            class: claim.class.or(self.default_storage_class),
            ..*claim
        };
        let selects_it = |scope: &Scope| {
            scope.name == "VolumeAttributesClass" && scope.operator.accepts(claim.attributes_class)
        };

        self.rows.map(|row| {
            if row.meter == Meter::Objects && row.quota.scopes.iter().all(selects_it) {
                claim.quota_usage(row.hard.resource).millis()
            } else {
                0
            }
        })
    }

    pub fn pod_cost(&self, pod: &AdmittedPod) -> RowAmounts {
        let mut cost = self.rows.map(|row| match row.meter {
            _ if !is_in_scope(pod, row.quota) => 0,
            Meter::Pods => Quantity::ONE.millis(),
            Meter::Compute(side, resource) => pod.total(side, resource).millis(),
            Meter::Objects => 0,
        });

        for claim in &pod.spec.ephemeral_claims {
            cost.charge(&self.claim_cost(claim), 1);
        }
        cost
    }

    /// Charges for what a user holds before anything rolls.
    pub fn charge_before(&mut self, meta: &'a Meta<'a>, cost: &RowAmounts, count: u32) {
        for (row, &cost) in self.rows.iter_mut().zip(cost) {
            let amount = times(cost, count);
            row.used_before = row.used_before.saturating_add(amount);
            if amount > 0 {
                row.users.add(QuotaUser { meta, amount });
            }
        }
    }

    /// Charges for what is held once everything has rolled.
    pub fn charge_after(&mut self, cost: &RowAmounts, count: u32) {
        for (row, &cost) in self.rows.iter_mut().zip(cost) {
            row.used_after = row.used_after.saturating_add(times(cost, count));
        }
    }

    pub fn charge_object(&mut self, meta: &'a Meta<'a>, cost: &RowAmounts) {
        self.charge_before(meta, cost, 1);
        self.charge_after(cost, 1);
    }

    /// Raises each row to its quota's `status.used`. All else must have been charged. `live_excess`
    /// is how much more the dumped pods of known workloads use than those were charged.
    pub fn add_unexplained(&mut self, live_excess: &RowAmounts) {
        for (row, &excess) in self
            .rows
            .iter_mut()
            .zip(live_excess)
            .filter(|(row, _)| !row.is_cluster_wide())
        {
            row.unexplained = row
                .reported()
                .saturating_sub(row.used_before.saturating_add(excess))
                .max(0);
            row.used_before += row.unexplained;
            row.used_after = row.used_after.saturating_add(row.unexplained);
        }
    }

    /// `status.used` was taken while the running revision ran, so only that revision's ledger can
    /// tell how much of it is someone else's.
    pub fn take_unexplained_from(&mut self, running: &Self) {
        for (row, earlier) in self.rows.iter_mut().zip(&running.rows) {
            if !row.is_cluster_wide() {
                let more = earlier.unexplained - row.unexplained;
                row.unexplained = earlier.unexplained;
                row.used_before = row.used_before.saturating_add(more);
                row.used_after = row.used_after.saturating_add(more);
            }
        }
    }

    pub fn account_before(&self) -> Account<'_> {
        Account {
            used: self.rows.map(|row| row.used_before),
            ceilings: &self.ceilings,
        }
    }

    pub fn account_after(&self) -> Account<'_> {
        Account {
            used: self.rows.map(|row| row.used_after),
            ceilings: &self.ceilings,
        }
    }

    /// Each row's ceiling in another revision. A row that is not in that revision has none.
    pub fn ceilings_in(&self, revision: &ClusterObjects) -> RowAmounts {
        self.rows
            .map(|row| row.ceiling_in(revision).unwrap_or(Millis::MAX))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_row_that_a_pod_uses_decides() {
        let ceilings = RowAmounts::from(vec![10, 10, 10]);
        let account = Account {
            used: vec![4, 0, 12].into(),
            ceilings: &ceilings,
        };

        for (cost, expected) in [
            ([2, 1, 0], 3),
            ([1, 4, 0], 2),
            ([1, 1, 0], 5),
            ([1, 1, 1], 0),
            ([0, 0, 0], 5),
        ] {
            assert_eq!(
                account.admissible(&cost.to_vec().into(), 5),
                expected,
                "{cost:?}"
            );
        }
    }
}
