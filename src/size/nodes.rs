//! The fewest nodes of one shape that can roll everything, and that can also be drained.

use serde::Serialize;

use crate::config::{Parsed, TargetSettings};
use crate::limits;
use crate::model::{Body, Object, Target};
use crate::prepared::Play;
use crate::rules::explain::absence;
use crate::sim::{self, Blocker, UpgradePlan, Verdict};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct NodeSizing {
    pub to_roll: NodeCount,
    pub to_drain: NodeCount,
}

#[derive(Clone, Serialize)]
pub struct NodeCount {
    pub count: Option<u32>,
    /// If no number is enough, this sentence says why.
    pub obstacle: Option<String>,
}

/// A sentence on why some number of nodes is not enough.
type Obstacle = String;

/// The first pool is the one to size, and any others stay as they are.
pub(super) fn measure<'a>(objects: &[&'a Object<'a>], settings: &TargetSettings) -> NodeSizing {
    // A quota that is too small would hide what the nodes do.
    let objects: Vec<_> = objects
        .iter()
        .copied()
        .filter(|object| !matches!(object.body, Body::Quota(_)))
        .collect();
    let on = |count: u32, test: fn(Target) -> Result<(), Obstacle>| {
        test(
            Play::next_rollouts(objects.iter().copied(), &with_count(settings, count))
                .target(&mut None),
        )
    };

    let most =
        most_useful(&Play::next_rollouts(objects.iter().copied(), settings).target(&mut None));
    let to_roll = fewest(1, most, |count| on(count, rolls));
    let to_drain = match to_roll.count {
        Some(least) => fewest(least, most, |count| {
            on(count, rolls).and_then(|()| on(count, drains))
        }),
        None => to_roll.clone(),
    };
    NodeSizing { to_roll, to_drain }
}

pub(super) fn with_count(settings: &TargetSettings, count: u32) -> TargetSettings {
    let mut settings = settings.clone();
    if let Some(pool) = settings.pools.first_mut() {
        (pool.count, pool.max) = (Some(Parsed(count)), None);
    }
    settings
}

/// With a node for each pod of both revisions, and one in each zone, more cannot help.
fn most_useful(target: &Target) -> u32 {
    let workloads = target
        .desired
        .namespaces
        .iter()
        .flat_map(|namespace| &namespace.workloads);
    let pods = workloads.fold(0_u32, |sum, workload| {
        sum.saturating_add(workload.max_replicas())
    });
    let zones = target
        .settings
        .pools
        .iter()
        .map(|pool| pool.zones.len().max(1) as u32)
        .max()
        .unwrap_or(1);

    pods.saturating_mul(2)
        .saturating_add(1)
        .saturating_mul(zones)
        .min(limits::NODES as u32)
}

/// Doubles the step until a count passes, and then bisects. The answer was played and passed, and
/// one fewer was played and failed.
fn fewest(least: u32, most: u32, test: impl Fn(u32) -> Result<(), Obstacle>) -> NodeCount {
    let mut low = least;
    let mut high = least;
    while let Err(obstacle) = test(high) {
        if high >= most {
            return NodeCount {
                count: None,
                obstacle: Some(obstacle),
            };
        }
        low = high + 1;
        high = (least + 2 * (high - least) + 1).min(most);
    }

    NodeCount {
        count: Some(sim::first_where(low..=high - 1, |count| {
            test(count).is_ok()
        })),
        obstacle: None,
    }
}

/// A rollout that is only at risk does not pass either.
fn rolls(mut target: Target) -> Result<(), Obstacle> {
    // Too few nodes mostly stop every workload, and then one is enough to show it.
    let workloads = target
        .desired
        .namespaces
        .iter()
        .flat_map(|namespace| &namespace.workloads);
    let first = workloads
        .map(|workload| workload.meta)
        .find(|meta| meta.is_linted);
    target.scope.focus = Some(Vec::from_iter(first));
    finds_nodes(&target)?;

    target.scope.focus = None;
    finds_nodes(&target)
}

fn finds_nodes<'a>(target: &'a Target<'a>) -> Result<(), Obstacle> {
    let simulation = sim::simulate(target);

    for rollout in simulation
        .iter()
        .flat_map(|namespace| namespace.next_rollouts())
    {
        if let Some(error) = rollout.stall().and_then(Blocker::fit_error) {
            return Err(absence::reason(rollout.workload.meta.name, Some(error)));
        }
    }
    Ok(())
}

/// Each node is taken out in turn with no surge node, and all of its pods must find another.
fn drains(mut target: Target) -> Result<(), Obstacle> {
    let plan = UpgradePlan {
        surge: 0,
        parallel: 1,
        selector: Vec::new(),
        is_loss: false,
    };
    let replacements = sim::add_replacements(&mut target.desired, &plan);
    let upgrade = sim::play_upgrade(&target, &plan, &replacements, &|| {})
        .ok_or("The pods do not fit the nodes.")?;

    match &upgrade.ending.hang {
        Some(hang) => Err(format!(
            "A budget keeps a pod of {} from being evicted.",
            hang.workload.meta
        )),
        None if upgrade.has_pending_pods || upgrade.verdict != Verdict::Completes => {
            Err("An evicted pod finds no other node that it can use.".into())
        }
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_search_finds_each_edge_or_says_that_there_is_none() {
        for (least, edge) in (1..4).flat_map(|least| (1..25).map(move |edge| (least, edge))) {
            let found = fewest(least, 20, |count| {
                if count >= edge {
                    Ok(())
                } else {
                    Err("full".into())
                }
            });
            assert_eq!(
                found.count,
                Some(edge.max(least)).filter(|&count| count <= 20),
                "{least} {edge}"
            );
        }
    }
}
