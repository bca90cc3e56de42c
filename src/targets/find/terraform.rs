//! Finds Terraform's root modules, and makes a unit for each of their environments and clusters.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use crate::deploy::terraform::{self as deployed, Stack};
use crate::doubt::Doubt;
use crate::gap::{Gap, GapCause, GapKind, TemplateForm};
use crate::paths::{self, PathSet};
use crate::problem::{Omissions, Problem, SkipReason};
use crate::render::terraform::{Origins, Plan, PlannedResource};
use crate::targets::graph::PathSearch;
use crate::targets::request::LoadRequest;
use crate::targets::unit::{Content, Reason, Unit};
use crate::terraform::{self, Module, Modules, Overrides, Root, VariableSet};
use crate::yaml::Source;

pub(super) fn is_its_file(path: &Path) -> bool {
    terraform::is_source_file(path) || terraform::is_variables_file(path)
}

pub(super) fn of_plan(source: &Arc<Source>, omissions: &mut Omissions) -> Vec<Unit> {
    let Some(plan) = omissions.unless_failed(Plan::read(source, deployed::bears_on_pods)) else {
        return Vec::new();
    };
    let origins = Origins {
        path: source.path.clone(),
        is_plan: true,
        inputs: vec![source.path.clone()],
        ..Origins::default()
    };

    let stack = Stack::new(plan.resources, &plan.providers, origins, None);
    if stack.applied.is_empty() {
        omissions.skip(&source.path, SkipReason::EmptyPlan);
    }
    units_of(stack, omissions)
}

fn units_of(stack: Stack, omissions: &mut Omissions) -> Vec<Unit> {
    omissions.gaps.extend(stack.gaps);

    let each = stack.applied.into_iter().map(|applied| {
        let (path, variant) = (applied.origins.path.clone(), applied.variant.clone());
        let mut unit = Unit::new(&path, Content::Terraform(Arc::new(applied)), Reason::Found);
        unit.variant = variant;
        unit
    });
    each.collect()
}

/// `found` are Terraform's files, and `others` the units that the search has so far.
pub(super) fn of_sources(
    found: &[PathBuf],
    others: &[Unit],
    search: &mut PathSearch,
    request: &LoadRequest,
) -> Vec<Unit> {
    let folders = found.iter().map(|path| paths::folder_of(path));
    let modules = Modules::read(folders.collect(), request.files);
    let called: PathSet = modules.iter().flat_map(Module::called_folders).collect();

    let mut overrides = Overrides::default();
    for pipeline in &search.pipelines {
        overrides.add_those_in(&pipeline.document.source.text);
    }
    let finder = Finder {
        found,
        modules: &modules,
        overrides,
        plans: others
            .iter()
            .filter(|unit| matches!(unit.content, Content::Terraform(_)))
            .map(|unit| &unit.path)
            .collect(),
        search,
        request,
    };

    // A module that calls itself would otherwise hide that it is broken.
    let roots: Vec<_> = modules
        .iter()
        .filter(|module| {
            !called.contains(&module.folder)
                || module
                    .called_folders()
                    .any(|folder| folder == module.folder)
        })
        .collect();
    let evaluated: Vec<_> = roots
        .par_iter()
        .map(|root| finder.stacks_of(root))
        .collect();

    let has_stray_pools = evaluated
        .iter()
        .flat_map(|(stacks, _)| stacks)
        .any(|stack| stack.has_stray_pools);
    let mut units = Vec::new();
    for (stacks, omissions) in evaluated {
        search.omissions.absorb(omissions);
        for mut stack in stacks {
            // Another root may add pools to any cluster.
            for (nodes, doubt) in stack
                .applied
                .iter_mut()
                .flat_map(|applied| &mut applied.nodes)
            {
                if has_stray_pools {
                    *doubt = Some(Doubt::LikelyCluster(nodes.all[0].address.clone()));
                }
            }
            units.extend(units_of(stack, &mut search.omissions));
        }
    }

    // Syntax trees take long to free, and another thread is idle now.
    rayon::spawn(move || drop(modules));
    units
}

struct Finder<'f> {
    found: &'f [PathBuf],
    modules: &'f Modules,
    overrides: Overrides,
    plans: Vec<&'f PathBuf>,
    search: &'f PathSearch,
    request: &'f LoadRequest<'f>,
}

