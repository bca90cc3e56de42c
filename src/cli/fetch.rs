//! `rolllint fetch`.

use std::collections::BTreeSet;

use super::arguments::{Arguments, FetchArguments};
use super::output::{Exit, Fatal, print, tell};
use crate::files::Files;
use crate::phrase::count;
use crate::problem::Problem;
use crate::report::{self, Colour, text};
use crate::store::{self, Remote};
use crate::workspace::{Unconfigured, Workspace};

/// What is fetched may name more, so this goes in rounds. It stops a source that always does.
const MOST_ROUNDS: usize = 20;

pub(super) fn run(command: &FetchArguments, arguments: &Arguments) -> Result<Exit, Fatal> {
    let files = Files::default();
    let paths = command.inputs.paths_or_here();
    let workspace = arguments.open(
        &paths,
        Unconfigured::Counts,
        command.inputs.to_inputs(paths.clone())?,
        &files,
    )?;

    if let Some(missing) = paths
        .iter()
        .find(|path| !files.exists(path) && !crate::paths::is_standard_input(path))
    {
        return Err(Problem::new(missing, "there is no such file or folder").into());
    }
    if command.dry_run {
        let (wanted, problems) = wanted(&workspace, &BTreeSet::new(), &files);
        print(&String::from_iter(wanted.iter().map(|remote| {
            format!("Would fetch {}\n", text::plain(&remote.to_string()))
        })))?;
        tell(&format!(
            "Would fetch {}, which may name more.\n",
            count(wanted.len(), "source")
        ));
        return Ok(tell_unread(&problems));
    }

    let mut unread = Vec::new();
    let mut tried = BTreeSet::new();
    let mut failures = 0;
    for _ in 0..MOST_ROUNDS {
        let (wanted, problems) = wanted(&workspace, &tried, &files);
        unread = problems;
        let total = tried.len() + wanted.len();
        if wanted.is_empty() {
            break;
        }

        for remote in wanted {
            tell(&format!(
                "[{}/{total}] Fetching {}\n",
                tried.len() + 1,
                text::plain(&remote.to_string())
            ));
            if let Err(error) = store::fetch(&remote, workspace.time_limit, &files) {
                failures += 1;
                tell(&report::problem(
                    &Problem::new(remote.to_string().as_ref(), error.to_string()),
                    Colour::Off,
                    usize::MAX,
                ));
            }
            tried.insert(remote);
        }
    }

    let exit = tell_unread(&unread);
    let fetched = count(tried.len() - failures, "source");
    if failures > 0 {
        tell(&format!("Fetched {fetched}, and {failures} failed.\n"));
        return Ok(Exit::Trouble);
    }
    tell(&format!("Fetched {fetched}.\n"));
    Ok(exit)
}

/// Input that cannot be read may name sources that were not fetched.
fn tell_unread(problems: &[Problem]) -> Exit {
    for problem in problems {
        tell(&report::problem(problem, Colour::Off, usize::MAX));
    }

    if problems.is_empty() {
        Exit::Passed
    } else {
        Exit::Trouble
    }
}

/// What a check would look for in the cache, and that is not there or may have moved on.
fn wanted(
    workspace: &Workspace,
    tried: &BTreeSet<Remote>,
    files: &Files,
) -> (Vec<Remote>, Vec<Problem>) {
    // The last round may have replaced files in the cache.
    files.forget_all();

    let (asked, problems) = workspace.remotes(files);
    let wanted = asked
        .into_iter()
        .filter(|(remote, is_there)| !tried.contains(remote) && (!is_there || remote.may_move()))
        .map(|(remote, _)| remote);
    (wanted.collect(), problems)
}
