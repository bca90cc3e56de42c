//! Tells which configurations of providers lead to one cluster.

use crate::terraform::{ProviderConfiguration, Value};

/// What a configuration says of its cluster.
#[derive(Clone, Default)]
pub(super) struct Connection {
    /// It is empty for a default configuration of the root.
    pub alias: String,
    /// Its host or its context, with placeholders for what is not known.
    pub endpoint: Option<String>,
    is_known: bool,
}

impl Connection {
    pub fn of(provider: &ProviderConfiguration) -> Self {
        // The Helm provider has these in a block of their own.
        let arguments = provider
            .arguments
            .block("kubernetes")
            .unwrap_or(&provider.arguments);
        let endpoint = ["host", "config_context"]
            .iter()
            .find_map(|key| arguments.get(key));
        let alias = provider.name.split_once('.').map_or("", |(_, alias)| alias);

        Self {
            alias: format!("{}{alias}", provider.module)
                .trim_end_matches('.')
                .into(),
            endpoint: endpoint.and_then(|value| Some(value.shown().ok()?.into())),
            is_known: endpoint.is_some_and(Value::is_known),
        }
    }

    /// The providers `kubernetes.east` and `helm.east` go together, unless they are seen to differ.
    pub fn is_same_cluster_as(&self, other: &Self) -> bool {
        if self.endpoint.is_some() && self.endpoint == other.endpoint {
            return true;
        }
        self.alias == other.alias && !(self.is_known && other.is_known)
    }
}
