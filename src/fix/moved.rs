//! Which fields of which objects differ between two loads of the same project.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::applier::{ApplierName, DeployTool};
use crate::check::ObjectField;
use crate::deploy::Deployer;
use crate::model::Header;
use crate::targets::{LoadedInput, LoadedTarget, ManifestFile};
use crate::yaml::{self, Excerpt, Lookup, YamlNode};

/// A field that has another value after some edits.
pub(super) struct Move<'i> {
    pub field: ObjectField,
    /// The file or rendering that held its object before.
    pub home: &'i ManifestFile,
    /// Whether the object only follows others: a release that hands values on to its chart, or
    /// what stands for an operator's pods. No remedy needs to name such a field.
    pub is_incidental: bool,
}

/// Gives `None` if a target or an object came or went, or if less could be read.
pub(super) fn between<'i>(before: &'i LoadedInput, after: &LoadedInput) -> Option<Vec<Move<'i>>> {
    let is_as_complete = before.targets.len() == after.targets.len()
        && after.omissions.problems.len() <= before.omissions.problems.len()
        && after.omissions.gaps.len() <= before.omissions.gaps.len();
    if !is_as_complete {
        return None;
    }

    let carriers = Carriers::of(before);
    let mut moves = Vec::new();
    for old_target in &before.targets {
        let new_target = after
            .targets
            .iter()
            .find(|target| target.name == old_target.name)?;
        if is_only_shared(old_target, before) {
            continue;
        }

        let old = objects_not_in(old_target, new_target);
        let new = objects_not_in(new_target, old_target);
        for ((home, old), new) in paired(old, new)? {
            let is_incidental = is_stand_in(home) || carriers.include(&old, old_target);
            for pointer in yaml::differences(old.yaml, new.yaml) {
                moves.push(Move {
                    field: ObjectField::new(&old_target.name, old.yaml, old.applier, pointer),
                    home,
                    is_incidental,
                });
            }
        }
    }
    Some(moves)
}

/// Whether a target is no environment, but only plain files that other targets have too.
pub(super) fn is_only_shared(target: &LoadedTarget, input: &LoadedInput) -> bool {
    !target.runs_pods()
        && target.files.iter().all(|file| file.provenance.is_none())
        && input.targets.iter().any(LoadedTarget::runs_pods)
}

/// A suspended release is among the cluster's files, and must not move either.
pub(super) fn files_of(target: &LoadedTarget) -> impl Iterator<Item = &ManifestFile> {
    target.files.iter().chain(&target.cluster).map(Arc::as_ref)
}

type Placed<'i> = (&'i ManifestFile, Header<'i>);

/// The objects of those files of a target whose text the other target does not have.
fn objects_not_in<'i>(target: &'i LoadedTarget, other: &LoadedTarget) -> Vec<Placed<'i>> {
    fn content(file: &ManifestFile) -> (&str, Option<&ApplierName>) {
        let applier = file.applier.as_ref();
        (&file.source.text, applier.map(|applier| &applier.name))
    }

    let mut unchanged: FxHashMap<_, usize> = FxHashMap::default();
    for file in files_of(other) {
        *unchanged.entry(content(file)).or_default() += 1;
    }

    let mut objects = Vec::new();
    for file in files_of(target) {
        match unchanged.get_mut(&content(file)) {
            Some(copies) if *copies > 0 => *copies -= 1,
            _ => objects.extend(file.headers().map(|header| (file, header))),
        }
    }
    objects
}

/// Objects pair up by where they end up. Those that are left have had their kind mended or have a
/// hash in their name, and pair up in order.
fn paired<'i, 'n>(
    old: Vec<Placed<'i>>,
    new: Vec<Placed<'n>>,
) -> Option<Vec<(Placed<'i>, Header<'n>)>> {
    if old.len() != new.len() {
        return None;
    }

    let mut positions: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for (position, (_, header)) in new.iter().enumerate().rev() {
        let namesakes = positions.entry((header.kind, header.namespace, header.name));
        namesakes.or_default().push(position);
    }
    let twins: Vec<Option<usize>> = old
        .iter()
        .map(|(_, header)| {
            positions
                .get_mut(&(header.kind, header.namespace, header.name))?
                .pop()
        })
        .collect();

    let taken: FxHashSet<usize> = twins.iter().flatten().copied().collect();
    let mut left = (0..new.len()).filter(|position| !taken.contains(position));
    old.into_iter()
        .zip(twins)
        .map(|(object, twin)| Some((object, new[twin.or_else(|| left.next())?].1)))
        .collect()
}

fn is_stand_in(file: &ManifestFile) -> bool {
    let applier = file.applier.as_ref();
    applier.is_some_and(|applier| applier.tool == DeployTool::Operator)
}

/// The declarations that were rendered, and the objects that gave them values.
struct Carriers<'i>(FxHashSet<YamlNode<'i>>);

impl<'i> Carriers<'i> {
    fn of(input: &'i LoadedInput) -> Self {
        let files = input.targets.iter().flat_map(files_of);
        let objects = files.flat_map(|file| &file.declared_by);
        Self(objects.map(Excerpt::value).collect())
    }

    /// Whether all that an object hands on was rendered. That is not so for a ConfigMap of values
    /// that a release with an unfetched chart names too.
    fn include(&self, object: &Header<'i>, target: &'i LoadedTarget) -> bool {
        if !self.0.contains(&object.yaml) {
            return false;
        }

        let names_it =
            |value: YamlNode| value.str("kind") == object.kind && value.str("name") == object.name;
        files_of(target)
            .flat_map(ManifestFile::headers)
            .filter(|other| Deployer::of(other).is_some() && other.yaml.find(&names_it).is_some())
            .all(|declaration| self.0.contains(&declaration.yaml))
    }
}
