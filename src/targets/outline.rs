//! The graph as `rolllint targets` shows it.

use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::PathSearch;
use super::load::load;
use super::request::LoadRequest;
use super::unit::{Content, Reason, Unit, UnitId};
use crate::applier::ApplierName;
use crate::paths;
use crate::problem::Omissions;
use crate::render::{RenderContext, RendererKind};
use crate::store;

pub struct Outline {
    /// Each target's name, with its units.
    pub targets: Vec<(String, Vec<UnitOutline>)>,
    pub left_out: Vec<LeftOut>,
    pub omissions: Omissions,
}

pub struct UnitOutline {
    pub kind: UnitKind,
    /// The file or folder that was played, or the file that a declaration is in.
    pub path: PathBuf,
    pub why: Why,
    /// What `path` is a copy of, if it is not in the repository.
    pub copy_of: Option<String>,
    /// The version of a chart.
    pub version: Option<String>,
    /// What it declares or deploys in the same target.
    pub children: Vec<Self>,
}

pub enum UnitKind {
    File,
    Folder,
    Rendered(RendererKind),
    Helmfile,
    /// It has the name of a helmfile's environment, unless that is the default one.
    Environment(Option<String>),
    Declaration(ApplierName),
}

pub enum Why {
    Named,
    Found,
    /// It stands in for the overlay at this path.
    PartOf(PathBuf),
    Declared,
    DeployedBy(ApplierName),
}

/// A unit that was found, and is in no target as it stands.
pub struct LeftOut {
    pub unit: UnitOutline,
    pub why: WhyLeftOut,
}

pub enum WhyLeftOut {
    /// It is played as this deploys it, and not bare as well.
    Deployed(ApplierName),
    /// A declaration names it, and could not be played.
    ClaimedByGap,
    /// An entry under `targets` has it, with that entry's settings.
    InNamedTarget,
    NotRendered,
}

impl Outline {
    pub fn of(request: &LoadRequest) -> Self {
        let context = request.render;
        let mut input = load(request);
        input.omissions.gaps.sort();
        input.omissions.gaps.dedup();

        let targets = input.targets.iter();
        let played: FxHashSet<UnitId> = targets
            .clone()
            .flat_map(|target| &target.units)
            .map(|unit| unit.id)
            .collect();

        let mut left_out = Vec::new();
        for search in input.graph.searches() {
            let deployers = deployers(search, context);
            let followed = search.followed_paths();

            // A Terraform root is played as the objects that it makes, which are units of their own.
            let is_left_out = |unit: &&Arc<Unit>| {
                !played.contains(&unit.id) && !matches!(unit.content, Content::Terraform(_))
            };
            for unit in search.found.iter().filter(is_left_out) {
                let has_failed = unit
                    .rendered_so_far()
                    .is_some_and(|own| own.failure.is_some());
                let main_file = paths::absolute(&unit.main_file());

                let why = if let Some(&name) = deployers.get(&main_file) {
                    WhyLeftOut::Deployed(name.clone())
                } else if has_failed || search.unbuilt.contains(&unit.id) {
                    WhyLeftOut::NotRendered
                } else if is_seed(unit, search) || search.target.is_some() {
                    continue;
                } else if followed.contains(&main_file) || followed.contains(&unit.path) {
                    WhyLeftOut::ClaimedByGap
                } else {
                    WhyLeftOut::InNamedTarget
                };
                left_out.push(LeftOut {
                    unit: outline(unit, context),
                    why,
                });
            }
        }

        Self {
            targets: targets
                .map(|target| (target.name.clone(), trees(&target.units, context)))
                .collect(),
            left_out,
            omissions: input.omissions,
        }
    }
}

/// The first thing to deploy each file, by the file's absolute path.
fn deployers<'s>(
    search: &'s PathSearch,
    context: RenderContext,
) -> FxHashMap<PathBuf, &'s ApplierName> {
    let mut deployers = FxHashMap::default();

    for unit in search.units() {
        if let Some(deployment) = unit.deployment() {
            for input in unit.inputs(context) {
                deployers
                    .entry(paths::absolute(&input))
                    .or_insert(&deployment.applier.name);
            }
        }
    }
    deployers
}

/// A chart of Applications is played once for each of its values files, and not as it was found.
fn is_seed(unit: &Unit, search: &PathSearch) -> bool {
    let main_file = unit.main_file();
    let mut seeds = search.branches.iter().map(|branch| &branch.seed);
    seeds.any(|seed| seed.main_files.contains(&main_file))
}

/// A unit whose parent is in another target, or in none, is at the top.
fn trees(units: &[Arc<Unit>], context: RenderContext) -> Vec<UnitOutline> {
    let present: FxHashSet<UnitId> = units.iter().map(|unit| unit.id).collect();

    // A parent comes before its children, so going backwards finds these finished.
    let mut children: FxHashMap<Option<UnitId>, Vec<UnitOutline>> = FxHashMap::default();
    for unit in units.iter().rev() {
        let mut own = outline(unit, context);
        own.children = children.remove(&Some(unit.id)).unwrap_or_default();
        own.children.reverse();

        let parent = unit.parent.as_ref().map(|parent| parent.id);
        let parent = parent.filter(|parent| present.contains(parent));
        children.entry(parent).or_default().push(own);
    }

    let mut tops = children.remove(&None).unwrap_or_default();
    tops.reverse();
    tops
}

fn outline(unit: &Unit, context: RenderContext) -> UnitOutline {
    let (kind, path) = match (&unit.content, unit.renderer()) {
        (_, Some(renderer)) => (
            UnitKind::Rendered(renderer.kind()),
            renderer.path().to_owned(),
        ),
        (Content::Files(files), _) => {
            let folders = Vec::from_iter(files.iter().map(|file| paths::folder_of(file)));
            (UnitKind::Folder, paths::common_folder(&folders))
        }
        (Content::Declaration(declared), _) => {
            let kind = match declared.name() {
                Some(name) => UnitKind::Declaration(name.clone()),
                None => UnitKind::Environment(unit.cluster().clone()),
            };
            (kind, unit.path.clone())
        }
        (Content::Helmfile, _) => (UnitKind::Helmfile, unit.path.clone()),
        (Content::Terraform(_), _) => (
            UnitKind::Rendered(RendererKind::Terraform),
            unit.path.clone(),
        ),
        _ => (UnitKind::File, unit.path.clone()),
    };

    let why = match &unit.reason {
        Reason::Named => Why::Named,
        Reason::Found => Why::Found,
        Reason::Part { .. } => Why::PartOf(
            unit.parent
                .as_ref()
                .map_or(&unit.path, |whole| &whole.path)
                .clone(),
        ),
        Reason::Declared => Why::Declared,
        Reason::Deployed(deployment) => Why::DeployedBy(deployment.applier.name.clone()),
    };

    let mut version = None;
    if unit.is_chart() {
        version = store::chart_version(&path, context.files);
    }
    UnitOutline {
        kind,
        copy_of: context.store.describe(&path, context.worktree),
        version,
        path,
        why,
        children: Vec::new(),
    }
}
