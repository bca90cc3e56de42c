//! What was written against an earlier release, or stored by it, still works. Each folder of
//! `fixtures/releases` was made with that release's own binary, and is never edited.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::support::*;

fn releases() -> Vec<PathBuf> {
    let found = folders(&top().join("fixtures/releases"));
    assert!(!found.is_empty());
    found
}

fn read<T: DeserializeOwned>(path: &Path) -> T {
    serde_yaml::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

#[derive(Deserialize)]
struct Interface {
    commands: BTreeMap<String, Vec<String>>,
    formats: Vec<String>,
    rules: Vec<String>,
    hooks: Vec<String>,
    inputs: Vec<String>,
}

#[test]
fn every_command_flag_rule_hook_and_input_is_still_there() {
    let project = Project::of(&[&deployment("web", 1, "1Gi")]);
    let hooks: Vec<Value> = read(&top().join(".pre-commit-hooks.yaml"));
    let action: Value = read(&top().join("action.yml"));

    for release in releases() {
        let interface: Interface = read(&release.join("interface.yaml"));

        for (command, flags) in &interface.commands {
            let help = project.run(&format!("{command} --help")).out;
            let lines = help
                .lines()
                .filter(|line| line.trim_start().starts_with('-'));
            let known: Vec<_> = lines.flat_map(|line| line.split([' ', ','])).collect();
            for flag in flags {
                assert!(known.contains(&flag.as_str()), "{command} {flag}");
            }
        }
        for format in &interface.formats {
            assert_eq!(
                project.run(&format!("check --format {format}")).code,
                0,
                "{format}"
            );
        }
        assert_eq!(
            project
                .run(&format!("check --select {}", interface.rules.join(",")))
                .code,
            0
        );

        for id in &interface.hooks {
            assert!(hooks.iter().any(|hook| hook["id"] == **id), "{id}");
        }
        for input in &interface.inputs {
            assert!(action["inputs"][input].is_object(), "{input}");
        }
    }
}

/// Fields may have been added, and the sentences that people read may have been reworded.
fn assert_keeps(now: &Value, then: &Value, path: &str) {
    const PROSE: [&str; 3] = ["message", "text", "cost"];

    match then {
        Value::Object(fields) => {
            for (key, value) in fields {
                let Some(current) = now.get(key) else {
                    panic!("{path}.{key} is gone")
                };
                if !PROSE.contains(&key.as_str()) {
                    assert_keeps(current, value, &format!("{path}.{key}"));
                }
            }
        }
        Value::Array(items) => {
            assert_eq!(now.as_array().map(Vec::len), Some(items.len()), "{path}");
            for (position, item) in items.iter().enumerate() {
                assert_keeps(&now[position], item, &format!("{path}[{position}]"));
            }
        }
        _ => assert_eq!(now, then, "{path}"),
    }
}

#[test]
fn a_project_with_settings_a_baseline_a_custom_rule_and_suppressions_gets_the_same_report() {
    for release in releases() {
        for (name, code) in [("check", 1), ("simulate", 0), ("size", 0), ("drain", 0)] {
            let stored = release.join(format!("reports/{name}.json"));
            let interface: Interface = read(&release.join("interface.yaml"));
            if !interface.commands.contains_key(name) {
                continue;
            }

            let report = Run::of(&mut command(
                &release.join("project"),
                &format!("{name} --format json"),
            ))
            .report();

            assert_eq!(report.code, code);
            assert_keeps(&report.json, &read(&stored), name);
        }
    }
}

#[derive(Deserialize)]
struct Baselined {
    rule: String,
    flags: String,
    files: BTreeMap<String, String>,
}

#[test]
fn a_baseline_of_each_rule_still_hides_its_finding() {
    for release in releases() {
        for Baselined { rule, flags, files } in read::<Vec<_>>(&release.join("baselines.yaml")) {
            let project = Project::new();
            for (name, content) in files {
                project.write(&name, content);
            }

            let report = project.check(&format!("{flags} --baseline rolllint-baseline.yaml"));
            assert_eq!((report.findings(), report.code), (vec![], 0), "{rule}");

            // That example has no quota, so this release wrongly called its suppression unused.
            let was_wrong = rule == "unused-suppression" && release.ends_with("dbe34d4");
            let expected = if was_wrong { 0 } else { 1 };
            assert_eq!(report.json["summary"]["inBaseline"], expected, "{rule}");
        }
    }
}

#[test]
fn an_update_of_a_stored_baseline_keeps_hiding_what_that_hid() {
    for release in releases() {
        let project = Project::copy(release.join("project").to_str().unwrap());
        let hidden = project.check("").json["summary"]["inBaseline"].as_u64();
        assert!(hidden > Some(0));

        let run = project.run("check --update-baseline --select rollout-paused");
        assert_eq!(run.code, 0, "{}", run.err);
        assert_eq!(
            project.check("").json["summary"]["inBaseline"].as_u64(),
            hidden
        );
    }
}

/// Each folder has a snapshot, a baseline of what is found with it, and a part of that release's
/// report: the counts of what it read, and the verdicts.
#[test]
fn a_snapshot_opens_whole_and_its_baseline_still_hides_its_findings() {
    let snapshots: Vec<_> = releases()
        .iter()
        .map(|release| release.join("snapshots"))
        .filter(|folder| folder.exists())
        .flat_map(|folder| folders(&folder))
        .collect();
    assert!(!snapshots.is_empty());

    for folder in snapshots {
        let report = check(&folder, "--baseline rolllint-baseline.yaml");

        let name = folder.display().to_string();
        assert_eq!(report.code, 0, "{name}");
        assert_keeps(&report.json, &read(&folder.join("report.json")), &name);
    }
}

#[test]
#[cfg(not(feature = "test-tools"))]
fn the_binary_has_no_test_tool() {
    let project = Project::new();
    assert_has(&project.run("judge").err, "unrecognized subcommand");
    assert_has(
        &project.run("check --print-manifests").err,
        "unexpected argument",
    );
}

/// Only such a program is loaded at a random address. `cargo test --release` holds a release to it.
#[test]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn the_binary_is_position_independent() {
    use std::io::Read;

    const ET_DYN: u16 = 3;

    let mut header = [0; 18];
    let mut binary = std::fs::File::open(env!("CARGO_BIN_EXE_rolllint")).unwrap();
    binary.read_exact(&mut header).unwrap();
    assert_eq!(u16::from_ne_bytes([header[16], header[17]]), ET_DYN);
}
