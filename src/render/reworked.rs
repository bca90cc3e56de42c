//! A rendering that a further step was run on, such as a post-renderer or a substitution of
//! variables.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::provenance::ChartWay;
use super::provenance::{Influence, Layers, Provenance, TraceQuery, Traced, Untracked};
use super::renderer::Rendering;
use crate::files::Files;
use crate::yaml::Setting;
use crate::yaml::{self, Document, Lookup};

/// Finds a value in the step's own inputs, or else in the documents that the step was given.
type StepBack = dyn Fn(&TraceQuery, &[Document]) -> Option<Traced> + Send + Sync;

struct Reworked {
    earlier: Arc<dyn Provenance>,
    documents: Vec<Document>,
    step_back: Box<StepBack>,
}

impl Rendering {
    pub fn reworked(
        self,
        text: String,
        step_back: impl Fn(&TraceQuery, &[Document]) -> Option<Traced> + Send + Sync + 'static,
    ) -> Self {
        let provenance = Reworked {
            earlier: self.provenance,
            documents: yaml::parse_valid(&self.manifests),
            step_back: Box::new(step_back),
        };
        Self {
            manifests: self.manifests.with_text(text),
            provenance: Arc::new(provenance),
            ..self
        }
    }
}

impl Reworked {
    fn earlier_self(&self, document: &Document) -> Option<&Document> {
        let identity = |document| {
            let root = Document::root(document);
            (root.str("kind"), root.get("metadata").str("name"))
        };
        self.documents
            .iter()
            .find(|earlier| identity(earlier) == identity(document))
    }
}

impl Provenance for Reworked {
    fn inputs(&self) -> &[PathBuf] {
        self.earlier.inputs()
    }

    fn may_ignore(&self, input: &Path) -> bool {
        self.earlier.may_ignore(input)
    }

    fn layers(&self) -> Option<Layers> {
        self.earlier.layers()
    }

    fn trace(&self, query: &TraceQuery) -> Option<Traced> {
        let outer = (self.step_back)(
            &TraceQuery {
                embedded: None,
                ..*query
            },
            &self.documents,
        )?;
        if !self
            .documents
            .iter()
            .any(|document| outer.value().is_in(document))
        {
            return Some(Traced {
                at: query.descend(outer.at)?,
                ..outer
            });
        }

        let twin = outer.value();
        let value = if query.value.is_key() {
            twin.key()?
        } else {
            twin
        };
        let mut traced = self.earlier.trace(&TraceQuery {
            value,
            rendered: &self.documents,
            ..*query
        })?;
        traced.is_literal &= traced.value().text() == query.innermost().text() || outer.is_literal;
        Some(traced)
    }

    fn chart_way(&self, query: &TraceQuery, settings: &[Setting]) -> Option<ChartWay> {
        let earlier = self.earlier_self(query.value.document())?;
        let query = TraceQuery {
            value: earlier.root().follow(&query.value.path())?,
            rendered: &self.documents,
            ..*query
        };
        self.earlier.chart_way(&query, settings)
    }

    fn template_of(&self, document: &Document) -> Option<PathBuf> {
        self.earlier.template_of(self.earlier_self(document)?)
    }

    fn address_of(&self, document: &Document) -> Option<String> {
        self.earlier.address_of(self.earlier_self(document)?)
    }

    fn influence_of(&self, input: &Path, _: &[Document], files: &Files) -> Influence {
        match self.earlier.influence_of(input, &self.documents, files) {
            Influence::Objects(objects)
                if objects.iter().any(|object| object.name.contains('$')) =>
            {
                Influence::Everything
            }
            influence => influence,
        }
    }

    fn inputs_with_lost_comments(&self) -> Vec<&Path> {
        self.earlier.inputs_with_lost_comments()
    }

    fn untracked_inputs(
        &self,
        earlier: &dyn Fn(&Path) -> Option<PathBuf>,
        files: &Files,
    ) -> Untracked {
        self.earlier.untracked_inputs(earlier, files)
    }
}
