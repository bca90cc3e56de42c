//! For a job summary or a comment on a pull request.
//!
//! It opens with the verdict, the errors and the table of changes. All else is folded.

use std::cmp::Reverse;
use std::path::Path;

use super::content::Report;
use super::groups::{self, Group};
use super::remedies::{self, Offer};
use super::table::Table;
use super::text::{self, markdown, plain};
use super::{changes, omissions, summary, upgrade};
use crate::check::{Mark, Reported};
use crate::config::Severity;
use crate::phrase::count;
use crate::problem::Problem;

/// It ends every report, so that a workflow can find its earlier comment.
const MARKER: &str = "<!-- rolllint -->";

/// GitHub takes a comment of 65,536 characters. These bytes are for each part, and leave a workflow
/// room for words of its own.
const ERROR_BYTES: usize = 28_000;
const TABLE_BYTES: usize = 10_000;
const OTHER_FINDING_BYTES: usize = 14_000;
const SUMMARY_BYTES: usize = 8_000;

/// The first notes of an error have its sum, and the rest its consequences.
const NOTES_IN_SIGHT: usize = 2;

pub(super) fn render(report: &Report) -> String {
    let result = report.result;
    let mut groups = groups::groups(report);
    groups.sort_by_key(|group| Reverse(group.lead.severity));
    let (errors, others) =
        groups.split_at(groups.partition_point(|group| group.lead.severity == Severity::Error));

    let mut blocks = vec![verdict(report)];
    let problems = result.problems.iter().map(|one| problem(one, report));
    let errors = errors.iter().map(|one| error(one, report));
    blocks.extend(within(
        ERROR_BYTES,
        problems.chain(errors).collect(),
        "more error",
    ));

    if !result.changes.is_empty() {
        blocks.push(format!("### {}\n", changes::HEADING));
    }
    let tables = changes::tables(report)
        .into_iter()
        .chain(result.upgrades.iter().map(upgrade::table));
    let tables = tables.map(|table| table.for_markdown());
    blocks.extend(within(TABLE_BYTES, tables.collect(), "more table"));

    if !others.is_empty() {
        let number: usize = others.iter().map(Group::size).sum();
        let told = others.iter().map(|one| other_finding(one, report));
        let mut told = within(OTHER_FINDING_BYTES, told.collect(), "more finding");
        told.extend(groups::by_rule(report).as_ref().map(Table::for_markdown));

        let title = match number {
            1 => "1 warning or note".into(),
            _ => format!("{number} warnings and notes"),
        };
        blocks.push(folded(&title, &told));
    }

    let lines = summary::lines(report);
    let items = lines.iter().map(|line| text::markdown_item(line));
    let items = within(SUMMARY_BYTES, items.collect(), "more line").concat();
    blocks.push(folded("What was played, and what was not", &[items]));

    blocks.push(format!("{MARKER}\n"));
    blocks.join("\n")
}

fn verdict(report: &Report) -> String {
    let result = report.result;
    let outcome = if report.has_failures() || !result.problems.is_empty() {
        "failed"
    } else {
        "passed"
    };

    let mut line = format!("**rolllint {outcome}.** {}", summary::found(result));
    if result.upgrades.is_empty() {
        let coverage = &result.coverage;
        line += &format!(
            " It played {} against {} and {}.",
            count(coverage.rollouts(), "rollout"),
            summary::count_or_no(coverage.quotas(), "quota"),
            summary::count_or_no(coverage.nodes(), "node")
        );
    }
    if !result.gaps.is_empty() {
        line += &format!(" That leaves {}.", count(result.gaps.len(), "gap"));
    }
    line + "\n"
}

fn folded(title: &str, blocks: &[String]) -> String {
    format!(
        "<details><summary>{title}</summary>\n\n{}\n</details>\n",
        blocks.join("\n")
    )
}

/// Keeps the first blocks that fit, and says how many others there are.
fn within(bytes: usize, mut blocks: Vec<String>, noun: &str) -> Vec<String> {
    let mut used = 0;
    let fitting = blocks
        .iter()
        .take_while(|block| {
            used += block.len() + 1;
            used <= bytes
        })
        .count();

    let left_out = blocks.len() - fitting;
    if left_out > 0 {
        blocks.truncate(fitting);
        blocks.push(format!(
            "- A comment has no room for {}. The other formats have everything.\n",
            count(left_out, noun)
        ));
    }
    blocks
}

fn problem(problem: &Problem, report: &Report) -> String {
    format!(
        "### error: {} could not be checked\n\nWhy: {}\n",
        place(&problem.file, problem.line, report),
        markdown(&omissions::message(problem).replace('\n', "; "))
    )
}

