//! A target's objects, ready to be played. `check`, `simulate`, `size`, `drain` and a remedy's trial
//! all start here.

use crate::config::TargetSettings;
use crate::limits;
use crate::model::versions;
use crate::model::{Body, ClusterObjects, Inventory, Object, ReplayScope, Target};
use crate::policy::Reviews;
use crate::targets::{LoadedTarget, manifests};
use crate::yaml::YamlNode;

pub struct Prepared<'a> {
    pub settings: &'a TargetSettings,
    pub desired: Inventory<'a>,
    running: Option<Inventory<'a>>,
    /// The objects that were left out.
    pub unusable: Vec<Unusable<'a>>,
}

pub enum Unusable<'a> {
    TooManyReplicas {
        replicas: u32,
        at: YamlNode<'a>,
    },
    /// It is among the cluster's facts, and the API server could never have held it.
    InvalidFact(Box<Object<'a>>),
}

impl<'a> Prepared<'a> {
    pub fn of(loaded: &'a LoadedTarget) -> Self {
        let settings = &loaded.settings;
        let known = manifests(&loaded.cluster);
        let read = |own: &[_]| {
            Inventory::read(own, &known, settings.namespace.as_deref())
                .validated_by(versions::stated(settings))
        };

        let mut desired = read(&manifests(&loaded.files));
        let running = match loaded.running_manifests() {
            Some(running) => Some(read(&running)),
            // A dump of the workloads is as good as their running revision.
            None if !known.is_empty() && desired.replaces_live_workloads() => Some(read(&[])),
            None => None,
        };
        desired.reach_governed_workloads();

        let is_unusable = |object: &mut Object| {
            let is_invalid_fact =
                !object.is_valid() && !object.meta.is_linted && !object.meta.is_live;
            is_invalid_fact || excess_replicas(object).is_some()
        };
        let unusable = desired
            .objects
            .extract_if(.., is_unusable)
            .map(|object| {
                excess_replicas(&object).unwrap_or(Unusable::InvalidFact(Box::new(object)))
            })
            .collect();

        Self {
            settings,
            desired,
            running,
            unusable,
        }
    }

    /// All of it, judged in full.
    pub fn whole(&'a self) -> Play<'a> {
        Play {
            running: self
                .running
                .as_ref()
                .map(|running| running.objects.iter().collect()),
            scope: ReplayScope::default(),
            ..Play::next_rollouts(&self.desired.objects, self.settings)
        }
    }
}

fn excess_replicas<'a>(object: &Object<'a>) -> Option<Unusable<'a>> {
    let (replicas, at) = match &object.body {
        Body::Workload(workload) => (workload.replicas?.value, workload.replicas?.at),
        Body::Autoscaler(autoscaler) => (autoscaler.min, autoscaler.min_at?),
        _ => return None,
    };

    if replicas > limits::REPLICAS {
        Some(Unusable::TooManyReplicas { replicas, at })
    } else {
        None
    }
}

/// Some objects of a prepared target, perhaps with edits, to be played as if they were all of it.
pub struct Play<'a> {
    pub settings: &'a TargetSettings,
    pub desired: Vec<&'a Object<'a>>,
    pub running: Option<Vec<&'a Object<'a>>>,
    pub scope: ReplayScope<'a>,
}

impl<'a> Play<'a> {
    /// With no running revision, and with every search a brief one.
    pub fn next_rollouts(
        objects: impl IntoIterator<Item = &'a Object<'a>>,
        settings: &'a TargetSettings,
    ) -> Self {
        Self {
            settings,
            desired: objects.into_iter().collect(),
            running: None,
            scope: ReplayScope::brief(),
        }
    }

    /// Links the objects up, and asks the admission policies about each workload. The target
    /// borrows their answers, so the caller gives those a place.
    pub fn target<'t>(self, reviews: &'t mut Option<Reviews<'a>>) -> Target<'t> {
        let settings = self.settings;
        let target = Target {
            settings,
            desired: ClusterObjects::new(self.desired, settings),
            running: self
                .running
                .map(|running| ClusterObjects::new(running, settings)),
            scope: self.scope,
        };
        let reviews = reviews.insert(Reviews::of(&target));

        let mut target: Target<'t> = target;
        reviews.attach_to(&mut target);
        target
    }
}
