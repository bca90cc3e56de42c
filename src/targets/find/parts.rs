//! What can still be checked of an overlay that cannot be built: the kustomizations and files that
//! it lists.

use std::path::Path;
use std::sync::Arc;

use crate::doubt::Doubt;
use crate::paths::{self, PathSet};
use crate::problem::Omissions;
use crate::render::kustomize::{self, Overlay};
use crate::targets::graph::PathSearch;
use crate::targets::manifest_file::{ManifestFile, Reached};
use crate::targets::request::LoadRequest;
use crate::targets::unit::{Content, Reason, Unit};

/// Marks the overlays that cannot be built, and adds those of their parts that no other has.
pub(in crate::targets) fn add_parts(
    search: &mut PathSearch,
    is_unbuildable: &dyn Fn(&Overlay) -> bool,
    request: &LoadRequest,
) {
    let mut wholes = Vec::new();
    let mut taken = PathSet::default();

    for unit in &search.found {
        let Content::Overlay(overlay) = &unit.content else {
            if unit.is_part() {
                taken.insert(&unit.path);
            }
            continue;
        };

        taken.insert(&overlay.file);
        if search.unbuilt.contains(&unit.id) {
            continue;
        }
        if is_unbuildable(overlay) {
            wholes.push(Arc::clone(unit));
        } else if !unit.is_part() {
            overlay.inputs.iter().for_each(|input| taken.insert(input));
        }
    }

    let mut splitter = Splitter {
        search,
        request,
        taken,
    };
    for whole in &wholes {
        splitter.split(whole);
    }
}

struct Splitter<'s> {
    search: &'s mut PathSearch,
    request: &'s LoadRequest<'s>,
    /// The files that are checked already, in one way or another.
    taken: PathSet,
}

impl Splitter<'_> {
    fn split(&mut self, whole: &Arc<Unit>) {
        let Content::Overlay(overlay) = &whole.content else {
            return;
        };
        tracing::debug!(overlay = ?overlay.file, "it cannot be built, so its parts stand in");
        self.search.unbuilt.insert(whole.id);

        let changed_by = if overlay.transforms {
            Some(overlay.file.as_path())
        } else {
            whole.changed_by()
        };
        for path in &overlay.resources {
            let Some(content) = self.take(path, changed_by) else {
                continue;
            };

            let needs_network =
                matches!(&content, Content::Overlay(inner) if !inner.remotes.is_empty());
            let reason = Reason::Part {
                changed_by: changed_by.map(Path::to_owned),
            };
            let part = Arc::new(Unit::new(path, content, reason).below(whole));

            self.search.found.push(Arc::clone(&part));
            if needs_network {
                self.split(&part);
            }
        }
    }

    /// Gives `None` for what is checked already, is not to be checked, or holds no manifests.
    fn take(&mut self, path: &Path, changed_by: Option<&Path>) -> Option<Content> {
        let request = self.request;
        let files = request.files;

        let kustomization = kustomize::file_in(path, files);
        let file = kustomization.as_deref().unwrap_or(path);
        let mut given = request.paths.iter();
        let is_asked_for =
            given.any(|root| paths::is_within(file, root)) && !request.excludes(file);
        if !is_asked_for || !files.is_file(file) || self.taken.contains(file) {
            return None;
        }
        self.taken.insert(file);

        if kustomization.is_some() {
            let overlay = Overlay::read(file, request.render);
            return Some(Content::Overlay(Arc::new(overlay)));
        }
        if changed_by.is_none() && self.search.found.iter().any(|unit| unit.path == path) {
            return None;
        }

        // What is wrong with the file is most likely why its overlay failed, which is reported.
        let source = files.read(path).ok()?;
        let file = ManifestFile::read(source, Reached::InFolder, files, &mut Omissions::default())?;
        Some(Content::File(Arc::new(ManifestFile {
            doubt: changed_by.map(|overlay| Doubt::UnbuiltOverlay(overlay.to_owned())),
            ..Arc::into_inner(file)?
        })))
    }
}
