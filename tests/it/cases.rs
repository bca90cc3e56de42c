//! Holds each small repository in `fixtures/cases` to its `case.yaml`.

use std::collections::BTreeMap;
use std::net::TcpListener;
use std::path::{Path, PathBuf};

use assert_cmd::Command;
use rayon::prelude::*;
use serde::Deserialize;

use crate::support::*;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Case {
    /// What is right, and what says so.
    why: String,
    basis: Basis,
    args: Vec<String>,
    exit: OneOrMore<i32>,
    #[serde(default)]
    fires: Vec<String>,
    #[serde(default)]
    silent: Vec<String>,
    #[serde(default)]
    verdicts: BTreeMap<String, OneOrMore<String>>,
    #[serde(default)]
    says: Vec<String>,
    #[serde(default)]
    omits: Vec<String>,
    #[serde(default)]
    leaves: BTreeMap<String, String>,
    /// It keeps a healthy look-alike free of needless doubt.
    most_gaps: Option<usize>,
    /// Whether the case also holds if the run gives no error and names a gap.
    #[serde(default)]
    or_gap: bool,
}

/// All but `Recorded` are model-labelled.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Basis {
    Recorded,
    Source,
    Docs,
    Judgement,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum OneOrMore<T> {
    One(T),
    More(Vec<T>),
}

impl<T> OneOrMore<T> {
    fn all(&self) -> &[T] {
        match self {
            Self::One(one) => std::slice::from_ref(one),
            Self::More(more) => more,
        }
    }
}

fn files_below(folder: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder)
        .into_iter()
        .map(Result::unwrap);
    entries
        .filter(|entry| entry.file_type().is_file())
        .map(|entry| entry.into_path())
        .collect()
}

fn needs_a_tool(case: &Path) -> bool {
    files_below(case).iter().any(|file| {
        let text = String::from_utf8_lossy(&std::fs::read(file).unwrap()).into_owned();
        file.ends_with("Chart.yaml")
            || file.ends_with("kustomization.yaml")
            || text.contains("kind: Kustomization")
    })
}

/// A case's script may put a fetched source there.
fn own_cache(project: &Project) -> PathBuf {
    project.path().with_file_name("cache")
}

/// The word `LISTENER` in a file becomes the address of a port that must get no connection.
fn set_up(folder: &Path, listener: &TcpListener) -> Project {
    let project = Project::copy(folder.to_str().unwrap());
    std::fs::remove_file(project.path().join("case.yaml")).unwrap();

    if project.path().join("setup.sh").exists() {
        let run = Run::of(
            Command::new("sh")
                .arg("setup.sh")
                .env("XDG_CACHE_HOME", own_cache(&project))
                .current_dir(project.path()),
        );
        assert_eq!(run.code, 0, "{}: {}", folder.display(), run.err);
    }

    for file in files_below(project.path()) {
        if let Ok(text) = std::fs::read_to_string(&file)
            && text.contains("LISTENER")
        {
            std::fs::write(
                file,
                text.replace("LISTENER", &listener.local_addr().unwrap().to_string()),
            )
            .unwrap();
        }
    }
    project
}

fn faults_of(folder: &Path) -> Vec<String> {
    let case: Case = serde_yaml::from_slice(&std::fs::read(folder.join("case.yaml")).unwrap())
        .unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let project = set_up(folder, &listener);

    let mut arguments = shell_words::join(&case.args);
    if !arguments.contains("--format") {
        arguments += " --format json";
    }
    let run =
        Run::of(command(project.path(), &arguments).env("XDG_CACHE_HOME", own_cache(&project)));

    let mut faults = differences(&case, &run, &project);
    if case.or_gap && admits_a_gap(&case, &run) {
        faults.clear();
    }
    if listener.accept().is_ok() {
        faults.push("it connected".into());
    }

    if faults.is_empty() {
        return faults;
    }
    vec![format!(
        "{}: {}\n  {} ({:?})",
        folder.display(),
        faults.join("; "),
        case.why,
        case.basis
    )]
}

fn differences(case: &Case, run: &Run, project: &Project) -> Vec<String> {
    let mut faults = Vec::new();
    if !case.exit.all().contains(&run.code) {
        faults.push(format!("exit {}", run.code));
    }

    let said = format!("{}{}", run.out, run.err).to_lowercase();
    for words in &case.says {
        if !said.contains(&words.to_lowercase()) {
            faults.push(format!("does not say {words}"));
        }
    }
    for words in &case.omits {
        if said.contains(&words.to_lowercase()) {
            faults.push(format!("says {words}"));
        }
    }
    for (file, words) in &case.leaves {
        if !project.read(file).contains(words) {
            faults.push(format!("{file} lacks {words}"));
        }
    }

    let needs_a_report =
        case.fires.len() + case.silent.len() + case.verdicts.len() > 0 || case.most_gaps.is_some();
    if needs_a_report {
        match report_of(run) {
            Some(report) => faults.extend(differences_in_report(case, &report)),
            None => faults.push(format!("no JSON report: {}", run.err)),
        }
    }
    faults
}

fn differences_in_report(case: &Case, report: &Report) -> Vec<String> {
    let mut faults = Vec::new();
    for rule in &case.fires {
        if !fires(report, rule) {
            faults.push(format!("{rule} is not reported"));
        }
    }
    for rule in &case.silent {
        if fires(report, rule) {
            faults.push(format!("{rule} is reported"));
        }
    }

    if let Some(most) = case.most_gaps
        && report.all("gaps").len() > most
    {
        faults.push(format!("names {} gaps", report.all("gaps").len()));
    }

    for (name, right) in &case.verdicts {
        let given: Vec<_> = report
            .all("rollouts")
            .iter()
            .filter(|rollout| rollout["name"] == **name)
            .map(|rollout| text(&rollout["verdict"]).to_owned())
            .collect();
        if given.is_empty() || !given.iter().all(|verdict| right.all().contains(verdict)) {
            faults.push(format!("{name} is {given:?}"));
        }
    }
    faults
}

/// Whether the run claims nothing false, and says that something was left out.
fn admits_a_gap(case: &Case, run: &Run) -> bool {
    let Some(report) = report_of(run) else {
        return false;
    };
    let has_error = !report.all("errors").is_empty()
        || report
            .all("findings")
            .iter()
            .any(|finding| finding["severity"] == "error");

    !report.all("gaps").is_empty()
        && !has_error
        && !case.silent.iter().any(|rule| fires(&report, rule))
}

fn report_of(run: &Run) -> Option<Report> {
    Some(Report {
        code: run.code,
        json: serde_json::from_str(&run.out).ok()?,
    })
}

/// The rule `*` stands for any.
fn fires(report: &Report, rule: &str) -> bool {
    report
        .all("findings")
        .iter()
        .any(|finding| rule == "*" || finding["rule"] == rule)
}

fn hold(with_tools: bool) {
    let groups = folders(&top().join("fixtures/cases"));
    let cases: Vec<_> = groups
        .iter()
        .flat_map(|group| folders(group))
        .filter(|case| needs_a_tool(case) == with_tools)
        .collect();
    assert!(!cases.is_empty());

    let faults: Vec<_> = cases.par_iter().flat_map(|case| faults_of(case)).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn each_case_of_plain_files_holds() {
    hold(false);
}

#[test]
#[ignore = "needs helm and kustomize"]
fn each_case_that_is_rendered_holds() {
    hold(true);
}
