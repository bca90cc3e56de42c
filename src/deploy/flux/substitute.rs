//! Flux's `postBuild`, which fills variables into a build.

use std::path::{Path, PathBuf};

use super::variable_faults::{self, is_switched_off};
use super::variables::Variables;
use crate::problem::Problem;
use crate::render::filled::{self, Variable};
use crate::render::kustomize::Overlay;
use crate::render::{RenderContext, Renderer, RendererKind, Rendering, Traced};
use crate::yaml::{self, Excerpt};

pub(super) struct Substitution {
    pub overlay: Overlay,
    pub variables: Variables,
}

impl Renderer for Substitution {
    fn kind(&self) -> RendererKind {
        self.overlay.kind()
    }

    fn path(&self) -> &Path {
        self.overlay.path()
    }

    fn render(&self, context: RenderContext) -> Result<Rendering, Problem> {
        let built = self.overlay.render(context)?;
        let text = &built.manifests.text;

        // With no variables, Flux leaves the text alone.
        if (self.variables.known.is_empty() && !self.variables.may_have_more) || !text.contains('$')
        {
            return Ok(built);
        }

        let documents = yaml::parse_valid(&built.manifests);
        let mut filled = String::new();
        for document in &documents {
            let written = text[document.range.clone()]
                .trim_start_matches("---")
                .trim_start_matches(['\r', '\n']);

            filled += "---\n";
            if is_switched_off(document) {
                filled += written;
            } else {
                filled += &self.variables.fill(written);
            }
        }

        let known = self.variables.known.iter();
        let variables: Vec<_> = known
            .filter_map(|(name, at)| {
                Some(Variable {
                    name: name.clone(),
                    at: at.clone()?,
                })
            })
            .collect();
        let built = Rendering {
            variable_fault: variable_faults::first(
                &documents,
                &self.overlay,
                &self.variables,
                context,
            ),
            ..built
        };
        Ok(built.reworked(filled, move |query, earlier| {
            let document = earlier.get(query.position()?)?;
            let twin = document.root().follow_by_position(&query.value.path())?;

            filled::variable_behind(twin, query, &variables).or_else(|| {
                let is_literal = twin.text() == query.value.text() || query.value.is_key();
                Some(Traced {
                    is_literal,
                    ..Traced::new(Excerpt::of(twin))
                })
            })
        }))
    }

    fn inputs(&self, context: RenderContext) -> Vec<PathBuf> {
        self.overlay.inputs(context)
    }
}
