//! Follows the declarations of one seed to what they deploy, and that to what it deploys in turn.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use crate::applier::Predecessors;
use crate::applier::{Applier, ApplierName};
use crate::config::TargetSettings;
use crate::deploy::terraform::{Applied, ApplyStep};
use crate::deploy::{
    self, Catalog, Declaration, DeployContext, Deployable, DeployableContent, Deployed, Deployer,
    Unplayed, helmfile,
};
use crate::model::Header;
use crate::paths::PathSet;
use crate::problem::{Omissions, Problem};
use crate::progress::Progress;
use crate::render::{RenderContext, RendererKind, TraceQuery, Wanted};
use crate::targets::graph::Seed;
use crate::targets::manifest_file::ManifestFile;
use crate::targets::request::LoadRequest;
use crate::targets::unit::{ClusterName, Content, Declared, Deployment, Inheritance, Reason, Unit};
use crate::yaml::{Excerpt, Lookup, Origin, YamlNode};
use crate::{files, limits, paths};
use rustc_hash::FxHashMap;

/// Whether a unit that leads no further is rendered on the way.
#[derive(Clone, Copy)]
pub(super) enum Haste<'h> {
    /// All will be played, so all is rendered at once.
    None,
    /// It is rendered only if a declaration lacks something that it might give.
    Thorough,
    /// As `Thorough`, but no chart is rendered for that until one of these files has a part in the
    /// branch. A commit to a README then starts no helm.
    UntilReachedBy(&'h PathSet),
}

impl<'h> Haste<'h> {
    pub fn of(request: &LoadRequest<'h>) -> Self {
        match request.narrowed_to() {
            Some(changed) => Self::UntilReachedBy(changed),
            None if request.passed_over.is_empty() => Self::None,
            None => Self::Thorough,
        }
    }
}

/// A declaration that has been met, and not yet followed.
struct Waiting {
    deployer: Deployer,
    declaration: Declaration,
    dependencies: Vec<ApplierName>,
    /// There is one for each dependency, once this is on the list.
    tallies: Vec<Tally>,
    line: Option<usize>,
    holder: Arc<Unit>,
    inherited: Inheritance,
}

impl Waiting {
    fn key(&self) -> (ClusterName, ApplierName) {
        (
            self.inherited.cluster.clone(),
            self.declaration.applier_name(),
        )
    }

    fn source(&self) -> serde_json::Value {
        let fields = ["path", "source", "sources", "chart"];
        serde_json::json!(fields.map(|key| self.declaration.spec().get(key).map(YamlNode::to_json)))
    }
}

/// How many declarations of one name are waiting. Each that depends on the name shares it, which
/// spares a long chain a lookup for every link in every round.
type Tally = Arc<AtomicUsize>;

/// Declarations are followed in this order, since one may bring what another refers to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Turn {
    is_unready: bool,
    /// What a Kustomization lacks is seldom brought by a release, and often the other way round.
    waits_for_kustomizations: bool,
    has_waiting_dependency: bool,
}

/// What a declaration deploys, with where that is to hang in the graph.
struct Order {
    holder: Arc<Unit>,
    declared: Declared,
    deployed: Deployed,
}

pub(super) struct WorkList<'w> {
    request: &'w LoadRequest<'w>,
    haste: Haste<'w>,
    settings_of: &'w (dyn Fn(Option<&str>) -> TargetSettings + Sync),
    fallback: &'w Catalog<'w>,
    catalogs: BTreeMap<ClusterName, Catalog<'w>>,
    waiting: Vec<Waiting>,
    /// How many of those have each name.
    waiting_names: FxHashMap<ApplierName, Tally>,
    /// The source of each declaration, as it was first met.
    met: BTreeMap<(ClusterName, ApplierName), serde_json::Value>,
    /// For each declaration that has been followed, all that comes before it.
    predecessors: BTreeMap<ApplierName, Predecessors>,
    /// The deployed units that have not been rendered.
    put_off: Vec<Arc<Unit>>,
    has_done_without_charts: bool,

    pub units: Vec<Arc<Unit>>,
    pub deploys: PathSet,
    pub own_files: Vec<PathBuf>,
    /// Whether two declarations of one name differ, which suggests that they are for different
    /// clusters.
    pub has_rivals: bool,
    /// It is false as long as none of the changed files has a part in the branch.
    pub is_wanted: bool,
}

