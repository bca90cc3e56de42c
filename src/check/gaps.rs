//! The gaps among a target's objects.

use super::changed::Touched;
use crate::applier::ApplierName;
use crate::deploy::Deployer;
use crate::gap::{Gap, GapCause, GapKind};
use crate::model::Meta;
use crate::model::reading::{self, Unread};
use crate::model::{ClusterObjects, gap_kind};
use crate::policy;
use crate::targets::{LoadedTarget, Locator};

/// Where only changed files are checked, `touched` says which objects they have a part in.
pub(super) fn among<'a>(
    desired: &ClusterObjects<'a>,
    loaded: &LoadedTarget,
    touched: Option<&Touched<'_, 'a>>,
    locator: &Locator,
) -> Vec<Gap> {
    let mut gaps = Vec::new();

    let is_followed = loaded.is_followed();
    for object in desired.objects() {
        let meta = &object.meta;
        if touched.is_none_or(|touched| touched.has(meta)) {
            gaps.extend(unread_in(meta, locator));
        }

        let Some(kind) = gap_kind(object) else {
            continue;
        };
        if policy::is_webhook_of_a_played_engine(meta, desired) {
            continue;
        }

        let is_operated = loaded
            .operated
            .iter()
            .any(|(kind, name)| kind == meta.kind && name == meta.name);
        if is_operated || (is_followed && Deployer::named(meta.group, meta.kind).is_some()) {
            continue;
        }

        // Of what is in the cluster already, only a policy can stop the checked workloads unseen.
        let bears_on_the_check =
            (meta.is_linted && !meta.is_live) || kind == GapKind::AdmissionPolicy;
        if bears_on_the_check && touched.is_none_or(|touched| touched.has(meta)) {
            let location = locator.locate_unless_in_chart(meta.at());
            gaps.push(Gap {
                line: location.line(),
                subject: Some(ApplierName::object(meta.kind, "", meta.name)),
                ..Gap::new(kind, &location.file, GapCause::UnplayedKind)
            });
        }
    }

    for unevaluated in desired.unevaluated_policies() {
        let meta = unevaluated.policy;
        let location = locator.locate_unless_in_chart(meta.at());
        gaps.push(Gap {
            line: location.line(),
            subject: Some(ApplierName::object(meta.kind, "", meta.name)),
            ..Gap::new(
                GapKind::AdmissionPolicy,
                &location.file,
                GapCause::UnplayedKind,
            )
        });
    }
    gaps
}

/// A declaration's own fields were told when it was followed.
fn unread_in(meta: &Meta, locator: &Locator) -> Vec<Gap> {
    let is_checked = meta.is_linted && !meta.is_live;
    let mut unread = Vec::new();
    if is_checked {
        unread = reading::unread_annotations(meta.yaml);
    }
    if (is_checked || policy::is_policy(meta)) && Deployer::named(meta.group, meta.kind).is_none() {
        unread.extend(reading::unread_fields(meta.group, meta.kind, meta.spec()));
    }

    let as_gap = |Unread { at, name }| {
        let location = locator.locate_cheaply(at);
        Gap {
            line: location.line(),
            subject: Some(ApplierName::object(meta.kind, "", meta.name)),
            ..Gap::new(
                GapKind::UnreadField,
                &location.file,
                GapCause::UnreadField(name),
            )
        }
    };
    unread.into_iter().map(as_gap).collect()
}
