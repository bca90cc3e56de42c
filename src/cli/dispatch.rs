//! From the process's arguments to its exit code.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use super::arguments::{Arguments, Command};
use super::output::{Exit, Fatal, print, tell};
use super::{check, drain, fetch, init, log, rules, simulate, size, snapshot, targets};
use crate::config::ConfigFile;
use crate::files::Files;
use crate::interrupt;
use crate::report::{self, Colour, text};
use crate::secrets;

/// Runs the command that the process's arguments name.
pub fn run() -> ExitCode {
    for argument in std::env::args_os() {
        secrets::record_argument(&argument.to_string_lossy());
    }

    interrupt::survive_file_size_limit();

    let arguments = Arguments::try_parse_from(with_files_as_paths(std::env::args_os().collect()));
    let arguments = match arguments {
        Ok(arguments) => arguments,
        Err(error) => return refuse_arguments(&error),
    };
    let result = match rayon::ThreadPoolBuilder::new()
        .stack_size(crate::limits::STACK_BYTES)
        .build()
    {
        Ok(pool) => pool.install(|| dispatch(&arguments)),
        Err(error) => Err(Fatal::Usage(format!("cannot start threads: {error}"))),
    };

    let exit = result.unwrap_or_else(|fatal| {
        match fatal {
            Fatal::Usage(message) => tell(&format!("error: {}\n", text::plain(&message))),
            Fatal::Input(problem) => tell(&report::problem(&problem, Colour::Off, usize::MAX)),
        }
        Exit::Trouble
    });
    ExitCode::from(exit as u8)
}

/// clap repeats the argument that it refuses. Its help and its version are errors too.
fn refuse_arguments(error: &clap::Error) -> ExitCode {
    let message = error.to_string();
    let hidden = secrets::hide(&message);
    if !error.use_stderr() || hidden == message {
        error.exit();
    }

    tell(&hidden);
    ExitCode::from(Exit::Trouble as u8)
}

/// pre-commit appends a commit's files with no `--` before them, so one whose name starts with a
/// dash would be taken for a flag.
fn with_files_as_paths(mut words: Vec<OsString>) -> Vec<OsString> {
    let Some(flag) = words.iter().position(|word| word == "--changed") else {
        return words;
    };

    let files = Files::default();
    for word in words[flag + 1..].iter_mut().rev() {
        let path = Path::new(word);
        if !files.exists(path) && !files.is_link(path) {
            break;
        }
        if word.as_encoded_bytes().starts_with(b"-") {
            *word = Path::new(".").join(path).into();
        }
    }
    words
}

fn dispatch(arguments: &Arguments) -> Result<Exit, Fatal> {
    log::start()?;

    match &arguments.command {
        Command::Check(command) => return check::run(command, arguments),
        Command::Simulate(command) => return simulate::run(command, arguments),
        Command::Size(command) => return size::run(command, arguments),
        Command::Drain(command) => return drain::run(command, arguments),
        Command::Targets(command) => return targets::run(command, arguments),
        Command::Fetch(command) => return fetch::run(command, arguments),
        Command::Snapshot(command) => snapshot::run(command, arguments)?,
        #[cfg(feature = "test-tools")]
        Command::Judge => judge()?,
        Command::Rules { full: false } => rules::list(arguments)?,
        Command::Rules { full: true } => rules::reference(arguments)?,
        Command::Explain { rule } => rules::explain(rule, arguments)?,
        Command::Init(command) => init::run(command)?,
        Command::Schema => print(&format!(
            "{:#}\n",
            schemars::schema_for!(ConfigFile).as_value()
        ))?,
        Command::Completions { shell } => print(&completions(*shell))?,
    }

    Ok(Exit::Passed)
}

fn completions(shell: clap_complete::Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "rolllint", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

#[cfg(feature = "test-tools")]
fn judge() -> Result<(), Fatal> {
    let answer = std::io::read_to_string(std::io::stdin())
        .ok()
        .and_then(crate::policy::judge_as_written);
    let answer = answer
        .ok_or_else(|| Fatal::Usage("standard input must hold a List with an `object`".into()))?;
    print(&format!("{answer}\n"))
}
