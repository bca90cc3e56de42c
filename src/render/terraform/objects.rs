//! Writes evaluated objects as manifests, and leads from each value back to its place.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::files::Files;
use crate::problem::Problem;
use crate::render::context::RenderContext;
use crate::render::provenance::{Provenance, TraceQuery, Traced, Untracked};
use crate::render::renderer::{Renderer, RendererKind, Rendering};
use crate::secrets;
use crate::terraform::{self, HclPlace, Value};
use crate::yaml::{Document, Excerpt, Origin, PathStep, Source, SourceId, YamlNode};

/// What all the objects of one root, or of one plan, were made from.
#[derive(Debug, Default)]
pub struct Origins {
    /// The root's folder, or the plan's file.
    pub path: PathBuf,
    pub is_plan: bool,
    pub inputs: Vec<PathBuf>,
    /// The places of the values that resources which are not played use too.
    pub shared: FxHashSet<(SourceId, usize)>,
}

impl Origins {
    /// Where the value at a path in `root` is written. One that has no place of its own, such as a
    /// default, is at the block around it.
    fn trace(&self, root: &Value, path: &[PathStep]) -> Option<Traced> {
        let mut value = root;
        let mut place = root.place.clone();
        for step in path {
            value = match *step {
                PathStep::Key(key) => value.entries()?.get(key)?,
                PathStep::Item(index, _) => value.items()?.get(index)?,
            };
            place = value
                .place
                .clone()
                .or(place.as_ref().map(HclPlace::as_expression));
        }

        let place = place.filter(|place| place.source().origin == Origin::File)?;
        let at = match &place {
            HclPlace::Yaml(excerpt) => Excerpt::clone(excerpt),
            _ => Excerpt::foreign(
                place.source(),
                place.span(),
                &value.shown().unwrap_or_default(),
            ),
        };
        Some(Traced {
            is_literal: !matches!(place, HclPlace::Expression(..))
                && !self.shared.contains(&place.id()),
            ..Traced::new(at)
        })
    }
}

/// A value that is handed to another tool as YAML.
#[derive(Debug)]
pub struct Evaluated {
    pub written: Excerpt,
    value: Value,
    origins: Arc<Origins>,
}

impl Evaluated {
    pub fn new(value: Value, origins: &Arc<Origins>) -> Option<Self> {
        let source = Source::new(
            &origins.path,
            format!("{:#}", value.to_json()),
            Origin::Rendered,
        );
        secrets::record(&source);

        Some(Self {
            written: Excerpt::all_in(&source).pop()?,
            value,
            origins: Arc::clone(origins),
        })
    }

    /// Gives `None` for a value that is no part of it.
    pub fn trace(&self, part: YamlNode) -> Option<Traced> {
        if !part.is_in(self.written.value().document()) {
            return None;
        }
        self.origins.trace(&self.value, &part.path())
    }
}

pub struct ResourceObject {
    pub address: String,
    pub manifest: Value,
    /// What is running, if a plan shows that.
    pub before: Option<Value>,
    /// The file that has its resource.
    pub file: PathBuf,
}

#[derive(Clone)]
pub struct Objects {
    pub origins: Arc<Origins>,
    pub all: Arc<[ResourceObject]>,
}

impl Objects {
    /// Each address goes where helm puts a template's path.
    fn source_of(&self, manifest_of: fn(&ResourceObject) -> Option<&Value>) -> Arc<Source> {
        let document_of = |object: &ResourceObject| {
            let json = serde_json::to_string_pretty(manifest_of(object)?).unwrap_or_default();
            let address = object.address.replace(char::is_control, " ");
            Some(format!("---\n# Source: {address}\n{json}\n"))
        };
        let text: String = self.all.par_iter().filter_map(document_of).collect();

        let source = Source::new(&self.origins.path, text, Origin::Rendered);
        secrets::record(&source);
        source
    }
}

impl Renderer for Objects {
    fn kind(&self) -> RendererKind {
        if self.origins.is_plan {
            RendererKind::Plan
        } else {
            RendererKind::Terraform
        }
    }

    fn path(&self) -> &Path {
        &self.origins.path
    }

    fn render(&self, _: RenderContext) -> Result<Rendering, Problem> {
        let mut rendering = Rendering::new(
            self.source_of(|object| Some(&object.manifest)),
            self.clone(),
        );

        // A plan that only creates has no rollout of its own, so its verdicts are those of the next.
        if self.all.iter().any(|object| object.before.is_some()) {
            rendering.running = Some(self.source_of(|object| object.before.as_ref()));
        }
        Ok(rendering)
    }

    fn inputs(&self, _: RenderContext) -> Vec<PathBuf> {
        self.origins.inputs.clone()
    }

    fn runs_a_tool(&self) -> bool {
        false
    }
}

impl Provenance for Objects {
    fn inputs(&self) -> &[PathBuf] {
        &self.origins.inputs
    }

    fn trace(&self, query: &TraceQuery) -> Option<Traced> {
        let object = self.all.get(query.position()?)?;
        let traced = self.origins.trace(&object.manifest, &query.value.path())?;

        match query.descend(traced.at.clone()) {
            Some(at) => Some(Traced { at, ..traced }),
            None => Some(Traced {
                is_literal: false,
                ..traced
            }),
        }
    }

    fn template_of(&self, document: &Document) -> Option<PathBuf> {
        let address = document.source_comment()?;
        let object = self.all.iter().find(|object| object.address == address)?;
        Some(object.file.clone())
    }

    fn address_of(&self, document: &Document) -> Option<String> {
        document.source_comment().map(String::from)
    }

    fn inputs_with_lost_comments(&self) -> Vec<&Path> {
        if self.origins.is_plan {
            return Vec::new();
        }
        self.origins.inputs.iter().map(PathBuf::as_path).collect()
    }

    /// Many teams keep their variables files out of git.
    fn untracked_inputs(
        &self,
        earlier: &dyn Fn(&Path) -> Option<PathBuf>,
        files: &Files,
    ) -> Untracked {
        let top = files.repository_of(&self.origins.path).unwrap_or_default();
        let is_untracked = |path: &&PathBuf| {
            terraform::is_variables_file(path)
                && earlier(path).is_some_and(|twin| !files.exists(&twin))
                && files.is_ignored(path, &top)
        };

        Untracked {
            paths: self
                .origins
                .inputs
                .iter()
                .filter(is_untracked)
                .cloned()
                .collect(),
            lost: Vec::new(),
        }
    }
}
