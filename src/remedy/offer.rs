//! Chooses and words the remedies for one finding.

use super::proposal::{Means, Proposal};
use super::trial::{Passed, Prover, Serving};
use super::{budget, room, undo};
use crate::config::RemedyKind;
use crate::finding::{Finding, RemedyHint, Safety};
use crate::phrase::count;
use crate::yaml::Edit;

#[derive(Clone)]
pub struct Remedy<'a> {
    pub description: String,
    pub cost: String,
    /// It is empty for a remedy that no edit can make.
    pub edits: Vec<Edit<'a>>,
    /// Whether `--fix` leaves the edits to a person.
    pub is_advice: bool,
    pub is_undo: bool,
    pub safety: Safety,
    pub kind: Option<RemedyKind>,
}

impl<'a> Remedy<'a> {
    pub(super) fn advice(proposal: Proposal<'a>) -> Self {
        Self {
            description: proposal.description,
            cost: proposal.cost.unwrap_or_default(),
            edits: proposal.edits,
            is_advice: true,
            is_undo: false,
            safety: Safety::Unsafe,
            kind: proposal.means.kind(),
        }
    }
}

/// The remedy that the rule itself gave, which needs no trial.
pub fn known_remedy<'a>(finding: &Finding<'a>) -> Option<Remedy<'a>> {
    let Some(RemedyHint::Edits {
        description,
        edits,
        safety,
    }) = &finding.remedy_hint
    else {
        return None;
    };

    let cost = match safety {
        Safety::Safe => "",
        Safety::Unsafe => "this changes what the pods are given",
    };
    Some(Remedy {
        description: description.clone(),
        cost: cost.into(),
        edits: edits.clone(),
        is_advice: false,
        is_undo: false,
        safety: *safety,
        kind: None,
    })
}

/// The proposals that pass their trial, from the cheapest up.
pub fn proved_remedies<'a>(finding: &Finding<'a>, prover: &Prover<'a>) -> Vec<Remedy<'a>> {
    let context = prover.context;
    let Some(namespace) = finding.object.and_then(|meta| context.namespace_of(meta)) else {
        return Vec::new();
    };

    let mut ideas = match finding.remedy_hint {
        Some(RemedyHint::Room(rollout)) => {
            room::proposals(rollout, namespace, &context.target.desired)
        }
        Some(RemedyHint::Budget(status)) => budget::proposals(status, namespace.namespace),
        _ => return Vec::new(),
    };
    ideas.push(undo::proposals(finding, context.target));

    let mut passing = Vec::new();
    for alternatives in ideas {
        passing.extend(
            alternatives
                .into_iter()
                .find_map(|proposal| Some((prover.try_out(finding, &proposal)?, proposal))),
        );
    }

    passing.sort_by_key(|(passed, proposal)| {
        (passed.serving.map_or(0, Serving::pods_lost), proposal.means)
    });
    passing
        .into_iter()
        .map(|(passed, proposal)| remedy(proposal, &passed))
        .collect()
}

fn remedy<'a>(proposal: Proposal<'a>, passed: &Passed) -> Remedy<'a> {
    let mut costs = Vec::from_iter(passed.serving.map(availability));
    costs.extend(proposal.cost);
    if passed.warnings_left > 0 {
        costs.push(format!(
            "it leaves {}",
            count(passed.warnings_left, "warning")
        ));
    }

    Remedy {
        description: proposal.description,
        cost: costs.join("; "),
        edits: proposal.edits,
        is_advice: proposal.means.is_advice(),
        is_undo: proposal.means == Means::Undo,
        safety: Safety::Unsafe,
        kind: proposal.means.kind(),
    }
}

fn availability(serving: Serving) -> String {
    if serving.pods_lost() == 0 {
        "every pod keeps serving".into()
    } else if serving.fewest == 0 {
        "no pod serves during the swap".into()
    } else {
        format!(
            "{} of {} serve during the swap",
            serving.fewest, serving.replicas
        )
    }
}
