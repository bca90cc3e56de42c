//! Loads one revision of everything under some paths.

use std::sync::Arc;

use rayon::prelude::*;

use super::changed::{self, Role};
use super::deployments;
use super::graph::Graph;
use super::key::TargetKey;
use super::loaded::{LoadedInput, LoadedTarget};
use super::plan::TargetPlan;
use super::request::LoadRequest;
use super::unit::{Content, Unit};
use super::{find, follow, group};
use crate::gap::{Gap, GapCause, GapKind};
use crate::paths::{self, PathSet};
use crate::problem::{Omissions, Problem, ProblemKind, Remark};
use crate::progress::Progress;
use crate::render::RendererKind;

/// The targets as they are found. Only what a deploying tool leads to is rendered.
pub fn plans(request: &LoadRequest) -> Vec<TargetPlan> {
    group::plans(&followed_graph(request), request)
}

pub(super) fn load(request: &LoadRequest) -> LoadedInput {
    let mut graph = followed_graph(request);
    let mut failures = Omissions::default();

    // Only a build shows that an overlay cannot be built. Its parts then join the graph, which may
    // give further targets to render.
    let selection = loop {
        let selection = Selection::of(&graph, request);
        render(&selection.chosen, request);

        let mut unbuilt = PathSet::default();
        for (plan, unit, problem) in selection.failures() {
            if plan.is_undeployed()
                && !matches!(
                    problem.kind,
                    ProblemKind::NeedsNetwork(_) | ProblemKind::LacksValue
                )
            {
                if !unit.is_part() {
                    failures.remarks.push(Remark::NotDeployed(problem.clone()));
                }
                continue;
            }

            note_failure(unit, problem, &mut failures);
            if is_to_be_split(unit, problem) {
                unbuilt.insert(&unit.main_file());
            }
        }

        if unbuilt.is_empty() {
            break selection;
        }
        add_parts(&mut graph, &unbuilt, request);
    };

    let mut input = LoadedInput {
        targets: Vec::new(),
        bystanders: Vec::new(),
        sums: Vec::new(),
        keys: selection.keys,
        omissions: selection.omissions,
        graph,
        earlier: None,
    };
    for (plan, role) in selection.chosen {
        let Some((target, omissions)) = assemble(plan, request) else {
            continue;
        };

        tracing::debug!(name = target.name, key = ?target.key, ?role, "loaded a target");
        if role == Role::Bystander {
            input.bystanders.push(target);
        } else {
            input.targets.push(target);
            input.omissions.absorb(omissions);
        }
    }
    input.omissions.absorb(failures);
    input
}

fn followed_graph(request: &LoadRequest) -> Graph {
    let mut graph = find::graph(request);
    for search in graph.searches_mut() {
        follow::follow(search, &search.found.clone(), request);
        search.evidence = deployments::gather(search, request);
    }
    graph
}

fn add_parts(graph: &mut Graph, unbuilt: &PathSet, request: &LoadRequest) {
    for search in graph.searches_mut() {
        let known = search.found.len();
        find::add_parts(search, &|overlay| unbuilt.contains(&overlay.file), request);

        let parts = search.found[known..].to_vec();
        follow::follow(search, &parts, request);
    }
}

/// The targets that are to be loaded, and what was left out of all of them.
struct Selection {
    chosen: Vec<(TargetPlan, Role)>,
    keys: Vec<TargetKey>,
    omissions: Omissions,
}

impl Selection {
    fn of(graph: &Graph, request: &LoadRequest) -> Self {
        let narrowed_to = request.narrowed_to();
        let mut plans = match narrowed_to {
            Some(changed) if !changed::reach_anything(graph, changed, request) => Vec::new(),
            _ => group::plans(graph, request),
        };

        let mut omissions = graph.omissions(request);
        omissions
            .problems
            .extend(values_without_chart(&plans, request));
        omissions.gaps.extend(unused_values(&plans, request));
        if request.changed.is_some() {
            omissions.forgive(ProblemKind::NothingFound);
        }

        let keys = plans.iter().map(|plan| plan.key.clone()).collect();
        let excluded = plans.extract_if(.., |plan| request.excludes_target(&plan.name));
        let remarks = excluded.map(|plan| Remark::ExcludedTarget(plan.name.to_string()));
        omissions.remarks.extend(remarks);

        let chosen = match narrowed_to {
            None => plans
                .into_iter()
                .filter(|plan| !request.passed_over.contains(&plan.key))
                .map(|plan| (plan, Role::Checked))
                .collect(),
            Some(changed) => {
                changed::narrow(&mut omissions, changed);
                omissions
                    .problems
                    .retain(|problem| changed.contains(&problem.file));
                changed::select(plans, changed, request.render)
            }
        };
        Self {
            chosen,
            keys,
            omissions,
        }
    }

    /// For each checked target, the first of its sources that did not render.
    fn failures(&self) -> impl Iterator<Item = (&TargetPlan, &Unit, &Problem)> {
        let checked = self
            .chosen
            .iter()
            .filter(|(_, role)| *role == Role::Checked);
        checked.filter_map(|(plan, _)| {
            plan.sources
                .iter()
                .find_map(|unit| Some((plan, &**unit, unit.rendered_so_far()?.failure.as_ref()?)))
        })
    }
}

