//! Looks among the files of a build for a missing object: one that its kustomization does not list,
//! or one that is named after the object and holds another.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};

use super::context::Repository;
use crate::guesses;
use crate::model::{Header, Meta};
use crate::paths::{self, PathSet};
use crate::readiness::secrets_made_for;
use crate::render::kustomize;
use crate::yaml::Lookup;
use crate::yaml::YamlNode;

/// A file with one of these in its name shows how to write an object that is made by hand.
const SAMPLE_WORDS: &[&str] = &[
    "example", "sample", "template", "tmpl", "tpl", "dist", "local", "patch",
];

/// `user` is the workload that needs the object, and whose build is searched.
pub(super) fn file_with(
    kind: &str,
    name: &str,
    user: &Meta,
    repository: Repository,
) -> Option<PathBuf> {
    let files = repository.files;
    let inputs = inputs_of(user, repository)?;
    let listed = PathSet::from_iter(inputs);

    let is_a_kustomization =
        |path: &&PathBuf| kustomize::FILE_NAMES.iter().any(|own| path.ends_with(own));
    for kustomization in inputs.iter().filter(is_a_kustomization) {
        let folders = folders_listed_by(kustomization, repository);
        for path in folders.iter().flat_map(|folder| files.children(folder)) {
            let is_candidate = paths::is_yaml(&path) && !listed.contains(&path);
            if is_candidate
                && defines(&path, kind, name, repository)
                && !is_left_out_on_purpose(&path, kustomization, repository)
                && !is_deployed_from_another_file(&path, kind, name, user, repository)
            {
                return Some(paths::normalize(&path));
            }
        }
    }
    None
}

/// The kustomization's own folder, and each below it on the way to a file among its `resources`.
fn folders_listed_by(kustomization: &Path, repository: Repository) -> BTreeSet<PathBuf> {
    let own = paths::folder_of(kustomization);
    let mut folders = BTreeSet::from([own.clone()]);

    for document in repository.files.documents(kustomization) {
        for entry in document.root().get("resources").items() {
            let file = Path::new(entry.text());
            if paths::is_yaml(file) && !file.starts_with("..") {
                let above = file.ancestors().skip(1);
                folders.extend(above.map(|folder| paths::join(&own, folder)));
            }
        }
    }
    folders
}

/// The names of the Secrets that a workload's build gets from files such as `NAME-sealed.yaml`.
pub(super) fn secrets_in_files_named(
    name: &str,
    user: &Meta,
    repository: Repository,
) -> Vec<String> {
    let is_named = |path: &&PathBuf| {
        path.file_name()
            .is_some_and(|own| own.to_string_lossy().contains(name))
    };
    let mut names = Vec::new();

    for path in inputs_of(user, repository)
        .unwrap_or_default()
        .iter()
        .filter(is_named)
    {
        for header in repository
            .files
            .documents(path)
            .iter()
            .flat_map(Header::all_in)
        {
            let made = secrets_made_for(header.kind, header.yaml);
            names.extend(made.iter().map(|secret| secret.name.text().to_owned()));
            if header.kind == "Secret" {
                names.push(header.name.to_owned());
            }
        }
    }
    names
}

fn inputs_of<'a>(user: &Meta, repository: Repository<'a>) -> Option<&'a [PathBuf]> {
    let mut all = repository.targets.iter().flat_map(|target| &target.files);
    Some(
        all.find(|file| file.source.id == user.yaml.source().id)?
            .inputs(),
    )
}

fn defines(path: &Path, kind: &str, name: &str, repository: Repository) -> bool {
    if !repository
        .files
        .read(path)
        .is_ok_and(|source| source.text.contains(name))
    {
        return false;
    }

    repository
        .files
        .documents(path)
        .iter()
        .flat_map(Header::all_in)
        .any(|header| makes(&header, kind, name))
}

fn makes(header: &Header, kind: &str, name: &str) -> bool {
    let mut made = secrets_made_for(header.kind, header.yaml).into_iter();
    (header.kind == kind && header.name == name && !is_a_form(header.yaml))
        || (kind == "Secret" && made.any(|secret| secret.name.text() == name))
}

/// A file is often left behind when its object moves to another overlay or Application. One that
/// another environment lists is still a sign of a slip.
fn is_deployed_from_another_file(
    unlisted: &Path,
    kind: &str,
    name: &str,
    user: &Meta,
    repository: Repository,
) -> bool {
    let unlisted = paths::absolute(unlisted);
    let all = repository.targets.iter().flat_map(|target| &target.files);
    let mut others = all.filter(|file| file.source.text.contains(name));

    others.any(|file| {
        let mut headers = file.headers();
        file.inputs()
            .iter()
            .all(|input| paths::absolute(input) != unlisted)
            && headers.any(|header| {
                header.namespace == Some(user.namespace) && makes(&header, kind, name)
            })
    })
}

/// A Secret with blanks in it is filled in and applied by hand.
fn is_a_form(object: YamlNode) -> bool {
    const BLANKS: &[&str] = &[
        "change",
        "replace",
        "your",
        "todo",
        "xxx",
        "example",
        "placeholder",
        "base64",
    ];
    let is_blank = |value: YamlNode| {
        let decoded = BASE64_STANDARD.decode(value.text()).unwrap_or_default();
        let text = format!("{}{}", value.text(), String::from_utf8_lossy(&decoded));
        text.is_empty()
            || value.is_placeholder()
            || guesses::contains_any(&text.to_lowercase(), BLANKS)
    };

    let mut entries = ["data", "stringData"]
        .into_iter()
        .flat_map(|field| object.get(field).entries());
    object.str("kind") == "Secret" && entries.any(|(_, value)| is_blank(value))
}

/// A comment in the kustomization or a pipeline that names the file shows that someone knows of it.
fn is_left_out_on_purpose(path: &Path, kustomization: &Path, repository: Repository) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let mut pipelines = repository.pipelines.iter();

    guesses::parts_of(&name).any(|word| SAMPLE_WORDS.contains(&word))
        || repository
            .files
            .read(kustomization)
            .is_ok_and(|source| source.text.contains(&*name))
        || pipelines.any(|pipeline| pipeline.document.source.text.contains(&*name))
}
