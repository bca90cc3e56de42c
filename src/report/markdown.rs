//! For a job summary or a comment on a pull request.

use std::cmp::Reverse;
use std::path::Path;

use super::content::Report;
use super::groups::{self, Group};
use super::omissions;
use super::table::Table;
use super::text::{self, markdown};
use super::{changes, summary, upgrade};
use crate::check::{Mark, Reported};
use crate::config::Severity;
use crate::phrase::count;
use crate::problem::Problem;

/// GitHub takes a comment of 65,536 characters. These bytes are for the tables at the start, for
/// the findings and for the summary, and leave a workflow room for words of its own.
const TABLE_BYTES: usize = 10_000;
const FINDING_BYTES: usize = 40_000;
const SUMMARY_BYTES: usize = 10_000;

pub(super) fn render(report: &Report) -> String {
    let result = report.result;
    let mut blocks = vec!["## rolllint\n".to_owned()];

    if !result.changes.is_empty() {
        blocks.push(format!("### {}\n", changes::HEADING));
    }
    let tables = changes::tables(report)
        .into_iter()
        .chain(result.upgrades.iter().map(upgrade::table));
    blocks.extend(within(
        TABLE_BYTES,
        tables.map(|table| table.for_markdown()).collect(),
        "more table",
    ));

    let mut groups = groups::groups(report);
    groups.sort_by_key(|group| Reverse(group.lead.severity));
    let problems = result.problems.iter().map(|one| problem(one, report));
    blocks.extend(within(
        FINDING_BYTES,
        problems
            .chain(groups.iter().map(|one| group(one, report)))
            .collect(),
        "more finding",
    ));
    blocks.extend(groups::by_rule(report).as_ref().map(Table::for_markdown));

    // The last line has the counts, and so must stay.
    let mut items: Vec<_> = summary::lines(report)
        .iter()
        .map(|line| text::markdown_item(line))
        .collect();
    let last = items.pop().unwrap_or_default();
    blocks.push(within(SUMMARY_BYTES, items, "more line").concat() + &last);

    blocks.join("\n")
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

/// An error shows its place and its remedies. All else is folded.
fn group(group: &Group, report: &Report) -> String {
    let finding = group.lead;
    let heading = format!(
        "### {} `{}`: {}\n",
        finding.severity.name(),
        finding.id.rule,
        markdown(&finding.title)
    );
    let marks = bullets(finding.marks.iter().map(|one| mark(one, report)));

    let mut shown = vec![heading];
    let mut folded = reasons(group, report);
    if finding.severity == Severity::Error {
        shown.push(marks);
        shown.extend(remedies(group));
    } else {
        folded.insert(0, marks);
        folded.extend(remedies(group));
    }

    if !folded.is_empty() {
        let title = match group.size() {
            1 => "Details".to_owned(),
            size => format!("Details of {size} findings with this cause"),
        };
        shown.push(format!(
            "<details><summary>{title}</summary>\n\n{}\n</details>\n",
            folded.join("\n")
        ));
    }
    shown.join("\n")
}

fn reasons(group: &Group, report: &Report) -> Vec<String> {
    let mut blocks = Vec::new();

    let notes = report.notes(group.lead);
    if !notes.is_empty() {
        blocks.push(format!("Why: {}\n", markdown(&notes.join(" "))));
    }

    if let Some(link) = group.link() {
        let place = |finding: &Reported| {
            finding
                .location()
                .map(|at| text::place(&report.path_in_repository(&at.file), at.line(), None))
                .unwrap_or_default()
        };
        blocks.push(format!("{}\n", markdown(&link)));
        blocks.push(bullets(
            group.further(place).iter().map(|line| markdown(line)),
        ));
    }
    blocks
}

fn remedies(group: &Group) -> Option<String> {
    let to_fix = |help: &String| format!("To fix: {}.\n", markdown(help));

    match group.remedies().as_slice() {
        [] => group.lead.help.as_ref().map(to_fix),
        [only] => Some(to_fix(only)),
        several => Some(format!(
            "Any one of these fixes it:\n\n{}",
            bullets(several.iter().map(|remedy| markdown(remedy)))
        )),
    }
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
