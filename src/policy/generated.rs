//! The quotas and limit ranges that Kyverno makes for each namespace.

use serde_json::Value;

use super::kyverno;
use super::request::{Request, Surroundings, items};
use crate::config::TargetSettings;
use crate::expressions::budget;
use crate::limits;
use crate::model::{ClusterObjects, Header};
use crate::yaml::Lookup;

/// Each object that a policy generates for a Namespace, and whether it does so for one that is
/// there already.
pub fn generated_limits(policy: &Header, namespace: &Header) -> Vec<(Value, bool)> {
    let settings = TargetSettings::layered(&[]);
    let cluster = ClusterObjects::new([], &settings);
    let request = Request::new(
        Surroundings {
            cluster: &cluster,
            namespace: namespace.name,
            is_namespace_guessed: false,
        },
        namespace.yaml.to_json(),
        None,
        None,
    );

    let spec = policy
        .yaml
        .get("spec")
        .map(|spec| spec.to_json())
        .unwrap_or_default();
    let rules = items(&spec["rules"]).iter().filter(|rule| {
        rule["generate"]["kind"] == "ResourceQuota" || rule["generate"]["kind"] == "LimitRange"
    });
    rules
        .filter_map(|rule| {
            Some((
                budget::within(limits::POLICY_STEPS, || kyverno::generate(rule, &request))
                    .ok()??,
                rule["generate"]["generateExisting"] == true || spec["generateExisting"] == true,
            ))
        })
        .collect()
}
