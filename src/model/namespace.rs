//! The objects of one namespace, linked to each other.

use rayon::iter::Either;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::autoscaler::Autoscaler;
use super::header::Meta;
use super::kinds::WorkloadKind;
use super::labels::{LabelIndex, Labels, Selector};
use super::limit_range::LimitRange;
use super::object::{Body, Object};
use super::pdb::DisruptionBudget;
use super::quota::ResourceQuota;
use super::workload::Workload;
use super::workload_spec::Presence;
use super::{claim, hooks};
use crate::ids::{IdVec, id};
use crate::yaml;
use crate::yaml::{Lookup, YamlNode};

id! {
    /// A workload's position in its namespace.
    WorkloadIndex
}

#[derive(PartialEq, Eq, Hash)]
struct KindAndName<'a> {
    kind: &'a str,
    name: &'a str,
}

/// Objects that can be found by kind and name.
#[derive(Default)]
pub struct ObjectIndex<'a> {
    all: Vec<&'a Object<'a>>,
    cluster_quotas: Vec<&'a Object<'a>>,
    pub(super) default_storage_class: Option<&'a Object<'a>>,
    by_name: FxHashMap<KindAndName<'a>, &'a Object<'a>>,
    by_kind: FxHashMap<&'a str, Vec<&'a Object<'a>>>,
}

impl<'a> ObjectIndex<'a> {
    pub(super) fn new(all: Vec<&'a Object<'a>>) -> Self {
        let mut by_name = FxHashMap::with_capacity_and_hasher(all.len(), FxBuildHasher);
        let mut by_kind: FxHashMap<_, Vec<_>> = FxHashMap::default();

        for &object in &all {
            by_kind.entry(object.meta.kind).or_default().push(object);

            // Kinds of other groups, such as Knative's Service, must not stand in for the built-in
            // ones.
            let Meta {
                group, kind, name, ..
            } = object.meta;
            let is_namesake =
                group.contains('.') && matches!(kind, "Service" | "Secret" | "Deployment");
            if !is_namesake {
                by_name.insert(KindAndName { kind, name }, object);
            }
        }
        let cluster_quotas = all
            .iter()
            .copied()
            .filter(|object| object.meta.kind == "ClusterResourceQuota" && object.is_valid())
            .collect();
        let default_storage_class = all.iter().copied().find(|object| {
            object.meta.kind == "StorageClass"
                && object
                    .meta
                    .annotations()
                    .str("storageclass.kubernetes.io/is-default-class")
                    == "true"
        });
        Self {
            all,
            cluster_quotas,
            default_storage_class,
            by_name,
            by_kind,
        }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &'a Object<'a>> + Clone {
        self.all.iter().copied()
    }

    pub fn of_kind(&self, kind: &'static str) -> impl Iterator<Item = &'a Object<'a>> + Clone {
        self.by_kind.get(kind).into_iter().flatten().copied()
    }

    pub fn find(&self, kind: &str, name: &str) -> Option<&'a Object<'a>> {
        // This shortens the lifetime of the keys to that of the arguments.
        let by_name: &FxHashMap<KindAndName, &'a Object<'a>> = &self.by_name;
        by_name.get(&KindAndName { kind, name }).copied()
    }
}

#[derive(Default)]
pub struct Namespace<'a> {
    pub name: &'a str,
    /// The Namespace object, if the target has it.
    meta: Option<&'a Meta<'a>>,
    /// The mappings that give it labels and annotations, of which earlier ones win.
    metadata: Vec<YamlNode<'a>>,
    pub labels: Labels<'a>,
    pub objects: ObjectIndex<'a>,
    parts: Vec<&'a Object<'a>>,
    pub workloads: IdVec<WorkloadIndex, Workload<'a>>,
    pub quotas: Vec<&'a ResourceQuota<'a>>,
    pub limit_ranges: Vec<&'a LimitRange<'a>>,
    pub budgets: Vec<&'a DisruptionBudget<'a>>,
    /// The class of a claim that names none.
    pub default_storage_class: Option<&'a str>,
    pub vertical_autoscalers: Vec<&'a Meta<'a>>,
    workloads_by_name: FxHashMap<KindAndName<'a>, WorkloadIndex>,
    workloads_by_pod_label: LabelIndex<'a, WorkloadIndex>,
}

