//! The JSON report. Fields may be added to it, and none may go or change its meaning.

use serde::Serialize;
use serde_json::{Value, json};

use super::content::Report;
use super::gap_causes;
use super::omissions;
use super::{summary, text};
use crate::check::{Change, Fix, Mark, Prescription, Reported, RolloutReport, UpgradeReport};
use crate::finding::Safety;
use crate::gap::Gap;
use crate::paths;
use crate::problem::{Problem, Skipped};
use crate::targets::Location;

/// This is a struct so that the rollouts, of which there may be many, are written without a copy.
#[derive(Serialize)]
struct JsonReport<'r> {
    version: u32,
    findings: Vec<Value>,
    rollouts: &'r [RolloutReport],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    upgrades: &'r [UpgradeReport],
    changes: &'r [Change],
    gaps: Vec<Value>,
    skipped: Vec<Value>,
    errors: Vec<Value>,
    summary: Value,
}

pub(super) fn render(report: &Report) -> String {
    let result = report.result;
    let coverage = &result.coverage;

    text::json(&JsonReport {
        version: 1,
        findings: report
            .fingerprinted()
            .into_iter()
            .map(|(one, fingerprint)| finding(one, &fingerprint, report))
            .collect(),
        rollouts: &result.rollouts,
        upgrades: &result.upgrades,
        changes: &result.changes,
        gaps: gaps(&result.gaps),
        skipped: skipped(&result.skipped),
        errors: errors(&result.problems),
        summary: json!({
            "targets": result.targets,
            "settings": result.settings_file.as_deref().map(paths::text),
            "objects": coverage.objects,
            "quotas": coverage.quotas(),
            "nodes": coverage.nodes(),
            "suppressed": coverage.suppressed,
            "inBaseline": coverage.in_baseline,
            "inRunningRevision": coverage.inherited,
            "text": summary::lines(report),
        }),
    })
}

pub(super) fn gaps(gaps: &[Gap]) -> Vec<Value> {
    gaps.iter().map(gap).collect()
}

fn gap(
    gap @ Gap {
        kind, file, line, ..
    }: &Gap,
) -> Value {
    json!({
        "kind": kind,
        "file": paths::text(file),
        "line": line,
        "detail": gap_causes::detail(gap),
        "cure": gap_causes::cure(gap),
    })
}

pub(super) fn skipped(skipped: &[Skipped]) -> Vec<Value> {
    skipped
        .iter()
        .map(|skipped| json!({"file": paths::text(&skipped.file), "reason": omissions::skip_reason(&skipped.reason)}))
        .collect()
}

pub(super) fn errors(problems: &[Problem]) -> Vec<Value> {
    problems.iter().map(error).collect()
}

fn error(problem @ Problem { file, line, .. }: &Problem) -> Value {
    json!({"file": paths::text(file), "line": line, "message": omissions::message(problem)})
}

fn finding(finding: &Reported, fingerprint: &str, report: &Report) -> Value {
    let at = finding.location();

    json!({
        "rule": finding.id.rule,
        "severity": finding.severity,
        "message": report.paragraph(finding).trim_end(),
        "title": finding.title,
        "file": at.map(|at| paths::text(&at.file)),
        "line": at.and_then(Location::line),
        "column": at.and_then(Location::column),
        "rendered": at.is_some_and(|at| at.is_rendered),
        "address": at.and_then(|at| at.address.as_ref()),
        "targets": finding.targets().collect::<Value>(),
        "object": finding.id.object,
        "scenario": finding.scenario,
        "labels": finding.marks.iter().map(label).collect::<Value>(),
        "remedies": finding.fixes.iter().map(remedy).collect::<Value>(),
        "fingerprint": fingerprint,
    })
}

fn label(Mark { location, text }: &Mark) -> Value {
    json!({
        "file": paths::text(&location.file),
        "line": location.line(),
        "column": location.column(),
        "rendered": location.is_rendered,
        "text": text,
    })
}

fn remedy(fix: &Fix) -> Value {
    json!({
        "description": fix.description,
        "cost": super::obstacle::cost(fix),
        "safe": fix.safety == Safety::Safe,
        "automatic": fix.is_automatic(),
        "edits": fix.prescriptions.iter().map(edit).collect::<Value>(),
    })
}

fn edit(prescription: &Prescription) -> Value {
    json!({
        "object": prescription.object,
        "site": prescription.kind,
        "file": paths::text(&prescription.file),
        "line": prescription.line,
        "key": prescription.key,
        "yaml": prescription.yaml,
    })
}
