//! What there is under some paths, before it is grouped into targets.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::manifest_file::{ManifestFile, Reached};
use super::overlays::{self, Ownership};
use super::parts::{Part, Parts};
use super::request::LoadRequest;
use super::separate::SeparateSource;
use super::template_files;
use super::test_fixtures::TestFixtures;
use super::walk::{self, FoundFile};
use crate::ci::Pipeline;
use crate::config::TargetSettings;
use crate::deploy::helmfile;
use crate::files::Files;
use crate::paths::PathSet;
use crate::problem::{Omissions, Problem, ProblemKind, Skipped};
use crate::render::helm::{self};
use crate::render::terraform::Plan;
use crate::{ci, guesses, paths};

#[derive(Default)]
pub(super) struct Sources {
    pub files: Vec<Arc<ManifestFile>>,
    pub separate: Vec<SeparateSource>,
    pub pipelines: Vec<Pipeline>,
    pub helmfiles: Vec<PathBuf>,
    pub omissions: Omissions,
}

enum FileContent {
    Manifests(Arc<ManifestFile>),
    Template(Arc<ManifestFile>),
    Plan(Box<SeparateSource>),
    Pipeline(Pipeline),
    Helmfile,
}

impl Sources {
    pub fn find(
        roots: &[PathBuf],
        set_apart: &PathSet,
        settings: &TargetSettings,
        request: &LoadRequest,
    ) -> Self {
        let files = request.files;
        let found = walk::walk(roots, set_apart, request);
        let mut sources = Self {
            omissions: found.omissions,
            ..Self::default()
        };

        let overlays: Vec<_> = found
            .kustomizations
            .iter()
            .filter_map(|file| overlays::read(file, request.render, &mut sources.omissions))
            .collect();
        let ownership = Ownership::new(&overlays);
        sources.read(&found.files, &ownership, settings, files);

        let overlays = overlays::roots(overlays, &ownership, request, &mut sources.omissions);
        let parts = Parts::of(&overlays.unbuildable, &overlays.buildable, request);
        sources
            .separate
            .extend(overlays.buildable.into_iter().map(SeparateSource::overlay));
        sources.add_parts(parts, files);

        for path in found
            .charts
            .iter()
            .filter(|chart| !ownership.includes(chart, files))
        {
            if helm::is_library(path, files) {
                sources.omissions.skip(path, "a library chart");
            } else {
                sources.separate.extend(SeparateSource::charts(
                    path,
                    settings,
                    &sources.pipelines,
                    files,
                ));
            }
        }

        sources
    }

    fn read(
        &mut self,
        found: &[FoundFile],
        ownership: &Ownership,
        settings: &TargetSettings,
        files: &Files,
    ) {
        let contents: Vec<_> = found
            .par_iter()
            .with_min_len(4)
            .map(|file| {
                let mut omissions = Omissions::default();
                (read_file(file, ownership, files, &mut omissions), omissions)
            })
            .collect();

        let manifests = contents.iter().filter_map(|(content, _)| match content {
            Some(FileContent::Manifests(file)) => Some(&**file),
            _ => None,
        });
        let fixtures = TestFixtures::used_by(manifests);

        let mut templates = Vec::new();
        for (file, (content, omissions)) in found.iter().zip(contents) {
            if file.reached == Reached::InFolder && fixtures.contain(&file.path) {
                self.omissions.skip(&file.path, "a test's own file");
                continue;
            }

            self.omissions.absorb(omissions);
            match content {
                Some(FileContent::Manifests(file)) => self.files.extend(
                    file.with_templates_processed(&settings.parameters, &mut self.omissions),
                ),
                Some(FileContent::Helmfile) => self.helmfiles.push(file.path.clone()),
                Some(FileContent::Template(file)) => templates.push(file),
                Some(FileContent::Plan(plan)) => self.separate.push(*plan),
                Some(FileContent::Pipeline(pipeline)) => self.pipelines.push(pipeline),
                None => {}
            }
        }
        template_files::add_unless_rendered(templates, &mut self.files, &mut self.omissions);
    }

    /// Files that nothing changes are as good as any plain ones. The others are kept apart, by the
    /// overlay that changes them.
    fn add_parts(&mut self, parts: Parts, files: &Files) {
        for Part {
            content,
            changed_by,
        } in parts.overlays
        {
            self.separate.push(SeparateSource {
                is_part: true,
                changed_by,
                ..SeparateSource::overlay(content)
            });
        }

        let mut by_overlay: BTreeMap<PathBuf, Vec<Arc<ManifestFile>>> = BTreeMap::new();
        for Part {
            content: path,
            changed_by,
        } in parts.files
        {
            // What is wrong with one is most likely why its overlay failed, which is reported.
            let file = files.read(&path).ok().and_then(|source| {
                ManifestFile::read(source, Reached::InFolder, files, &mut Omissions::default())
            });
            match changed_by {
                Some(overlay) => by_overlay.entry(overlay).or_default().extend(file),
                None if self.files.iter().any(|known| known.source.path == path) => {}
                None => self.files.extend(file),
            }
        }

        for (overlay, files) in by_overlay
            .into_iter()
            .filter(|(_, files)| !files.is_empty())
        {
            self.separate.push(SeparateSource {
                files,
                is_part: true,
                changed_by: Some(overlay.clone()),
                ..SeparateSource::new(&paths::folder_of(&overlay), None)
            });
        }
    }

