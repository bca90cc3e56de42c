//! Keeps a program, and whatever it starts, off the network.
//!
//! No search for URLs in a chart or a kustomization could be complete, so this does not depend on
//! one.

use std::io;
use std::process::{Child, Command};

const MACOS_SANDBOX: &str = "/usr/bin/sandbox-exec";
const MACOS_PROFILE: &str = "(version 1) (allow default) (deny network*)";

/// Nothing can listen on port 0.
const DEAD_PROXY: &str = "http://127.0.0.1:0";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Network {
    Denied,
    Allowed,
}

pub fn command(program: &str) -> Command {
    let mut command = Command::new(program);

    // A kustomization can point helm at a folder of the repository, and helm would look for
    // plug-ins there.
    command.env(
        "HELM_PLUGINS",
        if cfg!(windows) { "NUL" } else { "/dev/null" },
    );
    command.env("GIT_ALLOW_PROTOCOL", "file");
    command
}

/// Gives the command that starts a program in the system's own sandbox, where that takes another
/// command.
pub(super) fn in_sandbox(command: Command) -> Command {
    if !cfg!(target_os = "macos") {
        return command;
    }

    let mut sandboxed = Command::new(MACOS_SANDBOX);
    sandboxed
        .args(["-p", MACOS_PROFILE])
        .arg(command.get_program())
        .args(command.get_args());
    if let Some(folder) = command.get_current_dir() {
        sandboxed.current_dir(folder);
    }
    sandboxed.envs(
        command
            .get_envs()
            .filter_map(|(name, value)| Some((name, value?))),
    );
    sandboxed
}

/// Whether a failure is the sandbox's report that there is no such program.
pub(super) fn sandbox_found_no_program(complaint: &str) -> bool {
    complaint.starts_with("sandbox-exec: execvp()")
}

pub(super) fn spawn(command: &mut Command) -> io::Result<Child> {
    // A filter stays on its thread for good, so it gets a thread of its own.
    let spawned =
        std::thread::scope(|scope| scope.spawn(|| spawn_from_this_thread(command)).join());
    spawned.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

fn spawn_from_this_thread(command: &mut Command) -> io::Result<Child> {
    if deny_sockets().is_none() {
        for name in ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"] {
            command.env(name, DEAD_PROXY);
        }
        command.env_remove("NO_PROXY").env_remove("no_proxy");
    }

    command.spawn()
}

/// Makes every attempt at a socket fail, in this thread and in all that it starts. That covers
/// local sockets too, through which a name could be looked up.
///
/// Gives `None` where the kernel or the processor has no such filter, as under some emulators.
#[cfg(target_os = "linux")]
fn deny_sockets() -> Option<()> {
    use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

    // io_uring can open a socket without the system call.
    let denied = [libc::SYS_socket, libc::SYS_io_uring_setup].map(|call| (call as _, Vec::new()));
    let architecture = std::env::consts::ARCH.try_into().ok()?;
    let filter = SeccompFilter::new(
        denied.into(),
        SeccompAction::Allow,
        SeccompAction::Errno(libc::ENETDOWN as u32),
        architecture,
    );

    seccompiler::apply_filter(&BpfProgram::try_from(filter.ok()?).ok()?).ok()
}

#[cfg(not(target_os = "linux"))]
fn deny_sockets() -> Option<()> {
    None
}
