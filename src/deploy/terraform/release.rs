//! What the Helm provider renders for a `helm_release`. Before its version 3 each `set` is a block,
//! and from then on an item of a list. Both evaluate to the same value.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::applier::{Applier, ApplierName, ApplierTimeout, ApplyOptions, DeployTool};
use crate::deploy::declaration::DeployContext;
use crate::deploy::deployable::{Deployable, Deployed};
use crate::deploy::origin;
use crate::doubt::Doubt;
use crate::gap::{Absence, GapCause};
use crate::paths;
use crate::problem::Problem;
use crate::render::helm::{Capabilities, Chart, SetValue, Values};
use crate::render::terraform::{Evaluated, Origins, PlannedResource};
use crate::render::{RenderContext, Renderer, RendererKind, Rendering};
use crate::secrets;
use crate::store::Remote;
use crate::terraform::{self, Making, Value};
use crate::yaml::{Excerpt, Lookup};

pub(super) fn waits(arguments: &Value) -> bool {
    let flag = |name| arguments.get(name).and_then(|value| value.flag().ok());
    flag("wait") != Some(false) || flag("atomic") == Some(true)
}

pub(super) fn deployable(
    planned: &PlannedResource,
    origins: &Arc<Origins>,
    deployed: &mut Deployed,
    context: DeployContext,
) -> Result<Deployable, GapCause> {
    let resource = &planned.resource;
    let arguments = &resource.arguments;
    let name = ApplierName::Terraform(resource.address.clone());

    let mut release = Release::new(arguments, origins, deployed, context)?;
    release.chart.declared_in = Some(resource.place.source().path.clone());
    if let Some(before) = &planned.before {
        let earlier = Release::new(before, origins, deployed, context);
        release.before = earlier.ok().map(|earlier| earlier.chart);
    }

    let chart = &release.chart;
    let timeout = arguments.get("timeout").map(|seconds| {
        let place = seconds.place.as_ref().unwrap_or(&resource.place);
        Excerpt::foreign(
            place.source(),
            place.span(),
            &seconds.shown().unwrap_or_default(),
        )
    });
    let applier = Applier {
        options: ApplyOptions::of_helm(
            chart.release.as_deref().unwrap_or_default(),
            chart.namespace.as_deref().unwrap_or_default(),
        ),
        waits: waits(arguments),
        timeout: ApplierTimeout::read(timeout, ApplierTimeout::OF_HELM),
        ..Applier::new(DeployTool::Helm, name.clone(), chart.namespace.clone())
    };

    let mut doubt = release.doubt.clone();
    if arguments.block("postrender").is_some() {
        doubt = Some(Doubt::Plugin("that is its `postrender`".into()));
    }
    Ok(Deployable {
        doubt,
        is_self_contained: release.is_local && release.placeholders.is_empty(),
        ..Deployable::rendered(release, applier)
    })
}

struct Release {
    chart: Chart,
    /// The release that is running, if a plan shows it.
    before: Option<Chart>,
    is_local: bool,
    /// The names of the unknown values that the chart is given.
    placeholders: Vec<String>,
    doubt: Option<Doubt>,
}

impl Release {
    fn new(
        arguments: &Value,
        origins: &Arc<Origins>,
        deployed: &mut Deployed,
        context: DeployContext,
    ) -> Result<Self, GapCause> {
        let text = |name| Some(arguments.get(name)?.text().ok()?.into_owned());
        let is_on = |name| text(name).is_some_and(|flag| flag == "true");

        let mut release = Self {
            chart: Chart {
                release: text("name"),
                namespace: text("namespace"),
                capabilities: Capabilities::of(&(context.settings_of)(None)),
                builds_dependencies: is_on("dependency_update"),
                ..Chart::default()
            },
            before: None,
            is_local: false,
            placeholders: Vec::new(),
            doubt: None,
        };

        // helm takes no placeholder for either of these.
        for key in ["name", "namespace"] {
            if let Some(unknown) = arguments.get(key).and_then(Value::first_unknown) {
                release.doubt = Some(Doubt::UnknownValue(unknown.into()));
            }
        }
        if arguments.get("namespace").is_none() {
            release.chart.namespace = Some("default".into());
        }

        release.find_chart(arguments, origins, deployed, context.render)?;
        release.add_values(arguments, origins);
        Ok(release)
    }

