//! What helm-controller renders for a HelmRelease.
//!
//! It must agree with `ChartValuesFromReferences` in
//! <https://github.com/fluxcd/pkg/blob/main/chartutil/values.go>, and with `ShortenName` in
//! <https://github.com/fluxcd/helm-controller/blob/main/internal/release/name.go>.

use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::source;
use crate::applier::ApplierTimeout;
use crate::applier::ApplyOptions;
use crate::applier::{Applier, DeployTool};
use crate::deploy::declaration::{Declaration, DeployContext};
use crate::deploy::deployable::{Deployable, Deployed};
use crate::deploy::{catalog, origin};
use crate::doubt::{Doubt, UnseenInput};
use crate::files;
use crate::gap::{Absence, GapCause};
use crate::paths;
use crate::problem::Problem;
use crate::render::helm::{Capabilities, Chart, LONGEST_RELEASE_NAME, SetValue, Values};
use crate::render::kustomize::{self, Customization};
use crate::render::{RenderContext, Renderer, RendererKind, Rendering};
use crate::store::Remote;
use crate::yaml::{Excerpt, Lookup, YamlNode};

pub fn release(declaration: &Declaration, context: DeployContext) -> Deployed {
    let mut deployed = Deployed::default();
    let unit = unit(declaration, &mut deployed, context);
    deployed.add(unit);
    deployed
}

fn unit(
    declaration: &Declaration,
    deployed: &mut Deployed,
    context: DeployContext,
) -> Result<Deployable, GapCause> {
    let spec = declaration.spec();
    let destination = source::destination(declaration);
    let settings = (context.settings_of)(destination.as_deref());

    let own_namespace = Some(declaration.namespace.clone())
        .filter(|name| !name.is_empty())
        .or(settings.namespace.clone());
    let namespace = spec
        .non_empty("targetNamespace")
        .map(|name| name.text().to_owned())
        .or(own_namespace);

    let mut release = Release {
        chart: Chart {
            release: Some(release_name(declaration)),
            namespace: namespace.clone(),
            capabilities: Capabilities::of(&settings),
            skips_schema: ["install", "upgrade"]
                .iter()
                .any(|action| spec.get(action).is_true("disableSchemaValidation")),
            declared_in: Some(declaration.home.clone()),
            ..Chart::default()
        },
        post_renderers: post_renderers(declaration),
        fed_by: Vec::new(),
        doubt: None,
    };
    let is_by_path = release.find_chart(declaration, deployed, context)?;
    release.add_values(declaration, context);

    let mut options = ApplyOptions::of_helm(
        &release_name(declaration),
        namespace.as_deref().unwrap_or_default(),
    );
    options.owner_labels.extend([
        ("helm.toolkit.fluxcd.io/name", declaration.name().into()),
        (
            "helm.toolkit.fluxcd.io/namespace",
            declaration.namespace.clone(),
        ),
    ]);
    options.common_metadata = spec.get("commonMetadata").map(Excerpt::of);

    let timeout = spec.get("upgrade").get("timeout").or(spec.get("timeout"));
    let applier = Applier {
        options,
        timeout: ApplierTimeout::read(timeout.map(Excerpt::of), ApplierTimeout::OF_HELM),
        waits: !spec.get("upgrade").is_true("disableWait"),
        ..Applier::new(DeployTool::Helm, declaration.applier_name(), namespace)
    };
    Ok(Deployable {
        destination,
        doubt: release.doubt.clone(),
        fed_by: release.fed_by.clone(),
        is_self_contained: is_by_path,
        ..Deployable::rendered(release, applier)
    })
}

/// A name that is too long ends in part of its hash.
fn release_name(declaration: &Declaration) -> String {
    const HASH_BYTES: usize = 6;
    let spec = declaration.spec();

    let name = match (spec.str("releaseName"), spec.str("targetNamespace")) {
        ("", "") => declaration.name().to_owned(),
        ("", namespace) => format!("{namespace}-{}", declaration.name()),
        (name, _) => name.to_owned(),
    };
    if name.len() <= LONGEST_RELEASE_NAME {
        return name;
    }

    let hash: String = Sha256::digest(&name)[..HASH_BYTES]
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect();
    format!(
        "{}-{hash}",
        &name[..name.floor_char_boundary(LONGEST_RELEASE_NAME - hash.len() - 1)]
    )
}

fn post_renderers(declaration: &Declaration) -> Vec<Customization> {
    let mut all = Vec::new();

    for written in declaration
        .spec()
        .get("postRenderers")
        .items()
        .filter_map(|entry| entry.get("kustomize"))
    {
        let fields = [
            "patches",
            "patchesStrategicMerge",
            "patchesJson6902",
            "images",
        ];
        let mut customization = Customization::new(
            Some(Excerpt::of(written)),
            &fields,
            declaration.home.clone(),
        );
        source::write_patches_as_text(&mut customization.fields);
        all.push(customization);
    }
    all
}

struct Release {
    chart: Chart,
    post_renderers: Vec<Customization>,
    fed_by: Vec<Excerpt>,
    doubt: Option<Doubt>,
}

