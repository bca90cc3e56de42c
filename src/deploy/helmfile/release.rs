//! From a helmfile's state to what each of its releases renders.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::state::{IfMissing, State};
use crate::applier::{Applier, ApplierName, DeployTool};
use crate::deploy::declaration::DeployContext;
use crate::deploy::deployable::{Deployable, DeployableContent, Deployed, Unplayed};
use crate::deploy::origin;
use crate::doubt::{Doubt, UnseenInput};
use crate::gap::{Absence, GapCause};
use crate::paths;
use crate::render::helm::{CHART_FILE, Capabilities, Chart, SetValue, Values};
use crate::render::kustomize::{self, Customization, Overlay};
use crate::store::Remote;
use crate::yaml::{Excerpt, Lookup};

const DEFAULT_ENVIRONMENT: &str = "default";

/// This stops a cycle of helmfiles.
const DEEPEST_HELMFILE: usize = 8;

/// helmfile looks for these by default.
pub fn is_helmfile(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let name = name.trim_end_matches(".gotmpl");

    let is_in_folder = path
        .parent()
        .is_some_and(|folder| folder.ends_with("helmfile.d"));
    matches!(name, "helmfile.yaml" | "helmfile.yml")
        || (is_in_folder && paths::is_yaml(Path::new(name)))
}

/// `helmfile -f` takes a file of any name. It goes by lines, since a helmfile may be a template.
pub fn looks_like_a_helmfile(text: &str) -> bool {
    let has_top_key = |key: &str| text.lines().any(|line| line.starts_with(key));
    let has_entry = |key: &str| {
        text.lines()
            .any(|line| line.trim_start_matches([' ', '-']).starts_with(key))
    };

    text.contains("releases:")
        && has_top_key("releases:")
        && has_entry("chart:")
        && has_entry("name:")
        && !has_top_key("kind:")
}

pub struct Environment {
    /// It is `None` for the default one.
    pub name: Option<String>,
    pub deployed: Deployed,
    /// The helmfiles, bases and values files that were read.
    pub read: Vec<PathBuf>,
}

pub fn environments(file: &Path, context: DeployContext) -> Vec<Environment> {
    // The default environment may well lack values, but its first parts still name the others.
    let mut probe = State::new(file, DEFAULT_ENVIRONMENT, context.render);
    _ = probe.load(file);
    let mut names = probe.environment_names();
    if names.is_empty() {
        names.insert(DEFAULT_ENVIRONMENT.into());
    }

    let mut all = Vec::new();
    for name in names {
        let mut environment = Environment {
            name: Some(name.clone()).filter(|name| name != DEFAULT_ENVIRONMENT),
            deployed: Deployed::default(),
            read: Vec::new(),
        };
        environment.add_helmfile(
            file,
            State::new(file, &name, context.render),
            &[],
            DEEPEST_HELMFILE,
            context,
        );
        all.push(environment);
    }
    all
}

impl Environment {
    /// `inherited` are the files that the helmfiles above it have read.
    fn add_helmfile(
        &mut self,
        file: &Path,
        mut state: State,
        inherited: &[PathBuf],
        depth: usize,
        context: DeployContext,
    ) {
        if let Err(reason) = state.load(file) {
            self.deployed.unplayed.push(reason.into());
            self.claim_charts_near(file, context);
            self.read.append(&mut state.read);
            return;
        }

        for entry in state.all_of("helmfiles").iter().flat_map(Excerpt::elements) {
            let name = entry.value().get("path").unwrap_or(entry.value()).text();
            let pattern = paths::join(&state.folder, name);
            let inner_files = match context.render.files.matching(&pattern) {
                Ok(found) => found,
                Err(problem) => {
                    let cause =
                        GapCause::InFile(problem.file.clone(), Box::new(problem.as_gap_cause()));
                    self.deployed.unplayed.push(cause.into());
                    continue;
                }
            };
            if inner_files.is_empty() || depth == 0 {
                self.deployed
                    .unplayed
                    .push(GapCause::from(Absence::Helmfile(name.into())).into());
                continue;
            }

            for inner_file in inner_files {
                let mut inner = State::new(&inner_file, state.environment, context.render);
                inner.from_parent = state
                    .mappings(entry.child("values"), None, IfMissing::Skip)
                    .unwrap_or_default();
                let read_above = [inherited, &state.read].concat();
                self.add_helmfile(&inner_file, inner, &read_above, depth - 1, context);
            }
        }

        let read_for_all = [inherited, &state.read].concat();
        for written in state.releases() {
            let unseen = state.unseen.clone();
            let read_before = state.read.len();
            let mut release = Release::new(&written, file, &mut state, context);
            match release.unit(self.name.as_deref(), &mut self.deployed) {
                Ok(None) => {}
                Ok(Some(mut unit)) => {
                    let read =
                        BTreeSet::from_iter(read_for_all.iter().chain(&state.read[read_before..]));
                    unit.fed_by.extend(
                        read.into_iter()
                            .filter_map(|path| Excerpt::standing_for(path)),
                    );
                    self.deployed.units.push(unit);
                }
                Err(cause) => self.deployed.unplayed.push(Unplayed {
                    subject: Some(ApplierName::HelmfileRelease(
                        written.value().str("name").into(),
                    )),
                    cause,
                }),
            }
            state.unseen = unseen;
        }
        self.read.append(&mut state.read);
    }

