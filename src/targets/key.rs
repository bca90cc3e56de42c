//! What a target is known by: to a person, and from one revision to the next.

use std::fmt;
use std::path::PathBuf;

use crate::guesses::ENVIRONMENT_NAMES;
use crate::render::RendererKind;

/// It is the same for a target and its earlier revision. Each path in it is relative to what was
/// checked.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum TargetKey {
    /// The plain files of the environment with these labels.
    Files(Vec<String>),
    /// A chart, an overlay or a plan that nothing deploys.
    Source(RendererKind, Place),
    /// The plain files that an overlay lists, where that cannot be built.
    FilesOfOverlay(PathBuf),
    /// The cluster in which a seed's declarations are.
    Home(Place),
    /// A cluster that declarations know by name. It has a seed's place too if an earlier seed
    /// brings the same workloads there.
    Destination(String, Option<Place>),
    /// An entry under `targets` in `rolllint.yaml`, or a further cluster that it deploys to.
    Named(String, Option<TargetName>),
    /// One of several namespaces that a pipeline applies another target to.
    InNamespace(Box<TargetKey>, String),
    Sum(TargetName),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Place {
    pub path: PathBuf,
    /// What tells it from others at the same path, such as the name of a values file.
    pub variant: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TargetName {
    /// It is a path, an environment's labels, or a name that the user or a tool gave.
    pub stem: String,
    pub variant: Option<String>,
}

impl TargetName {
    pub fn new(stem: impl Into<String>) -> Self {
        Self {
            stem: stem.into(),
            variant: None,
        }
    }

    pub fn with_variant(self, variant: Option<String>) -> Self {
        Self { variant, ..self }
    }

    /// The last word that is the usual name of an environment: `prod` for `apps/web-prod/eu`.
    pub fn environment(&self) -> Option<&'static str> {
        let parts = self.variant.iter().chain([&self.stem]);
        let mut words =
            parts.flat_map(|part| part.rsplit(|letter: char| !letter.is_alphanumeric()));
        words.find_map(|word| {
            ENVIRONMENT_NAMES
                .iter()
                .copied()
                .find(|usual| *usual == word)
        })
    }

    /// The name without the folders above it. `web/eu` and `api/eu` have the same one.
    pub fn last_part(&self) -> Self {
        Self {
            stem: self.stem.rsplit('/').next().unwrap_or_default().into(),
            variant: self.variant.clone(),
        }
    }
}

impl fmt::Display for TargetName {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.variant {
            Some(variant) => write!(out, "{} ({variant})", self.stem),
            None => write!(out, "{}", self.stem),
        }
    }
}
