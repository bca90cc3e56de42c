//! Gives a target's findings their remedies, as far as the limit on that work allows.

use rayon::prelude::*;

use super::fixes::{FileSplice, Fix, ObjectField};
use super::options::CheckOptions;
use super::prescription::{Prescription, prescribe};
use super::reported::{Mark, Reported};
use super::result::CheckResult;
use crate::config::RemedyKind;
use crate::finding::{Finding, Safety};
use crate::remedy::{Prover, Remedy, known_remedy, owner_of, proved_remedies};
use crate::rules::TargetContext;
use crate::targets::{Location, Locator, PlacedEdit, SiteKind};
use crate::yaml::Edit;
use crate::{limits, paths};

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
    let mut work_so_far: usize = 0;
    let mut is_affordable = Vec::new();
    for finding in findings {
        let work = prover.work_for(finding);
        is_affordable.push(work == 0 || work_so_far < limits::REMEDY_OBJECTS);
        work_so_far = work_so_far.saturating_add(work);
    }
    result.coverage.unproved = is_affordable
        .iter()
        .filter(|&&is_affordable| !is_affordable)
        .count();

    (&mut result.findings, findings, is_affordable)
        .into_par_iter()
        .for_each(|(reported, finding, is_affordable)| {
            let mut remedies = Vec::from_iter(known_remedy(finding));
            if is_affordable && reported.is_involved {
                remedies.extend(in_the_order_of(
                    &options.settings.remedies,
                    proved_remedies(finding, prover),
                ));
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
