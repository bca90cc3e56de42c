//! How long a rollout takes. Only what the manifests or the user state is counted.

use std::time::Duration;

use super::engine::Waits;
use super::ids::ByRevision;
use crate::config::TargetSettings;
use crate::model::{CanaryStep, Container, PodSpec, Strategy, Workload, WorkloadKind};

/// The least that something takes, and a realistic worst case.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Estimate {
    pub least: Duration,
    pub worst: Duration,
}

impl Estimate {
    pub fn followed_by(self, next: Self) -> Self {
        Self {
            least: self.least.saturating_add(next.least),
            worst: self.worst.saturating_add(next.worst),
        }
    }

    pub(super) fn at_once_with(self, other: Self) -> Self {
        Self {
            least: self.least.max(other.least),
            worst: self.worst.max(other.worst),
        }
    }
}

/// Something that takes time, where nothing says how much.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Uncounted {
    ImagePulls,
    StartUp,
    NodeScaleUp,
    /// These are the pauses that only a person or an analysis ends.
    OpenPauses,
}

impl Uncounted {
    pub fn name(self) -> &'static str {
        match self {
            Self::ImagePulls => "image pulls",
            Self::StartUp => "start-up",
            Self::NodeScaleUp => "node scale-up",
            Self::OpenPauses => "pauses with no end",
        }
    }
}

/// A round figure that is longer than a duration, to suggest as a time limit.
pub fn next_whole_minute(duration: Duration) -> Duration {
    Duration::from_secs((duration.as_secs() / 60 + 1) * 60)
}

#[derive(Debug, Clone, Copy)]
pub struct RolloutDuration {
    pub waits: Waits,
    /// The time from a pod being scheduled to its being Ready.
    pub readiness: Estimate,
    pub min_ready: Duration,
    /// The time from an old pod being deleted to its room being used again.
    pub termination: Estimate,
    /// How much longer that is when a quota refused the pod, because the controller backs off.
    pub back_off: Duration,
    pub pauses: Duration,
    has_open_pause: bool,
    /// How often a quota may be full of pods that are still terminating, though no single wave
    /// needs their room.
    pub crowded_waits: u32,
}

impl RolloutDuration {
    pub(super) fn new(
        workload: &Workload,
        pods: ByRevision<&PodSpec>,
        waits: Waits,
        settings: &TargetSettings,
    ) -> Self {
        let grace = seconds(pods.old.grace_seconds);
        let pauses = pauses(&workload.strategy);

        Self {
            waits,
            readiness: until_pod_is_ready(pods.new, settings),
            min_ready: seconds(workload.min_ready_seconds),
            termination: until_pod_is_gone(pods.old),
            back_off: back_off_after(grace),
            pauses: pauses.iter().flatten().sum(),
            has_open_pause: pauses.contains(&None),
            crowded_waits: 0,
        }
    }

    /// Terminating pods hold quota, so waves that are quicker than the grace period use up the
    /// spare room.
    pub(super) fn with_room_for(mut self, spare_pods: u32, replicas: u32) -> Self {
        if spare_pods == 0 || self.waits.terminations > 0 {
            return self;
        }

        let batches = replicas.div_ceil(spare_pods);
        let batch_time = (self.readiness.worst + self.min_ready)
            .saturating_mul(self.waits.waves / batches.max(1));
        if batch_time < self.termination.worst {
            self.crowded_waits = batches.saturating_sub(1);
        }
        self
    }

    pub fn total(&self) -> Estimate {
        let crowded = (self.termination.worst + self.back_off).saturating_mul(self.crowded_waits);
        let back_offs = self
            .back_off
            .saturating_mul(self.waits.refusals)
            .saturating_add(crowded);

        Estimate {
            least: self.total_with(self.readiness.least, self.termination.least),
            worst: self
                .total_with(self.readiness.worst, self.termination.worst)
                .saturating_add(back_offs),
        }
    }

    fn total_with(&self, readiness: Duration, termination: Duration) -> Duration {
        let waves = (readiness + self.min_ready).saturating_mul(self.waits.waves);
        let terminations = termination.saturating_mul(self.waits.terminations);

        (self.waits.scale_up_time + self.pauses)
            .saturating_add(waves)
            .saturating_add(terminations)
    }

    /// The longest time for which the controller must see no progress.
    pub fn longest_step(&self) -> Duration {
        if self.waits.waves == 0 {
            return Duration::ZERO;
        }

        let wait_for_pod = self.readiness.least + self.waits.longest_scale_up;
        if self.waits.terminations > 0 {
            wait_for_pod.max(self.termination.least)
        } else {
            wait_for_pod
        }
    }

