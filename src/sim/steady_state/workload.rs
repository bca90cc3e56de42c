//! One workload at rest: its admitted pods, and how many of them there are.

use std::sync::Arc;

use crate::admission::{self, AdmissionRequest, AdmittedPod, Assumptions};
use crate::model::versions;
use crate::model::{self, Strategy};
use crate::model::{
    ClusterObjects, Namespace, NamespaceId, Presence, Side, Target, Workload, WorkloadKind, live,
};
use crate::sim::ids::{ByRevision, PodSetId, Revision, WorkloadId};
use crate::sim::quota::RowAmounts;
use crate::sim::scheduler::Volumes;

/// A workload that has or will have pods on the cluster.
#[derive(Clone, Copy)]
pub(super) struct Participant<'a> {
    pub namespace: NamespaceId,
    pub workload: &'a Workload<'a>,
    /// Whether only the running revision has it.
    pub is_removed: bool,
}

/// What the pods of each revision are admitted against.
#[derive(Clone, Copy)]
pub(super) struct Revisions<'a> {
    pub target: &'a Target<'a>,
    /// It is `None` if the manifests themselves are taken to be running.
    pub running: Option<&'a ClusterObjects<'a>>,
    pub assumptions: Assumptions,
}

/// A workload as the running revision has it.
struct Previous<'a> {
    workload: &'a Workload<'a>,
    pod: Option<Arc<AdmittedPod<'a>>>,
}

impl<'a> Revisions<'a> {
    fn request(
        self,
        workload: &'a Workload<'a>,
        namespace: &'a Namespace<'a>,
        cluster: &'a ClusterObjects<'a>,
    ) -> AdmissionRequest<'a> {
        AdmissionRequest {
            workload,
            namespace,
            cluster,
            settings: self.target.settings,
            assumptions: self.assumptions,
            installed: self.installed(workload),
        }
    }

    /// The workload as the running revision has it, whichever scenario is played.
    fn installed(self, workload: &Workload) -> Option<&'a Workload<'a>> {
        let namespace = self
            .target
            .running
            .as_ref()?
            .namespace(workload.meta.namespace)?;
        namespace
            .workload(workload.meta)
            .filter(|earlier| earlier.is_valid())
    }

    fn admit(
        self,
        workload: &'a Workload<'a>,
        namespace: &'a Namespace<'a>,
        cluster: &'a ClusterObjects<'a>,
    ) -> Option<Arc<AdmittedPod<'a>>> {
        if self.assumptions == Assumptions::NoPodsInDoubt && workload.meta.doubt.is_some() {
            return None;
        }
        admission::admit(&self.request(workload, namespace, cluster)).map(Arc::new)
    }

    fn below_partition(
        self,
        workload: &Workload,
        pods: u32,
    ) -> Option<(Arc<AdmittedPod<'a>>, u32)> {
        let Strategy::Ordered {
            partition: partition @ 1..,
            ..
        } = workload.strategy
        else {
            return None;
        };
        let cluster = self.target.running.as_ref()?;
        let installed = self.installed(workload)?;

        let pod = self.admit(
            installed,
            cluster.namespace(installed.meta.namespace)?,
            cluster,
        )?;
        Some((pod, partition.min(pods)))
    }

    /// A dump shows where a StatefulSet's volumes are. Without one, their class may show that each
    /// stays in the zone where it was made.
    fn volumes(self, workload: &'a Workload<'a>) -> Volumes<'a> {
        let desired = &self.target.desired;
        let installed = self.installed(workload).zip(self.target.running.as_ref());

        for (workload, cluster) in [(workload, desired)].into_iter().chain(installed) {
            let bound: Vec<_> = workload
                .live_claims
                .iter()
                .filter_map(|&claim| {
                    Some((live::ordinal(claim.meta.name)?, cluster.reach_of(claim)?))
                })
                .collect();
            if !bound.is_empty() {
                return Volumes::Bound(bound);
            }
        }

        let mut classes = workload
            .claim_templates
            .iter()
            .filter_map(|claim| desired.storage_class(claim.class));
        match classes.find(|class| model::makes_zonal_volumes(&class.meta)) {
            Some(class) if workload.live_claims.is_empty() => Volumes::Zonal(class.meta.at()),
            _ => Volumes::Anywhere,
        }
    }

    /// An invalid workload never reached the cluster, so it does not count.
    fn previous(self, workload: &Workload, namespace: &Namespace) -> Option<Previous<'a>> {
        let cluster = self.running?;
        let namespace = cluster.namespace(namespace.name)?;
        let workload = namespace
            .workload(workload.meta)
            .filter(|previous| previous.is_valid())?;

        Some(Previous {
            workload,
            pod: self.admit(workload, namespace, cluster),
        })
    }
}

