//! Renders a chart.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::capabilities::Capabilities;
use super::dependencies::CHART_FILE;
use super::origin::ChartProvenance;
use super::release::Chart;
use super::stand_ins;
use super::subcharts::ChartTree;
use super::template::{self, TemplateCommand, ValuesInput};
use super::values::{SetValue, Values};
use crate::config::{Many, TargetOptions, TargetSettings};
use crate::doubt::Doubt;
use crate::files::Files;
use crate::guesses;
use crate::guesses::{CHART_TOOLING_FILES, MISSING_VALUE_SIGNS};
use crate::paths;
use crate::problem::{Problem, ProblemKind};
use crate::render::{RenderContext, Renderer, RendererKind, Rendering};
use crate::yaml::{Lookup, Origin, Source, YamlNode};

/// helm refuses a longer name for a release.
pub const LONGEST_RELEASE_NAME: usize = 53;

pub fn is_library(folder: &Path, files: &Files) -> bool {
    files
        .first_document(&folder.join(CHART_FILE))
        .is_some_and(|chart| chart.root().str("type") == "library")
}

/// `helm create --starter` copies such a chart, and fills in its name.
pub fn is_starter(folder: &Path, files: &Files) -> bool {
    files
        .first_document(&folder.join(CHART_FILE))
        .is_some_and(|chart| {
            chart
                .root()
                .get("name")
                .is_some_and(YamlNode::is_placeholder)
        })
}

impl Chart {
    pub fn new(path: &Path, settings: &TargetSettings) -> Self {
        Self {
            path: path.to_owned(),
            release: settings.release.clone(),
            namespace: settings.namespace.clone(),
            values: settings
                .values
                .iter()
                .map(|path| Values::File(paths::normalize(path)))
                .collect(),
            set: settings
                .set
                .iter()
                .map(|assignment| SetValue::as_given("--set", assignment))
                .collect(),
            capabilities: Capabilities::of(settings),
            ..Self::default()
        }
    }

    /// The file that stands for the release as a whole.
    fn home(&self, context: RenderContext) -> PathBuf {
        match &self.declared_in {
            Some(file)
                if !context
                    .worktree
                    .holds(&self.path.join(CHART_FILE), context.files) =>
            {
                file.clone()
            }
            _ => paths::join(&self.path, CHART_FILE),
        }
    }

    /// The default is the chart's own name, which is what teams most often choose.
    fn release_name(&self, files: &Files) -> String {
        if let Some(name) = &self.release {
            return name.clone();
        }

        let description = files.first_document(&self.path.join(CHART_FILE));
        let name = description
            .map(|chart| chart.root().str("name").to_lowercase().replace('_', "-"))
            .unwrap_or_default();
        if (1..=LONGEST_RELEASE_NAME).contains(&name.len()) {
            name
        } else {
            "release".into()
        }
    }
}

impl Chart {
    fn render_tree(
        &self,
        chart: &Arc<ChartTree>,
        context: RenderContext,
    ) -> Result<Rendering, Problem> {
        let home = self.home(context);
        let command = TemplateCommand {
            chart: Arc::clone(chart),
            release: self.release_name(context.files),
            namespace: self.namespace.clone().unwrap_or("default".into()),
            capabilities: self.capabilities.clone(),
            is_upgrade: !self.is_only_templated,
            has_secret_values: self.has_secret_values,
            skips_schema: self.skips_schema,
            drops_defaults: self.drops_defaults,
        };
        let values = Vec::from_iter(self.values.iter().cloned().map(ValuesInput::AsItIs));
        let run = |set: &[SetValue]| {
            command
                .run(&values, set, context)
                .map_err(|error| template::problem(error, &home, &self.values))
        };
        let output = run(&self.set).map_err(|problem| {
            if problem.kind == ProblemKind::NotRendered
                && (self.may_be_for_want_of_a_value(&problem, chart, context)
                    || self.may_be_for_a_placeholder(&problem, |set| run(set).err()))
            {
                problem.of_kind(ProblemKind::LacksValue)
            } else {
                problem
            }
        })?;

        let origin = match self.namespace {
            Some(_) => Origin::Rendered,
            None => Origin::RenderedWithoutNamespace,
        };
        let manifests = Source::new(&home, output.to_string(), origin);
        let provenance = ChartProvenance::new(command, self.clone(), home, context);
        Ok(Rendering {
            doubt: chart.doubt(),
            ..Rendering::new(manifests, provenance)
        })
    }

    /// Tells a failure that whoever installs the chart may not meet from one of a chart that is broken.
    fn may_be_for_want_of_a_value(
        &self,
        problem: &Problem,
        chart: &ChartTree,
        context: RenderContext,
    ) -> bool {
        let is_for_werf = context.files.is_file(&self.path.join("../werf.yaml"));
        let may_lack_one = self.may_lack_values
            && (is_for_werf
                || guesses::contains_any(&problem.message, MISSING_VALUE_SIGNS)
                || stand_ins::is_about_unfilled_metadata(
                    &problem.message,
                    &self.path,
                    context.files,
                ));

        let lacks_the_cluster = (self.may_lack_values || self.declared_in.is_some())
            && stand_ins::is_about_the_cluster(&problem.message, chart, context.files);

        may_lack_one || lacks_the_cluster
    }

