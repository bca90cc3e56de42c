//! A target, and each of its revisions arranged by namespace.

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::header::Meta;
use super::hooks::Turn;
use super::live;
use super::namespace::{Namespace, ObjectIndex};
use super::node::{Node, NodeId};
use super::object::{Body, Object};
use super::placement::VolumeReach;
use super::review::Unevaluated;
use super::{claim, node_groups, versions};
use crate::config::TargetSettings;
use crate::doubt::Doubt;
use crate::guesses;
use crate::ids::{Id, IdVec, id};
use crate::limits;
use crate::yaml::{DocumentId, Lookup, YamlNode};
use std::sync::OnceLock;
use std::time::SystemTime;

id! {
    /// A namespace's position in one revision of a target.
    NamespaceId
}

/// A set of objects that reach one cluster together.
pub struct Target<'a> {
    pub settings: &'a TargetSettings,
    /// The revision that is being checked.
    pub desired: ClusterObjects<'a>,
    /// The revision that is running now, if it is known.
    pub running: Option<ClusterObjects<'a>>,
    pub scope: ReplayScope<'a>,
}

/// How much of a target is judged, and how thoroughly. A check judges all of it, and the trial of a
/// remedy only what its edits can affect.
pub struct ReplayScope<'a> {
    /// If these are given, every other object only takes room.
    pub focus: Option<Vec<&'a Meta<'a>>>,
    pub effort: Effort,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// It is for a verdict.
    Thorough,
    /// It is for one of many trials, such as that of a remedy or of a size.
    Brief,
}

impl Default for ReplayScope<'_> {
    fn default() -> Self {
        Self {
            focus: None,
            effort: Effort::Thorough,
        }
    }
}

impl ReplayScope<'_> {
    /// Everything is judged, and every search is a brief one.
    pub fn brief() -> Self {
        Self {
            focus: None,
            effort: Effort::Brief,
        }
    }

    /// The steps that are shared among the stalls which a brief search leaves open.
    pub fn search_steps(&self) -> usize {
        match self.effort {
            Effort::Thorough => limits::TARGET_SEARCH_STEPS,
            Effort::Brief => 0,
        }
    }
}

impl<'a> Target<'a> {
    /// The first doubt that a stall, a hang or a finding rests on. Only what has none is certain.
    ///
    /// `subject` is the object that it is about. `grounds` are values of all else that it needs:
    /// the ceiling of a quota, say, or the threshold of a budget.
    pub fn doubt_on(
        &self,
        subject: Option<&Meta<'a>>,
        grounds: impl IntoIterator<Item = YamlNode<'a>>,
    ) -> Option<&'a Doubt> {
        if let Some(doubt) = self
            .settings
            .doubt
            .as_ref()
            .or(subject.and_then(|meta| meta.doubt))
        {
            return Some(doubt);
        }
        if subject.is_some_and(|meta| self.may_be_mutated_unseen(meta)) {
            return Some(&Doubt::UnevaluatedMutation);
        }

        grounds.into_iter().find_map(|value| {
            let mut revisions = [&self.desired].into_iter().chain(&self.running);
            revisions.find_map(|revision| revision.doubts.get(&value.document().id).copied())
        })
    }

    fn may_be_mutated_unseen(&self, meta: &Meta) -> bool {
        let namespace = self.desired.namespace(meta.namespace);
        let review = namespace.and_then(|namespace| namespace.workload(meta)?.review);
        review.is_some_and(|review| review.unevaluated.iter().any(|policy| policy.mutates))
    }

    /// Whether an object may have findings and rollouts of its own.
    pub fn judges(&self, meta: &Meta) -> bool {
        let Some(focus) = &self.scope.focus else {
            return meta.is_linted;
        };

        meta.is_linted && focus.iter().any(|other| other.is_same_object_as(meta))
    }
}

