//! Files such as `app.yaml.tpl`, which some later step fills in.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::files::Files;
use crate::gap::{Gap, GapCause, GapKind, TemplateForm};
use crate::model::{Inventory, Object};
use crate::problem::{Omissions, SkipReason};
use crate::targets::classify;
use crate::targets::manifest_file::{ManifestFile, Reached, manifests};
use crate::yaml::Source;
use crate::{guesses, paths};

/// A template is checked only as far as it reads as valid manifests just as it is. Whatever else seems
/// wrong with it may be filled in later.
pub(super) fn read(
    source: Arc<Source>,
    files: &Files,
    omissions: &mut Omissions,
) -> Option<Arc<ManifestFile>> {
    let mut noted = Omissions::default();
    let file = ManifestFile::read(Arc::clone(&source), Reached::InFolder, files, &mut noted);

    if let Some(file) = file
        && noted.problems.is_empty()
        && is_valid(&file)
    {
        omissions.absorb(noted);
        return Some(file);
    }

    let cause = GapCause::Template(TemplateForm::ByName);
    if classify::may_bear_on_pods(&source.text) {
        omissions.skip_as_gap(Gap::new(GapKind::TemplateFile, &source.path, cause));
    } else {
        omissions.skip(&source.path, SkipReason::Unplayed(cause));
    }
    None
}

fn is_valid(file: &Arc<ManifestFile>) -> bool {
    let inventory = Inventory::read(&manifests(std::slice::from_ref(file)), &[], None);

    // Two branches of a condition in comments would define one object twice.
    inventory.duplicates.is_empty() && inventory.objects.iter().all(Object::is_valid)
}

/// Adds the templates to the plain files, but for those whose objects are there already, filled in.
pub(super) fn add_unless_rendered(
    templates: Vec<Arc<ManifestFile>>,
    files: &mut Vec<Arc<ManifestFile>>,
    omissions: &mut Omissions,
) {
    if templates.is_empty() {
        return;
    }

    let plain_paths: FxHashSet<_> = files
        .iter()
        .map(|file| without_endings(&file.source.path))
        .collect();
    let plain_objects: FxHashSet<_> = files
        .iter()
        .flat_map(|file| file.headers())
        .filter(|header| header.kind != "Namespace")
        .map(|header| (header.kind, header.name))
        .collect();

    let (rendered, others): (Vec<_>, Vec<_>) = templates.into_iter().partition(|template| {
        plain_paths.contains(&without_endings(&template.source.path))
            || template
                .headers()
                .any(|header| plain_objects.contains(&(header.kind, header.name)))
    });
    for template in rendered {
        omissions.skip(&template.source.path, SkipReason::FilledInElsewhere);
    }

    files.extend(others);
    files.sort_by(|one, other| {
        one.source
            .path
            .as_os_str()
            .cmp(other.source.path.as_os_str())
    });
}

fn without_endings(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    while paths::is_yaml_or_json(&path) || paths::has_ending(&path, guesses::TEMPLATE_ENDINGS) {
        path.set_extension("");
    }
    path
}
