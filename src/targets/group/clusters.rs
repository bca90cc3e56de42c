//! Makes a target of each cluster that the branches of a search reach.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::applier::DeployTool;
use crate::render::RenderContext;
use crate::targets::graph::{Branch, PathSearch};
use crate::targets::key::{Place, TargetKey, TargetName};
use crate::targets::plan::{TargetExtent, TargetPlan};
use crate::targets::request::LoadRequest;
use crate::targets::unit::{ClusterName, Content, Unit};

/// Seeds that name the same cluster share its target, unless they bring the same workloads.
pub(super) fn plans(search: &PathSearch, request: &LoadRequest) -> Vec<TargetPlan> {
    let mut plans: Vec<TargetPlan> = Vec::new();

    for branch in outermost(&search.branches) {
        let place = Place {
            path: search.inside(&branch.seed.path),
            variant: branch.seed.variant.clone(),
        };

        for mut plan in of_branch(branch, &place, search, request) {
            match plans.iter_mut().find(|other| other.key == plan.key) {
                None => plans.push(plan),
                Some(other) if !have_a_workload_in_common(other, &plan, request.render) => {
                    tracing::debug!(cluster = %plan.name, seed = %branch.seed.name, "joins earlier seeds");
                    other.absorb(plan);
                }
                Some(_) => {
                    let name = plan.name.to_string();
                    plan.name =
                        TargetName::new(&name).with_variant(Some(branch.seed.name.to_string()));
                    plan.key = TargetKey::Destination(name, Some(place.clone()));
                    plans.push(plan);
                }
            }
        }
    }
    plans
}

/// A seed that another one turned out to deploy is only a part of that. Of two that deploy each
/// other, the first counts.
fn outermost(branches: &[Branch]) -> Vec<&Branch> {
    let deploys = |outer: &Branch, inner: &Branch| {
        let files = &inner.seed.main_files;
        outer.seed.main_files != *files && files.iter().all(|file| outer.deploys.contains(file))
    };

    let mut outermost: Vec<_> = branches.iter().collect();
    for (position, inner) in branches.iter().enumerate().rev() {
        if outermost.iter().any(|outer| deploys(outer, inner)) {
            outermost.remove(position);
        }
    }
    outermost
}

fn of_branch(
    branch: &Branch,
    place: &Place,
    search: &PathSearch,
    request: &LoadRequest,
) -> Vec<TargetPlan> {
    let seed = &branch.seed;
    let kin: Arc<[_]> = seed.units.iter().chain(&branch.units).cloned().collect();

    let mut clusters: BTreeMap<&ClusterName, Vec<Arc<Unit>>> = BTreeMap::new();
    for unit in kin.iter().filter(|unit| is_member(unit, branch)) {
        let members = clusters.entry(unit.cluster()).or_default();
        members.push(Arc::clone(unit));
    }

    // Flux is told of all that a cluster has, where one Application may be among many.
    let has_sync = branch.units.iter().any(|unit| {
        unit.deployment()
            .is_some_and(|deployment| deployment.applier.tool == DeployTool::Flux)
    });

    let mut plans = Vec::new();
    for (cluster, members) in clusters {
        let (name, key) = match cluster {
            None => (seed.name.clone(), TargetKey::Home(place.clone())),
            Some(name) => (
                TargetName::new(name),
                TargetKey::Destination(name.clone(), None),
            ),
        };
        let settings = request.settings_for(search.target.as_ref(), Some(&name.to_string()));

        let mut plan = TargetPlan::new(name, key, &seed.path, settings);
        plan.followed = members;
        plan.kin.push(Arc::clone(&kin));
        if has_sync || cluster.is_some() {
            plan.extent = TargetExtent::Whole;
        }
        plans.push(plan);
    }
    plans
}

fn is_member(unit: &Unit, branch: &Branch) -> bool {
    let Some(rendered) = unit.rendered_so_far() else {
        return unit.deployment().is_some();
    };

    match &unit.content {
        _ if unit.deployment().is_some() => true,
        // An environment of a helmfile with nothing in it makes no cluster.
        Content::Declaration(declared) => {
            declared.name().is_some() || !rendered.omissions.gaps.is_empty()
        }
        // A seed that deploys itself is there a second time, as the tool builds it.
        _ => {
            let mut inputs = rendered.files.iter().flat_map(|file| file.inputs());
            !inputs.all(|path| branch.deploys.contains(path))
        }
    }
}

fn have_a_workload_in_common(one: &TargetPlan, other: &TargetPlan, context: RenderContext) -> bool {
    let [own, others] = [one, other].map(|plan| {
        let active = plan.followed.iter().filter(|unit| !unit.is_suspended());
        let files = active.flat_map(|unit| &unit.rendered(context).files);
        files
            .flat_map(|file| file.headers())
            .filter(|header| header.rolls())
            .map(|header| (header.kind, header.namespace, header.name))
            .collect::<BTreeSet<_>>()
    });
    !own.is_disjoint(&others)
}