pub struct WorkloadState<'a> {
    pub id: WorkloadId,
    pub namespace: NamespaceId,
    pub workload: &'a Workload<'a>,
    /// The same workload in the running revision.
    pub previous: Option<&'a Workload<'a>>,
    /// As `previous`, but also for the rollout after the change. Its objects exist, and are not
    /// admitted again.
    pub installed: Option<&'a Workload<'a>>,
    /// A pod of the old revision as today's admission leaves it, if a scale-up adds any.
    pub added_old_pod: Option<Arc<AdmittedPod<'a>>>,
    /// After the change, a StatefulSet has so many pods of the running revision left.
    pub below_partition: Option<(Arc<AdmittedPod<'a>>, u32)>,
    pub volumes: Volumes<'a>,
    /// Whether today's admission would refuse the next pod of a workload that is only a fact.
    pub is_refused_today: bool,
    pub deployer: Option<Box<AdmittedPod<'a>>>,
    /// What the new workloads that are applied after this one cost as objects.
    pub later_objects: Option<RowAmounts>,
    /// Whether it has a revision on the cluster.
    pub exists: bool,
    pub template_changes: bool,

    /// Where no other revision is known to be running, the old pod is the new one.
    pub pods: ByRevision<Option<Arc<AdmittedPod<'a>>>>,
    /// What one pod costs in the namespace's quotas.
    pub costs: ByRevision<RowAmounts>,
    /// What is yet to be admitted of the workload itself, its ReplicaSet and its claims, if some
    /// quota counts objects.
    pub object_cost: Option<RowAmounts>,
    /// What one more ReplicaSet or ControllerRevision costs.
    pub revision_cost: Option<RowAmounts>,

    /// The fewest pods that the manifests ask for.
    pub replicas: u32,
    pub running_pods: u32,
    /// The pods that it has once everything has rolled.
    pub final_pods: u32,
    /// The pods that it only sometimes has on top of the running ones.
    pub occasional_pods: u32,
    /// Whether its old pod is one that a dump shows to be Ready.
    pub is_serving: bool,
    /// The pods that a dump shows it to have, whatever their state.
    pub live_pods: Vec<AdmittedPod<'a>>,
    /// The nodes that its running pods are known to be on.
    pub live_nodes: Vec<&'a str>,
}

impl<'a> WorkloadState<'a> {
    pub(super) fn new(
        id: WorkloadId,
        participant: Participant<'a>,
        revisions: Revisions<'a>,
    ) -> Self {
        let workload = participant.workload;
        let desired = &revisions.target.desired;
        let namespace = &desired.namespaces[participant.namespace];

        let new = revisions.admit(workload, namespace, desired);
        let (previous, previous_pod) = match revisions.previous(workload, namespace) {
            Some(previous) => (Some(previous.workload), previous.pod),
            None => (None, None),
        };
        let exists = workload.presence == Presence::Always
            && !workload.is_assumed()
            && (revisions.running.is_none() || previous_pod.is_some());
        let old = match previous_pod {
            Some(pod) if exists => Some(pod),
            _ => new.clone(),
        };

        let mut state = Self {
            id,
            namespace: participant.namespace,
            workload,
            previous,
            installed: revisions.installed(workload),
            added_old_pod: previous
                .filter(|previous| {
                    !previous.meta.is_live && workload.max_replicas() > previous.min_replicas()
                })
                .and_then(|previous| revisions.admit(previous, namespace, desired)),
            deployer: admission::as_deployer(&revisions.request(workload, namespace, desired))
                .map(Box::new),
            below_partition: None,
            volumes: revisions.volumes(workload),
            is_refused_today: new.as_ref().is_some_and(|pod| {
                workload.meta.is_live
                    && !workload.meta.is_linted
                    && workload.rolls()
                    && admission::refusal(pod, &revisions.request(workload, namespace, desired))
                        .is_some()
            }),
            later_objects: None,
            exists,
            template_changes: workload.rolls()
                && previous.is_none_or(|previous| {
                    workload.rolls_from(previous, versions::stated(revisions.target.settings))
                }),
            pods: ByRevision { old, new },
            costs: ByRevision::default(),
            object_cost: None,
            revision_cost: None,
            replicas: match previous {
                Some(previous) if workload.is_retired_last => previous.min_replicas(),
                _ => workload.min_replicas(),
            },
            running_pods: 0,
            final_pods: 0,
            occasional_pods: 0,
            is_serving: false,
            live_pods: Vec::new(),
            live_nodes: Vec::new(),
        };
        state.take_live_pods(&revisions.request(workload, namespace, desired));
        state.count_pods(participant);
        if revisions.running.is_none() {
            state.below_partition = revisions.below_partition(workload, state.running_pods);
        }
        state
    }

