//! `rolllint size`.

use super::arguments::{Arguments, SizeArguments};
use super::output::{Exit, Fatal, print, tell, terminal_width};
use crate::check::{Detail, Question};
use crate::config::Parsed;
use crate::files::Files;
use crate::report::size::{SizeFormat, SizeReport};
use crate::report::{self, Colour};
use crate::workspace::{Pass, Unconfigured};

pub(super) fn run(command: &SizeArguments, arguments: &Arguments) -> Result<Exit, Fatal> {
    let files = Files::default();
    let paths = command.inputs.paths_or_here();
    let mut inputs = command.inputs.to_inputs(paths.clone())?;
    if inputs.running.is_some() {
        return Err(Fatal::Usage(
            "size is about the next rollouts; `rolllint simulate` gives the figures of a change"
                .into(),
        ));
    }
    inputs.flags.headroom = command.headroom.map(Parsed);

    let workspace = arguments.open(&paths, Unconfigured::Counts, inputs, &files)?;
    let result = workspace.check(Pass {
        question: Question::Size,
        ..Pass::last(&files, Detail::Verdicts)
    });

    // A quota for only a part of the input would be too small, so none is given.
    let is_whole = result.problems.is_empty();
    let sizes = if is_whole {
        result.sizes.as_slice()
    } else {
        &[]
    };

    if is_whole || command.format == SizeFormat::Json {
        print(&command.format.render(&SizeReport {
            sizes,
            result: &result,
            width: terminal_width(),
        }))?;
    } else {
        for problem in &result.problems {
            tell(&report::problem(problem, Colour::Off, terminal_width()));
        }
    }
    Ok(if is_whole {
        Exit::Passed
    } else {
        Exit::Trouble
    })
}