impl<'a> Namespace<'a> {
    pub(super) fn new(
        name: &'a str,
        objects: Vec<&'a Object<'a>>,
        cluster_scoped: &ObjectIndex<'a>,
    ) -> Self {
        let meta = cluster_scoped
            .find("Namespace", name)
            .map(|object| &object.meta);
        let managed = objects.iter().find_map(|object| {
            let applier = object.meta.applier?;
            let metadata = applier.options.namespace_metadata.as_ref()?;
            (applier.namespace.as_deref() == Some(name)).then(|| metadata.value())
        });
        let layers = [
            meta.and_then(Meta::common_metadata),
            meta.and_then(Meta::metadata),
            managed,
        ];
        let metadata = Vec::from_iter(layers.into_iter().flatten());

        let mut labels = Labels::default();
        for (key, value) in metadata
            .iter()
            .flat_map(|layer| layer.get("labels").entries())
        {
            if labels.get(key.text()).is_none() {
                labels.add(key.text(), value.text());
            }
        }
        labels.add("kubernetes.io/metadata.name", name);

        let mut namespace = Self {
            name,
            meta,
            metadata,
            labels,
            default_storage_class: cluster_scoped
                .default_storage_class
                .map(|class| class.meta.name),
            ..Self::default()
        };
        let mut autoscalers = Vec::new();
        let (parts, objects): (Vec<_>, Vec<_>) = objects
            .into_iter()
            .partition(|object| object.owner.is_some());
        for &object in &objects {
            // An invalid workload is kept for its verdict. Any other invalid object never reaches
            // the cluster.
            match &object.body {
                Body::Workload(spec) => namespace.add(Workload::new(object, spec)),
                Body::Quota(quota) if object.is_valid() => namespace.quotas.push(quota),
                Body::LimitRange(range) if object.is_valid() => namespace.limit_ranges.push(range),
                Body::Budget(budget) if object.is_valid() => namespace.budgets.push(budget),
                Body::Autoscaler(autoscaler) if object.is_valid() => {
                    autoscalers.push(&**autoscaler)
                }
                Body::Other if object.meta.kind == "VerticalPodAutoscaler" => {
                    namespace.vertical_autoscalers.push(&object.meta)
                }
                _ => {}
            }
        }
        namespace.objects = ObjectIndex::new(objects);

        namespace.link_autoscalers(autoscalers);
        namespace.link_parts(parts);
        namespace.add_cluster_quotas(cluster_scoped);
        for index in namespace.workloads.ids() {
            namespace.borrow_template(index);
            namespace.place_among_waves(index);
        }
        for (index, workload) in namespace.workloads.with_ids() {
            if let Some(pod) = workload.pod {
                namespace.workloads_by_pod_label.add(index, &pod.labels);
            }
        }
        namespace
    }

    fn add(&mut self, workload: Workload<'a>) {
        let Meta { kind, name, .. } = *workload.meta;
        let index = self.workloads.push(workload);
        self.workloads_by_name
            .insert(KindAndName { kind, name }, index);
    }

    fn link_parts(&mut self, parts: Vec<&'a Object<'a>>) {
        for &part in &parts {
            let Some(index) = part
                .owner
                .and_then(|(kind, name)| self.index_of(kind, name))
            else {
                continue;
            };
            match part.body {
                Body::Workload(_) => self.workloads[index].live_pods.push(part),
                _ => self.workloads[index].live_claims.push(part),
            }
        }
        self.parts = parts;
    }

    /// OpenShift's ClusterResourceQuota selects namespaces by their labels and annotations.
    fn add_cluster_quotas(&mut self, cluster_scoped: &ObjectIndex<'a>) {
        for object in &cluster_scoped.cluster_quotas {
            let Body::Quota(quota) = &object.body else {
                continue;
            };
            let selector = object.meta.spec().get("selector");

            let has_labels = selector
                .get("labels")
                .is_none_or(|labels| Selector::read(labels).matches(&self.labels));
            let has_annotations = selector.get("annotations").entries().all(|(key, value)| {
                self.annotation(key.text())
                    .is_some_and(|own| own.text() == value.text())
            });
            if has_labels
                && has_annotations
                && (selector.has("labels") || selector.has("annotations"))
            {
                self.quotas.push(quota);
            }
        }
    }

    /// Its objects, with the dumped pods and claims of its workloads.
    pub fn all_objects(&self) -> impl Iterator<Item = &'a Object<'a>> {
        self.objects.iter().chain(self.parts.iter().copied())
    }

    pub fn has_live_pods(&self) -> bool {
        self.parts.iter().any(|part| part.meta.kind == "Pod")
    }

    pub fn is_defined(&self) -> bool {
        self.meta.is_some()
    }

    fn link_autoscalers(&mut self, mut autoscalers: Vec<&'a Autoscaler<'a>>) {
        // KEDA makes a HorizontalPodAutoscaler of its own, which a dump holds too. The linted one
        // comes last, so that it wins.
        autoscalers.sort_by_key(|autoscaler| autoscaler.meta.is_linted);

        for autoscaler in autoscalers {
            if let Some(index) = self.index_of(autoscaler.target_kind, autoscaler.target_name) {
                let workload = &mut self.workloads[index];
                workload.autoscaler = Some(autoscaler);
                workload.unknown = workload.unknown.or(autoscaler.placeholder);
            }
        }
    }