    /// As the provider does, this takes a chart that is on the disk before one of a repository.
    fn find_chart(
        &mut self,
        arguments: &Value,
        origins: &Origins,
        deployed: &mut Deployed,
        context: RenderContext,
    ) -> Result<(), GapCause> {
        let text = |name| match arguments.get(name) {
            Some(value) => value
                .text()
                .map(String::from)
                .map_err(|_| GapCause::unknown(value.first_unknown())),
            None => Ok(String::new()),
        };
        let (name, repository) = (text("chart")?, text("repository")?);

        let root = if origins.is_plan {
            paths::folder_of(&origins.path)
        } else {
            origins.path.clone()
        };
        let mut local = paths::join(&root.join(&repository), &name);
        if local.is_absolute() && root.is_relative() {
            local = paths::route(&local, Path::new("."));
        }
        if !repository.contains("://") && context.files.exists(&local) {
            deployed.claims.push(local.clone());
            (self.chart.path, self.is_local) = (local, true);
            return Ok(());
        }

        let version = text("version")?;
        let remote = match name.split_once('/') {
            _ if name.starts_with("oci://") => Remote::oci_chart(&name, &version),
            _ if name.starts_with(['.', '/']) || name.contains("://") => {
                return Err(Absence::Chart(name).into());
            }
            Some((alias, own)) if repository.is_empty() => {
                Remote::chart(&format!("@{alias}"), own, &version)
            }
            _ if repository.contains("://") => Remote::chart(&repository, &name, &version),
            _ if repository.is_empty() => return Err(Absence::Chart(name).into()),
            _ => Remote::chart(&format!("@{repository}"), &name, &version),
        };

        let found = origin::find_chart(&remote, deployed, context)?;
        self.chart.path = found.path;
        self.doubt = self.doubt.take().or(found.doubt);
        Ok(())
    }

    /// The list of `values` comes first, and each `set` wins over it.
    fn add_values(&mut self, arguments: &Value, origins: &Arc<Origins>) {
        for text in self.items(arguments.get("values")) {
            if let Some(Making::File(source)) = text.making() {
                self.chart.values.push(Values::File(source.path.clone()));
                continue;
            }

            let Some(documents) = terraform::documents_in(text) else {
                self.lack(text);
                continue;
            };
            for mapping in documents {
                if mapping.entries().is_none() {
                    self.lack(&mapping);
                } else if let Some(written) = self.hand_over(mapping, origins) {
                    self.chart.values.push(Values::Written(written));
                }
            }
        }

        for argument in ["set", "set_list", "set_sensitive", "set_wo"] {
            for entry in self.items(arguments.get(argument)) {
                self.add_assignment(
                    entry,
                    matches!(argument, "set_sensitive" | "set_wo"),
                    origins,
                );
            }
        }
    }

    fn add_assignment(&mut self, entry: &Value, is_secret: bool, origins: &Arc<Origins>) {
        let Some(name) = entry.get("name").and_then(|name| name.text().ok()) else {
            return self.lack(entry);
        };
        let value = entry.get("value").cloned().unwrap_or("".into());

        let text = match value.items() {
            Some(items) => format!(
                "{{{}}}",
                Vec::from_iter(items.iter().flat_map(Value::shown)).join(",")
            ),
            None => value.shown().unwrap_or_default().into_owned(),
        };
        if is_secret && value.is_known() {
            secrets::record_value(&text);
            self.chart.has_secret_values = true;
        }

        let flag = match entry
            .get("type")
            .and_then(|name| name.text().ok())
            .as_deref()
        {
            Some("literal") => "--set-literal",
            Some("string") => "--set-string",
            _ => "--set",
        };
        let written = self.hand_over(Value::map([("value", value)]), origins);
        let at = written.and_then(|mapping| Some(Excerpt::of(mapping.value().get("value")?)));
        self.chart.set.push(match flag {
            "--set-literal" => SetValue::as_given(flag, &format!("{name}={text}")),
            _ => SetValue::one(flag, &name, &text, at),
        });
    }

    fn items<'v>(&mut self, list: Option<&'v Value>) -> &'v [Value] {
        if let Some(list) = list.filter(|list| list.is_unknown()) {
            self.lack(list);
        }
        list.and_then(Value::items).unwrap_or_default()
    }

    /// Notes that the chart is rendered without some values.
    fn lack(&mut self, value: &Value) {
        let name = value
            .first_unknown()
            .unwrap_or("a text of `values` that is no mapping");
        self.doubt = Some(Doubt::UnknownValue(name.into()));
    }

    fn hand_over(&mut self, value: Value, origins: &Arc<Origins>) -> Option<Excerpt> {
        value.walk(&mut |part| {
            if part.is_unknown() {
                self.placeholders
                    .extend(part.first_unknown().map(String::from));
            }
        });

        let evaluated = Evaluated::new(value, origins)?;
        let written = evaluated.written.clone();
        self.chart.evaluated.push(Arc::new(evaluated));
        Some(written)
    }
}

impl Renderer for Release {
    fn kind(&self) -> RendererKind {
        self.chart.kind()
    }

    fn path(&self) -> &Path {
        self.chart.path()
    }

    fn render(&self, context: RenderContext) -> Result<Rendering, Problem> {
        let mut rendering = self.chart.render(context)?;

        // A placeholder that comes out as it went in is one in the manifests too. One that does not
        // has taken a branch of a template, or was turned into a number.
        let mut placeholders = self.placeholders.iter();
        if let Some(used_up) =
            placeholders.find(|name| !rendering.manifests.text.contains(&format!("${{{name}}}")))
        {
            rendering.doubt = Some(Doubt::UnknownValue(used_up.clone()));
        }

        if let Some(before) = &self.before {
            rendering.running = before.render(context).ok().map(|earlier| earlier.manifests);
        }
        Ok(rendering)
    }

    fn inputs(&self, context: RenderContext) -> Vec<PathBuf> {
        self.chart.inputs(context)
    }
}
