//! Words for a remedy: what it is, where it is made, and the lines to write.

use std::path::Path;

use super::{obstacle, text};
use crate::check::{Fix, Prescription};
use crate::targets::SiteKind;

/// A remedy for many objects names the places of this many.
const MOST_PLACES: usize = 3;

/// A remedy as the reports for people show it.
pub(super) struct Offer<'r> {
    pub sentence: String,
    pub places: &'r [Prescription],
    pub shows_lines: bool,
}

pub(super) fn sentence(fix: &Fix) -> String {
    match obstacle::cost(fix).as_str() {
        "" => fix.description.clone(),
        cost => format!("{} ({cost})", fix.description),
    }
}

/// The first remedy that has lines shows them, and so does the first that needs a template edited.
pub(super) fn offers<'r>(fixes: impl IntoIterator<Item = &'r Fix>) -> Vec<Offer<'r>> {
    let (mut has_shown_any, mut has_shown_template) = (false, false);

    let mut offers = Vec::new();
    for fix in fixes {
        let places = &fix.prescriptions[..fix.prescriptions.len().min(MOST_PLACES)];
        let has_lines = places.iter().any(|place| !place.yaml.is_empty());
        let is_in_template = places.iter().any(|place| place.kind == SiteKind::Template);

        let shows_lines = has_lines && (!has_shown_any || (is_in_template && !has_shown_template));
        has_shown_any |= shows_lines;
        has_shown_template |= shows_lines && is_in_template;
        offers.push(Offer {
            sentence: sentence(fix),
            places,
            shows_lines,
        });
    }
    offers
}

/// `path` writes a file's name as the report does.
pub(super) fn place(prescription: &Prescription, path: impl Fn(&Path) -> String) -> String {
    let Prescription {
        object, key, line, ..
    } = prescription;
    let file = text::place(&path(&prescription.file), *line, None);
    let object = format!("{} {}", object.kind, object.name);

    match prescription.kind {
        SiteKind::Manifest | SiteKind::Expression => format!("in {file}: {key} of {object}"),
        SiteKind::Values => format!("in {file}: {key}, for {object}"),
        SiteKind::Template => {
            format!("the chart has no value for this, so in {file}: {key} of {object}")
        }
        SiteKind::Rendering => format!("in what {file} renders: {key} of {object}"),
        SiteKind::Cluster => format!("in the cluster, which {file} describes: {key} of {object}"),
    }
}

/// A remedy and its places as one line.
pub(super) fn one_line(fix: &Fix, path: impl Fn(&Path) -> String) -> String {
    let places = fix.prescriptions.iter().take(MOST_PLACES);
    let parts: Vec<_> = [sentence(fix)]
        .into_iter()
        .chain(places.map(|one| place(one, &path)))
        .collect();
    parts.join(", ")
}
