//! What a target is made of, before it is rendered.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::key::{TargetKey, TargetName};
use super::manifest_file::ManifestFile;
use super::unit::{PlainFile, Unit};
use crate::config::TargetSettings;
use crate::doubt::Doubt;
use crate::render::Renderer;
use crate::yaml::Excerpt;

#[derive(Clone)]
pub struct TargetPlan {
    pub name: TargetName,
    pub(super) key: TargetKey,
    pub path: PathBuf,
    pub settings: TargetSettings,
    pub(super) extent: TargetExtent,
    pub(super) files: Vec<PlainFile>,
    /// The seeds, declarations and deployed units that reach its cluster.
    pub(super) followed: Vec<Arc<Unit>>,
    /// The charts, overlays and plans that nothing deploys.
    pub(super) sources: Vec<Arc<Unit>>,
    pub(super) offered_policies: Vec<OfferedPolicy>,
    /// Every unit of the branches that it has a part of. Those of other clusters may declare its
    /// own.
    pub(super) kin: Vec<Arc<[Arc<Unit>]>>,
}

/// How much of a cluster a target is known to be.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TargetExtent {
    /// It is all of a cluster, or all that the user wants played together.
    Whole,
    /// Other targets may reach the same cluster.
    Open,
    /// It is checked only in place of an overlay that includes it and could not be built.
    Part,
}

/// A plain file with no workload, such as a quota beside a chart, which may govern what is
/// rendered.
#[derive(Clone)]
pub(super) struct OfferedPolicy {
    pub file: PlainFile,
    /// Whether its place alone says that it applies. If not, it must name one of the target's
    /// namespaces.
    pub applies_by_place: bool,
}

impl TargetPlan {
    pub(super) fn new(
        name: TargetName,
        key: TargetKey,
        path: &Path,
        settings: TargetSettings,
    ) -> Self {
        Self {
            name,
            key,
            path: path.to_owned(),
            settings,
            extent: TargetExtent::Open,
            files: Vec::new(),
            followed: Vec::new(),
            sources: Vec::new(),
            offered_policies: Vec::new(),
            kin: Vec::new(),
        }
    }

    pub(super) fn absorb(&mut self, part: Self) {
        self.files.extend(part.files);
        self.followed.extend(part.followed);
        self.sources.extend(part.sources);
        self.kin.extend(part.kin);
        self.settings.namespace = self.settings.namespace.take().or(part.settings.namespace);
    }

    pub fn is_followed(&self) -> bool {
        !self.followed.is_empty()
    }

    pub(super) fn is_undeployed(&self) -> bool {
        self.settings.doubt == Some(Doubt::NotDeployed)
    }

    pub fn renderers(&self) -> impl Iterator<Item = &dyn Renderer> {
        self.sources.iter().filter_map(|unit| unit.renderer())
    }

    pub(super) fn units(&self) -> impl Iterator<Item = &Arc<Unit>> {
        let files = self.files.iter().map(|file| &file.unit);
        files.chain(&self.followed).chain(&self.sources)
    }

    /// The files of its kin that hold these objects, and then those that declare them in turn. An
    /// Application in the hub's files, say, declares what runs in a spoke.
    pub(super) fn holders_of<'e>(
        &self,
        objects: impl Iterator<Item = &'e Excerpt>,
        own: &[Arc<ManifestFile>],
    ) -> Vec<Arc<ManifestFile>> {
        let document_of = |object: &Excerpt| object.value().document().id;
        let mut wanted: FxHashSet<_> = objects.map(document_of).collect();
        let mut known: FxHashSet<_> = own.iter().map(|file| file.id).collect();

        // Whatever declares or feeds something has been rendered.
        let kin = self.kin.iter().flat_map(|units| units.iter());
        let mut candidates: Vec<_> = kin
            .filter_map(|unit| Some((unit, unit.rendered_so_far()?)))
            .collect();
        candidates.sort_by_key(|(unit, _)| (unit.cluster(), unit.is_suspended()));
        let files = candidates.iter().flat_map(|(_, rendered)| &rendered.files);

        let mut holders = Vec::new();
        while let Some(file) = files.clone().find(|file| {
            !known.contains(&file.id) && file.documents.iter().any(|one| wanted.contains(&one.id))
        }) {
            known.insert(file.id);
            wanted.extend(file.declared_by.iter().map(document_of));
            holders.push(Arc::clone(file));
        }
        holders
    }
}
