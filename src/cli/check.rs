//! `rolllint check`.

use std::path::{Path, PathBuf};

use super::arguments::{Arguments, CheckArguments};
use super::output::{Exit, Fatal, print, tell, terminal_width};
use super::{fix, open};
use crate::check::{Baseline, CheckResult};
use crate::config::Parsed;
use crate::files::Files;
use crate::fix::FixPlan;
use crate::paths;
use crate::paths::PathSet;
use crate::phrase::count;
use crate::problem::Problem;
use crate::report::{Colour, Listing, Report, ReportFormat, text};
use crate::rules::RuleSet;
use crate::targets::RunningRevision;
use crate::workspace::{Pass, Unconfigured, Workspace, read_own_file};

const DEFAULT_BASELINE: &str = "rolllint-baseline.yaml";

pub(super) fn run(command: &CheckArguments, arguments: &Arguments) -> Result<Exit, Fatal> {
    let files = Files::default();
    let workspace = open_workspace(command, arguments, &files)?;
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
        update_baseline(&baseline_path(command, &workspace), &result, &files)?;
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

pub(super) fn exit_for(
    Report {
        result,
        fail_on,
        fails_on_gaps,
        ..
    }: &Report,
) -> Exit {
    if !result.problems.is_empty() {
        Exit::Trouble
    } else if result
        .findings
        .iter()
        .any(|finding| fail_on.fails(finding.severity))
        || (*fails_on_gaps && !result.gaps.is_empty())
    {
        Exit::Findings
    } else {
        Exit::Passed
    }
}

fn open_workspace(
    command: &CheckArguments,
    arguments: &Arguments,
    files: &Files,
) -> Result<Workspace, Fatal> {
    let given = command.inputs.paths_or_here();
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

    select_rules(command, &mut workspace.lint.rules)?;
    if !command.remedies.is_empty() {
        workspace.lint.remedies.clone_from(&command.remedies);
    }

    if command.baseline.is_some() || workspace.config.baseline.is_some() || command.update_baseline
    {
        let path = baseline_path(command, &workspace);
        workspace.lint.baseline = read_baseline(&path, command, files)?;
        workspace.config.baseline = Some(path);
    }
    Ok(workspace)
}

fn select_rules(command: &CheckArguments, rules: &mut RuleSet) -> Result<(), Fatal> {
    for id in command.select.iter().chain(&command.ignore) {
        rules.check_id(id).map_err(Fatal::Usage)?;
    }

    // A rule that is asked for by name runs even if the settings turn it off.
    if !command.select.is_empty() {
        rules.ignore.retain(|id| !command.select.contains(id));
        rules.select.clone_from(&command.select);
    }
    rules.ignore.extend_from_slice(&command.ignore);
    Ok(())
}

fn baseline_path(command: &CheckArguments, workspace: &Workspace) -> PathBuf {
    let named = command
        .baseline
        .as_ref()
        .or(workspace.config.baseline.as_ref());
    named
        .cloned()
        .unwrap_or_else(|| paths::join(&workspace.lint.config_folder, DEFAULT_BASELINE))
}

fn read_baseline(
    path: &Path,
    command: &CheckArguments,
    files: &Files,
) -> Result<Option<Baseline>, Problem> {
    if command.update_baseline {
        // One that is about to be replaced is read too, so that a mistyped name cannot destroy some
        // other file.
        if files.size(path).is_some_and(|size| size > 0) {
            read_own_file(path, files, Baseline::read)?;
        }
        return Ok(None);
    }

    if !files.exists(path) {
        return Err(Problem::new(
            path,
            "no such baseline; --update-baseline writes it",
        ));
    }
    read_own_file(path, files, Baseline::read).map(Some)
}

fn update_baseline(path: &Path, result: &CheckResult, files: &Files) -> Result<(), Problem> {
    let baseline = Baseline::text(result).map_err(|error| Problem::new(path, error.to_string()))?;
    save(path, &baseline, files)?;

    tell(&format!(
        "Wrote {} to {}.\n",
        count(result.findings.len(), "finding"),
        text::path(path)
    ));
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