/// What is in the cluster at one revision.
pub struct ClusterObjects<'a> {
    /// They are in the order of their names.
    pub namespaces: IdVec<NamespaceId, Namespace<'a>>,
    pub cluster_scoped: ObjectIndex<'a>,
    pub nodes: IdVec<NodeId, Node<'a>>,
    /// The same nodes at the top of their estimates, if any has its sizes from a machine type.
    pub largest_nodes: Option<IdVec<NodeId, Node<'a>>>,
    /// The PriorityClass of pods that name none.
    pub default_priority_class: Option<&'a Object<'a>>,
    /// The minor version of Kubernetes, if the settings or the nodes give it.
    pub version: Option<u32>,
    /// Karpenter's.
    pub node_pools: Vec<&'a Object<'a>>,
    /// eksctl's or Terraform's, if there is just one.
    pub(super) cluster_config: Option<YamlNode<'a>>,
    doubts: FxHashMap<DocumentId, &'a Doubt>,
    dumped_at: OnceLock<Option<SystemTime>>,
    may_be_ordered: OnceLock<bool>,
}

impl<'a> ClusterObjects<'a> {
    pub fn new(
        objects: impl IntoIterator<Item = &'a Object<'a>>,
        settings: &'a TargetSettings,
    ) -> Self {
        let mut by_namespace: BTreeMap<&str, Vec<&Object>> = BTreeMap::new();
        let mut doubts = FxHashMap::default();
        for object in objects {
            if let Some(doubt) = object.meta.doubt {
                doubts.insert(object.meta.yaml.document().id, doubt);
            }
            by_namespace
                .entry(object.meta.namespace)
                .or_default()
                .push(object);
        }
        let cluster_scoped = ObjectIndex::new(by_namespace.remove("").unwrap_or_default());

        let namespaces: Vec<_> = Vec::from_iter(by_namespace)
            .into_par_iter()
            .with_min_len(8)
            .map(|(name, objects)| Namespace::new(name, objects, &cluster_scoped))
            .collect();
        let default_priority_class = cluster_scoped
            .of_kind("PriorityClass")
            .find(|class| class.meta.yaml.is_true("globalDefault"));

        let mut configs = cluster_scoped
            .iter()
            .filter(|object| node_groups::is_cluster_config(&object.meta));
        let cluster_config = match (configs.next(), configs.next()) {
            (Some(only), None) => Some(only.meta.yaml),
            _ => None,
        };
        drop(configs);

        // What a dump or the settings say of the nodes wins over the file that the cluster was made
        // from.
        let mut nodes = nodes(&cluster_scoped, settings);
        if nodes.is_empty() {
            nodes.extend(cluster_config.into_iter().flat_map(node_groups::nodes));
        }
        let is_estimated = nodes.iter().any(|node| node.machine.is_some());
        let largest_nodes = is_estimated.then(|| nodes.iter().map(Node::at_its_largest).collect());

        Self {
            namespaces: namespaces.into(),
            largest_nodes,
            may_be_ordered: OnceLock::new(),
            nodes: nodes.into(),
            version: versions::of_cluster(
                settings,
                cluster_scoped.of_kind("Node").map(|node| node.meta.yaml),
            ),
            cluster_config,
            doubts,
            dumped_at: OnceLock::new(),
            node_pools: cluster_scoped
                .of_kind("NodePool")
                .filter(|pool| pool.meta.group == "karpenter.sh")
                .collect(),
            default_priority_class,
            cluster_scoped,
        }
    }

    pub fn namespace_id(&self, name: &str) -> Option<NamespaceId> {
        let found = self
            .namespaces
            .binary_search_by(|namespace| namespace.name.cmp(name));
        found.ok().map(NamespaceId::new)
    }