fn render(chosen: &[(TargetPlan, Role)], request: &LoadRequest) {
    let units = chosen
        .iter()
        .flat_map(|(plan, _)| plan.followed.iter().chain(&plan.sources));
    let due: Vec<&Arc<Unit>> = units
        .filter(|unit| unit.rendered_so_far().is_none())
        .collect();

    let tool_runs = due.iter().filter(|unit| unit.runs_a_tool()).count();
    let progress = Progress::start("Rendering", tool_runs);
    due.into_par_iter().with_max_len(1).for_each(|unit| {
        unit.rendered(request.render);
        if unit.runs_a_tool() {
            progress.advance();
        }
    });
}

/// If kustomize is missing or too slow, the parts would fare no better.
fn is_to_be_split(unit: &Unit, problem: &Problem) -> bool {
    matches!(unit.content, Content::Overlay(_))
        && matches!(
            problem.kind,
            ProblemKind::NeedsNetwork(_) | ProblemKind::NotRendered | ProblemKind::LacksValue
        )
}

fn note_failure(unit: &Unit, problem: &Problem, failures: &mut Omissions) {
    // A part may never have been meant to build alone, and its whole is reported already.
    if unit.is_part() {
        return;
    }

    match problem.kind {
        ProblemKind::NeedsNetwork(_) | ProblemKind::LacksValue => {
            failures.skip_as_gap(Gap::new(
                GapKind::UnbuiltRoot,
                &problem.file,
                problem.as_gap_cause(),
            ));
        }
        _ => failures.problems.push(problem.clone()),
    }
}

/// Gives `None` if one of its sources failed, since part of a target would give wrong sums.
fn assemble(plan: TargetPlan, request: &LoadRequest) -> Option<(LoadedTarget, Omissions)> {
    let mut target = LoadedTarget::new(plan.name.clone(), plan.key.clone(), plan.settings.clone());
    target.extent = plan.extent;
    target.units = plan.units().cloned().collect();
    target.files = Vec::from_iter(plan.files.iter().map(|plain| Arc::clone(&plain.file)));

    let mut omissions = Omissions::default();
    for unit in &plan.followed {
        let rendered = unit.rendered(request.render);
        omissions.absorb(rendered.omissions.clone());
        if unit.is_suspended() {
            target.cluster.extend_from_slice(&rendered.files);
        } else {
            target.files.extend_from_slice(&rendered.files);
            target.faults.extend_from_slice(&rendered.faults);
            if let Some(running) = &rendered.running {
                target
                    .running
                    .get_or_insert_default()
                    .push(Arc::clone(running));
            }
        }
    }
    let declaring = target.files.iter().flat_map(|file| &file.declared_by);
    target.upstream = plan.holders_of(declaring, &target.files);

    // A commit is told of the gaps of a cluster only where it has a part in them.
    if let Some(changed) = request.narrowed_to() {
        changed::narrow(&mut omissions, changed);
        omissions.remarks.clear();
    }

    for unit in &plan.sources {
        let rendered = unit.rendered(request.render);
        if rendered.failure.is_some() {
            return None;
        }

        omissions.absorb(rendered.omissions.clone());
        target.files.extend_from_slice(&rendered.files);
    }

    let policies = group::accepted(&plan.offered_policies, &target);
    let files = policies.iter().map(|policy| Arc::clone(&policy.file));
    if let Some(running) = &mut target.running {
        running.extend(files.clone());
    }
    target.files.splice(0..0, files);
    target
        .units
        .extend(policies.into_iter().map(|policy| policy.unit));
    Some((target, omissions))
}

fn values_without_chart(plans: &[TargetPlan], request: &LoadRequest) -> Option<Problem> {
    let has_values = request.flags.values.is_some() || request.flags.set.is_some();
    let may_take_them = |plan: &TargetPlan| {
        plan.is_followed()
            || plan
                .renderers()
                .any(|one| one.kind() == RendererKind::Chart)
    };
    if !has_values || plans.iter().any(may_take_them) {
        return None;
    }

    let message = "-f and --set are for Helm charts, and there is none here";
    Some(Problem::new(request.paths.first()?, message).of_kind(ProblemKind::NoChart))
}

/// A chart's values file that no target is rendered with may be the one that production runs.
fn unused_values(plans: &[TargetPlan], request: &LoadRequest) -> Vec<Gap> {
    let named = request.config.targets.iter();
    let of_named_targets = named
        .flat_map(|target| &target.values)
        .flat_map(|values| values.iter());
    let used: PathSet = plans
        .iter()
        .flat_map(|plan| &plan.settings.values)
        .chain(of_named_targets)
        .collect();

    plans
        .iter()
        .flat_map(TargetPlan::renderers)
        .flat_map(|renderer| renderer.values_files(request.files))
        .filter(|path| !used.contains(path) && !request.excludes(path))
        .map(|path| {
            Gap::new(
                GapKind::ValuesFile,
                &paths::normalize(&path),
                GapCause::UnusedValues,
            )
        })
        .collect()
}
