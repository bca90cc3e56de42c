//! Whether an apply waits for a resource's rollout.
//!
//! That is a setting of the resource, and no part of its object. It is written into the rendered
//! manifest all the same, so that a finding has a line to show.

use std::time::Duration;

use crate::config::TimeSpan;
use crate::model::Meta;
use crate::terraform::{HclPlace, Value};
use crate::yaml::{Lookup, YamlNode};

pub const HELM_RELEASE: &str = "helm_release";

/// The key in the manifest that holds the settings.
const KEY: &str = "terraform";

const DEFAULT_TIMEOUT: &str = "10m";

/// How one type of resource is told to wait.
struct Switch {
    attribute: &'static str,
    cure: &'static str,
}

fn switch_of(resource_type: &str) -> Switch {
    match resource_type {
        "kubernetes_manifest" => Switch {
            attribute: "wait",
            cure: "add `wait { rollout = true }` to the resource",
        },
        HELM_RELEASE => Switch {
            attribute: "wait",
            cure: "remove `wait = false`",
        },
        _ => Switch {
            attribute: "wait_for_rollout",
            cure: "remove `wait_for_rollout = false`",
        },
    }
}

pub fn with_wait(manifest: Value, resource_type: &str, arguments: &Value) -> Value {
    let attribute = switch_of(resource_type).attribute;
    let written = arguments.get(attribute);
    let waits = match resource_type {
        "kubernetes_manifest" => arguments
            .block("wait")
            .or(arguments.block("wait_for"))
            .is_some(),
        // Only a release that does not wait gets an object.
        HELM_RELEASE => false,
        _ => written.is_none_or(|flag| flag.flag() != Ok(false)),
    };

    let place = written
        .and_then(|flag| flag.place.as_ref())
        .or(arguments.place.as_ref());
    let timeout = arguments
        .block("timeouts")
        .and_then(|timeouts| timeouts.get("update"));
    let settings = Value::map([
        ("resource", resource_type.into()),
        (
            attribute,
            Value::from(waits).at(place.map(HclPlace::as_expression)),
        ),
        (
            "timeout",
            timeout.cloned().unwrap_or(DEFAULT_TIMEOUT.into()),
        ),
    ]);
    manifest.with(&[KEY], settings)
}

/// Whether an object was made from a resource whose fields its provider checks itself.
pub fn is_typed_resource(meta: &Meta) -> bool {
    let resource_type = meta.yaml.get(KEY).str("resource");
    !resource_type.is_empty() && !resource_type.ends_with("_manifest")
}

pub enum ApplyWait<'a> {
    Waits {
        timeout: Option<Duration>,
    },
    DoesNotWait {
        at: YamlNode<'a>,
        cure: &'static str,
    },
}

impl<'a> ApplyWait<'a> {
    /// Gives `None` for an object that is not from Terraform, or that has no rollout to wait for.
    pub fn of(meta: &Meta<'a>) -> Option<Self> {
        let settings = meta.yaml.get(KEY)?;
        if meta.kind != HELM_RELEASE && !meta.rolls() {
            return None;
        }

        let Switch { attribute, cure } = switch_of(settings.str("resource"));
        if settings.is_true(attribute) {
            return Some(Self::Waits {
                timeout: TimeSpan::read(settings.str("timeout")),
            });
        }
        Some(Self::DoesNotWait {
            at: settings.if_false(attribute)?,
            cure,
        })
    }
}
