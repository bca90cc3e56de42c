//! What is known of where a chart's rendering came from.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::dependencies::{self, CHART_FILE};
use super::experiment::{Experiment, MarkerType};
use super::release::Chart;
use super::template::{TemplateCommand, ValuesInput};
use super::unset_value;
use super::values::{SetValue, Values};
use crate::files::Files;
use crate::paths;
use crate::render::provenance::Untracked;
use crate::render::terraform::Evaluated;
use crate::render::{
    ChartWay, Influence, Layers, Provenance, RenderContext, TraceQuery, Traced, pairing,
};
use crate::yaml::{self, Document, Excerpt, Origin, Setting, Source};
use std::sync::Arc;

/// Each costs one more run of helm.
const MOST_EXPERIMENTS: usize = 24;

pub(super) struct ChartProvenance {
    command: TemplateCommand,
    /// The chart's own defaults come first, if they are in the repository.
    values: Vec<Values>,
    set: Vec<SetValue>,
    variables: Vec<Excerpt>,
    evaluated: Vec<Arc<Evaluated>>,
    /// The file that stands for templates which are not in the repository.
    home: PathBuf,
    inputs: Vec<PathBuf>,
    /// The inputs that are in the cache, or in a folder of other people's charts.
    foreign: Vec<PathBuf>,
    /// By the text that was marked, and the type of the markers. It is `None` where that could not
    /// be done.
    experiments: Mutex<BTreeMap<(String, MarkerType), Option<Experiment>>>,
}

impl ChartProvenance {
    pub fn new(
        command: TemplateCommand,
        release: Chart,
        home: PathBuf,
        context: RenderContext,
    ) -> Self {
        let Chart {
            mut values,
            set,
            variables,
            evaluated,
            ..
        } = release;
        let chart = &command.chart.path;
        let is_own_chart = home == paths::join(chart, CHART_FILE);
        let is_own = |path: &PathBuf| {
            !crate::files::is_cached(path)
                && (paths::is_within(path, &context.worktree.top)
                    || (is_own_chart && paths::is_within(path, chart)))
        };

        let (mut inputs, foreign): (Vec<_>, Vec<_>) =
            command.chart.inputs().into_iter().partition(is_own);
        inputs.extend(values.iter().filter_map(Values::path).cloned());
        if is_own_chart {
            values.insert(0, Values::File(paths::join(chart, "values.yaml")));
        }

        Self {
            command,
            values,
            set,
            variables,
            evaluated,
            home,
            inputs,
            foreign,
            experiments: Mutex::default(),
        }
    }

    /// A value that a template of values gave is taken to be from the one variable that has its
    /// text.
    fn variable_with(&self, text: &str) -> Option<Excerpt> {
        let mut found = Vec::new();
        for mapping in &self.variables {
            mapping.value().walk(&mut |value| {
                if value.text() == text {
                    found.push(Excerpt::of(value));
                }
            });
        }
        <[Excerpt; 1]>::try_from(found).ok().map(|[only]| only)
    }

    /// Whether one more layer of values gives the query's object the wanted settings.
    fn has_effect(&self, layer: &[Setting], query: &TraceQuery, wanted: &[Setting]) -> bool {
        let given = self
            .values
            .iter()
            .flat_map(|layer| layer.mappings(query.context.files));
        let layers: Vec<_> = given
            .map(|mapping| mapping.value().to_json())
            .chain([Setting::merged(layer, 0)])
            .map(ValuesInput::Json)
            .collect();
        let Ok(output) = self.command.run(&layers, &self.set, query.context) else {
            return false;
        };

        let source = Source::new(
            &self.command.chart.path,
            output.to_string(),
            Origin::Rendered,
        );
        let rendered = yaml::parse_valid(&source);
        query
            .position()
            .and_then(|position| pairing::twins(query.rendered, &rendered)[position])
            .is_some_and(|twin| unset_value::has_all(rendered[twin].root(), query.value, wanted))
    }

    /// A further layer of values, as it would be written in the last one that there is.
    fn in_last_layer(&self, mut settings: Vec<Setting>) -> Option<ChartWay> {
        let file = match self.values.last()? {
            Values::File(path) => path.clone(),
            Values::Written(mapping) => {
                let above = mapping.value().field_path();
                for setting in &mut settings {
                    setting.item.clone_from(&above);
                }
                mapping.value().source().path.clone()
            }
        };
        Some(ChartWay::Values { file, settings })
    }
}

impl Provenance for ChartProvenance {
    fn inputs(&self) -> &[PathBuf] {
        &self.inputs
    }

    fn may_ignore(&self, input: &Path) -> bool {
        let is_for_helm = paths::has_ending(input, &["yaml", "yml", "lock", "tgz"])
            || input.ends_with("values.schema.json")
            || input.iter().any(|part| part == "templates");
        !is_for_helm
            && !self
                .values
                .iter()
                .filter_map(Values::path)
                .any(|values| values == input)
    }

