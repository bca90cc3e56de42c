//! The place where a person would make an edit.

use std::path::PathBuf;

use serde::Serialize;

use crate::files::{self, Files};
use crate::render::Traced;
use crate::yaml::{Excerpt, Setting, Source, YamlNode};

pub struct EditSite {
    pub kind: SiteKind,
    pub file: PathBuf,
    pub line: Option<usize>,
    /// They have the file's own keys for `Values`, and else those of the object.
    pub settings: Vec<Setting>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum SiteKind {
    /// The file has the object's own fields, as a manifest or a patch does.
    Manifest,
    /// The file has a value that the field is made from.
    Values,
    /// The file computes the field, as HCL or a Go template does.
    Expression,
    /// The file is a chart's template, and the chart has no value for the field.
    Template,
    /// All that is known is that the file renders the object.
    Rendering,
    /// The file is a dump or a snapshot, so it is the cluster that has to change.
    Cluster,
}

/// From a value in the output of a Go template, such as helmfile's templated values, to the line of
/// the template that has its key.
///
/// Several lines with one key are paired in order, and only if both texts have equally many.
pub(super) fn line_in_template(value: YamlNode, files: &Files) -> Option<Traced> {
    let output = value.source();
    if files::is_cached(&output.path) {
        return None;
    }
    let template = files.read(&output.path).ok()?;
    let key = value.key()?;

    let in_output = values_of(key.text(), output);
    let in_template = values_of(key.text(), &template);
    if in_output.len() != in_template.len() {
        return None;
    }

    let position = in_output
        .iter()
        .position(|&start| output.line(start) == key.line())?;
    let start = in_template[position];
    let end = template.line_range(template.line(start)).end;
    Some(Traced {
        is_literal: false,
        ..Traced::new(Excerpt::foreign(
            &template,
            start..end.max(start),
            value.text(),
        ))
    })
}

/// Where the value starts, in each line that starts with a key.
fn values_of(key: &str, source: &Source) -> Vec<usize> {
    let mut starts = Vec::new();
    let mut end = 0;

    for line in source.text.split_inclusive('\n') {
        end += line.len();
        let rest = line.trim_start_matches([' ', '-']).strip_prefix(key);
        if let Some(value) = rest.and_then(|rest| rest.strip_prefix(':')) {
            starts.push(end - value.trim_start_matches(' ').len());
        }
    }
    starts
}
