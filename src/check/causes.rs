//! Links the findings that have one cause, where one remedy cures them all.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::fixes::Fix;
use super::prescription::prescribe;
use super::reported::{CommonCause, Reported};
use crate::finding::{Cause, Finding};
use crate::remedy::{Prover, common_remedy};
use crate::targets::Locator;

/// `findings` are those that are `reported`, in the same order.
pub(super) fn link<'a>(
    reported: &mut [Reported],
    findings: &[&Finding<'a>],
    prover: &Prover<'a>,
    locator: &Locator,
    target: &str,
) {
    let mut positions: BTreeMap<Cause, Vec<usize>> = BTreeMap::new();
    for (position, finding) in findings.iter().enumerate() {
        if let Some(cause) = finding.cause
            && reported[position].is_involved
        {
            positions.entry(cause).or_default().push(position);
        }
    }

    let mut has_room_for = prover.allowance();
    positions.retain(|_, members| members.len() > 1 && has_room_for(findings[members[0]]));

    let causes: Vec<_> = positions
        .par_iter()
        .map(|(&cause, members)| {
            let members: Vec<_> = members.iter().map(|&position| findings[position]).collect();
            common_cause(cause, &members, prover, locator, target).map(Arc::new)
        })
        .collect();
    for (members, cause) in positions.values().zip(causes) {
        for &position in members {
            reported[position].common_cause.clone_from(&cause);
        }
    }
}

fn common_cause<'a>(
    cause: Cause<'a>,
    members: &[&Finding<'a>],
    prover: &Prover<'a>,
    locator: &Locator,
    target: &str,
) -> Option<CommonCause> {
    let remedy = match cause {
        Cause::Missing { .. }
            if members
                .iter()
                .all(|finding| finding.help == members[0].help) =>
        {
            None
        }
        _ => {
            let remedy = common_remedy(cause, members, prover)?;
            let desired = &prover.context.target.desired;
            let prescriptions = prescribe(&remedy.edits, members[0], desired, locator);
            Some(Fix::advice(remedy, prescriptions))
        }
    };
    Some(CommonCause {
        target: target.into(),
        name: cause.to_string(),
        remedy,
    })
}
