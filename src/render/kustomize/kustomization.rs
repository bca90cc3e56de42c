//! What a kustomization file refers to.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::files::Files;
use crate::paths;
use crate::yaml::{Lookup, YamlNode};

pub const FILE_NAMES: &[&str] = &["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// Each of these is a list of files, folders or URLs.
const PATH_LISTS: &[&str] = &[
    "resources",
    "bases",
    "components",
    "crds",
    "configurations",
    "transformers",
    "generators",
    "validators",
    "patchesStrategicMerge",
];

pub fn file_in(folder: &Path, files: &Files) -> Option<PathBuf> {
    if !files.is_folder(folder) {
        return None;
    }

    FILE_NAMES
        .iter()
        .map(|name| paths::join(folder, name))
        .find(|path| files.is_file(path))
}

/// Whether `types.Kustomization` has a field, as of kustomize 5.
pub(super) fn is_field(name: &str) -> bool {
    const OTHERS: &str = "apiVersion kind metadata openapi namePrefix nameSuffix namespace \
        commonLabels labels commonAnnotations patchesJson6902 patches images imageTags replacements \
        replicas vars sortOptions configMapGenerator secretGenerator helmGlobals helmCharts \
        helmChartInflationGenerator generatorOptions buildMetadata";

    let mut all = OTHERS.split_whitespace().chain(PATH_LISTS.iter().copied());
    all.any(|known| known.eq_ignore_ascii_case(name))
}

/// kustomize reads its keys without regard to case.
pub(super) fn field<'a>(mapping: YamlNode<'a>, name: &str) -> Option<YamlNode<'a>> {
    mapping
        .entries()
        .find(|(key, _)| key.text().eq_ignore_ascii_case(name))
        .map(|(_, value)| value)
}

fn items_of<'a>(mapping: YamlNode<'a>, names: &[&str]) -> Vec<YamlNode<'a>> {
    names
        .iter()
        .flat_map(|name| field(mapping, name).items())
        .collect()
}