    /// The charts that a helmfile names are not deployed on their defaults, even if it cannot be
    /// filled in.
    fn claim_charts_near(&mut self, file: &Path, context: DeployContext) {
        let Ok(source) = context.render.files.read(file) else {
            return;
        };

        for (_, name) in source
            .text
            .lines()
            .filter_map(|line| line.split_once("chart:"))
        {
            let chart = name
                .trim()
                .split([',', '}', ' '])
                .next()
                .unwrap_or_default()
                .trim_matches(['"', '\'']);
            if !chart.is_empty() {
                self.deployed
                    .claims
                    .push(paths::join(&paths::folder_of(file), chart));
            }
        }
    }
}

struct Release<'r, 's> {
    /// The templates that it inherits, and then the release itself.
    layers: Vec<Excerpt>,
    file: &'r Path,
    state: &'r mut State<'s>,
    context: DeployContext<'r>,
    /// What its templates see as `.Release`.
    data: Value,
}

impl<'r, 's> Release<'r, 's> {
    fn new(
        written: &Excerpt,
        file: &'r Path,
        state: &'r mut State<'s>,
        context: DeployContext<'r>,
    ) -> Self {
        let templates = state.all_of("templates");
        let inherited = written.value().get("inherit").items().filter_map(|entry| {
            templates
                .iter()
                .rev()
                .find_map(|all| all.child(entry.str("template")))
        });
        let layers = inherited.chain([written.clone()]).collect();

        let mut release = Self {
            layers,
            file,
            state,
            context,
            data: Value::Null,
        };
        let json_of = |key| {
            release
                .field(key)
                .map_or(Value::from(""), |value| value.value().to_json())
        };
        release.data = json!({"Name": json_of("name"), "Namespace": json_of("namespace"), "Chart": json_of("chart"), "Labels": json_of("labels")});
        release
    }

    fn field(&self, key: &str) -> Option<Excerpt> {
        self.layers.iter().rev().find_map(|layer| layer.child(key))
    }

    /// It is empty if neither the release nor `helmDefaults` has the field.
    fn text(&mut self, key: &str) -> Result<String, GapCause> {
        match self
            .field(key)
            .or_else(|| self.state.field("helmDefaults")?.child(key))
        {
            Some(value) => self.state.fill_text(value.value().text(), Some(&self.data)),
            None => Ok(String::new()),
        }
    }

    fn is_installed(&mut self) -> Result<bool, GapCause> {
        let condition = self.text("condition")?;
        let is_enabled = condition.is_empty()
            || self
                .state
                .values()
                .pointer(&format!("/{}", condition.replace('.', "/")))
                == Some(&true.into());

        Ok(is_enabled
            && self.text("installed")? != "false"
            && self.text("installedTemplate")?.trim() != "false")
    }

    fn unit(
        &mut self,
        environment: Option<&str>,
        deployed: &mut Deployed,
    ) -> Result<Option<Deployable>, GapCause> {
        let files = self.context.render.files;
        let chart_name = self.text("chart")?;
        let local = Some(paths::join(&self.state.folder, &chart_name))
            .filter(|path| self.context.render.worktree.holds(path, files));
        deployed.claims.extend(local.clone());
        if !self.is_installed()? {
            return Ok(None);
        }

        let name = self.text("name")?;
        let namespace = Some(self.text("namespace")?).filter(|name| !name.is_empty());
        self.data["Namespace"] = namespace.clone().unwrap_or_default().into();
        let applier = self.applier(&name, namespace.clone())?;
        let destination = Some(self.text("kubeContext")?)
            .filter(|name| !name.is_empty() && environment.is_none());

        let mut unit = match &local {
            Some(folder) if files.is_folder(folder) && !files.is_file(&folder.join(CHART_FILE)) => {
                self.manifests(folder, applier)
            }
            _ => {
                let (path, doubt) = match &local {
                    Some(path) => (path.clone(), None),
                    None => {
                        let remote = self.remote(&chart_name)?;
                        let found = origin::find_chart(&remote, deployed, self.context.render)?;
                        (found.path, found.doubt)
                    }
                };
                let mut chart = Chart {
                    path,
                    release: Some(name),
                    namespace,
                    capabilities: Capabilities::of(&(self.context.settings_of)(environment)),
                    declared_in: Some(self.file.to_owned()),
                    builds_dependencies: true,
                    ..Chart::default()
                };
                self.add_values(&mut chart)?;
                let unseen = self.state.unseen.clone();
                Deployable {
                    doubt: unseen
                        .map(|input| Doubt::UnseenInput(applier.name.clone(), input))
                        .or(doubt),
                    ..Deployable::rendered(chart, applier)
                }
            }
        };
        unit.destination = destination;
        unit.is_self_contained = local.is_some();
        Ok(Some(unit))
    }

