//! What one declaration deploys.

use std::path::PathBuf;
use std::sync::Arc;

use crate::applier::{Applier, ApplierName};
use crate::doubt::Doubt;
use crate::gap::GapCause;
use crate::model::kinds;
use crate::model::reading::{self, Unread};
use crate::render::Renderer;
use crate::sync_fault::SyncFault;
use crate::yaml::Excerpt;
use crate::yaml::Lookup;
use crate::yaml::YamlNode;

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
    pub faults: Vec<SyncFault>,
    /// The fields that it sets, and that are not read.
    pub unread: Vec<UnreadField>,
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

#[derive(Clone)]
pub struct UnreadField {
    pub owner: ApplierName,
    pub name: String,
    pub at: Excerpt,
}

impl UnreadField {
    /// `kind` is a row of the table in `model/reading.yaml`.
    pub(super) fn all_in(
        spec: Option<YamlNode>,
        (group, kind): (&str, &str),
        owner: &ApplierName,
    ) -> Vec<Self> {
        let unread = reading::unread_fields(group, kind, spec).into_iter();
        unread.map(|field| Self::new(field, owner)).collect()
    }

    pub(super) fn new(Unread { at, name }: Unread, owner: &ApplierName) -> Self {
        Self {
            owner: owner.clone(),
            name,
            at: Excerpt::of(at),
        }
    }

    pub(super) fn of_object(object: YamlNode, owner: &ApplierName) -> Vec<Self> {
        let group = kinds::group_of(object.str("apiVersion"));
        Self::all_in(object.get("spec"), (group, object.str("kind")), owner)
    }

    pub(super) fn doubt(&self) -> Doubt {
        Doubt::UnreadField(self.owner.clone(), self.name.clone())
    }
}
