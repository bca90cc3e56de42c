//! One thing that gives manifests, with why it is there.

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::manifest_file::{ManifestFile, Reached};
use crate::applier::Predecessors;
use crate::applier::{Applier, ApplierName};
use crate::config::TargetSettings;
use crate::deploy::Deployer;
use crate::deploy::UnreadField;
use crate::deploy::terraform::Applied;
use crate::doubt::Doubt;
use crate::files::Files;
use crate::gap::{Gap, GapCause, GapKind};
use crate::ids::serial_id;
use crate::paths::{self, PathSet};
use crate::problem::{Omissions, Problem, ProblemKind};
use crate::render::helm::CHART_FILE;
use crate::render::kustomize::Overlay;
use crate::render::terraform::HELM_RELEASE;
use crate::render::{RenderContext, Renderer, RendererKind};
use crate::sync_fault::{SyncFault, SyncFaultCause, VariableFault};
use crate::yaml::Document;
use crate::yaml::Origin;
use crate::yaml::YamlNode;
use crate::yaml::{Excerpt, Lookup};

serial_id! {
    UnitId
}

/// A cluster's name. It is `None` for the one in which a seed's declarations are.
pub type ClusterName = Option<String>;

pub struct Unit {
    pub id: UnitId,
    /// Its file or folder. For a declaration, and for what that deploys, it is the declaration's
    /// file.
    pub path: PathBuf,
    pub content: Content,
    pub reason: Reason,
    /// The unit that holds it, declares it or lists it.
    pub parent: Option<Arc<Unit>>,
    /// What tells it from other releases of the same chart.
    pub variant: Option<String>,
    /// Its own, if a pipeline gives it some.
    pub settings: Option<Box<TargetSettings>>,
    /// It is given if a found unit may be deployed in another way than it is rendered.
    pub doubt: Option<Doubt>,
    rendered: OnceLock<Rendered>,
}

#[derive(Clone)]
pub enum Content {
    /// A plain file, which was read when it was found.
    File(Arc<ManifestFile>),
    /// Files that a deploying tool applies as they are.
    Files(Vec<PathBuf>),
    /// An overlay that was found. If it cannot be built, its parts may be.
    Overlay(Arc<Overlay>),
    Renderer(Arc<dyn Renderer>),
    Helmfile,
    /// What a root module or a plan applies to one cluster. Its resources are its children.
    Terraform(Arc<Applied>),
    /// A release, an Application, a Flux Kustomization or an environment of a helmfile. What it
    /// deploys are its children.
    Declaration(Arc<Declared>),
}

pub enum Reason {
    /// The user gave its very path, on the command line or in `rolllint.yaml`.
    Named,
    /// It only lies below such a path.
    Found,
    /// Its parent is an overlay that cannot be built, and it is checked in place of that.
    Part {
        /// An overlay above it that may change it, so that it is not what gets deployed.
        changed_by: Option<PathBuf>,
    },
    /// It is a declaration among its parent's manifests.
    Declared,
    /// Its parent is a declaration that deploys it.
    Deployed(Box<Deployment>),
}

/// What a unit hands down to the declarations in it.
#[derive(Clone, Default)]
pub struct Inheritance {
    pub cluster: ClusterName,
    pub is_suspended: bool,
    /// Whether it comes from a chart that may be installed with other values than it was rendered
    /// with.
    pub is_guessed: bool,
    /// What a unit in doubt declares may be otherwise too.
    pub doubt: Option<Doubt>,
    pub after: Predecessors,
    pub awaited_by: Vec<ApplierName>,
}

pub struct Declared {
    /// It is `None` for a helmfile, whose releases name themselves, and for Terraform.
    pub object: Option<(Deployer, ApplierName, Excerpt)>,
    /// The name of a resource of Terraform's.
    pub resource: Option<ApplierName>,
    /// The file that it is written in, which is not its source's path if it was rendered.
    pub home: PathBuf,
    pub line: Option<usize>,
    pub inherited: Inheritance,
}

pub struct Deployment {
    pub declared: Arc<Declared>,
    pub applier: Arc<Applier>,
    /// It is the unit's own, and not one that it inherits.
    pub doubt: Option<Doubt>,
    pub handed_down: Inheritance,
    /// The declaration, and the objects that give it values.
    pub declared_by: Vec<Excerpt>,
    /// Whether all that goes into it is in the repository, so that a failure to render is the
    /// repository's fault.
    pub is_self_contained: bool,
}

