//! Makes targets of what one search found.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{clusters, shared_policies};
use crate::doubt::Doubt;
use crate::paths::{self, PathSet};
use crate::targets::commands;
use crate::targets::environments::{self, Environment};
use crate::targets::graph::PathSearch;
use crate::targets::key::{Place, TargetKey, TargetName};
use crate::targets::plan::{TargetExtent, TargetPlan};
use crate::targets::request::LoadRequest;
use crate::targets::unit::{PlainFile, Unit};

/// Plain files come first, then what is rendered, and then the clusters that tools deploy to.
pub(super) fn plans(search: &PathSearch, request: &LoadRequest) -> Vec<TargetPlan> {
    let followed = search.followed_paths();

    let mut rendered = sources(search, &followed);
    for plan in rendered
        .iter_mut()
        .filter(|plan| search.rules_out(&plan.path, request))
    {
        plan.settings.doubt = Some(Doubt::NotDeployed);
    }
    rendered.extend(clusters::plans(search, request));

    let files: Vec<_> = search
        .plain_files()
        .filter(|file| !followed.contains(&file.source.path))
        .map(|file| doubted_unless_deployed(file, search, request))
        .collect();
    let environments = if search.target.is_some() {
        // The user has said that they are one target.
        vec![Environment::of_all(files)]
    } else {
        let environments = environments::split(files, search.settings.namespace.as_deref());
        shared_policies::offer(&environments, &search.roots, &mut rendered);

        if search.settings.cluster.is_empty() && search.settings.pools.is_empty() {
            environments::without_repeats(environments)
        } else {
            environments
        }
    };

    environments
        .into_iter()
        .filter(|environment| !environment.files.is_empty())
        .flat_map(|environment| in_each_namespace(of_environment(environment, search), search))
        .chain(rendered)
        .collect()
}

/// A file with no workload, such as a quota, is often applied by someone else, and stays a fact.
/// One among the snippets of a manual is no such file.
fn doubted_unless_deployed(
    mut plain: PlainFile,
    search: &PathSearch,
    request: &LoadRequest,
) -> PlainFile {
    let path = &plain.source.path;
    if plain.doubt.is_none()
        && search.rules_out(path, request)
        && (plain.runs_pods() || search.evidence.is_in_a_side_folder(path))
    {
        Arc::make_mut(&mut plain.file).doubt = Some(Doubt::NotDeployed);
    }
    plain
}

/// A target for each plan and overlay, for the parts of unbuilt overlays, and for each chart.
fn sources(search: &PathSearch, followed: &PathSet) -> Vec<TargetPlan> {
    let is_played_bare = |unit: &&Arc<Unit>| {
        !search.unbuilt.contains(&unit.id)
            && !followed.contains(&unit.main_file())
            && !followed.contains(&unit.path)
    };

    let mut wholes = Vec::new();
    let mut parts = Vec::new();
    let mut charts = Vec::new();
    let mut changed_files: BTreeMap<&Path, Vec<PlainFile>> = BTreeMap::new();
    for unit in &search.found {
        if let Some(overlay) = unit.changed_by()
            && let Some(file) = PlainFile::of(unit)
            && is_played_bare(&unit)
            && !followed.contains(&paths::folder_of(overlay))
        {
            changed_files.entry(overlay).or_default().push(file);
        } else if unit.renderer().is_some() && is_played_bare(&unit) {
            let group = if unit.is_chart() {
                &mut charts
            } else if unit.is_part() {
                &mut parts
            } else {
                &mut wholes
            };
            let plan = of_source(unit, search).into_iter();
            group.extend(plan.flat_map(|plan| in_each_namespace(plan, search)));
        }
    }

    for (overlay, files) in changed_files {
        parts.push(of_changed_files(&paths::folder_of(overlay), files, search));
    }
    [wholes, parts, charts].concat()
}

fn of_source(unit: &Arc<Unit>, search: &PathSearch) -> Option<TargetPlan> {
    let place = Place {
        path: search.inside(&unit.path),
        variant: unit.variant.clone(),
    };
    let mut plan = TargetPlan::new(
        TargetName::new(paths::text(&unit.path)).with_variant(unit.variant.clone()),
        TargetKey::Source(unit.renderer()?.kind(), place),
        &unit.path,
        unit.settings.as_deref().unwrap_or(&search.settings).clone(),
    );

    plan.sources.push(Arc::clone(unit));
    if unit.is_part() {
        plan.extent = TargetExtent::Part;
    }
    Some(plan)
}

/// A target for each namespace that a pipeline applies all of its workloads to, with `-n`.
fn in_each_namespace(plan: TargetPlan, search: &PathSearch) -> Vec<TargetPlan> {
    let running_pods = plan.units().filter(|unit| unit.may_run_pods());
    let mut each = running_pods.map(|unit| commands::namespaces_of(&unit.path, search));
    let namespaces = each.next().unwrap_or_default();
    if plan.settings.namespace.is_some()
        || namespaces.is_empty()
        || each.any(|own| own != namespaces)
    {
        return vec![plan.clone()];
    }

    let in_namespace = |namespace: &&str| {
        let mut own = plan.clone();
        own.settings.namespace = Some((*namespace).into());
        if namespaces.len() > 1 {
            own.name.variant = Some((*namespace).into());
            own.key = TargetKey::InNamespace(Box::new(own.key), (*namespace).into());
        }
        own
    };
    namespaces.iter().map(in_namespace).collect()
}

/// Files that an unbuilt overlay may change are kept apart from those that are applied as written.
fn of_changed_files(folder: &Path, files: Vec<PlainFile>, search: &PathSearch) -> TargetPlan {
    TargetPlan {
        files,
        extent: TargetExtent::Part,
        ..TargetPlan::new(
            TargetName::new(paths::text(folder)),
            TargetKey::FilesOfOverlay(search.inside(folder)),
            folder,
            search.settings.clone(),
        )
    }
}

fn of_environment(environment: Environment, search: &PathSearch) -> TargetPlan {
    let top = paths::common_folder(&search.roots);
    let labels = environment.labels.join("/");
    let (name, path): (String, &PathBuf) = match environment.places.as_slice() {
        [] => (paths::text(&top), &top),
        [only] => (paths::text(only), only),
        [first, ..] if labels.is_empty() => (paths::text(first), &top),
        _ => (labels, &top),
    };

    // A file that has no word of its own, as `web.yaml` beside `web-prod.yaml`, has an empty label.
    let mut key_labels = environment.labels.clone();
    if key_labels == [""] {
        key_labels.clear();
    }
    let plan = TargetPlan::new(
        TargetName::new(name),
        TargetKey::Files(key_labels),
        path,
        search.settings.clone(),
    );
    TargetPlan {
        files: environment.files,
        ..plan
    }
}