    /// Nearly every pipeline sets a tag that is not known here, which must not excuse a chart that is
    /// broken anyway. `failure_with` renders the chart under other flags.
    fn may_be_for_a_placeholder(
        &self,
        problem: &Problem,
        failure_with: impl Fn(&[SetValue]) -> Option<Problem>,
    ) -> bool {
        let mut known = self.set.clone();
        known.retain(|value| !guesses::has_placeholder(&value.assignment));
        if known.len() == self.set.len() {
            return false;
        }

        !stand_ins::is_of_the_template(&problem.message)
            || failure_with(&known).is_none_or(|other| other.message != problem.message)
    }

    /// Renders it with the values of its own tests, or else with a placeholder for each value that it
    /// fails on.
    fn with_stand_ins(
        &self,
        failure: &Problem,
        chart: &Arc<ChartTree>,
        context: RenderContext,
    ) -> Option<Rendering> {
        let in_doubt = |rendering, stand_ins| Rendering {
            doubt: Some(Doubt::StandInValues(stand_ins)),
            ..rendering
        };

        if let Some(path) = stand_ins::test_values(&self.path, context.files) {
            let mut tested = self.clone();
            tested.values.insert(0, Values::File(path.clone()));
            if let Ok(rendering) = tested.render_tree(chart, context) {
                return Some(in_doubt(rendering, vec![paths::text(&path)]));
            }
        }

        let mut filled = self.clone();
        let mut names = Vec::new();
        let mut complaint = failure.message.clone();
        for _ in 0..stand_ins::MOST_PLACEHOLDERS {
            let lacking = stand_ins::lacking(&complaint, chart, context.files)?;
            let name = lacking.into_iter().find(|name| !names.contains(name))?;
            filled.set.push(stand_ins::placeholder_for(&name));
            names.push(name);

            match filled.render_tree(chart, context) {
                Ok(rendering) => {
                    let each = names.iter().map(|name| format!("a placeholder for {name}"));
                    return Some(in_doubt(rendering, each.collect()));
                }
                Err(problem) => complaint = problem.message,
            }
        }
        None
    }
}

impl Renderer for Chart {
    fn kind(&self) -> RendererKind {
        RendererKind::Chart
    }

    fn path(&self) -> &Path {
        &self.path
    }

    fn render(&self, context: RenderContext) -> Result<Rendering, Problem> {
        let home = self.home(context);
        if let Some(missing) = self
            .values
            .iter()
            .filter_map(Values::path)
            .find(|path| !context.files.is_file(path))
        {
            return Err(Problem::new(missing, "no such values file"));
        }

        let chart = ChartTree::read(&self.path, self.builds_dependencies, context)?;
        let missing = Vec::from_iter(chart.missing().into_iter().map(ToString::to_string));
        if !missing.is_empty() && !chart.has_own_workloads(context.files) {
            return Err(Problem::needs_network(&home, missing));
        }

        let result = match self.render_tree(&chart, context) {
            Err(problem) if problem.kind == ProblemKind::LacksValue && self.may_lack_values => self
                .with_stand_ins(&problem, &chart, context)
                .ok_or(problem),
            Ok(mut rendering) if self.may_lack_values => {
                if let Some(unset) = stand_ins::left_unset(&rendering.manifests.text) {
                    rendering.doubt = Some(Doubt::StandInValues(vec![unset.into()]));
                }
                Ok(rendering)
            }
            result => result,
        };
        match result {
            result if missing.is_empty() => result,
            Ok(rendering) => Ok(Rendering {
                doubt: Some(Doubt::UnfetchedDependencies(missing)),
                ..rendering
            }),
            // Its own templates may use a helper or a default of the chart that is missing.
            Err(_) => Err(Problem::needs_network(&home, missing)),
        }
    }

    fn inputs(&self, context: RenderContext) -> Vec<PathBuf> {
        let mut inputs = vec![self.path.clone()];
        inputs.extend(self.values.iter().filter_map(Values::path).cloned());

        // Rendering the chart reports why its dependencies cannot be read.
        if let Ok(tree) = ChartTree::read(&self.path, self.builds_dependencies, context) {
            inputs.extend(tree.inputs());
        }
        inputs
    }

    fn with_settings(&self, settings: &TargetSettings) -> Option<Arc<dyn Renderer>> {
        Some(Arc::new(Self {
            may_lack_values: self.may_lack_values,
            ..Self::new(&self.path, settings)
        }))
    }

    fn options(&self, files: &Files) -> Option<TargetOptions> {
        let mut values = Many::default();
        for one in &self.values {
            let Values::File(path) = one else {
                return None;
            };
            values.push(path.clone());
        }

        // The setting `set` is helm's `--set`, and none of its kin.
        let mut set = Many::default();
        for one in &self.set {
            if one.flag != "--set" {
                return None;
            }
            set.push(one.assignment.clone());
        }

        Some(TargetOptions {
            release: Some(self.release_name(files)),
            namespace: self.namespace.clone(),
            values: Some(values),
            set: Some(set),
            ..TargetOptions::default()
        })
    }

    /// These are the YAML files beside the chart's own, and those in a `values` folder of its.
    fn values_files(&self, files: &Files) -> Vec<PathBuf> {
        let mut found = files.children(&self.path);
        found.extend(files.children(&self.path.join("values")));

        found.retain(|path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            paths::is_yaml(path)
                && !CHART_TOOLING_FILES
                    .iter()
                    .any(|start| name.starts_with(start))
        });
        found.sort();
        found
    }
}
