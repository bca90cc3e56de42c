//! The rollouts and quotas to show, and the cells of their tables.

use crate::check::{CheckResult, QuotaReport, RolloutReport, Sizing, Story, StoryStep, sizings};
use crate::phrase::{count, list, time_range};
use crate::quantity::Quantity;

/// A long rollout shows this many steps at its start and at its end.
const FIRST_STEPS: usize = 5;
const LAST_STEPS: usize = 3;

pub(super) const QUOTA_TITLES: [&str; 6] = ["rollout", "hard", "at rest", "to finish", "peak", ""];

pub struct SimulationView<'r> {
    pub(super) result: &'r CheckResult,
    pub(super) rollouts: Vec<(&'r RolloutReport, &'r Story)>,
    pub(super) sizings: Vec<Sizing<'r>>,
}

impl<'r> SimulationView<'r> {
    /// A rollout that is not shown still counts in what all need at once.
    pub fn new(result: &'r CheckResult, is_shown: impl Fn(&RolloutReport) -> bool) -> Self {
        let shown = result.rollouts.iter().filter(|rollout| is_shown(rollout));

        let mut sizings = sizings(&result.rollouts);
        sizings.retain_mut(|sizing| {
            sizing.each.retain(|(rollout, _)| is_shown(rollout));
            !sizing.each.is_empty()
        });

        Self {
            result,
            rollouts: shown
                .filter_map(|rollout| Some((rollout, rollout.story.as_ref()?)))
                .collect(),
            sizings,
        }
    }

    /// What the columns mean, and what is not shown.
    pub(super) fn legend(&self) -> Vec<String> {
        let mut lines = Vec::new();

        if self
            .rollouts
            .iter()
            .any(|(_, story)| !story.steps.is_empty())
        {
            lines.push(
                "A step has the old and new pods on nodes, the new pods that wait for room, \
                 and the pods that are serving."
                    .into(),
            );
        }
        if !self.sizings.is_empty() {
            lines.push(
                "\"Hard\" is what the quota allows today. \"To finish\" is the least with which the \
                 rollout finishes, with autoscalers at their maximum and Jobs running. \"Peak\" is \
                 what it uses with its whole surge."
                    .into(),
            );
        }

        let unchanged = self
            .result
            .rollouts
            .iter()
            .filter(|rollout| rollout.is_unchanged)
            .count()
            - self
                .rollouts
                .iter()
                .filter(|(rollout, _)| rollout.is_unchanged)
                .count();
        if unchanged > 0 {
            lines.push(format!(
                "This change leaves {} alone; --workload NAME shows one.",
                count(unchanged, "workload")
            ));
        }
        lines
    }

    pub(super) fn rollout_heading(&self, rollout: &RolloutReport) -> String {
        format!("{}{}", rollout.object, self.in_target(&rollout.target))
    }

    pub(super) fn sizing_heading(&self, sizing: &Sizing) -> String {
        let quota = &sizing.all_at_once;
        format!(
            "Quota {}/{}{}, {}",
            sizing.namespace,
            quota.name,
            self.in_target(sizing.target),
            quota.resource
        )
    }

    fn in_target(&self, target: &str) -> String {
        if self.result.targets.len() > 1 {
            format!(" in {target}")
        } else {
            String::new()
        }
    }
}

/// Its size and strategy, and how long it takes.
pub(super) fn facts(rollout: &RolloutReport, story: &Story) -> Vec<String> {
    let mut size = count(rollout.replicas, "replica");
    if !story.steps.is_empty() {
        size += &format!("; {}", story.strategy);
    }

    let Some(took) = rollout.time.as_ref().filter(|took| took.worst_seconds > 0) else {
        return vec![size];
    };

    let mut duration = format!(
        "takes {}",
        time_range(took.least_seconds, took.worst_seconds)
    );
    if !took.left_out.is_empty() {
        duration += &format!(", plus {}", list(&took.left_out));
    }
    vec![size, duration]
}

pub(super) enum StepRow<'s> {
    Step(&'s StoryStep),
    /// It stands for steps that are not shown, and says how many.
    Folded(String),
}

pub(super) fn step_rows(story: &Story) -> Vec<StepRow<'_>> {
    let total = story.steps.len();
    let mut rows = Vec::new();
    let mut next_number = 0;

    for (position, step) in story.steps.iter().enumerate() {
        // Folding a single step would save nothing.
        let is_in_the_middle = position >= FIRST_STEPS && position + LAST_STEPS < total;
        if is_in_the_middle && total > FIRST_STEPS + LAST_STEPS + 1 {
            continue;
        }

        if step.pods.number > next_number {
            rows.push(StepRow::Folded(count(
                step.pods.number - next_number,
                "more step",
            )));
        }
        rows.push(StepRow::Step(step));
        next_number = step.pods.number + 1;
    }

    rows
}

/// The step's name, and its old, new, waiting and serving pods.
pub(super) fn count_cells(StoryStep { pods, .. }: &StoryStep) -> Vec<String> {
    let name = if pods.number == 0 {
        "rest".into()
    } else {
        pods.number.to_string()
    };
    let counts = [pods.old, pods.new, pods.waiting, pods.serving].map(|count| count.to_string());

    [name].into_iter().chain(counts).collect()
}

pub(super) fn amounts_cell(step: &StoryStep) -> String {
    step.gauge
        .map(|gauge| Quantity::rounded_alike(&[gauge.wanted, gauge.limit]).join(" of "))
        .unwrap_or_default()
}

pub(super) fn added_nodes_cell(step: &StoryStep) -> String {
    match step.pods.nodes_added {
        0 => String::new(),
        nodes => format!("+{}", count(nodes, "node")),
    }
}

pub(super) struct QuotaLine<'s> {
    pub name: &'s str,
    figures: &'s QuotaReport,
}

/// One line for each rollout, and one for all of them.
pub(super) fn quota_lines<'s>(sizing: &'s Sizing) -> Vec<QuotaLine<'s>> {
    let each = sizing.each.iter().map(|&(rollout, figures)| QuotaLine {
        name: &rollout.object.name,
        figures,
    });

    each.chain([QuotaLine {
        name: "all at once",
        figures: &sizing.all_at_once,
    }])
    .collect()
}

impl QuotaLine<'_> {
    pub fn is_too_small(&self) -> bool {
        self.figures
            .required
            .is_some_and(|required| required > self.figures.hard)
    }

    /// There is one for each of `QUOTA_TITLES`.
    pub fn cells(&self) -> Vec<String> {
        let QuotaReport {
            steady,
            peak,
            hard,
            required,
            ..
        } = self.figures;
        let remark = if self.is_too_small() {
            "too small"
        } else if required.is_some() && peak > hard {
            "slow"
        } else {
            ""
        };

        let mut figures = Quantity::in_one_unit([*hard, *steady, required.unwrap_or(*peak), *peak]);
        if required.is_none() {
            figures[2] = "-".into();
        }
        [self.name.into()]
            .into_iter()
            .chain(figures)
            .chain([remark.into()])
            .collect()
    }
}
