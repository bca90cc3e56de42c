//! The objects for which a controller makes a Secret.

use crate::guesses::{contains_any, has_placeholder};
use crate::yaml::{Lookup, YamlNode};

/// An annotation with one of these in its name has a controller copy a Secret to other namespaces.
const MIRRORS: &[&str] = &[
    "reflector.",
    "replicator.",
    "kubed.appscode.com",
    "secretgen.carvel.dev",
];

pub struct MadeSecret<'a> {
    pub name: YamlNode<'a>,
    /// It is `None` if the Secret may have others.
    pub keys: Option<Vec<&'a str>>,
}

/// The kinds that `secrets_made_for` knows.
pub const MAKERS: [&str; 8] = [
    "SealedSecret",
    "ExternalSecret",
    "Certificate",
    "Ingress",
    "SecretProviderClass",
    "OnePasswordItem",
    "VaultStaticSecret",
    "VaultDynamicSecret",
];

/// Each Secret is made in the namespace of the object.
pub fn secrets_made_for<'a>(kind: &str, object: YamlNode<'a>) -> Vec<MadeSecret<'a>> {
    if !MAKERS.contains(&kind) {
        return Vec::new();
    }

    let spec = object.get("spec");
    let own_name = object.get("metadata").get("name");
    let named = |name: Option<YamlNode<'a>>, keys: Option<Vec<&'a str>>| {
        let keys =
            keys.filter(|keys| !keys.is_empty() && !keys.iter().copied().any(has_placeholder));
        Vec::from_iter(name.map(|name| MadeSecret { name, keys }))
    };
    let each_in = |list| {
        let items = spec.get(list).items();
        items
            .flat_map(|item| named(item.get("secretName"), None))
            .collect()
    };

    match kind {
        "SealedSecret" => {
            let of_template = spec.get("template").get("metadata").get("name");
            let mut made = named(own_name, sealed_keys(object));
            made.extend(named(
                of_template.filter(|name| name.text() != object.get("metadata").str("name")),
                None,
            ));
            made
        }
        "ExternalSecret" => named(
            spec.get("target").get("name").or(own_name),
            external_keys(spec),
        ),
        "Certificate" => {
            let has_more = spec.has("keystores") || spec.has("additionalOutputFormats");
            let keys = vec!["tls.crt", "tls.key", "ca.crt"];
            named(
                spec.get("secretName"),
                if has_more { None } else { Some(keys) },
            )
        }
        "Ingress" if has_annotation(object, &["cert-manager.io/"]) => each_in("tls"),
        "SecretProviderClass" => each_in("secretObjects"),
        "OnePasswordItem" => named(own_name, None),
        "VaultStaticSecret" | "VaultDynamicSecret" => {
            named(spec.get("destination").get("name"), None)
        }
        _ => Vec::new(),
    }
}

/// The names of a SealedSecret's keys are in the clear. It may also be laid over a Secret that is there.
fn sealed_keys(object: YamlNode<'_>) -> Option<Vec<&str>> {
    let spec = object.get("spec");
    if has_annotation(object, &["sealedsecrets.bitnami.com/patch"])
        || !spec.get("encryptedData")?.is_mapping()
    {
        return None;
    }
    let of_template = spec.get("template").get("data").keys();
    Some(
        spec.get("encryptedData")
            .keys()
            .chain(of_template)
            .collect(),
    )
}

/// A template with data replaces the fetched keys, unless its `mergePolicy` is `Merge`:
/// <https://external-secrets.io/latest/guides/templating/>.
fn external_keys(spec: Option<YamlNode<'_>>) -> Option<Vec<&str>> {
    let target = spec.get("target");
    let template = target.get("template");
    if template.has("templateFrom")
        || !matches!(target.str("creationPolicy"), "" | "Owner" | "Orphan")
    {
        return None;
    }

    let mut keys = Vec::from_iter(template.get("data").keys());
    if keys.is_empty() || template.str("mergePolicy") == "Merge" {
        if spec.has("dataFrom") {
            return None;
        }
        keys.extend(spec.get("data").items().map(|entry| entry.str("secretKey")));
    }
    Some(keys)
}

fn has_annotation(object: YamlNode, parts: &[&str]) -> bool {
    let annotated = |value: YamlNode| {
        value
            .get("annotations")
            .keys()
            .any(|key| contains_any(key, parts))
    };
    object.find(&annotated).is_some()
}

/// Whether an object, or the Secret that is made for it, is copied to other namespaces.
pub fn is_mirrored(object: YamlNode) -> bool {
    has_annotation(object, MIRRORS)
}
