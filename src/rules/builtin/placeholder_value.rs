use rustc_hash::FxHashSet;

use crate::applier::ApplierName;
use crate::finding::Findings;
use crate::model::Meta;
use crate::rules::context::NamespaceContext;
use crate::sim::Verdict;

/// Passing in silence would claim that the rollout was played.
pub(super) fn check<'a>(context: &NamespaceContext<'a>, findings: &mut Findings<'a>) {
    // A placeholder in a quota or a LimitRange stops every workload, and is reported once.
    let mut reported = FxHashSet::default();

    for rollout in context
        .rollouts
        .iter()
        .filter(|rollout| rollout.workload.rolls() && rollout.verdict() == Verdict::Unknown)
    {
        let Some(at) = rollout.unknown.filter(|&at| reported.insert(at)) else {
            continue;
        };

        let meta = rollout.meta();
        if rollout.workload.workload_ref == Some(at) {
            findings
                .warning(
                    meta,
                    format!(
                        "{meta} cannot be played: Deployment {} is not in the target",
                        at.text()
                    ),
                )
                .at(at, "its pod template comes from here")
                .help("check that Deployment's file too, or give it with --cluster");
        } else {
            findings
                .warning(
                    meta,
                    format!(
                        "{meta} cannot be played: {} is the placeholder {}",
                        at.field_path(),
                        at.text()
                    ),
                )
                .at(at, "the rollout depends on this value")
                .help(cure_for(meta));
        }
    }
}

fn cure_for(meta: &Meta) -> &'static str {
    if meta
        .applier
        .is_some_and(|applier| matches!(applier.name, ApplierName::Terraform(_)))
    {
        "give the variable a value in a .tfvars file, or pipe `terraform show -json PLAN` to `rolllint check -`"
    } else {
        "check the manifests once they are filled in, as in `envsubst < app.yaml | rolllint check -`"
    }
}
