//! A file is written whole or not at all.

#![cfg(unix)]

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;

use assert_cmd::Command;

use crate::support::*;

fn contents(project: &Project) -> BTreeMap<PathBuf, Vec<u8>> {
    walkdir::WalkDir::new(project.path())
        .into_iter()
        .map(Result::unwrap)
        .filter(|entry| entry.file_type().is_file())
        .map(|entry| (entry.path().to_owned(), fs::read(entry.path()).unwrap()))
        .collect()
}

/// Runs rolllint after some commands of the shell, with its cache in the project.
fn run_after(set_up: &str, project: &Project, arguments: &str) -> Run {
    Run::of(
        Command::new("sh")
            .args(["-c", &format!("{set_up}; exec \"$0\" {arguments}")])
            .arg(env!("CARGO_BIN_EXE_rolllint"))
            .env("XDG_CACHE_HOME", project.path().join(".cache"))
            .current_dir(project.path()),
    )
}

/// No file can then hold a byte, as on a full disk.
const NO_ROOM: &str = "ulimit -f 0";

fn stuck() -> Project {
    Project::of(&[&quota("1Gi"), &deployment("web", 1, "1Gi")])
}

#[test]
fn a_write_that_fails_makes_no_file_and_changes_none() {
    let project = stuck();
    project.write("old.json", "{}");
    project.run("check --update-baseline --baseline old.yaml");
    symlink("nowhere.json", project.path().join("link.json")).unwrap();
    let before = contents(&project);

    for arguments in [
        "init",
        "check --update-baseline",
        "check --update-baseline --baseline old.yaml",
        "check --format json --output reports/new.json",
        "check --format json --output old.json",
        "check --format json --output link.json",
        "check --fix --unsafe-fixes",
    ] {
        assert_eq!(
            run_after(NO_ROOM, &project, arguments).code,
            2,
            "{arguments}"
        );
        assert_eq!(contents(&project), before, "{arguments}");
    }
}

#[test]
#[ignore = "needs helm"]
fn a_rendering_that_cannot_be_stored_leaves_nothing_in_the_cache() {
    // The inputs fit in 512 bytes each, and the rendering does not.
    let project = Project::new();
    project
        .write(
            "Chart.yaml",
            "{apiVersion: v2, name: web, version: 1.0.0}\n",
        )
        .write("templates/quota.yaml", quota("1Gi"))
        .write("templates/web.yaml", deployment("web", 1, "1Gi"))
        .write("templates/api.yaml", deployment("api", 0, "1Gi"));
    let before = contents(&project);

    let run = run_after("ulimit -f 1", &project, "check");
    assert_has(&run.out, "quota-deadlock");
    assert_eq!(contents(&project), before);
}

#[test]
fn a_new_file_has_the_usual_mode_and_a_link_to_it_stays_a_link() {
    let project = stuck();
    symlink("report.json", project.path().join("link.json")).unwrap();

    run_after("umask 027", &project, "check --format json -o link.json");
    run_after("umask 027", &project, "init");

    assert!(project.path().join("link.json").is_symlink());
    for name in ["report.json", "rolllint.yaml"] {
        let permissions = project.path().join(name).metadata().unwrap().permissions();
        assert_eq!(permissions.mode() & 0o777, 0o640, "{name}");
    }
}