impl<'w> WorkList<'w> {
    pub fn follow(
        seed: &Seed,
        haste: Haste<'w>,
        request: &'w LoadRequest<'w>,
        settings_of: &'w (dyn Fn(Option<&str>) -> TargetSettings + Sync),
        fallback: &'w Catalog<'w>,
    ) -> Self {
        let mut list = Self {
            request,
            haste,
            settings_of,
            fallback,
            catalogs: BTreeMap::new(),
            waiting: Vec::new(),
            waiting_names: FxHashMap::default(),
            met: BTreeMap::new(),
            predecessors: BTreeMap::new(),
            put_off: Vec::new(),
            has_done_without_charts: false,
            units: Vec::new(),
            deploys: PathSet::default(),
            own_files: seed.main_files.clone(),
            has_rivals: false,
            is_wanted: !matches!(haste, Haste::UntilReachedBy(_)),
        };

        for unit in &seed.units {
            list.start_at(unit);
        }
        list.follow_root_first(seed);
        list.run();
        list
    }

    /// Where Flux applies the seed itself, the other declarations are taken as it makes them.
    fn follow_root_first(&mut self, seed: &Seed) {
        let as_root = |one: &Waiting| {
            if one.deployer != Deployer::Kustomization {
                return None;
            }
            let file = seed.main_files.first()?;
            deploy::as_root_of(file, &one.declaration, self.context(&None))
        };
        let mut waiting = self.waiting.iter().enumerate();
        let Some((position, declaration)) =
            waiting.find_map(|(position, one)| Some((position, as_root(one)?)))
        else {
            return;
        };

        let root = Waiting {
            declaration,
            ..self.waiting.remove(position)
        };
        let as_written = std::mem::take(&mut self.waiting);
        self.met.clear();
        self.met.insert(root.key(), root.source());

        let deployed = root
            .deployer
            .deploys(&root.declaration, self.context(&None));
        let order = self.order(root, deployed);
        self.carry_out(vec![order]);

        // If it could not be built, they are still known as they are written.
        for one in as_written {
            if let Entry::Vacant(entry) = self.met.entry(one.key()) {
                entry.insert(one.source());
                self.wait(one);
            }
        }
    }

    /// Whether a changed file turned up only after a declaration was followed without something
    /// that a chart might have given it.
    pub fn needs_a_thorough_look(&self) -> bool {
        self.is_wanted && self.has_done_without_charts
    }

    fn start_at(&mut self, unit: &Arc<Unit>) {
        self.note_if_changed(unit);
        match &unit.content {
            Content::Helmfile => return self.start_helmfile(unit),
            Content::Terraform(applied) => return self.start_terraform(unit, applied),
            _ => {}
        }

        let inherited = Inheritance {
            is_guessed: unit.is_chart(),
            ..Inheritance::default()
        };
        for file in &unit.rendered(self.request.render).files {
            self.own_files.extend_from_slice(file.inputs());
            self.add_file(file, unit, &inherited);
        }
    }

    fn start_helmfile(&mut self, helmfile: &Arc<Unit>) {
        let mut orders = Vec::new();

        for environment in helmfile::environments(&helmfile.path, self.context(&None)) {
            let mut deployed = environment.deployed;

            let others = environment
                .read
                .iter()
                .filter(|path| **path != helmfile.path);
            deployed.claims.extend(others.cloned());
            self.own_files.extend(environment.read);

            orders.push(Order {
                holder: Arc::clone(helmfile),
                declared: Declared {
                    object: None,
                    resource: None,
                    home: helmfile.path.clone(),
                    line: None,
                    inherited: Inheritance {
                        cluster: environment.name,
                        ..Inheritance::default()
                    },
                },
                deployed,
            });
        }
        self.carry_out(orders);
    }

