//! Writes as much of an earlier revision as is needed to a temporary folder.

use std::collections::BTreeSet;
use std::io;
use std::ops::Deref;
use std::path::{Path, PathBuf};

use super::needs::Needs;
use super::repository::{Git, GitError, TreeEntry};
use crate::files::{Files, Scratch};
use crate::gap::{EarlierFault, Gap, GapCause, GapKind};
use crate::paths;
use crate::problem::Problem;
use crate::render::Provenance;
use crate::targets::loaded::LoadedTarget;
use crate::targets::manifest_file::ManifestFile;
use crate::targets::request::LoadRequest;

/// Submodules within submodules are followed this deep.
const DEEPEST_SUBMODULE: usize = 8;

pub struct Checkout {
    pub repository: PathBuf,
    scratch: Scratch,
    /// The ways in which it is known to differ from what was really there.
    pub gaps: Vec<Gap>,
}

/// A file or a link to write, at a path that is relative to the top of the repository.
struct Content {
    entry: TreeEntry,
    bytes: Vec<u8>,
}

impl Checkout {
    /// `targets` are today's, which show what the earlier ones are likely to need.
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
        let renderings: Vec<&dyn Provenance> = manifests
            .iter()
            .filter_map(|file| file.provenance.as_deref())
            .collect();

        let git = Git {
            repository: &repository,
            time_limit: request.render.time_limit,
        };
        let entries = git.entries(reference)?;
        let needs = Needs::new(
            &repository,
            request.paths,
            &renderings,
            &entries,
            targets.iter().any(|target| target.is_followed()),
        );

        let mut checkout = Self {
            repository: repository.clone(),
            scratch: Scratch::new().map_err(GitError::Io)?,
            gaps: Vec::new(),
        };
        let contents =
            checkout.contents(Path::new(""), entries, &needs, request, DEEPEST_SUBMODULE)?;
        checkout
            .fill(&contents, &manifests, &git, request.files)
            .map_err(GitError::Io)?;
        Ok(checkout)
    }

    /// `entries` are those of the repository or submodule at `folder`.
    fn contents(
        &mut self,
        folder: &Path,
        mut entries: Vec<TreeEntry>,
        needs: &Needs,
        request: &LoadRequest,
        levels: usize,
    ) -> Result<Vec<Content>, GitError> {
        for entry in &mut entries {
            entry.path = folder.join(&entry.path);
        }
        let submodules: Vec<_> = entries.extract_if(.., |entry| entry.is_submodule).collect();
        entries.retain(|entry| needs.include(entry));

        let git = Git {
            repository: &self.repository.join(folder),
            time_limit: request.render.time_limit,
        };
        let bytes = git.contents(&entries)?;
        let mut contents: Vec<_> = entries
            .into_iter()
            .zip(bytes)
            .map(|(entry, bytes)| Content { entry, bytes })
            .collect();

        // One that is not checked out has nothing in today's targets either.
        for submodule in submodules {
            let repository = self.repository.join(&submodule.path);
            if levels == 0
                || !needs.reach(&submodule.path)
                || !request.files.exists(&repository.join(".git"))
            {
                continue;
            }

            let inner = Git {
                repository: &repository,
                time_limit: request.render.time_limit,
            }
            .entries(&submodule.id);
            match inner.and_then(|entries| {
                self.contents(&submodule.path, entries, needs, request, levels - 1)
            }) {
                Ok(inner) => contents.extend(inner),
                Err(cause) => self.add_gap(
                    &submodule.path,
                    EarlierFault::SubmoduleMissing(cause.to_string()),
                ),
            }
        }

        Ok(contents)
    }

    fn fill(
        &mut self,
        contents: &[Content],
        manifests: &[&ManifestFile],
        git: &Git,
        files: &Files,
    ) -> io::Result<()> {
        for Content { entry, bytes } in contents.iter().filter(|content| !content.entry.is_link) {
            self.scratch.write(&entry.path, bytes)?;
        }

        let mut borrowed = self.untracked_dependencies(manifests, files);
        borrowed.extend(self.ignored_inputs(manifests, git, files));
        for inside in borrowed {
            self.scratch
                .write(&inside, &files.read_bytes(&self.repository.join(&inside))?)?;
        }

        // Links come last, so that nothing is written through one. One that cannot be made is
        // missed like any other file.
        for Content { entry, bytes } in contents.iter().filter(|content| content.entry.is_link) {
            _ = self
                .scratch
                .link(&entry.path, &String::from_utf8_lossy(bytes));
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
