//! Follows releases, Applications and Kustomizations to what they deploy, and that to what it
//! deploys in turn.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::manifest_file::{ManifestFile, Reached};
use super::request::LoadRequest;
use crate::applier::{Applier, ApplierName};
use crate::config::TargetSettings;
use crate::deploy::{Catalog, Declaration, DeployContext, Deployed, Deployer, Unit, UnitContent};
use crate::gap::{Gap, GapKind};
use crate::limits;
use crate::model::Header;
use crate::paths::PathSet;
use crate::problem::{Omissions, Problem, ProblemKind};
use crate::progress::Progress;
use crate::render::{RenderContext, TraceQuery, Wanted};
use crate::yaml::{Excerpt, Lookup, Origin, YamlNode};

/// A cluster's name. It is `None` for the one that the work started in.
pub(super) type ClusterName = Option<String>;

#[derive(Default)]
pub(super) struct ClusterContent<'c> {
    pub files: Vec<Arc<ManifestFile>>,
    pub suspended: Vec<Arc<ManifestFile>>,
    pub omissions: Omissions,
    catalog: Catalog<'c>,
}

/// Who asked for some units, and what those inherit.
#[derive(Clone, Default)]
pub(super) struct Requester {
    /// It is `None` for a helmfile, whose releases name themselves.
    pub name: Option<ApplierName>,
    pub kind: Option<Deployer>,
    pub home: PathBuf,
    pub line: Option<usize>,
    pub object: Option<Excerpt>,
    pub cluster: ClusterName,
    pub is_suspended: bool,
    /// Whether it comes from a chart that may be installed with other values than it was rendered
    /// with.
    pub is_guessed: bool,
    pub after: Vec<ApplierName>,
    pub awaited_by: Vec<ApplierName>,
}

struct Waiting {
    deployer: Deployer,
    declaration: Declaration,
    requester: Requester,
}

pub(super) struct WorkList<'w> {
    request: &'w LoadRequest<'w>,
    settings_of: &'w (dyn Fn(Option<&str>) -> TargetSettings + Sync),
    fallback: &'w Catalog<'w>,
    waiting: Vec<Waiting>,
    /// Each declaration by its cluster and title, as it was first met.
    met: BTreeMap<(ClusterName, ApplierName), serde_json::Value>,
    /// For each declaration that has been followed, all that comes before it.
    followed: BTreeMap<ApplierName, Vec<ApplierName>>,
    pub clusters: BTreeMap<ClusterName, ClusterContent<'w>>,
    /// The files and folders that some unit deploys.
    pub claimed: PathSet,
    /// Whether two declarations of one name differ, which suggests that they are for different
    /// clusters.
    pub has_rivals: bool,
    /// Whether a Flux Kustomization was followed.
    pub has_sync: bool,
}

impl<'w> WorkList<'w> {
    pub fn new(
        request: &'w LoadRequest<'w>,
        settings_of: &'w (dyn Fn(Option<&str>) -> TargetSettings + Sync),
        fallback: &'w Catalog<'w>,
    ) -> Self {
        Self {
            request,
            settings_of,
            fallback,
            waiting: Vec::new(),
            met: BTreeMap::new(),
            followed: BTreeMap::new(),
            clusters: BTreeMap::new(),
            claimed: PathSet::default(),
            has_rivals: false,
            has_sync: false,
        }
    }

    pub fn has_declarations(&self) -> bool {
        !self.met.is_empty()
    }

