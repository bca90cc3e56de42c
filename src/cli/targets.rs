//! `rolllint targets`.

use super::arguments::{Arguments, TargetsArguments};
use super::output::{Exit, Fatal, print};
use crate::files::Files;
use crate::workspace::Unconfigured;

pub(super) fn run(command: &TargetsArguments, arguments: &Arguments) -> Result<Exit, Fatal> {
    let files = Files::default();
    let paths = command.inputs.paths_or_here();
    let inputs = command.inputs.to_inputs(paths.clone())?;
    let workspace = arguments.open(&paths, Unconfigured::Counts, inputs, &files)?;

    let outline = workspace.outline(&files);
    print(&command.format.render(&outline))?;

    if outline.omissions.problems.is_empty() {
        Ok(Exit::Passed)
    } else {
        Ok(Exit::Trouble)
    }
}
