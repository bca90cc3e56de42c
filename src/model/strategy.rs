//! How each kind of workload replaces its pods.

use std::fmt;
use std::time::Duration;

use super::reader::Reader;
use crate::config::TimeSpan;
use crate::spelling;
use crate::yaml::{Lookup, Scalar, YamlNode};

/// A number of pods, or a percentage of them.
#[derive(Debug, Clone, Copy)]
pub struct IntOrPercent<'a> {
    pub value: u32,
    pub is_percent: bool,
    /// It is `None` for a default.
    pub at: Option<YamlNode<'a>>,
}

impl<'a> IntOrPercent<'a> {
    const fn pods(value: u32) -> Self {
        Self {
            value,
            is_percent: false,
            at: None,
        }
    }

    const fn percent(value: u32) -> Self {
        Self {
            value,
            is_percent: true,
            at: None,
        }
    }

    pub(super) fn read(yaml: Option<YamlNode<'a>>, reader: &mut Reader<'a>) -> Option<Self> {
        let at = reader.filled_in(yaml)?;

        if let Some(digits) = at.text().strip_suffix('%')
            && digits.bytes().all(|byte| byte.is_ascii_digit())
            && let Ok(value) = digits.parse()
        {
            return Some(Self {
                at: Some(at),
                ..Self::percent(value)
            });
        }

        if at.scalar() == Some(Scalar::Text) && at.text().parse::<u32>().is_err() {
            reader.refuse(
                at,
                "this must be a number of pods or a whole percentage",
                "write it as 1 or as 25%",
            );
        }
        let count = reader.count(Some(at))?;
        Some(Self {
            at: Some(at),
            ..Self::pods(count.value)
        })
    }

    pub(super) fn refuse_above_100_percent(&self, reader: &mut Reader<'a>) {
        if let Some(at) = self.at
            && self.is_percent
            && self.value > 100
        {
            reader.refuse(at, "this cannot be above 100%", "write at most 100%");
        }
    }

    pub fn rounded_up(&self, total: u32) -> u32 {
        clamped(self.hundredths_of_a_pod(total).div_ceil(100))
    }

    pub fn rounded_down(&self, total: u32) -> u32 {
        clamped(self.hundredths_of_a_pod(total) / 100)
    }

    fn hundredths_of_a_pod(&self, total: u32) -> u64 {
        let factor = if self.is_percent { total } else { 100 };
        u64::from(self.value) * u64::from(factor)
    }
}

fn clamped(pods: u64) -> u32 {
    pods.min(i32::MAX as u64) as u32
}

impl fmt::Display for IntOrPercent<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.is_percent { "%" } else { "" };
        write!(out, "{}{sign}", self.value)
    }
}

/// `maxSurge` and `maxUnavailable` as written. Upstream calls the pair fenceposts.
#[derive(Debug, Clone, Copy)]
pub struct Fenceposts<'a> {
    pub surge: IntOrPercent<'a>,
    pub unavailable: IntOrPercent<'a>,
}

/// `maxSurge` and `maxUnavailable` in pods.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct PodAllowance {
    pub surge: u32,
    pub unavailable: u32,
}

impl<'a> Fenceposts<'a> {
    const DEFAULT: Self = Self {
        surge: IntOrPercent::percent(25),
        unavailable: IntOrPercent::percent(25),
    };
    const OF_EXTENSIONS_V1BETA1: Self = Self {
        surge: IntOrPercent::pods(1),
        unavailable: IntOrPercent::pods(1),
    };
    const OF_DAEMON_SET: Self = Self {
        surge: IntOrPercent::pods(0),
        unavailable: IntOrPercent::pods(1),
    };

    fn read(block: Option<YamlNode<'a>>, defaults: Self, reader: &mut Reader<'a>) -> Self {
        let surge = IntOrPercent::read(block.get("maxSurge"), reader).unwrap_or(defaults.surge);
        let unavailable =
            IntOrPercent::read(block.get("maxUnavailable"), reader).unwrap_or(defaults.unavailable);
        // A value that could not be read has only its default here, which proves nothing.
        let is_surge_known = surge.at.is_some() || !block.has("maxSurge");
        if let Some(at) = unavailable.at
            && is_surge_known
            && surge.value == 0
            && unavailable.value == 0
        {
            let cure = "raise one: maxSurge adds a pod first, and maxUnavailable removes one first";
            reader.refuse(at, "maxUnavailable and maxSurge cannot both be 0", cure);
        }
        Self { surge, unavailable }
    }