    /// What the total leaves out.
    pub fn uncounted(&self, settings: &TargetSettings) -> Vec<Uncounted> {
        let mut uncounted = Vec::new();

        if settings.image_pull.is_none() {
            uncounted.push(Uncounted::ImagePulls);
        }
        if settings.start_up.is_none() {
            uncounted.push(Uncounted::StartUp);
        }
        if self.waits.scale_ups > 0 && self.waits.scale_up_time.is_zero() {
            uncounted.push(Uncounted::NodeScaleUp);
        }
        if self.has_open_pause {
            uncounted.push(Uncounted::OpenPauses);
        }

        uncounted
    }
}

/// A StatefulSet's new pod has the name of the old one, and so has to wait until that is gone.
pub(super) fn of_eviction(workload: &Workload, settings: &TargetSettings) -> Estimate {
    let Some(pod) = workload.pod else {
        return Estimate::default();
    };
    let termination = until_pod_is_gone(pod);
    let readiness = until_pod_is_ready(pod, settings);

    if workload.kind == WorkloadKind::StatefulSet {
        termination.followed_by(readiness)
    } else {
        termination.at_once_with(readiness)
    }
}

/// The time after which a pod that is not Ready is no longer just starting.
pub(super) fn longest_start(workload: &Workload, settings: &TargetSettings) -> Duration {
    // This covers an image pull, a volume's attachment and init containers, which no manifest times.
    const UNTIMED: Duration = Duration::from_secs(5 * 60);
    let Some(pod) = workload.pod else {
        return UNTIMED;
    };

    let startup_probes = pod
        .running_containers()
        .filter_map(|container| container.startup);
    let allowed = startup_probes
        .map(|probe| seconds(probe.period) * probe.failure_threshold)
        .max();
    UNTIMED + until_pod_is_ready(pod, settings).worst + allowed.unwrap_or_default()
}

fn until_pod_is_gone(pod: &PodSpec) -> Estimate {
    let grace = seconds(pod.grace_seconds);
    Estimate {
        least: seconds(pod.pre_stop_seconds).min(grace),
        worst: grace,
    }
}

fn seconds(count: u32) -> Duration {
    Duration::from_secs(count.into())
}

fn until_pod_is_ready(pod: &PodSpec, settings: &TargetSettings) -> Estimate {
    let start_up = settings.start_up.unwrap_or_default();
    let mut estimate = Estimate {
        least: start_up,
        worst: start_up,
    };

    for probed in pod.running_containers().map(until_probes_pass) {
        let wait_for_next_probe = probed.worst - probed.least;
        estimate.least = estimate.least.max(probed.least);
        estimate.worst = estimate
            .worst
            .max(probed.least.max(start_up) + wait_for_next_probe);
    }

    // A node may have the image already, so a pull adds only to the worst case.
    estimate.worst += settings.image_pull.unwrap_or_default();
    estimate
}

/// A probe first runs after its delay, at the latest one period later, and then once a period.
fn until_probes_pass(container: &Container) -> Estimate {
    let delay = container
        .gating_probes()
        .map(|probe| probe.initial_delay)
        .max()
        .unwrap_or(0);
    let periods: Duration = container
        .gating_probes()
        .map(|probe| seconds(probe.period))
        .sum();

    let mut least = seconds(delay);
    if let Some(probe) = &container.readiness {
        least += seconds(probe.period) * (probe.success_threshold - 1);
    }

    Estimate {
        least,
        worst: least + periods,
    }
}

/// How long after the grace period the controller tries again, in whole seconds.
///
/// Its retries come 5 ms after a refusal and double from there, up to a gap of 1000 s.
fn back_off_after(grace: Duration) -> Duration {
    const LONGEST_GAP: Duration = Duration::from_secs(1000);

    if grace.is_zero() {
        return Duration::ZERO;
    }

    let mut retries = (0..18).map(|failures| Duration::from_millis(5 << failures));
    match retries.find(|&retry| retry >= grace) {
        Some(retry) => Duration::from_secs((retry - grace).as_millis().div_ceil(1000) as u64),
        None => LONGEST_GAP,
    }
}

/// The pauses of an Argo Rollout. One with no set length is `None`.
fn pauses(strategy: &Strategy) -> Vec<Option<Duration>> {
    let mut pauses = Vec::new();

    match strategy {
        Strategy::Canary { steps, .. } => {
            for step in steps {
                if let CanaryStep::Pause(pause) = step {
                    pauses.push(*pause);
                }
            }
        }
        Strategy::BlueGreen { promotion, .. } => pauses.push(*promotion),
        _ => {}
    }

    pauses
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_controller_retries_at_the_next_doubling() {
        for (grace, back_off) in [(0, 0), (5, 1), (30, 11), (60, 22), (3600, 1000)] {
            assert_eq!(back_off_after(seconds(grace)), seconds(back_off), "{grace}");
        }
    }
}
