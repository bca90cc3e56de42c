//! What the cluster itself would say, so that users can match a finding to what they see.

use crate::admission::Refusal;
use crate::model::WorkloadKind;
use crate::quantity::Millis;
use crate::sim::{
    Blocker, Filter, FitError, InsufficientResource, QuotaLedger, QuotaShortage, RolloutResult,
};

pub fn message(rollout: &RolloutResult, blocker: &Blocker) -> Option<String> {
    match blocker {
        Blocker::Quota(shortages) => Some(exceeded_quota(&rollout.ledger, shortages)),
        Blocker::Overdrawn(shortages) => Some(format!(
            "exceeded quota: {}",
            rollout.ledger.rows[shortages.first()?.row].quota.meta.name
        )),
        Blocker::Nodes(error) | Blocker::Unplaceable { error, .. } => Some(unschedulable(error)),
        Blocker::Refused => refused(rollout.pod.as_ref()?.refusal.as_ref()?),
        Blocker::NeverReady => None,
    }
}

/// Where a refusal shows up, since no pod exists to show it.
pub fn refusal_shows_in(kind: WorkloadKind) -> &'static str {
    match kind {
        WorkloadKind::Deployment | WorkloadKind::Rollout => "the ReplicaSet's events",
        WorkloadKind::DeploymentConfig => "the ReplicationController's events",
        WorkloadKind::StatefulSet => "the StatefulSet's events",
        WorkloadKind::DaemonSet => "the DaemonSet's events",
        WorkloadKind::Job | WorkloadKind::CronJob => "the Job's events",
        WorkloadKind::ReplicaSet | WorkloadKind::Pod => "its events",
    }
}

fn refused(refusal: &Refusal) -> Option<String> {
    match refusal {
        Refusal::Unspecified { quota, missing } => Some(format!(
            "failed quota: {}: must specify {}",
            quota.meta.name,
            missing.first()?.hard.resource
        )),
        Refusal::PodSecurity { level, .. } => {
            Some(format!("violates PodSecurity \"{}\"", level.text()))
        }
        Refusal::Policy(refusal) => Some(refusal.message.clone()),
        Refusal::Invalid { .. } | Refusal::AboveLimit { .. } | Refusal::LimitRange(_) => None,
    }
}

/// The API server names only the first quota that refuses the pod.
fn exceeded_quota(ledger: &QuotaLedger, shortages: &[QuotaShortage]) -> String {
    let name = shortages
        .first()
        .map_or("", |first| ledger.rows[first.row].quota.meta.name);
    let own: Vec<_> = shortages
        .iter()
        .filter(|shortage| ledger.rows[shortage.row].quota.meta.name == name)
        .collect();

    let requested = resource_list(ledger, &own, |shortage| shortage.requested);
    let used = resource_list(ledger, &own, |shortage| shortage.used);
    let limited = resource_list(ledger, &own, |shortage| ledger.ceilings[shortage.row]);
    format!("exceeded quota: {name}, requested: {requested}, used: {used}, limited: {limited}")
}

fn resource_list(
    ledger: &QuotaLedger,
    shortages: &[&QuotaShortage],
    amount: impl Fn(&QuotaShortage) -> Millis,
) -> String {
    let mut parts = Vec::new();
    for shortage in shortages {
        let row = &ledger.rows[shortage.row];
        parts.push(format!(
            "{}={}",
            row.hard.resource,
            row.quantity(amount(shortage))
        ));
    }

    parts.sort();
    parts.join(",")
}

pub fn unschedulable(error: &FitError) -> String {
    let reasons: Vec<_> = error
        .filters()
        .map(|filter| reason(filter, &error.insufficient))
        .collect();
    reasons.join(", ")
}

fn reason(filter: Filter, insufficient: &[InsufficientResource]) -> String {
    let reason = match filter {
        Filter::Resources => {
            return insufficient
                .iter()
                .map(shortage)
                .collect::<Vec<_>>()
                .join(", ");
        }
        Filter::Cordon => "were unschedulable",
        Filter::Taint => "had untolerated taint",
        Filter::NodeSelector => "didn't match Pod's node affinity/selector",
        Filter::HostPort => "didn't have free ports for the requested pod ports",
        Filter::Volume => {
            "unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already \
             in-use by another pod"
        }
        Filter::Disk => "had no available disk",
        Filter::VolumeAffinity => "didn't match PersistentVolume's node affinity",
        Filter::NoVolume => "didn't find available persistent volumes to bind",
        Filter::SpreadLabel => {
            "didn't match pod topology spread constraints (missing required label)"
        }
        Filter::Spread => "didn't match pod topology spread constraints",
        Filter::Affinity => "didn't match pod affinity rules",
        Filter::AntiAffinity => "didn't match pod anti-affinity rules",
        Filter::ExistingPodsAntiAffinity => "didn't satisfy existing pods anti-affinity rules",
    };

    format!("node(s) {reason}")
}

fn shortage(insufficient: &InsufficientResource) -> String {
    match insufficient.resource {
        "pods" => "Too many pods".into(),
        resource => format!("Insufficient {resource}"),
    }
}
