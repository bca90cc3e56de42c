//! Finds where deploying tools start: at the units that declare something, and that nothing else
//! deploys.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use crate::config::TargetSettings;
use crate::deploy::{self, Deployer, helmfile};
use crate::model::Header;
use crate::paths::{self, PathSet};
use crate::targets::environments;
use crate::targets::graph::{PathSearch, Seed};
use crate::targets::key::TargetName;
use crate::targets::manifest_file::ManifestFile;
use crate::targets::request::LoadRequest;
use crate::targets::unit::{Content, PlainFile, Reason, Unit};

/// A unit that may declare something.
pub(super) struct Candidate {
    pub main_file: PathBuf,
    unit: Arc<Unit>,
    /// The folders that its declarations name, as they are written.
    deploys: PathSet,
}

fn seed_at(path: &Path, main_files: Vec<PathBuf>, units: Vec<Arc<Unit>>) -> Seed {
    Seed {
        name: TargetName::new(paths::text(path)),
        path: path.to_owned(),
        variant: None,
        main_files,
        units,
    }
}

fn declares(file: &ManifestFile) -> bool {
    deploy::may_declare(file.source.text.as_bytes())
        && file.headers().any(|header| Deployer::of(&header).is_some())
}

/// One seed for each plain file that declares something, with all the files that do not. It is
/// `None` unless there are several.
pub(super) fn split(seed: &Seed) -> Option<Vec<Seed>> {
    let files = seed.units.iter().filter_map(PlainFile::of);
    let (declaring, others): (Vec<_>, Vec<_>) = files.partition(|file| declares(file));
    if declaring.len() < 2 {
        return None;
    }

    let seeds = declaring.iter().map(|file| {
        let units = others
            .iter()
            .chain([file])
            .map(|file| Arc::clone(&file.unit));
        let path = &file.source.path;
        seed_at(path, vec![path.clone()], units.collect())
    });
    Some(seeds.collect())
}

/// Plain files come first, then overlays and charts, and then helmfiles and Terraform.
pub(super) fn candidates(
    units: &[Arc<Unit>],
    search: &PathSearch,
    request: &LoadRequest,
) -> Vec<Candidate> {
    let mut candidates: Vec<_> = units
        .par_iter()
        .filter(|unit| unit.changed_by().is_none() && !search.unbuilt.contains(&unit.id))
        .filter_map(|unit| {
            Some(Candidate {
                deploys: folders_named_in(unit, request)?,
                main_file: unit.main_file(),
                unit: Arc::clone(unit),
            })
        })
        .collect();

    candidates.sort_by_key(|candidate| match candidate.unit.content {
        Content::File(_) => 0,
        Content::Overlay(_) => 1,
        Content::Helmfile => 3,
        Content::Terraform(_) => 4,
        _ => 2,
    });
    candidates
}

/// Gives `None` for a unit that declares nothing, as far as can be told without rendering it.
fn folders_named_in(unit: &Unit, request: &LoadRequest) -> Option<PathSet> {
    let files = request.files;

    let written_in = match &unit.content {
        Content::Helmfile | Content::Terraform(_) => return Some(PathSet::default()),
        Content::File(file) if declares(file) => {
            return Some(named_folders(file.headers(), &unit.path, request));
        }
        Content::Overlay(overlay) => overlay.inputs.clone(),
        // Rendering the chart reports links that are past their limit.
        _ if unit.is_chart() => files
            .files_below(&unit.path.join("templates"))
            .unwrap_or_default(),
        _ => return None,
    };

    let texts = written_in.iter().flat_map(|path| files.read(path));
    let declaring: Vec<_> = texts
        .filter(|source| deploy::may_declare(source.text.as_bytes()))
        .collect();
    if declaring.is_empty() {
        return None;
    }

    let parsed = declaring.iter().flat_map(|source| files.parse(source));
    let documents: Vec<_> = parsed.flatten().collect();
    let headers = documents.iter().flat_map(Header::all_in);
    Some(named_folders(headers, &unit.main_file(), request))
}

fn named_folders<'h>(
    headers: impl Iterator<Item = Header<'h>>,
    file: &Path,
    request: &LoadRequest,
) -> PathSet {
    let mut folders = PathSet::default();

    for path in headers.flat_map(|header| deploy::named_paths(&header)) {
        let path = path.trim_start_matches('/');
        if let Some(root) = request.render.worktree.root_for(path, file, request.files) {
            folders.insert(&paths::join(&root, path));
        }
    }
    folders
}

