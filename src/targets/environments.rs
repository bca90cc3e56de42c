//! Splits a tree of plain files into the sets that reach one cluster together.
//!
//! Siblings that define the same objects are alternatives, and each gets a label such as `prod`. A
//! file's labels, read down the tree, say where it applies: it belongs to every environment whose
//! labels begin with its own.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::siblings::{self, Clash, FileId, Labelling};
use super::unit::PlainFile;
use crate::deploy::Deployer;
use crate::guesses::{self, ENVIRONMENT_NAMES, SHARED_FOLDER_NAMES};
use crate::ids::{Id, IdVec};
use crate::model::{Header, live};
use crate::paths::{self, PathSet};

pub(super) struct Environment {
    pub labels: Vec<String>,
    /// The folders and files that are its own.
    pub places: Vec<PathBuf>,
    pub files: Vec<PlainFile>,
}

impl Environment {
    pub fn of_all(files: Vec<PlainFile>) -> Self {
        Self {
            labels: Vec::new(),
            places: Vec::new(),
            files,
        }
    }

    fn with_labels(labels: &[String], files: &[PlainFile], labellings: &[Labelling]) -> Self {
        let mut members: Vec<_> = files
            .iter()
            .zip(labellings)
            .filter(|(_, own)| labels.starts_with(&own.labels))
            .collect();

        // The environment's own files come last, so that they win over shared ones.
        members.sort_by_key(|(_, own)| own.labels.len());
        let places: BTreeSet<_> = members
            .iter()
            .filter(|(_, own)| own.labels == labels)
            .filter_map(|(_, own)| own.place.clone())
            .collect();

        Self {
            labels: labels.to_vec(),
            places: Vec::from_iter(places),
            files: members.into_iter().map(|(file, _)| file.clone()).collect(),
        }
    }
}

/// `namespace` is the one given for objects that name none.
pub(super) fn split(files: Vec<PlainFile>, namespace: Option<&str>) -> Vec<Environment> {
    let Some(labellings) = labellings(&files, namespace) else {
        return vec![Environment::of_all(files)];
    };

    // Labels that only begin longer ones are those of shared files.
    let all: BTreeSet<_> = labellings
        .iter()
        .map(|labelling| &labelling.labels)
        .collect();
    all.iter()
        .filter(|labels| {
            !all.iter()
                .any(|other| other.len() > labels.len() && other.starts_with(labels))
        })
        .map(|labels| Environment::with_labels(labels, &files, &labellings))
        .collect()
}

/// Examples often define the same objects, and each would get all the rest of the tree as an
/// environment does. With no room to share, that only plays the rest again and again. So an
/// alternative that is not named like an environment and has its own workloads keeps only the
/// supporting files beside and above it, and the shared files make one more set.
pub(super) fn without_repeats(mut environments: Vec<Environment>) -> Vec<Environment> {
    let all = environments
        .iter()
        .flat_map(|environment| &environment.files);
    let has_room = all
        .flat_map(|file| file.headers())
        .any(|header| matches!(header.kind, "ResourceQuota" | "Node"));
    if environments.len() < 2 || has_room {
        return environments;
    }

    let mut taken_out = Vec::new();
    let mut still_played = FxHashSet::default();
    for environment in &mut environments {
        let words = environment
            .labels
            .iter()
            .flat_map(|label| guesses::parts_of(label));
        let is_named_like_one = words.into_iter().any(guesses::is_environment_word);
        let places = PathSet::from_iter(&environment.places);
        let is_own = |file: &PlainFile| places.holds(&file.source.path);

        let has_own_workloads = environment
            .files
            .iter()
            .any(|file| is_own(file) && file.runs_pods());
        let bears_on_workloads = environment
            .files
            .iter()
            .any(|file| is_own(file) && file.governs_workloads());
        if !is_named_like_one && (has_own_workloads || !bears_on_workloads) {
            let supports = |file: &PlainFile| {
                !file.runs_pods() && places.has_any_within(&paths::folder_of(&file.source.path))
            };
            taken_out.extend(
                environment
                    .files
                    .iter()
                    .filter(|file| !is_own(file))
                    .cloned(),
            );
            environment
                .files
                .retain(|file| is_own(file) || supports(file));
        }
        still_played.extend(environment.files.iter().map(|file| file.id));
    }

    if taken_out
        .iter()
        .any(|file| !still_played.contains(&file.id))
    {
        let mut seen = FxHashSet::default();
        taken_out.retain(|file| seen.insert(file.id));
        environments.push(Environment::of_all(taken_out));
    }
    environments
}

/// Gives `None` if nothing suggests that there is more than one environment.
fn labellings(files: &[PlainFile], namespace: Option<&str>) -> Option<IdVec<FileId, Labelling>> {
    if files.len() < 2 {
        return None;
    }

    let headers: Vec<Vec<Header>> = files
        .par_iter()
        .with_min_len(32)
        .map(|file| file.headers().collect())
        .collect();
    let headers = IdVec::from(headers);
    let paths: IdVec<FileId, &Path> = files
        .iter()
        .map(|file| file.source.path.as_path())
        .collect();

    let has_dumps = files.iter().any(|file| file.contents.has_live_objects);
    let mut clashes = repeated_objects(&headers, has_dumps, namespace);
    clashes.extend(folders_named_like_environments(&paths));
    if clashes.is_empty() {
        return None;
    }

    Some(siblings::label(&paths, &headers.map(Vec::len), &clashes))
}

