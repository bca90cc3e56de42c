//! What the pipelines' deploy commands say of the files that they apply, and what they leave unsaid.

use std::collections::BTreeSet;
use std::path::Path;

use super::graph::PathSearch;
use crate::ci::{Action, DeployStep, Pipeline};
use crate::gap::{Gap, GapCause, GapKind, UnknownPart};
use crate::paths;

/// The namespaces that `kubectl apply` sends a file or an overlay to. It is empty if any of the
/// commands names none that is known.
pub(super) fn namespaces_of<'s>(path: &Path, search: &'s PathSearch) -> BTreeSet<&'s str> {
    let applies_it = |step: &&DeployStep| {
        let mut applied = step.action.paths().iter();
        !matches!(step.action, Action::Release { .. })
            && applied.any(|given| {
                paths::absolute(given) == paths::absolute(path) || *given == paths::folder_of(path)
            })
    };

    let steps = search.pipelines.iter().flat_map(Pipeline::deploys);
    let named: Option<_> = steps
        .filter(applies_it)
        .map(DeployStep::known_namespace)
        .collect();
    named.unwrap_or_default()
}

/// One for each unknown part of a command that deploys something of the search. What the user gives
/// takes the place of the command's own.
pub(super) fn gaps(search: &PathSearch) -> Vec<Gap> {
    let given = &search.settings;
    let is_replaced = |part: &UnknownPart| match part {
        UnknownPart::Namespace(_) => given.namespace.is_some(),
        _ => !given.values.is_empty() || !given.set.is_empty(),
    };

    let mut gaps = Vec::new();
    for pipeline in &search.pipelines {
        let source = &pipeline.document.source;
        if pipeline.is_cut_short {
            gaps.push(Gap::new(
                GapKind::DeployCommand,
                &source.path,
                GapCause::TooManyCommands,
            ));
        }

        for step in pipeline.all_steps().filter(|step| !step.is_on_own_cluster) {
            let own_place = (source.path.clone(), source.line(step.span.start));
            let (file, line) = step.written_at.clone().unwrap_or(own_place);

            for part in step.unknown_parts() {
                if !is_replaced(&part) && bears_on_a_unit(&part, step, search) {
                    gaps.push(Gap {
                        line: Some(line),
                        ..Gap::new(GapKind::DeployCommand, &file, GapCause::Unknown(part))
                    });
                }
            }
        }
    }
    gaps
}

fn bears_on_a_unit(part: &UnknownPart, step: &DeployStep, search: &PathSearch) -> bool {
    let mut units = search.found.iter();
    if let UnknownPart::Chart(_, folder) = part {
        return units.any(|unit| unit.is_chart() && paths::is_within(&unit.path, folder));
    }

    let deployed = step.action.paths();
    units.any(|unit| {
        unit.may_run_pods()
            && deployed
                .iter()
                .any(|path| paths::is_within(&unit.path, path))
    })
}
