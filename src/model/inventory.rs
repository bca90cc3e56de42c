//! The objects of one revision of a target, with their namespaces settled and each object there
//! once.

use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::header::{Header, Manifest, Meta};
use super::hooks;
use super::live;
use super::object::{Body, Object};
use super::owners::{ObjectKey, Owners, Standing};
use super::placing::{self, KnownHomes};
use super::reader::Reader;
use super::resources::Amounts;
use super::versions;
use crate::guesses::is_unfilled_namespace;
use crate::model::applying;
use crate::yaml::{Lookup, YamlNode};

#[derive(Debug, Default)]
pub struct Inventory<'a> {
    pub objects: Vec<Object<'a>>,
    pub duplicates: Vec<Duplicate<'a>>,
}

/// Two linted definitions of one object.
#[derive(Debug)]
pub struct Duplicate<'a> {
    pub earlier: Meta<'a>,
    pub later: Meta<'a>,
}

impl<'a> Inventory<'a> {
    /// An API server finds no fault in a field that its version does not have.
    pub fn validated_by(mut self, version: Option<u32>) -> Self {
        if let Some(version) = version {
            for Object { meta, errors, .. } in &mut self.objects {
                errors.retain(|error| !versions::is_dropped(error.at, meta.yaml, version));
            }
        }
        self
    }

    /// `known` is what the cluster already has, and `namespace` is the user's choice for objects
    /// that name none.
    pub fn read(
        linted: &[Manifest<'a>],
        known: &[Manifest<'a>],
        namespace: Option<&'a str>,
    ) -> Self {
        // What is checked may hold a dump too, which the manifests are applied over.
        let mut linted = deployed_headers(linted);
        linted.sort_by_cached_key(|header| !live::is_live(header.yaml));
        let known = deployed_headers(known);
        let fallback = FallbackNamespace::new(&linted, &known, namespace);

        let read_objects = || -> Vec<Object<'a>> {
            known
                .par_iter()
                .chain(&linted)
                .enumerate()
                .with_min_len(64)
                .map(|(position, header)| {
                    let is_live = live::is_live(header.yaml);
                    let is_made_by_a_controller =
                        is_live && matches!(header.kind, "Pod" | "ReplicaSet");
                    let meta = fallback.settle(header);
                    // The rest of a dump still takes room on the nodes.
                    let is_left_out = is_live
                        && header.is_namespaced()
                        && namespace.is_some_and(|wanted| wanted != meta.namespace);

                    Object::read(Meta {
                        is_linted: position >= known.len()
                            && !is_made_by_a_controller
                            && !is_left_out,
                        is_live,
                        ..meta
                    })
                })
                .collect()
        };
        let (objects, definitions) = rayon::join(read_objects, || {
            Definitions::new(&known, &linted, &fallback)
        });

        Self::without_repeats(objects, &definitions)
    }

    /// Whether a manifest replaces a dumped workload, so that the dump shows what is running.
    pub fn replaces_live_workloads(&self) -> bool {
        self.objects
            .iter()
            .any(|object| object.meta.rolls() && object.replaces.is_some_and(live::is_live))
    }

    /// Has the workloads that are in the cluster already judged in each namespace whose policies
    /// the manifests change.
    pub fn reach_governed_workloads(&mut self) {
        let is_changed_policy = |object: &&Object<'a>| {
            let meta = &object.meta;
            let part = |object: YamlNode<'a>| match meta.kind {
                "Namespace" => object
                    .get("metadata")
                    .get("labels")
                    .get("pod-security.kubernetes.io/enforce"),
                _ => object.get("spec"),
            };
            let is_policy = matches!(meta.kind, "ResourceQuota" | "LimitRange" | "Namespace")
                && meta.is_linted
                && !meta.is_live;
            is_policy
                && part(meta.yaml).is_some_and(|own| {
                    !live::has_all_of(object.replaces.and_then(part), own, live::Record::Whole)
                })
        };
        let governed: FxHashSet<_> = self
            .objects
            .iter()
            .filter(is_changed_policy)
            .map(|policy| match policy.meta.kind {
                "Namespace" => policy.meta.name,
                _ => policy.meta.namespace,
            })
            .collect();