    /// Resolves percentages as `ResolveFenceposts` does: surge rounds up, and unavailable rounds
    /// down. At 3 replicas, 25% and 25% give a surge of 1 and 0 unavailable. If both come to 0, one
    /// pod may go.
    pub fn resolve(&self, replicas: u32) -> PodAllowance {
        let surge = self.surge.rounded_up(replicas);
        let mut unavailable = self.unavailable.rounded_down(replicas);
        if surge == 0 && unavailable == 0 {
            unavailable = 1;
        }

        PodAllowance {
            surge,
            unavailable: unavailable.min(replicas),
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub enum CanaryStep {
    /// The canary's share of the traffic, in percent.
    Weight(u32),
    /// `setCanaryScale` gives a size whatever the traffic, or `None` to follow the traffic again.
    Scale(Option<IntOrPercent<'static>>),
    /// It holds `None` for a pause that only a person or an analysis ends.
    Pause(Option<Duration>),
}

impl CanaryStep {
    fn read<'a>(step: YamlNode<'a>, full_weight: u64, reader: &mut Reader<'a>) -> Option<Self> {
        if let Some(weight) = reader.count(step.get("setWeight")) {
            let percent = (u64::from(weight.value) * 100).div_ceil(full_weight);
            return Some(Self::Weight(percent.min(100) as u32));
        }

        if let Some(scale) = step.get("setCanaryScale") {
            let size = match reader.count(scale.get("replicas")) {
                Some(replicas) => Some(IntOrPercent::pods(replicas.value)),
                None => reader
                    .count(scale.get("weight"))
                    .map(|weight| IntOrPercent::percent(weight.value)),
            };
            return Some(Self::Scale(size));
        }

        if ["pause", "analysis", "experiment"]
            .iter()
            .any(|key| step.entry(key).is_some())
        {
            return Some(Self::Pause(TimeSpan::read(
                step.get("pause").str("duration"),
            )));
        }
        None
    }
}

#[derive(Debug, Clone)]
pub enum Strategy<'a> {
    /// A Deployment's RollingUpdate.
    Rolling(Fenceposts<'a>),
    Recreate,
    /// A StatefulSet's RollingUpdate, which goes one pod at a time from the last ordinal down to
    /// the partition.
    Ordered {
        partition: u32,
        at: Option<YamlNode<'a>>,
        /// Whether its `podManagementPolicy` is Parallel.
        is_parallel: bool,
    },
    /// A DaemonSet's RollingUpdate.
    PerNode(Fenceposts<'a>),
    OnDelete(YamlNode<'a>),
    Canary {
        fenceposts: Fenceposts<'a>,
        steps: Vec<CanaryStep>,
        has_traffic_routing: bool,
        has_dynamic_stable_scale: bool,
        /// Under traffic routing, a set that has any pods has at least this many.
        min_pods: u32,
    },
    BlueGreen {
        preview_replicas: Option<u32>,
        /// How long the new pods wait to be promoted, or `None` if a person has to do that.
        promotion: Option<Duration>,
    },
    /// Jobs and bare pods are not updated.
    None,
}

/// The `strategy` or `updateStrategy` of a built-in kind, whose type is RollingUpdate or one other.
#[derive(Default)]
struct StrategyBlock<'a> {
    /// The `type`, if it is the other one.
    other_type: Option<YamlNode<'a>>,
    rolling_update: Option<YamlNode<'a>>,
}

impl<'a> StrategyBlock<'a> {
    fn read(yaml: Option<YamlNode<'a>>, other: &str, reader: &mut Reader<'a>) -> Self {
        let yaml = reader.mapping(yaml);
        let rolling_update = reader.mapping(yaml.get("rollingUpdate"));
        let other_type = reader
            .filled_in(yaml.get("type"))
            .filter(|written| !matches!(written.text(), "RollingUpdate" | ""));

        if let Some(at) = other_type
            && at.text() != other
        {
            let suggestion = spelling::suggestion(at.text(), ["RollingUpdate", other]);
            let problem = format!("`{}` is not a type of strategy", at.text());
            reader.refuse(
                at,
                problem,
                format!("write RollingUpdate or {other}{suggestion}"),
            );
            return Self::default();
        }
        Self {
            other_type,
            rolling_update,
        }
    }

    fn refuse_mixture(&self, reader: &mut Reader<'a>) {
        if let (Some(other_type), Some(block)) = (self.other_type, self.rolling_update) {
            let problem = format!(
                "the type {} cannot have a rollingUpdate block",
                other_type.text()
            );
            reader.refuse(block, problem, "remove one of the two");
        }
    }
}

impl<'a> Strategy<'a> {
    pub(super) fn of_deployment(
        spec: Option<YamlNode<'a>>,
        api_version: &str,
        reader: &mut Reader<'a>,
    ) -> Self {
        let block = StrategyBlock::read(spec.get("strategy"), "Recreate", reader);
        block.refuse_mixture(reader);
        if block.other_type.is_some() {
            return Self::Recreate;
        }

        let defaults = match api_version {
            "extensions/v1beta1" => Fenceposts::OF_EXTENSIONS_V1BETA1,
            _ => Fenceposts::DEFAULT,
        };
        let fenceposts = Fenceposts::read(block.rolling_update, defaults, reader);
        fenceposts.unavailable.refuse_above_100_percent(reader);
        Self::Rolling(fenceposts)
    }

    /// A custom strategy is a program of the team's own, so nothing is known of its steps.
    pub(super) fn of_deployment_config(
        spec: Option<YamlNode<'a>>,
        reader: &mut Reader<'a>,
    ) -> Self {
        let strategy = spec.get("strategy");
        match strategy.str("type") {
            "" | "Rolling" => Self::Rolling(Fenceposts::read(
                strategy.get("rollingParams"),
                Fenceposts::DEFAULT,
                reader,
            )),
            _ => Self::Recreate,
        }
    }

    /// `maxUnavailable` is not read, because the API server drops it unless a feature gate is on.
    pub(super) fn of_stateful_set(spec: Option<YamlNode<'a>>, reader: &mut Reader<'a>) -> Self {
        let block = StrategyBlock::read(spec.get("updateStrategy"), "OnDelete", reader);
        block.refuse_mixture(reader);
        if let Some(at) = block.other_type {
            return Self::OnDelete(at);
        }

        let partition = reader.count(block.rolling_update.get("partition"));
        Self::Ordered {
            partition: partition.map_or(0, |count| count.value),
            at: partition.map(|count| count.at),
            is_parallel: spec.str("podManagementPolicy") == "Parallel",
        }
    }

    pub(super) fn of_daemon_set(spec: Option<YamlNode<'a>>, reader: &mut Reader<'a>) -> Self {
        let block = StrategyBlock::read(spec.get("updateStrategy"), "OnDelete", reader);
        if let Some(at) = block.other_type {
            return Self::OnDelete(at);
        }

        let fenceposts = Fenceposts::read(block.rolling_update, Fenceposts::OF_DAEMON_SET, reader);
        let Fenceposts { surge, unavailable } = fenceposts;
        surge.refuse_above_100_percent(reader);
        unavailable.refuse_above_100_percent(reader);

        if let Some(at) = surge.at
            && surge.value > 0
            && unavailable.value > 0
            && reader.placeholder.is_none()
        {
            reader.refuse(
                at,
                "a DaemonSet cannot have both maxSurge and maxUnavailable above 0",
                "set maxUnavailable: 0 to surge; it is 1 when left out",
            );
        }
        Self::PerNode(fenceposts)
    }

    pub(super) fn of_argo_rollout(spec: Option<YamlNode<'a>>, reader: &mut Reader<'a>) -> Self {
        let strategy = reader.mapping(spec.get("strategy"));

        match strategy.get("blueGreen") {
            Some(blue_green) => Self::blue_green(blue_green, reader),
            None => Self::canary(strategy.get("canary"), reader),
        }
    }

    fn blue_green(block: YamlNode<'a>, reader: &mut Reader<'a>) -> Self {
        let promotion = if block.is_false("autoPromotionEnabled") {
            None
        } else {
            Some(TimeSpan::read(block.str("autoPromotionSeconds")).unwrap_or_default())
        };

        Self::BlueGreen {
            preview_replicas: reader
                .count(block.get("previewReplicaCount"))
                .map(|count| count.value),
            promotion,
        }
    }

    fn canary(block: Option<YamlNode<'a>>, reader: &mut Reader<'a>) -> Self {
        let routing = block.get("trafficRouting");
        let full_weight = match routing.int("maxTrafficWeight") {
            Some(weight @ 1..) => weight as u64,
            _ => 100,
        };

        Self::Canary {
            steps: block
                .get("steps")
                .items()
                .filter_map(|step| CanaryStep::read(step, full_weight, reader))
                .collect(),
            fenceposts: Fenceposts::read(block, Fenceposts::DEFAULT, reader),
            has_traffic_routing: routing.is_some(),
            min_pods: reader
                .count(block.get("minPodsPerReplicaSet"))
                .map_or(0, |count| count.value),
            has_dynamic_stable_scale: block.is_true("dynamicStableScale"),
        }
    }

    /// `maxSurge` and `maxUnavailable`, if the strategy heeds them.
    pub fn fenceposts(&self) -> Option<&Fenceposts<'a>> {
        match self {
            Self::Rolling(fenceposts)
            | Self::PerNode(fenceposts)
            | Self::Canary {
                fenceposts,
                has_traffic_routing: false,
                ..
            } => Some(fenceposts),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fenceposts_resolve_as_the_controller_does() {
        let (pods, percent) = (IntOrPercent::pods, IntOrPercent::percent);

        for (surge, unavailable, replicas, expected) in [
            (percent(25), percent(25), 3, (1, 0)),
            (percent(25), percent(25), 10, (3, 2)),
            (pods(0), percent(10), 5, (0, 1)),
            (pods(0), percent(10), 0, (0, 0)),
            (pods(2), pods(9), 4, (2, 4)),
        ] {
            let resolved = Fenceposts { surge, unavailable }.resolve(replicas);
            assert_eq!((resolved.surge, resolved.unavailable), expected);
        }
    }
}
