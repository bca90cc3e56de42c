//! Gathers what the declarations and the pipelines of a search are seen to deploy.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::evidence::DeployEvidence;
use super::graph::{Branch, PathSearch};
use super::request::LoadRequest;
use super::unit::{Content, Unit};
use crate::ci::{Action, DeployStep, Payload, Pipeline};
use crate::deploy;
use crate::files::Files;
use crate::gap::UnknownPart;
use crate::guesses::{self, DOCUMENTATION_FOLDERS, EXAMPLE_FOLDERS};
use crate::paths::{self, PathSet};

pub(super) fn gather(search: &PathSearch, request: &LoadRequest) -> DeployEvidence {
    let mut reach = search.followed_paths();
    for path in search
        .branches
        .iter()
        .flat_map(|branch| named_by_gaps(branch, request))
    {
        reach.insert(&path);
    }
    for step in search.pipelines.iter().flat_map(Pipeline::all_steps) {
        step.action
            .paths()
            .iter()
            .chain(&step.mentions)
            .for_each(|path| reach.insert(path));
    }

    let pipelines = search
        .pipelines
        .iter()
        .filter(|pipeline| !pipeline.is_for_development());
    let steps: Vec<_> = pipelines
        .flat_map(Pipeline::all_steps)
        .filter(|step| !step.is_on_own_cluster)
        .collect();
    let deploys_pods = |step: &&DeployStep| {
        let deployed = PathSet::from_iter(step.action.paths());
        search
            .found
            .iter()
            .any(|unit| unit.may_run_pods() && deployed.holds(&unit.path))
    };
    let is_shown = steps.iter().any(deploys_pods)
        || search
            .branches
            .iter()
            .any(|branch| deploys_from_here(branch, search));

    DeployEvidence {
        is_shown: is_shown && !steps.iter().any(|step| deploys_unseen(step, request.files)),
        reach,
        side_folders: side_folders(search, request.files),
        charts_of_unread_helmfiles: charts_of_unread_helmfiles(search),
    }
}

fn charts_of_unread_helmfiles(search: &PathSearch) -> PathSet {
    // A gap with a subject is about one release or field, of a helmfile that was read.
    let has_failed_whole = |unit: &Arc<Unit>| {
        unit.rendered_so_far()
            .is_some_and(|own| own.omissions.gaps.iter().any(|gap| gap.subject.is_none()))
    };
    let is_declaration = |unit: &Arc<Unit>| matches!(unit.content, Content::Declaration(_));
    let is_unread = |branch: &&Branch| {
        branch.units.iter().all(is_declaration) && branch.units.iter().any(has_failed_whole)
    };

    let seeds = search
        .branches
        .iter()
        .filter(is_unread)
        .flat_map(|branch| &branch.seed.units);
    let helmfiles = seeds.filter(|unit| matches!(unit.content, Content::Helmfile));
    let folders: PathSet = helmfiles.map(|unit| paths::folder_of(&unit.path)).collect();

    let charts = search
        .found
        .iter()
        .filter(|unit| unit.is_chart() && folders.holds(&unit.path));
    charts.map(|unit| &unit.path).collect()
}

/// By the convention of Kubernetes' own projects, `hack` holds what developers' scripts use. The
/// documentation holds snippets, unless the repository has no workload anywhere else.
fn side_folders(search: &PathSearch, files: &Files) -> PathSet {
    let tops = search
        .roots
        .iter()
        .filter(|root| files.exists(&root.join(".git")));
    let mut folders = PathSet::default();

    for top in tops {
        folders.insert(&top.join("hack"));

        let documentation: PathSet = DOCUMENTATION_FOLDERS
            .iter()
            .map(|name| top.join(name))
            .collect();
        let is_of_the_product =
            |unit: &Arc<Unit>| unit.may_run_pods() && !documentation.holds(&unit.path);
        if search.found.iter().any(is_of_the_product) {
            documentation
                .iter()
                .for_each(|folder| folders.insert(folder));
        }
    }
    folders
}

fn deploys_from_here(branch: &Branch, search: &PathSearch) -> bool {
    let seed = search.inside(&branch.seed.path);
    let is_example = seed
        .iter()
        .any(|part| EXAMPLE_FOLDERS.iter().any(|name| part == *name));

    let own = PathSet::from_iter(&branch.own_files);
    let is_deployed_by_it = |path: &Path| branch.deploys.contains(path) && !own.contains(path);
    // Terraform often deploys only what a cluster starts with.
    let mut starts = branch.seed.units.iter();
    let is_terraform = starts.any(|unit| matches!(unit.content, Content::Terraform(_)));

    !is_example
        && !is_terraform
        && search
            .found
            .iter()
            .any(|unit| is_deployed_by_it(&unit.main_file()) || is_deployed_by_it(&unit.path))
}

/// Whether a command deploys something whose source is not known, such as a file that the job wrote.
fn deploys_unseen(step: &DeployStep, files: &Files) -> bool {
    match &step.action {
        Action::Apply { payload, .. } => match payload {
            Payload::Paths(paths) => !paths.iter().all(|path| files.exists(path)),
            Payload::Workload(_) => true,
            Payload::NoWorkload => false,
        },
        Action::Release {
            chart: None,
            options,
            ..
        } => options
            .unknown
            .iter()
            .any(|part| matches!(part, UnknownPart::Chart(..))),
        _ => false,
    }
}

/// The folders that the declarations which could not be followed may deploy. A path counts up to its
/// first variable.
fn named_by_gaps(branch: &Branch, request: &LoadRequest) -> Vec<PathBuf> {
    let mut folders = Vec::new();

    for unit in &branch.units {
        let Content::Declaration(declared) = &unit.content else {
            continue;
        };
        let has_gaps = unit
            .rendered_so_far()
            .is_some_and(|own| !own.omissions.gaps.is_empty());
        if !has_gaps {
            continue;
        }
        let Some(object) = declared.excerpt() else {
            continue;
        };

        for written in deploy::paths_in(object.value()) {
            let parts = written.trim_start_matches('/').split('/');
            let literal =
                parts.take_while(|part| !guesses::has_placeholder(part) && !part.contains('*'));
            let path = Vec::from_iter(literal).join("/");

            if let Some(root) =
                request
                    .render
                    .worktree
                    .root_for(&path, &declared.home, request.files)
            {
                folders.push(paths::join(&root, path));
            }
        }
    }
    folders
}
