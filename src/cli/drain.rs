//! `rolllint drain`.

use super::arguments::{Arguments, DrainArguments};
use super::check::exit_for;
use super::output::{Exit, Fatal, print, terminal_width};
use crate::check::{Detail, Question};
use crate::files::Files;
use crate::report::{Listing, Report};
use crate::sim::UpgradePlan;
use crate::workspace::{Pass, Unconfigured};

pub(super) fn run(command: &DrainArguments, arguments: &Arguments) -> Result<Exit, Fatal> {
    let files = Files::default();
    let paths = command.inputs.paths_or_here();
    let workspace = arguments.open(
        &paths,
        Unconfigured::Counts,
        command.inputs.to_inputs(paths.clone())?,
        &files,
    )?;

    let is_loss = !command.lose.is_empty();
    let selector = if is_loss {
        &command.lose
    } else {
        &command.selector
    };
    let plan = UpgradePlan {
        surge: command.surge,
        parallel: command.parallel.get(),
        selector: selector.clone(),
        is_loss,
    };
    let pass = Pass {
        question: Question::Upgrade(&plan),
        ..Pass::last(&files, Detail::Verdicts)
    };

    let report = Report {
        result: &workspace.check(pass),
        rules: &workspace.lint.rules,
        fail_on: command
            .fail_on
            .or(workspace.config.fail_on)
            .unwrap_or_default(),
        fails_on_gaps: workspace.config.fail_on_gaps,
        colour: arguments.colour(),
        listing: Listing::Brief,
        width: terminal_width(),
        files: &files,
        repository: files.repository_of(&workspace.lint.paths[0]),
    };
    print(&command.format.render(&report))?;
    Ok(exit_for(&report))
}
