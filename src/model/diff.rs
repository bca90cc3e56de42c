//! Whether two revisions of an object differ once the API server has filled in its defaults.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::defaults;
use super::header::Meta;
use super::hooks::Hook;
use super::kinds::Immutable;
use super::live::{self, Record};
use super::schema;
use crate::guesses::VARYING;
use crate::model::applying;
use crate::quantity::Quantity;
use crate::secrets::OMITTED;
use crate::yaml::{Lookup, YamlNode};
use serde_json::Value;

/// The second is an older name of the first, and the API server copies either into the other.
const ACCOUNT_FIELDS: [&str; 2] = ["serviceAccountName", "serviceAccount"];

/// Mappings whose keys are the user's own, where no default applies.
const FREE_FORM: &[&str] = &[
    "labels",
    "annotations",
    "matchLabels",
    "nodeSelector",
    "parameters",
    "data",
    "stringData",
    "binaryData",
];

/// Whether the API server would store the same for both values of the field `key`.
pub fn same_value(key: &str, one: Option<YamlNode>, other: Option<YamlNode>) -> bool {
    match (one, other) {
        (None, None) => true,
        (Some(only), None) | (None, Some(only)) => is_default(only, key, only),
        (Some(one), Some(other)) => same_written_value(key, one, other),
    }
}

fn same_written_value(key: &str, one: YamlNode, other: YamlNode) -> bool {
    // The same text is the same value, unless an alias in it stands for something else.
    if one.written() == other.written() && !one.written().contains('*') {
        return true;
    }

    if one.is_list() && other.is_list() {
        one.items().count() == other.items().count()
            && one
                .items()
                .zip(other.items())
                .all(|(one, other)| same_written_value("", one, other))
    } else if one.is_mapping() && other.is_mapping() {
        same_mapping(key, one, other)
    } else {
        one.scalar() == other.scalar() && one.text() == other.text()
    }
}

fn same_mapping(key: &str, one: YamlNode, other: YamlNode) -> bool {
    if one.has("containers") && service_account(one) != service_account(other) {
        return false;
    }

    let may_be_left_out = |parent, name: YamlNode, value| {
        !FREE_FORM.contains(&key) && is_default(parent, name.text(), value)
    };

    let has_all_of_one = one
        .entries()
        .all(|(name, value)| match other.entry(name.text()) {
            Some((_, twin)) => same_entry(key, name.text(), value, twin),
            None => may_be_left_out(one, name, value),
        });
    has_all_of_one
        && other.entries().all(|(name, value)| {
            one.entry(name.text()).is_some() || may_be_left_out(other, name, value)
        })
}

/// Compares the values of the entry `name` in two mappings that stand under `key`.
fn same_entry(key: &str, name: &str, one: YamlNode, other: YamlNode) -> bool {
    if ACCOUNT_FIELDS.contains(&name) && key == "spec" {
        return true;
    }
    if (matches!(key, "requests" | "limits" | "overhead")
        || matches!(name, "sizeLimit" | "divisor"))
        && let Ok(quantity) = one.text().parse::<Quantity>()
    {
        return other.text().parse() == Ok(quantity);
    }
    if FREE_FORM.contains(&key) {
        return one.text() == other.text();
    }

    same_value(name, unless_null(one), unless_null(other))
}

fn service_account(pod: YamlNode<'_>) -> &str {
    let written = ACCOUNT_FIELDS.iter().find_map(|field| pod.non_empty(field));
    written.map_or("", YamlNode::text)
}

/// Whether a port belongs to a pod on the host network. It stands four levels below that pod.
fn is_on_host_network(port: YamlNode) -> bool {
    let path = port.path();
    let pod = port
        .document()
        .root()
        .follow(&path[..path.len().saturating_sub(4)]);
    pod.is_true("hostNetwork")
}

fn unless_null(value: YamlNode) -> Option<YamlNode> {
    if value.is_null() { None } else { Some(value) }
}

/// Whether the API server would store the same if the field were left out.
fn is_default(parent: YamlNode, key: &str, value: YamlNode) -> bool {
    if key == "imagePullPolicy" {
        return value.text() == default_pull_policy(parent.str("image"));
    }
    if key == "restartPolicy" {
        // On an init container, `Always` is no default: it makes a sidecar.
        return value.text() == "Always" && parent.has("containers");
    }

    match key {
        // These are compared as one, with the whole pod.
        "serviceAccount" | "serviceAccountName" if parent.has("containers") => return true,
        "hostPort" if value.text() == parent.str("containerPort") && is_on_host_network(parent) => {
            return true;
        }
        "path" if parent.has("port") => return matches!(value.text(), "" | "/"),
        // An empty name asks for no class, and no name asks for the default one.
        "storageClassName" => return value.is_null(),
        _ => {}
    }

    if value.is_mapping() {
        let is_filled_in = key == "securityContext" && parent.has("containers");
        (is_filled_in || !schema::keeps_empty_mapping(key))
            && value
                .entries()
                .all(|(inner, child)| is_default(value, inner.text(), child))
    } else if value.is_list() {
        !value.has_items()
    } else {
        value.is_null() || value.text().is_empty() || defaults::is_default(key, value.text())
    }
}