impl Finder<'_> {
    fn stacks_of(&self, root: &Module) -> (Vec<Stack>, Omissions) {
        let mut omissions = Omissions::default();
        let reached = self.modules.reached_from(root);
        let sources = || reached.iter().flat_map(|module| &module.sources);
        if !sources().any(|source| deployed::may_bear_on_pods(&source.text)) {
            return (Vec::new(), omissions);
        }

        // Half of a root would give wrong sums.
        for problem in reached.iter().flat_map(|module| &module.problems) {
            note_broken(problem, self.request, &mut omissions);
        }
        let environments =
            VariableSet::all_of(root, &self.variables_files(root), self.request.files);
        let is_planned = environments.len() == 1
            && self
                .plans
                .iter()
                .any(|plan| paths::folder_of(plan) == root.folder);
        if is_planned || !omissions.problems.is_empty() || !omissions.gaps.is_empty() {
            return (Vec::new(), omissions);
        }

        let doubt = self.doubt_on(root, &reached, &environments[0]);
        let mut stacks = Vec::new();
        for environment in &environments {
            let inputs = sources()
                .map(|source| source.path.clone())
                .chain(environment.files.clone());
            let stack = self.stack_of(root, environment, inputs.collect(), &mut omissions);

            if let Some(mut stack) = omissions.unless_failed(stack) {
                stack
                    .applied
                    .iter_mut()
                    .for_each(|applied| applied.doubt.clone_from(&doubt));
                stacks.push(stack);
            }
        }
        (stacks, omissions)
    }

    fn stack_of(
        &self,
        module: &Module,
        environment: &VariableSet,
        mut inputs: Vec<PathBuf>,
        omissions: &mut Omissions,
    ) -> Result<Stack, Problem> {
        let root = Root {
            module,
            modules: self.modules,
            overrides: &self.overrides,
            files: self.request.files,
            top: &self.request.render.worktree.top,
        };
        let evaluation = root.evaluate(environment, deployed::bears_on_pods)?;

        for one in &evaluation.faults {
            omissions.gaps.push(Gap {
                line: Some(one.place.line()),
                ..Gap::new(
                    GapKind::Program,
                    &one.place.source().path,
                    GapCause::Failed(one.fault.to_string()),
                )
            });
        }

        inputs.extend(evaluation.files_read);
        let origins = Origins {
            path: module.folder.clone(),
            is_plan: false,
            inputs,
            shared: evaluation.shared,
        };
        let resources = evaluation.resources.into_iter();
        let resources = resources.map(|resource| PlannedResource {
            resource,
            before: None,
        });
        Ok(Stack::new(
            resources.collect(),
            &evaluation.providers,
            origins,
            environment.name.as_deref(),
        ))
    }

    /// Those beside a root, those below it, and those that are below no module at all.
    fn variables_files(&self, root: &Module) -> Vec<PathBuf> {
        let is_its_own = |path: &&PathBuf| {
            let mut above = path
                .ancestors()
                .skip(1)
                .filter_map(|folder| self.modules.get(folder));
            let nearest = above.find(|module| !module.sources.is_empty());
            nearest.is_none_or(|module| module.folder == root.folder)
        };
        let beside = self.request.files.children(&root.folder).into_iter();

        let mut all: Vec<_> = self.found.iter().filter(is_its_own).cloned().collect();
        all.extend(beside.map(|path| paths::normalize(&path)));
        all.retain(|path| terraform::is_variables_file(path) && !self.request.excludes(path));
        all.sort();
        all.dedup();
        all
    }

    fn doubt_on(&self, root: &Module, reached: &[&Module], first: &VariableSet) -> Option<Doubt> {
        if let Some(file) = reached.iter().flat_map(|module| &module.unread).next() {
            return Some(Doubt::UnreadFile(file.clone()));
        }

        // Something that is not seen here, such as Terragrunt, calls it with values of its own.
        let is_for_others = self
            .search
            .inside(&root.folder)
            .iter()
            .any(|part| part == "modules")
            && !root.is_configured()
            && first.files.is_empty()
            && !self.search.names(&root.folder, self.request);
        is_for_others.then_some(Doubt::NotDeployed)
    }
}

fn note_broken(problem: &Problem, request: &LoadRequest, omissions: &mut Omissions) {
    let source = request.files.read(&problem.file);
    let is_template = source
        .is_ok_and(|source| source.text.contains("{{") && source.text.contains("{%"))
        || paths::text(&problem.file).contains("{{");

    if is_template {
        let cause = GapCause::Template(TemplateForm::ByName);
        omissions.skip_as_gap(Gap::new(GapKind::TemplateFile, &problem.file, cause));
    } else {
        omissions.problems.push(problem.clone());
    }
}
