//! One line for each finding, in the form that editors link.

use super::content::Report;
use super::omissions;
use super::text::{self, plain};
use super::{human, summary};
use crate::check::Reported;
use crate::problem::Problem;

pub(super) fn render(report: &Report) -> String {
    text::lines(lines(report))
}

pub(super) fn lines<'r>(report: &'r Report) -> impl Iterator<Item = String> + 'r {
    let findings = report
        .result
        .findings
        .iter()
        .map(|finding| finding_line(finding, report));
    let problems = report.result.problems.iter().map(problem_line);

    findings.chain(problems).chain(summary::lines(report))
}

fn finding_line(finding: &Reported, report: &Report) -> String {
    let mut message = finding.title.clone();

    if let Some(address) = finding.location().and_then(|at| at.address.as_ref()) {
        message += &format!(" ({address})");
    }
    let targets: Vec<_> = finding.targets().collect();
    if report.result.targets.len() > 1 && !targets.is_empty() {
        message += &format!(" ({})", targets.join(", "));
    }

    let place = finding.location().map(text::location).unwrap_or_default();
    format!(
        "{place}: {}: {}",
        human::tag(finding, report.colour),
        plain(&message)
    )
}

fn problem_line(problem: &Problem) -> String {
    let place = text::place(&text::path(&problem.file), problem.line, None);
    format!(
        "{place}: error: {}",
        plain(&omissions::message(problem).replace('\n', "; "))
    )
}