/// Whether applying a manifest takes a field away from a dumped value.
///
/// `applied` is that value as the last `kubectl apply` wrote it, and so has the fields that the
/// applier owns. Without it, the applier is taken to own all but the defaults and the metadata,
/// which other tools add to.
pub fn drops_a_field(live: YamlNode, written: Option<YamlNode>, applied: Option<&Value>) -> bool {
    if live.is_list() {
        let owned = applied.map_or(live.items().count(), |list| {
            list.as_array().map_or(0, Vec::len)
        });
        let mut pairs = live.items().zip(written.items()).enumerate();
        return written.items().count() < owned
            || pairs.any(|(index, (item, twin))| {
                drops_a_field(item, Some(twin), applied.map(|list| &list[index]))
            });
    }

    live.entries().any(|(key, value)| {
        let key = key.text();
        let applied = applied.map(|mapping| &mapping[key]);
        let is_owned = applied.map_or(key != "metadata", |value| !value.is_null());
        let is_omitted = value.text().contains(OMITTED);

        match written.get(key) {
            _ if !is_owned => false,
            Some(twin) => drops_a_field(value, Some(twin), applied),
            None if ACCOUNT_FIELDS.contains(&key) => {
                written.is_some_and(|pod| service_account(pod) != service_account(live))
            }
            None => !is_omitted && !is_default(live, key, value),
        }
    })
}

pub fn default_pull_policy(image: &str) -> &'static str {
    let name = image.rsplit('/').next().unwrap_or_default();
    if name.ends_with(":latest") || !name.contains(':') {
        "Always"
    } else {
        "IfNotPresent"
    }
}

/// A change to a field that the API server lets no update change.
#[derive(Debug, Clone, Copy)]
pub struct ImmutableChange<'a> {
    pub field: &'static str,
    /// Its place in the new revision.
    pub at: YamlNode<'a>,
}

pub fn immutable_change<'a>(before: &Meta, after: &Meta<'a>) -> Option<ImmutableChange<'a>> {
    const DATA: &[&str] = &["data", "binaryData", "stringData", "immutable"];

    // A name that differs at each deploy makes a new object each time.
    if after.name.contains(VARYING) {
        return None;
    }

    let (fields, old, new) = match after.facts()?.immutable? {
        Immutable::SpecUnlessSuspended(_) if before.spec().is_true("suspend") => return None,
        Immutable::Spec(fields) | Immutable::SpecUnlessSuspended(fields) => {
            (fields, before.spec(), after.spec())
        }
        Immutable::SpecIfWritten(fields) => (fields, before.spec(), after.spec()),
        Immutable::Top(fields) => (fields, Some(before.yaml), Some(after.yaml)),
        Immutable::DataIfMarked if secret_type(before) != secret_type(after) => {
            (&["type"][..], Some(before.yaml), Some(after.yaml))
        }
        Immutable::DataIfMarked
            if after.kind == "Secret"
                && secret_data(before) == secret_data(after)
                && after.yaml.is_true("immutable") =>
        {
            return None;
        }
        Immutable::DataIfMarked if before.yaml.is_true("immutable") => {
            (DATA, Some(before.yaml), Some(after.yaml))
        }
        Immutable::DataIfMarked => return None,
    };
    let needs_both = matches!(after.facts()?.immutable?, Immutable::SpecIfWritten(_));
    let is_written = |value: Option<YamlNode>| {
        value.is_some_and(|value| {
            !value.is_placeholder() && (value.has_items() || !value.text().is_empty())
        })
    };
    let mut comparable = fields.iter().filter(|field| {
        !needs_both
            || (is_written(old.get(field)) && is_written(new.get(field)))
            || (**field == "clusterIP" && becomes_headless(old, new))
            || (**field == "loadBalancerClass"
                && [old, new]
                    .iter()
                    .all(|side| side.str("type") == "LoadBalancer"))
    });
    let field = *comparable.find(|field| {
        differs(before, after, field, old.get(field), new.get(field))
            && !applying::keeps_running_value(after, field)
            && ![old, new]
                .iter()
                .any(|side| side.get(field).is_some_and(YamlNode::is_placeholder))
    })?;

    if is_recreated(after) {
        return None;
    }

    Some(ImmutableChange {
        field,
        at: new.get(field).unwrap_or(after.at()),
    })
}

