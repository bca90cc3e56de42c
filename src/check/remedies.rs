//! Gives a target's findings their remedies, as far as the limit on that work allows.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::fixes::{FileSplice, Fix, ObjectField};
use super::options::CheckOptions;
use super::prescription::{Prescription, prescribe};
use super::reported::{Mark, Reported};
use super::result::CheckResult;
use crate::config::RemedyKind;
use crate::finding::{Cause, Finding, Safety};
use crate::paths;
use crate::remedy::{Prover, Remedy, common_remedy, known_remedy, owner_of, proved_remedies};
use crate::rules::TargetContext;
use crate::targets::{Location, Locator, PlacedEdit, SiteKind};
use crate::yaml::Edit;

/// `findings` are those of `result`, in the same order.
pub(super) fn attach<'a>(
    result: &mut CheckResult,
    findings: &[&Finding<'a>],
    prover: &Prover<'a>,
    locator: &Locator,
    target: &str,
    options: CheckOptions,
) {
    // This is settled beforehand, so that it does not depend on which thread is fastest.
    let mut has_room_for = prover.allowance();
    let is_over_the_limit: Vec<_> = (findings.iter().zip(&result.findings))
        .map(|(finding, reported)| reported.is_involved && !has_room_for(finding))
        .collect();

    let untried = findings.iter().zip(&is_over_the_limit);
    let untried: Vec<_> = untried
        .filter(|(_, is_over)| **is_over)
        .map(|(&finding, _)| finding)
        .collect();
    let shared = shared_remedies(&untried, prover);
    let shared_remedy_of = |finding: &Finding<'a>| shared.get(&finding.cause?);
    result.coverage.unproved = untried
        .iter()
        .filter(|finding| shared_remedy_of(finding).is_none())
        .count();

    (&mut result.findings, findings, is_over_the_limit)
        .into_par_iter()
        .for_each(|(reported, finding, is_over_the_limit)| {
            let mut remedies = Vec::from_iter(known_remedy(finding));
            if reported.is_involved {
                let proved = if is_over_the_limit {
                    Vec::from_iter(shared_remedy_of(finding).cloned())
                } else {
                    proved_remedies(finding, prover)
                };
                remedies.extend(in_the_order_of(&options.settings.remedies, proved));
            }

            if let Some(undo) = remedies.iter().find(|remedy| remedy.is_undo) {
                lead_with_the_change(reported, undo, finding, locator);
            }

            let desired = &prover.context.target.desired;
            for remedy in remedies {
                let prescriptions = prescribe(&remedy.edits, finding, desired, locator);
                let edits_a_dump = prescriptions
                    .iter()
                    .any(|one| one.kind == SiteKind::Cluster);

                reported.fixes.push(if remedy.is_advice || edits_a_dump {
                    Fix::advice(remedy, prescriptions)
                } else {
                    let fields = fields(&remedy, finding, prover.context, target);
                    fix(remedy, prescriptions, fields, locator, options)
                });
            }
        });
}

/// One trial proves a remedy for all the findings of a cause, so it serves those that get no trials of
/// their own.
fn shared_remedies<'a>(
    findings: &[&Finding<'a>],
    prover: &Prover<'a>,
) -> BTreeMap<Cause<'a>, Remedy<'a>> {
    let mut by_cause: BTreeMap<Cause, Vec<&Finding>> = BTreeMap::new();
    for &finding in findings {
        if let Some(cause) = finding.cause {
            by_cause.entry(cause).or_default().push(finding);
        }
    }

    let mut has_room_for = prover.allowance();
    by_cause.retain(|_, members| has_room_for(members[0]));
    by_cause
        .into_par_iter()
        .filter_map(|(cause, members)| Some((cause, common_remedy(cause, &members, prover)?)))
        .collect()
}

/// Where undoing a line is a proved cure, that line is the place to look first.
fn lead_with_the_change(
    reported: &mut Reported,
    undo: &Remedy,
    finding: &Finding,
    locator: &Locator,
) {
    let Some(changed) = undo.edits.first().map(|edit| edit.at) else {
        return;
    };
    reported.is_changed_itself = finding
        .object
        .is_some_and(|meta| changed.is_in(meta.yaml.document()));

    let places: Vec<_> = undo
        .edits
        .iter()
        .map(|edit| locator.locate(edit.at))
        .collect();
    let is_changed = |mark: &Mark| {
        let Location { file, span, .. } = &mark.location;
        places
            .iter()
            .any(|place| place.file == *file && place.span == *span)
    };

    match reported.marks.iter().position(is_changed) {
        Some(position) => {
            reported.marks[..=position].rotate_right(1);
            reported.marks[0].text.insert_str(0, "changed here: ");
        }
        None => reported.marks.insert(
            0,
            Mark {
                location: locator.locate(changed),
                text: "the change here is the cause".into(),
            },
        ),
    }
}

/// A remedy that the team left out is still shown, after the others, but only as advice.
fn in_the_order_of<'a>(preferred: &[RemedyKind], mut remedies: Vec<Remedy<'a>>) -> Vec<Remedy<'a>> {
    if preferred.is_empty() {
        return remedies;
    }
    let rank = |remedy: &Remedy| preferred.iter().position(|&kind| Some(kind) == remedy.kind);

    remedies.sort_by_key(|remedy| rank(remedy).unwrap_or(usize::MAX));
    for remedy in remedies.iter_mut().filter(|remedy| rank(remedy).is_none()) {
        remedy.is_advice = true;
    }
    remedies
}

fn fields<'a>(
    remedy: &Remedy<'a>,
    finding: &Finding<'a>,
    context: &TargetContext<'a>,
    target: &str,
) -> Vec<ObjectField> {
    let mut fields = Vec::new();
    for edit in &remedy.edits {
        let Some(owner) = owner_of(edit, finding, &context.target.desired) else {
            continue;
        };

        // Where aliases repeat a value, a slip is one in each place, but a cure is for only one.
        if remedy.safety == Safety::Safe || edit.occurrences_in(owner.yaml) == 1 {
            let pointers = edit.fields_in(owner.yaml).into_iter();
            fields.extend(
                pointers
                    .map(|pointer| ObjectField::new(target, owner.yaml, owner.applier, pointer)),
            );
        }
    }
    fields
}

fn fix(
    remedy: Remedy,
    prescriptions: Vec<Prescription>,
    fields: Vec<ObjectField>,
    locator: &Locator,
    options: CheckOptions,
) -> Fix {
    let placed: Option<Vec<_>> = remedy
        .edits
        .iter()
        .map(|edit| {
            let PlacedEdit { source, splice } = locator.place(edit)?;
            Some(FileSplice {
                real_path: options.files.canonical(&source.path)?,
                source,
                splice,
            })
        })
        .collect();

    let in_template = match placed {
        Some(_) => None,
        None => remedy
            .edits
            .iter()
            .find_map(|edit| spelling_in_template(edit, locator)),
    };

    let mut fix = Fix {
        splices: placed.unwrap_or_default(),
        fields,
        ..Fix::advice(remedy, prescriptions)
    };
    if let Some(cost) = in_template {
        fix.cost = cost;
    }
    fix
}

/// Quotes in a values file do not survive an unquoted `{{ }}`, so the template has to add them.
fn spelling_in_template(edit: &Edit, locator: &Locator) -> Option<String> {
    let as_text = edit.respells_as_text()?;
    let template = paths::text(&locator.template_of(edit.at)?);

    Some(if as_text {
        format!("its type is decided in {template}; add `| quote` there")
    } else {
        format!("its type is decided in {template}; remove the quotes there")
    })
}
