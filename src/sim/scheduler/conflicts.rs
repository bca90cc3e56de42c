//! How two pods bear on each other's placement.

use super::fit_error::{Filter, FilterFailure, FitError};
use super::topology::Extent;
use crate::admission::AdmittedPod;
use crate::model::{PodTerm, Revisions};
use crate::yaml::YamlNode;

/// Whether two pods belong to the same revision of the same workload.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RevisionMatch {
    Same,
    Different,
}

/// A rule that keeps a pod away from another.
#[derive(Debug, Clone, Copy)]
pub struct Conflict<'a> {
    pub extent: Extent<'a>,
    pub filter: Filter,
    pub at: YamlNode<'a>,
}

impl<'a> Conflict<'a> {
    /// What the scheduler would say, for a target that describes no nodes.
    pub fn fit_error(self) -> FitError<'a> {
        FitError {
            failures: vec![FilterFailure {
                filter: self.filter,
                nodes: 0,
                at: Some(self.at),
            }],
            ..FitError::default()
        }
    }
}

/// Whether a term of `owner` selects `other`.
pub(super) fn selects(
    term: &PodTerm,
    owner: &AdmittedPod,
    other: &AdmittedPod,
    revision: RevisionMatch,
) -> bool {
    let term = match &term.without_label_keys {
        Some(stored) if !owner.has_affinity_label_keys => stored,
        _ => term,
    };

    let is_in_namespace = if term.crosses_namespaces() {
        term.namespaces.contains(&other.namespace.name)
            || term
                .namespace_selector
                .as_ref()
                .is_some_and(|selector| selector.matches(&other.namespace.labels))
    } else {
        owner.namespace.name == other.namespace.name
    };
    let is_in_revision = match term.revisions {
        Revisions::Any => true,
        Revisions::Same => revision == RevisionMatch::Same,
        Revisions::Others => revision == RevisionMatch::Different,
    };

    is_in_namespace
        && is_in_revision
        && term
            .selector
            .as_ref()
            .is_some_and(|selector| selector.matches(&other.spec.labels))
}

/// The names of a pod's claims that only one pod in the cluster may use.
pub(super) fn exclusive_claims<'a>(pod: &AdmittedPod<'a>) -> impl Iterator<Item = YamlNode<'a>> {
    pod.spec.claims.iter().copied().filter(|claim| {
        pod.namespace
            .claim_with_mode(claim.text(), "ReadWriteOncePod")
            .is_some()
    })
}

/// What keeps `pod` away from where `other` is.
pub fn conflicts<'a>(
    pod: &AdmittedPod<'a>,
    other: &AdmittedPod<'a>,
    revision: RevisionMatch,
) -> Vec<Conflict<'a>> {
    let mut found = Vec::new();

    let taken_ports = &other.spec.host_ports;
    if let Some(port) = pod
        .spec
        .host_ports
        .iter()
        .find(|port| taken_ports.iter().any(|taken| port.clashes_with(taken)))
    {
        found.push(Conflict {
            extent: Extent::Node,
            filter: Filter::HostPort,
            at: port.at,
        });
    }

    if let Some(disk) = pod.spec.disks.iter().find(|disk| {
        other
            .spec
            .disks
            .iter()
            .any(|taken| disk.clashes_with(taken))
    }) {
        found.push(Conflict {
            extent: Extent::Node,
            filter: Filter::Disk,
            at: disk.id,
        });
    }

    if let Some(at) = exclusive_claims(pod).find(|claim| other.spec.uses_claim(claim.text()))
        && pod.namespace.name == other.namespace.name
    {
        found.push(Conflict {
            extent: Extent::Cluster,
            filter: Filter::Volume,
            at,
        });
    }

    for (owner, repelled, filter) in [
        (pod, other, Filter::AntiAffinity),
        (other, pod, Filter::ExistingPodsAntiAffinity),
    ] {
        for term in &owner.spec.anti_affinity {
            if selects(term, owner, repelled, revision) {
                found.push(Conflict {
                    extent: Extent::Label(term.topology_key),
                    filter,
                    at: term.at,
                });
            }
        }
    }
    found
}
