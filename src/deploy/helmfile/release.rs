//! What one release of a helmfile renders.

use std::path::Path;

use serde_json::{Value, json};

use super::state::State;
use crate::applier::ApplierTimeout;
use crate::applier::ApplyOptions;
use crate::applier::{Applier, ApplierName, DeployTool};
use crate::deploy::declaration::DeployContext;
use crate::deploy::deployable::UnreadField;
use crate::deploy::deployable::{Deployable, DeployableContent, Deployed};
use crate::deploy::origin;
use crate::doubt::Doubt;
use crate::gap::{Absence, GapCause};
use crate::limits;
use crate::model::reading::HELMFILE;
use crate::paths;
use crate::render::helm::{CHART_FILE, Capabilities, Chart, SetValue, Values};
use crate::render::kustomize::{self, Customization, Overlay};
use crate::store::Remote;
use crate::yaml;
use crate::yaml::YamlNode;
use crate::yaml::{Excerpt, Lookup};

/// This stops a cycle of templates.
const DEEPEST_TEMPLATE: usize = 4;

/// The release itself, or a template that it inherits.
#[derive(Clone)]
struct Layer {
    fields: Excerpt,
    /// The fields that are not inherited.
    except: Vec<String>,
}

impl Layer {
    fn child(&self, key: &str) -> Option<Excerpt> {
        if self.except.iter().any(|field| field == key) {
            return None;
        }
        self.fields.child(key)
    }
}

pub(super) struct Release<'r, 's> {
    /// The templates that it inherits, and then the release itself.
    layers: Vec<Layer>,
    file: &'r Path,
    state: &'r mut State<'s>,
    context: DeployContext<'r>,
    /// What its templates see as `.Release`.
    data: Value,
}

impl<'r, 's> Release<'r, 's> {
    pub fn new(
        written: &Excerpt,
        file: &'r Path,
        state: &'r mut State<'s>,
        context: DeployContext<'r>,
    ) -> Self {
        let mut layers = Vec::new();
        let of_release = |name: &str| {
            let mut entries = written.value().get("inherit").items();
            entries.any(|entry| entry.str("template") == name)
        };
        if let Some(defaults) = state.field("defaultInherit") {
            let names = defaults.value().items().chain([defaults.value()]);
            for name in names.map(YamlNode::text).filter(|name| !of_release(name)) {
                let template = template_named(name, state);
                add_layers(template, Vec::new(), state, DEEPEST_TEMPLATE, &mut layers);
            }
        }
        add_layers(
            Some(written.clone()),
            Vec::new(),
            state,
            DEEPEST_TEMPLATE,
            &mut layers,
        );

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
        let mut labels = json!({});
        let own = release
            .layers
            .iter()
            .filter_map(|layer| layer.child("labels"));
        for layer in release.state.all_of("commonLabels").into_iter().chain(own) {
            yaml::merge_json(&mut labels, &layer.value().to_json());
        }
        release.data = json!({
            "Name": json_of("name"),
            "Namespace": json_of("namespace"),
            "Chart": json_of("chart"),
            "ChartVersion": json_of("version"),
            "KubeContext": json_of("kubeContext"),
            "Labels": labels,
        });
        release
    }

    /// The helmfile's own namespace and context win over those of its releases.
    fn field(&self, key: &str) -> Option<Excerpt> {
        let own = self.layers.iter().rev().find_map(|layer| layer.child(key));
        match key {
            "namespace" | "kubeContext" => self.state.field(key).or(own),
            "apiVersions" | "kubeVersion" => own.or_else(|| self.state.field(key)),
            _ => own,
        }
    }