#[derive(Default)]
pub struct Rendered {
    pub files: Vec<Arc<ManifestFile>>,
    /// The manifests that are running now, if its tool knows them.
    pub running: Option<Arc<ManifestFile>>,
    pub omissions: Omissions,
    pub faults: Vec<SyncFault>,
    /// Why a unit that nothing deploys has no manifests. For a deployed one, that is among the
    /// omissions.
    pub failure: Option<Problem>,
}

/// A unit that is a plain file.
#[derive(Clone)]
pub struct PlainFile {
    pub unit: Arc<Unit>,
    pub file: Arc<ManifestFile>,
}

impl Deref for PlainFile {
    type Target = ManifestFile;

    fn deref(&self) -> &ManifestFile {
        &self.file
    }
}

impl PlainFile {
    pub fn of(unit: &Arc<Unit>) -> Option<Self> {
        let Content::File(file) = &unit.content else {
            return None;
        };
        Some(Self {
            unit: Arc::clone(unit),
            file: Arc::clone(file),
        })
    }
}

impl Unit {
    pub fn new(path: &Path, content: Content, reason: Reason) -> Self {
        Self {
            id: UnitId::next(),
            path: path.to_owned(),
            content,
            reason,
            parent: None,
            variant: None,
            settings: None,
            doubt: None,
            rendered: OnceLock::new(),
        }
    }

    /// `omissions` say what of the declaration cannot be played.
    pub fn declaration(
        declared: &Arc<Declared>,
        omissions: Omissions,
        faults: Vec<SyncFault>,
    ) -> Self {
        let content = Content::Declaration(Arc::clone(declared));
        Self {
            rendered: OnceLock::from(Rendered {
                omissions,
                faults,
                ..Rendered::default()
            }),
            ..Self::new(&declared.home, content, Reason::Declared)
        }
    }

    pub fn below(self, parent: &Arc<Self>) -> Self {
        Self {
            parent: Some(Arc::clone(parent)),
            ..self
        }
    }

    pub fn renderer(&self) -> Option<&dyn Renderer> {
        match &self.content {
            Content::Overlay(overlay) => Some(&**overlay),
            Content::Renderer(renderer) => Some(&**renderer),
            _ => None,
        }
    }

    pub fn is_chart(&self) -> bool {
        self.renderer()
            .is_some_and(|renderer| renderer.kind() == RendererKind::Chart)
    }

    /// Nothing is rendered to tell, so only a plain file is known not to.
    pub fn may_run_pods(&self) -> bool {
        match &self.content {
            Content::File(file) => file.runs_pods(),
            _ => true,
        }
    }

    pub fn runs_a_tool(&self) -> bool {
        self.renderer().is_some_and(Renderer::runs_a_tool)
    }

    /// The file that makes a found unit what it is, such as its kustomization.
    pub fn main_file(&self) -> PathBuf {
        match &self.content {
            Content::Overlay(overlay) => overlay.file.clone(),
            Content::Terraform(applied) => applied.main_file(),
            _ if self.is_chart() => paths::join(&self.path, CHART_FILE),
            _ => self.path.clone(),
        }
    }

    pub fn deployment(&self) -> Option<&Deployment> {
        match &self.reason {
            Reason::Deployed(deployment) => Some(deployment),
            _ => None,
        }
    }

    pub fn is_part(&self) -> bool {
        matches!(self.reason, Reason::Part { .. })
    }

    pub fn changed_by(&self) -> Option<&Path> {
        match &self.reason {
            Reason::Part { changed_by } => changed_by.as_deref(),
            _ => None,
        }
    }

    fn doubt(&self) -> Option<Doubt> {
        match &self.reason {
            Reason::Part { changed_by } => changed_by.clone().map(Doubt::UnbuiltOverlay),
            Reason::Deployed(deployment) => deployment.handed_down.doubt.clone(),
            Reason::Named | Reason::Found | Reason::Declared => self.doubt.clone(),
        }
    }

    /// The cluster that a deployed unit goes to, or that a declaration is in.
    pub fn cluster(&self) -> &ClusterName {
        match (&self.content, self.deployment()) {
            (_, Some(deployment)) => &deployment.handed_down.cluster,
            (Content::Declaration(declared), _) => &declared.inherited.cluster,
            _ => &None,
        }
    }

    /// Its pods run, and no change reaches them.
    pub fn is_suspended(&self) -> bool {
        self.deployment()
            .is_some_and(|deployment| deployment.handed_down.is_suspended)
    }