        for meta in self.objects.iter_mut().map(|object| &mut object.meta) {
            if !meta.is_linted && meta.rolls() && governed.contains(meta.namespace) {
                (meta.is_linted, meta.is_reached) = (true, true);
            }
        }
    }

    /// Keeps each object's last definition, in the place of its first.
    fn without_repeats(mut objects: Vec<Object<'a>>, definitions: &Definitions<'a>) -> Self {
        let mut is_kept = vec![true; objects.len()];
        let mut duplicates = Vec::new();
        let mut replaced_dumps = Vec::new();

        for &Repeat { first, later } in &definitions.repeats {
            objects.swap(first, later);
            is_kept[later] = false;

            let replaced = objects[later].meta;
            if replaced.is_linted && !replaced.is_live {
                duplicates.push(Duplicate {
                    earlier: replaced,
                    later: objects[first].meta,
                });
            } else {
                replaced_dumps.push((first, replaced));
            }
        }

        // A manifest replaces the spec of a dumped quota, but only the dump knows what is in use.
        for (position, dump) in replaced_dumps {
            objects[position].replaces = Some(dump.yaml);
            if let Body::Quota(quota) = &mut objects[position].body {
                quota.used =
                    Amounts::read(dump.yaml.get("status").get("used"), &mut Reader::default());
            }
        }

        let owners = Owners {
            objects: &objects,
            positions: &definitions.firsts,
        };
        let standings: Vec<_> = objects
            .par_iter()
            .with_min_len(256)
            .map(|object| match object.meta.kind {
                "PersistentVolumeClaim" if !object.meta.is_linted || object.meta.is_live => owners
                    .set_of_claim(&object.meta)
                    .map_or(owners.standing(&object.meta), |set| {
                        Standing::PartOf("StatefulSet", set)
                    }),
                _ => owners.standing(&object.meta),
            })
            .collect();

        for ((object, is_kept), standing) in objects.iter_mut().zip(&mut is_kept).zip(standings) {
            match standing {
                Standing::ItsOwn => {}
                Standing::Dropped => *is_kept = false,
                Standing::PartOf(kind, name) => object.owner = Some((kind, name)),
            }
        }

        let mut is_kept = is_kept.into_iter();
        objects.retain(|_| is_kept.next() == Some(true));
        Self {
            objects,
            duplicates,
        }
    }
}

fn deployed_headers<'a>(manifests: &[Manifest<'a>]) -> Vec<Header<'a>> {
    manifests
        .par_iter()
        .with_min_len(256)
        .flat_map_iter(|manifest| manifest.headers())
        .filter(|header| !hooks::is_never_deployed(header) && applying::is_applied_whole(header))
        .collect()
}

/// Where each object is defined, by position among the known objects and then the linted ones.
struct Definitions<'a> {
    firsts: FxHashMap<ObjectKey<'a>, usize>,
    repeats: Vec<Repeat>,
}

struct Repeat {
    first: usize,
    later: usize,
}

impl<'a> Definitions<'a> {
    fn new(known: &[Header<'a>], linted: &[Header<'a>], fallback: &FallbackNamespace<'a>) -> Self {
        let mut firsts =
            FxHashMap::with_capacity_and_hasher(known.len() + linted.len(), FxBuildHasher);
        let mut repeats = Vec::new();

        for (position, header) in known.iter().chain(linted).enumerate() {
            let Meta {
                group,
                kind,
                namespace,
                name,
                ..
            } = fallback.settle(header);
            let key = ObjectKey {
                group,
                kind,
                namespace,
                name,
            };

            let first = *firsts.entry(key).or_insert(position);
            if first != position && !header.may_share_its_name() {
                repeats.push(Repeat {
                    first,
                    later: position,
                });
            }
        }
        Self { firsts, repeats }
    }
}

/// The namespace of objects that name none.
struct FallbackNamespace<'a> {
    name: &'a str,
    is_inferred: bool,
    /// The target's one placeholder for a namespace, which is as good as naming none.
    placeholder: Option<&'a str>,
    known_homes: KnownHomes<'a>,
}

