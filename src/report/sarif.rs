//! SARIF 2.1.0, for code scanning.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};

use super::content::Report;
use super::gaps;
use super::omissions;
use super::text::{self, plain};
use crate::check::{Mark, Reported};
use crate::phrase::count;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// GitHub's code scanning refuses a file with more results than this in one run.
const MOST_RESULTS: usize = 25_000;

/// It keeps this many locations of a result.
const MOST_LOCATIONS: usize = 100;

/// It takes this many characters in a rule's description.
const DESCRIPTION_CHARACTERS: usize = 1024;

pub(super) fn render(report: &Report) -> String {
    let problems = &report.result.problems;
    let rule_ids: BTreeSet<_> = report
        .result
        .findings
        .iter()
        .map(|finding| finding.id.rule.as_str())
        .collect();
    let rule_ids = Vec::from_iter(rule_ids);

    let rules: Value = rule_ids.iter().map(|id| rule(id, report)).collect();
    let mut findings = report.fingerprinted();
    let left_out = findings.len().saturating_sub(MOST_RESULTS);
    if left_out > 0 {
        findings.sort_by_key(|(finding, _)| Reverse(finding.severity));
        findings.truncate(MOST_RESULTS);
    }
    let results: Value = findings
        .into_iter()
        .map(|(finding, fingerprint)| result(finding, &fingerprint, &rule_ids, report))
        .collect();

    let mut notifications: Vec<_> = problems
        .iter()
        .map(|problem| {
            notification(
                "error",
                &omissions::message(problem),
                &problem.file,
                problem.line,
                report,
            )
        })
        .collect();
    for gap in &report.result.gaps {
        let level = if report.fails_on_gaps {
            "error"
        } else {
            "warning"
        };
        notifications.push(notification(
            level,
            &gaps::sentence(gap),
            &gap.file,
            gap.line,
            report,
        ));
    }

    if left_out > 0 {
        let text = format!(
            "Code scanning takes {MOST_RESULTS} results, so this leaves out the least severe {}. \
             --format json has all.",
            count(left_out, "finding")
        );
        notifications.push(json!({"level": "warning", "message": message([text.as_str()])}));
    }

    text::json(&json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {
                "driver": {
                    "name": "rolllint",
                    "version": env!("CARGO_PKG_VERSION"),
                    "rules": rules,
                },
            },
            "columnKind": "unicodeCodePoints",
            "invocations": [{
                "executionSuccessful": problems.is_empty(),
                "toolExecutionNotifications": notifications,
            }],
            "results": results,
        }],
    }))
}

fn rule(id: &str, report: &Report) -> Value {
    let Some(page) = report.rules.page(id) else {
        return json!({"id": id});
    };

    let paragraphs: Vec<_> = [page.what.trim(), page.why.trim(), page.cure.trim()]
        .into_iter()
        .filter(|part| !part.is_empty())
        .collect();
    json!({
        "id": id,
        "shortDescription": description(page.what.trim()),
        "fullDescription": description(&paragraphs[..paragraphs.len().min(2)].join(" ")),
        "help": {"text": paragraphs.join("\n\n"), "markdown": page.markdown(2)},
        "defaultConfiguration": {"level": page.severity},
    })
}

fn description(text: &str) -> Value {
    if text.chars().count() <= DESCRIPTION_CHARACTERS {
        return json!({"text": text});
    }

    let start = text.chars().take(DESCRIPTION_CHARACTERS - 1);
    json!({"text": start.chain(['…']).collect::<String>()})
}

/// `rule_ids` are those of the report's rules, in order.
fn result(finding: &Reported, fingerprint: &str, rule_ids: &[&str], report: &Report) -> Value {
    // Code scanning drops a result whose first location is not in a file of the repository.
    let mut marks: Vec<_> = finding.marks.iter().collect();
    marks.sort_by_key(|mark| !report.files.is_file(&mark.location.file));
    let mut locations = marks
        .into_iter()
        .take(MOST_LOCATIONS)
        .enumerate()
        .map(|(number, mark)| location(number, mark, report));

    json!({
        "ruleId": finding.id.rule,
        "ruleIndex": rule_ids.binary_search(&finding.id.rule.as_str()).ok(),
        "level": finding.severity,
        "message": message(report.lines(finding).iter().map(String::as_str)),
        "locations": Vec::from_iter(locations.next()),
        "relatedLocations": locations.collect::<Value>(),
        "partialFingerprints": {"rolllint/v1": fingerprint},
    })
}

fn notification(
    level: &str,
    text: &str,
    file: &Path,
    line: Option<usize>,
    report: &Report,
) -> Value {
    let place = physical_location(file, line, None, report);

    json!({
        "level": level,
        "message": message(text.lines()),
        "locations": [{"physicalLocation": place}],
    })
}

fn location(number: usize, Mark { location, text }: &Mark, report: &Report) -> Value {
    let stand_in = if report.files.is_file(&location.file) {
        None
    } else {
        report.stand_in_file()
    };
    let place = match stand_in {
        Some(file) => physical_location(file, None, None, report),
        None => physical_location(&location.file, location.line(), location.column(), report),
    };

    json!({"id": number, "physicalLocation": place, "message": message([text.as_str()])})
}

/// Code scanning requires a region, so what has no line is put on the first.
fn physical_location(
    file: &Path,
    line: Option<usize>,
    column: Option<usize>,
    report: &Report,
) -> Value {
    json!({
        "artifactLocation": {"uri": uri(&report.path_in_repository(file))},
        "region": {"startLine": line.unwrap_or(1), "startColumn": column.unwrap_or(1)},
    })
}

fn uri(path: &str) -> String {
    let mut uri = String::new();

    for byte in path.bytes() {
        if byte.is_ascii_alphanumeric() || b"/-_.~".contains(&byte) {
            uri.push(byte.into());
        } else {
            uri += &format!("%{byte:02X}");
        }
    }

    uri
}

fn message<'m>(lines: impl IntoIterator<Item = &'m str>) -> Value {
    json!({"text": lines.into_iter().map(escape).collect::<Vec<_>>().join("\n")})
}

/// In a SARIF message, square brackets make links and braces make placeholders.
fn escape(line: &str) -> String {
    plain(line)
        .replace('\\', "\\\\")
        .replace('[', "\\[")
        .replace(']', "\\]")
        .replace('{', "{{")
        .replace('}', "}}")
}
