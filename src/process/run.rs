//! Runs a program with no shell, a time limit, and a limit on what it prints.

use std::io::{self, Read, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use super::offline::{self, Network};
use super::watched::Watched;
use crate::{guesses, limits};

/// How many bytes of a program's complaint are passed on.
const LONGEST_COMPLAINT: usize = 2000;

#[derive(Clone)]
pub enum ToolError {
    NotInstalled,
    /// It refused its input. This holds its own words, if it had any.
    Failed(String),
    /// It could not be started, or it was stopped at a limit. That says nothing about its input.
    Unfinished(String),
    /// It failed because it could not connect.
    NeedsNetwork,
}

/// Gives what a program prints to standard output.
pub fn run(command: Command, input: Vec<u8>, time_limit: Duration) -> Result<Vec<u8>, ToolError> {
    run_on(Network::Denied, command, input, time_limit)
}

/// As `run`, but the program may connect. It is only for `rolllint fetch` and `rolllint snapshot --context`.
pub fn run_connected(command: Command, time_limit: Duration) -> Result<Vec<u8>, ToolError> {
    run_on(Network::Allowed, command, Vec::new(), time_limit)
}

fn run_on(
    network: Network,
    command: Command,
    input: Vec<u8>,
    time_limit: Duration,
) -> Result<Vec<u8>, ToolError> {
    tracing::debug!(program = ?command.get_program(), "starting");
    let mut running = Running::start(network, command, input, time_limit)?;

    let finished = running.wait().map_err(ToolError::Unfinished)?;
    if finished.status.success() {
        return Ok(finished.output);
    }

    let errors = String::from_utf8_lossy(&finished.errors);
    if offline::sandbox_found_no_program(&errors) {
        return Err(ToolError::NotInstalled);
    }
    if network == Network::Denied && guesses::contains_any(&errors, guesses::NETWORK_FAILURE_SIGNS)
    {
        return Err(ToolError::NeedsNetwork);
    }

    // A long one says what failed at its start, and why at its end.
    let mut complaint = errors.trim().to_owned();
    if complaint.len() > LONGEST_COMPLAINT {
        let [from, to] = [
            LONGEST_COMPLAINT / 2,
            complaint.len() - LONGEST_COMPLAINT / 2,
        ]
        .map(|at| complaint.floor_char_boundary(at));

        // A secret that was cut in two would not be known again.
        let from = complaint[..from].rfind([' ', '\n']).unwrap_or(0);
        let to = complaint[to..]
            .find([' ', '\n'])
            .map_or(complaint.len(), |length| to + length + 1);
        complaint.replace_range(from..to, " ... ");
    }
    if complaint.is_empty() {
        complaint = finished.status.to_string();
    }
    Err(ToolError::Failed(format!(
        "{} failed: {complaint}",
        running.name
    )))
}

#[derive(Clone, Copy)]
enum Stream {
    Output,
    Errors,
}

struct Finished {
    status: ExitStatus,
    output: Vec<u8>,
    errors: Vec<u8>,
}

struct Running {
    name: String,
    watched: Watched,
    /// All that each stream held, once it is closed.
    printed: Receiver<(Stream, Vec<u8>)>,
    time_limit: Duration,
    deadline: Instant,
}

impl Running {
    fn start(
        network: Network,
        mut command: Command,
        input: Vec<u8>,
        time_limit: Duration,
    ) -> Result<Self, ToolError> {
        let name = command.get_program().to_string_lossy().into_owned();

        // helm and kustomize are Go programs that end in a moment, and by default spend a third of
        // it collecting garbage.
        if std::env::var_os("GOGC").is_none() {
            command.env("GOGC", "400");
        }

        if network == Network::Denied {
            command = offline::in_sandbox(command);
        }
        command
            .stdin(if input.is_empty() {
                Stdio::null()
            } else {
                Stdio::piped()
            })
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());

        let mut watched =
            Watched::start(&mut command, network).map_err(|error| match error.kind() {
                io::ErrorKind::NotFound => ToolError::NotInstalled,
                _ => ToolError::Unfinished(format!("{name} could not be started: {error}")),
            })?;

        // These threads are never joined, since a grandchild may keep a pipe open after the program
        // is killed.
        let (sender, printed) = mpsc::channel();
        if let Some(mut pipe) = watched.program.stdin.take() {
            thread::spawn(move || pipe.write_all(&input));
        }
        if let Some(pipe) = watched.program.stdout.take() {
            drain(pipe, Stream::Output, sender.clone());
        }
        if let Some(pipe) = watched.program.stderr.take() {
            drain(pipe, Stream::Errors, sender);
        }

        Ok(Self {
            name,
            watched,
            printed,
            time_limit,
            deadline: Instant::now() + time_limit,
        })
    }

    fn wait(&mut self) -> Result<Finished, String> {
        let mut output = None;
        let mut errors = None;
        while output.is_none() || errors.is_none() {
            match self.next_closed_stream()? {
                (Stream::Output, bytes) => output = Some(bytes),
                (Stream::Errors, bytes) => errors = Some(bytes),
            }
        }

        while Instant::now() < self.deadline {
            if let Some(status) = self
                .watched
                .program
                .try_wait()
                .map_err(|error| error.to_string())?
            {
                return Ok(Finished {
                    status,
                    output: output.unwrap_or_default(),
                    errors: errors.unwrap_or_default(),
                });
            }
            thread::sleep(Duration::from_micros(200));
        }
        Err(self.too_slow())
    }

    fn next_closed_stream(&self) -> Result<(Stream, Vec<u8>), String> {
        let time_left = self.deadline.saturating_duration_since(Instant::now());
        let (stream, bytes) = self
            .printed
            .recv_timeout(time_left)
            .map_err(|_| self.too_slow())?;

        if bytes.len() as u64 > limits::FILE_BYTES {
            return Err(format!(
                "{} printed more than {} MiB, which is rolllint's limit",
                self.name,
                limits::FILE_BYTES >> 20
            ));
        }
        Ok((stream, bytes))
    }

    fn too_slow(&self) -> String {
        format!(
            "{} did not finish within {}; --render-timeout allows more",
            self.name,
            humantime::format_duration(self.time_limit)
        )
    }
}

fn drain(pipe: impl Read + Send + 'static, stream: Stream, sender: Sender<(Stream, Vec<u8>)>) {
    thread::spawn(move || {
        let mut bytes = Vec::new();
        _ = pipe.take(limits::FILE_BYTES + 1).read_to_end(&mut bytes);
        _ = sender.send((stream, bytes));
    });
}
