//! The name of an object, which can outlive the model.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::model::Meta;
use crate::secrets;

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Subject {
    pub kind: String,
    pub namespace: Option<String>,
    pub name: String,
}

impl Subject {
    pub(super) fn without_secrets(&self) -> Self {
        let hide = |text: &str| secrets::hide(text).into_owned();

        Self {
            kind: self.kind.clone(),
            namespace: self.namespace.as_deref().map(hide),
            name: hide(&self.name),
        }
    }

    pub(super) fn of(meta: &Meta) -> Self {
        let namespace = if meta.namespace.is_empty() {
            None
        } else {
            Some(meta.namespace.into())
        };
        Self {
            kind: meta.kind.into(),
            namespace,
            name: meta.name.into(),
        }
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.namespace {
            Some(namespace) => write!(out, "{} {namespace}/{}", self.kind, self.name),
            None => write!(out, "{} {}", self.kind, self.name),
        }
    }
}
