//! What a helm command does to a rollout.

use std::time::Duration;

use super::command_line::CommandLine;
use super::folder::WorkingFolder;
use super::step::{Action, ReleaseOptions, Wait, WaitKind};
use crate::files::Files;
use crate::gap::UnknownPart;
use crate::render::helm::CHART_FILE;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);

/// `is_applied` says whether what it prints is piped into `kubectl apply`.
pub(super) fn action(
    line: &CommandLine,
    is_applied: bool,
    folder: &WorkingFolder,
    files: &Files,
) -> Option<Action> {
    let (release, written, rest) = match line.arguments.as_slice() {
        _ if line.has(&["--dry-run"]) => return None,
        ["upgrade" | "install", rest @ ..] => name_and_chart(rest, folder, files)?,
        ["template", rest @ ..] if is_applied => name_and_chart(rest, folder, files)?,
        ["test" | "secrets", ..] => return Some(Action::Opaque),
        _ => return None,
    };

    let mut options = options(release, line, folder, files);
    let unknown_arguments = rest.iter().filter(|word| word.starts_with('$'));
    options
        .unknown
        .extend(unknown_arguments.map(|word| UnknownPart::Arguments((*word).into())));

    let path = folder.resolve(written);
    let mut chart = None;
    if written.contains('$') && !written.contains("://") && files.is_folder(&path) {
        options
            .unknown
            .push(UnknownPart::Chart(written.into(), path));
    } else if files.is_file(&path.join(CHART_FILE)) {
        chart = Some(path);
    }

    Some(Action::Release {
        chart,
        options,
        wait: wait(line),
        is_only_templated: is_applied,
    })
}

/// The release, the chart, and the other arguments. A variable that holds flags may stand anywhere
/// among them, so a chart that is in the repository shows which is which.
fn name_and_chart<'w>(
    arguments: &[&'w str],
    folder: &WorkingFolder,
    files: &Files,
) -> Option<(&'w str, &'w str, Vec<&'w str>)> {
    let is_chart =
        |word: &&str| !word.contains('$') && files.is_file(&folder.join(word).join(CHART_FILE));
    let position = arguments.iter().rposition(is_chart).unwrap_or(1);

    let mut rest = arguments.to_vec();
    let chart = *arguments.get(position)?;
    rest.remove(position);
    let release = position
        .checked_sub(1)
        .map_or("", |before| rest.remove(before));
    Some((release, chart, rest))
}

fn wait(line: &CommandLine) -> Option<Wait> {
    if !line.has(&["--wait", "--atomic", "--rollback-on-failure"]) {
        return None;
    }

    let is_helm_4 = line.has(&["--rollback-on-failure"])
        || line.values(&["--wait"]).any(|value| value == "watcher");
    let is_legacy = line.values(&["--wait"]).any(|value| value == "legacy");
    Some(Wait {
        kind: if is_legacy {
            WaitKind::HelmLegacy
        } else if is_helm_4 {
            WaitKind::Rollout
        } else {
            WaitKind::Helm
        },
        workloads: Vec::new(),
        is_for_all: true,
        timeout: line.timeout(Some(DEFAULT_TIMEOUT)),
    })
}

fn options(
    release: &str,
    line: &CommandLine,
    folder: &WorkingFolder,
    files: &Files,
) -> ReleaseOptions {
    let mut set = Vec::new();
    for flag in ["--set-json", "--set", "--set-string", "--set-literal"] {
        let assignments = line
            .values(&[flag])
            .filter(|assignment| assignment.contains('='))
            .map(String::from)
            .collect::<Vec<_>>();
        set.extend(
            assignments
                .into_iter()
                .filter(|assignment| flag != "--set-json" || !assignment.contains('$'))
                .map(|assignment| (flag, assignment)),
        );
    }
    for (name, _) in line
        .values(&["--set-file"])
        .filter_map(|assignment| assignment.split_once('='))
    {
        set.push(("--set-string", format!("{name}=<file>")));
    }

    let mut options = ReleaseOptions {
        name: Some(release.to_owned()).filter(|name| !name.is_empty() && !name.contains('$')),
        values: Vec::new(),
        set,
        unknown: Vec::new(),
    };
    for written in line
        .values(&["-f", "--values"])
        .flat_map(|list| list.split(','))
    {
        let pattern = folder.pattern(written);
        let found = pattern.and_then(|pattern| files.matching(&pattern).ok());

        match found.filter(|found| !found.is_empty()) {
            Some(found) => options.values.push(found),
            None => options.unknown.push(UnknownPart::Values(written.into())),
        }
    }
    options
}
