//! No program that rolllint starts outlives it, and nor does what that program starts.

#![cfg(target_os = "linux")]

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::support::*;

/// A project whose helm and git start a grandchild, note every process id, and then do `next`.
fn with_tools_that(next: &str) -> Project {
    let project = Project::new();
    project
        .write(
            "chart/Chart.yaml",
            "{apiVersion: v2, name: app, version: 1.0.0}\n",
        )
        .write(
            "overlay/kustomization.yaml",
            "resources: ['https://git.example/team/base.git//app?ref=v1']\n",
        );

    let notes = project.path().display();
    let script = format!(
        "#!/bin/sh\n[ \"$1\" = version ] && exit\nsleep 600 &\necho $$ $! >> '{notes}/ids'\n\
         {next}\nwait\n"
    );
    for tool in ["bin/helm", "bin/git"] {
        project.write(tool, &script);
        fs::set_permissions(project.path().join(tool), Permissions::from_mode(0o755)).unwrap();
    }
    project.write(
        "bin/kustomize",
        "#!/bin/sh\necho 'dial tcp: network is down' >&2\nexit 1\n",
    );
    fs::set_permissions(
        project.path().join("bin/kustomize"),
        Permissions::from_mode(0o755),
    )
    .unwrap();
    project
}

fn run(project: &Project, arguments: &str) {
    let path = format!(
        "{}/bin:{}",
        project.path().display(),
        std::env::var("PATH").unwrap()
    );
    Command::new(env!("CARGO_BIN_EXE_rolllint"))
        .args(arguments.split(' '))
        .current_dir(project.path())
        .env("PATH", path)
        .env("XDG_CACHE_HOME", project.path().join(".cache"))
        .env("TMPDIR", project.path())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .status()
        .unwrap();
}

/// The fields of `/proc/ID/stat` after the name: the state, the parent, the group and so on.
fn status_of(id: &str) -> Option<Vec<String>> {
    let stat = fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
    Some(
        stat.rsplit_once(") ")?
            .1
            .split(' ')
            .map(Into::into)
            .collect(),
    )
}

#[track_caller]
fn assert_all_end(project: &Project, case: &str) {
    let ids = project.read("ids");
    let is_running = |id: &&str| status_of(id).is_some_and(|status| status[0] != "Z");

    // A signal takes a moment to arrive.
    let mut running: Vec<_> = ids.split_whitespace().collect();
    for _ in 0..600 {
        running.retain(is_running);
        if running.is_empty() {
            return;
        }
        std::thread::sleep(Duration::from_millis(50));
    }

    Command::new("sh")
        .args(["-c", &format!("kill -KILL {}", running.join(" "))])
        .status()
        .unwrap();
    panic!("{case}: {running:?} still ran");
}

#[test]
fn a_signal_to_rolllint_alone_ends_its_programs() {
    for signal in ["TERM", "INT", "HUP", "KILL"] {
        for arguments in ["check chart", "fetch overlay"] {
            let project = with_tools_that(&format!("sleep 0.1; kill -{signal} $PPID"));
            run(&project, arguments);
            assert_all_end(&project, &format!("{signal} to {arguments}"));
        }
    }
}

#[test]
fn a_renderer_cannot_ignore_the_end() {
    let project = with_tools_that("trap '' TERM INT HUP; kill $PPID; while sleep 1; do :; done");
    run(&project, "check chart");
    assert_all_end(&project, "TERM");
}

#[test]
fn the_time_limit_ends_a_program_with_what_it_started() {
    for arguments in ["check chart", "fetch overlay"] {
        let project = with_tools_that("");
        run(&project, &format!("{arguments} --render-timeout 2s"));
        assert_all_end(&project, arguments);
    }
}

/// Only the terminal's foreground process group can ask for a password.
#[test]
fn the_programs_of_a_fetch_stay_in_the_callers_process_group() {
    let project =
        with_tools_that("kill $!; cut -d ' ' -f 5 /proc/$$/stat > \"$TMPDIR/group\"; exit 1");
    run(&project, "fetch overlay");

    assert_eq!(project.read("group").trim(), status_of("self").unwrap()[2]);
}
