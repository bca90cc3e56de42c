//! How a rollout ends, and how sure that is.

use std::ops::RangeInclusive;

use super::engine::Trace;
use crate::admission::Mesh;
use crate::doubt::Doubt;
use crate::model::Workload;
use crate::yaml::YamlNode;

#[derive(Clone, Default)]
pub struct Outcome<'a> {
    /// The replica count that was played.
    pub replicas: u32,
    pub trace: Trace<'a>,
    /// Why a trace that stalls may not be what happens.
    pub uncertainty: Option<Uncertainty<'a>>,
    /// Whether it waits only because other workloads roll at the same time.
    pub is_queued: bool,
    /// The workload whose new pods preempt its own.
    pub displaced_by: Option<&'a Workload<'a>>,
}

impl<'a> Outcome<'a> {
    pub(super) fn new(replicas: u32, trace: Trace<'a>) -> Self {
        Self {
            replicas,
            trace,
            uncertainty: None,
            is_queued: false,
            displaced_by: None,
        }
    }

    pub(super) fn depending_on(self, uncertainty: Uncertainty<'a>) -> Self {
        Self {
            uncertainty: Some(uncertainty),
            ..self
        }
    }

    /// Whether the rollout stalls whatever the input leaves open. Only such a stall is an error.
    pub fn is_certain_stall(&self) -> bool {
        !self.trace.finished() && self.uncertainty.is_none()
    }
}

/// Something that the input leaves open, and that decides whether a rollout stalls.
#[derive(Clone)]
pub enum Uncertainty<'a> {
    /// It stalls if its autoscaler has chosen one of these replica counts.
    Sizes(Vec<RangeInclusive<u32>>),
    /// It stalls while these neighbours take room that they only sometimes take.
    Neighbours(Crowd<'a>),
    /// It depends on which nodes the scheduler picks.
    Placement,
    /// It depends on which of several rollouts gets the room first.
    Order,
    /// No way to finish was found, but not every way could be tried.
    SearchLimit,
    /// Its affinity is to pods that may run without being in the target.
    UnknownPods,
    /// It stalls if this mesh's proxy takes what its published defaults say.
    Sidecar(Mesh<'a>),
    /// It stalls on nodes of the estimated size, and may not on slightly larger ones.
    NodeSize,
    /// It depends on which of several LimitRanges supplies the defaults.
    LimitRangeOrder,
    /// It depends on what a VerticalPodAutoscaler recommends.
    VerticalAutoscaler,
    /// A Job that does not fit beside the steady state might run before that is up.
    Timing,
    /// A hook fits only the quota that the change brings, which may be applied after it.
    QuotaRaisedLater,
    /// Nodes are made on demand, as this shows.
    NodeMayCome(YamlNode<'a>),
    /// It rests on an object that is in doubt.
    Doubt(&'a Doubt),
    /// It depends on the timing of controllers, in the way that this sentence gives.
    Race(&'a str),
}

/// A load of the neighbours under which a rollout stalls.
#[derive(Clone)]
pub struct Crowd<'a> {
    pub busy: Vec<BusyNeighbour<'a>>,
    /// How many more are busy.
    pub unnamed: usize,
    /// Whether no stall is possible unless each of them has at least these pods.
    pub is_only_way: bool,
}

#[derive(Clone, Copy)]
pub struct BusyNeighbour<'a> {
    pub workload: &'a Workload<'a>,
    pub pods: u32,
}
