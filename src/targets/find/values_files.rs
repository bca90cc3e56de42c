//! Finds the values files that a team keeps for a chart's environments, inside it or near it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::doubt::Doubt;
use crate::files::Files;
use crate::guesses::{self, FOLDERS_OF_ENVIRONMENTS, SHARED_FOLDER_NAMES};
use crate::paths;
use crate::render::Renderer;
use crate::render::helm::{self, Chart};
use crate::yaml::Lookup;

/// A file is near a chart if both are in a folder that is at most this far above the chart.
const MOST_STEPS_UP: usize = 3;

/// These words in a path say nothing of which application or environment a file is for.
const PLAIN_WORDS: &[&str] = &[
    "values",
    "value",
    "helm",
    "chart",
    "charts",
    "deploy",
    "deployment",
    "deployments",
    "config",
    "configs",
    "k8s",
    "kubernetes",
    "override",
    "overrides",
    "vars",
    "infra",
];

/// A file with one of these in its name shows what could be set, and is not deployed.
const SAMPLE_WORDS: &[&str] = &["example", "sample", "template", "schema", "lint", "ci"];

pub(super) struct ValuesFile {
    pub path: PathBuf,
    /// The words of its path that tell it from the chart's other files, such as `prod` and `eu`.
    words: BTreeSet<String>,
    /// Whether it holds secrets, and so is only ever a layer of a release.
    is_secret: bool,
}

/// One release that the files suggest.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Layering {
    pub values: Vec<PathBuf>,
    pub doubt: Option<Doubt>,
    pub is_for_production: bool,
}

/// Each chart's files. `others` are the YAML files outside all charts that hold no manifests. One that
/// fits several charts belongs to the nearest, if there is just one.
pub(super) fn of_charts(
    charts: &[PathBuf],
    others: &[&Path],
    files: &Files,
) -> BTreeMap<PathBuf, Vec<ValuesFile>> {
    let mut found: BTreeMap<PathBuf, Vec<ValuesFile>> = BTreeMap::new();
    let mut claims: BTreeMap<PathBuf, Vec<(usize, &PathBuf, ValuesFile)>> = BTreeMap::new();

    for chart in charts {
        let mut keys = None;
        let mut read = |path: &Path, words, least_percent| {
            let keys = keys.get_or_insert_with(|| helm::known_keys(chart, files));
            ValuesFile::read(path, words, keys, least_percent, files)
        };

        let bare = Chart {
            path: chart.clone(),
            ..Chart::default()
        };
        let own = Vec::from_iter(
            bare.values_files(files)
                .iter()
                .map(|path| paths::normalize(path)),
        );
        for path in &own {
            let words = telling_words(path.file_stem().unwrap_or_default().as_ref(), chart);
            found
                .entry(chart.clone())
                .or_default()
                .extend(read(path, words, 51));
        }

        let deeper = files_in_subfolders(chart, files);
        let deeper = deeper
            .iter()
            .map(PathBuf::as_path)
            .filter(|path| !own.iter().any(|own| own == path));
        for path in others.iter().copied().chain(deeper) {
            if let Some((steps_up, words)) = place_near(path, chart)
                && let Some(file) = read(path, words, 80)
            {
                claims
                    .entry(path.to_owned())
                    .or_default()
                    .push((steps_up, chart, file));
            }
        }
    }

    for mut claimants in claims.into_values() {
        let nearest = claimants.iter().map(|(steps_up, ..)| *steps_up).min();
        claimants.retain(|(steps_up, ..)| Some(*steps_up) == nearest);
        if let Ok([(_, chart, file)]) = <[_; 1]>::try_from(claimants) {
            found.entry(chart.clone()).or_default().push(file);
        }
    }
    found
}

fn files_in_subfolders(chart: &Path, files: &Files) -> Vec<PathBuf> {
    let walk = files
        .walk(chart)
        .max_depth(3)
        .sort_by_file_name()
        .into_iter();
    let entries = walk.filter_entry(|entry| {
        !["templates", "charts", ".git"]
            .iter()
            .any(|name| entry.depth() > 0 && entry.file_name() == *name)
    });
    entries
        .flatten()
        .filter(|entry| entry.depth() > 1 && paths::is_yaml(entry.path()))
        .map(|entry| paths::normalize(entry.path()))
        .collect()
}

/// How far above the chart their common folder is, and the file's telling words. It is `None` if the
/// file's path may name some other application, as `monitoring/values.yaml` does.
fn place_near(path: &Path, chart: &Path) -> Option<(usize, BTreeSet<String>)> {
    let chart_above = paths::absolute(chart);
    let mut above = chart_above.ancestors().take(MOST_STEPS_UP + 1).enumerate();
    let (steps_up, inside) =
        above.find_map(|(steps, folder)| Some((steps, paths::relative_to(path, folder)?)))?;
    let inside = inside.with_extension("");

    let mut is_free = false;
    for (position, part) in inside.iter().enumerate() {
        let name = part.to_string_lossy();
        let is_last = position + 1 == inside.iter().count();
        let own = telling_words(part.as_ref(), chart);

        let is_known = own
            .iter()
            .all(|word| guesses::is_environment_word(word) || is_shared_word(word));
        let starts_as_known = guesses::parts_of(&name).next().is_some_and(|first| {
            guesses::is_environment_word(first) || (is_last && first == "values")
        });
        if !is_free && !is_known && !starts_as_known {
            return None;
        }
        is_free = FOLDERS_OF_ENVIRONMENTS.contains(&&*name);
    }
    Some((steps_up, telling_words(&inside, chart)))
}

