//! Steps and quota tables as ASCII, within 80 columns.

use textwrap::{Options, WordSplitter};

use super::view::{self, QUOTA_TITLES, SimulationView, StepRow};
use crate::check::{Gauge, RolloutReport, Sizing, Story, StoryStep};
use crate::quantity::{Millis, Quantity};
use crate::report::columns::Columns;
use crate::report::gaps::{self, Listing};
use crate::report::human;
use crate::report::style::{Colour, Style};
use crate::report::text::{self, plain};
use crate::sim::Verdict;

const WIDTH: usize = 80;
const BAR_WIDTH: usize = 16;
const NAME_WIDTH: usize = 24;

const BAR_LEGEND: &str = "In a bar, # is in use, + is asked for, . is free, and | is the limit.";

/// This leaves room after a heading for the longest verdict.
const HEADING_WIDTH: usize = WIDTH - ": completes".len();

pub(super) fn render(view: &SimulationView, colour: Colour) -> String {
    let mut out = String::new();

    for (rollout, story) in &view.rollouts {
        out += &text::lines(rollout_lines(view, rollout, story, colour));
        out += "\n";
    }
    for sizing in &view.sizings {
        out += &text::lines(sizing_lines(view, sizing, colour));
        out += "\n";
    }
    for problem in &view.result.problems {
        out += &human::problem(problem, colour, WIDTH);
    }

    if view.result.rollouts.is_empty() && out.is_empty() {
        out += "Nothing here rolls.\n";
    }

    let mut closing = view.legend();
    if view
        .rollouts
        .iter()
        .flat_map(|(_, story)| &story.steps)
        .any(|step| step.gauge.is_some())
    {
        closing.insert(1, BAR_LEGEND.into());
    }
    closing.extend(gaps::lines(&view.result.gaps, Listing::Brief));
    out += &text::fitted(closing, WIDTH);

    format!("{}\n", out.trim_end())
}

fn rollout_lines(
    view: &SimulationView,
    rollout: &RolloutReport,
    story: &Story,
    colour: Colour,
) -> Vec<String> {
    let style = match rollout.verdict {
        Verdict::Completes => Style::Good,
        Verdict::Stuck | Verdict::Rejected => Style::Bad,
        Verdict::Slow | Verdict::Unknown | Verdict::AtRisk => Style::Doubtful,
    };
    let heading = colour.paint(
        Style::Heading,
        &clipped(&view.rollout_heading(rollout), HEADING_WIDTH),
    );

    let mut lines = vec![format!(
        "{heading}: {}",
        colour.paint(style, rollout.verdict.name())
    )];
    lines.extend(
        view::facts(rollout, story)
            .iter()
            .map(|fact| wrapped(fact, "  ")),
    );

    if !story.steps.is_empty() {
        lines.push(String::new());
        lines.extend(step_table(story, colour));
    }
    if let Some(cause) = &story.cause {
        lines.push(String::new());
        lines.push(wrapped(cause, "  > "));
    }
    lines
}

fn step_table(story: &Story, colour: Colour) -> Vec<String> {
    let rows = view::step_rows(story);
    let scale = story
        .steps
        .iter()
        .filter_map(|step| step.gauge)
        .map(|gauge| gauge.wanted.max(gauge.limit).millis())
        .max()
        .unwrap_or(1);

    let titles = ["step", "old", "new", "wait", "serving"].map(String::from);
    let mut columns = Columns::new(0..titles.len());
    columns.make_room_for(&titles);
    for row in &rows {
        if let StepRow::Step(step) = row {
            columns.make_room_for(&step_cells(step, scale));
        }
    }

    let mut lines = vec![clipped(
        format!("{}  {}", columns.line(&titles), story.watched).trim_end(),
        WIDTH,
    )];
    for row in rows {
        let line = |step| clipped(&columns.line(&step_cells(step, scale)), WIDTH);
        lines.push(match row {
            StepRow::Folded(steps) => format!("   ...  {steps}"),
            StepRow::Step(step) if step.is_blocked => colour.paint(Style::BadRow, &line(step)),
            StepRow::Step(step) => line(step),
        });
    }
    lines
}

fn step_cells(step: &StoryStep, scale: Millis) -> Vec<String> {
    let mut cells = view::count_cells(step);

    cells.push(
        step.gauge
            .map(|gauge| bar(&gauge, scale))
            .unwrap_or_default(),
    );
    cells.push(view::amounts_cell(step));
    cells.push(if step.is_blocked {
        "<- blocked".into()
    } else {
        view::added_nodes_cell(step)
    });
    cells
}

/// `scale` is the amount that fills the bar.
fn bar(gauge: &Gauge, scale: Millis) -> String {
    let length = |amount: Quantity| {
        let rounded = amount
            .millis()
            .max(0)
            .saturating_mul(BAR_WIDTH as Millis)
            .saturating_add(scale / 2)
            / scale.max(1);
        rounded.min(BAR_WIDTH as Millis) as usize
    };

    let mut bar = "#".repeat(length(gauge.used));
    for (mark, end) in [
        ("+", length(gauge.wanted)),
        (".", length(gauge.limit)),
        (" ", BAR_WIDTH),
    ] {
        bar += &mark.repeat(end.saturating_sub(bar.len()));
    }
    bar.insert(length(gauge.limit), '|');
    bar
}

fn sizing_lines(view: &SimulationView, sizing: &Sizing, colour: Colour) -> Vec<String> {
    let titles = QUOTA_TITLES.map(String::from);
    let mut columns = Columns::new(1..5);
    columns.make_room_for(&titles);

    let mut rows = Vec::new();
    for line in view::quota_lines(sizing) {
        // GitHub's runner takes `::` at the start of a line for a command.
        let mut cells = line.cells();
        cells[0] = clipped(line.name.trim_start_matches([':', ' ']), NAME_WIDTH);
        columns.make_room_for(&cells);
        rows.push((line, cells));
    }

    let mut lines = vec![
        colour.paint(
            Style::Heading,
            &clipped(&view.sizing_heading(sizing), WIDTH),
        ),
        columns.line(&titles),
    ];
    for (line, cells) in rows {
        let text = clipped(&columns.line(&cells), WIDTH);
        lines.push(if line.is_too_small() {
            colour.paint(Style::BadRow, &text)
        } else {
            text
        });
    }
    lines
}

/// Later lines start with a mark of their own, so that nothing in a name can start one.
fn wrapped(text: &str, indent: &str) -> String {
    textwrap::fill(
        &plain(text),
        Options::new(WIDTH)
            .initial_indent(indent)
            .subsequent_indent("  > ")
            .word_splitter(WordSplitter::NoHyphenation),
    )
}

fn clipped(text: &str, width: usize) -> String {
    let text = plain(text);
    if text.chars().count() <= width {
        return text.into_owned();
    }

    text.chars().take(width - 1).chain(['~']).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bar_shows_use_demand_and_the_limit() {
        for (amounts, expected) in [
            ([4, 4, 16], "####............|"),
            ([10, 16, 12], "##########++|++++"),
            ([14, 14, 8], "########|######  "),
        ] {
            let [used, wanted, limit] = amounts.map(Quantity::whole);
            assert_eq!(
                bar(
                    &Gauge {
                        used,
                        wanted,
                        limit
                    },
                    16_000
                ),
                expected
            );
        }
    }
}
