//! The way back from objects that were made by filling variables into a template.

use std::path::{Path, PathBuf};

use super::provenance::{Provenance, TraceQuery, Traced, Wanted};
use crate::yaml::{Excerpt, YamlNode};

/// A variable, and where its value is written.
#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub at: Excerpt,
}

/// What one rendered document was made from.
pub struct Filling {
    pub template: Excerpt,
    pub variables: Vec<Variable>,
}

pub struct FilledProvenance {
    pub inputs: Vec<PathBuf>,
    /// There is one for each rendered document.
    pub fillings: Vec<Filling>,
}

impl Provenance for FilledProvenance {
    fn inputs(&self) -> &[PathBuf] {
        &self.inputs
    }

    fn trace(&self, query: &TraceQuery) -> Option<Traced> {
        let Filling {
            template,
            variables,
        } = self.fillings.get(query.position()?)?;
        let twin = template.value().follow_by_position(&query.value.path())?;

        if let Some(variable) = variable_behind(twin, query, variables) {
            return Some(variable);
        }
        let at = query.descend(Excerpt::of(twin))?;
        Some(Traced {
            is_literal: at.value().text() == query.innermost().text(),
            ..Traced::new(at)
        })
    }

    fn inputs_with_lost_comments(&self) -> Vec<&Path> {
        self.inputs.iter().map(PathBuf::as_path).collect()
    }
}

/// The variable that a template's text names, and whose value is the whole of the rendered one.
pub fn variable_behind(
    template: YamlNode,
    query: &TraceQuery,
    variables: &[Variable],
) -> Option<Traced> {
    let value = query.innermost();
    if template.text() == value.text() || value.is_key() || query.wanted == Wanted::Definition {
        return None;
    }

    let words: Vec<_> = template
        .text()
        .split(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .collect();
    let is_behind = |variable: &&Variable| {
        words.contains(&variable.name.as_str()) && variable.at.value().text() == value.text()
    };
    variables
        .iter()
        .rfind(is_behind)
        .map(|variable| Traced::text(variable.at.clone()))
}

/// Writes objects as the documents of one text.
pub fn stream(objects: &[serde_json::Value]) -> String {
    objects
        .iter()
        .map(|object| format!("---\n{object:#}\n"))
        .collect()
}
