//! What kustomize-controller builds for a Kustomization.
//!
//! It must agree with `Generator.WriteFile` and `scanManifests` in
//! <https://github.com/fluxcd/pkg/blob/main/kustomize/kustomize_generator.go>.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::source;
use super::substitute::Substitution;
use super::variables::Variables;
use crate::applier::ApplierTimeout;
use crate::applier::ApplyOptions;
use crate::applier::{Applier, DeployTool};
use crate::deploy::catalog;
use crate::deploy::declaration::{Declaration, DeployContext};
use crate::deploy::deployable::{Deployable, DeployableContent, Deployed};
use crate::deploy::flux::ignore::SourceIgnore;
use crate::deploy::origin::{self, Found};
use crate::files::Files;
use crate::guesses::NEVER_ENTERED;
use crate::model::Header;
use crate::render::RenderContext;
use crate::render::kustomize::{self, Customization, Overlay};
use crate::sync_fault::SyncFault;
use crate::sync_fault::SyncFaultCause;
use crate::yaml::Document;
use crate::yaml::Excerpt;
use crate::yaml::YamlNode;
use crate::yaml::{Lookup, Origin, Source};
use crate::{files, paths};

const SHARED_FIELDS: &[&str] = &[
    "namePrefix",
    "nameSuffix",
    "patches",
    "patchesStrategicMerge",
    "patchesJson6902",
    "components",
    "images",
];

pub fn kustomization(declaration: &Declaration, context: DeployContext) -> Deployed {
    let mut deployed = Deployed::default();
    let spec = declaration.spec();

    match source::find(
        spec.get("sourceRef"),
        spec.str("path"),
        declaration,
        context,
    ) {
        Ok(found) => {
            let unit = unit(declaration, &found, &mut deployed.faults, context);
            deployed.units.push(unit);
        }
        Err(reason) => deployed.unplayed.push(reason.into()),
    }
    deployed
}

/// A root Kustomization deploys the folder that it is in, so its own variables and patches apply to
/// all that is there, and to itself. This gives it as it then is, if it is one that changes `file`.
pub fn as_root_of(
    file: &Path,
    declaration: &Declaration,
    context: DeployContext,
) -> Option<Declaration> {
    let spec = declaration.spec();
    if !["postBuild", "patches", "targetNamespace", "components"]
        .iter()
        .any(|field| spec.has(field))
    {
        return None;
    }

    let mut root = declaration.clone();
    if spec.str("path").contains("${") {
        let mut object = declaration.object.value().to_json();
        object["spec"]["path"] = variables(declaration, context)
            .0
            .fill(spec.str("path"))
            .into();
        root.object = Excerpt::all_in(&Source::new(
            &root.home,
            object.to_string(),
            Origin::Rendered,
        ))
        .pop()?;
    }

    let spec = root.spec();
    let found = source::find(spec.get("sourceRef"), spec.str("path"), &root, context).ok()?;
    paths::is_within(file, &found.path).then_some(root)
}

fn unit(
    declaration: &Declaration,
    found: &Found,
    faults: &mut Vec<SyncFault>,
    context: DeployContext,
) -> Deployable {
    let spec = declaration.spec();
    let files = context.render.files;
    let fault = |cause, at| SyncFault {
        is_certain: found.doubt.is_none(),
        ..SyncFault::new(declaration.applier_name(), cause, at)
    };

    let applier = Applier {
        waits: spec.is_true("wait"),
        timeout: timeout(spec),
        options: ApplyOptions {
            owner_labels: vec![
                (
                    "kustomize.toolkit.fluxcd.io/name",
                    declaration.name().into(),
                ),
                (
                    "kustomize.toolkit.fluxcd.io/namespace",
                    declaration.namespace.clone(),
                ),
            ],
            common_metadata: spec.get("commonMetadata").map(Excerpt::of),
            health_checks: spec.get("healthChecks").items().map(Excerpt::of).collect(),
            recreates: spec.is_true("force"),
            ..ApplyOptions::default()
        },
        ..Applier::new(DeployTool::Flux, declaration.applier_name(), None)
    };

    let mut customization = customization(declaration, &found.path, context.render);
    let mut plain_files = None;
    if kustomize::file_in(&found.path, files).is_none() {
        let source = source::referred(spec.get("sourceRef"), declaration, context);
        let ignore = source.map(Excerpt::value).get("spec").str("ignore");
        let mut resources = resources(found, ignore, context.render);
        let strays = resources.extract_if(.., |path| {
            files.is_file(path) && !holds_objects(path, context.render)
        });
        // Only a GitRepository shows all the rules that could leave such a file out.
        let is_listed = source.is_some_and(|source| source.value().str("kind") == "GitRepository");
        for stray in Vec::from_iter(strays)
            .iter()
            .filter_map(|path| first_non_object(path, files))
        {
            let mut fault = fault(SyncFaultCause::NoManifest, stray);
            fault.is_certain &= is_listed;
            faults.push(fault);
        }

        let names = resources
            .iter()
            .map(|path| paths::text(&paths::relative_to(path, &found.path).unwrap_or_default()));
        let is_plain = customization.fields.is_empty()
            && !spec.has("postBuild")
            && resources.iter().all(|path| files.is_file(path));

        customization
            .fields
            .insert("resources".into(), names.collect());
        if is_plain && !files::is_cached(&found.path) {
            plain_files = Some(resources);
        }
    }

    let mut unit = match plain_files {
        Some(paths) => Deployable::new(DeployableContent::Files(paths), applier),
        None => {
            let overlay = Overlay::customized(&found.path, customization, context.render);
            let (variables, fed_by) = variables(declaration, context);

            let generator = overlay.helm_generator.clone();
            faults.extend(generator.map(|at| fault(SyncFaultCause::HelmGenerator, at)));
            let name = illegal_name(declaration, &fed_by);
            faults.extend(name.map(|at| fault(SyncFaultCause::BadVariableName, at)));
            Deployable {
                fed_by,
                ..Deployable::rendered(Substitution { overlay, variables }, applier)
            }
        }
    };
    unit.doubt.clone_from(&found.doubt);
    unit.destination = source::destination(declaration);
    unit.is_self_contained = !files::is_cached(&found.path) && !spec.has("decryption");
    unit
}

