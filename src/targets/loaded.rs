//! A target with its manifests.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::graph::Graph;
use super::key::{TargetKey, TargetName};
use super::manifest_file::{ManifestFile, manifests};
use super::plan::TargetExtent;
use super::unit::{Reason, Unit};
use crate::ci::Pipeline;
use crate::config::TargetSettings;
use crate::files::Scratch;
use crate::model::Manifest;
use crate::paths;
use crate::problem::Omissions;
use crate::sync_fault::SyncFault;
use crate::yaml::YamlNode;

pub struct LoadedTarget {
    /// It is `title` as reports and baselines have it.
    pub name: String,
    pub(super) title: TargetName,
    pub(super) key: TargetKey,
    pub(super) extent: TargetExtent,
    pub(super) units: Vec<Arc<Unit>>,
    pub settings: TargetSettings,
    pub files: Vec<Arc<ManifestFile>>,
    /// What is known to be in the cluster already.
    pub cluster: Vec<Arc<ManifestFile>>,
    /// The revision that is running now, if it is known.
    pub running: Option<Vec<Arc<ManifestFile>>>,
    /// The name of the target that the running revision is from.
    pub earlier_name: Option<String>,
    /// The running workloads that another target defined then.
    pub(super) moved_in: Vec<MovedDocument>,
    /// The kind and name of each custom resource whose pods are accounted for.
    pub operated: Vec<(String, String)>,
    /// What makes its appliers fail, as far as that showed while they were followed.
    pub faults: Vec<SyncFault>,
    /// The files that are not in it, and that declare some of it.
    pub upstream: Vec<Arc<ManifestFile>>,
    /// If it is a sum of targets, the name of each with its files.
    pub(super) summands: Vec<(String, Vec<Arc<ManifestFile>>)>,
}

#[derive(Clone)]
pub(super) struct MovedDocument {
    pub file: Arc<ManifestFile>,
    pub position: usize,
}

impl LoadedTarget {
    pub(super) fn new(title: TargetName, key: TargetKey, settings: TargetSettings) -> Self {
        Self {
            name: title.to_string(),
            title,
            key,
            extent: TargetExtent::Open,
            units: Vec::new(),
            settings,
            files: Vec::new(),
            cluster: Vec::new(),
            running: None,
            earlier_name: None,
            moved_in: Vec::new(),
            operated: Vec::new(),
            faults: Vec::new(),
            upstream: Vec::new(),
            summands: Vec::new(),
        }
    }

    /// The name of the target that an object belongs to, which in a sum is not the sum's own.
    pub fn name_for(&self, object: YamlNode) -> &str {
        let has_it = |files: &[Arc<ManifestFile>]| {
            files
                .iter()
                .any(|file| file.source.id == object.source().id)
        };
        self.summands
            .iter()
            .find(|(_, files)| has_it(files))
            .map_or(&self.name, |(name, _)| name)
    }

    /// Whether it has parts of an overlay that could not be built and may change them.
    pub fn may_be_changed_above(&self) -> bool {
        self.units.iter().any(|unit| unit.changed_by().is_some())
    }

    /// Whether its releases, Applications and Kustomizations were followed, so that any which is
    /// not played is a gap already.
    pub fn is_followed(&self) -> bool {
        self.units
            .iter()
            .any(|unit| matches!(unit.reason, Reason::Declared | Reason::Deployed(_)))
    }

    pub fn has_summand(&self, name: &str) -> bool {
        self.summands.iter().any(|(other, _)| other == name)
    }

    /// One that does not holds only what other targets share, such as a quota beside a chart.
    pub fn runs_pods(&self) -> bool {
        self.files.iter().any(|file| file.runs_pods())
    }

    pub fn running_manifests(&self) -> Option<Vec<Manifest<'_>>> {
        let mut running = manifests(self.running.as_ref()?);
        running.extend(
            self.moved_in
                .iter()
                .filter_map(|moved| moved.file.manifests().nth(moved.position)),
        );
        Some(running)
    }

    /// Every file that the running revision has objects from.
    pub(super) fn running_files(&self) -> impl Iterator<Item = &Arc<ManifestFile>> + Clone {
        self.running
            .iter()
            .flatten()
            .chain(self.moved_in.iter().map(|moved| &moved.file))
    }
}

pub struct LoadedInput {
    pub targets: Vec<LoadedTarget>,
    /// Where only changed files are checked, the other targets that those may share room with.
    pub(super) bystanders: Vec<LoadedTarget>,
    /// The targets that are taken to draw on the same room, each group as one.
    pub sums: Vec<LoadedTarget>,
    /// The keys of all targets, with those that were not loaded.
    pub(super) keys: Vec<TargetKey>,
    pub(super) graph: Graph,
    pub omissions: Omissions,
    /// It is kept only if the request asks for that.
    pub earlier: Option<Box<EarlierRevision>>,
}

/// The running revision, loaded as if it were the one to check.
pub struct EarlierRevision {
    pub input: LoadedInput,
    /// Its files are in this folder, as today's are in `folder_today`.
    pub folder: PathBuf,
    pub folder_today: PathBuf,
    /// A commit's files are deleted along with this.
    pub(super) _checkout: Option<Scratch>,
}

impl EarlierRevision {
    /// Where one of its files is today.
    pub fn path_today(&self, path: &Path) -> PathBuf {
        match paths::relative_to(path, &self.folder) {
            Some(inside) => paths::absolute(&self.folder_today.join(inside)),
            None => paths::absolute(path),
        }
    }
}

impl LoadedInput {
    pub fn pipelines(&self) -> &[Pipeline] {
        &self.graph.checked.pipelines
    }

    /// Every file that had something for the check, even if it could not be played.
    pub fn files_read(&self) -> impl Iterator<Item = &Path> {
        let of_targets = self.targets.iter().flat_map(|target| {
            target
                .files
                .iter()
                .chain(&target.upstream)
                .chain(&target.cluster)
                .chain(target.running_files())
                .flat_map(|file| {
                    let is_bystander = |input: &&PathBuf| {
                        file.provenance
                            .as_ref()
                            .is_some_and(|provenance| provenance.may_ignore(input))
                    };
                    file.inputs()
                        .iter()
                        .filter(move |input| !is_bystander(input))
                })
        });
        let pipelines = self
            .pipelines()
            .iter()
            .map(|pipeline| &pipeline.document.source.path);
        let gaps = self
            .omissions
            .gaps
            .iter()
            .flat_map(|gap| gap.inputs.iter().chain([&gap.file]));
        let problems = self.omissions.problems.iter().map(|problem| &problem.file);

        of_targets
            .chain(pipelines)
            .chain(gaps)
            .chain(problems)
            .map(PathBuf::as_path)
    }
}
