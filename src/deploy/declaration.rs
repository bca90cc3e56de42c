//! An object that tells a tool to deploy something.

use std::path::PathBuf;

use super::catalog::Catalog;
use crate::applier::ApplierName;
use crate::config::{ClusterOptions, TargetSettings};
use crate::render::RenderContext;
use crate::yaml::{Excerpt, Lookup, YamlNode};

#[derive(Clone)]
pub struct Declaration {
    pub object: Excerpt,
    /// It is empty if the object names none.
    pub namespace: String,
    /// The file that it is written in, which is not its source's path if it was rendered.
    pub home: PathBuf,
}

impl Declaration {
    pub fn kind(&self) -> &str {
        self.object.value().str("kind")
    }

    pub fn name(&self) -> &str {
        self.object.value().get("metadata").str("name")
    }

    pub fn spec(&self) -> Option<YamlNode<'_>> {
        self.object.value().get("spec")
    }

    pub fn applier_name(&self) -> ApplierName {
        ApplierName::object(self.kind(), &self.namespace, self.name())
    }

    /// The namespace that a reference in it leads to.
    pub(super) fn namespace_in<'d>(&'d self, reference: Option<YamlNode<'d>>) -> &'d str {
        reference
            .non_empty("namespace")
            .map_or(&self.namespace, YamlNode::text)
    }
}

#[derive(Clone, Copy)]
pub struct DeployContext<'c> {
    pub render: RenderContext<'c>,
    pub catalog: &'c Catalog<'c>,
    /// The clusters that `rolllint.yaml` describes.
    pub clusters: &'c [ClusterOptions],
    /// The settings of a cluster by its name, or of the one in which the declaration is.
    pub settings_of: &'c (dyn Fn(Option<&str>) -> TargetSettings + Sync),
}
