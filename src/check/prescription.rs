//! Where to make a remedy, and what to write there.

use std::path::PathBuf;

use super::subject::Subject;
use crate::finding::Finding;
use crate::model::ClusterObjects;
use crate::paths;
use crate::remedy::owner_of;
use crate::targets::{EditSite, Locator, SiteKind};
use crate::yaml::{Edit, Setting};

/// This many keys are shown above those that change, so that the reader finds the place.
const KEYS_FOR_CONTEXT: usize = 2;

/// More lines than this are no longer a thing to paste.
const MOST_LINES: usize = 12;

/// The part of a remedy that is for one object and one file.
#[derive(Debug, Clone)]
pub struct Prescription {
    pub object: Subject,
    pub kind: SiteKind,
    pub file: PathBuf,
    pub line: Option<usize>,
    /// The innermost key that holds all that changes, such as `spec.strategy.rollingUpdate`.
    pub key: String,
    /// It is empty where the file is not YAML, or where the lines would repeat the user's data.
    pub yaml: String,
}

struct Part {
    object: Subject,
    site: EditSite,
    has_lines: bool,
}

pub(super) fn prescribe<'a>(
    edits: &[Edit<'a>],
    finding: &Finding<'a>,
    cluster: &'a ClusterObjects<'a>,
    locator: &Locator,
) -> Vec<Prescription> {
    let mut parts: Vec<Part> = Vec::new();

    for edit in edits {
        let Some(owner) = owner_of(edit, finding, cluster) else {
            continue;
        };

        // A key that is renamed and given a new value is one setting.
        let is_for_value = |other: &&Edit| !other.at.is_key() && other.at.key() == Some(edit.at);
        if edit.at.is_key() && edits.iter().any(|other| is_for_value(&other)) {
            continue;
        }
        let mut site = locator.site_of(edit);
        if let Some(rename) = edits
            .iter()
            .find(|other| other.at.is_key() && other != &edit && Some(other.at) == edit.at.key())
            && site.kind != SiteKind::Values
            && let ([setting], [renamed]) = (&mut site.settings[..], &rename.settings()[..])
        {
            setting.keys.clone_from(&renamed.keys);
        }
        if site.kind != SiteKind::Values {
            strip_list_item(&mut site.settings, &owner.yaml.field_path());
        }
        if owner.is_live {
            site.kind = SiteKind::Cluster;
        }

        let part = Part {
            object: Subject::of(owner),
            has_lines: !edit.at.is_key() && edit.respells_as_text().is_none(),
            site,
        };
        match parts.iter_mut().find(|earlier| earlier.is_beside(&part)) {
            Some(earlier) => earlier.site.settings.extend(part.site.settings),
            None => parts.push(part),
        }
    }

    parts
        .into_iter()
        .filter_map(Part::into_prescription)
        .collect()
}

/// An object in a List has a path such as `items[3]`, which is no part of its own fields.
fn strip_list_item(settings: &mut [Setting], object: &str) {
    for setting in settings {
        if let Some(inside) = setting.item.strip_prefix(object) {
            setting.item = inside.trim_start_matches('.').into();
        }
    }
}

impl Part {
    fn item(&self) -> Option<&str> {
        self.site
            .settings
            .first()
            .map(|setting| setting.item.as_str())
    }

    fn is_beside(&self, other: &Self) -> bool {
        self.object == other.object
            && self.site.kind == other.site.kind
            && self.site.file == other.site.file
            && self.item() == other.item()
            && self.has_lines == other.has_lines
    }

    fn into_prescription(self) -> Option<Prescription> {
        let EditSite {
            kind,
            file,
            line,
            settings,
        } = self.site;
        let shared = Setting::shared_keys(&settings);
        let key = settings.first()?.field(shared);

        let is_yaml = kind != SiteKind::Expression && !paths::has_ending(&file, &["tf", "tofu"]);
        let mut yaml = String::new();
        if self.has_lines && is_yaml {
            let parents = if settings.len() == 1 {
                shared.saturating_sub(1)
            } else {
                shared
            };
            let tree = Setting::merged(&settings, parents.saturating_sub(KEYS_FOR_CONTEXT));
            yaml = serde_yaml::to_string(&tree).unwrap_or_default();
        }
        if yaml.lines().count() > MOST_LINES {
            yaml.clear();
        }

        Some(Prescription {
            object: self.object,
            kind,
            file,
            line,
            key,
            yaml,
        })
    }
}
