//! Workflow commands, which GitHub shows as annotations on the lines of a pull request.

use std::fmt;

use super::content::Report;
use super::omissions;
use super::short;
use super::text::{self, plain};
use crate::check::Reported;
use crate::config::Severity;
use crate::problem::Problem;

pub(super) fn render(report: &Report) -> String {
    let findings = report
        .result
        .findings
        .iter()
        .filter_map(|finding| Annotation::of_finding(finding, report));
    let problems = report
        .result
        .problems
        .iter()
        .map(|problem| Annotation::of_problem(problem, report));

    // GitHub keeps only ten annotations of a level for each step, and its log shows none of their
    // places.
    text::lines(
        findings
            .chain(problems)
            .map(|annotation| annotation.to_string())
            .chain(short::lines(report)),
    )
}

struct Annotation<'r> {
    level: &'static str,
    file: String,
    line: Option<usize>,
    column: Option<usize>,
    title: &'r str,
    message: Vec<String>,
}

impl<'r> Annotation<'r> {
    fn of_finding(finding: &'r Reported, report: &Report) -> Option<Self> {
        let at = finding.location()?;
        let level = match finding.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "notice",
        };

        Some(Self {
            level,
            file: report.path_in_repository(&at.file),
            line: at.line(),
            column: at.column(),
            title: &finding.id.rule,
            message: report.lines(finding),
        })
    }

    fn of_problem(problem: &Problem, report: &Report) -> Self {
        Self {
            level: "error",
            file: report.path_in_repository(&problem.file),
            line: problem.line,
            column: None,
            title: "rolllint",
            message: omissions::message(problem)
                .lines()
                .map(String::from)
                .collect(),
        }
    }
}

impl fmt::Display for Annotation<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "::{} file={}", self.level, escape_property(&self.file))?;
        if let Some(line) = self.line {
            write!(out, ",line={line}")?;
        }
        if let Some(column) = self.column {
            write!(out, ",col={column}")?;
        }

        let message: Vec<_> = self.message.iter().map(|line| escape_data(line)).collect();
        write!(
            out,
            ",title={}::{}",
            escape_property(self.title),
            message.join("%0A")
        )
    }
}

fn escape_data(text: &str) -> String {
    plain(text).replace('%', "%25")
}

fn escape_property(text: &str) -> String {
    escape_data(text).replace(':', "%3A").replace(',', "%2C")
}