    /// A dumped workload's own pods are the truth about it. For a manifest they only say where its
    /// pods are, if they are of its size.
    fn take_live_pods(&mut self, request: &AdmissionRequest<'a>) {
        let running = self.previous.unwrap_or(self.workload);
        if running.live_pods.is_empty() || !self.exists {
            return;
        }

        // Pods that run were admitted once, whatever admission would say of them today.
        if (running.meta.is_live || !self.is_admitted(Revision::Old))
            && !self.is_daemon_set()
            && let Some(pod) = running.serving_pod()
        {
            self.pods.old = Some(Arc::new(admission::as_sample(pod, request)));
            self.is_serving = true;
        }

        let size = |pod: &AdmittedPod| {
            ["cpu", "memory"].map(|resource| pod.total(Side::Request, resource))
        };
        let old_size = self.pods.old.as_deref().map(size);
        for object in &running.live_pods {
            let Some(spec) = object.workload().and_then(|workload| workload.pod.as_ref()) else {
                continue;
            };
            let pod = admission::as_running(spec, request);

            if live::is_ready(object.meta.yaml)
                && Some(size(&pod)) == old_size
                && !self.is_daemon_set()
            {
                self.live_nodes.extend(spec.node_rules.node_name);
            }
            self.live_pods.push(pod);
        }
    }

    fn count_pods(&mut self, participant: Participant) {
        let workload = self.workload;

        if workload.presence == Presence::Always
            && !participant.is_removed
            && !workload.is_assumed()
            && self.is_admitted(Revision::New)
        {
            self.final_pods = self.replicas;
        }
        if !self.is_admitted(Revision::Old) {
            return;
        }

        let replicas_before = match self.previous {
            Some(previous) if workload.autoscaler.is_none() => previous.min_replicas(),
            _ => self.replicas,
        };
        match workload.presence {
            Presence::Always if participant.is_removed || workload.is_assumed() => {
                self.occasional_pods = replicas_before
            }
            Presence::Always if self.exists => {
                self.running_pods = replicas_before;
                self.occasional_pods = workload.max_replicas().saturating_sub(self.replicas);

                // The surge pods of a rollout that nobody is about to replace go only once that
                // ends.
                if workload.meta.is_live && !self.is_daemon_set() {
                    self.occasional_pods = self
                        .occasional_pods
                        .max((self.live_pods.len() as u32).saturating_sub(replicas_before));
                }
            }
            Presence::Sometimes => self.occasional_pods = self.replicas,
            _ => {}
        }
    }

    pub fn pod_set(&self, revision: Revision) -> PodSetId {
        PodSetId::of(self.id, revision)
    }

    pub fn is_admitted(&self, revision: Revision) -> bool {
        self.pods[revision]
            .as_ref()
            .is_some_and(|pod| pod.refusal.is_none())
    }

    /// Whether the pods below its partition ask for less of something than its template does.
    pub fn keeps_smaller_pods(&self) -> bool {
        let (Some((kept, _)), Some(new)) = (&self.below_partition, &self.pods.new) else {
            return false;
        };
        let mut resources = new.requested_resources();
        resources.any(|name| kept.total(Side::Request, name) < new.total(Side::Request, name))
    }

    pub fn is_daemon_set(&self) -> bool {
        self.workload.kind == WorkloadKind::DaemonSet
    }

    /// Whether each of its pods is made only once the one before it is Ready.
    pub fn makes_pods_in_order(&self) -> bool {
        self.workload.kind == WorkloadKind::StatefulSet
            && !live::starts_pods_in_parallel(self.workload.meta.yaml)
    }

    /// Whether its pods run all the time, unlike those of a Job or a hook.
    pub fn is_long_running(&self) -> bool {
        self.workload.presence == Presence::Always
    }

    /// Whether its pods are tied to their nodes, so that no placement moves them.
    pub fn is_pinned(&self) -> bool {
        let is_dumped_pod =
            self.workload.kind == WorkloadKind::Pod && !self.workload.meta.is_linted;
        self.is_daemon_set() || (is_dumped_pod && self.node_name().is_some())
    }

    pub(super) fn node_name(&self) -> Option<&'a str> {
        self.workload.pod?.node_rules.node_name
    }
}
