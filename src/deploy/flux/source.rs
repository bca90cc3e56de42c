//! The objects that Flux's declarations refer to.

use std::path::Path;

use serde_json::{Map, Value};

use crate::applier::ApplierName;
use crate::deploy::catalog::Catalog;
use crate::deploy::declaration::{Declaration, DeployContext};
use crate::deploy::deployable::UnreadField;
use crate::deploy::origin::{Found, GitPath};
use crate::gap::GapCause;
use crate::guesses::FLUX_BOOTSTRAP_NAME;
use crate::paths;
use crate::store::{Remote, range};
use crate::yaml::{Excerpt, Lookup, YamlNode};

pub fn has_its_inputs(declaration: &Declaration, catalog: &Catalog) -> bool {
    let spec = declaration.spec();
    let data = spec
        .get("valuesFrom")
        .items()
        .chain(spec.get("postBuild").get("substituteFrom").items());

    source_references(spec)
        .filter(|source| source.str("name") != FLUX_BOOTSTRAP_NAME)
        .chain(data)
        .all(|reference| {
            catalog
                .find_own(
                    reference.str("kind"),
                    declaration.namespace_in(Some(reference)),
                    reference.str("name"),
                )
                .is_some()
        })
}

fn source_references(spec: Option<YamlNode<'_>>) -> impl Iterator<Item = YamlNode<'_>> {
    let references = [
        spec.get("sourceRef"),
        spec.get("chartRef"),
        spec.get("chart").get("spec").get("sourceRef"),
    ];
    references.into_iter().flatten()
}

pub fn unread_in_sources(declaration: &Declaration, context: DeployContext) -> Vec<UnreadField> {
    let mut sources = Vec::new();
    for reference in source_references(declaration.spec()) {
        if reference.str("kind") == "ExternalArtifact" {
            sources.extend(context.catalog.all_of("ArtifactGenerator"));
        }
        let source = referred(Some(reference), declaration, context);
        sources.extend(source);

        // A HelmChart has a source of its own.
        let inner = source.map(Excerpt::value).get("spec").get("sourceRef");
        sources.extend(referred(inner, declaration, context));
    }

    let unread_in = |source: YamlNode| {
        let name = source.get("metadata").str("name");
        UnreadField::of_object(source, &ApplierName::object(source.str("kind"), "", name))
    };
    sources
        .into_iter()
        .map(Excerpt::value)
        .flat_map(unread_in)
        .collect()
}

pub(super) fn referred<'c>(
    reference: Option<YamlNode>,
    declaration: &Declaration,
    context: DeployContext<'c>,
) -> Option<&'c Excerpt> {
    context.catalog.find(
        reference.str("kind"),
        declaration.namespace_in(reference),
        reference.str("name"),
    )
}

/// A path in the GitRepository, OCIRepository or Bucket that a reference names.
pub(super) fn find(
    reference: Option<YamlNode>,
    path: &str,
    declaration: &Declaration,
    context: DeployContext,
) -> Result<Found, GapCause> {
    if reference.str("kind") == "ExternalArtifact"
        && let Some((source, path)) = copied_from(reference.str("name"), path, context.catalog)
    {
        return find(Some(source), &path, declaration, context);
    }

    let spec =
        referred(reference, declaration, context).and_then(|source| source.value().get("spec"));
    let is_git = reference.str("kind") == "GitRepository";
    let is_bootstrap = reference.str("name") == FLUX_BOOTSTRAP_NAME;

    let mut remote = None;
    if let Some(url) = spec.non_empty("url")
        && is_git
        && !is_bootstrap
    {
        remote = Some(git_remote(url.text(), spec.get("ref")));
    }

    // An artifact is often built from the repository itself, but only a path that is there can show
    // that.
    let is_whole_artifact = !is_git && !is_bootstrap && path.trim_matches(['.', '/']).is_empty();
    match (GitPath {
        remote,
        path,
        home: &declaration.home,
    })
    .find(context.render)
    {
        Ok(found) if !is_whole_artifact => Ok(found),
        Err(reason) if is_git => Err(reason),
        _ => Err(GapCause::Unfetchable(name_in(reference))),
    }
}

/// The fields of `ref` are in the order of their precedence:
/// <https://fluxcd.io/flux/components/source/gitrepositories/#reference>.
fn git_remote(url: &str, reference: Option<YamlNode>) -> Remote {
    let fields = ["commit", "name", "semver", "tag", "branch"].into_iter();
    let mut given = fields.filter_map(|key| Some((key, reference.non_empty(key)?.text())));

    match given.next() {
        Some(("semver", range)) => Remote::git_range(url, range),
        // Only a version is known for a tag by its looks.
        Some(("tag", tag)) if !range::is_exact(tag) => {
            Remote::git(url, &format!("refs/tags/{tag}"))
        }
        Some(("branch", branch))
            if branch.starts_with(|letter: char| letter == 'v' || letter.is_ascii_digit()) =>
        {
            Remote::git(url, &format!("refs/heads/{branch}"))
        }
        Some((_, name)) => Remote::git(url, name),
        None => Remote::git(url, "master"),
    }
}

pub(super) fn name_in(reference: Option<YamlNode>) -> ApplierName {
    ApplierName::object(reference.str("kind"), "", reference.str("name"))
}

/// A declaration with a kubeconfig deploys to another cluster, which is named after that.
pub(super) fn destination(declaration: &Declaration) -> Option<String> {
    let kubeconfig = declaration.spec().get("kubeConfig");
    let name = kubeconfig
        .get("secretRef")
        .or(kubeconfig.get("configMapRef"))
        .non_empty("name")?;

    Some(name.text().trim_end_matches("-kubeconfig").into())
}

/// Flux's older fields hold patches as objects, where kustomize wants text.
pub(super) fn write_patches_as_text(fields: &mut Map<String, Value>) {
    let as_text = |patch: &mut Value| {
        if !patch.is_string() {
            *patch = patch.to_string().into();
        }
    };

    fields
        .get_mut("patchesStrategicMerge")
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten()
        .for_each(as_text);
    let entries = fields
        .get_mut("patchesJson6902")
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten();
    entries
        .filter_map(|entry| entry.get_mut("patch"))
        .for_each(as_text);
}

/// The source and the path that an ArtifactGenerator copies to a path of one of its artifacts.
fn copied_from<'c>(
    artifact: &str,
    path: &str,
    catalog: &'c Catalog,
) -> Option<(YamlNode<'c>, String)> {
    for generator in catalog
        .all_of("ArtifactGenerator")
        .map(|generator| generator.value().get("spec"))
    {
        let artifacts = generator
            .get("artifacts")
            .items()
            .filter(|entry| entry.str("name") == artifact);

        for copy in artifacts.flat_map(|entry| entry.get("copy").items()) {
            let to = copy
                .str("to")
                .trim_start_matches("@artifact")
                .trim_matches('/');
            let rest = paths::relative_to(Path::new(path.trim_start_matches('/')), Path::new(to));
            let from = copy
                .str("from")
                .strip_suffix("**")
                .and_then(|from| from.trim_start_matches('@').split_once('/'));

            if let Some((rest, (alias, folder))) = rest.zip(from) {
                let source = generator.get("sources").items().find(|source| {
                    source.str("alias") == alias && source.str("kind") != "ExternalArtifact"
                })?;
                return Some((source, paths::text(&paths::join(Path::new(folder), rest))));
            }
        }
    }
    None
}