    fn cluster(&mut self, name: &ClusterName) -> &mut ClusterContent<'w> {
        let content = self.clusters.entry(name.clone()).or_default();
        content.catalog.fallback = Some(self.fallback);
        content
    }

    pub fn context(&self, cluster: &ClusterName) -> DeployContext<'_> {
        DeployContext {
            render: self.request.render,
            catalog: self
                .clusters
                .get(cluster)
                .map_or(self.fallback, |content| &content.catalog),
            clusters: &self.request.config.clusters,
            settings_of: self.settings_of,
        }
    }

    /// Puts a file in a cluster, and its declarations on the list.
    pub fn add(&mut self, file: Arc<ManifestFile>, parent: &Requester) {
        self.cluster(&parent.cluster).catalog.add(file.headers());
        for header in file.headers() {
            if let Some(deployer) = Deployer::of(&header) {
                self.declare(deployer, header, &file, parent);
            }
        }

        let content = self.cluster(&parent.cluster);
        if parent.is_suspended {
            content.suspended.push(file)
        } else {
            content.files.push(file)
        }
    }

    fn declare(
        &mut self,
        deployer: Deployer,
        header: Header,
        file: &ManifestFile,
        parent: &Requester,
    ) {
        let object = Excerpt::of(header.yaml);
        let (home, line) = home_of(header.yaml, file, self.request.render);
        let declaration = Declaration {
            object: object.clone(),
            namespace: header.namespace.unwrap_or_default().into(),
            home: home.clone(),
        };
        let title = declaration.applier_name();

        // A Kustomization that applies its own folder comes round again.
        let source = ["path", "source", "sources", "chart"]
            .map(|key| declaration.spec().get(key).map(YamlNode::to_json));
        let source = serde_json::json!(source);
        if let Some(known) = self.met.get(&(parent.cluster.clone(), title.clone())) {
            self.has_rivals |= *known != source;
            return;
        }
        self.met
            .insert((parent.cluster.clone(), title.clone()), source);

        let requester = Requester {
            name: Some(title),
            kind: Some(deployer),
            home,
            line,
            object: Some(object),
            is_suspended: parent.is_suspended || declaration.spec().is_true("suspend"),
            ..parent.clone()
        };
        self.waiting.push(Waiting {
            deployer,
            declaration,
            requester,
        });
    }

    /// Goes on until nothing is left to follow.
    pub fn run(&mut self) {
        while !self.waiting.is_empty() {
            if self.met.len() > limits::DEPLOYED_UNITS {
                let Waiting { requester, .. } = self.waiting.swap_remove(0);
                let message = format!(
                    "this leads to more than {} declarations, which is rolllint's limit",
                    limits::DEPLOYED_UNITS
                );
                self.cluster(&requester.cluster)
                    .omissions
                    .problems
                    .push(Problem::new(&requester.home, message));
                return;
            }

            let due = self.take_due();
            let deployed: Vec<_> = due
                .par_iter()
                .map(|one| {
                    one.deployer
                        .deploys(&one.declaration, self.context(&one.requester.cluster))
                })
                .collect();

            let mut orders = Vec::new();
            for (
                Waiting {
                    deployer,
                    declaration,
                    mut requester,
                },
                deployed,
            ) in due.into_iter().zip(deployed)
            {
                for dependency in deployer.dependencies(&declaration) {
                    requester.after.extend(
                        self.followed
                            .get(&dependency)
                            .into_iter()
                            .flatten()
                            .cloned(),
                    );
                    requester.after.push(dependency);
                }
                requester.after.sort();
                requester.after.dedup();

                self.followed
                    .insert(declaration.applier_name(), requester.after.clone());
                self.has_sync |= deployer == Deployer::Kustomization && !deployed.units.is_empty();
                orders.push((requester, deployed));
            }
            self.carry_out(orders);
        }
    }

    /// Those that have all they refer to. If none has, what is missing may come from a
    /// Kustomization, and else never will.
    fn take_due(&mut self) -> Vec<Waiting> {
        let titles: BTreeSet<_> = self
            .waiting
            .iter()
            .map(|one| one.declaration.applier_name())
            .collect();
        let rank = |one: &Waiting| {
            let is_first = one
                .deployer
                .dependencies(&one.declaration)
                .iter()
                .all(|title| !titles.contains(title));
            let has_inputs = one
                .deployer
                .has_its_inputs(&one.declaration, self.context(&one.requester.cluster));
            (
                !(is_first && has_inputs),
                !has_inputs && one.deployer != Deployer::Kustomization,
                !is_first,
            )
        };

        let ranks: Vec<_> = self.waiting.iter().map(rank).collect();
        let best = ranks.iter().min().copied();
        let mut ranks = ranks.into_iter();
        self.waiting
            .extract_if(.., |_| ranks.next() == best)
            .collect()
    }

    /// Renders what has been asked for, and adds it to its clusters.
    pub fn carry_out(&mut self, orders: Vec<(Requester, Deployed)>) {
        let mut units = Vec::new();
        for (requester, deployed) in orders {
            deployed
                .claims
                .iter()
                .for_each(|path| self.claimed.insert(path));
            for reason in &deployed.unplayed {
                self.cluster(&requester.cluster)
                    .omissions
                    .gaps
                    .push(requester.gap(reason));
            }
            units.extend(
                deployed
                    .units
                    .into_iter()
                    .map(|unit| (requester.clone(), unit)),
            );
        }

        let progress = Progress::start("Rendering", units.len());
        let rendered: Vec<_> = units
            .into_par_iter()
            .with_max_len(1)
            .map(|(requester, unit)| {
                let result = render(unit, requester, self.request.render);
                progress.advance();
                result
            })
            .collect();

        for (files, omissions, parent) in rendered {
            self.cluster(&parent.cluster).omissions.absorb(omissions);
            for file in files {
                file.inputs()
                    .iter()
                    .for_each(|path| self.claimed.insert(path));
                self.add(file, &parent);
            }
        }
    }
}

