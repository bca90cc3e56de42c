//! The cluster at rest, before anything rolls: every pod admitted, charged to its quotas and placed
//! on a node.

mod nodes;
mod quotas;
mod workload;

use std::ops::Range;
use std::sync::Arc;

pub use nodes::NodesAtRest;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
pub use workload::WorkloadState;
use workload::{Participant, Revisions};

use super::ids::WorkloadId;
use super::quota::QuotaLedger;
use super::scenario::Scenario;
use crate::admission::{Assumptions, Priority};
use crate::doubt::Doubt;
use crate::ids::{Id, IdVec};
use crate::model::{self, ClusterObjects, NamespaceId, Presence, Target};
use crate::yaml::YamlNode;

pub struct SteadyState<'a> {
    pub target: &'a Target<'a>,
    pub scenario: Scenario,
    /// The workloads of every namespace in order, and after them those that the change removes.
    pub workloads: IdVec<WorkloadId, WorkloadState<'a>>,
    /// Where each namespace's workloads are in that list.
    ranges: IdVec<NamespaceId, Range<usize>>,
    pub ledgers: IdVec<NamespaceId, Arc<QuotaLedger<'a>>>,
    pub nodes: Option<NodesAtRest<'a>>,
    /// What shows that nodes are made on demand.
    pub on_demand: Option<YamlNode<'a>>,
    /// The distinct priorities of the old pods. A look at these few spares a look at every workload
    /// for a pod that can displace none.
    pub running_priorities: FxHashSet<Priority<'a>>,
}

impl<'a> SteadyState<'a> {
    pub fn new(target: &'a Target<'a>, scenario: Scenario, assumptions: Assumptions) -> Self {
        let running = match scenario {
            Scenario::NextRollout => None,
            Scenario::Change => target.running.as_ref(),
        };

        let mut participants = Vec::new();
        let mut ranges = IdVec::default();
        for (id, namespace) in target.desired.namespaces.with_ids() {
            let first = participants.len();
            participants.extend(namespace.workloads.iter().map(|workload| Participant {
                namespace: id,
                workload,
                is_removed: false,
            }));
            ranges.push(first..participants.len());
        }
        if let Some(running) = running {
            participants.extend(removed_workloads(&target.desired, running));
        }

        let revisions = Revisions {
            target,
            running,
            assumptions,
        };
        let workloads: Vec<_> = participants
            .into_par_iter()
            .with_min_len(32)
            .enumerate()
            .map(|(index, participant)| {
                WorkloadState::new(WorkloadId::new(index), participant, revisions)
            })
            .collect();
        let mut workloads = IdVec::from(workloads);

        // The nodes decide how many pods a DaemonSet is charged for, and the quotas decide how many
        // pods there are to place.
        let mut scheduler = None;
        if target.desired.has_nodes() {
            let nodes = match &target.desired.largest_nodes {
                Some(largest) if assumptions == Assumptions::LargestNodes => largest,
                _ => &target.desired.nodes,
            };
            let created = scheduler.insert(nodes::scheduler(
                nodes,
                &workloads,
                &target.desired.namespaces,
            ));
            nodes::size_daemon_sets(created, &mut workloads);
        }
        let mut quotas = target
            .desired
            .namespaces
            .iter()
            .flat_map(|namespace| &namespace.quotas);
        let mut change = None;
        if running.is_none()
            && target.running.is_some()
            && quotas.any(|quota| !quota.used.is_empty())
        {
            change = Some(Self::new(target, Scenario::Change, assumptions));
        }
        let of_change = change.as_ref().map(|change| &change.ledgers);
        let ledgers = quotas::ledgers(&target.desired, running, of_change, &mut workloads);
        let nodes = scheduler.map(|scheduler| NodesAtRest::new(scheduler, &workloads));

        let old_pods = workloads.iter().filter_map(|own| own.pods.old.as_ref());
        Self {
            running_priorities: old_pods.map(|pod| pod.priority).collect(),
            target,
            scenario,
            workloads,
            ranges,
            ledgers,
            nodes,
            on_demand: model::on_demand_sign(&target.desired),
        }
    }

    /// The doubt of some workload that has pods, and of one in this namespace if there is any.
    pub fn doubt_near(&self, namespace: &str) -> Option<&'a Doubt> {
        let doubted = self.workloads.iter().filter(|state| {
            state.workload.meta.doubt.is_some() && state.running_pods.max(state.final_pods) > 0
        });
        let nearest = doubted.min_by_key(|state| state.workload.meta.namespace != namespace)?;
        nearest.workload.meta.doubt
    }

    pub fn is_change(&self) -> bool {
        self.scenario == Scenario::Change
    }

    /// The workloads that the manifests have, without those that the change removes.
    pub fn desired_workloads(&self) -> &[WorkloadState<'a>] {
        let count = self.ranges.last().map_or(0, |range| range.end);
        self.workloads.split_at(count).0
    }

    /// They are in the order in which the namespace has them.
    pub fn workloads_in(&self, namespace: NamespaceId) -> &[WorkloadState<'a>] {
        &self.desired_workloads()[self.ranges[namespace].clone()]
    }
}

/// These keep running unless the deploy tool prunes them.
fn removed_workloads<'a>(
    desired: &ClusterObjects,
    running: &'a ClusterObjects<'a>,
) -> Vec<Participant<'a>> {
    let mut removed = Vec::new();

    for (id, namespace) in desired.namespaces.with_ids() {
        let Some(earlier) = running.namespace(namespace.name) else {
            continue;
        };
        for workload in &earlier.workloads {
            if workload.presence == Presence::Always && namespace.workload(workload.meta).is_none()
            {
                removed.push(Participant {
                    namespace: id,
                    workload,
                    is_removed: true,
                });
            }
        }
    }

    removed
}
