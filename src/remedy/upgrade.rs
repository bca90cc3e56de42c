//! Ways out of a hung upgrade or an outage in one. Each is proved by playing the upgrade again.

use serde_json::json;

use super::edited::EditedObjects;
use super::offer::Remedy;
use super::proposal::{AddedNodes, Alternatives, Means, Proposal};
use super::{budget, room};
use crate::finding::{Finding, RemedyHint};
use crate::model::{HOSTNAME_LABEL, NodeId, Object, Target, Workload};
use crate::prepared::Play;
use crate::sim::{self, Replacement, Upgrade, UpgradePlan, Verdict};
use crate::yaml::{Edit, EditValue, Lookup};

pub struct UpgradeProver<'p, 'a> {
    pub target: &'a Target<'a>,
    pub plan: &'p UpgradePlan,
    pub replacements: &'p [Replacement],
    pub upgrade: &'p Upgrade<'a>,
}

impl<'a> UpgradeProver<'_, 'a> {
    /// They are advice, since `drain` edits no file.
    pub fn remedies(&self, finding: &Finding<'a>) -> Vec<Remedy<'a>> {
        let ideas = match finding.remedy_hint {
            Some(RemedyHint::Hang) => self.against_the_hang(),
            Some(RemedyHint::Outage(workload)) => self.against_an_outage(workload),
            _ => Vec::new(),
        };

        let passing = ideas.into_iter().filter_map(|alternatives| {
            alternatives
                .into_iter()
                .find(|proposal| self.cures(finding, proposal))
        });
        passing.map(Remedy::advice).collect()
    }

    fn against_the_hang(&self) -> Vec<Alternatives<'a>> {
        let Some(hang) = &self.upgrade.ending.hang else {
            return Vec::new();
        };

        let mut ideas = vec![
            vec![self.larger_surge()],
            self.one_more_node(Some(hang.node)),
            Vec::from_iter(one_more_replica(hang.workload)),
        ];
        if let [status] = hang.budgets.as_slice() {
            ideas.push(budget::allowing(
                status,
                status.pods.saturating_sub(status.desired_healthy) + 1,
            ));
        }
        ideas
    }

    fn against_an_outage(&self, workload: &'a Workload<'a>) -> Vec<Alternatives<'a>> {
        let nodes = &self.target.desired.nodes;
        if let Some(absentee) = self.upgrade.ending.absentee_of(workload) {
            let survivor = nodes
                .ids()
                .find(|&node| !nodes[node].is_spare && !self.plan.picks(&nodes[node]));
            return vec![
                self.one_more_node(
                    absentee
                        .error
                        .as_ref()
                        .and_then(|error| error.nearest_node)
                        .or(survivor),
                ),
            ];
        }

        let topology = match self.plan.selector.first() {
            Some((key, _)) if self.plan.is_loss => key,
            _ => HOSTNAME_LABEL,
        };
        vec![Vec::from_iter(spread(workload, topology))]
    }

    fn larger_surge(&self) -> Proposal<'a> {
        let surge = self.plan.surge.saturating_add(1);
        Proposal::new(
            Means::SurgeNode,
            format!("upgrade with a surge of {surge}"),
            Vec::new(),
        )
    }

    /// A trial starts from the cluster before the upgrade, which has no replacements yet.
    fn one_more_node(&self, like: Option<NodeId>) -> Alternatives<'a> {
        let Some(node) = like else {
            return Vec::new();
        };
        let replacement = self
            .replacements
            .iter()
            .find(|replacement| replacement.new == node);
        let like = replacement.map_or(node, |replacement| replacement.old);

        vec![room::add_nodes(
            AddedNodes { like, count: 1 },
            self.target.desired.nodes[like].name,
        )]
    }

    fn cures(&self, finding: &Finding<'a>, proposal: &Proposal<'a>) -> bool {
        let Some(documents) = EditedObjects::new(&proposal.edits, finding, &self.target.desired)
        else {
            return false;
        };

        // A new spread replaces the pods, so a dump no longer says where they are.
        let is_replaced = |object: &Object| {
            proposal.means == Means::Spread
                && object.meta.kind == "Pod"
                && finding.object.is_some_and(|meta| {
                    object.meta.namespace == meta.namespace
                        && object.owner == Some((meta.kind, meta.name))
                })
        };
        let originals: Vec<_> = self
            .target
            .desired
            .objects()
            .filter(|object| !is_replaced(object))
            .collect();
        let edited: Vec<_> = originals
            .iter()
            .map(|object| documents.reread(object))
            .collect();
        let objects = originals
            .iter()
            .zip(&edited)
            .map(|(&original, edited)| edited.as_ref().unwrap_or(original));

        let mut plan = self.plan.clone();
        if proposal.means == Means::SurgeNode {
            plan.surge = plan.surge.saturating_add(1);
        }

        let mut reviews = None;
        let mut target = Play::next_rollouts(objects, self.target.settings).target(&mut reviews);
        proposal.add_nodes_to(&mut target.desired);
        let replacements = sim::add_replacements(&mut target.desired, &plan);

        sim::play_upgrade(&target, &plan, &replacements, &|| {})
            .is_some_and(|trial| self.is_cured(finding, proposal, &trial))
    }

    fn is_cured(&self, finding: &Finding, proposal: &Proposal, trial: &Upgrade) -> bool {
        let own = trial.fewest_serving.iter().find(|(workload, _)| {
            finding
                .object
                .is_some_and(|meta| workload.meta.is_same_object_as(meta))
        });
        let Some(&(workload, fewest)) = own else {
            return false;
        };

        let keeps_serving = proposal.means != Means::Spread || fewest > 0;
        trial.verdict == Verdict::Completes
            && trial.ending.absentee_of(workload).is_none()
            && keeps_serving
    }
}

fn one_more_replica<'a>(workload: &Workload<'a>) -> Option<Proposal<'a>> {
    if !workload.rolls() {
        return None;
    }
    Some(budget::with_replicas(workload, workload.min_replicas() + 1)?.costing("more to pay for"))
}

/// One replica cannot be kept apart from anything, so a workload that has one gets a second.
fn spread<'a>(workload: &Workload<'a>, topology: &str) -> Option<Proposal<'a>> {
    let pod = workload.pod.filter(|pod| pod.spreads.is_empty())?;
    let constraints = json!([{
        "maxSkew": 1,
        "topologyKey": topology,
        "whenUnsatisfiable": "DoNotSchedule",
        "nodeTaintsPolicy": "Honor",
        "labelSelector": workload.meta.spec().get("selector")?.to_json(),
    }]);

    let mut edits = Edit::set(
        pod.spec?,
        &[],
        vec![("topologySpreadConstraints", EditValue::Json(constraints))],
    );
    let mut description = format!(
        "spread the pods over {topology}, with maxSkew: 1, DoNotSchedule and \
         nodeTaintsPolicy: Honor"
    );
    if workload.min_replicas() < 2 {
        let second = one_more_replica(workload)?;
        description = format!("{}, and {description}", second.description);
        edits.extend(second.edits);
    }

    Some(Proposal::new(Means::Spread, description, edits))
}
