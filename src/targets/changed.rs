//! Which targets a commit's files have a part in. Nothing is rendered to tell that.

use super::graph::Graph;
use super::plan::{TargetExtent, TargetPlan};
use super::request::LoadRequest;
use super::unit::Unit;
use crate::ci;
use crate::paths::{self, PathSet};
use crate::problem::Omissions;
use crate::render::RenderContext;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Checked,
    /// It is loaded only because a checked target may share room with it.
    Bystander,
}

/// A quick test. Grouping may render something, and is not needed if this fails.
pub(super) fn reach_anything(graph: &Graph, changed: &PathSet, request: &LoadRequest) -> bool {
    let described = request.config.clusters.iter();
    let mut facts = graph
        .searches()
        .flat_map(|search| &search.settings.cluster)
        .chain(
            described
                .flat_map(|cluster| &cluster.cluster)
                .flat_map(|paths| paths.iter()),
        );
    let mut units = graph.searches().flat_map(|search| {
        let seeds = search.branches.iter().flat_map(|branch| &branch.seed.units);
        search.units().chain(seeds)
    });

    changed.iter().any(ci::is_pipeline)
        || facts.any(|path| changed.has_any_within(path))
        || units.any(|unit| reach_unit(unit, changed, request.render))
}

pub(super) fn select(
    plans: Vec<TargetPlan>,
    changed: &PathSet,
    context: RenderContext,
) -> Vec<(TargetPlan, Role)> {
    let has_pipeline = changed.iter().any(ci::is_pipeline);
    let is_reached: Vec<bool> = plans
        .iter()
        .map(|plan| (has_pipeline && may_be_awaited(plan)) || reach_plan(plan, changed, context))
        .collect();

    let sharing: Vec<_> = plans
        .iter()
        .zip(&is_reached)
        .filter(|&(plan, &is_reached)| is_reached && may_share_room(plan))
        .map(|(plan, _)| plan.name.environment())
        .collect();

    let mut selected = Vec::new();
    for (plan, is_reached) in plans.into_iter().zip(is_reached) {
        if is_reached {
            selected.push((plan, Role::Checked));
        } else if plan.extent != TargetExtent::Whole && sharing.contains(&plan.name.environment()) {
            selected.push((plan, Role::Bystander));
        }
    }
    selected
}

/// Leaves the gaps and the skipped files that are the commit's own.
pub(super) fn narrow(omissions: &mut Omissions, changed: &PathSet) {
    omissions.gaps.retain(|gap| gap.involves(changed));
    omissions
        .skipped
        .retain(|skipped| changed.contains(&skipped.file));
}

/// A pipeline may wait for any target, but is not worth building every overlay for.
fn may_be_awaited(plan: &TargetPlan) -> bool {
    plan.sources.iter().all(|unit| !unit.runs_a_tool())
        || plan.sources.iter().any(|unit| unit.is_chart())
}

/// Other targets are worth rendering only if there is room to share that lies outside this one.
fn may_share_room(plan: &TargetPlan) -> bool {
    let has_room = !plan.settings.cluster.is_empty()
        || !plan.settings.pools.is_empty()
        || !plan.offered_policies.is_empty();
    has_room && plan.extent != TargetExtent::Whole
}

fn reach_plan(plan: &TargetPlan, changed: &PathSet, context: RenderContext) -> bool {
    let offered = plan.offered_policies.iter().map(|policy| &policy.file.unit);
    let mut facts = plan.settings.cluster.iter();
    if plan
        .units()
        .chain(offered)
        .any(|unit| reach_unit(unit, changed, context))
        || facts.any(|path| changed.has_any_within(path))
    {
        return true;
    }

    let deployments = plan.followed.iter().filter_map(|unit| unit.deployment());
    let declaring = deployments.flat_map(|deployment| &deployment.declared_by);
    plan.holders_of(declaring, &[]).iter().any(|file| {
        let declaring = file.declared_by.iter();
        let declaring = declaring.map(|object| &object.value().source().path);
        file.inputs()
            .iter()
            .chain(declaring)
            .any(|path| changed.contains(path))
    })
}

/// The inputs of a unit that could not be rendered may not all be known, so its folder stands for
/// them.
fn reach_unit(unit: &Unit, changed: &PathSet, context: RenderContext) -> bool {
    let is_in_omissions = unit.rendered_so_far().is_some_and(|rendered| {
        let Omissions { gaps, problems, .. } = &rendered.omissions;
        gaps.iter().any(|gap| gap.involves(changed))
            || problems
                .iter()
                .any(|problem| changed.has_any_within(&paths::folder_of(&problem.file)))
    });
    is_in_omissions || unit.depends_on(changed, context)
}