/// Agrees with `GetTimeout`: the default is half a minute less than the interval, and none is less than
/// half a minute.
fn timeout(spec: Option<YamlNode>) -> Option<ApplierTimeout> {
    const MARGIN: Duration = Duration::from_secs(30);
    let interval = humantime::parse_duration(spec.str("interval")).ok()?;

    let timeout = ApplierTimeout::read(
        spec.get("timeout").map(Excerpt::of),
        interval.saturating_sub(MARGIN).max(MARGIN),
    )?;
    Some(ApplierTimeout {
        limit: timeout.limit.max(MARGIN),
        ..timeout
    })
}

fn customization(
    declaration: &Declaration,
    folder: &Path,
    context: RenderContext,
) -> Customization {
    let spec = declaration.spec();
    let mut customization = Customization::new(
        declaration.object.child("spec"),
        SHARED_FIELDS,
        declaration.home.clone(),
    );
    customization.is_unrestricted = true;
    customization.is_lenient = true;

    let fields = &mut customization.fields;
    if let Some(namespace) = spec.non_empty("targetNamespace") {
        fields.insert("namespace".into(), namespace.text().into());
    }
    if spec.is_true("ignoreMissingComponents") {
        let present = spec
            .get("components")
            .items()
            .map(|path| path.text())
            .filter(|path| context.files.exists(&folder.join(path)));
        fields.insert("components".into(), present.collect());
    }
    source::write_patches_as_text(fields);
    customization
}

/// What Flux lists for a folder with no kustomization: each YAML file below it, and each folder that
/// has one.
fn resources(
    Found {
        root, path: folder, ..
    }: &Found,
    ignore: &str,
    context: RenderContext,
) -> Vec<PathBuf> {
    let files = context.files;
    let mut ignored = SourceIgnore::new(root, ignore, files);

    let mut resources = Vec::new();
    let mut entries = files
        .walk(folder)
        .min_depth(1)
        .sort_by_file_name()
        .into_iter();
    while let Some(next) = entries.next() {
        let Ok(entry) = next else {
            continue;
        };
        let path = paths::normalize(entry.path());
        let is_folder = entry.file_type().is_dir();
        let is_ignored = ignored.leaves_out(&path, is_folder);

        if is_folder && NEVER_ENTERED.iter().any(|name| entry.file_name() == *name) {
            entries.skip_current_dir();
        } else if is_folder && !is_ignored && kustomize::file_in(&path, files).is_some() {
            resources.push(path);
            entries.skip_current_dir();
        } else if !is_ignored && paths::is_yaml(&path) && origin::is_inside(&path, root, context) {
            resources.push(path);
        }
    }
    resources
}

/// A value that shows a file to be no manifest. An empty file is harmless.
fn first_non_object(path: &Path, files: &Files) -> Option<Excerpt> {
    let documents = files.documents(path);
    let root = documents
        .iter()
        .map(Document::root)
        .find(|root| !root.has("kind"))?;
    let first_key = root.entries().next().map(|(key, _)| key);
    Some(Excerpt::of(first_key.unwrap_or(root)))
}

/// `sources` are the ConfigMaps and Secrets of `substituteFrom`.
fn illegal_name(declaration: &Declaration, sources: &[Excerpt]) -> Option<Excerpt> {
    let is_legal = |name: &str| {
        !name.starts_with(|letter: char| letter.is_ascii_digit())
            && name
                .chars()
                .all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
    };

    let own = declaration.spec().get("postBuild").get("substitute");
    let referred = sources
        .iter()
        .flat_map(|source| ["data", "stringData"].map(|field| source.value().get(field)));
    let mut names = referred
        .chain([own])
        .flat_map(Lookup::entries)
        .map(|(name, _)| name);
    names
        .find(|name| !is_legal(name.text()) && !name.is_placeholder())
        .map(Excerpt::of)
}

/// A file that is broken stays in, for its error.
fn holds_objects(path: &Path, context: RenderContext) -> bool {
    let Ok(source) = context.files.read(path) else {
        return false;
    };

    context
        .files
        .parse(&source)
        .iter()
        .any(|parsed| match parsed {
            Ok(document) => !Header::all_in(document).is_empty(),
            Err(_) => source.text.contains("apiVersion:") && !source.text.contains("{{"),
        })
}

/// Later sources win, and `substitute` wins over them all. With them come the objects that they are
/// from.
fn variables(declaration: &Declaration, context: DeployContext) -> (Variables, Vec<Excerpt>) {
    let post_build = declaration.spec().get("postBuild");
    let mut variables = Variables::default();
    let mut fed_by = Vec::new();

    for reference in post_build.get("substituteFrom").items() {
        match source::referred(Some(reference), declaration, context) {
            Some(object) => {
                variables.known.extend(catalog::data_of(object));
                fed_by.push(object.clone());
            }
            None if reference.is_true("optional") => variables.may_have_more = true,
            None => (variables.may_have_more, variables.has_more) = (true, true),
        }
    }
    for (name, value) in post_build.get("substitute").entries() {
        variables
            .known
            .insert(name.text().into(), Some(Excerpt::of(value)));
    }
    (variables, fed_by)
}
