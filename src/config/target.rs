//! The settings of one target.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use super::file::PodSecurityLevel;
use super::file::{Sidecar, TargetOptions};
use super::headroom::Headroom;
use super::pool::Pool;
use super::values::{KubeVersion, Parsed};
use crate::doubt::Doubt;
use crate::quantity::Quantity;
use crate::yaml::{Excerpt, Origin, Source};

/// Few nodes are larger than this.
const OVERSIZED_CPU: Quantity = Quantity::whole(32);
const OVERSIZED_MEMORY: Quantity = Quantity::mebibytes(256 * 1024);

#[derive(Debug, Clone, Copy)]
pub struct RequestBound {
    pub amount: Quantity,
    /// Whether the settings give it, so that it is no guess.
    pub is_stated: bool,
}

/// What a target is rendered with and played against, once flags and `rolllint.yaml` are combined.
#[derive(Debug, Clone)]
pub struct TargetSettings {
    pub namespace: Option<String>,
    pub cluster: Vec<PathBuf>,
    pub pools: Vec<Pool>,
    /// The API server's PodSecurityConfiguration, or one that stands for the setting.
    pub pod_security: Option<Excerpt>,
    pub values: Vec<PathBuf>,
    pub set: Vec<String>,
    pub release: Option<String>,
    pub kube_version: Option<KubeVersion>,
    pub api_versions: Vec<String>,
    pub parameters: BTreeMap<String, String>,
    /// It is given if the target itself is only a guess, or may not be deployed.
    pub doubt: Option<Doubt>,
    pub timeout: Option<Duration>,
    pub headroom: Option<Headroom>,
    /// Whether every object that the pods need is in the target or under `cluster`.
    pub is_complete: bool,
    pub sidecars: Vec<Sidecar>,
    /// The largest believable request for each resource, where no nodes are described.
    pub oversized: BTreeMap<String, RequestBound>,
    pub image_pull: Option<Duration>,
    pub start_up: Option<Duration>,
}

impl TargetSettings {
    /// Later layers win. A list that a layer gives replaces the one below it.
    pub fn layered(layers: &[&TargetOptions]) -> Self {
        let usual = [("cpu", OVERSIZED_CPU), ("memory", OVERSIZED_MEMORY)];
        let mut oversized = BTreeMap::from(usual.map(|(resource, amount)| {
            (
                resource.into(),
                RequestBound {
                    amount,
                    is_stated: false,
                },
            )
        }));
        for (resource, &Parsed(amount)) in layers.iter().flat_map(|layer| &layer.oversized) {
            oversized.insert(
                resource.clone(),
                RequestBound {
                    amount,
                    is_stated: true,
                },
            );
        }

        Self {
            namespace: topmost(layers, |layer| &layer.namespace),
            cluster: topmost(layers, |layer| &layer.cluster)
                .unwrap_or_default()
                .0,
            pools: topmost(layers, |layer| &layer.nodes).unwrap_or_default(),
            pod_security: topmost(layers, |layer| &layer.pod_security).and_then(configuration_for),
            values: topmost(layers, |layer| &layer.values).unwrap_or_default().0,
            set: topmost(layers, |layer| &layer.set).unwrap_or_default().0,
            release: topmost(layers, |layer| &layer.release),
            kube_version: topmost(layers, |layer| &layer.kube_version)
                .map(|Parsed(version)| version),
            api_versions: topmost(layers, |layer| &layer.api_versions)
                .unwrap_or_default()
                .0,
            parameters: layers
                .iter()
                .flat_map(|layer| layer.parameters.clone())
                .collect(),
            doubt: None,
            timeout: topmost(layers, |layer| &layer.timeout).map(Parsed::duration),
            headroom: topmost(layers, |layer| &layer.headroom).map(|Parsed(headroom)| headroom),
            is_complete: topmost(layers, |layer| &layer.complete).unwrap_or(false),
            sidecars: topmost(layers, |layer| &layer.sidecars).unwrap_or_default(),
            oversized,
            image_pull: topmost(layers, |layer| &layer.image_pull).map(Parsed::duration),
            start_up: topmost(layers, |layer| &layer.start_up).map(Parsed::duration),
        }
    }
}

fn configuration_for(level: PodSecurityLevel) -> Option<Excerpt> {
    let text = format!("defaults:\n  enforce: {level:?}\n").to_lowercase();
    Excerpt::all_in(&Source::new(
        "the setting pod-security".as_ref(),
        text,
        Origin::Rendered,
    ))
    .pop()
}

/// The value of an option in the last layer that gives it.
fn topmost<T: Clone>(
    layers: &[&TargetOptions],
    option: fn(&TargetOptions) -> &Option<T>,
) -> Option<T> {
    layers.iter().rev().find_map(|layer| option(layer).clone())
}
