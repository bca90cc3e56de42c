//! The events of a target's deploys, each with the events that must come before it.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::circles;
use super::needs::{self, Want, Wanting};
use crate::applier::{ApplierName, DeployTool};
use crate::model::hooks::{self, Hook, Occasion, Turn};
use crate::model::{Meta, WorkloadKind, applying};
use crate::rules::context::TargetContext;
use crate::rules::dependencies::applier_name;
use crate::yaml::{Lookup, Origin, SourceId, YamlNode};

/// What applies some objects together.
#[derive(Clone, PartialEq, Eq, Hash)]
enum DeployId {
    Applier(ApplierName),
    /// A chart or an overlay that no tool was followed to.
    Rendering(SourceId),
    PlainFiles,
}

impl DeployId {
    fn of(meta: &Meta) -> Self {
        match (meta.applier, meta.yaml.source()) {
            (Some(applier), _) => Self::Applier(applier.name.clone()),
            (None, source) if source.origin == Origin::File => Self::PlainFiles,
            (None, source) => Self::Rendering(source.id),
        }
    }
}

/// For each deploy that is declared in the target, the deploy that applies its declaration.
struct Lineage(FxHashMap<DeployId, DeployId>);

impl Lineage {
    fn of<'a>(objects: impl Iterator<Item = &'a Meta<'a>>) -> Self {
        let link = |meta| Some((DeployId::Applier(applier_name(meta)?), DeployId::of(meta)));
        Self(objects.filter_map(link).collect())
    }

    /// Whether a deploy applies its own declaration, directly or through others, as when Argo CD
    /// manages itself. It was then started by hand, and does not wait for that declaration.
    fn declares_itself(&self, id: &DeployId) -> bool {
        let above = std::iter::successors(self.0.get(id), |&parent| self.0.get(parent));
        above.take(self.0.len()).any(|parent| parent == id)
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Event<'a> {
    Starts(DeployId),
    /// The objects of one phase and wave are all applied, and those that are waited for are ready.
    EndsTurn(DeployId, usize),
    Finishes(DeployId),
    Applied(YamlNode<'a>),
    /// A workload is healthy, a Job has ended, a claim is bound, or a Service has an endpoint.
    Ready(YamlNode<'a>),
}

/// An object that waits for something which cannot come before the wait has ended.
pub(in crate::rules) type Hang<'a> = Wanting<'a>;

#[derive(Default)]
pub(in crate::rules) struct WaitGraph<'a> {
    numbers: FxHashMap<Event<'a>, usize>,
    /// For each event, those that it waits for.
    edges: Vec<Vec<usize>>,
    /// Each with the two ends of its edge.
    wants: Vec<(Wanting<'a>, usize, usize)>,
    /// The objects that hold up a later turn, or the end of a deploy that has a time limit.
    holding_up: FxHashSet<YamlNode<'a>>,
    components: Vec<usize>,
}

impl<'a> WaitGraph<'a> {
    /// `is_met` says whether a want is met by what is on the cluster already.
    pub fn new(
        context: &TargetContext<'a>,
        occasion: Occasion,
        is_met: impl Fn(&Wanting<'a>) -> bool,
    ) -> Self {
        let mut graph = Self::default();
        let objects = || context.target.desired.objects().map(|object| &object.meta);
        if !context.target.desired.may_be_ordered() {
            return graph;
        }

        let mut wants = needs::all_in(context);
        wants.retain(|wanting| !is_met(wanting));
        if wants.is_empty() {
            return graph;
        }

        let lineage = Lineage::of(objects());
        let mut deploys: FxHashMap<DeployId, Vec<&Meta>> = FxHashMap::default();
        for meta in objects().filter(|meta| meta.is_linted && !meta.is_live) {
            deploys.entry(DeployId::of(meta)).or_default().push(meta);
            graph.add_what_it_stands_for(meta, &lineage, context);
        }
        for (id, objects) in &deploys {
            graph.add_deploy(id, objects, occasion, context);
        }
        for wanting in wants {
            graph.add_want(wanting);
        }

        graph.components = circles::components(&graph.edges);
        graph
    }

    /// The wants that lie on a circle.
    pub fn hangs(&self) -> impl Iterator<Item = &Hang<'a>> {
        self.wants_with_circles()
            .filter(|(_, circle)| circle.is_some())
            .map(|(wanting, _)| wanting)
    }

    /// Each want, with a number for the circles that it lies on, if it does.
    pub fn wants_with_circles(&self) -> impl Iterator<Item = (&Wanting<'a>, Option<usize>)> {
        self.wants.iter().map(|(wanting, from, to)| {
            let circle = self.components[*from];
            (wanting, (circle == self.components[*to]).then_some(circle))
        })
    }

    pub fn holds_up_its_deploy(&self, object: &Meta<'a>) -> bool {
        self.holding_up.contains(&object.yaml)
    }

    fn number(&mut self, event: Event<'a>) -> usize {
        *self.numbers.entry(event).or_insert_with(|| {
            self.edges.push(Vec::new());
            self.edges.len() - 1
        })
    }

    fn add_edge(&mut self, later: Event<'a>, earlier: Event<'a>) -> (usize, usize) {
        let (from, to) = (self.number(later), self.number(earlier));
        self.edges[from].push(to);
        (from, to)
    }

    /// A declaration is ready once its deploy has finished, and a Service once its pods are.
    fn add_what_it_stands_for(
        &mut self,
        meta: &'a Meta<'a>,
        lineage: &Lineage,
        context: &TargetContext<'a>,
    ) {
        if let Some(name) = applier_name(meta) {
            let id = DeployId::Applier(name);
            if !lineage.declares_itself(&id) {
                self.add_edge(Event::Starts(id.clone()), Event::Applied(meta.yaml));
            }
            self.add_edge(Event::Finishes(id.clone()), Event::Starts(id.clone()));
            // Argo CD does not wait for the health of an Application, unless it is set up to.
            if meta.group != "argoproj.io" {
                self.add_edge(Event::Ready(meta.yaml), Event::Finishes(id));
            }
        }

        let namespace = context.target.desired.namespace(meta.namespace);
        if meta.kind == "Service"
            && let Some(server) =
                namespace.and_then(|namespace| needs::only_server(meta.name, namespace))
        {
            self.add_edge(Event::Ready(meta.yaml), Event::Ready(server.meta.yaml));
        }
    }

    fn add_deploy(
        &mut self,
        id: &DeployId,
        objects: &[&'a Meta<'a>],
        occasion: Occasion,
        context: &TargetContext<'a>,
    ) {
        let mut turns: BTreeMap<Turn, Vec<&Meta>> = BTreeMap::new();
        for meta in objects {
            if let Some(turn) = Turn::of(meta, occasion) {
                turns.entry(turn).or_default().push(meta);
            }
        }

        let is_synced = objects.iter().any(|meta| hooks::is_synced(meta));
        let mut previous = Event::Starts(id.clone());
        for (position, own) in turns.values().enumerate() {
            let end = Event::EndsTurn(id.clone(), position);
            for meta in own {
                self.add_edge(Event::Applied(meta.yaml), previous.clone());
                self.add_edge(Event::Ready(meta.yaml), Event::Applied(meta.yaml));
                self.add_edge(end.clone(), Event::Applied(meta.yaml));

                if is_awaited(meta, is_synced, context) {
                    self.add_edge(end.clone(), Event::Ready(meta.yaml));
                    if !is_synced || position + 1 < turns.len() {
                        self.holding_up.insert(meta.yaml);
                    }
                }
            }
            previous = end;
        }
        self.add_edge(Event::Finishes(id.clone()), previous);

        // helmfile's `needs` are in no object.
        let applier = objects.iter().find_map(|meta| meta.applier);
        let of_helmfile =
            applier.filter(|applier| matches!(applier.name, ApplierName::HelmfileRelease(_)));
        for earlier in of_helmfile.iter().flat_map(|applier| applier.after.iter()) {
            if matches!(earlier, ApplierName::HelmfileRelease(_)) {
                self.add_edge(
                    Event::Starts(id.clone()),
                    Event::Finishes(DeployId::Applier(earlier.clone())),
                );
            }
        }
    }

    fn add_want(&mut self, wanting: Wanting<'a>) {
        let Wanting {
            waiter, awaited, ..
        } = wanting;
        let deploy_of = |declaration| applier_name(declaration).map(DeployId::Applier);

        let (later, earlier) = match wanting.want {
            Want::Object(_) | Want::Consumer => {
                (Event::Ready(waiter.yaml), Event::Applied(awaited.yaml))
            }
            Want::Job | Want::Service => (Event::Ready(waiter.yaml), Event::Ready(awaited.yaml)),
            Want::OwnWebhook => (Event::Ready(waiter.yaml), Event::Ready(waiter.yaml)),
            // Each tool applies a definition of its own before the objects of that kind.
            Want::Definition if DeployId::of(waiter) == DeployId::of(awaited) => return,
            Want::Definition if applying::skips_dry_run(waiter) => {
                (Event::Applied(waiter.yaml), Event::Applied(awaited.yaml))
            }
            // The dry run comes before anything is applied.
            Want::Definition => (
                Event::Starts(DeployId::of(waiter)),
                Event::Applied(awaited.yaml),
            ),
            Want::Dependency => match deploy_of(waiter).zip(deploy_of(awaited)) {
                Some((own, other)) => (Event::Starts(own), Event::Finishes(other)),
                None => return,
            },
        };

        let (from, to) = self.add_edge(later, earlier);
        self.wants.push((wanting, from, to));
    }
}

/// Argo CD waits for everything, and Helm for the hooks that run to an end. Helm and Flux wait for the
/// rest only if they are told to. No tool waits for a Service's endpoints, or for a CronJob's pods.
fn is_awaited(meta: &Meta, is_synced: bool, context: &TargetContext) -> bool {
    if meta.kind == "Service" || meta.workload_kind() == Some(WorkloadKind::CronJob) {
        return false;
    }
    if is_synced {
        return true;
    }
    if Hook::of(meta).is_some() {
        return meta.workload_kind().is_some() && !meta.rolls();
    }

    match meta.applier {
        // `helm --wait` leaves Jobs alone, and custom resources too.
        Some(applier) if applier.tool == DeployTool::Helm => {
            applier.waits && (meta.rolls() || meta.kind == "PersistentVolumeClaim")
        }
        Some(applier) => {
            let is_named =
                |check: YamlNode| check.str("kind") == meta.kind && check.str("name") == meta.name;
            applier.waits
                || applier
                    .options
                    .health_checks
                    .iter()
                    .any(|check| is_named(check.value()))
        }
        None => {
            meta.rolls()
                && context
                    .watches
                    .iter()
                    .any(|watch| watch.wait.is_for_all && watch.covers(meta))
        }
    }
}
