//! What Argo CD's repository server renders for an Application.
//!
//! It must agree with `GenerateManifests`, `helmTemplate` and `findManifests` in
//! <https://github.com/argoproj/argo-cd/blob/master/reposerver/repository/repository.go>.

use std::path::{Path, PathBuf};

use globset::Glob;

use super::clusters;
use super::source_options::SourceOptions;
use crate::applier::ApplyOptions;
use crate::applier::TRACKING_ID;
use crate::applier::{Applier, DeployTool};
use crate::deploy::argo::source_options::SourceTool;
use crate::deploy::declaration::{Declaration, DeployContext};
use crate::deploy::deployable::UnreadField;
use crate::deploy::deployable::{Deployable, DeployableContent, Deployed};
use crate::deploy::origin::{self, Found, GitPath};
use crate::doubt::{Doubt, UnseenInput};
use crate::gap::{Absence, GapCause};
use crate::model::reading;
use crate::render::helm::{Capabilities, Chart, SetValue, Values};
use crate::render::kustomize;
use crate::render::kustomize::Overlay;
use crate::store::Remote;
use crate::sync_fault::SyncFault;
use crate::sync_fault::SyncFaultCause;
use crate::yaml::{Excerpt, Lookup, YamlNode};
use crate::{files, guesses, paths};

pub fn application(declaration: &Declaration, context: DeployContext) -> Deployed {
    let spec = declaration.spec();
    let written = if spec.get("sources").has_items() {
        spec.get("sources").items().collect()
    } else {
        Vec::from_iter(spec.get("source"))
    };

    let application = Application {
        declaration,
        context,
        sources: written.into_iter().map(Excerpt::of).collect(),
        destination: clusters::name_of(spec.get("destination"), context),
        namespace: spec
            .get("destination")
            .non_empty("namespace")
            .map(|name| name.text().into()),
    };

    let mut deployed = Deployed::default();
    if application.sources.is_empty() {
        deployed.unplayed.push(GapCause::NoSource.into());
    }

    // A source that only lends its files to the others deploys nothing.
    let deploys = |source: &&Excerpt| {
        !source.value().has("ref") || source.value().has("path") || source.value().has("chart")
    };
    for source in application.sources.iter().filter(deploys) {
        let unit = application.unit(source, &mut deployed);
        deployed.add(unit);
    }
    deployed
}

fn apply_options(declaration: &Declaration) -> ApplyOptions {
    let spec = declaration.spec();
    let policy = spec.get("syncPolicy");
    let sync_options = Vec::from_iter(policy.get("syncOptions").items().map(YamlNode::text));

    let mut options = ApplyOptions {
        owner_annotations: vec![(TRACKING_ID, declaration.name().into())],
        sync_options: sync_options.iter().map(|&option| option.into()).collect(),
        ..ApplyOptions::default()
    };
    if sync_options.contains(&"CreateNamespace=true") {
        options.namespace_metadata = policy.get("managedNamespaceMetadata").map(Excerpt::of);
    }
    if sync_options.contains(&"RespectIgnoreDifferences=true") {
        options.kept_fields = spec
            .get("ignoreDifferences")
            .items()
            .map(Excerpt::of)
            .collect();
    }
    options
}

struct Application<'d> {
    declaration: &'d Declaration,
    context: DeployContext<'d>,
    sources: Vec<Excerpt>,
    destination: Option<String>,
    namespace: Option<String>,
}

