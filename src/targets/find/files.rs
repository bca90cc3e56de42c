//! Reads the files that a walk found, and tells manifests from plans and the rest.

use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use super::openshift_templates;
use super::overlays::Ownership;
use super::template_files;
use super::terraform;
use super::test_fixtures::TestFixtures;
use super::walk::{self, FoundFile};
use crate::deploy::helmfile;
use crate::files::Files;
use crate::guesses;
use crate::problem::{Omissions, SkipReason};
use crate::progress::Progress;
use crate::render::terraform::Plan;
use crate::snapshot;
use crate::targets::graph::PathSearch;
use crate::targets::manifest_file::{ManifestFile, Reached};
use crate::targets::request::LoadRequest;
use crate::targets::snapshots;
use crate::targets::unit::{Content, Reason, Unit};

enum FileContent {
    Manifests(Arc<ManifestFile>),
    Template(Arc<ManifestFile>),
    Plan(Vec<Unit>),
    Snapshot,
    Helmfile,
}

/// Gives the units, and adds what was passed over to the search.
pub(super) fn read(
    found: &[FoundFile],
    ownership: &Ownership,
    search: &mut PathSearch,
    request: &LoadRequest,
) -> Vec<Unit> {
    let progress = Progress::start("Reading files", found.len());
    let contents: Vec<_> = found
        .par_iter()
        .with_min_len(4)
        .map(|file| {
            let mut omissions = Omissions::default();
            let content = read_file(file, ownership, request, &mut omissions);
            progress.advance();
            (content, omissions)
        })
        .collect();
    drop(progress);

    let manifests = contents.iter().filter_map(|(content, _)| match content {
        Some(FileContent::Manifests(file)) => Some(&**file),
        _ => None,
    });
    let fixtures = TestFixtures::used_by(manifests);

    let mut written = Vec::new();
    let mut templates = Vec::new();
    let mut others = Vec::new();
    let mut snapshots = Vec::new();
    for (file, (content, omissions)) in found.iter().zip(contents) {
        if file.reached == Reached::InFolder && fixtures.contain(&file.path) {
            search.omissions.skip(&file.path, SkipReason::TestFile);
            continue;
        }

        search.omissions.absorb(omissions);
        match content {
            Some(FileContent::Manifests(file)) => written.push(file),
            Some(FileContent::Template(file)) => templates.push(file),
            Some(FileContent::Helmfile) => {
                others.push(Unit::new(&file.path, Content::Helmfile, Reason::Found));
            }
            Some(FileContent::Plan(units)) => others.extend(units),
            Some(FileContent::Snapshot) => snapshots.push(file.path.clone()),
            None => {}
        }
    }
    if !request.is_for_facts {
        search.snapshots = snapshots::read(snapshots, &mut search.omissions, request);
    }

    template_files::add_unless_rendered(templates, &mut written, &mut search.omissions);

    let mut plain = Vec::new();
    for file in written {
        openshift_templates::process(file, search, request, &mut plain, &mut others);
    }

    let plain = plain.into_iter().map(|file| {
        let path = file.source.path.clone();
        Unit::new(&path, Content::File(file), Reason::Found)
    });
    plain.chain(others).collect()
}

fn read_file(
    FoundFile { path, reached }: &FoundFile,
    ownership: &Ownership,
    request: &LoadRequest,
    omissions: &mut Omissions,
) -> Option<FileContent> {
    let files = request.files;
    if helmfile::is_helmfile(path) {
        return Some(FileContent::Helmfile);
    }

    if *reached == Reached::InFolder {
        if ownership.lists(path) {
            return None;
        }
        if ownership.is_beside_a_kustomization(path)
            && !files
                .read(path)
                .is_ok_and(|source| snapshot::is_one(&source.text))
        {
            omissions.skip(path, SkipReason::Unlisted);
            return None;
        }
        if is_large_data_file(path, files) {
            omissions.skip(path, SkipReason::LargeData);
            return None;
        }
    }

    let is_template = *reached == Reached::InFolder && walk::is_template(path);
    let source = if is_template {
        files.read(path).ok()?
    } else {
        omissions.unless_failed(files.read(path))?
    };
    if helmfile::looks_like_a_helmfile(&source.text) {
        return Some(FileContent::Helmfile);
    }
    if is_template {
        return template_files::read(source, files, omissions).map(FileContent::Template);
    }
    if Plan::is_one(&source.text) {
        return Some(FileContent::Plan(terraform::of_plan(&source, omissions)));
    }
    if *reached == Reached::InFolder && !request.is_for_facts && snapshot::is_one(&source.text) {
        omissions.skip(path, SkipReason::Snapshot);
        return Some(FileContent::Snapshot);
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