    /// Takes out what a deploying tool has been followed to, with what was said of it.
    pub fn drop_claimed(&mut self, claimed: &PathSet) {
        if claimed.is_empty() {
            return;
        }

        self.files
            .retain(|file| !claimed.contains(&file.source.path));
        self.separate.retain_mut(|source| {
            source
                .files
                .retain(|file| !claimed.contains(&file.source.path));
            let is_empty = source.files.is_empty() && source.renderer.is_none();
            !is_empty && !claimed.contains(&source.main_file) && !claimed.contains(&source.path)
        });
        self.omissions
            .skipped
            .retain(|skipped| !claimed.contains(&skipped.file));
        self.omissions
            .gaps
            .retain(|gap| !claimed.contains(&gap.file));
    }

    /// A path with nothing to check is most likely a mistake, which a green run would hide.
    pub fn note_empty_roots(&mut self, roots: &[PathBuf], request: &LoadRequest) {
        let manifests = self.files.iter().map(|file| file.source.path.as_path());
        let separate = self.separate.iter().map(|source| source.path.as_path());
        let problems = self
            .omissions
            .problems
            .iter()
            .map(|problem| problem.file.as_path());
        let places: PathSet = manifests
            .chain(separate)
            .chain(problems)
            .chain(request.failed_overlays.iter())
            .chain(self.helmfiles.iter().map(PathBuf::as_path))
            .collect();

        for root in roots {
            let root = if paths::is_standard_input(root) {
                paths::STANDARD_INPUT_NAME.into()
            } else {
                paths::normalize(root)
            };

            // A chart or an overlay may be named by its own file.
            let is_accounted_for = places.has_any_within(&root)
                || ci::is_pipeline(&root)
                || (request.files.is_file(&root) && places.contains(&paths::folder_of(&root)));
            if !is_accounted_for {
                self.omissions
                    .problems
                    .push(nothing_found(&root, &self.omissions.skipped));
            }
        }
    }
}

fn nothing_found(root: &Path, skipped: &[Skipped]) -> Problem {
    let skipped: Vec<_> = skipped
        .iter()
        .filter(|skipped| paths::is_within(&skipped.file, root))
        .collect();
    let detail = match skipped.as_slice() {
        [] => String::new(),
        [only] => format!(
            ": {} was skipped ({})",
            paths::text(&only.file),
            only.reason
        ),
        several => format!(
            ": {} files were skipped, and --verbose lists them",
            several.len()
        ),
    };

    Problem::new(root, format!("no Kubernetes manifests here{detail}"))
        .of_kind(ProblemKind::NothingFound)
}

fn read_file(
    FoundFile { path, reached }: &FoundFile,
    ownership: &Ownership,
    files: &Files,
    omissions: &mut Omissions,
) -> Option<FileContent> {
    if ci::is_pipeline(path) {
        let source = omissions.unless_failed(files.read(path))?;
        omissions.skip(path, "a CI file, read only for its deploy commands");
        return Pipeline::read(&source, files).map(FileContent::Pipeline);
    }
    if helmfile::is_helmfile(path) {
        return Some(FileContent::Helmfile);
    }

    if *reached == Reached::InFolder {
        if ownership.lists(path) {
            return None;
        }
        if ownership.is_beside_a_kustomization(path) {
            omissions.skip(path, "beside a kustomization that does not list it");
            return None;
        }
        if is_large_data_file(path, files) {
            omissions.skip(path, "a large file that does not start as a manifest does");
            return None;
        }
        if walk::is_template(path) {
            return template_files::read(files.read(path).ok()?, files, omissions)
                .map(FileContent::Template);
        }
    }

    let source = omissions.unless_failed(files.read(path))?;
    if Plan::is_one(&source.text) {
        return Plan::read(&source, omissions).map(|plan| {
            FileContent::Plan(Box::new(SeparateSource::new(
                &source.path,
                Some(Arc::new(plan)),
            )))
        });
    }
    ManifestFile::read(source, *reached, files, omissions).map(FileContent::Manifests)
}

/// Manifests, dumps and plans all say what they are near their start.
fn is_large_data_file(path: &Path, files: &Files) -> bool {
    const LARGE_BYTES: u64 = 16 << 20;
    const START_BYTES: u64 = 1 << 20;

    files.size(path).is_some_and(|size| size > LARGE_BYTES)
        && files.read_start(path, START_BYTES).is_ok_and(|start| {
            !guesses::contains_any(&start.text, &["apiVersion", "terraform_version"])
        })
}
