//! What one declaration deploys.

use std::path::PathBuf;
use std::sync::Arc;

use crate::applier::{Applier, ApplierName};
use crate::doubt::Doubt;
use crate::gap::GapCause;
use crate::render::Renderer;
use crate::yaml::Excerpt;

pub enum DeployableContent {
    Rendered(Arc<dyn Renderer>),
    /// They are applied as they are.
    Files(Vec<PathBuf>),
}

/// Manifests that are applied together.
pub struct Deployable {
    pub content: DeployableContent,
    pub applier: Applier,
    pub doubt: Option<Doubt>,
    /// The cluster's name, unless it is the one in which the declaration is.
    pub destination: Option<String>,
    /// The objects besides the declaration that it is made from, such as a ConfigMap of values.
    pub fed_by: Vec<Excerpt>,
    /// Whether all that goes into it is in the repository, so that a failure to render is the
    /// repository's fault.
    pub is_self_contained: bool,
}

impl Deployable {
    pub(super) fn new(content: DeployableContent, applier: Applier) -> Self {
        Self {
            content,
            applier,
            doubt: None,
            destination: None,
            fed_by: Vec::new(),
            is_self_contained: true,
        }
    }

    pub(super) fn rendered(renderer: impl Renderer + 'static, applier: Applier) -> Self {
        Self::new(DeployableContent::Rendered(Arc::new(renderer)), applier)
    }
}

#[derive(Default)]
pub struct Deployed {
    pub units: Vec<Deployable>,
    /// Each says why some of it cannot be played.
    pub unplayed: Vec<Unplayed>,
    /// The charts, folders and files that it names, which are not deployed as they stand even if
    /// no unit reads them.
    pub claims: Vec<PathBuf>,
}

impl Deployed {
    pub(super) fn add(&mut self, unit: Result<Deployable, GapCause>) {
        match unit {
            Ok(unit) => self.units.push(unit),
            Err(reason) => self.unplayed.push(reason.into()),
        }
    }
}

pub struct Unplayed {
    /// It is `None` where that is the declaration itself.
    pub subject: Option<ApplierName>,
    pub cause: GapCause,
}

impl From<GapCause> for Unplayed {
    fn from(cause: GapCause) -> Self {
        Self {
            subject: None,
            cause,
        }
    }
}
