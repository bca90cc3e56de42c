//! GitLab's Code Quality report.

use std::path::Path;

use serde_json::{Value, json};

use super::content::{Report, stable_hash};
use super::gap_causes;
use super::gaps;
use super::omissions;
use super::text::{self, plain};
use crate::config::Severity;

pub(super) fn render(report: &Report) -> String {
    let mut issues = Vec::new();

    for (finding, fingerprint) in report.fingerprinted() {
        let Some(at) = finding.location() else {
            continue;
        };
        issues.push(json!({
            "description": plain(&report.paragraph(finding)),
            "check_name": finding.id.rule,
            "fingerprint": fingerprint,
            "severity": severity(finding.severity),
            "location": location(&at.file, at.line(), report),
        }));
    }

    for problem in &report.result.problems {
        let identity = format!(
            "{}\n{:?}\n{}",
            report.path_in_repository(&problem.file),
            problem.line,
            omissions::message(problem)
        );
        issues.push(json!({
            "description": plain(&omissions::message(problem)),
            "check_name": "unreadable-input",
            "fingerprint": format!("unreadable-input:{:016x}", stable_hash(&identity)),
            "severity": "blocker",
            "location": location(&problem.file, problem.line, report),
        }));
    }

    for gap in &report.result.gaps {
        let identity = format!(
            "{}\n{}",
            report.path_in_repository(&gap.file),
            gap_causes::detail(gap)
        );
        issues.push(json!({
            "description": plain(&gaps::sentence(gap)),
            "check_name": "gap",
            "fingerprint": format!("gap:{:016x}", stable_hash(&identity)),
            "severity": if report.fails_on_gaps { "critical" } else { "info" },
            "location": location(&gap.file, gap.line, report),
        }));
    }

    text::json(&issues)
}

fn severity(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "critical",
        Severity::Warning => "minor",
        Severity::Note => "info",
    }
}

/// GitLab requires a line, so what has none is put on the first.
fn location(file: &Path, line: Option<usize>, report: &Report) -> Value {
    json!({"path": report.path_in_repository(file), "lines": {"begin": line.unwrap_or(1)}})
}