    /// The files that it is made from. Nothing is rendered to find them.
    pub fn inputs(&self, context: RenderContext) -> Vec<PathBuf> {
        match (&self.content, self.renderer()) {
            (_, Some(renderer)) => renderer.inputs(context),
            (Content::File(file), _) => file.inputs().to_vec(),
            (Content::Files(paths), _) => paths.clone(),
            (Content::Helmfile, _) => vec![self.path.clone()],
            (Content::Terraform(applied), _) => applied.origins.inputs.clone(),
            _ => Vec::new(),
        }
    }

    /// Whether its manifests could differ once these files have changed.
    pub fn depends_on(&self, changed: &PathSet, context: RenderContext) -> bool {
        let declared_by = self
            .deployment()
            .into_iter()
            .flat_map(|own| &own.declared_by);
        let mut declaring = declared_by.map(|object| &object.value().source().path);

        declaring.any(|path| changed.contains(path))
            || self
                .inputs(context)
                .iter()
                .any(|input| changed.has_any_within(input))
    }

    /// Its rendering, if something has asked for that.
    pub fn rendered_so_far(&self) -> Option<&Rendered> {
        self.rendered.get()
    }

    pub fn rendered(&self, context: RenderContext) -> &Rendered {
        if let Some(rendered) = self.rendered.get() {
            return rendered;
        }

        // Rendering uses other threads, which may ask for this very unit. So it is not done inside
        // `get_or_init`, where they would wait for each other.
        let rendered = self.render(context);
        if let Some(renderer) = self.renderer() {
            let failure = rendered.failure.as_ref().map(|problem| &problem.message);
            tracing::debug!(path = ?renderer.path(), kind = ?renderer.kind(), failure, "rendered");
        }
        self.rendered.get_or_init(|| rendered)
    }

    fn render(&self, context: RenderContext) -> Rendered {
        let mut rendered = Rendered::default();
        let omissions = &mut rendered.omissions;

        let mut files = Vec::new();
        match (&self.content, self.renderer()) {
            (_, Some(renderer)) => match renderer.render(context) {
                Ok(rendering) => {
                    rendered.running = rendering.running.clone().map(|running| {
                        Arc::new(ManifestFile::parsed(
                            running,
                            &rendering.provenance,
                            omissions,
                        ))
                    });
                    let variable_fault = rendering.variable_fault.clone();
                    let file = ManifestFile::rendered(rendering, omissions);
                    if let Some(resource) = self
                        .deployment()
                        .and_then(|own| own.declared.resource.as_ref())
                    {
                        omissions
                            .gaps
                            .iter_mut()
                            .for_each(|gap| gap.subject = Some(resource.clone()));
                    }
                    if let Some((fault, deployment)) = variable_fault.zip(self.deployment()) {
                        rendered
                            .faults
                            .extend(deployment.fault_of_variable(fault, &file));
                    }
                    files.push(file);
                }
                Err(problem) => rendered.failure = Some(problem),
            },
            (Content::Files(paths), _) => {
                for path in paths {
                    let file =
                        omissions
                            .unless_failed(context.files.read(path))
                            .and_then(|source| {
                                ManifestFile::read(
                                    source,
                                    Reached::InFolder,
                                    context.files,
                                    omissions,
                                )
                            });
                    files.extend(file.and_then(Arc::into_inner));
                }
            }
            (Content::File(file), _) => rendered.files.push(Arc::clone(file)),
            _ => {}
        }

        if let Some(deployment) = self.deployment() {
            deployment.note(rendered.failure.take(), omissions);
            if let Some(running) = &mut rendered.running {
                Arc::make_mut(running).applier = Some(Arc::clone(&deployment.applier));
            }
            for file in &mut files {
                file.declared_by.clone_from(&deployment.declared_by);
                file.applier = Some(Arc::clone(&deployment.applier));
                file.declared_in = Some(deployment.declared.home.clone());
            }
        }
        for file in &mut files {
            file.doubt = self.doubt().or(file.doubt.take());
        }
        rendered.files.extend(files.into_iter().map(Arc::new));
        rendered
    }
}

impl Declared {
    pub fn gap(&self, subject: Option<&ApplierName>, cause: GapCause) -> Gap {
        let is_release = |name: &ApplierName| name.is_terraform_resource(HELM_RELEASE);
        let kind = match self.object {
            None if self.resource.as_ref().is_some_and(|name| !is_release(name)) => {
                GapKind::Program
            }
            Some((Deployer::HelmRelease, ..)) | None => GapKind::Release,
            Some(_) => GapKind::Application,
        };
        Gap {
            line: self.line,
            subject: subject.cloned(),
            ..Gap::new(kind, &self.home, cause)
        }
    }

