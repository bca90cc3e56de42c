//! Finds each target's earlier self. What runs on a cluster is objects, so they count for more than
//! the folders that hold them.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::loaded::{LoadedInput, LoadedTarget, MovedDocument};
use super::manifest_file::ManifestFile;
use super::plan::TargetExtent;
use crate::gap::{EarlierFault, Gap, GapCause, GapKind};
use crate::model::Header;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct WrittenName<'t> {
    kind: &'t str,
    namespace: Option<&'t str>,
    name: &'t str,
}

impl<'t> WrittenName<'t> {
    fn of(header: Header<'t>) -> Self {
        Self {
            kind: header.kind,
            namespace: header.namespace,
            name: header.name,
        }
    }
}

/// A target with the names of its workloads.
struct Contents<'t> {
    target: &'t LoadedTarget,
    workloads: FxHashSet<WrittenName<'t>>,
}

impl<'t> Contents<'t> {
    fn of(target: &'t LoadedTarget) -> Self {
        let headers = target.files.iter().flat_map(|file| file.headers());
        Self {
            target,
            workloads: headers
                .filter(|header| header.workload_kind().is_some())
                .map(WrittenName::of)
                .collect(),
        }
    }
}

/// Gives each target its running revision, and notes a gap for each that has none.
pub(super) fn pair(input: &mut LoadedInput, earlier: &LoadedInput) {
    let twins = twins(input, earlier);
    let moved = moved_documents(input, earlier, &twins);
    let was_all_read = earlier.omissions.problems.is_empty();

    for ((target, twin), moved) in input.targets.iter_mut().zip(twins).zip(moved) {
        // A plan has its own.
        if target.running.is_some() {
            continue;
        }

        target.moved_in = moved;
        if let Some(twin) = twin {
            tracing::debug!(
                now = target.name,
                then = twin.name,
                "paired with its running revision"
            );
            target.running = Some(twin.files.clone());
            target.earlier_name = Some(twin.name.clone());
            continue;
        }

        if was_all_read {
            target.running = Some(Vec::new());
        }
        let fault = EarlierFault::NoTwin {
            target: target.name.clone(),
            is_played_as_new: was_all_read,
        };
        if let Some(first) = target.files.iter().find(|file| file.runs_pods()) {
            input.omissions.gaps.push(Gap::new(
                GapKind::RunningRevision,
                &first.source.path,
                GapCause::Earlier(fault),
            ));
        }
    }
}

/// A twin is in the same place, or else has the most workloads in common and is gone from its own
/// place.
fn twins<'e>(input: &LoadedInput, earlier: &'e LoadedInput) -> Vec<Option<&'e LoadedTarget>> {
    let mut orphans: Vec<_> = earlier
        .targets
        .iter()
        .filter(|old| old.extent != TargetExtent::Part && !input.keys.contains(&old.key))
        .map(Contents::of)
        .collect();
    if let ([_], [only]) = (input.keys.as_slice(), orphans.as_slice())
        && earlier.targets.len() == 1
    {
        return vec![Some(only.target); input.targets.len()];
    }

    let mut twins = Vec::new();
    for target in &input.targets {
        let in_same_place = earlier.targets.iter().find(|old| old.key == target.key);
        twins.push(in_same_place.or_else(|| {
            Some(
                orphans
                    .swap_remove(closest(&Contents::of(target), &orphans)?)
                    .target,
            )
        }));
    }
    twins
}

/// Environments often have the same objects, so the last part of a name settles a tie. If it
/// cannot, there is no answer.
fn closest(own: &Contents, orphans: &[Contents]) -> Option<usize> {
    let likeness = |other: &Contents| {
        let has_same_folder_name = own.target.title.last_part() == other.target.title.last_part();
        (
            own.workloads.intersection(&other.workloads).count(),
            has_same_folder_name,
        )
    };

    let best = orphans
        .iter()
        .map(likeness)
        .max()
        .filter(|&(common, _)| common > 0)?;
    let mut positions = (0..orphans.len()).filter(|&position| likeness(&orphans[position]) == best);
    match (positions.next(), positions.next()) {
        (only, None) => only,
        _ => None,
    }
}

/// For each target, the earlier definitions of the workloads that have come to it from exactly one
/// other.
fn moved_documents(
    input: &LoadedInput,
    earlier: &LoadedInput,
    twins: &[Option<&LoadedTarget>],
) -> Vec<Vec<MovedDocument>> {
    if earlier.targets.len() < 2 && input.targets.len() < 2 {
        return vec![Vec::new(); input.targets.len()];
    }
    let now: Vec<_> = input.targets.iter().map(Contents::of).collect();

    let mut departed: FxHashMap<WrittenName, Vec<MovedDocument>> = FxHashMap::default();
    for old in earlier
        .targets
        .iter()
        .filter(|old| old.extent != TargetExtent::Part)
    {
        let successor = twins
            .iter()
            .position(|twin| twin.is_some_and(|twin| twin.key == old.key));

        // A target that was not loaded this time may well have all that it had.
        if successor.is_none() && input.keys.contains(&old.key) {
            continue;
        }
        for (name, document) in old.files.iter().flat_map(workload_documents) {
            if successor.is_none_or(|position| !now[position].workloads.contains(&name)) {
                departed.entry(name).or_default().push(document);
            }
        }
    }

    now.iter()
        .zip(twins)
        .map(|(own, twin)| {
            let had = twin
                .map(|twin| Contents::of(twin).workloads)
                .unwrap_or_default();
            let arrived = own
                .workloads
                .difference(&had)
                .filter_map(|name| departed.get(name));
            arrived
                .filter(|sources| sources.len() == 1)
                .flatten()
                .cloned()
                .collect()
        })
        .collect()
}

/// The documents that are one workload each.
fn workload_documents(file: &Arc<ManifestFile>) -> Vec<(WrittenName<'_>, MovedDocument)> {
    let mut found = Vec::new();

    for (position, manifest) in file.manifests().enumerate() {
        if let [header] = manifest.headers()[..]
            && header.workload_kind().is_some()
        {
            found.push((
                WrittenName::of(header),
                MovedDocument {
                    file: Arc::clone(file),
                    position,
                },
            ));
        }
    }

    found
}
