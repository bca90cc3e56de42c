//! The `match` of a constraint or a mutator.

use serde_json::Value;

use crate::policy::matching::{self, Match, has_wildcard_for, wildcard};
use crate::policy::reach::{NamespaceFilter, Reach};
use crate::policy::request::{Request, items, text};

pub(super) fn selects(filter: &Value, request: &Request, is_generated: bool) -> Match {
    let namespace = request.around.namespace;
    let is_ignored = namespace == "gatekeeper-system"
        || request.around.namespace_metadata().is_some_and(|metadata| {
            metadata["labels"]
                .get("admission.gatekeeper.sh/ignore")
                .is_some()
        });
    let allows =
        |list: &Value, subject: &str| items(list).is_empty() || has_wildcard_for(list, subject);
    let is_of_kind = |entry: &Value| {
        allows(&entry["apiGroups"], request.group_and_version().0)
            && allows(&entry["kinds"], request.kind())
    };

    let is_described = !is_ignored
        && (items(&filter["kinds"]).is_empty() || items(&filter["kinds"]).iter().any(is_of_kind))
        && filter["scope"] != "Cluster"
        && filter["source"]
            != if is_generated {
                "Original"
            } else {
                "Generated"
            }
        && allows(&filter["namespaces"], namespace)
        && !has_wildcard_for(&filter["excludedNamespaces"], namespace)
        && filter["name"].as_str().is_none_or(|name| {
            wildcard(name, request.name())
                || wildcard(name, text(&request.object()["metadata"]["generateName"]))
        })
        && matching::selects(
            &filter["labelSelector"],
            &request.object()["metadata"]["labels"],
        );

    if is_described {
        matching::selects_namespace(&filter["namespaceSelector"], request)
    } else {
        Ok(false)
    }
}

pub(super) fn reach(filter: &Value) -> Reach {
    Reach::any_of([NamespaceFilter {
        names: filter["namespaces"].clone(),
        selector: filter["namespaceSelector"].clone(),
    }])
}

/// The `applyTo` of a mutator or an ExpansionTemplate.
pub(super) fn applies_to(list: &Value, request: &Request) -> bool {
    let (group, version) = request.group_and_version();
    items(list).iter().any(|entry| {
        let operations = &entry["operations"];
        let has_the_operation =
            items(operations).is_empty() || has_wildcard_for(operations, request.operation());
        has_the_operation
            && [
                ("groups", group),
                ("versions", version),
                ("kinds", request.kind()),
            ]
            .iter()
            .all(|(field, own)| items(&entry[field]).iter().any(|listed| listed == own))
    })
}
