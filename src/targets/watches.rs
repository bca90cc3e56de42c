//! Which of the pipelines' waits are for which target.

use std::path::PathBuf;

use super::loaded::LoadedTarget;
use crate::ci::{Action, DeployStep, Pipeline, Wait};
use crate::model::Meta;
use crate::paths;

/// A wait whose workloads are known to be in one target.
pub struct Watch<'p> {
    pub pipeline: &'p Pipeline,
    pub step: &'p DeployStep,
    pub wait: &'p Wait,
    /// What the deploy before it applied, which may be only part of the target.
    applied: &'p [PathBuf],
}

impl Watch<'_> {
    pub fn covers(&self, meta: &Meta) -> bool {
        // kubectl's `-n` decides the namespace of an object that names none.
        let may_be_anywhere = meta.is_namespace_inferred || meta.namespace == "default";
        if !may_be_anywhere
            && self
                .step
                .known_namespace()
                .is_some_and(|name| name != meta.namespace)
        {
            return false;
        }

        if self.wait.workloads.is_empty() {
            return self.wait.is_for_all
                && self
                    .applied
                    .iter()
                    .any(|path| paths::is_within(&meta.yaml.source().path, path));
        }
        self.wait
            .workloads
            .iter()
            .any(|named| named.is(meta.kind, meta.name))
    }
}

/// The waits that are clearly for a target: the deploy before them applies it, or no other target
/// has their workload.
pub fn watches<'p>(
    pipelines: &'p [Pipeline],
    target: &LoadedTarget,
    all_targets: &[LoadedTarget],
) -> Vec<Watch<'p>> {
    let mut watches: Vec<Watch> = Vec::new();

    for pipeline in pipelines {
        for (deploy, later) in pipeline.steps() {
            let applied = deploy.action.paths();

            // helm waits by itself, and kubectl in a later step.
            let mut steps = vec![deploy];
            if matches!(deploy.action, Action::Apply { .. }) {
                steps.extend(later);
            }

            for step in steps {
                if let Some(wait) = step.action.wait()
                    && !watches.iter().any(|known| {
                        known.pipeline.document.id == pipeline.document.id && known.step == step
                    })
                    && (is_applied(target, applied) || is_sole_owner(target, wait, all_targets))
                {
                    watches.push(Watch {
                        pipeline,
                        step,
                        wait,
                        applied,
                    });
                }
            }
        }
    }

    watches
}

fn is_applied(target: &LoadedTarget, applied: &[PathBuf]) -> bool {
    target.files.iter().any(|file| {
        applied
            .iter()
            .any(|path| paths::is_within(&file.source.path, path))
    })
}

fn is_sole_owner(target: &LoadedTarget, wait: &Wait, all_targets: &[LoadedTarget]) -> bool {
    has_awaited_workload(target, wait)
        && all_targets
            .iter()
            .all(|other| other.key == target.key || !has_awaited_workload(other, wait))
}

fn has_awaited_workload(target: &LoadedTarget, wait: &Wait) -> bool {
    target
        .files
        .iter()
        .flat_map(|file| file.headers())
        .any(|header| {
            wait.workloads
                .iter()
                .any(|named| named.is(header.kind, header.name))
        })
}
