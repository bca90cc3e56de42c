//! `rolllint check`.

use std::path::{Path, PathBuf};

use super::arguments::{Arguments, CheckArguments};
use super::output::{Exit, Fatal, print, terminal_width};
use super::{baseline, fix, open};
use crate::check::{CheckResult, Detail, Observations};
use crate::config::Parsed;
use crate::files::Files;
use crate::fix::FixPlan;
use crate::paths::PathSet;
use crate::problem::Problem;
use crate::report::{Colour, Listing, Report, ReportFormat};
use crate::rules::RuleSet;
use crate::targets::RunningRevision;
use crate::workspace::{Pass, Unconfigured, Workspace};

pub(super) fn run(command: &CheckArguments, arguments: &Arguments) -> Result<Exit, Fatal> {
    let files = Files::default();
    let workspace = open_workspace(command.inputs.paths_or_here(), command, arguments, &files)?;
    let changed = if command.changed {
        Some(PathSet::from_iter(&command.inputs.paths))
    } else {
        None
    };
    let changed = changed.as_ref();

    if let Some(output) = &command.output
        && workspace.reads(output, &files)
    {
        return Err(
            Problem::new(output, "is one of the inputs; give --output another file").into(),
        );
    }

    let mut detail = command.format.detail();
    if command.output.is_some() {
        detail = detail.max(ReportFormat::Human.detail());
    }
    let pass = Pass {
        changed,
        ..Pass::last(&files, detail)
    };

    #[cfg(feature = "test-tools")]
    if command.print_manifests {
        print(&format!("{}\n", manifests_of(&workspace.load(pass))))?;
        return Ok(Exit::Passed);
    }

    let mut plan = FixPlan::default();
    if command.fix || command.diff {
        plan = workspace.plan_fixes(pass, command.allowed_fixes());
    }
    if command.diff {
        let mut result = workspace.check(pass);
        plan.mark_refused(&mut result);
        return fix::show_diff(&plan, &result, command.allowed_fixes(), &files);
    }
    let mut unwritten = fix::write(&plan, &files);

    let mut result = workspace.check(pass);
    result.findings.retain(|finding| finding.is_involved);
    if command.fix {
        plan.mark_refused(&mut result);
        unwritten.extend(fix::unwritable(&result, command.allowed_fixes()));
    }
    result.problems.extend(unwritten);

    if command.update_baseline && result.problems.is_empty() {
        let updater = baseline::Updater {
            command,
            arguments,
            files: &files,
            observe: &|paths| observe(paths, command, arguments, &files),
        };
        updater.write(workspace, result)?;
        return Ok(Exit::Passed);
    }

    let report = Report {
        result: &result,
        rules: &workspace.lint.rules,
        fail_on: command
            .fail_on
            .or(workspace.config.fail_on)
            .unwrap_or_default(),
        fails_on_gaps: command.fail_on_gaps || workspace.config.fail_on_gaps,
        colour: Colour::Off,
        listing: if command.verbose {
            Listing::Full
        } else {
            Listing::Brief
        },
        width: terminal_width(),
        files: &files,
        repository: files.repository_of(&workspace.lint.paths[0]),
    };
    let exit = exit_for(&report);
    deliver(report, command, arguments.colour())?;
    Ok(exit)
}

pub(super) fn exit_for(report: &Report) -> Exit {
    if !report.result.problems.is_empty() {
        Exit::Trouble
    } else if report.has_failures() {
        Exit::Findings
    } else {
        Exit::Passed
    }
}