impl Release {
    /// Says whether the chart is given by its path in the checked repository.
    fn find_chart(
        &mut self,
        declaration: &Declaration,
        deployed: &mut Deployed,
        context: DeployContext,
    ) -> Result<bool, GapCause> {
        let mut spec = declaration.spec().get("chart").get("spec");

        if let Some(reference) = declaration.spec().get("chartRef") {
            let absent = || GapCause::ReferenceAbsent(source::name_in(Some(reference)));
            let object =
                source::referred(Some(reference), declaration, context).ok_or_else(absent)?;
            self.fed_by.push(object.clone());
            spec = object.value().get("spec");

            if reference.str("kind") != "HelmChart" {
                let version = ["semver", "tag", "digest"]
                    .iter()
                    .find_map(|key| spec.get("ref").non_empty(key));
                let version = version
                    .map_or("", YamlNode::text)
                    .split('@')
                    .next()
                    .unwrap_or_default()
                    .replace('_', "+");
                let remote =
                    Remote::oci_chart(spec.str("url"), version.trim_start_matches("latest"));
                self.take_chart(origin::find_chart(&remote, deployed, context.render)?);
                return Ok(false);
            }
        }

        let reference = spec.get("sourceRef");
        let is_by_path = reference.str("kind") != "HelmRepository";
        let found = if is_by_path {
            let found = source::find(reference, spec.str("chart"), declaration, context)?;
            deployed.claims.push(found.claim());
            found
        } else {
            let url = source::referred(reference, declaration, context)
                .map_or("", |object| object.value().get("spec").str("url"));
            let remote = Remote::chart(url, spec.str("chart"), spec.str("version"));
            origin::find_chart(&remote, deployed, context.render)?
        };
        let values_root = found.root.clone();
        self.take_chart(found);
        self.chart.drops_defaults = spec.get("valuesFiles").has_items();

        for name in spec
            .get("valuesFiles")
            .items()
            .chain(spec.get("valuesFile"))
        {
            let path: PathBuf = paths::join(&values_root, name.text());
            if origin::is_inside(&path, &values_root, context.render) {
                self.chart.values.push(Values::File(path));
            } else if !spec.is_true("ignoreMissingValuesFiles") {
                return Err(Absence::FromSource(name.text().into()).into());
            }
        }
        Ok(is_by_path && !files::is_cached(&self.chart.path))
    }

    fn take_chart(&mut self, found: origin::Found) {
        self.chart.path = found.path;
        self.doubt = found.doubt;
    }

    /// Inline values win over those from other objects, and a `targetPath` wins over both.
    fn add_values(&mut self, declaration: &Declaration, context: DeployContext) {
        for reference in declaration.spec().get("valuesFrom").items() {
            let object = source::referred(Some(reference), declaration, context);
            let key = reference
                .non_empty("valuesKey")
                .map_or("values.yaml", YamlNode::text);
            let entry = object.and_then(|object| {
                catalog::data_of(object)
                    .into_iter()
                    .rfind(|(name, _)| name == key)
            });
            if entry.is_none() && reference.is_true("optional") {
                continue;
            }

            let text = entry.and_then(|(_, text)| text);
            self.fed_by.extend(object.cloned());
            self.chart.has_secret_values |= text.is_some() && reference.str("kind") == "Secret";

            match (reference.non_empty("targetPath"), text) {
                (Some(path), Some(text)) if reference.is_true("literal") => {
                    let assignment = format!("{}={}", path.text(), text.value().text());
                    self.chart
                        .set
                        .push(SetValue::as_given("--set-literal", &assignment));
                }
                (Some(path), Some(text)) => self.chart.set.push(set_value(path.text(), text)),
                (Some(path), None) => self.chart.set.push(SetValue::one(
                    "--set-string",
                    path.text(),
                    "<unknown>",
                    None,
                )),
                (None, Some(text)) => self.add_referred_values(text),
                (None, None) => {
                    let object = UnseenInput::Object(source::name_in(Some(reference)));
                    self.doubt = Some(Doubt::UnseenInput(declaration.applier_name(), object));
                }
            }
        }

        self.chart.values.extend(
            declaration
                .object
                .child("spec")
                .and_then(|spec| spec.child("values"))
                .map(Values::Written),
        );
    }

    /// They win over the `targetPath` of each earlier reference, which helm would set last.
    fn add_referred_values(&mut self, text: Excerpt) {
        for layer in Values::of(text) {
            if let Values::Written(mapping) = &layer {
                self.chart.set.retain(|earlier| {
                    let path = earlier.assignment.split('=').next().unwrap_or_default();
                    path.split('.')
                        .try_fold(mapping.value(), Lookup::get)
                        .is_none()
                });
            }
            self.chart.values.push(layer);
        }
    }
}

fn set_value(path: &str, written: Excerpt) -> SetValue {
    let text = written.value().text().to_owned();
    let unquoted = text.trim_matches(['"', '\'']);

    SetValue::one(
        if unquoted == text {
            "--set"
        } else {
            "--set-string"
        },
        path,
        unquoted,
        Some(written),
    )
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
        for customization in &self.post_renderers {
            rendering = kustomize::post_render(rendering, customization.clone(), context)?;
        }
        Ok(rendering)
    }

    fn inputs(&self, context: RenderContext) -> Vec<PathBuf> {
        self.chart.inputs(context)
    }
}