    pub fn gap_of_field(&self, field: &UnreadField, files: &Files) -> Gap {
        let cause = GapCause::UnreadField(field.name.clone());
        let gap = Gap {
            kind: GapKind::UnreadField,
            ..self.gap(Some(&field.owner), cause)
        };

        let at = field.at.value();
        if at.source().origin == Origin::File {
            return Gap {
                file: at.source().path.clone(),
                line: Some(at.line()),
                ..gap
            };
        }
        Gap {
            line: self.line_of(at, files).or(gap.line),
            ..gap
        }
    }

    /// The line in its own file of a field of a declaration that was rendered.
    fn line_of(&self, field: YamlNode, files: &Files) -> Option<usize> {
        let documents = files.documents(&self.home);
        let own = documents.iter().map(Document::root).find(|root| {
            let name = root.get("metadata").get("name");
            name.map(YamlNode::line) == self.line
        })?;
        let twin = own.follow_by_position(&field.path())?;
        Some(twin.key().unwrap_or(twin).line())
    }

    pub fn name(&self) -> Option<&ApplierName> {
        let of_object = self.object.as_ref().map(|(_, name, _)| name);
        of_object.or(self.resource.as_ref())
    }

    pub fn excerpt(&self) -> Option<&Excerpt> {
        self.object.as_ref().map(|(_, _, object)| object)
    }
}

impl Deployment {
    fn fault_of_variable(&self, fault: VariableFault, file: &ManifestFile) -> Option<SyncFault> {
        let at = fault.written.or_else(|| {
            let filled = file.documents.get(fault.position)?.root();
            let twin = filled.follow_by_position(&fault.built.value().path())?;
            Some(Excerpt::of(twin))
        })?;

        Some(SyncFault {
            // Whether Flux stops at an unset variable depends on its version and its feature gates.
            is_certain: !matches!(fault.cause, SyncFaultCause::UnsetVariable(_)),
            ..SyncFault::new(self.applier.name.clone(), fault.cause, at)
        })
    }

    /// Notes what was left out of the unit. `failure` is why it did not render, if it did not.
    fn note(&self, failure: Option<Problem>, omissions: &mut Omissions) {
        let declared = &self.declared;
        let object = declared.excerpt().map(Excerpt::value);

        // An unread field is a gap of its own, and nodes that may be a cluster's leave nothing out.
        if let Some(doubt) = &self.doubt
            && !matches!(doubt, Doubt::UnreadField(..) | Doubt::LikelyCluster(_))
        {
            omissions
                .gaps
                .push(declared.gap(declared.resource.as_ref(), doubt.into()));
        }
        if object.get("spec").is_true("suspend") {
            let gap = declared.gap(declared.name(), GapCause::Suspended);
            omissions.gaps.push(gap);
        }

        let Some(failure) = failure else {
            return;
        };
        let name = &self.applier.name;
        if self.is_at_fault_for(&failure) {
            let message = format!("{name} cannot be rendered: {}", failure.message);
            let problem = Problem::new(&declared.home, message).on_line(declared.line);
            omissions.problems.push(problem);
        } else {
            let cause = match failure.as_gap_cause() {
                GapCause::Failed(words) => {
                    GapCause::Failed(Vec::from_iter(words.split_whitespace()).join(" "))
                }
                cause => cause,
            };
            omissions.gaps.push(declared.gap(Some(name), cause));
        }
    }

    /// A chart from elsewhere, or one with a value that is not known here, may fail only for want
    /// of something that the cluster has. That is a gap, and no fault of the repository.
    fn is_at_fault_for(&self, failure: &Problem) -> bool {
        let has_placeholder = self
            .declared
            .excerpt()
            .is_some_and(|object| object.value().written().contains("${"));

        self.is_self_contained
            && self.handed_down.doubt.is_none()
            && !has_placeholder
            && !self.handed_down.is_suspended
            && !self.handed_down.is_guessed
            && !matches!(
                failure.kind,
                ProblemKind::NeedsNetwork(_) | ProblemKind::LacksValue
            )
    }
}

/// A plain file for a test.
#[cfg(test)]
pub(super) fn written(path: &str, text: &str) -> Arc<Unit> {
    use crate::yaml::Source;

    let source = Source::new(path.as_ref(), text.into(), Origin::File);
    let omissions = &mut Omissions::default();
    let file = ManifestFile::read(source, Reached::ByName, &Files::default(), omissions).unwrap();
    Arc::new(Unit::new(path.as_ref(), Content::File(file), Reason::Found))
}