fn telling_words(path: &Path, chart: &Path) -> BTreeSet<String> {
    let chart = paths::absolute(chart);
    let chart_name = chart
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase();
    let text = paths::text(path).to_lowercase();

    let words = text.split(|letter: char| !letter.is_alphanumeric());
    words
        .filter(|word| {
            !word.is_empty()
                && !PLAIN_WORDS.contains(word)
                && !FOLDERS_OF_ENVIRONMENTS.contains(word)
        })
        .filter(|word| {
            guesses::is_environment_word(word)
                || !chart_name.split(['-', '_']).any(|own| own == *word)
        })
        .map(String::from)
        .collect()
}

fn is_shared_word(word: &str) -> bool {
    SHARED_FOLDER_NAMES.contains(&word) || matches!(word, "global" | "default" | "defaults")
}

impl ValuesFile {
    /// Gives `None` unless at least `least_percent` of its keys are among `known`.
    fn read(
        path: &Path,
        words: BTreeSet<String>,
        known: &BTreeSet<String>,
        least_percent: usize,
        files: &Files,
    ) -> Option<Self> {
        let document = files.first_document(path)?;
        let root = document.root();
        let keys: Vec<_> = root.keys().filter(|key| *key != "sops").collect();
        let fitting = keys.iter().filter(|key| known.contains(**key)).count();

        let is_sample = words
            .iter()
            .any(|word| SAMPLE_WORDS.contains(&word.as_str()));
        let is_manifest = root.has("apiVersion") && root.has("kind");
        if fitting == 0 || 100 * fitting < least_percent * keys.len() || is_sample || is_manifest {
            return None;
        }

        Some(Self {
            path: path.to_owned(),
            is_secret: root.has("sops") || words.contains("secret") || words.contains("secrets"),
            words,
        })
    }

    fn has_word(&self, test: fn(&str) -> bool) -> bool {
        self.words
            .iter()
            .flat_map(|word| guesses::parts_of(word))
            .any(test)
    }

    fn is_for_all(&self) -> bool {
        self.words.iter().all(|word| is_shared_word(word))
    }

    /// Only the files of two environments are known to exclude each other, and not even those if one
    /// narrows the other, as `prod-eu` does `prod`.
    fn may_go_with(&self, other: &Self) -> bool {
        !self.has_word(guesses::is_environment_word)
            || !other.has_word(guesses::is_environment_word)
            || self.words.is_subset(&other.words)
            || other.words.is_subset(&self.words)
    }
}

/// A release for each file. One that is for all environments goes below each of the others.
pub(super) fn layerings(files: &[ValuesFile]) -> Vec<Layering> {
    let readable = files.iter().filter(|file| !file.is_secret);
    let (mut shared, mut own): (Vec<_>, Vec<_>) = readable.partition(|file| file.is_for_all());
    if own.is_empty() {
        own = std::mem::take(&mut shared);
    }

    let layering_of = |file: &ValuesFile| {
        let mut others = files.iter().filter(|other| other.path != file.path);
        let layers = shared.iter().copied().chain([file]);

        Layering {
            values: layers.map(|layer| layer.path.clone()).collect(),
            doubt: others
                .find(|other| file.may_go_with(other))
                .map(|other| Doubt::MayBeLayered(other.path.clone())),
            is_for_production: file.has_word(guesses::is_production_word),
        }
    };
    own.into_iter().map(layering_of).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_near_a_chart_only_if_its_path_names_no_other_application() {
        for (path, expected) in [
            ("deploy/values-eu.yaml", Some("eu")),
            ("environments/north/values.yaml", Some("north")),
            ("config/prod/web.yaml", Some("prod")),
            ("deploy/web/envs/qa.yaml", Some("qa")),
            ("monitoring/prod/values.yaml", None),
            ("config/prod/redis.yaml", None),
        ] {
            let place = place_near(path.as_ref(), "deploy/web".as_ref());
            let words = place.map(|(_, words)| Vec::from_iter(words).join(" "));
            assert_eq!(words.as_deref(), expected, "{path}");
        }
    }

    #[test]
    fn only_files_of_different_environments_are_certain() {
        for (names, expected) in [
            ("dev prod", "dev, prod"),
            ("prod-eu prod-us", "prod-eu, prod-us"),
            ("dev prod prod-eu", "dev, prod?, prod-eu?"),
            ("common dev prod", "common+dev?, common+prod?"),
            ("arm64 prod", "arm64?, prod?"),
        ] {
            let file_of = |name: &str| ValuesFile {
                path: name.into(),
                words: telling_words(name.as_ref(), "web".as_ref()),
                is_secret: false,
            };
            let files = Vec::from_iter(names.split(' ').map(file_of));

            let outline = |layering: Layering| {
                let layers = Vec::from_iter(layering.values.iter().map(|path| paths::text(path)));
                layers.join("+") + if layering.doubt.is_some() { "?" } else { "" }
            };
            assert_eq!(
                Vec::from_iter(layerings(&files).into_iter().map(outline)).join(", "),
                expected
            );
        }
    }
}