fn open_workspace(
    given: Vec<PathBuf>,
    command: &CheckArguments,
    arguments: &Arguments,
    files: &Files,
) -> Result<Workspace, Fatal> {
    let (paths, unconfigured) = if command.changed {
        (open::here(), Unconfigured::IsPassedOver)
    } else {
        (given.clone(), Unconfigured::Counts)
    };

    let mut inputs = command.inputs.to_inputs(paths)?;
    inputs.flags.headroom = command.headroom.map(Parsed);
    if command.from_head {
        inputs.default_running = Some(RunningRevision::Head);
    }
    let mut workspace = arguments.open(&given, unconfigured, inputs, files)?;

    if command.only_new && !workspace.has_running_revision() {
        return Err(Fatal::Usage(
            "--only-new needs the running revision; give it with --from-ref REF or --from PATH"
                .into(),
        ));
    }
    workspace.reports_only_new =
        (command.only_new || workspace.config.only_new) && !command.update_baseline;

    select_rules(command, &mut workspace.lint.rules)?;
    if !command.remedies.is_empty() {
        workspace.lint.remedies.clone_from(&command.remedies);
    }

    if command.baseline.is_some() || workspace.config.baseline.is_some() || command.update_baseline
    {
        let path = baseline::path(command, &workspace);
        if command.update_baseline {
            // A file that cannot be updated is refused before any work is done or any fix is made.
            baseline::read_for_update(&path, files)?;
            workspace.lint.lists_objects = true;
        } else {
            workspace.lint.baseline = Some(baseline::read(&path, files)?);
        }
        workspace.config.baseline = Some(path);
    }
    Ok(workspace)
}

/// Repeats the run on other paths, unless some of those cannot be checked.
fn observe(
    paths: &[PathBuf],
    command: &CheckArguments,
    arguments: &Arguments,
    files: &Files,
) -> Option<Observations> {
    // What --from names is the running revision of only the paths that were given with it.
    if command.inputs.from.is_some() {
        return None;
    }

    let workspace = open_workspace(paths.to_vec(), command, arguments, files).ok()?;
    let result = workspace.check(Pass::last(files, Detail::Verdicts));
    if !result.problems.is_empty() {
        return None;
    }
    Some(Observations::new(result, workspace.lint))
}

fn select_rules(command: &CheckArguments, rules: &mut RuleSet) -> Result<(), Fatal> {
    for id in command.select.iter().chain(&command.ignore) {
        rules
            .check_id(id)
            .map_err(|error| Fatal::Usage(error.to_string()))?;
    }

    // A rule that is asked for by name runs even if the settings turn it off.
    if !command.select.is_empty() {
        rules.ignore.retain(|id| !command.select.contains(id));
        rules.select.clone_from(&command.select);
    }
    rules.ignore.extend_from_slice(&command.ignore);
    Ok(())
}

fn deliver(report: Report, command: &CheckArguments, colour: Colour) -> Result<(), Fatal> {
    let mut printed_format = command.format;
    let mut saved = Ok(());
    if let Some(path) = &command.output {
        saved = save(path, &command.format.render(&report), report.files);
        printed_format = ReportFormat::Human;
    }

    // A hook stays silent for a commit that touches no manifest.
    let CheckResult {
        findings,
        gaps,
        problems,
        targets,
        ..
    } = report.result;
    let has_nothing_to_say = command.changed
        && findings.is_empty()
        && gaps.is_empty()
        && problems.is_empty()
        && targets.is_empty();
    let is_for_people = matches!(printed_format, ReportFormat::Human | ReportFormat::Short);
    if !(has_nothing_to_say && is_for_people) {
        print(&printed_format.render(&Report { colour, ..report }))?;
    }

    // The findings are shown even if the file could not be written.
    Ok(saved?)
}

fn save(path: &Path, text: &str, files: &Files) -> Result<(), Problem> {
    files
        .save(path, text)
        .map_err(|error| Problem::new(path, format!("cannot be written: {error}")))
}

#[cfg(feature = "test-tools")]
fn manifests_of(input: &crate::targets::LoadedInput) -> serde_json::Value {
    let mut all = Vec::new();
    for target in &input.targets {
        for header in target.files.iter().flat_map(|file| file.headers()) {
            all.push(serde_json::json!({
                "target": target.name,
                "applier": header.applier.map(|applier| applier.name.to_string()),
                "namespace": header.namespace,
                "object": header.yaml.to_json(),
            }));
        }
    }
    all.into()
}
