//! Ends a program, and whatever that started, when rolllint ends or gives up on it.
//!
//! Beside each program runs a shell, its *watcher*, which waits for the end of a pipe that only
//! rolllint holds open. The kernel closes that pipe however rolllint ends, so this also covers
//! SIGKILL and a panic, where no code of rolllint's runs.

use std::io::{self, Write};
use std::process::{Child, Command};

use super::offline::{self, Network};
use crate::interrupt;

/// For a program that joins the watcher's process group. `0` stands for that group.
#[cfg(unix)]
const END_GROUP: &str = "read -r _; kill -s KILL 0";

/// For a program that may ask for a password. Only the foreground process group can read the
/// terminal, so the program stays in rolllint's, and the watcher is sent its process id.
///
/// A process's children are listed before it is ended, since they then get another parent. SIGTERM
/// lets a prompt turn the terminal's echo on again. A small Linux image may have no `pgrep`.
#[cfg(unix)]
const END_DESCENDANTS: &str = r#"
end() {
    for child in $(pgrep -P "$1" || cat /proc/"$1"/task/*/children; kill "$1"); do
        end "$child"
    done
}
read -r program || exit
read -r _ || end "$program"
"#;

/// A running program, which is ended when this is dropped.
pub(super) struct Watched {
    pub program: Child,
    network: Network,
    /// The watcher's process id. There is none on a system with no `/bin/sh`.
    watcher: Option<u32>,
}

impl Watched {
    pub fn start(command: &mut Command, network: Network) -> io::Result<Self> {
        let mut leftovers = interrupt::hold_off();
        let mut watcher = start_watcher(command, network);

        let started = match network {
            Network::Denied => offline::spawn(command),
            Network::Allowed => command.spawn(),
        };
        let program = match started {
            Ok(program) => program,
            Err(error) => {
                if let Some(watcher) = &mut watcher {
                    _ = watcher.wait();
                }
                return Err(error);
            }
        };

        if let Some(watcher) = &mut watcher
            && network == Network::Allowed
        {
            send_line(watcher, &program.id().to_string());
        }
        let watched = Self {
            program,
            network,
            watcher: watcher.as_ref().map(Child::id),
        };
        if let Some(watcher) = watcher {
            leftovers.watchers.insert(watcher.id(), watcher);
        }
        Ok(watched)
    }
}

impl Drop for Watched {
    fn drop(&mut self) {
        let mut leftovers = interrupt::hold_off();

        if let Some(mut watcher) = self.watcher.and_then(|id| leftovers.watchers.remove(&id)) {
            // The id of a program that has ended may come to be another's.
            let has_ended = matches!(self.program.try_wait(), Ok(Some(_)));
            if has_ended && self.network == Network::Allowed {
                send_line(&mut watcher, "ended");
            }

            // `wait` closes the watcher's input first.
            _ = watcher.wait();
        }
        drop(leftovers);

        _ = self.program.kill();
        _ = self.program.wait();
    }
}

fn send_line(watcher: &mut Child, line: &str) {
    if let Some(pipe) = &mut watcher.stdin {
        _ = writeln!(pipe, "{line}");
    }
}

/// The watcher has a process group of its own, so that it outlives a signal to rolllint's group.
#[cfg(unix)]
fn start_watcher(program: &mut Command, network: Network) -> Option<Child> {
    use std::os::unix::process::CommandExt;
    use std::process::Stdio;

    let script = match network {
        Network::Denied => END_GROUP,
        Network::Allowed => END_DESCENDANTS,
    };
    let watcher = Command::new("/bin/sh")
        .args(["-c", script])
        .current_dir("/")
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .ok()?;

    if network == Network::Denied {
        program.process_group(watcher.id().cast_signed());
    }
    Some(watcher)
}

/// On Windows, Ctrl-C reaches every program of the console.
#[cfg(not(unix))]
fn start_watcher(_: &mut Command, _: Network) -> Option<Child> {
    None
}
