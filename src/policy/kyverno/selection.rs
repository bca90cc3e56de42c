//! A rule's `match` and `exclude`, and whether autogen copies it to workloads.

use serde_json::Value;

use crate::expressions::Fault;
use crate::policy::matching::{self, Match, has_wildcard_for, wildcard};
use crate::policy::reach::NamespaceFilter;
use crate::policy::request::{Request, entries, items, text};

const CONTROLLERS: &str =
    "DaemonSet,Deployment,Job,StatefulSet,ReplicaSet,ReplicationController,CronJob";

/// The chart's default `resourceFilters` leave out ReplicaSets, of which a controller makes most.
pub(super) fn is_filtered_out(request: &Request) -> bool {
    request.kind() == "ReplicaSet" && request.controller.is_some()
}

pub(super) fn selects(rule: &Value, request: &Request) -> Match {
    let is_matched = matches(&rule["match"], request);
    if is_matched == Ok(false) || filters(&rule["exclude"]).all(is_empty) {
        return is_matched;
    }
    matching::all([
        is_matched,
        matching::not(excludes(&rule["exclude"], request)),
    ])
}

pub(super) fn matches(clause: &Value, request: &Request) -> Match {
    combined(
        clause,
        filters(clause).map(|filter| passes(filter, request)),
    )
}

/// A rule is about no namespace that fails all of these.
pub(super) fn namespace_filters(rule: &Value) -> Vec<NamespaceFilter> {
    let mut all = Vec::from_iter(filters(&rule["match"]).map(|filter| NamespaceFilter {
        names: filter["resources"]["namespaces"].clone(),
        selector: filter["resources"]["namespaceSelector"].clone(),
    }));
    if all.is_empty() {
        all.push(NamespaceFilter::default());
    }
    all
}

/// An empty filter excludes nothing.
fn excludes(clause: &Value, request: &Request) -> Match {
    let each = filters(clause)
        .map(|filter| matching::all([Ok(!is_empty(filter)), passes(filter, request)]));
    combined(clause, each)
}

fn is_empty(filter: &Value) -> bool {
    entries(filter).all(|(_, part)| items(part).is_empty() && entries(part).next().is_none())
}

fn combined(clause: &Value, each: impl Iterator<Item = Match>) -> Match {
    if clause["all"].is_array() {
        matching::all(each)
    } else {
        matching::any(each)
    }
}

fn filters(clause: &Value) -> impl Iterator<Item = &Value> {
    let is_a_filter = entries(&clause["resources"]).next().is_some()
        || clause["subjects"].is_array()
        || clause["clusterRoles"].is_array();
    let own = is_a_filter.then_some(clause);
    items(&clause["any"])
        .iter()
        .chain(items(&clause["all"]))
        .chain(own)
}

fn passes(filter: &Value, request: &Request) -> Match {
    let resources = &filter["resources"];
    let metadata = &request.object()["metadata"];
    let allows = |field: &str, subject: &str| {
        items(&resources[field]).is_empty() || has_wildcard_for(&resources[field], subject)
    };
    let name = metadata["name"]
        .as_str()
        .unwrap_or(text(&metadata["generateName"]));

    let is_of_kind = items(&resources["kinds"]).is_empty()
        || items(&resources["kinds"])
            .iter()
            .any(|kind| is_kind(text(kind), request));
    let is_described = is_of_kind
        && allows("names", name)
        && resources["name"]
            .as_str()
            .is_none_or(|pattern| wildcard(pattern, name))
        && allows("namespaces", request.around.namespace)
        && allows("operations", request.operation())
        && matching::selects(&resources["selector"], &metadata["labels"])
        && entries(&resources["annotations"]).all(|(key, value)| {
            entries(&metadata["annotations"])
                .any(|(own, found)| wildcard(key, own) && wildcard(text(value), text(found)))
        });
    if !is_described {
        return Ok(false);
    }
    matching::all([
        matching::selects_namespace(&resources["namespaceSelector"], request),
        is_user(filter, request),
    ])
}

/// It is written as `[[group/]version/]Kind`, and may go on to a subresource.
fn is_kind(written: &str, request: &Request) -> bool {
    let (group, version) = request.group_and_version();
    let mut parts = written.rsplit('/');

    [request.kind(), version, group]
        .into_iter()
        .all(|own| parts.next().is_none_or(|part| wildcard(part, own)))
        && (written == "*" || !written.ends_with("/*"))
}

fn is_user(filter: &Value, request: &Request) -> Match {
    let roles = Vec::from_iter(
        items(&filter["roles"])
            .iter()
            .chain(items(&filter["clusterRoles"])),
    );
    let subjects = items(&filter["subjects"]);
    if roles.is_empty() && subjects.is_empty() {
        return Ok(true);
    }

    let user = request.user()?;
    let is_subject = |subject: &Value| {
        let name = text(&subject["name"]);
        match text(&subject["kind"]) {
            "Group" => items(&user["groups"])
                .iter()
                .any(|group| wildcard(name, text(group))),
            "ServiceAccount" => wildcard(
                &format!(
                    "system:serviceaccount:{}:{name}",
                    text(&subject["namespace"])
                ),
                text(&user["username"]),
            ),
            _ => wildcard(name, text(&user["username"])),
        }
    };

    // A controller has only roles of the system's own.
    let has_role = if roles.iter().any(|role| text(role).contains("system:")) {
        Err(Fault::needs("the user's roles"))
    } else {
        Ok(roles.is_empty())
    };
    matching::all([
        Ok(subjects.is_empty() || subjects.iter().any(is_subject)),
        has_role,
    ])
}

/// The kinds that a policy's rules about pods are copied to, between commas.
pub(super) fn autogen_kinds<'p>(rules: &[Value], annotation: Option<&'p str>) -> &'p str {
    let keeps_it_off = |rule: &Value| {
        let mut mutations = items(&rule["mutate"]["foreach"])
            .iter()
            .chain([&rule["mutate"]]);
        let mut resources = filters(&rule["match"])
            .chain(filters(&rule["exclude"]))
            .map(|filter| &filter["resources"]);

        rule["generate"].is_object()
            || mutations.any(|mutation| mutation["patchesJson6902"].is_string())
            || resources.any(|resources| {
                let kinds = items(&resources["kinds"]);
                ["name", "names", "selector", "annotations"]
                    .iter()
                    .any(|field| resources.get(field).is_some())
                    || (kinds.len() > 1 && kinds.iter().any(|kind| kind == "Pod"))
            })
    };

    if rules.iter().any(keeps_it_off) {
        ""
    } else {
        annotation
            .filter(|kinds| *kinds != "all")
            .unwrap_or(CONTROLLERS)
    }
}

/// Agrees with `generateRuleForControllers`.
pub(super) fn is_about_pods(rule: &Value) -> bool {
    let kinds_in = |clause: &str| {
        Vec::from_iter(
            filters(&rule[clause]).flat_map(|filter| items(&filter["resources"]["kinds"])),
        )
    };
    let has_pods = |kinds: &[&Value]| kinds.iter().any(|kind| *kind == "Pod" || *kind == "v1/Pod");

    let excluded = kinds_in("exclude");
    has_pods(&kinds_in("match")) && (excluded.is_empty() || has_pods(&excluded))
}
