//! Where a custom resource says what pods its operator is to make.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

/// A kind of custom resource that makes pods. Each place in it is a JSON pointer, such as
/// `/spec/replicas`.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default, rename_all = "kebab-case")]
pub struct OperatorKind {
    pub group: String,
    pub kind: String,
    /// What the operator puts before the resource's name to name its pods.
    pub prefix: String,
    /// The place of the number of pods.
    pub replicas: Option<String>,
    /// The number of pods where the resource gives none. The default is 1.
    pub default_replicas: Option<u32>,
    /// The place of a number that multiplies the pods, such as that of shards.
    pub shards: Option<String>,
    /// The resource has no pods while each of these places holds its text.
    pub stopped_by: BTreeMap<String, String>,
    /// The places of further fields of its pods, by their paths in a pod's spec, such as `tolerations`.
    pub pod: BTreeMap<String, String>,
    /// Where its `resources` come from if it has none.
    pub resources_from: Option<OwningResource>,
    /// Places below which each mapping with a `size` is a further claim of each pod.
    pub further_storage: Vec<String>,
    /// The place of a pod's `requests` and `limits`.
    pub resources: Option<String>,
    /// The place of the size of each pod's claim.
    pub storage: Option<String>,
    /// The place of that claim's storage class.
    pub storage_class: Option<String>,
    /// The place of a switch. Unless that is false, the operator keeps the last pod from being
    /// evicted.
    pub budget: Option<String>,
}

/// Another resource of the same group, which one of the resource's labels names.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OwningResource {
    pub kind: String,
    pub label: String,
    /// The place in it.
    pub place: String,
}

const BUILT_IN: &str = include_str!("operators.yaml");

impl OperatorKind {
    /// A test reads the table, so it cannot fail to parse.
    pub fn built_in() -> Vec<Self> {
        serde_yaml::from_str(BUILT_IN).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_parses() {
        assert_eq!(
            OperatorKind::built_in().len(),
            BUILT_IN.matches("- group:").count()
        );
    }
}