    fn applier(&mut self, name: &str, namespace: Option<String>) -> Result<Applier, GapCause> {
        // An entry of `needs` may start with a context and a namespace.
        let applier_name = |need: &str| {
            ApplierName::HelmfileRelease(need.rsplit('/').next().unwrap_or(need).into())
        };
        let needs = self
            .field("needs")
            .map(|needs| needs.elements())
            .unwrap_or_default();
        let waits = self.text("wait")? == "true" || self.text("atomic")? == "true";

        Ok(Applier {
            waits,
            after: needs
                .iter()
                .map(|need| applier_name(need.value().text()))
                .collect(),
            ..Applier::new(DeployTool::Helm, applier_name(name), namespace)
        })
    }

    /// helmfile makes a chart of a kustomization, or of a folder of manifests.
    fn manifests(&self, folder: &Path, applier: Applier) -> Deployable {
        let render = self.context.render;

        if kustomize::file_in(folder, render.files).is_some() {
            return Deployable::rendered(
                Overlay::customized(
                    folder,
                    Customization::new(None, &[], self.file.to_owned()),
                    render,
                ),
                applier,
            );
        }

        // A pattern of one level enters no linked folder, and so cannot pass the limit on links.
        let manifests = render.files.matching(&folder.join("*.y*ml"));
        Deployable::new(
            DeployableContent::Files(manifests.unwrap_or_default()),
            applier,
        )
    }

    fn remote(&mut self, chart: &str) -> Result<Remote, GapCause> {
        if let Some((name, version)) = chart
            .rsplit('/')
            .next()
            .and_then(paths::archive_name)
            .filter(|_| chart.contains("://"))
        {
            return Ok(Remote::chart(chart, name, version));
        }

        let version = self.text("version")?;
        let Some((alias, name)) = chart
            .split_once('/')
            .filter(|_| !chart.starts_with("oci://"))
        else {
            return Ok(Remote::oci_chart(chart, &version));
        };
        if chart.starts_with('.') || chart.contains("://") {
            return Err(Absence::Chart(chart.into()).into());
        }

        let repositories: Vec<_> = self
            .state
            .all_of("repositories")
            .iter()
            .flat_map(Excerpt::elements)
            .collect();
        Ok(
            match repositories
                .iter()
                .map(Excerpt::value)
                .rfind(|entry| entry.str("name") == alias)
            {
                Some(entry) if entry.is_true("oci") => {
                    Remote::oci_chart(&format!("oci://{}/{name}", entry.str("url")), &version)
                }
                Some(entry) => Remote::chart(entry.str("url"), name, &version),
                None => Remote::chart(&format!("@{alias}"), name, &version),
            },
        )
    }

    fn add_values(&mut self, chart: &mut Chart) -> Result<(), GapCause> {
        let if_missing = self.state.if_missing(&self.layers);

        for layer in self.layers.clone() {
            for key in ["valuesTemplate", "values"] {
                for mapping in
                    self.state
                        .mappings(layer.child(key), Some(&self.data), if_missing)?
                {
                    let is_template =
                        key == "valuesTemplate" && mapping.value().written().contains("{{");
                    let filled = if is_template {
                        self.state
                            .filled(&as_yaml(&mapping), self.file, Some(&self.data))?
                    } else {
                        vec![mapping]
                    };
                    chart.values.extend(filled.into_iter().map(Values::Written));
                }
            }

            for (key, flag) in [("set", "--set"), ("setString", "--set-string")] {
                for entry in layer.child(key).iter().flat_map(Excerpt::elements) {
                    let written = entry.value();
                    let listed =
                        Vec::from_iter(written.get("values").items().map(|item| item.text()));
                    let value = if listed.is_empty() {
                        written.str("value").to_owned()
                    } else {
                        format!("{{{}}}", listed.join(","))
                    };
                    chart.set.push(SetValue::one(
                        flag,
                        written.str("name"),
                        &value,
                        entry.child("value"),
                    ));
                }
            }

            self.state.note_secrets(&layer);
            let is_changed_later = |key: &&str| layer.value().has(key);
            if let Some(key) = [
                "jsonPatches",
                "strategicMergePatches",
                "transformers",
                "postRenderer",
            ]
            .into_iter()
            .find(is_changed_later)
            {
                self.state.unseen = Some(UnseenInput::Field(key));
            }
        }

        chart.variables = self.state.value_mappings().cloned().collect();
        Ok(())
    }
}

fn as_yaml(mapping: &Excerpt) -> String {
    serde_yaml::to_string(&mapping.value().to_json()).unwrap_or_default()
}
