//! The values that a root's variables are given, for each of its environments.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::decode;
use super::module::{self, Module};
use super::scope::{Evaluator, Repetition};
use super::value::{Entries, HclData, Making, Value};
use crate::files::Files;
use crate::guesses::SHARED_VARIABLE_FILES;
use crate::paths;
use crate::problem::Problem;

fn stem_of(path: &Path) -> Option<&str> {
    let name = path.file_name()?.to_str()?;
    name.strip_suffix(".json")
        .unwrap_or(name)
        .strip_suffix(".tfvars")
}

pub fn is_variables_file(path: &Path) -> bool {
    stem_of(path).is_some()
}

/// One way to apply a root.
#[derive(Default)]
pub struct VariableSet {
    /// It is `None` where Terraform needs no `-var-file`.
    pub name: Option<String>,
    /// Later ones win.
    pub files: Vec<PathBuf>,
}

impl VariableSet {
    /// `found` are the variables files that are in the root's folder, or below it and in no other
    /// module. Terraform loads some of them itself, and each other one stands for an environment.
    pub fn all_of(root: &Module, found: &[PathBuf], files: &Files) -> Vec<Self> {
        let stem = |path| stem_of(path).unwrap_or_default();
        let (mut common, mut named): (Vec<_>, Vec<_>) = found.iter().partition(|path| {
            paths::folder_of(path) == root.folder
                && (stem(path) == "terraform" || stem(path).ends_with(".auto"))
        });
        common.sort_by_key(|path| (stem(path) != "terraform", *path));

        // A file of a backend's settings, say, gives no variable a value.
        named.retain(|path| sets_a_variable(path, root, files));
        common.extend(named.extract_if(.., |path| {
            SHARED_VARIABLE_FILES
                .iter()
                .any(|name| stem(path).starts_with(name))
        }));

        let with = |own: Option<&PathBuf>| Self {
            name: own.map(|path| {
                let inside = paths::text(&paths::route(path, &root.folder));
                inside
                    .trim_end_matches(".json")
                    .trim_end_matches(".tfvars")
                    .into()
            }),
            files: common.iter().copied().chain(own).cloned().collect(),
        };
        if named.is_empty() {
            return vec![with(None)];
        }
        named.into_iter().map(|path| with(Some(path))).collect()
    }
}

fn sets_a_variable(path: &Path, root: &Module, files: &Files) -> bool {
    let Ok(source) = files.read(path) else {
        return true;
    };
    let mut words = source
        .text
        .split(|letter: char| !letter.is_alphanumeric() && !"_-".contains(letter));
    words.any(|word| root.find(&format!("var.{word}")).is_some())
}

/// The variables that a pipeline sets, whose values are thus not those of the files.
#[derive(Default)]
pub struct Overrides {
    /// `TF_VAR_name` only wins over a default.
    from_environment: BTreeSet<String>,
    /// `-var name=` wins over all.
    from_flags: BTreeSet<String>,
}

impl Overrides {
    pub fn add_those_in(&mut self, pipeline: &str) {
        static SETTING: LazyLock<Option<Regex>> =
            LazyLock::new(|| Regex::new(r#"TF_VAR_([\w-]+)|-var[= ]+["']?([\w-]+)="#).ok());

        for found in SETTING
            .iter()
            .flat_map(|setting| setting.captures_iter(pipeline))
        {
            self.from_environment
                .extend(found.get(1).map(|name| name.as_str().into()));
            self.from_flags
                .extend(found.get(2).map(|name| name.as_str().into()));
        }
    }
}

pub(super) fn given(
    environment: &VariableSet,
    overrides: &Overrides,
    constants: &Evaluator,
) -> Result<Entries, Problem> {
    let unknown = |name: &String| (name.as_str().into(), Value::unknown(&format!("var.{name}")));

    let mut given: Entries = overrides.from_environment.iter().map(unknown).collect();
    for path in &environment.files {
        given.extend(read(path, constants)?);
    }
    given.extend(overrides.from_flags.iter().map(unknown));
    Ok(given)
}

fn read(path: &Path, constants: &Evaluator) -> Result<Entries, Problem> {
    let source = constants.files.read(path)?;

    if paths::has_ending(path, &["json"]) {
        let making = Making::File(Arc::clone(&source));
        let text = Value::from(HclData::Text(
            source.text.as_str().into(),
            Some(making.into()),
        ));
        let documents = decode::documents_in(&text).unwrap_or_default();
        let entries = documents.first().and_then(Value::entries).cloned();
        return entries.ok_or_else(|| Problem::new(path, "this is no JSON object of variables"));
    }

    let scope = constants.scope(0, &source, &Repetition::Single);
    let mut entries = Entries::new();
    for attribute in module::parse(&source)?.attributes() {
        let name = attribute.key.as_str();
        let value = scope.evaluate(&attribute.value).map_err(|fault| {
            let start = scope.span_of(&attribute.value).start;
            Problem::at(
                &source,
                start,
                format!("{name} has no constant value: {fault}"),
            )
        })?;
        entries.insert(name.into(), value);
    }
    Ok(entries)
}