    pub fn unread(&self) -> Vec<UnreadField> {
        let name = self.data["Name"].as_str().unwrap_or_default();
        let owner = ApplierName::HelmfileRelease(name.into());

        let layers = self.layers.iter().map(|layer| layer.fields.value());
        layers
            .flat_map(|fields| UnreadField::all_in(Some(fields), (HELMFILE, "Release"), &owner))
            .collect()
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

    pub fn unit(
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
                    capabilities: self.capabilities(environment)?,
                    skips_schema: self.text("skipSchemaValidation")? == "true",
                    declared_in: Some(self.file.to_owned()),
                    builds_dependencies: true,
                    ..Chart::default()
                };
                self.state.values_path_prefix = self.text("valuesPathPrefix")?;
                let skipped_before = self.state.skipped_count;
                let added = self.add_values(&mut chart);
                self.state.values_path_prefix.clear();
                added?;
                // An optional file is often the one with the passwords, which each user writes.
                chart.may_lack_values = self.state.skipped_count > skipped_before;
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

    fn capabilities(&mut self, environment: Option<&str>) -> Result<Capabilities, GapCause> {
        let mut capabilities = Capabilities::of(&(self.context.settings_of)(environment));
        let version = Some(self.text("kubeVersion")?).filter(|version| !version.is_empty());
        capabilities.kube_version = version.or(capabilities.kube_version);

        for version in self.field("apiVersions").iter().flat_map(Excerpt::elements) {
            capabilities
                .api_versions
                .push(version.value().text().into());
        }
        Ok(capabilities)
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
        let mut waits = false;
        for key in ["wait", "atomic", "rollbackOnFailure"] {
            waits |= self.text(key)? == "true";
        }
        let options = ApplyOptions {
            recreates: self.text("updateStrategy")? == "reinstallIfForbidden",
            ..ApplyOptions::of_helm(name, namespace.as_deref().unwrap_or_default())
        };

        let timeout = self
            .field("timeout")
            .or_else(|| self.state.field("helmDefaults")?.child("timeout"));

        Ok(Applier {
            waits,
            timeout: ApplierTimeout::read(timeout, ApplierTimeout::OF_HELM),
            options,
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

        let mut manifests = render.files.files_below(folder).unwrap_or_default();
        manifests.retain(|path| paths::is_yaml(path));
        Deployable::new(DeployableContent::Files(manifests), applier)
    }

    fn remote(&mut self, chart: &str) -> Result<Remote, GapCause> {
        if let Some((name, version)) = chart.rsplit('/').next().and_then(paths::archive_name)
            && chart.contains("://")
        {
            return Ok(Remote::chart(chart, name, version));
        }

        let version = self.text("version")?;
        let (alias, name) = match chart.split_once('/') {
            Some(parts) if !chart.starts_with("oci://") => parts,
            _ => return Ok(Remote::oci_chart(chart, &version)),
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
        let owners = Vec::from_iter(self.layers.iter().map(|layer| layer.fields.clone()));
        let if_missing = self.state.if_missing(&owners);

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

            for key in ["setTemplate", "set", "setString"] {
                for entry in layer.child(key).iter().flat_map(Excerpt::elements) {
                    chart.set.push(self.set_value(key, &entry)?);
                }
            }
            if layer.child("secrets").is_some() {
                self.state.note_secrets(&layer.fields);
            }
        }

        chart.variables = self.state.value_mappings().cloned().collect();
        Ok(())
    }

    /// `list` is the key of the list that the entry is in.
    fn set_value(&mut self, list: &str, entry: &Excerpt) -> Result<SetValue, GapCause> {
        let written = entry.value();
        let mut text_of = |value: &str| match list {
            "setTemplate" => self.state.fill_text(value, Some(&self.data)),
            _ => Ok(value.to_owned()),
        };

        let name = text_of(written.str("name"))?;
        let listed = Vec::from_iter(written.get("values").items().map(YamlNode::text));
        let value = if listed.is_empty() {
            text_of(written.str("value"))?
        } else {
            text_of(&format!("{{{}}}", listed.join(",")))?
        };

        let file = text_of(written.str("file"))?;
        if !file.is_empty() {
            let path = paths::join(&self.state.folder, &file);
            let source = self.state.read_file(&path).ok_or(Absence::File(path))?;
            return Ok(SetValue::as_given(
                "--set-literal",
                &format!("{name}={}", source.text),
            ));
        }

        let flag = if list == "setString" {
            "--set-string"
        } else {
            "--set"
        };
        Ok(SetValue::one(flag, &name, &value, entry.child("value")))
    }
}

fn template_named(name: &str, state: &State) -> Option<Excerpt> {
    let all = state.all_of("templates");
    all.iter().rev().find_map(|templates| templates.child(name))
}

/// Adds what a release or a template inherits, and then itself.
fn add_layers(
    fields: Option<Excerpt>,
    except: Vec<String>,
    state: &State,
    depth: usize,
    layers: &mut Vec<Layer>,
) {
    let Some(fields) = fields else {
        return;
    };
    if depth == 0 || layers.len() > limits::DEPLOYED_UNITS {
        return;
    }

    for entry in fields.value().get("inherit").items() {
        let own = entry
            .get("except")
            .items()
            .map(|field| field.text().to_owned());
        let except = own.chain(except.iter().cloned()).collect();
        let template = template_named(entry.str("template"), state);
        add_layers(template, except, state, depth - 1, layers);
    }
    layers.push(Layer { fields, except });
}

fn as_yaml(mapping: &Excerpt) -> String {
    serde_yaml::to_string(&mapping.value().to_json()).unwrap_or_default()
}
