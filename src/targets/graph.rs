//! Every unit of one revision. Units are only ever added: whether one is played is for `group` to
//! say.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::evidence::DeployEvidence;
use super::key::TargetName;
use super::manifest_file::ManifestFile;
use super::request::LoadRequest;
use super::unit::{PlainFile, Unit, UnitId};
use crate::ci::Pipeline;
use crate::config::{TargetOptions, TargetSettings};
use crate::paths::{self, PathSet};
use crate::problem::{Omissions, Problem, ProblemKind, Remark};
use crate::render::helm::CHART_FILE;
use crate::render::kustomize;

pub struct FoundSnapshot {
    pub file: Arc<ManifestFile>,
    /// They are told only if it is used.
    pub remarks: Vec<Remark>,
}

pub struct Graph {
    /// The search of the checked paths.
    pub checked: PathSearch,
    /// A search for each target of `rolllint.yaml` that the checked paths reach. Its units are
    /// rendered with its own settings, so they are not those of `checked`.
    pub named: Vec<PathSearch>,
}

/// What there is under some paths, and what that deploys.
pub struct PathSearch {
    /// The entry under `targets` whose paths these are.
    pub target: Option<TargetOptions>,
    pub roots: Vec<PathBuf>,
    given: PathSet,
    pub settings: TargetSettings,
    /// The files, overlays, charts, plans and helmfiles, and the parts of unbuilt overlays.
    pub found: Vec<Arc<Unit>>,
    /// The overlays among those that cannot be built.
    pub unbuilt: FxHashSet<UnitId>,
    pub branches: Vec<Branch>,
    pub pipelines: Vec<Pipeline>,
    pub snapshots: Vec<FoundSnapshot>,
    /// It is known once the seeds have been followed.
    pub evidence: DeployEvidence,
    /// What was passed over or could not be read on the walk.
    pub omissions: Omissions,
}

/// All that following one seed led to.
pub struct Branch {
    pub seed: Seed,
    /// Each declaration, and each unit that one deploys, in the order in which they were met.
    pub units: Vec<Arc<Unit>>,
    /// The files and folders that those units deploy.
    pub deploys: PathSet,
    /// The files that the seed itself is made of.
    pub own_files: Vec<PathBuf>,
}

/// Where a deploying tool starts: units that declare something, and that nothing else deploys.
#[derive(Clone)]
pub struct Seed {
    pub name: TargetName,
    pub path: PathBuf,
    /// What tells it from other seeds at the same path.
    pub variant: Option<String>,
    /// The files that hold its declarations, or that make it what it is.
    pub main_files: Vec<PathBuf>,
    /// It has plain files, or else one overlay, chart or helmfile.
    pub units: Vec<Arc<Unit>>,
}

impl Graph {
    pub fn searches(&self) -> impl Iterator<Item = &PathSearch> {
        [&self.checked].into_iter().chain(&self.named)
    }

    pub fn searches_mut(&mut self) -> impl Iterator<Item = &mut PathSearch> {
        [&mut self.checked].into_iter().chain(&mut self.named)
    }

    /// What was left out on the walks. A file that was passed over there may yet be deployed, and
    /// is then no omission.
    pub fn omissions(&self, request: &LoadRequest) -> Omissions {
        let mut all = Omissions::default();

        for search in self.searches() {
            let followed = search.followed_paths();
            let mut own = search.omissions.clone();
            own.skipped
                .retain(|skipped| !followed.contains(&skipped.file));
            own.gaps.retain(|gap| !followed.contains(&gap.file));

            let is_of_no_account = |problem: &mut Problem| {
                problem.kind != ProblemKind::NothingFound
                    && search.rules_out(&problem.file, request)
            };
            let undeployed = own.problems.extract_if(.., is_of_no_account);
            own.remarks.extend(undeployed.map(Remark::NotDeployed));
            all.absorb(own);
        }
        all
    }
}

impl PathSearch {
    pub fn new(
        target: Option<TargetOptions>,
        roots: Vec<PathBuf>,
        settings: TargetSettings,
    ) -> Self {
        Self {
            target,
            given: roots.iter().collect(),
            roots,
            settings,
            found: Vec::new(),
            unbuilt: FxHashSet::default(),
            branches: Vec::new(),
            pipelines: Vec::new(),
            snapshots: Vec::new(),
            evidence: DeployEvidence::default(),
            omissions: Omissions::default(),
        }
    }

    /// A path as it is in any copy of the roots, such as their earlier revision.
    pub fn inside(&self, path: &Path) -> PathBuf {
        paths::relative_to(path, &paths::common_folder(&self.roots)).unwrap_or_default()
    }

    /// Whether the user gave this very path. The top of a repository stands for all that is in it,
    /// even if it is a chart or an overlay itself.
    pub fn names(&self, path: &Path, request: &LoadRequest) -> bool {
        let is_given = |path: &Path| self.given.contains(path);
        let is_top = || self.target.is_none() && request.files.exists(&path.join(".git"));
        let mut main_files = kustomize::FILE_NAMES.iter().chain([&CHART_FILE]);
        let is_yaml = paths::is_yaml_or_json(path);

        path == Path::new(paths::STANDARD_INPUT_NAME)
            || (is_given(path) && !is_top())
            || (!is_yaml && main_files.any(|name| is_given(&path.join(name))))
    }

    /// Whether the repository shows what it deploys, and a path that was only found is not among
    /// that.
    pub fn rules_out(&self, path: &Path, request: &LoadRequest) -> bool {
        let mut of_targets = request
            .config
            .targets
            .iter()
            .flat_map(|target| target.path.iter());

        self.target.is_none()
            && !of_targets.any(|named| paths::is_within(path, named))
            && self.evidence.rules_out(path, request.files)
            && !self.names(path, request)
    }

    pub fn units(&self) -> impl Iterator<Item = &Arc<Unit>> {
        let followed = self.branches.iter().flat_map(|branch| &branch.units);
        self.found.iter().chain(followed)
    }

    /// The plain files that are applied as they are written.
    pub fn plain_files(&self) -> impl Iterator<Item = PlainFile> {
        let unchanged = self.found.iter().filter(|unit| unit.changed_by().is_none());
        unchanged.filter_map(PlainFile::of)
    }

    /// The seeds' own files, and all that they deploy. None of it is played bare as well.
    pub fn followed_paths(&self) -> PathSet {
        let mut followed = PathSet::default();
        for branch in &self.branches {
            let own = branch.own_files.iter().map(PathBuf::as_path);
            for path in branch.deploys.iter().chain(own) {
                followed.insert(path);
            }
        }
        followed
    }
}
