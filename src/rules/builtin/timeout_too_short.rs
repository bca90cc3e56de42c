use std::time::Duration;

use crate::applier::DeployTool;
use crate::config::TargetSettings;
use crate::finding::Findings;
use crate::model::Meta;
use crate::phrase::{count, list, time};
use crate::render::terraform::ApplyWait;
use crate::rules::context::NamespaceContext;
use crate::sim::{RolloutDuration, Uncounted, next_whole_minute};
use crate::targets::Watch;
use crate::yaml::Excerpt;

/// How long something waits for a rollout.
struct Timeout<'a> {
    limit: Duration,
    /// The pipeline's command, if the limit comes from one.
    watch: Option<&'a Watch<'a>>,
}

/// The release works and the pipeline goes red, or rolls it back.
pub(super) fn check<'a>(context: &NamespaceContext<'a>, findings: &mut Findings<'a>) {
    for (rollout, duration) in context.durations() {
        let meta = rollout.workload.meta;
        let total = duration.total();
        if context.target.settings.timeout.is_none() {
            check_applier(meta, duration, findings);
        }

        let Some(Timeout { limit, watch }) =
            timeout_of(meta, context).filter(|timeout| timeout.limit < total.worst)
        else {
            continue;
        };

        let least = time(total.least);
        let worst = time(total.worst);
        let claim = if limit < total.least {
            format!("takes at least {least}")
        } else {
            format!("may take {worst}")
        };
        let finding = findings.warning(
            meta,
            format!(
                "{meta} {claim} to roll, and the pipeline waits {}",
                time(limit)
            ),
        );

        if let Some(watch) = watch {
            finding.at_part(
                watch.pipeline.document.root(),
                watch.step.span.clone(),
                format!("this gives up after {}", time(limit)),
            );
        }
        finding
            .at(
                meta.at(),
                if least == worst {
                    format!("this takes {worst}")
                } else {
                    format!("this takes from {least} to {worst}")
                },
            )
            .note(format!("At worst: {} = {worst}.", sum(duration)))
            .note_if_any(left_out(duration, context.target.settings))
            .note("The rollout carries on after the pipeline has given up.")
            .help(format!(
                "wait at least {}",
                time(next_whole_minute(total.worst))
            ));
    }
}

/// A deployer's timeout holds for every workload that it has, so only the least time is held against it.
fn check_applier<'a>(meta: &'a Meta<'a>, duration: &RolloutDuration, findings: &mut Findings<'a>) {
    let total = duration.total();
    let Some(applier) = meta.applier.filter(|applier| applier.waits) else {
        return;
    };
    let Some(timeout) = applier
        .timeout
        .as_ref()
        .filter(|timeout| timeout.limit < total.least)
    else {
        return;
    };

    let (least, limit) = (time(total.least), time(timeout.limit));
    let consequence = match applier.tool {
        DeployTool::Flux => {
            "The rollout carries on, but Flux reports a failure, and holds back what depends on it."
        }
        _ => {
            "The upgrade then counts as failed, and is rolled back if the release is set up to do that."
        }
    };
    findings
        .warning(
            meta,
            format!(
                "{meta} takes at least {least} to roll, and {} waits {limit}",
                applier.name
            ),
        )
        .also(
            timeout.at.as_ref().map(Excerpt::value),
            format!("this gives up after {limit}"),
        )
        .at(meta.at(), format!("this takes at least {least}"))
        .note(format!(
            "At worst: {} = {}.",
            sum(duration),
            time(total.worst)
        ))
        .note(consequence)
        .help(format!(
            "set the `timeout` of {} to at least {}",
            applier.name,
            time(next_whole_minute(total.worst))
        ));
}

/// What the user states wins over what a pipeline or a plan says.
fn timeout_of<'a>(meta: &Meta, context: &NamespaceContext<'a>) -> Option<Timeout<'a>> {
    if let Some(limit) = context.target.settings.timeout {
        return Some(Timeout { limit, watch: None });
    }

    let of_watches = context
        .watches
        .iter()
        .filter(|watch| watch.covers(meta))
        .filter_map(|watch| {
            Some(Timeout {
                limit: watch.wait.timeout?,
                watch: Some(watch),
            })
        });
    if let Some(shortest) = of_watches.min_by_key(|timeout| timeout.limit) {
        return Some(shortest);
    }

    match ApplyWait::of(meta)? {
        ApplyWait::Waits { timeout } => Some(Timeout {
            limit: timeout?,
            watch: None,
        }),
        ApplyWait::DoesNotWait { .. } => None,
    }
}

fn sum(duration: &RolloutDuration) -> String {
    let waits = duration.waits;
    let mut parts = Vec::new();

    for (times, each, purpose) in [
        (waits.waves, duration.readiness.worst, "to get Ready"),
        (waits.waves, duration.min_ready, "of minReadySeconds"),
        (
            waits.terminations,
            duration.termination.worst,
            "for an old pod to stop",
        ),
        (
            waits.refusals,
            duration.back_off,
            "of back-off after the quota's refusal",
        ),
        (
            duration.crowded_waits,
            duration.termination.worst + duration.back_off,
            "for stopping pods to leave the quota",
        ),
    ] {
        if times > 0 && !each.is_zero() {
            parts.push(format!("{times} x {} {purpose}", time(each)));
        }
    }

    if !waits.scale_up_time.is_zero() {
        parts.push(format!(
            "{} for {}",
            time(waits.scale_up_time),
            count(waits.scale_ups, "node scale-up")
        ));
    }
    if !duration.pauses.is_zero() {
        parts.push(format!("{} of pauses", time(duration.pauses)));
    }
    parts.join(" + ")
}

fn left_out(duration: &RolloutDuration, settings: &TargetSettings) -> Option<String> {
    let can_be_stated = duration
        .uncounted(settings)
        .into_iter()
        .filter(|part| matches!(part, Uncounted::ImagePulls | Uncounted::StartUp));
    let names = list(can_be_stated.map(Uncounted::name));

    if names.is_empty() {
        None
    } else {
        Some(format!(
            "That leaves out {names}, which you can state in rolllint.yaml."
        ))
    }
}
