//! A target before and after it is rendered.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::manifest_file::{ManifestFile, manifests};
use crate::ci::Pipeline;
use crate::config::TargetSettings;
use crate::model::Manifest;
use crate::paths::PathSet;
use crate::problem::Omissions;
use crate::render::Renderer;
use crate::yaml::YamlNode;

/// What a target is made of.
#[derive(Clone)]
pub struct TargetSpec {
    pub name: String,
    /// It is the same for a target and its earlier revision.
    pub(super) key: String,
    pub path: PathBuf,
    pub settings: TargetSettings,
    pub(super) files: Vec<Arc<ManifestFile>>,
    pub renderers: Vec<Arc<dyn Renderer>>,
    pub(super) offered_policies: Vec<OfferedPolicy>,
    pub(super) is_part: bool,
    pub(super) changed_by: Option<PathBuf>,
    /// It is there if a deploying tool was followed to its files.
    pub followed: Option<Followed>,
    /// Whether it is known to be all of a cluster, or all that the user wants played together.
    pub(super) is_whole: bool,
    /// Whether it is loaded only because a target with changed files may share room with it.
    pub(super) is_bystander: bool,
}

#[derive(Clone, Default)]
pub struct Followed {
    pub(super) upstream: Vec<Arc<ManifestFile>>,
    /// They run, and no change reaches them.
    pub(super) suspended: Vec<Arc<ManifestFile>>,
    pub(super) omissions: Omissions,
}

impl TargetSpec {
    pub(super) fn absorb(&mut self, part: Self) {
        self.files.extend(part.files);
        self.renderers.extend(part.renderers);
        self.changed_by = self.changed_by.take().or(part.changed_by);
        self.settings.namespace = self.settings.namespace.take().or(part.settings.namespace);

        if let Some(more) = part.followed {
            let followed = self.followed.get_or_insert_default();
            followed.upstream.extend(more.upstream);
            followed.suspended.extend(more.suspended);
            followed.omissions.absorb(more.omissions);
        }
    }

    pub(super) fn new(name: String, key: String, path: PathBuf, settings: TargetSettings) -> Self {
        Self {
            name,
            key,
            path,
            settings,
            files: Vec::new(),
            renderers: Vec::new(),
            offered_policies: Vec::new(),
            is_part: false,
            changed_by: None,
            followed: None,
            is_whole: false,
            is_bystander: false,
        }
    }
}

/// A plain file with no workload, such as a quota beside a chart, which may govern what is
/// rendered.
#[derive(Clone)]
pub(super) struct OfferedPolicy {
    pub file: Arc<ManifestFile>,
    /// Whether its place alone says that it applies. If not, it must name one of the target's
    /// namespaces.
    pub applies_by_place: bool,
}

/// All that was found under some paths. Only what a deploying tool leads to is rendered yet.
#[derive(Default)]
pub struct Discovery {
    pub specs: Vec<TargetSpec>,
    /// The keys of all targets, with those that no changed file has a part in.
    pub(super) keys: Vec<String>,
    pub pipelines: Vec<Pipeline>,
    pub omissions: Omissions,
    /// What deploying tools were followed to.
    pub(super) claimed: PathSet,
}

pub struct LoadedTarget {
    pub name: String,
    pub(super) key: String,
    pub settings: TargetSettings,
    pub files: Vec<Arc<ManifestFile>>,
    /// What is known to be in the cluster already.
    pub cluster: Vec<Arc<ManifestFile>>,
    /// The revision that is running now, if it is known.
    pub running: Option<Vec<Arc<ManifestFile>>>,
    /// The running workloads that another target defined then.
    pub(super) moved_in: Vec<MovedDocument>,
    /// Whether it is checked only in place of an overlay that includes it and could not be built.
    pub(super) is_part: bool,
    /// If it is such a part, an overlay above it that may change it. No error in it is then
    /// certain.
    pub changed_by: Option<PathBuf>,
    /// Whether its releases, Applications and Kustomizations were followed, so that any which is
    /// not played is a gap already.
    pub is_followed: bool,
    /// The kind and name of each custom resource whose pods are accounted for.
    pub operated: Vec<(String, String)>,
    /// The files that are not in it, and that declare some of it.
    pub upstream: Vec<Arc<ManifestFile>>,
    pub(super) is_whole: bool,
    /// If it is a sum of targets, the name of each with its files.
    pub(super) summands: Vec<(String, Vec<Arc<ManifestFile>>)>,
}

#[derive(Clone)]
pub(super) struct MovedDocument {
    pub file: Arc<ManifestFile>,
    pub position: usize,
}

impl LoadedTarget {
    pub(super) fn new(name: String, key: String, settings: TargetSettings) -> Self {
        Self {
            name,
            key,
            settings,
            files: Vec::new(),
            cluster: Vec::new(),
            running: None,
            moved_in: Vec::new(),
            is_part: false,
            changed_by: None,
            is_followed: false,
            operated: Vec::new(),
            upstream: Vec::new(),
            is_whole: false,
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
    pub(super) keys: Vec<String>,
    pub pipelines: Vec<Pipeline>,
    pub omissions: Omissions,
}

impl LoadedInput {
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
            .pipelines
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
