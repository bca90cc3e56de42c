//! Puts placeholders where a plan's values are not known yet, or must not be shown.

use serde_json::Value;

use crate::secrets;

pub(super) const UNKNOWN: &str = "${known after apply}";
const SENSITIVE: &str = "${sensitive}";
/// With this, a template whose only change is hidden still counts as changed.
const SENSITIVE_CHANGED: &str = "${sensitive, changed}";

/// The attributes whose keys are the user's own.
const MAPS: &[&str] = &[
    "labels",
    "annotations",
    "match_labels",
    "node_selector",
    "limits",
    "requests",
    "hard",
    "data",
    "binary_data",
    "min",
    "max",
    "default",
    "default_request",
    "max_limit_request_ratio",
];

/// The attributes that decide how much room a rollout needs.
const SIZING: &[&str] = &[
    "replicas",
    "limits",
    "requests",
    "hard",
    "max_surge",
    "max_unavailable",
    "min_available",
    "image",
];

pub(super) fn is_stand_in(text: &str) -> bool {
    matches!(text, UNKNOWN | SENSITIVE | SENSITIVE_CHANGED)
}

/// What the configuration says about one part of a resource.
#[derive(Clone, Copy)]
pub(super) struct Configured<'p> {
    /// It is `None` where the plan does not tell.
    pub expressions: Option<&'p Value>,
    /// Whether the keys here are the user's own, and not the provider's.
    pub is_free_form: bool,
}

impl Configured<'_> {
    fn is_set(self, key: &str) -> bool {
        match self.expressions {
            Some(expression) => !expression.is_null(),
            None => self.is_free_form || SIZING.contains(&key),
        }
    }

    fn field(self, key: &str, unknown: &Value) -> Self {
        let expressions = match self.expressions {
            // A dynamic block has no entry in the configuration, so below it nothing is known of
            // what is set.
            Some(block) if !self.is_free_form && (!block[key].is_null() || *unknown == true) => {
                Some(&block[key])
            }
            _ => None,
        };

        Self {
            expressions,
            ..self
        }
    }
}

/// A value that is "known after apply" is a placeholder if the configuration sets it, and else a
/// default to come. `unknown` has the shape of `value`, with `true` for each such value.
pub(super) fn mark_unknown(
    value: &mut Value,
    unknown: &Value,
    mut configured: Configured,
    key: &str,
) {
    match (unknown, value) {
        (Value::Bool(true), value) => {
            *value = if configured.is_set(key) {
                UNKNOWN.into()
            } else {
                Value::Null
            }
        }
        (Value::Array(unknown), Value::Array(items)) => {
            for (index, (item, unknown)) in items.iter_mut().zip(unknown).enumerate() {
                let expressions = configured.expressions.and_then(|blocks| blocks.get(index));
                mark_unknown(
                    item,
                    unknown,
                    Configured {
                        expressions,
                        ..configured
                    },
                    key,
                );
            }
        }
        (Value::Object(unknown), Value::Object(fields)) => {
            configured.is_free_form |= MAPS.contains(&key);
            // Under a dynamic block, the one of `requests` and `limits` that is left out is
            // computed.
            let is_one_side_given = configured.expressions.is_none()
                && key == "resources"
                && fields.values().any(Value::is_object);
            for (key, unknown) in unknown
                .iter()
                .filter(|(_, unknown)| !(is_one_side_given && **unknown == true))
            {
                let field = fields.entry(key).or_insert(Value::Null);
                mark_unknown(field, unknown, configured.field(key, unknown), key);
            }
        }
        _ => {}
    }
}

/// `sensitive` has the shape of `value`, with `true` for each part to hide. `earlier` is the same
/// value before the apply.
pub(super) fn hide(value: &mut Value, sensitive: &Value, earlier: Option<&Value>) {
    let is_all_sensitive = *sensitive == true;

    match value {
        Value::Object(fields) => {
            for (key, field) in fields {
                let sensitive = if is_all_sensitive {
                    sensitive
                } else {
                    &sensitive[key]
                };
                hide(field, sensitive, earlier.map(|earlier| &earlier[key]));
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                let sensitive = if is_all_sensitive {
                    sensitive
                } else {
                    &sensitive[index]
                };
                hide(item, sensitive, earlier.map(|earlier| &earlier[index]));
            }
        }
        scalar if is_all_sensitive && !scalar.is_null() => {
            match &*scalar {
                Value::String(text) => secrets::record_value(text),
                other => secrets::record_value(&other.to_string()),
            }

            let is_changed = earlier.is_some_and(|earlier| earlier != scalar);
            *scalar = if is_changed {
                SENSITIVE_CHANGED
            } else {
                SENSITIVE
            }
            .into();
        }
        _ => {}
    }
}

/// Marks the fields of a manifest that can hold a secret, in the form that `hide` takes.
pub(super) fn secret_fields(value: &Value) -> Value {
    let fields = match value {
        Value::Object(fields) => fields,
        Value::Array(items) => return items.iter().map(secret_fields).collect(),
        _ => return false.into(),
    };

    let is_secret = |key: &str| match key {
        "data" | "stringData" | "binaryData" | "command" | "args" | "httpHeaders" => true,
        // This is the shape of an environment variable.
        "value" => fields.contains_key("name"),
        _ => false,
    };
    fields
        .iter()
        .map(|(key, field)| {
            (
                key,
                if is_secret(key) {
                    true.into()
                } else {
                    secret_fields(field)
                },
            )
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_unknown_value_is_a_placeholder_only_if_the_user_set_it() {
        let unknown = json!({"replicas": true, "uid": true});

        for (expressions, expected) in [
            (
                Some(json!({"uid": {"references": ["var.a"]}})),
                json!({"replicas": null, "uid": UNKNOWN}),
            ),
            (None, json!({"replicas": UNKNOWN, "uid": null})),
        ] {
            let mut value = json!({});
            mark_unknown(
                &mut value,
                &unknown,
                Configured {
                    expressions: expressions.as_ref(),
                    is_free_form: false,
                },
                "",
            );
            assert_eq!(value, expected);
        }
    }

    #[test]
    fn a_hidden_value_still_shows_whether_it_changed() {
        let mut value =
            json!({"env": [{"name": "A", "value": "same"}, {"name": "B", "value": "new"}]});
        let earlier =
            json!({"env": [{"name": "A", "value": "same"}, {"name": "B", "value": "old"}]});

        let secrets = secret_fields(&value);
        hide(&mut value, &secrets, Some(&earlier));

        assert_eq!(
            value,
            json!({"env": [{"name": "A", "value": SENSITIVE}, {"name": "B", "value": SENSITIVE_CHANGED}]})
        );
    }
}
