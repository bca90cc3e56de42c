//! What every source of rendered manifests can do.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::context::RenderContext;
use super::provenance::Provenance;
use crate::config::{TargetOptions, TargetSettings};
use crate::doubt::Doubt;
use crate::files::Files;
use crate::gap::Gap;
use crate::problem::{Problem, Remark};
use crate::sync_fault::VariableFault;
use crate::yaml::Source;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RendererKind {
    Chart,
    Overlay,
    Plan,
    Terraform,
    Template,
    ApplicationSet,
    ResourceSet,
}

/// One chart, overlay or plan, with all that it is to be rendered with. Making one runs nothing.
pub trait Renderer: Send + Sync {
    fn kind(&self) -> RendererKind;

    /// Its folder or file.
    fn path(&self) -> &Path;

    fn render(&self, context: RenderContext) -> Result<Rendering, Problem>;

    /// The files that it would read. A folder among them stands for all that may come to be in it.
    fn inputs(&self, context: RenderContext) -> Vec<PathBuf>;

    /// Whether it starts a program, which takes long enough to show progress for.
    fn runs_a_tool(&self) -> bool {
        true
    }

    /// The same source under other settings. It is `None` if no setting bears on it.
    fn with_settings(&self, _settings: &TargetSettings) -> Option<Arc<dyn Renderer>> {
        None
    }

    /// The settings with which a named target would render as it does. It is `None` if there are
    /// none to give, or if they cannot be written as settings.
    fn options(&self, _files: &Files) -> Option<TargetOptions> {
        None
    }

    /// The values files that it comes with, each of which may stand for an environment.
    fn values_files(&self, _files: &Files) -> Vec<PathBuf> {
        Vec::new()
    }
}

#[derive(Clone)]
pub struct Rendering {
    pub manifests: Arc<Source>,
    /// The manifests that are running now, if the tool knows them.
    pub running: Option<Arc<Source>>,
    pub provenance: Arc<dyn Provenance>,
    /// What had to be left out of it.
    pub gaps: Vec<Gap>,
    pub remarks: Vec<Remark>,
    /// It is given if something in it only stands in for what gets deployed.
    pub doubt: Option<Doubt>,
    /// The first `${...}` in it that Flux's substitution stops at.
    pub variable_fault: Option<VariableFault>,
}

impl Rendering {
    pub fn new(manifests: Arc<Source>, provenance: impl Provenance + 'static) -> Self {
        Self {
            manifests,
            running: None,
            provenance: Arc::new(provenance),
            gaps: Vec::new(),
            remarks: Vec::new(),
            doubt: None,
            variable_fault: None,
        }
    }
}
