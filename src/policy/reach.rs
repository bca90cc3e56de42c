//! The namespaces in which a policy may act. A cluster often has a policy for each team, and this
//! spares every workload a question to each of them.

use serde_json::Value;

use super::matching::{self, has_wildcard_for};
use super::request::items;
use crate::expressions::budget;
use crate::limits;

/// A policy acts only in a namespace that passes one of these.
pub(super) struct Reach(Vec<NamespaceFilter>);

#[derive(Default)]
pub(super) struct NamespaceFilter {
    /// A list of names with wildcards. Any name passes an empty one.
    pub names: Value,
    pub selector: Value,
}

impl Reach {
    pub fn everywhere() -> Self {
        Self::any_of([])
    }

    pub fn only(namespace: &str) -> Self {
        Self::any_of([NamespaceFilter {
            names: vec![namespace].into(),
            selector: Value::Null,
        }])
    }

    pub fn selected_by(selector: &Value) -> Self {
        Self::any_of([NamespaceFilter {
            names: Value::Null,
            selector: selector.clone(),
        }])
    }

    pub fn any_of(filters: impl IntoIterator<Item = NamespaceFilter>) -> Self {
        Self(Vec::from_iter(filters))
    }

    /// `labels` are `None` for a namespace that the input does not describe. Whatever cannot be
    /// told counts as within reach.
    pub fn includes(&self, name: &str, labels: Option<&Value>) -> bool {
        let passes = |filter: &NamespaceFilter| {
            (items(&filter.names).is_empty() || has_wildcard_for(&filter.names, name))
                && matching::selects_labels_of(&filter.selector, name, labels) != Ok(false)
        };

        self.0.is_empty()
            || budget::within(limits::POLICY_STEPS, || self.0.iter().any(passes)).unwrap_or(true)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_namespace_that_certainly_fails_every_filter_is_out_of_reach() {
        let reach = Reach::any_of([
            NamespaceFilter {
                names: json!(["team-*"]),
                selector: Value::Null,
            },
            NamespaceFilter {
                names: Value::Null,
                selector: json!({"matchLabels": {"tier": "gold"}}),
            },
        ]);

        assert!(reach.includes("team-a", Some(&json!({}))));
        assert!(reach.includes("shop", Some(&json!({"tier": "gold"}))));
        assert!(reach.includes("shop", None));
        assert!(!reach.includes("shop", Some(&json!({"tier": "iron"}))));
        assert!(!Reach::only("web").includes("shop", None));
        assert!(Reach::everywhere().includes("shop", None));
    }
}