fn repeated_objects(
    headers: &IdVec<FileId, Vec<Header>>,
    has_dumps: bool,
    given_namespace: Option<&str>,
) -> Vec<Clash> {
    // A dump is no alternative to the manifests of its objects, though it is to another dump.
    let has_manifests = headers
        .iter()
        .flatten()
        .any(|header| header.rolls() && !live::is_live(header.yaml));
    let is_compared = |header: &Header| !has_dumps || !has_manifests || !live::is_live(header.yaml);

    let objects = headers
        .with_ids()
        .flat_map(|(file, headers)| headers.iter().map(move |header| (file, header)))
        .filter(|(_, header)| {
            header.kind != "Namespace" && !header.name.is_empty() && is_compared(header)
        });

    // An object that names no namespace may be the same as any of its name.
    let unplaced: FxHashSet<_> = objects
        .clone()
        .filter(|(_, header)| header.namespace.or(given_namespace).is_none())
        .map(|(_, header)| (header.kind, header.name))
        .collect();

    let mut firsts =
        FxHashMap::with_capacity_and_hasher(headers.iter().map(Vec::len).sum(), FxBuildHasher);
    let mut clashes = BTreeMap::new();
    for (file, header) in objects {
        let is_unplaced = unplaced.contains(&(header.kind, header.name));
        let namespace = if is_unplaced {
            None
        } else {
            header.namespace.or(given_namespace)
        };
        let key = (header.kind, header.name, namespace);

        let (first_file, first) = *firsts.entry(key).or_insert((file, header));
        if first_file != file && first.group() == header.group() && !header.may_share_its_name() {
            let is_decisive = header.kind == "ResourceQuota"
                || header.workload_kind().is_some()
                || Deployer::of(header).is_some();
            let clash = clashes.entry(key).or_insert_with(|| Clash {
                files: vec![first_file],
                is_decisive,
            });
            clash.files.push(file);
        }
    }

    clashes.into_values().collect()
}

/// Sibling folders named like `dev` and `prod` are alternatives, even if each has namespaces of its
/// own.
fn folders_named_like_environments(paths: &[&Path]) -> Vec<Clash> {
    let mut by_parent: BTreeMap<&Path, BTreeMap<&OsStr, FileId>> = BTreeMap::new();

    let mut last_folder = None;
    for (index, path) in paths.iter().enumerate() {
        // One file stands for its folder.
        if last_folder.replace(path.parent()) == Some(path.parent()) {
            continue;
        }

        for folder in path.ancestors().skip(1) {
            if let (Some(parent), Some(name)) = (folder.parent(), folder.file_name())
                && (ENVIRONMENT_NAMES.iter().any(|usual| name == *usual)
                    || is_cluster_folder(parent, name))
            {
                by_parent
                    .entry(parent)
                    .or_default()
                    .insert(name, FileId::new(index));
            }
        }
    }

    by_parent
        .into_values()
        .filter(|siblings| siblings.len() > 1)
        .map(|siblings| Clash {
            files: siblings.into_values().collect(),
            is_decisive: true,
        })
        .collect()
}

/// Flux's guides keep a folder for each cluster in `clusters`.
fn is_cluster_folder(parent: &Path, name: &OsStr) -> bool {
    parent.ends_with("clusters") && !SHARED_FOLDER_NAMES.iter().any(|shared| name == *shared)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Manifest, object, quota};

    /// Writes each environment as its labels and its files.
    fn outline(files: &[(&str, &str)]) -> Vec<String> {
        let files = files.iter().map(|&(path, text)| {
            PlainFile::of(&crate::targets::unit::written(path, text)).unwrap()
        });

        let outline_one = |environment: Environment| {
            let paths: Vec<_> = environment
                .files
                .iter()
                .map(|file| file.source.path.display().to_string())
                .collect();
            format!("{}: {}", environment.labels.join("/"), paths.join(" "))
        };
        split(files.collect(), None)
            .into_iter()
            .map(outline_one)
            .collect()
    }

    #[test]
    fn siblings_with_the_same_workload_are_alternatives_that_share_what_is_above() {
        let web = Manifest::deployment("web", 1, 1).text();

        assert_eq!(
            outline(&[
                ("eu/web.yaml", &web),
                ("quota.yaml", &quota("1")),
                ("us/web.yaml", &web)
            ]),
            ["eu: quota.yaml eu/web.yaml", "us: quota.yaml us/web.yaml"]
        );
    }

    #[test]
    fn files_line_up_by_the_word_that_tells_them_apart() {
        let web = Manifest::deployment("web", 1, 1).text();
        let files = [
            ("quota-a.yaml", &*quota("1")),
            ("quota-b.yaml", &quota("2")),
            ("web-a.yaml", &web),
            ("web-b.yaml", &web),
        ];

        assert_eq!(
            outline(&files),
            ["a: quota-a.yaml web-a.yaml", "b: quota-b.yaml web-b.yaml"]
        );
    }

    #[test]
    fn one_repeated_config_map_among_other_objects_is_only_a_slip() {
        let [web, api] = ["web", "api"].map(|name| {
            Manifest::deployment(name, 1, 1).text() + &object("v1", "ConfigMap", "shared", "")
        });

        assert_eq!(
            outline(&[("api/all.yaml", &api), ("web/all.yaml", &web)]),
            [": api/all.yaml web/all.yaml"]
        );
    }
}
