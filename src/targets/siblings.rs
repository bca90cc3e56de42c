//! Decides, at each level of a tree of files, which siblings are alternatives to each other.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use crate::ids::{IdVec, id};

id! {
    /// A file's position among those that are being split.
    FileId
}

id! {
    /// The position of a file or a folder among its siblings.
    SiblingId
}

/// Files that define the same object.
pub(super) struct Clash {
    pub files: Vec<FileId>,
    /// Whether defining this twice cannot be a slip, and so proves that the files are
    /// alternatives.
    pub is_decisive: bool,
}

#[derive(Clone, Default)]
pub(super) struct Labelling {
    /// One for each level at which the file is in one of several alternatives.
    pub labels: Vec<String>,
    /// The deepest such alternative.
    pub place: Option<PathBuf>,
}

pub(super) fn label(
    paths: &IdVec<FileId, &Path>,
    object_counts: &IdVec<FileId, usize>,
    clashes: &[Clash],
) -> IdVec<FileId, Labelling> {
    let mut tree = Tree {
        parts: paths.map(|path| path.iter().collect()),
        object_counts,
        labellings: paths.map(|_| Labelling::default()),
    };

    tree.label_level(paths.ids().collect(), clashes, 0);
    tree.labellings
}

struct Tree<'t> {
    parts: IdVec<FileId, Vec<&'t OsStr>>,
    object_counts: &'t IdVec<FileId, usize>,
    labellings: IdVec<FileId, Labelling>,
}

/// A file, or a folder with the files below it.
struct Sibling<'t> {
    name: &'t OsStr,
    is_folder: bool,
    files: Vec<FileId>,
    object_count: usize,
    /// The clashes that lie wholly inside it.
    inner_clashes: Vec<Clash>,
}

/// What two siblings both define.
#[derive(Default)]
struct Overlap {
    objects: usize,
    is_decisive: bool,
}

type Pair = [SiblingId; 2];

impl<'t> Tree<'t> {
    /// `files` share their first `depth` parts, and `clashes` lie wholly among them.
    fn label_level(&mut self, files: Vec<FileId>, clashes: &[Clash], depth: usize) {
        let mut siblings = self.siblings(files, depth);
        let overlaps = distribute(clashes, &mut siblings);

        // Without a decisive clash, two are alternatives if they share more than half of what each
        // defines.
        let rivals = overlaps.into_iter().filter(|&([one, other], ref overlap)| {
            overlap.is_decisive
                || 2 * overlap.objects
                    > siblings[one].object_count.max(siblings[other].object_count)
        });
        for alternatives in connected_groups(rivals.map(|(pair, _)| pair)) {
            let names: Vec<_> = alternatives
                .iter()
                .map(|&id| siblings[id].name.to_string_lossy().into_owned())
                .collect();
            tracing::debug!(
                ?names,
                "these define the same objects or are named like environments"
            );
            for (id, label) in alternatives.into_iter().zip(distinguishing_words(names)) {
                self.add_label(&siblings[id], &label, depth);
            }
        }

        for sibling in siblings
            .into_iter()
            .filter(|sibling| !sibling.inner_clashes.is_empty())
        {
            self.label_level(sibling.files, &sibling.inner_clashes, depth + 1);
        }
    }

    fn siblings(&self, files: Vec<FileId>, depth: usize) -> IdVec<SiblingId, Sibling<'t>> {
        let mut by_name: BTreeMap<&OsStr, Vec<FileId>> = BTreeMap::new();
        for file in files {
            let name = self.parts[file].get(depth).copied().unwrap_or_default();
            by_name.entry(name).or_default().push(file);
        }

        by_name
            .into_iter()
            .map(|(name, files)| Sibling {
                name,
                is_folder: self.parts[files[0]].len() > depth + 1,
                object_count: files.iter().map(|&file| self.object_counts[file]).sum(),
                files,
                inner_clashes: Vec::new(),
            })
            .collect()
    }

    fn add_label(&mut self, sibling: &Sibling, label: &str, depth: usize) {
        for &file in &sibling.files {
            let labelling = &mut self.labellings[file];
            labelling.labels.push(label.to_owned());
            labelling.place = Some(self.parts[file].iter().take(depth + 1).collect());
        }
    }
}

/// Hands each folder the clashes inside it, and counts those between siblings.
fn distribute(
    clashes: &[Clash],
    siblings: &mut IdVec<SiblingId, Sibling>,
) -> BTreeMap<Pair, Overlap> {
    let sibling_of: FxHashMap<FileId, SiblingId> = siblings
        .with_ids()
        .flat_map(|(id, sibling)| sibling.files.iter().map(move |&file| (file, id)))
        .collect();
    let mut overlaps: BTreeMap<Pair, Overlap> = BTreeMap::new();

    for clash in clashes {
        let mut by_sibling: BTreeMap<SiblingId, Vec<FileId>> = BTreeMap::new();
        for file in &clash.files {
            by_sibling.entry(sibling_of[file]).or_default().push(*file);
        }

        // A file is no alternative to a folder. It stands above what is in it.
        let (folders, files): (Vec<SiblingId>, Vec<SiblingId>) =
            by_sibling.keys().partition(|&&id| siblings[id].is_folder);
        for &pair in folders.array_windows().chain(files.array_windows()) {
            let overlap = overlaps.entry(pair).or_default();
            overlap.objects += 1;
            overlap.is_decisive |= clash.is_decisive;
        }

        for (id, files) in by_sibling {
            if siblings[id].is_folder && files.len() > 1 {
                siblings[id].inner_clashes.push(Clash {
                    files,
                    is_decisive: clash.is_decisive,
                });
            }
        }
    }

    overlaps
}

fn connected_groups(pairs: impl Iterator<Item = Pair>) -> Vec<BTreeSet<SiblingId>> {
    let mut groups: Vec<BTreeSet<SiblingId>> = Vec::new();

    for pair in pairs {
        let mut touching = groups.extract_if(.., |group| pair.iter().any(|id| group.contains(id)));
        let mut joined = touching.next().unwrap_or_default();
        joined.extend(touching.flatten());
        joined.extend(pair);
        groups.push(joined);
    }

    groups
}

/// Each name without the words that all of them have, so that `web-prod.yaml` lines up with
/// `quota-prod.yaml`. Names stay whole if that would make two alike.
fn distinguishing_words(names: Vec<String>) -> Vec<String> {
    let words: Vec<Vec<&str>> = names
        .iter()
        .map(|name| {
            name.split(['-', '_', '.'])
                .filter(|word| !matches!(*word, "yaml" | "yml" | "json"))
                .collect()
        })
        .collect();
    let common: Vec<&str> = words[0]
        .iter()
        .copied()
        .filter(|word| words.iter().all(|others| others.contains(word)))
        .collect();

    let mut labels = Vec::new();
    for mut own in words {
        own.retain(|word| !common.contains(word));
        labels.push(own.join("-"));
    }

    if BTreeSet::from_iter(&labels).len() == labels.len() {
        labels
    } else {
        names
    }
}
