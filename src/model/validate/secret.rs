//! The keys that a Secret's type demands, as `ValidateSecret` checks them.

use crate::guesses::has_placeholder;
use crate::model::header::Meta;
use crate::model::reader::Reader;
use crate::yaml::{Lookup, YamlNode};

/// Each row has a type, and keys of which it needs one.
const DEMANDED_KEYS: &[(&str, &[&str])] = &[
    ("kubernetes.io/basic-auth", &["username", "password"]),
    ("kubernetes.io/dockercfg", &[".dockercfg"]),
    ("kubernetes.io/dockerconfigjson", &[".dockerconfigjson"]),
    ("kubernetes.io/ssh-auth", &["ssh-privatekey"]),
    ("kubernetes.io/tls", &["tls.crt"]),
    ("kubernetes.io/tls", &["tls.key"]),
];

pub fn keys<'a>(meta: &Meta<'a>, reader: &mut Reader<'a>) {
    let Some(at) = meta.yaml.get("type") else {
        return;
    };
    let data = [meta.yaml.get("data"), meta.yaml.get("stringData")];
    let written = || data.iter().flat_map(|data| data.keys());
    if data.iter().flatten().copied().any(YamlNode::is_scalar) || written().any(has_placeholder) {
        return;
    }

    let mut rows = DEMANDED_KEYS.iter().filter(|(name, _)| *name == at.text());
    if let Some((_, keys)) = rows.find(|(_, keys)| !written().any(|key| keys.contains(&key))) {
        let key = keys.join(" or ");
        reader.refuse(
            at,
            format!("a Secret of this type must have the key {key}"),
            format!("add {key}, or make the type Opaque"),
        );
    }
}
