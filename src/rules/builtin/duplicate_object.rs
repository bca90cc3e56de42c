use crate::ci::{DeployStep, Pipeline};
use crate::finding::Findings;
use crate::model::{Duplicate, Meta, same_value};
use crate::paths::{self, PathSet};
use crate::rules::context::TargetContext;

/// Whichever is applied last replaces the other, so an edit to the first does nothing.
pub(super) fn check<'a>(context: &TargetContext<'a>, findings: &mut Findings<'a>) {
    for Duplicate { earlier, later } in context.duplicates {
        if same_value("", Some(earlier.yaml), Some(later.yaml))
            || !are_applied_together(earlier, later, context)
        {
            continue;
        }

        findings
            .warning(later, format!("{later} is defined twice"))
            .at(later.at(), "this one is checked")
            .at(earlier.at(), "this one is not")
            .note("Whichever is applied last replaces the other. It is counted once.")
            .help(
                "remove or rename one; if they are for different clusters, name the targets in \
                 rolllint.yaml",
            );
    }
}

/// Copies in different files are mostly examples, or two ways to install one thing. They count only
/// if one apply is known to send both, or if their folder is one application: all that the target has,
/// with a workload, and not split into alternatives.
fn are_applied_together(one: &Meta, other: &Meta, context: &TargetContext) -> bool {
    if one.applier.is_some() || other.applier.is_some() {
        // Flux refuses the two, which `sync-refused` reports.
        let [one, other] = [one, other].map(|meta| meta.applier.map(|applier| &applier.name));
        return one == other && !one.is_some_and(|name| name.is_of_kind("Kustomization"));
    }

    let [first, second] = [one, other].map(|meta| &meta.yaml.source().path);
    let mut steps = context
        .repository
        .pipelines
        .iter()
        .flat_map(Pipeline::deploys);
    let applies_both = |step: &DeployStep| {
        let applied = PathSet::from_iter(step.action.paths());
        [first, second]
            .iter()
            .all(|file| applied.contains(file) || applied.contains(&paths::folder_of(file)))
    };
    let linted = || {
        let objects = context.target.desired.objects();
        objects
            .map(|object| &object.meta)
            .filter(|meta| meta.is_linted)
    };
    let is_one_application = || {
        linted().all(|meta| meta.yaml.source().path.parent() == first.parent())
            && linted().any(|meta| meta.workload_kind().is_some())
            && context
                .repository
                .targets_with_files_in(&paths::folder_of(first))
                == 1
    };

    first == second || steps.any(applies_both) || is_one_application()
}
