//! A workload, linked to the objects that give it its pod template and its size.

use std::ops::{Deref, Range, RangeInclusive};

use super::autoscaler::Autoscaler;
use super::diff;
use super::diff::same_value;
use super::header::Meta;
use super::kinds::WorkloadKind;
use super::labels::{POD_INDEX_LABEL, POD_NAME_LABEL, Selector};
use super::live;
use super::live::Record;
use super::object::Object;
use super::pod::PodSpec;
use super::review::{PolicyRefusal, Review};
use super::versions;
use super::workload_spec::{Presence, WorkloadSpec};
use crate::applier::DeployTool;
use crate::limits;
use crate::yaml::{Lookup, YamlNode};

pub struct Workload<'a> {
    pub object: &'a Object<'a>,
    pub meta: &'a Meta<'a>,
    spec: &'a WorkloadSpec<'a>,
    /// For a Job, this takes in the waves of the workloads around it.
    pub presence: Presence,
    /// Its own template, or the one that it borrows.
    pub pod: Option<&'a PodSpec<'a>>,
    pub autoscaler: Option<&'a Autoscaler<'a>>,
    /// The pods and claims that a dump shows it to have.
    pub live_pods: Vec<&'a Object<'a>>,
    pub live_claims: Vec<&'a Object<'a>>,
    /// A value that the simulation needs and does not have.
    pub unknown: Option<YamlNode<'a>>,
    /// Whether a Rollout runs this Deployment's template, and scales the Deployment itself to 0.
    pub(super) is_retired: bool,
    /// Whether that happens only once the Rollout is healthy.
    pub is_retired_last: bool,
    /// What the cluster's admission policies make of it, if there are any.
    pub review: Option<&'a Review<'a>>,
    /// Its pod as they leave it, if they change it. No file holds this, so nothing may point into
    /// it.
    pub mutated_pod: Option<Box<PodSpec<'a>>>,
}

impl<'a> Deref for Workload<'a> {
    type Target = WorkloadSpec<'a>;

    fn deref(&self) -> &WorkloadSpec<'a> {
        self.spec
    }
}

impl<'a> Workload<'a> {
    pub(super) fn new(object: &'a Object<'a>, spec: &'a WorkloadSpec<'a>) -> Self {
        Self {
            object,
            meta: &object.meta,
            spec,
            presence: spec.presence,
            pod: spec.pod.as_ref(),
            autoscaler: None,
            live_pods: Vec::new(),
            live_claims: Vec::new(),
            unknown: object.placeholder,
            is_retired: false,
            is_retired_last: false,
            review: None,
            mutated_pod: None,
        }
    }

    pub fn take_review(&mut self, review: &'a Review<'a>) {
        self.review = Some(review);
        self.mutated_pod = review
            .mutated_pod
            .as_ref()
            .map(|(pod, _)| Box::new(PodSpec::of_pod(pod.root())));
    }

    /// The last policy that changes its pod.
    pub fn mutating_policy(&self) -> Option<&'a Meta<'a>> {
        Some(self.review?.mutated_pod.as_ref()?.1)
    }

    pub fn policy_refusal(&self) -> Option<&'a PolicyRefusal<'a>> {
        self.review?.refusal.as_ref()
    }

    /// Whether a policy refuses the workload itself, and not only what its controller makes.
    pub fn is_refused_by_policy(&self) -> bool {
        self.policy_refusal()
            .is_some_and(|refusal| refusal.made_kind.is_none())
    }

    /// The replica counts that it may be running at.
    pub fn replica_range(&self) -> RangeInclusive<u32> {
        let written = if self.is_retired {
            0
        } else {
            let mutated = self.review.and_then(|review| review.replicas);
            mutated.unwrap_or(self.replicas.map_or(1, |replicas| replicas.value))
        };

        // An autoscaler leaves a workload at 0 alone, unless it scales from 0 as KEDA's does.
        let (min, max) = match self.autoscaler {
            Some(scaler)
                if written > 0 || scaler.min == 0 || scaler.meta.kind == "ScaledObject" =>
            {
                (scaler.min, scaler.max)
            }
            _ => (written, written),
        };
        min.min(limits::REPLICAS)..=max.min(limits::REPLICAS)
    }

    pub fn min_replicas(&self) -> u32 {
        *self.replica_range().start()
    }

    pub fn max_replicas(&self) -> u32 {
        *self.replica_range().end()
    }

