//! What a snapshot keeps of a workload's spec. It keeps the shape, the numbers and the switches, and
//! text only in the fields that are listed here.

use serde_json::{Map, Value};

use super::annotations;
use crate::guesses::names_a_credential;
use crate::model::live::UNRECORDED;
use crate::secrets::OMITTED;

/// All the text below these fields selects, places, sizes or confines pods.
const WHOLE: &[&str] = &[
    "affinity",
    "labels",
    "nodeSelector",
    "overhead",
    "resources",
    "securityContext",
    "selector",
    "tolerations",
    "topologySpreadConstraints",
];

/// These hold a name, a place in a container, an amount or one of a few words.
const TEXTS: &[&str] = &[
    "accessModes",
    "action",
    "activeService",
    "apiGroup",
    "apiVersion",
    "canaryService",
    "devicePath",
    "divisor",
    "driver",
    "duration",
    "fieldPath",
    "hostIP",
    "hostname",
    "image",
    "key",
    "kind",
    "maxSurge",
    "maxUnavailable",
    "medium",
    "mountPath",
    "mountPropagation",
    "name",
    "namespace",
    "operator",
    "path",
    "port",
    "prefix",
    "previewService",
    "protocol",
    "resource",
    "scaleDown",
    "schedule",
    "scheme",
    "serviceAccount",
    "sizeLimit",
    "stableService",
    "subPath",
    "subdomain",
    "timeZone",
    "type",
    "whenDeleted",
    "whenScaled",
];

/// So do the fields whose names end in one of these, such as `claimName` and `dnsPolicy`.
const TEXT_ENDINGS: &[&str] = &["Mode", "Name", "Policy", "Type"];

/// A plug-in of Argo Rollouts gives the fields below these a meaning of its own.
const FREE_FORM: &[&str] = &["config", "plugins"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kept {
    Everything,
    Listed,
    Nothing,
}

pub(super) fn spec(spec: &Value) -> Value {
    field("spec", spec, Kept::Listed)
}

fn field(name: &str, value: &Value, kept: Kept) -> Value {
    let is_listed = TEXTS.contains(&name) || TEXT_ENDINGS.iter().any(|end| name.ends_with(end));

    match value {
        Value::Array(items) => items.iter().map(|item| field(name, item, kept)).collect(),
        Value::Object(entries) => mapping(name, entries, kept).into(),
        Value::String(text) if text.is_empty() => value.clone(),
        Value::String(_) if kept == Kept::Listed && !is_listed => OMITTED.into(),
        Value::String(_) | Value::Number(_) if kept == Kept::Nothing => OMITTED.into(),
        _ => value.clone(),
    }
}

fn mapping(name: &str, entries: &Map<String, Value>, outer: Kept) -> Map<String, Value> {
    let mut result = Map::new();

    for (key, value) in entries {
        let key = key.as_str();
        let is_variable_value = key == "value" && entries.contains_key("name");
        if is_variable_value || (outer != Kept::Everything && UNRECORDED.contains(&key)) {
            continue;
        }

        let is_credential = !value.is_object() && !value.is_array() && names_a_credential(key);
        let kept = match outer {
            // A Windows pod may have its account's credentials among its security settings.
            Kept::Everything if is_credential && name == "windowsOptions" => Kept::Nothing,
            Kept::Listed if is_credential || FREE_FORM.contains(&key) => Kept::Nothing,
            Kept::Listed if name == "httpGet" && key == "path" => Kept::Nothing,
            Kept::Listed if WHOLE.contains(&key) => Kept::Everything,
            _ => outer,
        };

        let trimmed = if key == "annotations" {
            annotations::those_read(value)
        } else {
            field(key, value, kept)
        };
        result.insert(key.into(), trimmed);
    }
    result
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn text_stays_only_where_it_is_known_to_be_needed() {
        let dumped = json!({
            "nodeSelector": {"pool": "a"},
            "containers": [{
                "name": "app",
                "env": [{"name": "A", "value": "x"}],
                "readinessProbe": {"httpGet": {"path": "/x", "port": 80}},
            }],
            "volumes": [{"gitRepo": {"repository": "x"}}, {"secret": {"secretName": "db"}}],
            "newField": "x",
            "pinToken": 1234,
        });

        assert_eq!(
            spec(&dumped),
            json!({
                "nodeSelector": {"pool": "a"},
                "containers": [{
                    "name": "app",
                    "env": [{"name": "A"}],
                    "readinessProbe": {"httpGet": {"path": OMITTED, "port": 80}},
                }],
                "volumes": [{"gitRepo": {"repository": OMITTED}}, {"secret": {"secretName": "db"}}],
                "newField": OMITTED,
                "pinToken": OMITTED,
            })
        );
    }
}
