//! What a dump shows to be wrong with a workload right now.

use std::time::Duration;

use super::cluster::ClusterObjects;
use super::live::{condition, is_ready, latest_time, time_of};
use crate::yaml::{Lookup, YamlNode};

/// A container that waits for one of these reasons does not start until someone acts.
const LASTING_REASONS: &[&str] = &[
    "ImagePullBackOff",
    "ErrImagePull",
    "ErrImageNeverPull",
    "InvalidImageName",
    "CreateContainerConfigError",
];

/// One that waits for one of these may yet start.
const PASSING_REASONS: &[&str] = &[
    "CrashLoopBackOff",
    "CreateContainerError",
    "RunContainerError",
];

/// A sign that a workload is not getting its pods.
#[derive(Debug, Clone, Copy)]
pub struct Trouble<'a> {
    pub kind: TroubleKind,
    /// The reason, as the cluster gives it.
    pub reason: YamlNode<'a>,
    pub message: &'a str,
    /// It is `None` for a sign on the workload itself.
    pub pod: Option<TroubledPod<'a>>,
    /// Whether it will not pass by itself.
    pub is_lasting: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct TroubledPod<'a> {
    pub name: &'a str,
    /// It counts up to the time of the dump.
    pub unready_for: Option<Duration>,
    /// The name of a container, and its `terminated` state.
    pub last_termination: Option<(&'a str, YamlNode<'a>)>,
    /// An Event.
    pub last_warning: Option<YamlNode<'a>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TroubleKind {
    Refused,
    Unschedulable,
    Waiting,
    /// A pod has not got Ready in the time that its start may take.
    NotReady,
    PastDeadline,
    /// A StatefulSet waits for a pod of an earlier revision to get Ready, and never replaces it.
    OutdatedPod,
}

impl<'a> Trouble<'a> {
    fn of(kind: TroubleKind, status: YamlNode<'a>) -> Option<Self> {
        let reason = status.get("reason")?;
        Some(Self {
            kind,
            reason,
            message: status.str("message"),
            pod: None,
            is_lasting: LASTING_REASONS.contains(&reason.text()),
        })
    }
}

/// The dump as a whole, which knows the time and the events.
pub struct Dump<'c, 'a> {
    cluster: &'c ClusterObjects<'a>,
    /// A pod that is younger than this may only be starting.
    start_up: Duration,
}

impl<'c, 'a> Dump<'c, 'a> {
    pub fn new(cluster: &'c ClusterObjects<'a>, start_up: Duration) -> Self {
        Self { cluster, start_up }
    }

    pub fn trouble(&self, workload: YamlNode<'a>, pods: &[YamlNode<'a>]) -> Option<Trouble<'a>> {
        let past_deadline = condition(workload, "Progressing")
            .filter(|condition| condition.str("reason") == "ProgressDeadlineExceeded");
        let refused = condition(workload, "ReplicaFailure")
            .filter(|condition| condition.str("status") == "True");

        // A named cause says more than a pod that is only late.
        let of_pods = pods.iter().filter_map(|&pod| self.pod_trouble(pod));
        let found = of_pods
            .min_by_key(|trouble| trouble.kind == TroubleKind::NotReady)
            .or_else(|| Trouble::of(TroubleKind::Refused, refused?))
            .or_else(|| Trouble::of(TroubleKind::PastDeadline, past_deadline?))?;

        Some(Trouble {
            is_lasting: found.is_lasting || past_deadline.is_some(),
            ..found
        })
    }

    pub fn pod_trouble(&self, pod: YamlNode<'a>) -> Option<Trouble<'a>> {
        if pod.get("metadata").has("deletionTimestamp") {
            return None;
        }

        let status = pod.get("status");
        let containers = ["initContainerStatuses", "containerStatuses"]
            .into_iter()
            .flat_map(|list| status.get(list).items());
        let mut waiting = containers
            .clone()
            .filter_map(|container| container.get("state").get("waiting"));
        let is_named = |state: &YamlNode| {
            LASTING_REASONS
                .iter()
                .chain(PASSING_REASONS)
                .any(|reason| state.str("reason") == *reason)
        };

        let unschedulable = condition(pod, "PodScheduled")
            .filter(|condition| condition.str("reason") == "Unschedulable");
        let unready_for = self.unready_for(pod);
        let trouble = if let Some(scheduled) = unschedulable {
            Trouble::of(TroubleKind::Unschedulable, scheduled)?
        } else if let Some(state) = waiting.clone().find(is_named) {
            Trouble::of(TroubleKind::Waiting, state)?
        } else if unready_for? > self.start_up {
            let state = waiting.next().or(condition(pod, "Ready"));
            Trouble {
                kind: TroubleKind::NotReady,
                reason: state.get("reason").or(status.get("phase"))?,
                message: state.str("message"),
                pod: None,
                is_lasting: false,
            }
        } else {
            return None;
        };

        let mut unready = containers.filter(|container| !container.is_true("ready"));
        let ended = unready.find_map(|container| {
            let states = [container.get("state"), container.get("lastState")];
            let mut endings = states
                .into_iter()
                .filter_map(|state| state.get("terminated"));
            Some((
                container.str("name"),
                endings.find(|ending| ending.str("reason") != "Completed")?,
            ))
        });

        Some(Trouble {
            pod: Some(TroubledPod {
                name: pod.get("metadata").str("name"),
                unready_for,
                last_termination: ended,
                last_warning: self.last_warning(pod),
            }),
            ..trouble
        })
    }

    fn unready_for(&self, pod: YamlNode) -> Option<Duration> {
        if is_ready(pod) {
            return None;
        }

        let since = condition(pod, "Ready")
            .get("lastTransitionTime")
            .or(pod.get("metadata").get("creationTimestamp"));
        let since = time_of(since?)?;
        self.cluster.dumped_at()?.duration_since(since).ok()
    }

    fn last_warning(&self, pod: YamlNode) -> Option<YamlNode<'a>> {
        let metadata = pod.get("metadata");
        let is_about_it = |event: &YamlNode| {
            let subject = event.get("involvedObject").or(event.get("regarding"));
            event.str("type") == "Warning"
                && subject.str("kind") == "Pod"
                && subject.str("name") == metadata.str("name")
        };

        let events = self
            .cluster
            .namespace(metadata.str("namespace"))?
            .objects
            .of_kind("Event");
        events
            .map(|event| event.meta.yaml)
            .filter(is_about_it)
            .max_by_key(|&event| latest_time(event))
    }
}
