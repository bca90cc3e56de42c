//! One release of a chart.

use std::path::PathBuf;

use super::capabilities::Capabilities;
use super::values::{SetValue, Values};
use crate::render::terraform::Evaluated;
use crate::yaml::Excerpt;
use std::sync::Arc;

/// It has its own values, so that several releases can share a target.
#[derive(Debug, Clone, Default)]
pub struct Chart {
    /// It is a folder or an archive.
    pub path: PathBuf,
    pub release: Option<String>,
    pub namespace: Option<String>,
    pub values: Vec<Values>,
    pub set: Vec<SetValue>,
    pub capabilities: Capabilities,
    /// Argo CD only ever runs `helm template`, so its charts never see an upgrade.
    pub is_only_templated: bool,
    pub has_secret_values: bool,
    pub skips_schema: bool,
    /// Flux's `valuesFiles` take the place of the chart's own `values.yaml`.
    pub drops_defaults: bool,
    /// Whether it may be installed with more values than these, so that failing for want of one is
    /// no fault.
    pub may_lack_values: bool,
    /// helmfile runs `helm dependency build` before each deploy.
    pub builds_dependencies: bool,
    /// The mappings that templates of the values were filled from.
    pub variables: Vec<Excerpt>,
    /// The values that Terraform worked out, each of which knows where its parts are written.
    pub evaluated: Vec<Arc<Evaluated>>,
    /// The file that deploys it, which is where findings go that have no line in the repository.
    pub declared_in: Option<PathBuf>,
}
