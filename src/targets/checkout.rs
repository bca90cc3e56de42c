//! The running revision's files, written from git's objects to a temporary folder.

use std::collections::BTreeSet;
use std::io;
use std::ops::Deref;
use std::path::{Path, PathBuf};

use super::loaded::LoadedTarget;
use super::manifest_file::ManifestFile;
use super::request::LoadRequest;
use crate::files::{Files, Scratch};
use crate::gap::{EarlierFault, Gap, GapCause, GapKind};
use crate::paths::{self, PathSet};
use crate::problem::Problem;
use crate::store::{self, Git, GitError};

pub struct Checkout {
    pub repository: PathBuf,
    scratch: Scratch,
    /// The ways in which it is known to differ from what was really there.
    pub gaps: Vec<Gap>,
}

impl Checkout {
    /// `targets` are today's, which show what git does not track and must be borrowed.
    pub fn new(
        reference: &str,
        request: &LoadRequest,
        targets: &[LoadedTarget],
    ) -> Result<Self, Problem> {
        let first = request
            .paths
            .first()
            .map_or(Path::new("."), PathBuf::as_path);

        Self::of_reference(reference, first, request, targets)
            .map_err(|error| Problem::new(first, format!("--from-ref: {error}")))
    }

    pub fn folder(&self) -> &Path {
        self.scratch.path()
    }

    pub fn into_scratch(self) -> Scratch {
        self.scratch
    }

    /// How to name a path of the repository in a report.
    pub fn shown_path(&self, inside: &Path) -> PathBuf {
        let path = self.repository.join(inside);
        paths::relative_to(&path, Path::new(".")).unwrap_or(path)
    }

    fn of_reference(
        reference: &str,
        first_path: &Path,
        request: &LoadRequest,
        targets: &[LoadedTarget],
    ) -> Result<Self, GitError> {
        if request
            .paths
            .iter()
            .any(|path| paths::is_standard_input(path))
        {
            return Err(GitError::StandardInput);
        }
        let repository = request
            .files
            .repository_of(first_path)
            .ok_or(GitError::NoRepository)?;
        let manifests: Vec<&ManifestFile> = targets
            .iter()
            .flat_map(|target| target.files.iter().chain(&target.upstream))
            .map(Deref::deref)
            .collect();

        let git = Git {
            repository: &repository,
            time_limit: request.render.time_limit,
        };
        let mut checkout = Self {
            repository: repository.clone(),
            scratch: Scratch::new().map_err(GitError::Io)?,
            gaps: Vec::new(),
        };
        let lacks = store::write_commit(&git, reference, &checkout.scratch, request.files)?;

        // A partial clone may well lack the earlier program code, which matters to no target.
        let inputs: PathSet = manifests.iter().flat_map(|file| file.inputs()).collect();
        let checked: PathSet = request.paths.iter().collect();
        let is_needed = |inside: &PathBuf| {
            let path = repository.join(inside);
            inputs.contains(&path) || (paths::is_yaml(&path) && checked.holds(&path))
        };
        if lacks.blobs.iter().any(is_needed) {
            return Err(GitError::PartialClone);
        }

        for (submodule, cause) in lacks.submodules {
            if inputs.has_any_within(&repository.join(&submodule)) {
                checkout.add_gap(
                    &submodule,
                    EarlierFault::SubmoduleMissing(cause.to_string()),
                );
            }
        }
        checkout
            .borrow_untracked(&manifests, &git, request.files)
            .map_err(GitError::Io)?;
        Ok(checkout)
    }

    fn borrow_untracked(
        &mut self,
        manifests: &[&ManifestFile],
        git: &Git,
        files: &Files,
    ) -> io::Result<()> {
        let mut borrowed = self.untracked_dependencies(manifests, files);
        borrowed.extend(self.ignored_inputs(manifests, git, files));

        for inside in borrowed {
            // The commit's links are there already, and nothing is to be written through one.
            let mut above = inside.ancestors();
            if above.any(|folder| files.is_link(&self.folder().join(folder))) {
                continue;
            }

            let content = files.read_bytes(&self.repository.join(&inside))?;
            self.scratch.write(&inside, &content)?;
        }
        Ok(())
    }

    fn untracked_dependencies(
        &mut self,
        manifests: &[&ManifestFile],
        files: &Files,
    ) -> Vec<PathBuf> {
        let mut borrowed = Vec::new();

        for file in manifests {
            let Some(provenance) = &file.provenance else {
                continue;
            };

            let untracked = provenance
                .untracked_inputs(&|path| Some(self.folder().join(self.inside(path)?)), files);
            borrowed.extend(untracked.paths.iter().filter_map(|path| self.inside(path)));
            if !untracked.lost.is_empty() {
                let cause = GapCause::Earlier(EarlierFault::OtherDependencies(untracked.lost));
                self.gaps
                    .push(Gap::new(GapKind::RunningRevision, &file.source.path, cause));
            }
        }

        borrowed
    }

    /// A tool cannot do without an input that git ignores, such as a `.env`, so today's stands in.
    /// An ignored manifest would only be compared with itself, so that is a gap.
    fn ignored_inputs(
        &mut self,
        manifests: &[&ManifestFile],
        git: &Git,
        files: &Files,
    ) -> Vec<PathBuf> {
        let inputs = manifests
            .iter()
            .flat_map(|file| &file.provenance)
            .flat_map(|provenance| provenance.inputs());
        let ignored_inputs = git.ignored(&self.missing(inputs, files));

        let plain = manifests
            .iter()
            .filter(|file| file.provenance.is_none())
            .map(|file| &file.source.path);
        for path in git.ignored(&self.missing(plain, files)) {
            self.add_gap(&path, EarlierFault::IgnoredByGit);
        }

        ignored_inputs
    }

    /// Those of today's files that the checkout lacks.
    fn missing<'p>(&self, today: impl Iterator<Item = &'p PathBuf>, files: &Files) -> Vec<PathBuf> {
        let inside: BTreeSet<_> = today.filter_map(|path| self.inside(path)).collect();
        inside
            .into_iter()
            .filter(|path| !files.exists(&self.folder().join(path)))
            .collect()
    }

    fn inside(&self, path: &Path) -> Option<PathBuf> {
        paths::relative_to(path, &self.repository)
    }

    fn add_gap(&mut self, inside: &Path, fault: EarlierFault) {
        self.gaps.push(Gap::new(
            GapKind::RunningRevision,
            &self.shown_path(inside),
            GapCause::Earlier(fault),
        ));
    }
}
