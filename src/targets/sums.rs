//! Guesses which targets draw on the same room, where no deploying tool or setting says so.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::key::{TargetKey, TargetName};
use super::loaded::{LoadedInput, LoadedTarget};
use super::manifest_file::{ManifestFile, ManifestFileId};
use super::plan::TargetExtent;
use crate::doubt::Doubt;
use crate::paths;

struct Summand<'t> {
    target: &'t LoadedTarget,
    /// Its workloads and quotas, by kind and name.
    contents: BTreeSet<(&'t str, &'t str)>,
    namespaces: BTreeSet<Option<&'t str>>,
}

impl<'t> Summand<'t> {
    /// Plain files that several targets are given are no target's own.
    fn new(target: &'t LoadedTarget, shared: &FxHashSet<ManifestFileId>) -> Self {
        let own = target
            .files
            .iter()
            .filter(|file| !shared.contains(&file.id));
        let headers: Vec<_> = own
            .flat_map(|file| file.headers())
            .filter(|header| header.workload_kind().is_some() || header.kind == "ResourceQuota")
            .collect();

        Self {
            target,
            contents: headers
                .iter()
                .map(|header| (header.kind, header.name))
                .collect(),
            namespaces: headers
                .iter()
                .map(|header| header.namespace.or(target.settings.namespace.as_deref()))
                .collect(),
        }
    }

    fn shares_room_with(&self, other: &Self) -> bool {
        let [own, others] = [self, other].map(|summand| &summand.target.settings);
        own.namespace == others.namespace
            && (has_nodes(self.target) || !self.namespaces.is_disjoint(&other.namespaces))
    }
}

pub(super) fn guess(input: &LoadedInput) -> Vec<LoadedTarget> {
    let targets: Vec<_> = input
        .targets
        .iter()
        .chain(&input.bystanders)
        .filter(|target| target.extent != TargetExtent::Whole && !target.may_be_changed_above())
        .filter(|target| target.settings.doubt.is_none())
        .collect();
    if targets.len() < 2 {
        return Vec::new();
    }

    let mut seen = FxHashSet::default();
    let shared = targets
        .iter()
        .flat_map(|target| &target.files)
        .map(|file| file.id)
        .filter(|file| !seen.insert(*file))
        .collect();
    let summands: Vec<_> = targets
        .iter()
        .map(|target| Summand::new(target, &shared))
        .filter(|summand| !summand.contents.is_empty())
        .collect();

    let mut sums = Vec::new();
    for members in by_environment(&summands).into_values() {
        for group in groups(members).into_iter().filter(|group| group.len() > 1) {
            let has_room = |target: &LoadedTarget| {
                has_nodes(target) || files_of(target).any(|file| file.contents.has_quotas)
            };
            if group.iter().any(|summand| has_room(summand.target)) {
                sums.push(sum(&group));
            }
        }
    }
    sums
}

/// Targets that hold the same things are alternatives, and go with those of other apps that have
/// the same last name.
fn by_environment<'s, 't>(summands: &'s [Summand<'t>]) -> BTreeMap<String, Vec<&'s Summand<'t>>> {
    let mut holders: FxHashMap<_, usize> = FxHashMap::default();
    for content in summands.iter().flat_map(|summand| &summand.contents) {
        *holders.entry(content).or_default() += 1;
    }

    let mut environments: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for summand in summands {
        let title = &summand.target.title;
        let has_alternatives = summand.contents.iter().any(|content| holders[content] > 1);
        let label = match title.environment() {
            Some(environment) => environment.into(),
            None if has_alternatives => title.last_part().to_string(),
            None => String::new(),
        };
        environments.entry(label).or_default().push(summand);
    }
    environments
}

fn groups<'s, 't>(members: Vec<&'s Summand<'t>>) -> Vec<Vec<&'s Summand<'t>>> {
    let mut groups: Vec<Vec<&Summand>> = Vec::new();

    for member in members {
        let fits = |group: &&mut Vec<&Summand>| {
            group.iter().any(|other| member.shares_room_with(other))
                && group
                    .iter()
                    .all(|other| member.contents.is_disjoint(&other.contents))
        };
        match groups.iter_mut().find(fits) {
            Some(group) => group.push(member),
            None => groups.push(vec![member]),
        }
    }
    groups
}

fn has_nodes(target: &LoadedTarget) -> bool {
    !target.settings.pools.is_empty() || files_of(target).any(|file| file.contents.has_nodes)
}

fn files_of(target: &LoadedTarget) -> impl Iterator<Item = &Arc<ManifestFile>> {
    target.cluster.iter().chain(&target.files)
}

fn sum(group: &[&Summand]) -> LoadedTarget {
    let members: Vec<_> = group.iter().map(|summand| summand.target).collect();
    let mut names: Vec<_> = members.iter().map(|target| target.name.as_str()).collect();
    names.sort_unstable();

    let stems = members
        .iter()
        .map(|target| PathBuf::from(&target.title.stem));
    let folder = paths::text(&paths::common_folder(&Vec::from_iter(stems)));
    let title = TargetName::new(match members[0].title.environment() {
        Some(environment) => format!("all of {folder} for {environment}"),
        None => format!("all of {folder}"),
    });

    tracing::debug!(
        ?names,
        "these targets may share room, and are played together too"
    );

    let mut settings = members[0].settings.clone();
    settings.doubt = Some(Doubt::GuessedSum(
        names.into_iter().map(String::from).collect(),
    ));

    let joined = |files_of: fn(&LoadedTarget) -> &[Arc<ManifestFile>]| {
        let mut seen = FxHashSet::default();
        Vec::from_iter(
            members
                .iter()
                .flat_map(|target| files_of(target))
                .filter(|file| seen.insert(file.id))
                .cloned(),
        )
    };
    let has_running = members.iter().any(|target| target.running.is_some());

    LoadedTarget {
        files: joined(|target| &target.files),
        cluster: joined(|target| &target.cluster),
        upstream: joined(|target| &target.upstream),
        // What is not being changed is running as it stands.
        running: has_running
            .then(|| joined(|target| target.running.as_ref().unwrap_or(&target.files))),
        summands: members
            .iter()
            .map(|target| (target.name.clone(), target.files.clone()))
            .collect(),
        ..LoadedTarget::new(title.clone(), TargetKey::Sum(title), settings)
    }
}