/// Takes the candidates that lie in no folder that another names. The others will most likely be
/// reached from these, with whatever is done to them on the way.
pub(super) fn take_outermost(
    candidates: &mut Vec<Candidate>,
    search: &PathSearch,
    followed: &PathSet,
    request: &LoadRequest,
) -> Vec<Seed> {
    let named: PathSet = candidates
        .iter()
        .flat_map(|candidate| candidate.deploys.iter())
        .collect();
    let is_inner = |candidate: &Candidate| {
        let file = paths::absolute(&candidate.main_file);
        file.ancestors()
            .any(|folder| named.contains(folder) && !candidate.deploys.contains(folder))
    };

    let mut taken: Vec<_> = candidates
        .extract_if(.., |candidate| !is_inner(candidate))
        .collect();
    if taken.is_empty() {
        taken = std::mem::take(candidates);
    }

    let mut seeds = Vec::new();
    let mut plain = Vec::new();
    for Candidate {
        main_file,
        unit,
        deploys,
    } in taken
    {
        // Flux's `clusters/prod/flux-system/gotk-sync.yaml` deploys a folder that it is in. It is
        // a whole cluster, which is named after that folder.
        let synced = main_file
            .ancestors()
            .map(paths::normalize)
            .find(|folder| deploys.contains(folder));
        let own_folder = paths::folder_of(&main_file);

        match (&unit.content, synced) {
            (Content::File(_), Some(folder)) if folder != own_folder => {
                seeds.push(seed_at(&folder, vec![main_file], vec![unit]));
            }
            (Content::File(_), _) => plain.extend(PlainFile::of(&unit)),
            // Helmfiles with names of their own, such as `clusters/east.yaml`, are not one whole.
            (Content::Helmfile, _) if !helmfile::is_helmfile(&main_file) => {
                seeds.push(seed_at(&main_file, vec![main_file.clone()], vec![unit]))
            }
            (Content::Helmfile, _) => seeds.push(seed_at(&own_folder, vec![main_file], vec![unit])),
            (Content::Terraform(_), _) => {
                let mut seed = seed_at(&unit.path, vec![main_file], vec![Arc::clone(&unit)]);
                seed.variant.clone_from(&unit.variant);
                seed.name.variant.clone_from(&unit.variant);
                seeds.push(seed);
            }
            (_, synced) => {
                let path = synced.as_ref().unwrap_or(&unit.path);
                for release in releases_of(&unit, &search.settings, request) {
                    let mut seed = seed_at(path, vec![main_file.clone()], Vec::new());
                    seed.variant.clone_from(&release.variant);
                    seed.name.variant.clone_from(&release.variant);
                    seed.units.push(release);
                    seeds.push(seed);
                }
            }
        }
    }

    seeds.extend(plain_seeds(plain, search, followed));
    seeds
}

/// A chart of Applications is seldom installed on its defaults, so each of its values files stands
/// for a cluster. Any other unit stands for itself.
fn releases_of(unit: &Arc<Unit>, given: &TargetSettings, request: &LoadRequest) -> Vec<Arc<Unit>> {
    let mut releases = Vec::new();

    let has_values = unit.settings.is_some() || !given.values.is_empty() || !given.set.is_empty();
    if let Some(renderer) = unit.renderer()
        && !has_values
    {
        for values in renderer.values_files(request.files) {
            let name = values.file_stem().unwrap_or_default();
            let variant = name.to_string_lossy().into_owned();
            let settings = TargetSettings {
                values: vec![values],
                ..given.clone()
            };

            if let Some(renderer) = renderer.with_settings(&settings) {
                let mut release = Unit::new(&unit.path, Content::Renderer(renderer), Reason::Found);
                release.variant = Some(variant);
                releases.push(Arc::new(release));
            }
        }
    }

    if releases.is_empty() {
        releases.push(Arc::clone(unit));
    }
    releases
}

/// Whatever is beside a declaration is applied with it. The files are then split into environments
/// like any others.
fn plain_seeds(mut files: Vec<PlainFile>, search: &PathSearch, followed: &PathSet) -> Vec<Seed> {
    let folders: PathSet = files
        .iter()
        .map(|file| paths::folder_of(&file.source.path))
        .collect();
    let is_beside = |file: &PlainFile| {
        folders.contains(&paths::folder_of(&file.source.path))
            && !followed.contains(&file.source.path)
            && !declares(file)
    };
    files.extend(search.plain_files().filter(is_beside));
    files.sort_by(|one, other| one.unit.path.as_os_str().cmp(other.unit.path.as_os_str()));

    let mut seeds = Vec::new();
    for environment in environments::split(files, search.settings.namespace.as_deref()) {
        let declaring = environment.files.iter().filter(|file| declares(file));
        let main_files: Vec<_> = declaring.map(|file| file.source.path.clone()).collect();
        if main_files.is_empty() {
            continue;
        }

        let folders = Vec::from_iter(main_files.iter().map(|file| paths::folder_of(file)));
        let folder = paths::common_folder(&folders);
        let units = Vec::from_iter(environment.files.into_iter().map(|file| file.unit));
        seeds.push(match environment.places.as_slice() {
            [] => seed_at(&folder, main_files, units),
            [only] => seed_at(only, main_files, units),
            _ => {
                let labels = environment.labels.join("/");
                Seed {
                    name: TargetName::new(&labels),
                    variant: Some(labels),
                    ..seed_at(&folder, main_files, units)
                }
            }
        });
    }
    seeds
}
