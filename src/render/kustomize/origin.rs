//! What is known of where a build's objects came from.

use std::path::{Path, PathBuf};

use super::customization::Customization;
use super::overlay::Overlay;
use super::resources::Resources;
use super::trace;
use crate::files;
use crate::files::Files;
use crate::render::provenance::{Influence, ObjectName, Provenance, TraceQuery, Traced};
use crate::yaml::{Document, Excerpt, Lookup};

pub(super) struct OverlayProvenance {
    kustomization: PathBuf,
    inputs: Vec<PathBuf>,
    customization: Option<Customization>,
    resources: Resources,
}

impl OverlayProvenance {
    pub fn new(overlay: &Overlay) -> Self {
        Self {
            kustomization: overlay.file.clone(),
            inputs: overlay
                .inputs
                .iter()
                .filter(|path| !files::is_cached(path))
                .cloned()
                .collect(),
            customization: overlay.customization.clone(),
            resources: Resources::default(),
        }
    }

    /// A generator makes a value of a whole file, such as a release's values.
    fn trace_generated(&self, query: &TraceQuery) -> Option<Traced> {
        let embedded = query.embedded?;
        let mut sources = self
            .inputs
            .iter()
            .flat_map(|path| query.context.files.read(path));

        let root =
            Excerpt::all_in(&sources.find(|source| source.text == query.value.text())?).pop()?;
        Some(Traced::new(Excerpt::of(
            root.value().follow(&embedded.path())?,
        )))
    }
}

impl Provenance for OverlayProvenance {
    fn inputs(&self) -> &[PathBuf] {
        &self.inputs
    }

    fn trace(&self, query: &TraceQuery) -> Option<Traced> {
        let traced = trace::trace(
            &self.kustomization,
            self.customization.as_ref(),
            &self.resources,
            query,
        )
        .or_else(|| self.trace_generated(query))?;

        if files::is_cached(&traced.value().source().path) {
            None
        } else {
            Some(traced)
        }
    }

    fn influence_of(&self, input: &Path, _: &[Document], files: &Files) -> Influence {
        match objects_named_in(input, files) {
            Some(objects) => Influence::Objects(objects),
            None => Influence::Everything,
        }
    }

    /// kustomize drops every comment.
    fn inputs_with_lost_comments(&self) -> Vec<&Path> {
        self.inputs.iter().map(PathBuf::as_path).collect()
    }
}

/// Gives `None` for a file that holds anything but resources and patches that name their object.
fn objects_named_in(path: &Path, files: &Files) -> Option<Vec<ObjectName>> {
    let mut objects = Vec::new();

    for document in files.parse(&files.read(path).ok()?) {
        let document = document.ok()?;
        let root = document.root();
        if root.str("apiVersion").starts_with("kustomize.config") {
            return None;
        }

        objects.push(ObjectName {
            kind: root.non_empty("kind")?.text().into(),
            name: root.get("metadata").get("name")?.text().into(),
        });
    }

    Some(objects)
}
