//! A whole plan.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use super::resource::ResourceChange;
use crate::gap::{Gap, GapCause, GapKind};
use crate::problem::{Omissions, Problem, SkipReason};
use crate::render::provenance::Provenance;
use crate::render::{RenderContext, Renderer, RendererKind, Rendering};
use crate::yaml::{Document, Origin, Source};

#[derive(Clone)]
pub struct Plan {
    before: Arc<Source>,
    after: Arc<Source>,
}

impl Plan {
    pub fn is_one(text: &str) -> bool {
        // Both tools write this key first.
        let start = &text[..text.floor_char_boundary(200)];
        text.trim_start().starts_with('{')
            && start.contains("\"format_version\"")
            && text.contains("\"planned_values\"")
    }

    /// Gives `None` for a plan with nothing to check.
    pub fn read(source: &Source, omissions: &mut Omissions) -> Option<Self> {
        let parsed = serde_json::from_str(&source.text).map_err(|error| {
            Problem::new(&source.path, format!("broken plan: {error}")).on_line(Some(error.line()))
        });
        let plan: Value = omissions.unless_failed(parsed)?;

        let mut before = String::new();
        let mut after = String::new();
        let changes: Vec<_> = ResourceChange::all_in(&plan).collect();
        for change in &changes {
            if let Some(object) = change.running_object() {
                append(&mut before, change.address, &object);
            }

            match change.planned_object() {
                Some(mut object) => {
                    changes
                        .iter()
                        .for_each(|other| other.add_keys_to(&mut object));
                    append(&mut after, change.address, &object);
                }
                None if change.deploys_manifests() => omissions.skip_as_gap(Gap::new(
                    GapKind::Release,
                    &source.path,
                    GapCause::ReleaseInPlan(change.address.into()),
                )),
                None => {}
            }
        }

        if after.is_empty() {
            omissions.skip(&source.path, SkipReason::EmptyPlan);
            return None;
        }
        Some(Self {
            before: Source::new(&source.path, before, Origin::Rendered),
            after: Source::new(&source.path, after, Origin::Rendered),
        })
    }
}

/// The address goes where helm puts a template's path.
fn append(manifests: &mut String, address: &str, object: &Value) {
    *manifests += &format!(
        "---\n# Source: {}\n{object:#}\n",
        address.replace(char::is_control, " ")
    );
}

impl Renderer for Plan {
    fn kind(&self) -> RendererKind {
        RendererKind::Plan
    }

    fn path(&self) -> &Path {
        &self.after.path
    }

    fn render(&self, _: RenderContext) -> Result<Rendering, Problem> {
        Ok(Rendering {
            // A plan that only creates has no rollout of its own, so its verdicts are those of the
            // next one.
            running: (!self.before.text.is_empty()).then(|| Arc::clone(&self.before)),
            ..Rendering::new(Arc::clone(&self.after), self.clone())
        })
    }

    fn inputs(&self, _: RenderContext) -> Vec<PathBuf> {
        vec![self.after.path.clone()]
    }

    fn runs_a_tool(&self) -> bool {
        false
    }
}

impl Provenance for Plan {
    fn inputs(&self) -> &[PathBuf] {
        std::slice::from_ref(&self.after.path)
    }

    fn address_of(&self, document: &Document) -> Option<String> {
        document.source_comment().map(String::from)
    }
}
