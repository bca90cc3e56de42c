//! Tells the files that a test framework uses from those that get deployed.

use std::path::Path;

use crate::model::kinds;
use crate::paths::PathSet;
use crate::targets::manifest_file::ManifestFile;
use crate::yaml::{Lookup, YamlNode};
use crate::{guesses, paths};

/// A file named under one of these keys is a pattern to compare with, wherever it is.
const PATTERN_KEYS: &[&str] = &[
    "assert",
    "error",
    "errors",
    "patch",
    "patchedResource",
    "patchedResources",
    "generatedResource",
];

/// A file named under one of these keys is a sample, if it is below the test's own folder.
const SAMPLE_KEYS: &[&str] = &["object", "inventory", "resources", "resource"];

#[derive(Default)]
pub(super) struct TestFixtures {
    files: PathSet,
    /// All that is directly in these folders belongs to a test.
    folders: PathSet,
}

impl TestFixtures {
    pub fn used_by<'f>(files: impl Iterator<Item = &'f ManifestFile>) -> Self {
        let mut fixtures = Self::default();

        for file in files.filter(|file| {
            file.contents.may_have_extensions
                && file
                    .documents
                    .iter()
                    .any(|document| is_test(document.root()))
        }) {
            let folder = paths::folder_of(&file.source.path);
            let name = paths::absolute(&folder)
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned();
            if guesses::is_test_folder(&name) {
                fixtures.folders.insert(&folder);
            }

            for document in &file.documents {
                fixtures.add_named(document.root(), &folder, Use::Other);
            }
        }

        fixtures
    }

    pub fn contain(&self, path: &Path) -> bool {
        self.files.contains(path)
            || (!self.folders.is_empty() && self.folders.contains(&paths::folder_of(path)))
            || is_kuttl_assertion(path)
    }

    fn add_named(&mut self, value: YamlNode, folder: &Path, usage: Use) {
        for (key, inner) in value.entries() {
            let inner_usage = if PATTERN_KEYS.contains(&key.text()) {
                Use::Pattern
            } else if SAMPLE_KEYS.contains(&key.text()) {
                Use::Sample
            } else {
                Use::Other
            };
            self.add_named(inner, folder, usage.max(inner_usage));
        }
        for item in value.items() {
            self.add_named(item, folder, usage);
        }

        // A test may also apply the real manifests, which are then kept somewhere else.
        let path = paths::join(folder, value.text());
        let is_fixture = match usage {
            Use::Pattern => true,
            Use::Sample => paths::is_within(&path, folder),
            Use::Other => paths::folder_of(&path) == folder,
        };
        if is_fixture && paths::is_yaml_or_json(&path) {
            self.files.insert(&path);
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Use {
    Other,
    Sample,
    Pattern,
}

fn is_test(root: YamlNode) -> bool {
    guesses::TEST_GROUPS.contains(&kinds::group_of(root.str("apiVersion")))
}

/// kuttl finds these by their names, such as `00-assert.yaml`.
fn is_kuttl_assertion(path: &Path) -> bool {
    let name = path
        .file_stem()
        .and_then(|name| name.to_str())
        .unwrap_or_default();

    name.split_once('-').is_some_and(|(step, rest)| {
        step.parse::<u32>().is_ok() && (rest.starts_with("assert") || rest.starts_with("errors"))
    })
}
