//! What `rolllint targets` prints.

use serde_json::{Value, json};

use super::gaps::{self, Listing};
use super::text::{self, plain};
use super::{json, omissions};
use crate::paths;
use crate::render::RendererKind;
use crate::targets::{LeftOut, Outline, UnitKind, UnitOutline, Why, WhyLeftOut};

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum OutlineFormat {
    #[default]
    Human,
    Json,
}

impl OutlineFormat {
    pub fn render(self, outline: &Outline) -> String {
        match self {
            Self::Human => human(outline),
            Self::Json => as_json(outline),
        }
    }
}

pub fn renderer_kind(kind: RendererKind) -> &'static str {
    match kind {
        RendererKind::Chart => "a chart",
        RendererKind::Overlay => "an overlay",
        RendererKind::Plan => "a Terraform plan",
        RendererKind::Terraform => "Terraform's own objects",
        RendererKind::Template => "an OpenShift Template",
        RendererKind::ApplicationSet => "an ApplicationSet",
        RendererKind::ResourceSet => "a ResourceSet",
    }
}

fn human(outline: &Outline) -> String {
    let mut lines = Vec::new();
    for (name, units) in &outline.targets {
        lines.push(format!("Target {name}"));
        add_tree(units, "", &mut lines);
        lines.push(String::new());
    }

    // A chart is one unit for each of its values files, and their lines are alike.
    let mut left_out: Vec<_> = outline
        .left_out
        .iter()
        .map(|LeftOut { unit, why }| format!("Left out: {}: {}.", what(unit), why_left_out(why)))
        .collect();
    left_out.dedup();
    lines.extend(left_out);

    for skipped in &outline.omissions.skipped {
        let reason = omissions::skip_reason(&skipped.reason);
        lines.push(format!(
            "Skipped: {}: {reason}.",
            paths::text(&skipped.file)
        ));
    }
    lines.extend(outline.omissions.remarks.iter().map(omissions::remark));
    for problem in &outline.omissions.problems {
        let place = text::place(&paths::text(&problem.file), problem.line, None);
        let message = omissions::message(problem).replace('\n', "; ");
        lines.push(format!("Could not be read: {place}: {message}"));
    }

    let lines = lines.iter().map(|line| plain(line).into_owned());
    text::lines(lines.chain(gaps::lines(&outline.omissions.gaps, Listing::Full)))
}

fn add_tree(units: &[UnitOutline], indent: &str, lines: &mut Vec<String>) {
    for (position, unit) in units.iter().enumerate() {
        let (branch, below) = if position + 1 == units.len() {
            ("└─ ", "   ")
        } else {
            ("├─ ", "│  ")
        };

        let why = match &unit.why {
            Why::Named => "you named it".into(),
            Why::Found => "found".into(),
            Why::PartOf(whole) => {
                format!("a part of {}, which cannot be built", paths::text(whole))
            }
            Why::Declared => format!("declared in {}", place(unit)),
            Why::DeployedBy(applier) => format!("deployed by {applier}"),
        };
        lines.push(format!("{indent}{branch}{} ({why})", what(unit)));
        add_tree(&unit.children, &format!("{indent}{below}"), lines);
    }
}

fn what(unit: &UnitOutline) -> String {
    let place = place(unit);

    match (&unit.kind, &unit.version) {
        (UnitKind::Declaration(name), _) => name.to_string(),
        (UnitKind::Environment(Some(name)), _) => format!("the environment {name}"),
        (UnitKind::Environment(None), _) => "the default environment".into(),
        (UnitKind::File | UnitKind::Helmfile, _) => place,
        (UnitKind::Folder, _) => format!("{place}, plain files"),
        (UnitKind::Rendered(_), Some(version)) => format!("{place}, a chart of version {version}"),
        (UnitKind::Rendered(kind), None) => format!("{place}, {}", renderer_kind(*kind)),
    }
}

/// A path in the cache would tell a reader nothing.
fn place(unit: &UnitOutline) -> String {
    unit.copy_of
        .clone()
        .unwrap_or_else(|| paths::text(&unit.path))
}

fn why_left_out(why: &WhyLeftOut) -> String {
    match why {
        WhyLeftOut::Deployed(applier) => format!("it is played only as {applier} deploys it"),
        WhyLeftOut::ClaimedByGap => {
            "a release or an application names it, so it is not played by itself".into()
        }
        WhyLeftOut::InNamedTarget => "it is played only in a target of rolllint.yaml".into(),
        WhyLeftOut::NotRendered => "it could not be rendered".into(),
    }
}

fn as_json(outline: &Outline) -> String {
    let targets = outline.targets.iter().map(
        |(name, units)| json!({"name": name, "units": Vec::from_iter(units.iter().map(unit_json))}),
    );
    let left_out = outline
        .left_out
        .iter()
        .map(|LeftOut { unit, why }| json!({"unit": unit_json(unit), "reason": why_left_out(why)}));

    text::json(&json!({
        "version": 1,
        "targets": Vec::from_iter(targets),
        "leftOut": Vec::from_iter(left_out),
        "gaps": json::gaps(&outline.omissions.gaps),
        "skipped": json::skipped(&outline.omissions.skipped),
        "errors": json::errors(&outline.omissions.problems),
    }))
}

fn unit_json(unit: &UnitOutline) -> Value {
    let (kind, name) = match &unit.kind {
        UnitKind::File => ("file", None),
        UnitKind::Folder => ("folder", None),
        UnitKind::Rendered(RendererKind::Chart) => ("chart", None),
        UnitKind::Rendered(RendererKind::Overlay) => ("overlay", None),
        UnitKind::Rendered(RendererKind::Plan) => ("plan", None),
        UnitKind::Rendered(RendererKind::Terraform) => ("terraform", None),
        UnitKind::Rendered(RendererKind::Template) => ("template", None),
        UnitKind::Rendered(RendererKind::ApplicationSet) => ("applications", None),
        UnitKind::Rendered(RendererKind::ResourceSet) => ("resources", None),
        UnitKind::Helmfile => ("helmfile", None),
        UnitKind::Environment(name) => ("environment", name.clone()),
        UnitKind::Declaration(name) => ("declaration", Some(name.to_string())),
    };
    let (reason, by) = match &unit.why {
        Why::Named => ("named", None),
        Why::Found => ("found", None),
        Why::PartOf(whole) => ("part", Some(paths::text(whole))),
        Why::Declared => ("declared", None),
        Why::DeployedBy(applier) => ("deployed", Some(applier.to_string())),
    };

    json!({
        "kind": kind,
        "name": name,
        "source": place(unit),
        "version": unit.version,
        "reason": reason,
        "by": by,
        "units": Vec::from_iter(unit.children.iter().map(unit_json)),
    })
}
