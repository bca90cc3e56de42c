//! A StorageClass with no provisioner has only the PersistentVolumes that someone made for it.

use crate::model::has_no_provisioner;
use crate::sim::engine::{Blocker, Trace};
use crate::sim::outcome::{Outcome, Uncertainty};
use crate::sim::scheduler::{Filter, FilterFailure, FitError};
use crate::sim::steady_state::{SteadyState, WorkloadState};

const DOUBT: &str = "The cluster may have more PersistentVolumes of this class than were given";

/// The outcome of a StatefulSet that has more pods than there are volumes for. A class of which no
/// volume is known says nothing, since an agent on each node often makes them.
pub(super) fn shortage<'a>(
    state: &SteadyState<'a>,
    own: &WorkloadState<'a>,
    replicas: u32,
) -> Option<Outcome<'a>> {
    let cluster = &state.target.desired;

    for claim in &own.workload.claim_templates {
        let Some(class) = cluster.storage_class(claim.class) else {
            continue;
        };
        if !has_no_provisioner(&class.meta) {
            continue;
        }

        let volumes: Vec<_> = cluster.volumes_of(class.meta.name).collect();
        let usable = volumes
            .iter()
            .filter(|volume| claim.could_get(&volume.meta, own.workload.meta.name))
            .count() as u32;
        if volumes.is_empty() || usable >= replicas {
            continue;
        }

        let failure = FilterFailure {
            filter: Filter::NoVolume,
            nodes: cluster.nodes.len(),
            at: Some(claim.storage.at),
        };
        let blocker = Blocker::Unplaceable {
            placed: usable,
            even_alone: true,
            error: FitError {
                failures: vec![failure],
                ..FitError::default()
            },
        };
        let outcome = Outcome::new(replicas, Trace::stalled_on(blocker));
        return Some(if state.target.settings.is_complete {
            outcome
        } else {
            outcome.depending_on(Uncertainty::Race(DOUBT))
        });
    }
    None
}