impl<'a> FallbackNamespace<'a> {
    fn new(linted: &[Header<'a>], known: &[Header<'a>], given: Option<&'a str>) -> Self {
        let (placeholders, mut names): (Vec<_>, Vec<_>) =
            mentioned_namespaces(linted).partition(|name| is_unfilled_namespace(name));
        if let [name] = names[..]
            && given.is_none()
            && placing::is_only_an_add_ons(name, linted)
        {
            names.clear();
        }
        if names.is_empty() {
            names = mentioned_namespaces(known)
                .filter(|name| !is_unfilled_namespace(name))
                .collect();
        }

        let placeholder = only(&placeholders);
        Self {
            name: given.or(only(&names)).or(placeholder).unwrap_or("default"),
            // With no namespace written anywhere, all objects share one, whatever its name.
            is_inferred: given.is_none() && !names.is_empty(),
            known_homes: if given.is_none() && names.len() > 1 {
                KnownHomes::new(linted)
            } else {
                KnownHomes::default()
            },
            placeholder,
        }
    }

    fn settle(&self, header: &Header<'a>) -> Meta<'a> {
        let mut meta = Meta {
            yaml: header.yaml,
            group: header.group(),
            kind: header.kind,
            name: header.name,
            namespace: "",
            is_namespace_inferred: false,
            is_linted: true,
            is_live: false,
            is_reached: false,
            applier: header.applier,
            doubt: header.doubt.or_else(|| applying::doubt_on(header)),
        };
        if !header.is_namespaced() {
            return meta;
        }

        match header.namespace {
            Some(written) if Some(written) != self.placeholder => meta.namespace = written,
            _ => {
                meta.namespace = self.known_homes.of(header).unwrap_or(self.name);
                meta.is_namespace_inferred = self.is_inferred;
            }
        }
        meta
    }
}

fn mentioned_namespaces<'a>(headers: &[Header<'a>]) -> impl Iterator<Item = &'a str> {
    let names: FxHashSet<_> = headers
        .iter()
        .filter_map(Header::mentioned_namespace)
        .collect();
    names.into_iter()
}

fn only<'a>(names: &[&'a str]) -> Option<&'a str> {
    match names {
        [name] => Some(name),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{documents, object};

    fn names(linted: &str, known: &str, given: Option<&str>) -> Vec<String> {
        let [linted, known] = [linted, known].map(documents);
        let inventory = Inventory::read(
            &Vec::from_iter(linted.iter().map(Manifest::plain)),
            &Vec::from_iter(known.iter().map(Manifest::plain)),
            given,
        );
        inventory
            .objects
            .iter()
            .filter(|object| object.owner.is_none())
            .map(|object| object.meta.to_string())
            .collect()
    }

    #[test]
    fn an_object_with_no_namespace_joins_the_only_one_in_use() {
        let placed = |namespace| object("v1", "Secret", &format!("b, namespace: {namespace}"), "");

        for (others, given, expected) in [
            (String::new(), None, "Secret default/a"),
            (placed("shop"), None, "Secret shop/a"),
            (placed("shop"), Some("given"), "Secret given/a"),
            (placed("shop") + &placed("bank"), None, "Secret default/a"),
            (placed("NAMESPACE"), None, "Secret NAMESPACE/a"),
            (placed("NAMESPACE") + &placed("shop"), None, "Secret shop/a"),
        ] {
            let manifests = object("v1", "Secret", "a", "") + &others;
            assert_eq!(names(&manifests, "", given)[0], expected, "{others}");
        }
    }

    #[test]
    fn a_dumped_pod_stands_alone_unless_its_owner_is_counted() {
        let owners =
            object("apps/v1", "Deployment", "web", "") + &object("batch/v1", "Job", "once", "");

        for (owner, is_kept) in [
            (
                "apiVersion: apps/v1, kind: ReplicaSet, name: web-5d4f",
                false,
            ),
            (
                "apiVersion: apps/v1, kind: ReplicaSet, name: api-5d4f",
                true,
            ),
            ("apiVersion: batch/v1, kind: Job, name: once", true),
        ] {
            let pod = object(
                "v1",
                "Pod",
                &format!("p, ownerReferences: [{{{owner}}}]"),
                "",
            );
            assert_eq!(names(&owners, &pod, None).len() == 3, is_kept, "{owner}");
        }
    }
}