fn heading(finding: &Reported) -> String {
    format!(
        "### {} `{}`: {}\n",
        finding.severity.name(),
        finding.id.rule,
        markdown(&finding.title)
    )
}

/// An error shows its place, its sum and its first remedy.
fn error(group: &Group, report: &Report) -> String {
    let finding = group.lead;
    let marks: Vec<_> = finding.marks.iter().map(|one| mark(one, report)).collect();
    let notes = report.notes(finding);
    let (sum, other_notes) = notes.split_at(notes.len().min(NOTES_IN_SIGHT));
    let offers = group.offers();

    let mut shown = vec![heading(finding)];
    shown.extend(marks.first().map(|mark| format!("{mark}.\n")));
    shown.extend(why(sum));
    shown.extend(first_remedy(finding, &offers, report));

    let mut rest = Vec::new();
    if marks.len() > 1 {
        rest.push(bullets(marks.into_iter().skip(1)));
    }
    rest.extend(why(other_notes));
    rest.extend(same_cause(group, report));
    rest.extend(other_remedies(&offers, report));
    if !rest.is_empty() {
        let title = match group.size() {
            1 => "Details".to_owned(),
            size => format!("Details of {size} findings with this cause"),
        };
        shown.push(folded(&title, &rest));
    }
    shown.join("\n")
}

fn other_finding(group: &Group, report: &Report) -> String {
    let finding = group.lead;
    let offers = group.offers();

    let mut blocks = vec![
        heading(finding),
        bullets(finding.marks.iter().map(|one| mark(one, report))),
    ];
    blocks.extend(why(&report.notes(finding)));
    blocks.extend(same_cause(group, report));
    blocks.extend(first_remedy(finding, &offers, report));
    blocks.extend(other_remedies(&offers, report));
    blocks.join("\n")
}

fn why(notes: &[String]) -> Option<String> {
    if notes.is_empty() {
        return None;
    }
    Some(format!("Why: {}\n", markdown(&notes.join(" "))))
}

fn same_cause(group: &Group, report: &Report) -> Option<String> {
    let place = |finding: &Reported| {
        finding
            .location()
            .map(|at| text::place(&report.path_in_repository(&at.file), at.line(), None))
            .unwrap_or_default()
    };

    let link = markdown(&group.link()?);
    let further = bullets(group.further(place).iter().map(|line| markdown(line)));
    Some(format!("{link}:\n\n{further}"))
}

fn first_remedy(finding: &Reported, offers: &[Offer], report: &Report) -> Option<String> {
    match offers.first() {
        Some(first) => Some(format!("**To fix:** {}", offer(first, "", report))),
        None => Some(format!(
            "**To fix:** {}.\n",
            markdown(finding.help.as_ref()?)
        )),
    }
}

fn other_remedies(offers: &[Offer], report: &Report) -> Option<String> {
    let others = offers.get(1..).filter(|others| !others.is_empty())?;
    let items: String = others
        .iter()
        .map(|one| format!("- {}", offer(one, "  ", report)))
        .collect();
    Some(format!("Any one of these fixes it too:\n\n{items}"))
}

/// `indent` keeps its lines of YAML in the item of a list.
fn offer(offer: &Offer, indent: &str, report: &Report) -> String {
    let places = offer
        .places
        .iter()
        .map(|one| remedies::place(one, |file| report.path_in_repository(file)));
    let parts: Vec<_> = [offer.sentence.clone()].into_iter().chain(places).collect();
    let mut out = format!("{}.\n", markdown(&parts.join(", ")));

    if offer.shows_lines {
        for place in offer.places.iter().filter(|place| !place.yaml.is_empty()) {
            // No line can close a fence that has more backticks than all of them together.
            let fence = "`".repeat(3 + place.yaml.matches('`').count());
            let lines = place
                .yaml
                .lines()
                .map(|line| format!("{indent}{}", text::harmless_line(&plain(line))));
            out += &format!(
                "\n{indent}{fence}yaml\n{}{indent}{fence}\n",
                text::lines(lines)
            );
        }
    }
    out
}

fn mark(Mark { location, text }: &Mark, report: &Report) -> String {
    let place = place(&location.file, location.line(), report);

    match &location.address {
        Some(address) => format!("At {place} ({}): {}", markdown(address), markdown(text)),
        None => format!("At {place}: {}", markdown(text)),
    }
}

fn place(file: &Path, line: Option<usize>, report: &Report) -> String {
    markdown(&text::place(&report.path_in_repository(file), line, None))
}

fn bullets(items: impl Iterator<Item = String>) -> String {
    items.map(|item| format!("- {item}\n")).collect()
}