/// Whether a field is certain to have another value in the new revision.
fn differs(
    before: &Meta,
    after: &Meta,
    field: &str,
    old: Option<YamlNode>,
    new: Option<YamlNode>,
) -> bool {
    if !before.is_live {
        // The retired versions had other defaults.
        return before.is_linted
            && !before.api_version().ends_with("v1beta1")
            && !same_value(field, old, new);
    }

    // A dump holds what controllers and webhooks added, so only what a manifest gives can differ.
    match new {
        _ if !after.rolls() => false,
        _ if field == "selector" => !same_value(field, old, new),
        _ if old.items().count() != new.items().count() => true,
        Some(new) => {
            !same_value(field, old, Some(new))
                && !live::has_all_of(old, new, Record::of(before.yaml))
        }
        None => false,
    }
}

/// A bound claim never shrinks, and grows only if `class`, which is its StorageClass, allows that.
pub fn refused_resize<'a>(
    before: &Meta,
    after: &Meta<'a>,
    class: Option<&Meta>,
) -> Option<ImmutableChange<'a>> {
    let old = before
        .spec()
        .get("resources")
        .get("requests")
        .get("storage")?;
    let at = after
        .spec()
        .get("resources")
        .get("requests")
        .get("storage")?;
    let [old, new]: [Quantity; 2] = [old.text().parse().ok()?, at.text().parse().ok()?];

    let cannot_grow = class.is_some_and(|class| !class.yaml.is_true("allowVolumeExpansion"));
    let is_refused = new < old || (new > old && cannot_grow);
    if !is_refused || is_recreated(after) || applying::keeps_running_value(after, "resources") {
        return None;
    }
    Some(ImmutableChange {
        field: "its size",
        at,
    })
}

/// A Service that names no address was given one, which is never `None`.
fn becomes_headless(old: Option<YamlNode>, new: Option<YamlNode>) -> bool {
    new.str("clusterIP") == "None"
        && old.str("clusterIP").is_empty()
        && old.str("type") != "ExternalName"
}

fn secret_type<'a>(meta: &Meta<'a>) -> &'a str {
    meta.yaml.non_empty("type").map_or("Opaque", YamlNode::text)
}

/// The API server lays `stringData` over `data` before it compares them.
fn secret_data<'a>(secret: &Meta<'a>) -> BTreeMap<&'a str, String> {
    let encoded = secret
        .yaml
        .get("data")
        .entries()
        .map(|(key, value)| (key.text(), value.text().to_owned()));
    let plain = secret
        .yaml
        .get("stringData")
        .entries()
        .map(|(key, value)| (key.text(), BASE64_STANDARD.encode(value.text())));
    encoded.chain(plain).collect()
}

/// Whether the deploy tool deletes the object and makes it again, or it is gone by itself by then.
fn is_recreated(meta: &Meta) -> bool {
    applying::gets_round_a_refused_update(meta)
        || Hook::of(meta).is_some()
        || meta.spec().has("ttlSecondsAfterFinished")
        || !meta.metadata().has("name")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::document;

    #[test]
    fn values_are_the_same_if_the_api_server_would_store_the_same() {
        for (one, other, expected) in [
            ("{a: 1, b: 2}", "{b: 2, a: 1}", true),
            ("{a: 1}", "{a: '1'}", false),
            ("{a: [1, 2]}", "{a: [2, 1]}", false),
            (
                "{dnsPolicy: ClusterFirst, containers: [], securityContext: {}}",
                "{}",
                true,
            ),
            ("{affinity: {}}", "{}", false),
            ("{emptyDir: {}}", "{}", false),
            ("{requests: {cpu: 0.5}}", "{requests: {cpu: 500m}}", true),
            ("{labels: {protocol: TCP}}", "{labels: {}}", false),
            (
                "{image: 'a:1', imagePullPolicy: IfNotPresent}",
                "{image: 'a:1'}",
                true,
            ),
            (
                "{image: a, imagePullPolicy: IfNotPresent}",
                "{image: a}",
                false,
            ),
            (
                "{name: proxy, restartPolicy: Always}",
                "{name: proxy}",
                false,
            ),
        ] {
            let documents = [one, other].map(document);
            let [first, second] = documents.each_ref().map(|document| Some(document.root()));

            assert_eq!(same_value("spec", first, second), expected, "{one}");
            assert_eq!(same_value("spec", second, first), expected, "{one}");
        }
    }
}
