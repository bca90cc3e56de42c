//! Follows dumped objects to their owners, so that nothing counts twice.

use rustc_hash::FxHashMap;

use super::header::Meta;
use super::object::Object;
use super::{kinds, live};
use crate::yaml::{Lookup, YamlNode};

#[derive(PartialEq, Eq, Hash)]
pub(super) struct ObjectKey<'a> {
    pub group: &'a str,
    pub kind: &'a str,
    pub namespace: &'a str,
    pub name: &'a str,
}

/// What becomes of one object.
#[derive(Clone, Copy)]
pub(super) enum Standing<'a> {
    ItsOwn,
    /// It is counted through its owner, or takes no room any more.
    Dropped,
    /// It is a pod or a claim of the workload with this kind and name.
    PartOf(&'a str, &'a str),
}

pub(super) struct Owners<'o, 'a> {
    pub objects: &'o [Object<'a>],
    pub positions: &'o FxHashMap<ObjectKey<'a>, usize>,
}

impl<'o, 'a> Owners<'o, 'a> {
    pub fn standing(&self, meta: &Meta<'a>) -> Standing<'a> {
        if meta.is_linted && !meta.is_live {
            return Standing::ItsOwn;
        }

        match meta.kind {
            "ControllerRevision" if self.owner_of(meta).is_some() => Standing::Dropped,
            "PersistentVolumeClaim"
                if meta
                    .metadata()
                    .get("ownerReferences")
                    .items()
                    .any(|owner| owner.str("kind") == "Pod") =>
            {
                Standing::Dropped
            }
            "Pod" if live::has_finished(meta.yaml) => Standing::Dropped,
            // A Job is taken to run only sometimes, and its pods show whether it does now.
            "Job" if meta.is_live || self.owner_of(meta).is_some() => Standing::Dropped,
            "ReplicaSet" | "ReplicationController" if self.owner_of(meta).is_some() => {
                Standing::Dropped
            }
            "Pod" => match self
                .owner_of(meta)
                .map(|owner| self.owner_of(owner).unwrap_or(owner))
            {
                Some(top) if !matches!(top.kind, "Job" | "CronJob") => {
                    Standing::PartOf(top.kind, top.name)
                }
                _ => Standing::ItsOwn,
            },
            _ => Standing::ItsOwn,
        }
    }

    /// A StatefulSet's claims are named `<template>-<set>-<ordinal>`, and both names may hold
    /// dashes.
    pub fn set_of_claim(&self, claim: &Meta<'a>) -> Option<&'a str> {
        let (stem, ordinal) = claim.name.rsplit_once('-')?;
        ordinal.parse::<u32>().ok()?;

        stem.match_indices('-').find_map(|(dash, _)| {
            let set = self.find("apps", "StatefulSet", &stem[dash + 1..], claim)?;
            let mut templates = set.spec().get("volumeClaimTemplates").items();
            templates
                .any(|template| template.get("metadata").str("name") == &stem[..dash])
                .then_some(set.name)
        })
    }

    fn find(
        &self,
        group: &'a str,
        kind: &'a str,
        name: &'a str,
        beside: &Meta<'a>,
    ) -> Option<&'o Meta<'a>> {
        let key = ObjectKey {
            group,
            kind,
            namespace: beside.namespace,
            name,
        };
        Some(&self.objects[*self.positions.get(&key)?].meta)
    }

    /// The workload that an object's references name, if the target has it.
    fn owner_of(&self, owned: &Meta<'a>) -> Option<&'o Meta<'a>> {
        owned
            .metadata()
            .get("ownerReferences")
            .items()
            .find_map(|reference| self.referred(reference, owned))
    }

    fn referred(&self, reference: YamlNode<'a>, owned: &Meta<'a>) -> Option<&'o Meta<'a>> {
        let kind = reference.str("kind");
        let name = reference.str("name");
        let named = self.find(
            kinds::group_of(reference.str("apiVersion")),
            kind,
            name,
            owned,
        );

        // A ReplicaSet that was not dumped is named `<deployment>-<hash>`.
        named
            .filter(|owner| owner.workload_kind().is_some())
            .or_else(|| {
                if kind != "ReplicaSet" {
                    return None;
                }
                let (parent, _) = name.rsplit_once('-')?;
                self.find("apps", "Deployment", parent, owned).or(self.find(
                    "argoproj.io",
                    "Rollout",
                    parent,
                    owned,
                ))
            })
    }
}
