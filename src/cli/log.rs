//! `ROLLLINT_LOG`, which has rolllint say what it is doing.

use std::io;

use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::output::{Fatal, tell};
use crate::report::text;

const VARIABLE: &str = "ROLLLINT_LOG";

pub(super) fn start() -> Result<(), Fatal> {
    let Some(written) = std::env::var_os(VARIABLE) else {
        return Ok(());
    };
    let filter: Targets = written.to_string_lossy().parse().map_err(|error| {
        Fatal::Usage(format!(
            "{VARIABLE}: {error}; write a level such as debug, or rolllint::targets=debug"
        ))
    })?;

    let lines = tracing_subscriber::fmt::layer()
        .with_timer(tracing_subscriber::fmt::time::uptime())
        .with_writer(|| LogLine);
    tracing_subscriber::registry()
        .with(lines)
        .with(filter)
        .init();
    Ok(())
}

/// Takes one whole event at a time. It leaves as a report's text does, with no secret in it.
struct LogLine;

impl io::Write for LogLine {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let line = String::from_utf8_lossy(event);
        tell(&format!("{}\n", text::plain(line.trim_end())));
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