    /// Argo CD waits for a Job before it starts the next wave, so one in a wave of its own never
    /// runs beside a rollout.
    fn place_among_waves(&mut self, index: WorkloadIndex) {
        let job = self.workloads[index].meta;
        if self.workloads[index].presence != Presence::Sometimes
            || self.workloads[index].kind == WorkloadKind::CronJob
            || !hooks::is_synced(job)
        {
            return;
        }

        let rolling = self
            .workloads
            .iter()
            .filter(|other| other.rolls() && hooks::is_same_deploy(other.meta, job));
        let rolling: Vec<_> = rolling.map(|other| other.meta).collect();
        if rolling.is_empty() {
            return;
        }

        if rolling
            .iter()
            .all(|&workload| hooks::is_applied_after(workload, job))
        {
            self.workloads[index].presence = Presence::BeforeRollout;
        } else if rolling
            .iter()
            .all(|&workload| hooks::is_applied_after(job, workload))
        {
            self.workloads[index].presence = Presence::AfterRollout;
        }
    }

    /// Follows a Rollout's `workloadRef`.
    fn borrow_template(&mut self, index: WorkloadIndex) {
        let Some(name) = self.workloads[index].workload_ref else {
            return;
        };
        let kind = self.workloads[index]
            .meta
            .spec()
            .get("workloadRef")
            .non_empty("kind")
            .map_or("Deployment", YamlNode::text);
        if let Some(Body::PodTemplate(Some(pod))) = self
            .objects
            .find(kind, name.text())
            .map(|object| &object.body)
        {
            self.workloads[index].pod.get_or_insert(pod);
            return;
        }

        let Some(lender) = self.index_of(kind, name.text()) else {
            self.workloads[index].unknown.get_or_insert(name);
            return;
        };

        let scale_down = self.workloads[index]
            .meta
            .spec()
            .get("workloadRef")
            .str("scaleDown");
        self.workloads[lender].is_retired |= matches!(scale_down, "onsuccess" | "progressively");
        self.workloads[lender].is_retired_last |= scale_down == "onsuccess";

        let Workload { pod, unknown, .. } = self.workloads[lender];
        let rollout = &mut self.workloads[index];
        rollout.pod = rollout.pod.or(pod);
        rollout.unknown = rollout.unknown.or(unknown);
    }

    pub fn index_of(&self, kind: &str, name: &str) -> Option<WorkloadIndex> {
        let by_name: &FxHashMap<KindAndName, WorkloadIndex> = &self.workloads_by_name;
        by_name.get(&KindAndName { kind, name }).copied()
    }

    /// The workload with the kind and name of one that may be from another revision.
    pub fn workload(&self, meta: &Meta) -> Option<&Workload<'a>> {
        Some(&self.workloads[self.index_of(meta.kind, meta.name)?])
    }

    /// The workloads whose pods a selector matches.
    pub fn selected<'s>(
        &'s self,
        selector: &'s Selector<'s>,
    ) -> impl Iterator<Item = WorkloadIndex> + 's {
        let workloads: &'s IdVec<WorkloadIndex, Workload<'s>> = &self.workloads;

        // The index has only the labels that are written.
        let candidates = if selector.names_single_pods() {
            Either::Left(workloads.ids())
        } else {
            Either::Right(
                self.workloads_by_pod_label
                    .candidates(selector)
                    .iter()
                    .copied(),
            )
        };
        candidates.filter(move |&index| match &workloads[index] {
            workload if workload.is_split_by(selector) => workload.ordinals_matching(selector) > 0,
            workload => workload
                .pod
                .is_some_and(|pod| selector.matches(&pod.labels)),
        })
    }

    pub fn selects_nothing(&self, selector: &Selector) -> bool {
        self.selected(selector).next().is_none()
    }

    /// The PersistentVolumeClaim of a name, if it has this access mode and no other.
    pub fn claim_with_mode(&self, name: &str, mode: &str) -> Option<&'a Meta<'a>> {
        let object = self.objects.find("PersistentVolumeClaim", name)?;
        if claim::has_only_access_mode(&object.meta, mode) {
            Some(&object.meta)
        } else {
            None
        }
    }

    pub fn annotation(&self, key: &str) -> Option<YamlNode<'a>> {
        let mut layers = self.metadata.iter();
        layers.find_map(|layer| layer.get("annotations").get(key))
    }

    pub fn pod_security_level(&self) -> Option<YamlNode<'a>> {
        self.label("pod-security.kubernetes.io/enforce")
    }

    pub fn has_known_labels(&self) -> bool {
        !self.metadata.is_empty()
    }

    pub fn label(&self, key: &str) -> Option<YamlNode<'a>> {
        let mut layers = self.metadata.iter();
        layers.find_map(|layer| layer.get("labels").get(key))
    }

    /// Its `metadata`, as the API server has it. It is `None` if nothing in the input describes it.
    pub fn metadata_as_json(&self) -> Option<serde_json::Value> {
        if self.metadata.is_empty() {
            return None;
        }

        let mut merged = serde_json::json!({"labels": {}});
        for layer in self.metadata.iter().rev() {
            yaml::merge_json(&mut merged, &layer.to_json());
        }
        let own = serde_json::json!({"name": self.name, "labels": {"kubernetes.io/metadata.name": self.name}});
        yaml::merge_json(&mut merged, &own);
        Some(merged)
    }
}
