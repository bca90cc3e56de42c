//! Lets plain files with no workload, such as a quota beside a chart, govern what is rendered.

use std::path::PathBuf;

use rustc_hash::FxHashSet;

use crate::model::Header;
use crate::paths;
use crate::targets::environments::Environment;
use crate::targets::key::TargetName;
use crate::targets::loaded::LoadedTarget;
use crate::targets::manifest_file::ManifestFile;
use crate::targets::plan::{OfferedPolicy, TargetPlan};
use crate::targets::unit::PlainFile;

/// Which of them apply is known only once the target is rendered, so here they are only offered.
pub(super) fn offer(environments: &[Environment], roots: &[PathBuf], rendered: &mut [TargetPlan]) {
    if rendered.is_empty() {
        return;
    }
    let has_plain_workloads = environments
        .iter()
        .flat_map(|environment| &environment.files)
        .any(|file| file.runs_pods());

    for plan in rendered {
        let Some(environment) = environment_of(plan, environments) else {
            continue;
        };

        for file in environment.files.iter().filter(|file| !file.runs_pods()) {
            let path = &file.source.path;
            let is_above = paths::is_within(&plan.path, &paths::folder_of(path));

            // Where there are plain workloads, a policy is theirs unless it stands above the
            // rendering and apart from them.
            if has_plain_workloads && (!is_above || is_beside_a_workload(file, environment)) {
                continue;
            }

            let is_given_beside = roots.len() > 1
                && roots.iter().any(|root| {
                    paths::is_within(path, root) && !paths::is_within(&plan.path, root)
                });
            plan.offered_policies.push(OfferedPolicy {
                file: file.clone(),
                applies_by_place: is_above || is_given_beside,
            });
        }
    }
}

/// Of several environments, `overlays/prod` belongs to the one labelled `prod`.
fn environment_of<'e>(
    plan: &TargetPlan,
    environments: &'e [Environment],
) -> Option<&'e Environment> {
    if let [only] = environments {
        return Some(only);
    }

    let folder_name = plan.path.file_name().unwrap_or_default();
    environments.iter().find(|environment| {
        environment.labels.last().is_some_and(|label| {
            folder_name == label.as_str() || plan.name == TargetName::new(label)
        })
    })
}

fn is_beside_a_workload(file: &ManifestFile, environment: &Environment) -> bool {
    environment
        .files
        .iter()
        .any(|other| other.source.path.parent() == file.source.path.parent() && other.runs_pods())
}

/// The offered files that apply to a target, and define nothing that it has itself.
pub(in crate::targets) fn accepted(
    offered: &[OfferedPolicy],
    target: &LoadedTarget,
) -> Vec<PlainFile> {
    if offered.is_empty() {
        return Vec::new();
    }

    let own: Vec<_> = target
        .files
        .iter()
        .flat_map(|file| file.headers())
        .collect();
    let namespaces: FxHashSet<_> = own
        .iter()
        .filter_map(|header| header.namespace.or(target.settings.namespace.as_deref()))
        .collect();
    let names: FxHashSet<_> = own
        .iter()
        .filter(|header| header.kind != "Namespace")
        .map(|header| (header.kind, header.name))
        .collect();

    let mut accepted = Vec::new();
    for OfferedPolicy {
        file,
        applies_by_place,
    } in offered
    {
        let is_addressed = file
            .headers()
            .filter_map(addressed_namespace)
            .any(|name| namespaces.contains(name));
        let clashes = file
            .headers()
            .any(|header| names.contains(&(header.kind, header.name)));

        if (*applies_by_place || is_addressed) && !clashes {
            accepted.push(file.clone());
        }
    }

    accepted
}

fn addressed_namespace(header: Header<'_>) -> Option<&str> {
    header.namespace.or(header.mentioned_namespace())
}
