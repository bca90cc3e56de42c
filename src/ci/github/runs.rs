//! The ways in which a job runs: once for each set of inputs, and each entry of its matrix.

use std::path::Path;

use super::contexts::Contexts;
use crate::ci::variables::Variables;
use crate::files::Files;
use crate::yaml::{Lookup, YamlNode};
use crate::{limits, paths};

/// Workflows may call each other to this depth.
const DEEPEST_CALL: usize = 3;

pub(super) fn of_job(job: YamlNode, inputs: &[Contexts]) -> Vec<Contexts> {
    let matrix = job.get("strategy").get("matrix");
    let mut runs = Vec::new();

    for given in inputs {
        for entry in matrix_entries(matrix) {
            let mut run = given.clone();
            for (name, value) in entry.0 {
                let value = given.fill(&value, &Variables::default());
                run.0.insert(name, value);
            }
            runs.push(run);
        }
    }
    runs.truncate(limits::JOB_RUNS);
    runs
}

/// See <https://docs.github.com/en/actions/reference/workflows-and-actions/workflow-syntax#jobsjob_idstrategymatrixinclude>.
fn matrix_entries(matrix: Option<YamlNode>) -> Vec<Contexts> {
    let mut entries = vec![Contexts::default()];
    let mut dimensions = Vec::new();
    for (key, values) in matrix.entries() {
        if !matches!(key.text(), "include" | "exclude") && values.has_items() {
            let name = format!("matrix.{}", key.text());
            entries = product(&entries, values.items().map(|value| flat(&name, value)));
            dimensions.push(name);
        }
    }

    for excluded in matrix
        .get("exclude")
        .items()
        .map(|entry| flat("matrix", entry))
    {
        entries.retain(|entry| {
            excluded
                .0
                .iter()
                .any(|(name, value)| entry.0.get(name) != Some(value))
        });
    }
    if dimensions.is_empty() && matrix.get("include").has_items() {
        entries.clear();
    }

    // An entry of `include` extends each combination that it does not contradict, or else is one
    // of its own.
    let combinations = entries.len();
    for included in matrix
        .get("include")
        .items()
        .map(|entry| flat("matrix", entry))
    {
        let mut is_placed = false;
        for entry in &mut entries[..combinations] {
            let contradicts = |(name, value): (&String, &String)| {
                dimensions.contains(name) && entry.0.get(name) != Some(value)
            };
            if !included.0.iter().any(contradicts) {
                entry.0.extend(included.0.clone());
                is_placed = true;
            }
        }
        if !is_placed {
            entries.push(included);
        }
    }
    entries
}

fn flat(name: &str, value: YamlNode) -> Contexts {
    let mut flat = Contexts::default();
    if value.is_scalar() {
        flat.0.insert(name.into(), value.text().into());
    }
    for (key, inner) in value.entries() {
        flat.0
            .extend(self::flat(&format!("{name}.{}", key.text()), inner).0);
    }
    flat
}

fn product(so_far: &[Contexts], choices: impl Iterator<Item = Contexts>) -> Vec<Contexts> {
    let mut all = Vec::new();
    for choice in choices {
        for earlier in so_far
            .iter()
            .take(limits::JOB_RUNS.saturating_sub(all.len()))
        {
            let mut both = earlier.clone();
            both.0.extend(choice.0.clone());
            all.push(both);
        }
    }
    all
}

/// Each set of inputs that a person can choose, or that another workflow calls it with.
pub(super) fn inputs(workflow: YamlNode, files: &Files) -> Vec<Contexts> {
    inputs_to_depth(workflow, files, DEEPEST_CALL)
}

fn inputs_to_depth(workflow: YamlNode, files: &Files, depth: usize) -> Vec<Contexts> {
    let triggers = workflow.get("on");
    let mut sets = Vec::new();
    if triggers
        .entries()
        .any(|(key, _)| key.text() == "workflow_call")
        && depth > 0
    {
        sets = of_callers(workflow, files, depth - 1);
    }

    let declared = triggers.get("workflow_dispatch").get("inputs");
    if declared.is_some() || sets.is_empty() {
        let mut chosen = vec![Contexts::default()];
        for (key, input) in declared.entries() {
            let name = format!("inputs.{}", key.text());
            if input.get("options").has_items() {
                chosen = product(
                    &chosen,
                    input
                        .get("options")
                        .items()
                        .map(|option| flat(&name, option)),
                );
            }
        }
        sets.extend(chosen);
    }

    sets.truncate(limits::JOB_RUNS);
    sets
}

fn of_callers(workflow: YamlNode, files: &Files, depth: usize) -> Vec<Contexts> {
    let own: &Path = &workflow.source().path;
    let name = own.file_name().unwrap_or_default().to_string_lossy();
    let reference = format!("./.github/workflows/{name}");
    let declared = workflow.get("on").get("workflow_call").get("inputs");

    let mut siblings = files.children(&paths::folder_of(own));
    siblings.retain(|path| paths::is_yaml(path));
    siblings.sort();

    let mut sets = Vec::new();
    for caller in siblings
        .iter()
        .filter_map(|path| files.first_document(&paths::normalize(path)))
    {
        let jobs = caller.root().get("jobs").entries();
        let calls: Vec<_> = jobs
            .filter(|(_, job)| job.str("uses") == reference)
            .collect();
        if calls.is_empty() {
            continue;
        }

        let callers_inputs = inputs_to_depth(caller.root(), files, depth);
        for (_, job) in calls {
            for run in of_job(job, &callers_inputs) {
                let set = given(declared, job.get("with"), &run, &Variables::default());
                if sets.len() < limits::JOB_RUNS && !sets.contains(&set) {
                    sets.push(set);
                }
            }
        }
    }
    sets
}

/// The inputs of a called workflow or action, from its caller's `with` and its own defaults.
pub(super) fn given(
    declared: Option<YamlNode>,
    with: Option<YamlNode>,
    caller: &Contexts,
    environment: &Variables,
) -> Contexts {
    let mut inputs = Contexts::default();
    for (key, input) in declared.entries() {
        let written = with.get(key.text()).or(input.get("default"));
        let value = caller.fill(written.map_or("", YamlNode::text), environment);
        inputs.0.insert(format!("inputs.{}", key.text()), value);
    }
    inputs
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::document;

    #[test]
    fn a_matrix_has_the_entries_that_github_makes_of_it() {
        for (matrix, expected) in [
            (
                "{a: [1, 2], b: [p, q], exclude: [{a: 2, b: q}]}",
                "1p 2p 1q",
            ),
            (
                "{a: [1, 2], include: [{a: 1, b: p}, {c: z}, {a: 3}]}",
                "1pz 2z 3",
            ),
            ("{include: [{a: 1}, {a: 2, b: {c: p}}]}", "1 2p"),
            ("'${{ fromJSON(a.b) }}'", ""),
        ] {
            let entries = matrix_entries(Some(document(matrix).root()));
            let each = entries
                .into_iter()
                .map(|entry| String::from_iter(entry.0.into_values()));
            assert_eq!(Vec::from_iter(each).join(" "), expected, "{matrix}");
        }
    }
}
