//! Finds the namespace of objects that name none, where other objects give it away.
//!
//! Several releases that are rendered into one stream may each leave the namespace off some of
//! their objects. To put those in `default` would part a workload from its own autoscaler.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::header::Header;
use super::kinds;
use crate::guesses;
use crate::yaml::{Lookup, YamlNode};

/// Helm's convention gives every object of a release this label.
const RELEASE_LABEL: &str = "app.kubernetes.io/instance";

/// What ties objects to each other.
#[derive(PartialEq, Eq, Hash)]
enum Family<'a> {
    Release(&'a str),
    /// A workload, its autoscaler, and whatever has the workload's name.
    Workload(&'a str),
}

/// For each family, the namespace that its members name, or `None` if they name several.
#[derive(Default)]
pub(super) struct KnownHomes<'a>(FxHashMap<Family<'a>, Option<&'a str>>);

impl<'a> KnownHomes<'a> {
    pub fn new(headers: &[Header<'a>]) -> Self {
        let mut homes = Self::default();
        if headers
            .iter()
            .all(|header| header.namespace.is_some() || !kinds::is_namespaced(header.kind))
        {
            return homes;
        }

        for header in headers {
            let Some(namespace) = header.namespace else {
                continue;
            };

            // That some other object has a workload's name proves nothing.
            let scaled = scale_target(header).or(header.workload_kind().map(|_| header.name));
            for family in [
                release(header).map(Family::Release),
                scaled.map(Family::Workload),
            ]
            .into_iter()
            .flatten()
            {
                homes
                    .0
                    .entry(family)
                    .or_insert(Some(namespace))
                    .take_if(|known| *known != namespace);
            }
        }

        // Two workloads with one name are not one family, since one may be a copy for another
        // namespace.
        let placed: FxHashSet<_> = headers
            .iter()
            .filter(|header| header.namespace.is_some() && header.workload_kind().is_some())
            .map(|header| header.name)
            .collect();
        for unplaced in headers.iter().filter(|header| {
            header.namespace.is_none()
                && header.workload_kind().is_some()
                && placed.contains(header.name)
        }) {
            homes.0.remove(&Family::Workload(unplaced.name));
            if let Some(name) = release(unplaced) {
                homes.0.remove(&Family::Release(name));
            }
        }
        homes
    }

    pub fn of(&self, header: &Header<'a>) -> Option<&'a str> {
        if self.0.is_empty() {
            return None;
        }

        let families = [
            Some(Family::Workload(
                scale_target(header).unwrap_or(header.name),
            )),
            release(header).map(Family::Release),
        ];
        families
            .into_iter()
            .flatten()
            .find_map(|family| *self.0.get(&family)?)
    }
}

/// Whether a namespace is named only in the folders of some other application than those whose
/// workloads name none, or by objects that are handed to a tool there. A log shipper in `extras/` or
/// a backup's Schedule in `velero`, say, tells nothing of where `k8s/` goes.
pub(super) fn is_only_an_add_ons(namespace: &str, headers: &[Header]) -> bool {
    fn folders_above<'a>(header: &Header<'a>) -> impl Iterator<Item = &'a Path> {
        header.yaml.source().path.ancestors().skip(1)
    }

    let workloads = headers
        .iter()
        .filter(|header| header.workload_kind().is_some());
    let folders_with = |wanted: Option<&str>| -> FxHashSet<&Path> {
        let own = workloads
            .clone()
            .filter(|header| header.namespace == wanted);
        own.flat_map(folders_above).collect()
    };
    let of_unplaced = folders_with(None);
    if of_unplaced.is_empty() {
        return false;
    }
    let of_placed = folders_with(Some(namespace));

    let naming = headers
        .iter()
        .filter(|header| header.mentioned_namespace() == Some(namespace))
        .filter(|header| !guesses::is_kept_with_its_tool(header.group(), header.kind));
    naming
        .filter_map(|header| folders_above(header).next())
        .all(|folder| of_placed.contains(folder) && !of_unplaced.contains(folder))
}

fn release<'a>(header: &Header<'a>) -> Option<&'a str> {
    header
        .yaml
        .get("metadata")
        .get("labels")
        .non_empty(RELEASE_LABEL)
        .map(YamlNode::text)
}

fn scale_target<'a>(header: &Header<'a>) -> Option<&'a str> {
    header
        .yaml
        .get("spec")
        .get("scaleTargetRef")
        .non_empty("name")
        .map(YamlNode::text)
}