    pub fn namespace(&self, name: &str) -> Option<&Namespace<'a>> {
        Some(&self.namespaces[self.namespace_id(name)?])
    }

    pub fn objects(&self) -> impl Iterator<Item = &'a Object<'a>> {
        let namespaced = self.namespaces.iter().flat_map(Namespace::all_objects);
        self.cluster_scoped.iter().chain(namespaced)
    }

    /// When the dump was taken, at the earliest. The clock has no say, so that an old dump gives the
    /// same answer every day.
    pub(super) fn dumped_at(&self) -> Option<SystemTime> {
        *self.dumped_at.get_or_init(|| {
            let dumped = self.objects().filter(|object| object.meta.is_live);
            dumped
                .filter_map(|object| live::latest_time(object.meta.yaml))
                .max()
        })
    }

    /// Each policy that matches a checked workload and gave no answer, once.
    pub fn unevaluated_policies(&self) -> Vec<&'a Unevaluated<'a>> {
        let workloads = self
            .namespaces
            .iter()
            .flat_map(|namespace| &namespace.workloads);
        let reviews = workloads
            .filter(|workload| workload.meta.is_linted)
            .filter_map(|workload| workload.review);

        let mut policies: Vec<&Unevaluated> = Vec::new();
        for unevaluated in reviews.flat_map(|review| &review.unevaluated) {
            if policies
                .iter()
                .all(|known| known.policy.yaml != unevaluated.policy.yaml)
            {
                policies.push(unevaluated);
            }
        }
        policies
    }

    /// The class that a claim names, or the default one for a claim that names none.
    pub fn storage_class(&self, name: Option<&str>) -> Option<&'a Object<'a>> {
        match name {
            Some(name) => self.cluster_scoped.find("StorageClass", name),
            None => self.cluster_scoped.default_storage_class,
        }
    }

    /// It is `None` unless the claim is bound to a volume that only some nodes can use.
    pub fn reach_of(&self, claim: &Object<'a>) -> Option<VolumeReach<'a>> {
        let named = [Some(claim.meta.yaml), claim.replaces]
            .into_iter()
            .find_map(|claim| claim.get("spec").non_empty("volumeName"));
        let volume = match named {
            Some(name) => self.cluster_scoped.find("PersistentVolume", name.text()),
            None => self
                .cluster_scoped
                .of_kind("PersistentVolume")
                .find(|volume| {
                    let reserved_for = volume.meta.spec().get("claimRef");
                    reserved_for.str("name") == claim.meta.name
                        && reserved_for.str("namespace") == claim.meta.namespace
                }),
        };
        VolumeReach::of(volume?.meta.yaml)
    }

    /// The PersistentVolumes of a StorageClass.
    pub fn volumes_of(&self, class: &str) -> impl Iterator<Item = &'a Object<'a>> {
        let volumes = self.cluster_scoped.of_kind("PersistentVolume");
        volumes.filter(move |volume| volume.meta.spec().str("storageClassName") == class)
    }

    pub fn has_device_class_for(&self, resource: &str) -> bool {
        self.cluster_scoped
            .of_kind("DeviceClass")
            .any(|class| class.meta.spec().str("extendedResourceName") == resource)
    }

    /// Whether anything could make one object wait for another in a deploy. Several rules ask.
    pub fn may_be_ordered(&self) -> bool {
        let has_a_say = |meta: &Meta| {
            meta.applier.is_some()
                || (meta.annotations().is_some() && Turn::written(meta).is_some())
                || meta.group.ends_with(".fluxcd.io")
                || meta.kind.ends_with("WebhookConfiguration")
        };
        *self
            .may_be_ordered
            .get_or_init(|| self.objects().any(|object| has_a_say(&object.meta)))
    }

    pub fn has_nodes(&self) -> bool {
        !self.nodes.is_empty()
    }

    /// Whether a claim's volume is attached to one node at a time. That is assumed unless its
    /// PersistentVolume or its class shows otherwise.
    pub fn needs_attaching(&self, claim: &Meta) -> bool {
        let mut classes = self.cluster_scoped.of_kind("StorageClass");
        let maker = match classes.find(|class| claim::is_of_class(claim, &class.meta)) {
            Some(class) => class.meta.yaml.str("provisioner"),
            None => claim.spec().str("storageClassName"),
        };

        let volumes = self.cluster_scoped.of_kind("PersistentVolume");
        let mut own = volumes
            .filter(|volume| claim::binds_to(claim, &volume.meta))
            .peekable();
        if own.peek().is_none() {
            return !guesses::makes_unattached_volumes(maker);
        }
        own.all(|volume| claim::needs_attaching(&volume.meta))
    }
}

/// The Node objects, and then the nodes of each pool.
fn nodes<'a>(cluster_scoped: &ObjectIndex<'a>, settings: &'a TargetSettings) -> Vec<Node<'a>> {
    let mut nodes = Vec::new();
    for object in cluster_scoped.iter().filter(|object| object.is_valid()) {
        if let Body::Node(node) = &object.body {
            nodes.push(Node::clone(node));
        }
    }
    Node::close_unsized(&mut nodes);

    for pool in &settings.pools {
        nodes.extend((0..pool.max()).map(|number| Node::of_pool(pool, number)));
    }
    nodes
}