/// The resources and bases.
pub(super) fn includes(root: YamlNode<'_>) -> Vec<YamlNode<'_>> {
    items_of(root, &["resources", "bases"])
}

/// The configurations of plug-ins, each as a path or written in place.
pub(super) fn plugins(root: YamlNode<'_>) -> Vec<YamlNode<'_>> {
    items_of(root, &["transformers", "generators", "validators"])
}

/// Whether it does anything to what it includes, other than add to it.
pub(super) fn transforms(root: YamlNode) -> bool {
    const ONLY_ADD: &[&str] = &[
        "apiVersion",
        "kind",
        "metadata",
        "resources",
        "bases",
        "generators",
        "helmCharts",
        "helmGlobals",
        "sortOptions",
        "buildMetadata",
    ];

    root.keys()
        .any(|key| !ONLY_ADD.iter().any(|known| known.eq_ignore_ascii_case(key)))
}

/// Everything that a kustomization, or the configuration of a built-in plug-in, refers to by path
/// or URL.
pub(super) fn references(root: YamlNode<'_>) -> Vec<&str> {
    let mut found = items_of(root, PATH_LISTS);

    let mut entries = items_of(
        root,
        &[
            "patches",
            "patchesJson6902",
            "replacements",
            "configMapGenerator",
            "secretGenerator",
            "helmCharts",
            "helmChartInflationGenerator",
        ],
    );
    entries.extend(field(root, "openapi"));
    entries.push(root);
    for entry in entries {
        found.extend(
            ["path", "env", "valuesFile", "values", "targetFilePath"]
                .into_iter()
                .filter_map(|name| field(entry, name)),
        );
        found.extend(items_of(
            entry,
            &["paths", "files", "envs", "additionalValuesFiles"],
        ));
    }

    // An entry of several lines is a patch or a transformer written in place.
    found
        .into_iter()
        .map(YamlNode::text)
        .filter(|text| !text.is_empty() && !text.contains('\n'))
        .map(without_key)
        .collect()
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Generated {
    ConfigMap,
    Secret,
}

/// What a kustomization generates from a file, if anything.
pub(super) fn generated_from(file: &str, root: YamlNode) -> Option<Generated> {
    let reads_it = |entry: YamlNode| {
        let mut inputs = items_of(entry, &["files", "envs"])
            .into_iter()
            .chain(field(entry, "env"));
        inputs.any(|input| without_key(input.text()) == file)
    };

    [
        ("secretGenerator", Generated::Secret),
        ("configMapGenerator", Generated::ConfigMap),
    ]
    .into_iter()
    .find(|(name, _)| field(root, name).items().any(reads_it))
    .map(|(_, generated)| generated)
}

/// A generator's file may be written as `key=path`.
fn without_key(reference: &str) -> &str {
    match reference.split_once('=') {
        Some((key, path)) if !key.contains(['/', '?']) => path,
        _ => reference,
    }
}

/// Whether a reference that is not on the disk would be fetched. Agrees with `NewRepoSpecFromURL`:
/// without a scheme, that takes a user name or github.com.
pub(super) fn is_remote(reference: &str) -> bool {
    let first = reference
        .split_once(['/', ':'])
        .map_or("", |(first, _)| first);

    reference.contains("://")
        || reference.starts_with("git::")
        || first.eq_ignore_ascii_case("github.com")
        || first.contains('@')
}

/// An entry of `helmCharts`, or of one of its older forms.
pub(super) struct ChartEntry<'a> {
    pub name: &'a str,
    pub version: &'a str,
    pub repository: &'a str,
    /// Where kustomize looks for the chart before it pulls it.
    pub folder: PathBuf,
}

impl<'a> ChartEntry<'a> {
    pub fn new(globals: Option<YamlNode<'a>>, chart: YamlNode<'a>, folder: &Path) -> Self {
        let either = |newer, older| {
            chart
                .get(newer)
                .or(chart.get(older))
                .map_or("", YamlNode::text)
        };
        let name = either("name", "chartName");
        let version = either("version", "chartVersion");
        let repository = either("repo", "chartRepoUrl");

        let mut home = folder.join(globals.get("chartHome").map_or("charts", YamlNode::text));
        if !version.is_empty() && !repository.is_empty() {
            home.push(format!("{name}-{version}"));
        }
        Self {
            name,
            version,
            repository,
            folder: paths::join(&home, name),
        }
    }
}

pub(super) fn charts<'a>(root: YamlNode<'a>, folder: &Path) -> Vec<ChartEntry<'a>> {
    let globals = field(root, "helmGlobals");
    let newer = field(root, "helmCharts")
        .items()
        .map(|chart| ChartEntry::new(globals, chart, folder));
    let older = field(root, "helmChartInflationGenerator")
        .items()
        .map(|chart| ChartEntry::new(Some(chart), chart, folder));

    newer.chain(older).collect()
}

/// A kustomization with some entries of its lists replaced, or left out where the replacement is
/// `None`.
pub(super) fn with_replaced(
    root: YamlNode,
    replacements: &BTreeMap<String, Option<String>>,
) -> Value {
    root.to_json_with(&mut |value| {
        if !value
            .items()
            .any(|item| replacements.contains_key(item.text()))
        {
            return None;
        }

        let items = value
            .items()
            .filter_map(|item| match replacements.get(item.text()) {
                Some(replacement) => replacement.clone().map(Value::from),
                None => Some(item.to_json()),
            });
        Some(items.collect())
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::document;

    #[test]
    fn references_are_found_under_every_key_that_takes_one() {
        let kustomization = document(
            "resources: [../base]\nPatches: [{path: more.yaml}, {patch: x}]\nconfigMapGenerator: \
             [{files: [app.conf=prod.conf], envs: [.env]}]\n",
        );

        assert_eq!(
            references(kustomization.root()),
            ["../base", "more.yaml", "prod.conf", ".env"]
        );
    }

    #[test]
    fn remote_references_are_told_from_missing_files() {
        for (reference, expected) in [
            ("https://example.com/a.yaml", true),
            ("github.com/team/repo?ref=v1", true),
            ("app.v2/web.yaml", false),
            ("git@example:team/repo", true),
            ("../base", false),
            ("app.yaml", false),
            ("base/app.yaml", false),
        ] {
            assert_eq!(is_remote(reference), expected, "{reference}");
        }
    }
}
