//! Puts the targets that `rolllint.yaml` names before those that were found.

use std::path::Path;

use super::found;
use crate::config::TargetOptions;
use crate::paths::{self, PathSet};
use crate::render::helm::CHART_FILE;
use crate::render::kustomize;
use crate::targets::graph::{Graph, PathSearch};
use crate::targets::key::{TargetKey, TargetName};
use crate::targets::plan::{TargetExtent, TargetPlan};
use crate::targets::request::LoadRequest;

pub(in crate::targets) fn plans(graph: &Graph, request: &LoadRequest) -> Vec<TargetPlan> {
    let unnamed = found::plans(&graph.checked, request);

    let mut plans = Vec::new();
    let mut followed = PathSet::default();
    for search in graph.searches() {
        if let Some(target) = &search.target {
            plans.extend(of_named(target, search, &unnamed, request));
        }
        for path in search.followed_paths().iter() {
            followed.insert(path);
        }
    }

    let targets = request.config.targets.iter();
    let named: PathSet = targets.flat_map(|target| target.path.iter()).collect();
    plans.extend(
        unnamed
            .into_iter()
            .filter_map(|plan| rest_of(plan, &named, &followed)),
    );
    plans
}

/// The target itself, and then each other cluster that it deploys to.
fn of_named(
    target: &TargetOptions,
    search: &PathSearch,
    unnamed: &[TargetPlan],
    request: &LoadRequest,
) -> Vec<TargetPlan> {
    let root = &search.roots[0];
    let mut plan = TargetPlan::new(
        TargetName::new(&target.name),
        TargetKey::Named(target.name.clone(), None),
        root,
        search.settings.clone(),
    );
    plan.extent = TargetExtent::Whole;

    // `envs/prod` is a target with or without an entry. With one, it keeps the files above it that
    // it shares with `envs/dev`.
    if search.roots.len() == 1
        && let Some(found) = only_plan_at(root, unnamed)
    {
        let mut inside = unnamed
            .iter()
            .filter(|plan| paths::is_within(&plan.path, root));
        let is_plain = inside.all(|plan| plan.key == found.key)
            && !found.is_followed()
            && found.sources.is_empty();
        plan.files.clone_from(&found.files);
        if is_plain && target.parameters.is_empty() {
            return vec![plan];
        }

        plan.files
            .retain(|file| !paths::is_within(&file.source.path, root));
        plan.offered_policies.clone_from(&found.offered_policies);
    }

    let parts = found::plans(search, request);
    let is_alone = parts.len() == 1;
    let mut elsewhere = Vec::new();
    let mut rendered = PathSet::default();
    for part in parts {
        if matches!(part.key, TargetKey::Destination(..)) && !is_alone {
            elsewhere.push(TargetPlan {
                name: TargetName {
                    stem: format!("{}/{}", target.name, part.name.stem),
                    variant: part.name.variant.clone(),
                },
                key: TargetKey::Named(target.name.clone(), Some(part.name.clone())),
                offered_policies: plan.offered_policies.clone(),
                ..part
            });
        } else if part.sources.is_empty() {
            plan.absorb(part);
        } else if !rendered.contains(&part.path) {
            // A pipeline may release one chart to staging and to production, which gives two parts
            // at one path. An entry with that path describes one release, so it takes the first.
            rendered.insert(&part.path);
            plan.absorb(part);
        }
    }
    [vec![plan], elsewhere].concat()
}

fn only_plan_at<'p>(path: &Path, plans: &'p [TargetPlan]) -> Option<&'p TargetPlan> {
    let path = paths::absolute(path);
    let mut found = plans
        .iter()
        .filter(|plan| paths::absolute(&plan.path) == path);

    match (found.next(), found.next()) {
        (only, None) => only,
        _ => None,
    }
}

/// What a named target has, or deploys, is in no other.
fn rest_of(mut plan: TargetPlan, named: &PathSet, followed: &PathSet) -> Option<TargetPlan> {
    if named.is_empty() {
        return Some(plan);
    }
    if named.holds(&plan.path) {
        return None;
    }
    if plan.is_followed() {
        return Some(plan);
    }

    let mut main_files = kustomize::FILE_NAMES.iter().chain([&CHART_FILE]);
    if !plan.sources.is_empty() && main_files.any(|name| followed.contains(&plan.path.join(name))) {
        return None;
    }

    plan.files
        .retain(|file| !named.holds(&file.source.path) && !followed.contains(&file.source.path));
    if plan.files.is_empty() && plan.sources.is_empty() {
        None
    } else {
        Some(plan)
    }
}