    fn layers(&self) -> Option<Layers> {
        let chart = &self.command.chart.path;
        if self.home != paths::join(chart, CHART_FILE) {
            return None;
        }

        let files = self.values.iter().map(|layer| match layer {
            Values::File(path) => path.clone(),
            Values::Written(mapping) => mapping.value().source().path.clone(),
        });
        Some(Layers {
            chart: chart.clone(),
            files: files.collect(),
        })
    }

    fn trace(&self, query: &TraceQuery) -> Option<Traced> {
        let text = query.innermost().text();
        if text.is_empty() || query.innermost().is_key() {
            return None;
        }

        let key = (text.to_owned(), MarkerType::of(query.wanted));
        let mut experiments = self.experiments.lock().ok()?;
        if !experiments.contains_key(&key)
            && experiments.values().flatten().count() < MOST_EXPERIMENTS
        {
            let experiment = Experiment::run(
                text,
                key.1,
                &self.command,
                &self.values,
                &self.set,
                query.context,
            );
            experiments.insert(key.clone(), experiment);
        }
        let traced = experiments.get(&key)?.as_ref()?.trace(query)?;

        let mut evaluated = self.evaluated.iter();
        if let Some(written) = evaluated.find_map(|values| values.trace(traced.value())) {
            return Some(written);
        }

        match traced.value().source().origin {
            Origin::File => Some(traced),
            _ => Some(Traced {
                at: self.variable_with(text).unwrap_or(traced.at),
                ..traced
            }),
        }
    }

    fn chart_way(&self, query: &TraceQuery, wanted: &[Setting]) -> Option<ChartWay> {
        let files = query.context.files;
        let (_, inside) = query.value.document().source_comment()?.split_once('/')?;
        let template = files.read(&self.command.chart.file_of(inside)).ok();
        let template = template.as_ref().map_or("", |source| &source.text);

        // A subchart's values are below its name.
        let parts: Vec<_> = inside.split('/').collect();
        let subcharts: Vec<_> = parts
            .chunks_exact(2)
            .take_while(|pair| pair[0] == "charts")
            .map(|pair| pair[1].to_owned())
            .collect();

        let layers: Vec<_> = self
            .values
            .iter()
            .flat_map(|layer| layer.mappings(files))
            .collect();
        let [named, written] = unset_value::known_keys(template, &layers);
        let named = named
            .into_iter()
            .map(|keys| [subcharts.clone(), keys].concat());

        for layer in unset_value::candidates(named.chain(written), wanted) {
            if self.has_effect(&layer, query, wanted) {
                return self.in_last_layer(layer);
            }
        }
        unset_value::is_fixed_in(template, query.value, wanted).then_some(ChartWay::Template)
    }

    /// helm heads each document with `# Source: <chart's name>/<path>`.
    fn template_of(&self, document: &Document) -> Option<PathBuf> {
        let (_, inside) = document.source_comment()?.split_once('/')?;
        let template = self.command.chart.file_of(inside);

        Some(if self.foreign.binary_search(&template).is_ok() {
            self.home.clone()
        } else {
            template
        })
    }

    /// Only a template that is not in the repository needs helm's own name for it.
    fn address_of(&self, document: &Document) -> Option<String> {
        let name = document.source_comment()?;
        if self.template_of(document)? == self.home {
            Some(format!("{name}, as rendered"))
        } else {
            None
        }
    }

    /// A values file or a helper may feed any template.
    fn influence_of(&self, input: &Path, rendered: &[Document], _: &Files) -> Influence {
        let is_template = input.iter().any(|part| part == "templates")
            && rendered
                .iter()
                .any(|document| self.template_of(document).as_deref() == Some(input));
        if is_template {
            Influence::ItsOwnObjects
        } else {
            Influence::Everything
        }
    }

    fn inputs_with_lost_comments(&self) -> Vec<&Path> {
        self.inputs
            .iter()
            .map(PathBuf::as_path)
            .filter(|path| !path.iter().any(|part| part == "templates"))
            .collect()
    }

    /// Fetched dependencies are usually ignored by git. A file with no ending, such as `.gitkeep`,
    /// is not one.
    fn untracked_inputs(
        &self,
        earlier: &dyn Fn(&Path) -> Option<PathBuf>,
        files: &Files,
    ) -> Untracked {
        let Some(earlier_chart) = earlier(&self.command.chart.path) else {
            return Untracked::default();
        };

        let has_dependencies = files
            .files_below(&earlier_chart.join("charts"))
            .is_ok_and(|paths| paths.iter().any(|path| path.extension().is_some()));
        if has_dependencies || !files.is_file(&earlier_chart.join(CHART_FILE)) {
            return Untracked::default();
        }

        let today = dependencies::listed(&self.command.chart.path, files);
        let lost = dependencies::listed(&earlier_chart, files)
            .into_iter()
            .filter(|dependency| !today.contains(dependency));
        let lost = lost.map(|dependency| format!("{} {}", dependency.name, dependency.version));
        Untracked {
            paths: files
                .files_below(&self.command.chart.path.join("charts"))
                .unwrap_or_default(),
            lost: lost.collect(),
        }
    }
}