impl Requester {
    fn gap(&self, reason: &str) -> Gap {
        let kind = match self.kind {
            Some(Deployer::HelmRelease) | None => GapKind::Release,
            Some(_) => GapKind::Application,
        };
        let detail = match &self.name {
            Some(name) => format!("{name}: {reason}"),
            None => reason.to_owned(),
        };

        Gap {
            line: self.line,
            ..Gap::new(kind, &self.home, detail)
        }
    }
}

/// Gives a unit's files, what was left out of it, and what its own declarations inherit.
fn render(
    unit: Unit,
    mut requester: Requester,
    context: RenderContext,
) -> (Vec<Arc<ManifestFile>>, Omissions, Requester) {
    requester.cluster = unit.destination.or(requester.cluster);
    requester.after.extend(unit.applier.after.iter().cloned());
    if unit.applier.waits {
        requester.awaited_by.push(unit.applier.name.clone());
    } else {
        requester.awaited_by.clear();
    }
    let applier = Arc::new(Applier {
        after: requester.after.clone(),
        awaited_by: requester.awaited_by.clone(),
        ..unit.applier
    });

    let mut omissions = Omissions::default();
    omissions.gaps.extend(applier.doubt.iter().map(|doubt| Gap {
        detail: doubt.clone(),
        ..requester.gap("")
    }));
    if requester
        .object
        .as_ref()
        .is_some_and(|object| object.value().get("spec").is_true("suspend"))
    {
        omissions
            .gaps
            .push(requester.gap("it is suspended, so its pods only take room"));
    }

    let mut files = Vec::new();
    match unit.content {
        UnitContent::Files(paths) => {
            for path in paths {
                let source = omissions.unless_failed(context.files.read(&path));
                files.extend(
                    source
                        .and_then(|source| {
                            ManifestFile::read(
                                source,
                                Reached::InFolder,
                                context.files,
                                &mut omissions,
                            )
                        })
                        .and_then(Arc::into_inner),
                );
            }
        }
        UnitContent::Rendered(renderer) => match renderer.render(context) {
            Ok(rendering) => {
                files.push(ManifestFile::rendered(rendering, &mut omissions));
            }
            Err(problem) => {
                let has_placeholder = requester
                    .object
                    .as_ref()
                    .is_some_and(|object| object.value().written().contains("${"));
                let is_certain = unit.is_self_contained
                    && applier.doubt.is_none()
                    && !has_placeholder
                    && !requester.is_suspended
                    && !requester.is_guessed
                    && !matches!(
                        problem.kind,
                        ProblemKind::NeedsNetwork | ProblemKind::LacksValue
                    );
                note_failure(problem, is_certain, &applier, &requester, &mut omissions);
            }
        },
    }

    let declared_by: Vec<_> = requester
        .object
        .iter()
        .cloned()
        .chain(unit.fed_by)
        .collect();
    let files = files
        .into_iter()
        .map(|file| {
            Arc::new(ManifestFile {
                declared_by: declared_by.clone(),
                applier: Some(Arc::clone(&applier)),
                ..file
            })
        })
        .collect();
    (files, omissions, requester)
}

/// A chart from elsewhere may fail only for want of something that the cluster has, so that is a
/// gap.
fn note_failure(
    problem: Problem,
    is_certain: bool,
    applier: &Applier,
    requester: &Requester,
    omissions: &mut Omissions,
) {
    if is_certain {
        omissions.problems.push(
            Problem::new(
                &requester.home,
                format!("{} cannot be rendered: {}", applier.name, problem.message),
            )
            .on_line(requester.line),
        );
        return;
    }

    let cause = problem
        .message
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    omissions.gaps.push(Gap {
        detail: format!("{}: {cause}", applier.name),
        ..requester.gap("")
    });
}

/// The file and line in which an object is written.
fn home_of(
    object: YamlNode,
    file: &ManifestFile,
    context: RenderContext,
) -> (PathBuf, Option<usize>) {
    let name = object.get("metadata").get("name").unwrap_or(object);
    let place = |value: YamlNode| {
        let path: &Path = &value.source().path;
        (
            path.to_owned(),
            Some(value.line()).filter(|_| value.source().origin == Origin::File),
        )
    };

    let Some(provenance) = &file.provenance else {
        return place(name);
    };
    if let Some(template) = provenance.template_of(object.document()) {
        return (template, None);
    }

    let query = TraceQuery {
        value: name,
        embedded: None,
        rendered: &file.documents,
        wanted: Wanted::Definition,
        context,
    };
    provenance
        .trace(&query)
        .map_or_else(|| place(name), |traced| place(traced.value()))
}
