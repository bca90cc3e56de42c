//! PersistentVolumeClaims, and the templates that StatefulSets make them from.

use super::header::Meta;
use super::labels::Selector;
use super::live;
use super::reader::{Reader, Spanned};
use crate::guesses::SHARED_VOLUME_DRIVERS;
use crate::quantity::Quantity;
use crate::yaml::{Lookup, YamlNode};

/// Volumes of these types are mounted without being attached to one node.
const UNATTACHED_SOURCES: &[&str] = &[
    "nfs",
    "cephfs",
    "glusterfs",
    "azureFile",
    "hostPath",
    "local",
];

#[derive(Debug, Clone, Copy)]
pub struct ClaimTemplate<'a> {
    pub name: &'a str,
    /// It is `None` for a claim that takes the default class.
    pub class: Option<&'a str>,
    pub attributes_class: Option<&'a str>,
    pub storage: Spanned<'a, Quantity>,
}

impl<'a> ClaimTemplate<'a> {
    pub(super) fn read(claim: YamlNode<'a>, reader: &mut Reader<'a>) -> Option<Self> {
        let spec = claim.get("spec");
        let at = spec.get("resources").get("requests").get("storage")?;
        let storage = Spanned {
            value: reader.quantity(at)?,
            at,
        };

        let legacy_class = claim
            .get("metadata")
            .get("annotations")
            .get("volume.beta.kubernetes.io/storage-class");
        let class = legacy_class
            .or(spec.get("storageClassName"))
            .map(YamlNode::text);
        Some(Self {
            name: claim.get("metadata").str("name"),
            class,
            attributes_class: spec
                .non_empty("volumeAttributesClassName")
                .map(YamlNode::text),
            storage,
        })
    }

    /// What one such claim uses of a quota resource.
    pub fn quota_usage(&self, resource: &str) -> Quantity {
        let resource = match resource.split_once(".storageclass.storage.k8s.io/") {
            Some((class, resource)) if self.class == Some(class) => resource,
            Some(_) => return Quantity::ZERO,
            None => resource,
        };

        let storage = self.storage.value;
        match resource {
            "persistentvolumeclaims" | "count/persistentvolumeclaims" => Quantity::ONE,
            "requests.storage" => storage.with_millis(storage.units() * 1000),
            _ => Quantity::ZERO,
        }
    }
}

/// A disk that a pod names itself, and that two pods on one node can share only to read.
#[derive(Debug, Clone, Copy)]
pub struct InlineDisk<'a> {
    pub id: YamlNode<'a>,
    pub is_shareable: bool,
}

impl<'a> InlineDisk<'a> {
    pub(super) fn read(volume: YamlNode<'a>) -> Option<Self> {
        let sources = [
            ("iscsi", "iqn"),
            ("gcePersistentDisk", "pdName"),
            ("awsElasticBlockStore", "volumeID"),
        ];
        sources.into_iter().find_map(|(source, key)| {
            Some(Self {
                id: volume
                    .get(source)
                    .get(key)
                    .filter(|id| !id.is_placeholder())?,
                is_shareable: source != "awsElasticBlockStore"
                    && volume.get(source).is_true("readOnly"),
            })
        })
    }

    pub fn clashes_with(&self, other: &InlineDisk) -> bool {
        self.id.text() == other.id.text() && !(self.is_shareable && other.is_shareable)
    }
}

pub(super) fn has_only_access_mode(claim: &Meta, mode: &str) -> bool {
    let modes = claim.spec().get("accessModes");
    modes.has_items() && modes.items().all(|written| written.text() == mode)
}

/// Whether a claim would get this PersistentVolume.
pub(super) fn binds_to(claim: &Meta, volume: &Meta) -> bool {
    if let Some(name) = claim.spec().get("volumeName") {
        return name.text() == volume.name;
    }
    if let Some(reference) = volume.spec().get("claimRef") {
        return reference.str("name") == claim.name;
    }

    let class = claim.spec().get("storageClassName");
    let selector = claim.spec().get("selector").map(Selector::read);
    class.is_some_and(|class| class.text() == volume.spec().str("storageClassName"))
        && selector.is_none_or(|selector| selector.matches(&volume.labels()))
}

/// Whether a claim would get a volume of this StorageClass.
pub(super) fn is_of_class(claim: &Meta, class: &Meta) -> bool {
    match claim.spec().get("storageClassName") {
        Some(name) => name.text() == class.name,
        None => {
            class
                .annotations()
                .str("storageclass.kubernetes.io/is-default-class")
                == "true"
        }
    }
}

/// Whether each volume of a StorageClass can be used in only one zone. Regional and zone-redundant
/// disks are a parameter of the same drivers, and a snapshot does not keep parameters.
pub fn makes_zonal_volumes(class: &Meta) -> bool {
    let parameters = class.yaml.get("parameters");
    let mut values = parameters
        .entries()
        .map(|(_, value)| value.text().to_lowercase());
    let has_parameters = !live::is_from_a_snapshot(class.yaml);

    match class.yaml.str("provisioner") {
        "ebs.csi.aws.com" | "ebs.csi.eks.amazonaws.com" | "kubernetes.io/aws-ebs" => true,
        "pd.csi.storage.gke.io" | "kubernetes.io/gce-pd" => {
            has_parameters
                && !values
                    .any(|value| value == "regional-pd" || value.ends_with("high-availability"))
        }
        "disk.csi.azure.com" | "kubernetes.io/azure-disk" => {
            values.any(|value| value.ends_with("_lrs"))
        }
        _ => false,
    }
}

/// Whether a node has to attach a PersistentVolume for itself alone.
pub(super) fn needs_attaching(volume: &Meta) -> bool {
    let spec = volume.spec();
    let driver = spec.get("csi").str("driver");

    let is_unattached = UNATTACHED_SOURCES.iter().any(|source| spec.has(source));
    let is_shared = SHARED_VOLUME_DRIVERS
        .iter()
        .any(|start| driver.starts_with(start));
    !is_unattached && !is_shared
}

/// Such a StorageClass has only the PersistentVolumes that someone made for it.
pub fn has_no_provisioner(class: &Meta) -> bool {
    class.yaml.str("provisioner") == "kubernetes.io/no-provisioner"
}

impl ClaimTemplate<'_> {
    /// Whether a PersistentVolume is free and large enough, or is held by this StatefulSet already.
    pub fn could_get(&self, volume: &Meta, stateful_set: &str) -> bool {
        let spec = volume.spec();
        if let Some(holder) = spec.get("claimRef") {
            return holder
                .str("name")
                .starts_with(&format!("{}-{stateful_set}-", self.name));
        }

        let size = spec.get("capacity").str("storage").parse::<Quantity>();
        size.ok().is_none_or(|size| size >= self.storage.value)
    }
}
