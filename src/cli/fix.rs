//! `--fix` and `--diff`.

use super::output::{Exit, Fatal, print, tell};
use crate::check::{CheckResult, Obstacle, Reported};
use crate::files::Files;
use crate::finding::Safety;
use crate::fix::FixPlan;
use crate::phrase::count;
use crate::problem::Problem;
use crate::report::{self, Colour, text};

/// Gives a problem for each file that could not be written.
pub(super) fn write(plan: &FixPlan, files: &Files) -> Vec<Problem> {
    let mut problems = Vec::new();
    for (path, rewrite) in &plan.rewrites {
        if let Err(error) = files.rewrite(path, &rewrite.original.text, &rewrite.text) {
            problems.push(Problem::new(
                &rewrite.original.path,
                format!("was not fixed: {error}"),
            ));
        }
    }

    for made in plan
        .made
        .iter()
        .filter(|made| problems.iter().all(|problem| problem.file != made.file))
    {
        tell(&format!(
            "Fixed {}: {}\n",
            text::path(&made.file),
            text::plain(&made.description)
        ));
    }
    problems
}

/// The files that `--fix` was asked to mend, and that cannot be written.
pub(super) fn unwritable(result: &CheckResult, allowed: Safety) -> Vec<Problem> {
    let mut problems = Vec::new();

    for fix in result.findings.iter().flat_map(|finding| &finding.fixes) {
        if let Some(Obstacle::Unwritable { file, cause }) = &fix.obstacle
            && fix.safety <= allowed
        {
            problems.push(Problem::new(file, format!("was not fixed: {cause}")));
        }
    }

    problems.sort();
    problems.dedup();
    problems
}

/// `result` is that of the files as they are.
pub(super) fn show_diff(
    plan: &FixPlan,
    result: &CheckResult,
    allowed: Safety,
    files: &Files,
) -> Result<Exit, Fatal> {
    for (real_path, rewrite) in &plan.rewrites {
        let path = &rewrite.original.path;
        let bytes = files
            .read_bytes(path)
            .map_err(|error| Problem::unreadable(path, error))?;

        match report::patch(real_path, &rewrite.original, &bytes, &rewrite.text) {
            Ok(patch) => print(&patch)?,
            Err(reason) => tell(&format!(
                "--fix would also change {}, but {reason}.\n",
                text::path(path)
            )),
        }
    }

    for problem in &result.problems {
        tell(&report::problem(problem, Colour::Off, usize::MAX));
    }

    if plan.rewrites.is_empty() {
        tell_why_nothing_is_fixed(result);
    }

    let fixed = count(plan.cured, "finding");
    match result
        .findings
        .iter()
        .filter(|finding| finding.fixable_with() > Some(allowed))
        .count()
    {
        0 => tell(&format!("Would fix {fixed}.\n")),
        held_back => tell(&format!(
            "Would fix {fixed}; {held_back} more with --unsafe-fixes.\n"
        )),
    }

    Ok(if !result.problems.is_empty() {
        Exit::Trouble
    } else if plan.rewrites.is_empty() {
        Exit::Passed
    } else {
        Exit::Findings
    })
}

fn tell_why_nothing_is_fixed(result: &CheckResult) {
    const MOST_TOLD: usize = 10;

    let unfixable: Vec<&Reported> = result
        .findings
        .iter()
        .filter(|finding| finding.is_involved && finding.fixable_with().is_none())
        .collect();
    for finding in unfixable.iter().take(MOST_TOLD) {
        let reason = finding
            .fixes
            .iter()
            .find_map(report::obstacle)
            .unwrap_or("no remedy for it is an edit of a line in the checked files".into());
        tell(&text::plain(&format!(
            "No fix for {} ({}): {reason}.",
            finding.id.rule, finding.title
        )));
        tell("\n");
    }

    if unfixable.len() > MOST_TOLD {
        tell(&format!(
            "No fix for {} more, which `rolllint check` explains.\n",
            unfixable.len() - MOST_TOLD
        ));
    }
}
