//! `rolllint snapshot`.

use std::io::{self, BufReader, IsTerminal};
use std::path::Path;
use std::time::SystemTime;

use super::arguments::{Arguments, SnapshotArguments};
use super::output::{Fatal, print, tell};
use crate::files::Files;
use crate::paths;
use crate::phrase::{count, short_list};
use crate::problem::Problem;
use crate::progress::WatchedStream;
use crate::report::text;
use crate::snapshot::{self, Snapshot};
use crate::workspace::{Inputs, Unconfigured};

pub(super) fn run(command: &SnapshotArguments, arguments: &Arguments) -> Result<(), Fatal> {
    if command.command {
        return print(&snapshot::command(&command.namespace));
    }

    let files = Files::default();
    let (snapshot, taken) = match &command.context {
        Some(context) => {
            let namespaces = namespaces(command, arguments, &files)?;
            (snapshot::collect(context, &namespaces)?, SystemTime::now())
        }
        None => of_dump(command, &files)?,
    };

    let text = snapshot.text(taken);
    match &command.output {
        Some(path) => files
            .save(path, &text)
            .map_err(|error| Problem::new(path, format!("cannot be written: {error}")))?,
        None => print(&text)?,
    }

    let mut summary = format!(
        "Kept {} of {}",
        snapshot.objects_kept(),
        count(snapshot.objects_read, "object")
    );
    if !snapshot.namespaces.is_empty() {
        summary += &format!(
            ", for {}",
            short_list(&Vec::from_iter(
                snapshot.namespaces.iter().map(String::as_str)
            ))
        );
    }
    if !snapshot.denied.is_empty() {
        let denied = Vec::from_iter(snapshot.denied.iter().map(String::as_str));
        summary += &format!(
            ". Your rights do not show {}, which the snapshot records",
            short_list(&denied)
        );
    }
    tell(&format!("{}.\n", text::plain(&summary)));
    Ok(())
}

/// Those of `-n`, or else those that the repository deploys to.
fn namespaces(
    command: &SnapshotArguments,
    arguments: &Arguments,
    files: &Files,
) -> Result<Vec<String>, Fatal> {
    if !command.namespace.is_empty() {
        return Ok(command.namespace.clone());
    }

    let paths = vec![command.file.clone().unwrap_or(".".into())];
    let inputs = Inputs {
        paths: paths.clone(),
        ..Inputs::default()
    };
    Ok(arguments
        .open(&paths, Unconfigured::Counts, inputs, files)?
        .namespaces(files))
}

fn of_dump(command: &SnapshotArguments, files: &Files) -> Result<(Snapshot, SystemTime), Fatal> {
    let path = command.file.as_deref().unwrap_or(Path::new("-"));
    let is_piped = paths::is_standard_input(path);
    if is_piped && io::stdin().is_terminal() {
        return Err(Fatal::Usage(
            "give --context NAME to ask a cluster, or a dump as a file or through a pipe".into(),
        ));
    }

    let name = if is_piped {
        Path::new(paths::STANDARD_INPUT_NAME)
    } else {
        path
    };
    let (input, changed) = files
        .open_stream(path)
        .map_err(|error| Problem::unreadable(name, error))?;

    let snapshot = Snapshot::read(
        name,
        BufReader::with_capacity(1 << 20, WatchedStream::new("Reading the dump", input)),
        &command.namespace,
    )?;
    Ok((snapshot, changed))
}
