//! The requests that never reach Kyverno's or Gatekeeper's policies, whatever those match.

use std::sync::Arc;

use serde_json::Value;

use super::cel;
use super::engine::{Answer, Engine, Stop};
use super::matching::{self, Match, has_wildcard_for, wildcard};
use super::request::{Request, items, text};
use crate::expressions::{Data, Fault};
use crate::model::{ClusterObjects, Meta, live};
use crate::yaml::{Lookup, YamlNode};

/// What Kyverno's chart puts into `resourceFilters`, as far as it is about workloads.
const KYVERNO_S_FILTERS: &str =
    "[*,kube-system,*] [*,kube-public,*] [*,kube-node-lease,*] [*,kyverno,*]";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Vendor {
    Kyverno,
    Gatekeeper,
}

impl Vendor {
    pub fn of_policy(group: &str) -> Option<Self> {
        if group.ends_with("kyverno.io") {
            Some(Self::Kyverno)
        } else if group.ends_with(".gatekeeper.sh") {
            Some(Self::Gatekeeper)
        } else {
            None
        }
    }

    pub fn of_webhook(webhook: YamlNode) -> Option<Self> {
        let name = webhook.str("name");
        if name.contains("kyverno.svc") {
            Some(Self::Kyverno)
        } else if name.ends_with(".gatekeeper.sh") {
            Some(Self::Gatekeeper)
        } else {
            None
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum AdmissionPhase {
    Mutation,
    Validation,
}

/// How one engine is set up in a cluster.
#[derive(Default)]
pub(super) struct Exemptions {
    /// Kyverno's, each as a kind, a namespace and a name.
    filters: Vec<[String; 3]>,
    /// Kyverno's `excludeGroups` and `excludeUsernames`.
    users: Vec<String>,
    /// The entries of `match` in Gatekeeper's Config.
    namespaces: Vec<Value>,
    /// Each has the selectors and conditions that the API server asks before it calls the engine.
    webhooks: Vec<(AdmissionPhase, Value)>,
}

impl Exemptions {
    pub fn of(vendor: Vendor, cluster: &ClusterObjects) -> Self {
        let mut exemptions = Self::default();
        let mut filters = KYVERNO_S_FILTERS;

        for meta in cluster.objects().map(|object| &object.meta) {
            match (vendor, meta.kind) {
                (_, "MutatingWebhookConfiguration") => {
                    exemptions.add_webhooks(AdmissionPhase::Mutation, vendor, meta)
                }
                (_, "ValidatingWebhookConfiguration") => {
                    exemptions.add_webhooks(AdmissionPhase::Validation, vendor, meta)
                }
                (Vendor::Gatekeeper, "Config") if meta.group == "config.gatekeeper.sh" => {
                    let entries = meta.spec().get("match").items();
                    exemptions.namespaces.extend(entries.map(YamlNode::to_json));
                }
                // A snapshot keeps only the keys of a ConfigMap.
                (Vendor::Kyverno, "ConfigMap")
                    if meta.name.ends_with("kyverno") && !live::is_from_a_snapshot(meta.yaml) =>
                {
                    let data = meta.yaml.get("data");
                    filters = data.get("resourceFilters").map_or(filters, YamlNode::text);
                    exemptions.add_kyverno_s_settings(data);
                }
                _ => {}
            }
        }

        if vendor == Vendor::Kyverno {
            exemptions.filters = parse_filters(filters);
        }
        exemptions
    }

    fn add_webhooks(&mut self, phase: AdmissionPhase, vendor: Vendor, configuration: &Meta) {
        let own = configuration.yaml.get("webhooks").items();
        let own = own.filter(|webhook| Vendor::of_webhook(*webhook) == Some(vendor));
        self.webhooks
            .extend(own.map(|webhook| (phase, webhook.to_json())));
    }

    fn add_kyverno_s_settings(&mut self, data: Option<YamlNode>) {
        for key in ["excludeGroups", "excludeUsernames"] {
            let names = data.str(key).split(',').map(str::trim);
            self.users
                .extend(names.filter(|name| !name.is_empty()).map(String::from));
        }

        // Before version 1.13, `webhooks` was a list of one.
        let json_of = |key| serde_json::from_str::<Value>(data.str(key)).unwrap_or_default();
        let webhooks = json_of("webhooks");
        let mut webhook = webhooks.get(0).unwrap_or(&webhooks).clone();
        if webhook.is_object() || webhook.is_null() {
            webhook["matchConditions"] = json_of("matchConditions");
            for phase in [AdmissionPhase::Mutation, AdmissionPhase::Validation] {
                self.webhooks.push((phase, webhook.clone()));
            }
        }
    }

    fn lets_through(&self, request: &Request, phase: AdmissionPhase) -> Match {
        let namespace = request.around.namespace;
        let is_filtered = |[kind, in_namespace, name]: &[String; 3]| {
            let mut kinds = kind.split('/');
            let is_of_kind = kinds.any(|part| part == request.kind())
                || kind.trim_matches(['*', '/']).is_empty();
            is_of_kind && wildcard(in_namespace, namespace) && wildcard(name, request.name())
        };

        let process = match phase {
            AdmissionPhase::Mutation => "mutation-webhook",
            AdmissionPhase::Validation => "webhook",
        };
        let is_excluded = |entry: &Value| {
            has_wildcard_for(&entry["processes"], process)
                && has_wildcard_for(&entry["excludedNamespaces"], namespace)
        };

        let user = request.user().unwrap_or_default();
        let mut identities = items(&user["groups"]).iter().chain([&user["username"]]);
        let is_exempt = |identity: &Value| {
            identity.is_string() && self.users.iter().any(|name| wildcard(name, text(identity)))
        };

        if self.filters.iter().any(is_filtered)
            || self.namespaces.iter().any(is_excluded)
            || identities.any(is_exempt)
        {
            return Ok(false);
        }

        let webhooks = self.webhooks.iter().filter(|(own, _)| *own == phase);
        let mut calls = webhooks
            .map(|(_, webhook)| is_called(webhook, request))
            .peekable();
        if calls.peek().is_none() {
            return Ok(true);
        }
        matching::any(calls)
    }
}

/// Reads a list such as `[Pod,kube-system,*] [Node,*,*]`. A part that is left out matches anything.
fn parse_filters(list: &str) -> Vec<[String; 3]> {
    let entries = list
        .split('[')
        .filter_map(|rest| Some(rest.split_once(']')?.0));
    let as_filter = |entry: &str| {
        let mut parts = entry.split(',').map(str::trim);
        [(); 3].map(|()| parts.next().unwrap_or("*").to_owned())
    };
    entries
        .filter(|entry| !entry.is_empty())
        .map(as_filter)
        .collect()
}

/// Whether the API server sends a request to a webhook.
pub(super) fn is_called(webhook: &Value, request: &Request) -> Match {
    let constraints = serde_json::json!({
        "resourceRules": webhook["rules"],
        "namespaceSelector": webhook["namespaceSelector"],
        "objectSelector": webhook["objectSelector"],
    });
    let mut scope = cel::scope(&Value::Null, request, Data::Null);

    matching::all([
        matching::matches_resources(&constraints, request),
        cel::conditions_hold(&webhook["matchConditions"], &mut scope),
    ])
}

pub(super) struct Exempting {
    pub engine: Box<dyn Engine>,
    pub exemptions: Arc<Exemptions>,
}

/// What a policy does to a request that only may reach it is not known.
fn undecided(fault: Fault) -> Stop {
    match fault {
        Fault::Unknown(need) => Stop::Unknown(need),
        Fault::Error(error) => {
            Stop::Unknown(format!("a condition of its webhook that fails: {error}"))
        }
    }
}

impl Engine for Exempting {
    fn mutate(&self, request: &Request) -> Answer<Option<Value>> {
        let changed = self.engine.mutate(request);
        if matches!(changed, Ok(None)) {
            return changed;
        }

        match self
            .exemptions
            .lets_through(request, AdmissionPhase::Mutation)
        {
            Ok(true) => changed,
            Ok(false) => Ok(None),
            Err(fault) => Err(undecided(fault)),
        }
    }

    fn validate(&self, request: &Request) -> Vec<Stop> {
        let stops = self.engine.validate(request);
        if stops.is_empty() {
            return stops;
        }

        match self
            .exemptions
            .lets_through(request, AdmissionPhase::Validation)
        {
            Ok(true) => stops,
            Ok(false) => Vec::new(),
            Err(fault) => vec![undecided(fault)],
        }
    }
}