    fn start_terraform(&mut self, root: &Arc<Unit>, applied: &Applied) {
        self.own_files.extend_from_slice(&applied.origins.inputs);

        let order = |step: ApplyStep| Order {
            holder: Arc::clone(root),
            declared: Declared {
                object: None,
                resource: Some(step.name),
                home: step.file,
                line: step.line,
                inherited: Inheritance {
                    doubt: applied.doubt.clone(),
                    ..Inheritance::default()
                },
            },
            deployed: step.deployed,
        };
        let steps = applied.steps(self.context(&None));
        self.carry_out(steps.into_iter().map(order).collect());
    }

    fn context(&self, cluster: &ClusterName) -> DeployContext<'_> {
        DeployContext {
            render: self.request.render,
            catalog: self.catalogs.get(cluster).unwrap_or(self.fallback),
            clusters: &self.request.config.clusters,
            settings_of: self.settings_of,
        }
    }

    fn note_if_changed(&mut self, unit: &Unit) {
        if let Haste::UntilReachedBy(changed) = self.haste {
            self.is_wanted = self.is_wanted || unit.depends_on(changed, self.request.render);
        }
    }

    /// Puts a file's objects in its cluster's catalog, and its declarations on the list.
    fn add_file(&mut self, file: &ManifestFile, holder: &Arc<Unit>, inherited: &Inheritance) {
        let catalog = self.catalogs.entry(inherited.cluster.clone()).or_default();
        catalog.fallback = Some(self.fallback);
        catalog.add(file.headers());

        for header in file.headers() {
            if let Some(deployer) = Deployer::of(&header) {
                self.declare(deployer, header, file, holder, inherited);
            }
        }
    }

    fn declare(
        &mut self,
        deployer: Deployer,
        header: Header,
        file: &ManifestFile,
        holder: &Arc<Unit>,
        inherited: &Inheritance,
    ) {
        let (home, line) = match home_of(header.yaml, file, self.request.render) {
            (home, _) if files::is_cached(&home) => (holder.path.clone(), None),
            place => place,
        };
        let declaration = Declaration {
            object: Excerpt::of(header.yaml),
            namespace: header.namespace.unwrap_or_default().into(),
            home,
        };

        let one = Waiting {
            inherited: Inheritance {
                is_suspended: inherited.is_suspended || declaration.spec().is_true("suspend"),
                doubt: file.doubt.clone(),
                ..inherited.clone()
            },
            deployer,
            dependencies: deployer.dependencies(&declaration),
            tallies: Vec::new(),
            declaration,
            line,
            holder: Arc::clone(holder),
        };

        // A Kustomization that applies its own folder comes round again.
        match self.met.entry(one.key()) {
            Entry::Occupied(known) => self.has_rivals |= *known.get() != one.source(),
            Entry::Vacant(entry) => {
                entry.insert(one.source());
                self.wait(one);
            }
        }
    }

    fn wait(&mut self, mut one: Waiting) {
        let mut tally = |name| Arc::clone(self.waiting_names.entry(name).or_default());

        tally(one.declaration.applier_name()).fetch_add(1, Relaxed);
        one.tallies = one.dependencies.iter().cloned().map(tally).collect();
        self.waiting.push(one);
    }

    /// Goes on until nothing is left to follow.
    fn run(&mut self) {
        while !self.waiting.is_empty() {
            if self.met.len() > limits::DEPLOYED_UNITS {
                self.give_up();
                return;
            }

            let turns = self.turns();
            let first = turns.iter().min().copied();
            if first.is_some_and(|turn| turn.is_unready) && self.render_what_may_give_inputs() {
                continue;
            }

            let mut turns = turns.into_iter();
            let due: Vec<_> = self
                .waiting
                .extract_if(.., |_| turns.next() == first)
                .collect();
            let deployed: Vec<_> = due
                .par_iter()
                .map(|one| {
                    let context = self.context(&one.inherited.cluster);
                    one.deployer.deploys(&one.declaration, context)
                })
                .collect();

            let orders = due.into_iter().zip(deployed);
            let orders = orders
                .map(|(one, deployed)| self.order(one, deployed))
                .collect();
            self.carry_out(orders);
        }
    }

    fn give_up(&mut self) {
        let one = self.waiting.swap_remove(0);
        let Order {
            holder, declared, ..
        } = self.order(one, Deployed::default());

        let message = format!(
            "this leads to more than {} declarations, which is rolllint's limit",
            limits::DEPLOYED_UNITS
        );
        let mut omissions = Omissions::default();
        omissions
            .problems
            .push(Problem::new(&declared.home, message));

        let unit = Unit::declaration(&Arc::new(declared), omissions, Vec::new()).below(&holder);
        self.units.push(Arc::new(unit));
    }

    /// A release that takes values from a ConfigMap, say, goes after the Kustomization that may
    /// bring that ConfigMap. If none does, the release goes last, and without it.
    fn turns(&self) -> Vec<Turn> {
        let turn_of = |one: &Waiting, asks_about_inputs: bool| {
            let has_waiting_dependency = one.tallies.iter().any(|tally| tally.load(Relaxed) > 0);
            let lacks_inputs = (asks_about_inputs || !has_waiting_dependency)
                && !one
                    .deployer
                    .has_its_inputs(&one.declaration, self.context(&one.inherited.cluster));

            Turn {
                is_unready: has_waiting_dependency || lacks_inputs,
                waits_for_kustomizations: lacks_inputs && one.deployer != Deployer::Kustomization,
                has_waiting_dependency,
            }
        };

        // While some are ready, it does not matter what else those with a dependency lack.
        let turns: Vec<_> = self.waiting.iter().map(|one| turn_of(one, false)).collect();
        if turns.iter().any(|turn| !turn.is_unready) {
            return turns;
        }
        self.waiting.iter().map(|one| turn_of(one, true)).collect()
    }

    fn order(&mut self, one: Waiting, deployed: Deployed) -> Order {
        let Waiting {
            deployer,
            declaration,
            line,
            holder,
            dependencies,
            mut inherited,
            ..
        } = one;

        for dependency in dependencies {
            if let Some(earlier) = self.predecessors.get(&dependency) {
                inherited.after.absorb(earlier);
            }
            inherited.after.insert(dependency);
        }

        let name = declaration.applier_name();
        if let Some(tally) = self.waiting_names.get(&name) {
            tally.fetch_sub(1, Relaxed);
        }
        tracing::debug!(%name, home = ?declaration.home, "following");
        self.predecessors
            .insert(name.clone(), inherited.after.clone());
        Order {
            holder,
            declared: Declared {
                object: Some((deployer, name, declaration.object)),
                resource: None,
                home: declaration.home,
                line,
                inherited,
            },
            deployed,
        }
    }

    /// Adds the units of some declarations, and renders those that may lead further.
    fn carry_out(&mut self, orders: Vec<Order>) {
        let mut new = Vec::new();

        for Order {
            holder,
            declared,
            deployed,
        } in orders
        {
            for path in &deployed.claims {
                self.deploys.insert(path);
            }

            let gaps = deployed
                .unplayed
                .into_iter()
                .map(|Unplayed { subject, cause }| {
                    declared.gap(subject.as_ref().or(declared.name()), cause)
                });
            let files = self.request.files;
            let unread = deployed.unread.iter();
            let unread = unread.map(|field| declared.gap_of_field(field, files));
            let omissions = Omissions {
                gaps: gaps.chain(unread).collect(),
                ..Omissions::default()
            };
            let mut faults = deployed.faults;
            let inherited = &declared.inherited;
            for fault in &mut faults {
                fault.is_certain &= inherited.doubt.is_none() && !inherited.is_guessed;
            }
            if inherited.is_suspended {
                faults.clear();
            }

            let declared = Arc::new(declared);
            let parent = Arc::new(Unit::declaration(&declared, omissions, faults).below(&holder));
            self.units.push(Arc::clone(&parent));

            for deployable in deployed.units {
                let unit = Arc::new(deployed_unit(deployable, &declared).below(&parent));
                self.units.push(Arc::clone(&unit));
                new.push(unit);
            }
        }

        let mut due = Vec::new();
        for unit in new {
            self.note_if_changed(&unit);
            match self.inputs_if_put_off(&unit) {
                Some(inputs) => {
                    inputs.iter().for_each(|path| self.deploys.insert(path));
                    self.put_off.push(unit);
                }
                None => due.push(unit),
            }
        }
        self.render(&due);
    }

    /// Gives `None` for a unit that is to be rendered now.
    fn inputs_if_put_off(&self, unit: &Unit) -> Option<Vec<PathBuf>> {
        let context = self.request.render;
        let is_changed = match self.haste {
            Haste::None => return None,
            Haste::Thorough => false,
            Haste::UntilReachedBy(changed) => unit.depends_on(changed, context),
        };
        let kind = unit.renderer()?.kind();
        if is_changed
            || matches!(
                kind,
                RendererKind::ApplicationSet
                    | RendererKind::ResourceSet
                    | RendererKind::Terraform
                    | RendererKind::Plan
            )
        {
            return None;
        }

        // A chart's values may hold whole objects, and an archive cannot be looked into.
        let spec = unit
            .deployment()?
            .declared
            .excerpt()
            .map(Excerpt::value)
            .get("spec");
        let inputs = unit.inputs(context);
        let may_lead_further = |path: &PathBuf| {
            paths::has_ending(path, &["tgz"])
                || context
                    .files
                    .read_bytes(path)
                    .is_ok_and(|bytes| deploy::may_steer_deploys(&bytes))
        };
        if spec.is_some_and(|spec| deploy::may_steer_deploys(spec.written().as_bytes()))
            || inputs.iter().any(may_lead_further)
        {
            return None;
        }
        Some(inputs)
    }

    /// Says whether there was anything to render.
    fn render_what_may_give_inputs(&mut self) -> bool {
        let is_wanted = self.is_wanted;
        let due: Vec<_> = self
            .put_off
            .extract_if(.., |unit| is_wanted || !unit.is_chart())
            .collect();

        self.has_done_without_charts |= due.is_empty() && !self.put_off.is_empty();
        self.render(&due);
        !due.is_empty()
    }

    fn render(&mut self, units: &[Arc<Unit>]) {
        let context = self.request.render;

        let progress = Progress::start("Rendering", units.len());
        units.par_iter().with_max_len(1).for_each(|unit| {
            unit.rendered(context);
            progress.advance();
        });
        drop(progress);

        for unit in units {
            let Some(deployment) = unit.deployment() else {
                continue;
            };
            for file in &unit.rendered(context).files {
                file.inputs()
                    .iter()
                    .for_each(|path| self.deploys.insert(path));
                self.add_file(file, unit, &deployment.handed_down);
            }
        }
    }
}

