//! The ways in which a release is given its values.

use std::path::PathBuf;

use crate::files::Files;
use crate::yaml::Excerpt;

/// One layer of values. Later layers win.
#[derive(Debug, Clone)]
pub enum Values {
    File(PathBuf),
    /// A mapping in a manifest.
    Written(Excerpt),
}

impl Values {
    /// From a mapping, or from text that holds YAML.
    pub fn of(written: Excerpt) -> Vec<Self> {
        if written.value().is_mapping() {
            return vec![Self::Written(written)];
        }
        Excerpt::embedded_in(written.value())
            .into_iter()
            .map(Self::Written)
            .collect()
    }

    pub(super) fn path(&self) -> Option<&PathBuf> {
        match self {
            Self::File(path) => Some(path),
            Self::Written(_) => None,
        }
    }

    pub(super) fn mappings(&self, files: &Files) -> Vec<Excerpt> {
        match self {
            Self::File(path) => {
                Vec::from_iter(files.documents(path).into_iter().map(Excerpt::root))
            }
            Self::Written(mapping) => vec![mapping.clone()],
        }
    }
}

/// One `--set`, or one of its kin.
#[derive(Debug, Clone)]
pub struct SetValue {
    pub flag: &'static str,
    /// It is in helm's syntax, as `a.b=1,c=2`.
    pub assignment: String,
    /// Where the value is written, if it sets one.
    pub at: Option<Excerpt>,
}

impl SetValue {
    pub fn as_given(flag: &'static str, assignment: &str) -> Self {
        Self {
            flag,
            assignment: assignment.into(),
            at: None,
        }
    }

    /// A comma in the value is text, unless braces make it a list.
    pub fn one(flag: &'static str, name: &str, value: &str, at: Option<Excerpt>) -> Self {
        let is_list = value.starts_with('{') && value.ends_with('}');
        let value = if is_list {
            value.to_owned()
        } else {
            value.replace("\\,", ",").replace(',', "\\,")
        };
        Self {
            flag,
            assignment: format!("{name}={value}"),
            at,
        }
    }

    pub(super) fn with_value(&self, value: &str) -> Self {
        let name = self.assignment.split('=').next().unwrap_or_default();
        Self::one(self.flag, name, value, None)
    }
}
