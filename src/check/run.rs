//! Checks everything that was loaded.

use rayon::prelude::*;

use super::changed;
use super::only_new;
use super::options::{CheckOptions, Question};
use super::reported::Reported;
use super::result::CheckResult;
use super::rollouts::Detail;
use super::sieve::Sieve;
use super::suppress::{SuppressionUsage, Suppressions};
use super::target::TargetCheck;
use crate::progress::Progress;
use crate::rules::{Repository, UNUSED_SUPPRESSION};
use crate::targets::{LoadedInput, Location};

pub fn run(input: &LoadedInput, options: CheckOptions) -> CheckResult {
    let repository = Repository {
        pipelines: input.pipelines(),
        targets: &input.targets,
        files: options.files,
    };
    let names: Vec<_> = input
        .targets
        .iter()
        .map(|target| target.name.as_str())
        .collect();
    let with_sums: Vec<_> = names
        .iter()
        .copied()
        .chain(input.sums.iter().map(|sum| sum.name.as_str()))
        .collect();
    let sieve = Sieve {
        settings: options.settings,
        targets: &with_sums,
    };

    let progress = match options.question {
        // An upgrade shows its own.
        Question::Upgrade(_) => Progress::default(),
        _ => Progress::start("Playing targets", input.targets.len()),
    };
    let mut parts: Vec<_> = input
        .targets
        .par_iter()
        .with_max_len(1)
        .map(|target| {
            let mut check = TargetCheck::new(target, repository, &sieve, options);
            check.is_summand = input.sums.iter().any(|sum| sum.has_summand(&target.name));
            let part = check.run();
            progress.advance();
            part
        })
        .collect();
    drop(progress);
    let is_about_rollouts = matches!(options.question, Question::Rollouts);
    if is_about_rollouts {
        parts.push(check_pipelines(repository, options));
    }

    let mut result = CheckResult {
        targets: names.iter().map(ToString::to_string).collect(),
        settings_file: options.settings.file.clone(),
        gaps: input.omissions.gaps.clone(),
        skipped: input.omissions.skipped.clone(),
        remarks: input.omissions.remarks.clone(),
        problems: input.omissions.problems.clone(),
        ..CheckResult::default()
    };
    let mut usage = SuppressionUsage::default();
    for (part, used) in parts {
        result.absorb(part);
        usage.absorb(used);
    }

    let known = std::mem::take(&mut result.raised);
    let sums = match options.question {
        Question::Rollouts | Question::Size => input.sums.as_slice(),
        Question::Upgrade(_) => &[],
    };
    for sum in sums {
        let mut check = TargetCheck::new(sum, repository, &sieve, options);
        check.known = Some(&known);

        let (part, used) = check.run();
        result.absorb_sum(part);
        usage.absorb(used);
    }

    if is_about_rollouts && options.settings.rules.is_enabled(UNUSED_SUPPRESSION) {
        for finding in usage.unused(options) {
            sieve.add_unless_known(finding, &mut result);
        }
    }

    result.tidy();
    if let Some(earlier) = &input.earlier {
        let options = CheckOptions {
            detail: Detail::Verdicts,
            changed: None,
            ..options
        };
        only_new::leave_out_old(
            &mut result,
            &run(&earlier.input, options),
            earlier,
            &input.targets,
        );
    }
    result
}

fn check_pipelines(
    repository: Repository,
    options: CheckOptions,
) -> (CheckResult, SuppressionUsage) {
    let rules = &options.settings.rules;
    let sieve = Sieve {
        settings: options.settings,
        targets: &[],
    };
    let mut suppressions = Suppressions::in_pipelines(repository.pipelines);
    let mut result = CheckResult::default();

    for finding in rules
        .check_repository(&repository)
        .iter()
        .filter(|finding| rules.is_enabled(finding.rule))
    {
        let mut reported = Reported::new(finding, "", Location::of);
        reported.is_involved = options
            .changed
            .is_none_or(|changed| changed::has_marked_file(changed, &reported));
        sieve.add_unless_suppressed(finding, reported, &mut suppressions, None, &mut result);
    }

    (result, suppressions.into_usage())
}