fn deployed_unit(deployable: Deployable, declared: &Arc<Declared>) -> Unit {
    let own = deployable.applier;

    let mut handed_down = declared.inherited.clone();
    handed_down.cluster = deployable.destination.or(handed_down.cluster);
    handed_down.doubt = deployable.doubt.clone().or(handed_down.doubt);
    handed_down.after.absorb(&own.after);
    if own.waits {
        handed_down.awaited_by.push(own.name.clone());
    } else {
        handed_down.awaited_by.clear();
    }

    let deployment = Deployment {
        declared: Arc::clone(declared),
        applier: Arc::new(Applier {
            after: handed_down.after.clone(),
            awaited_by: handed_down.awaited_by.clone(),
            ..own
        }),
        doubt: deployable.doubt,
        handed_down,
        declared_by: Vec::from_iter(
            declared
                .excerpt()
                .cloned()
                .into_iter()
                .chain(deployable.fed_by),
        ),
        is_self_contained: deployable.is_self_contained,
    };
    let content = match deployable.content {
        DeployableContent::Rendered(renderer) => Content::Renderer(renderer),
        DeployableContent::Files(paths) => Content::Files(paths),
    };
    Unit::new(
        &declared.home,
        content,
        Reason::Deployed(Box::new(deployment)),
    )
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
            (value.source().origin == Origin::File).then(|| value.line()),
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