impl Application<'_> {
    fn unit(&self, source: &Excerpt, deployed: &mut Deployed) -> Result<Deployable, GapCause> {
        let files = self.context.render.files;
        let written = source.value();
        let is_by_path = !written.has("chart") && !written.str("repoURL").starts_with("oci://");

        let found = if is_by_path {
            self.find(written, written.str("path"))?
        } else {
            self.find_chart(written, deployed)?
        };
        let options = SourceOptions::new(source, &found.path, self.declaration.name(), files);
        let tool = if is_by_path {
            options.tool(&found.path, files)
        } else {
            SourceTool::Helm
        };
        let is_chart = tool == SourceTool::Helm;
        if tool != SourceTool::Kustomize
            && is_by_path
            && !written.has("plugin")
            && let Some(at) = options.block("kustomize")
            && kustomize::file_in(&found.path, files).is_none()
        {
            let name = self.declaration.applier_name();
            deployed.faults.push(SyncFault {
                is_certain: found.doubt.is_none(),
                ..SyncFault::new(name, SyncFaultCause::NoKustomization, at)
            });
        }
        if is_chart || written.has("plugin") {
            deployed.claims.push(found.claim());
        }
        if written.has("plugin") {
            return Err(GapCause::Plugin);
        }

        let name = self.declaration.applier_name();
        for file in options.override_files() {
            let unread =
                reading::unread_below("argoproj.io", "Application", "source", file.value());
            deployed.unread.extend(
                unread
                    .into_iter()
                    .map(|field| UnreadField::new(field, &name)),
            );
        }

        let applier = Applier {
            waits: true,
            options: apply_options(self.declaration),
            ..Applier::new(
                DeployTool::ArgoCd,
                self.declaration.applier_name(),
                self.namespace.clone(),
            )
        };
        let mut doubt = found.doubt.clone();
        let mut unit = if is_chart {
            let chart = self.chart(&found, &options, &mut doubt)?;
            Deployable::rendered(chart, applier)
        } else if tool == SourceTool::Kustomize {
            Deployable::rendered(
                Overlay::customized(
                    &found.path,
                    options.customization(self.declaration, &found.path, files),
                    self.context.render,
                ),
                applier,
            )
        } else {
            Deployable::new(
                DeployableContent::Files(self.directory(
                    &found,
                    written.get("directory"),
                    deployed,
                )),
                applier,
            )
        };

        unit.doubt = doubt;
        unit.destination.clone_from(&self.destination);
        unit.fed_by = options.override_files().to_vec();
        unit.is_self_contained = is_by_path && !files::is_cached(&found.path);
        Ok(unit)
    }

    fn find(&self, source: YamlNode, path: &str) -> Result<Found, GapCause> {
        let url = source.str("repoURL");
        let remote = if url.is_empty() || guesses::has_placeholder(url) {
            None
        } else {
            Some(Remote::git(url, source.str("targetRevision")))
        };

        GitPath {
            remote,
            path,
            home: &self.declaration.home,
        }
        .find(self.context.render)
    }

    /// An address with no scheme is a registry's.
    fn find_chart(&self, source: YamlNode, deployed: &mut Deployed) -> Result<Found, GapCause> {
        let url = source.str("repoURL");
        let version = source.str("targetRevision").trim_start_matches("HEAD");

        let remote = match source.str("chart") {
            "" => Remote::oci_chart(url, version),
            name if url.contains("://") => Remote::chart(url, name, version),
            name => Remote::chart(&format!("oci://{url}"), name, version),
        };
        origin::find_chart(&remote, deployed, self.context.render)
    }

    /// Parameters win over inline values, and those over values files.
    fn chart(
        &self,
        found: &Found,
        options: &SourceOptions,
        doubt: &mut Option<Doubt>,
    ) -> Result<Chart, GapCause> {
        let mut capabilities =
            Capabilities::of(&(self.context.settings_of)(self.destination.as_deref()));
        capabilities.kube_version = options
            .helm_text("kubeVersion")
            .or(capabilities.kube_version);
        capabilities.api_versions.extend(
            options
                .helm_list("apiVersions")
                .iter()
                .map(|version| version.value().text().into()),
        );

        let mut chart = Chart {
            path: found.path.clone(),
            release: options
                .helm_text("releaseName")
                .or(Some(self.declaration.name().into())),
            namespace: options.helm_text("namespace").or(self.namespace.clone()),
            capabilities,
            is_only_templated: true,
            skips_schema: options.is_helm_flag_set("skipSchemaValidation"),
            declared_in: Some(self.declaration.home.clone()),
            ..Chart::default()
        };

        let may_be_missing = options.is_helm_flag_set("ignoreMissingValueFiles");
        for name in options
            .helm_list("valueFiles")
            .iter()
            .map(|name| self.with_environment(name.value().text()))
        {
            match self.values_files(&name, found, doubt) {
                Ok(paths) => chart.values.extend(paths.into_iter().map(Values::File)),
                Err(_) if name.contains("://") || (may_be_missing && name.contains("ARGOCD_")) => {
                    let applier = self.declaration.applier_name();
                    *doubt = Some(Doubt::UnseenInput(applier, UnseenInput::File(name)));
                }
                Err(_) if may_be_missing => {}
                Err(reason) => return Err(reason),
            }
        }
        chart
            .values
            .extend(options.inline_values().into_iter().flat_map(Values::of));

        for parameter in options.helm_list("parameters") {
            let written = parameter.value();
            let flag = if written.is_true("forceString") {
                "--set-string"
            } else {
                "--set"
            };
            chart.set.push(SetValue::one(
                flag,
                written.str("name"),
                &self.with_environment(written.str("value")),
                parameter.child("value"),
            ));
        }
        for parameter in options.helm_list("fileParameters") {
            let content = self
                .context
                .render
                .files
                .read(&self.file(parameter.value().str("path"), found, doubt)?)
                .map_err(|problem| problem.as_gap_cause())?;
            chart.set.push(SetValue::as_given(
                "--set-literal",
                &format!("{}={}", parameter.value().str("name"), content.text),
            ));
        }
        Ok(chart)
    }

    /// A pattern stands for the files that it matches, in the order of their names.
    fn values_files(
        &self,
        name: &str,
        chart: &Found,
        doubt: &mut Option<Doubt>,
    ) -> Result<Vec<PathBuf>, GapCause> {
        let wildcard = match name.find(['*', '?', '[']) {
            Some(wildcard) if !name.contains("://") => wildcard,
            _ => return Ok(vec![self.file(name, chart, doubt)?]),
        };

        let (folder, pattern) =
            name.split_at(name[..wildcard].rfind('/').map_or(0, |slash| slash + 1));
        let folder = self.file(&format!("{folder}."), chart, doubt)?;
        let found = self.context.render.files.matching(&folder.join(pattern));
        let mut found = found.map_err(|problem| problem.as_gap_cause())?;
        found.retain(|path| origin::is_inside(path, &folder, self.context.render));
        if found.is_empty() {
            return Err(Absence::FromSource(name.into()).into());
        }
        Ok(found)
    }

    /// A path starts at the chart, or with `/` at the top of its repository, or with `$name` at the
    /// top of another source.
    fn file(
        &self,
        name: &str,
        chart: &Found,
        doubt: &mut Option<Doubt>,
    ) -> Result<PathBuf, GapCause> {
        if let Some((lender, inside)) = name.strip_prefix('$').and_then(|rest| rest.split_once('/'))
        {
            let source = self
                .sources
                .iter()
                .find(|source| source.value().str("ref") == lender)
                .ok_or(GapCause::NoSuchRef(lender.into()))?;
            let lent = self.find(source.value(), inside)?;
            *doubt = doubt.take().or(lent.doubt);
            return Ok(lent.path);
        }

        let path = match name.strip_prefix('/') {
            Some(inside) => paths::join(&chart.root, inside),
            None => paths::join(&chart.path, name),
        };
        if origin::is_inside(&path, &chart.root, self.context.render) {
            Ok(path)
        } else {
            Err(Absence::FromSource(name.into()).into())
        }
    }

    /// The other variables of Argo CD's build environment stay placeholders.
    fn with_environment(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for (name, value) in [
            (
                "ARGOCD_APP_NAMESPACE",
                self.namespace.as_deref().unwrap_or_default(),
            ),
            ("ARGOCD_APP_NAME", self.declaration.name()),
            (
                "ARGOCD_APP_PROJECT_NAME",
                self.declaration.spec().str("project"),
            ),
        ] {
            text = text
                .replace(&format!("${{{name}}}"), value)
                .replace(&format!("${name}"), value);
        }
        text
    }

    fn directory(
        &self,
        found: &Found,
        options: Option<YamlNode>,
        deployed: &mut Deployed,
    ) -> Vec<PathBuf> {
        let matches = |key: &str, inside: &Path| {
            Some(
                Glob::new(options.non_empty(key)?.text())
                    .ok()?
                    .compile_matcher()
                    .is_match(inside),
            )
        };
        let depth = if options.is_true("recurse") {
            usize::MAX
        } else {
            1
        };

        let mut manifests = Vec::new();
        let walk = self
            .context
            .render
            .files
            .walk(&found.path)
            .max_depth(depth)
            .sort_by_file_name();
        for entry in walk
            .into_iter()
            .filter_entry(|entry| entry.file_name() != ".git")
            .flatten()
        {
            let path = paths::normalize(entry.path());
            let inside = paths::relative_to(&path, &found.path).unwrap_or_default();
            if entry.file_type().is_dir()
                || matches("exclude", &inside) == Some(true)
                || matches("include", &inside) == Some(false)
            {
                continue;
            }

            if paths::has_ending(&path, &["jsonnet"]) {
                deployed.unplayed.push(GapCause::Jsonnet(inside).into());
            } else if paths::is_yaml_or_json(&path)
                && origin::is_inside(&path, &found.root, self.context.render)
                && !self
                    .context
                    .render
                    .files
                    .read(&path)
                    .is_ok_and(|source| source.text.contains("+argocd:skip-file-rendering"))
            {
                manifests.push(path);
            }
        }
        manifests
    }
}
