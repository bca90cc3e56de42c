//! The objects that a run checked, with what the rules had to go on for each.

use std::path::PathBuf;

use super::subject::Subject;
use crate::model::ClusterObjects;
use crate::paths;
use crate::rules::RuleInput;
use crate::targets::LoadedTarget;

/// One object in one target.
pub(super) struct Sighting {
    pub object: Subject,
    pub target: String,
    /// The absolute path of its file, chart or kustomization.
    pub file: PathBuf,
    pub inputs: Vec<RuleInput>,
    /// Whether a deploying tool was followed to it, so that a gap may be part of its target.
    pub is_in_followed_target: bool,
}

impl Sighting {
    pub fn all_in(desired: &ClusterObjects, loaded: &LoadedTarget) -> Vec<Self> {
        // What an overlay that was not built may change is not the object that gets deployed.
        if loaded.may_be_changed_above() {
            return Vec::new();
        }

        let of_target = RuleInput::in_cluster(desired);
        let is_followed = loaded.is_followed();
        let mut sightings = Vec::new();
        for meta in desired.objects().map(|object| &object.meta) {
            // A quota in another namespace is none for this object.
            let mut inputs = of_target.clone();
            if let Some(namespace) = desired.namespace(meta.namespace) {
                inputs.retain(|input| !input.is_namespaced());
                inputs.extend(RuleInput::in_namespace(namespace));
            }
            if loaded.running.is_some() {
                inputs.push(RuleInput::Change);
            }

            sightings.push(Self {
                object: Subject::of(meta),
                target: loaded.name.clone(),
                file: paths::absolute(&meta.yaml.source().path),
                inputs,
                is_in_followed_target: is_followed,
            });
        }
        sightings
    }
}
