//! The objects that declarations refer to: sources, ConfigMaps and Secrets.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::model::Header;
use crate::yaml::{Excerpt, Lookup, Origin, Source};

struct Entry {
    namespace: Option<String>,
    object: Excerpt,
}

#[derive(Default)]
pub struct Catalog<'c> {
    /// By kind and name.
    entries: BTreeMap<(String, String), Vec<Entry>>,
    /// What is in the repository, but is not known to reach this cluster.
    pub fallback: Option<&'c Catalog<'c>>,
}

impl Catalog<'_> {
    pub fn add<'h>(&mut self, headers: impl Iterator<Item = Header<'h>>) {
        let is_wanted = |header: &Header| {
            matches!(header.kind, "ConfigMap" | "Secret")
                || matches!(
                    header.group(),
                    "source.toolkit.fluxcd.io" | "source.extensions.fluxcd.io"
                )
        };

        for header in headers.filter(is_wanted) {
            let entry = Entry {
                namespace: header.namespace.map(String::from),
                object: Excerpt::of(header.yaml),
            };
            self.entries
                .entry((header.kind.into(), header.name.into()))
                .or_default()
                .push(entry);
        }
    }

    /// An object or a reference that names no namespace may be in any.
    pub(super) fn find_own(&self, kind: &str, namespace: &str, name: &str) -> Option<&Excerpt> {
        let namesakes = self.entries.get(&(kind.into(), name.into()))?;
        let exact = namesakes
            .iter()
            .rfind(|entry| entry.namespace.as_deref() == Some(namespace));

        exact
            .or(namesakes
                .iter()
                .find(|entry| entry.namespace.is_none() || namespace.is_empty()))
            .map(|entry| &entry.object)
    }

    /// Namesakes in the fallback are likely to be for different clusters, so none of them counts.
    pub(super) fn find(&self, kind: &str, namespace: &str, name: &str) -> Option<&Excerpt> {
        self.find_own(kind, namespace, name).or_else(|| {
            let fallback = self.fallback?;
            let is_alone = fallback.entries.get(&(kind.into(), name.into()))?.len() == 1;
            if is_alone {
                fallback.find_own(kind, namespace, name)
            } else {
                None
            }
        })
    }

    pub(super) fn all_of(&self, wanted: &str) -> impl Iterator<Item = &Excerpt> {
        let all = self
            .entries
            .iter()
            .chain(self.fallback.iter().flat_map(|fallback| &fallback.entries));
        all.filter(move |((kind, _), _)| kind == wanted)
            .flat_map(|(_, entries)| entries)
            .map(|entry| &entry.object)
    }
}

/// Each key of a ConfigMap or a Secret, with its text. That is `None` where it is encrypted.
pub(super) fn data_of(object: &Excerpt) -> Vec<(String, Option<Excerpt>)> {
    let root = object.value();
    let mut data = Vec::new();

    for field in ["data", "stringData"] {
        for (key, value) in root.get(field).entries() {
            let text = if root.str("kind") == "Secret" && field == "data" {
                decoded(object, value.text())
            } else {
                Some(Excerpt::of(value))
            };
            data.push((
                key.text().to_owned(),
                text.filter(|text| !text.value().text().contains("ENC[")),
            ));
        }
    }
    data
}

fn decoded(object: &Excerpt, base64: &str) -> Option<Excerpt> {
    let bytes = BASE64_STANDARD
        .decode(base64.replace(char::is_whitespace, ""))
        .ok()?;
    let quoted = serde_json::Value::from(String::from_utf8_lossy(&bytes)).to_string();

    Excerpt::all_in(&Source::new(
        &object.value().source().path,
        quoted,
        Origin::Rendered,
    ))
    .pop()
}
