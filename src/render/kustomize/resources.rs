//! What the kustomizations of one build list as their resources and components. Every trace goes through them all.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::{kustomization, remote_base};
use crate::files::Files;
use crate::paths;
use crate::render::RenderContext;
use crate::yaml::{Document, DocumentId, Lookup};

pub(super) enum Resource {
    Base(Included),
    Component(Included),
    Object {
        kind: String,
        name: String,
        document: Document,
    },
}

/// A kustomization that another one lists.
pub(super) struct Included {
    pub document: Document,
    pub folder: PathBuf,
}

impl Included {
    pub fn read(file: &Path, files: &Files) -> Option<Self> {
        Some(Self {
            document: files.documents(file).into_iter().next()?,
            folder: paths::folder_of(file),
        })
    }
}

/// Each list is read once.
#[derive(Default)]
pub(super) struct Resources(Mutex<FxHashMap<DocumentId, Arc<[Resource]>>>);

impl Resources {
    pub fn of(
        &self,
        kustomization: &Document,
        folder: &Path,
        context: RenderContext,
    ) -> Arc<[Resource]> {
        let known = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(resources) = known().get(&kustomization.id) {
            return Arc::clone(resources);
        }

        let (root, files) = (kustomization.root(), context.files);
        let mut resources = Vec::new();
        for entry in root
            .get("resources")
            .items()
            .chain(root.get("bases").items())
        {
            let path = local_path(entry.text(), folder, context);
            match kustomization::file_in(&path, files) {
                Some(inner) => resources.extend(Included::read(&inner, files).map(Resource::Base)),
                None => resources.extend(files.documents(&path).into_iter().map(object)),
            }
        }

        for entry in root.get("components").items() {
            let file = kustomization::file_in(&paths::join(folder, entry.text()), files);
            resources.extend(
                file.and_then(|file| Included::read(&file, files))
                    .map(Resource::Component),
            );
        }

        let resources: Arc<[_]> = resources.into();
        known().insert(kustomization.id, Arc::clone(&resources));
        resources
    }
}

/// A remote base is read from its fetched copy.
fn local_path(entry: &str, folder: &Path, context: RenderContext) -> PathBuf {
    let path = paths::join(folder, entry);
    if context.files.exists(&path) {
        return path;
    }

    remote_base::parse(entry)
        .and_then(|(remote, inside)| Some(paths::join(&context.find(&remote)?.path, &inside)))
        .unwrap_or(path)
}

fn object(document: Document) -> Resource {
    Resource::Object {
        kind: document.root().str("kind").into(),
        name: document.root().get("metadata").str("name").into(),
        document,
    }
}