    /// Where its smallest replica count is set.
    pub fn replicas_at(&self) -> Option<YamlNode<'a>> {
        match self.autoscaler {
            Some(scaler) => Some(scaler.min_at.unwrap_or(scaler.meta.at())),
            None => self.replicas.map(|replicas| replicas.at),
        }
    }

    /// Whether a StatefulSet's claims stay when it is scaled down.
    pub fn keeps_claims(&self) -> bool {
        self.meta
            .spec()
            .get("persistentVolumeClaimRetentionPolicy")
            .str("whenScaled")
            != "Delete"
    }

    /// Whether its earlier ReplicaSets or ControllerRevisions stay once a rollout has finished.
    pub fn keeps_history(&self) -> bool {
        self.meta.spec().int("revisionHistoryLimit") != Some(0)
    }

    /// Whether its pods stay, finished or not, until somebody deletes it.
    pub fn is_lasting_job(&self) -> bool {
        self.kind == WorkloadKind::Job
            && self.presence == Presence::Sometimes
            && !self.meta.spec().has("ttlSecondsAfterFinished")
    }

    /// A StatefulSet's `maxUnavailable`, which only some versions of Kubernetes heed.
    pub fn gated_max_unavailable(&self) -> Option<YamlNode<'a>> {
        if self.kind != WorkloadKind::StatefulSet {
            return None;
        }
        self.meta
            .spec()
            .get("updateStrategy")
            .get("rollingUpdate")
            .get("maxUnavailable")
    }

    /// The ordinals of its pods at a size.
    pub fn ordinals(&self, replicas: u32) -> Range<u32> {
        self.first_ordinal..self.first_ordinal.saturating_add(replicas)
    }

    /// How many of a StatefulSet's pods a selector matches.
    pub fn ordinals_matching(&self, selector: &Selector) -> u32 {
        let ordinals = self.ordinals(self.min_replicas());
        ordinals
            .filter(|&ordinal| self.has_pod_matching(selector, ordinal))
            .count() as u32
    }

    /// Whether a selector matches one pod of a StatefulSet, given its own name and index.
    pub fn has_pod_matching(&self, selector: &Selector, ordinal: u32) -> bool {
        let Some(pod) = self.pod else {
            return false;
        };

        selector
            .requirements
            .iter()
            .all(|requirement| match requirement.key {
                POD_NAME_LABEL => requirement
                    .operator
                    .accepts(Some(&format!("{}-{ordinal}", self.meta.name))),
                POD_INDEX_LABEL => requirement.operator.accepts(Some(&ordinal.to_string())),
                _ => requirement.is_met_by(&pod.labels),
            })
    }

    /// Whether a selector tells its pods apart.
    pub fn is_split_by(&self, selector: &Selector) -> bool {
        self.kind == WorkloadKind::StatefulSet && selector.names_single_pods()
    }

    pub fn rolls(&self) -> bool {
        self.kind.rolls()
    }

    /// Whether it is a Job or a CronJob that starts no pods.
    pub fn is_suspended(&self) -> bool {
        self.meta.spec().is_true("suspend")
    }

    /// Whether it only stands for what an operator is expected to make, so that no error may rest
    /// on its pods.
    pub fn is_assumed(&self) -> bool {
        self.meta.is_applied_by(DeployTool::Operator)
    }

    pub fn is_valid(&self) -> bool {
        self.object.is_valid()
    }

    pub fn ready_pods(&self) -> impl Iterator<Item = &'a Object<'a>> + Clone {
        self.live_pods
            .iter()
            .copied()
            .filter(|pod| live::is_ready(pod.meta.yaml))
    }

    /// A Ready pod, from before the template if the dump was taken during a rollout.
    pub fn serving_pod(&self) -> Option<&'a PodSpec<'a>> {
        let mut pods = self
            .ready_pods()
            .filter_map(|pod| pod.workload()?.pod.as_ref());
        pods.clone()
            .find(|pod| self.has_moved_on_from(pod))
            .or(pods.next())
    }

    /// Whether its template has another image or size than one of its dumped pods.
    pub fn has_moved_on_from(&self, pod: &PodSpec) -> bool {
        let mut wanted = self.pod.iter().flat_map(|template| &template.containers);

        wanted.any(|wanted| {
            let own = pod
                .containers
                .iter()
                .find(|own| own.name == wanted.name)
                .map(|own| own.at);
            ["image", "resources"].iter().any(|field| {
                let value = wanted.at.get(field);
                value.is_some_and(|value| !live::has_all_of(own.get(field), value, Record::Whole))
            })
        })
    }

    /// `version` is the cluster's, if that is stated.
    pub fn rolls_from(&self, earlier: &Workload, version: Option<u32>) -> bool {
        if self.has_same_template_as(earlier) {
            return false;
        }
        let (Some(version), Some(old), Some(new)) = (version, earlier.pod, self.pod) else {
            return true;
        };

        let templates = [
            (old.template, earlier.meta.yaml),
            (new.template, self.meta.yaml),
        ];
        !versions::differ_only_in_dropped_fields(templates, version)
    }

    /// Only a changed template starts a rollout.
    pub fn has_same_template_as(&self, earlier: &Workload) -> bool {
        if earlier.meta.is_live
            && let (Some(pod), Some(running)) = (self.pod, earlier.pod)
        {
            let applied = live::last_applied(earlier.meta.yaml);
            let applied = applied.as_ref().map(|object| &object["spec"]["template"]);
            return live::has_all_of(
                Some(running.template),
                pod.template,
                Record::of(earlier.meta.yaml),
            ) && !diff::drops_a_field(running.template, Some(pod.template), applied);
        }

        same_value(
            "template",
            earlier.pod.map(|pod| pod.template),
            self.pod.map(|pod| pod.template),
        )
    }
}
