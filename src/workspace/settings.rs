//! Finds and reads `rolllint.yaml` and the custom rules.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::check::{LintSettings, SuppressEntry};
use crate::config::{ConfigError, ConfigFile, FILE_NAME};
use crate::files::{Files, LinkWalk, WalkError};
use crate::problem::Problem;
use crate::rules::{CustomRule, RuleSet};
use crate::targets::Location;
use crate::yaml::{Document, Lookup, Source};
use crate::{paths, yaml};

pub fn read_own_file<T>(
    path: &Path,
    files: &Files,
    parse: impl FnOnce(&Arc<Source>) -> Result<T, ConfigError>,
) -> Result<T, Problem> {
    parse(&files.read(path)?).map_err(|error| Problem::new(path, error.message).on_line(error.line))
}

/// What it means that a path has no settings above it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unconfigured {
    /// Another path's settings must not be applied to it.
    Counts,
    /// It is one of a commit's files, most of which are no manifests.
    IsPassedOver,
}

/// One run has one file of settings, whatever the order of its paths. If they disagree, it is the
/// working folder's if that is among theirs, and else that of the folder which holds them all.
pub fn find_config(
    starts: &[PathBuf],
    unconfigured: Unconfigured,
    files: &Files,
) -> Option<PathBuf> {
    // The files of one folder have the same answer.
    let folders: BTreeSet<_> = starts
        .iter()
        .map(|start| {
            if files.is_file(start) {
                paths::folder_of(start)
            } else {
                start.clone()
            }
        })
        .collect();

    let mut found = BTreeMap::new();
    for config in folders.iter().map(|folder| config_above(folder, files)) {
        if config.is_some() || unconfigured == Unconfigured::Counts {
            found.insert(config.as_deref().map(paths::absolute), config);
        }
    }
    if found.len() <= 1 {
        return found.into_values().next()?;
    }

    let of_working_folder = config_above(Path::new("."), files)
        .filter(|config| found.contains_key(&Some(paths::absolute(config))));
    of_working_folder
        .or_else(|| config_above(&paths::common_folder(&Vec::from_iter(folders)), files))
}

/// Looks upward from a path. The result is relative if that was, so that reports do not show where
/// the repository happens to be.
fn config_above(start: &Path, files: &Files) -> Option<PathBuf> {
    let steps_up = paths::absolute(start)
        .ancestors()
        .position(|folder| files.is_file(&folder.join(FILE_NAME)))?;

    Some(paths::join(&start.join("../".repeat(steps_up)), FILE_NAME))
}

/// `more_rules` are the paths of custom rules beyond those that the settings name.
pub(super) fn read(
    path: Option<&Path>,
    more_rules: &[PathBuf],
    files: &Files,
) -> Result<(ConfigFile, LintSettings), Problem> {
    let (config, document) = match path {
        Some(path) => read_own_file(path, files, read_config)?.unzip(),
        None => (None, None),
    };
    let mut config = config.unwrap_or_default();
    config.custom_rules.extend_from_slice(more_rules);

    let rules = RuleSet {
        custom: read_custom_rules(&config.custom_rules, files)?,
        select: config.select.to_vec(),
        ignore: config.ignore.to_vec(),
    };
    if let Some(document) = &document {
        check_rule_ids(document, &rules)?;
    }

    let entries = document
        .as_ref()
        .map(Document::root)
        .get("suppress")
        .items()
        .zip(&config.suppress);
    let settings = LintSettings {
        rules,
        severities: config.severity.clone(),
        remedies: config.remedies.clone(),
        suppress: entries
            .map(|(at, suppression)| SuppressEntry {
                suppression: suppression.clone(),
                location: Location::of(at),
            })
            .collect(),
        file: path.map(paths::normalize),
        config_folder: path.map_or(".".into(), paths::folder_of),
        ..LintSettings::default()
    };
    Ok((config, settings))
}

/// A file with nothing but comments is as good as none.
fn read_config(source: &Arc<Source>) -> Result<Option<(ConfigFile, Document)>, ConfigError> {
    if yaml::parse(source).is_empty() {
        return Ok(None);
    }
    ConfigFile::read(source).map(Some)
}

fn read_custom_rules(roots: &[PathBuf], files: &Files) -> Result<Vec<CustomRule>, Problem> {
    let mut rules: Vec<CustomRule> = Vec::new();

    for root in roots {
        for entry in LinkWalk::new(files.walk(root).sort_by_file_name()) {
            let entry = entry.map_err(|error| match error {
                WalkError::Entry(error) => Problem::unreadable(root, error),
                WalkError::TooManyLinks(problem) => problem,
            })?;
            let is_named = entry.depth() == 0;
            if entry.file_type().is_dir() || !(is_named || paths::is_yaml(entry.path())) {
                continue;
            }

            // The settings and a flag may name the same rule.
            let rule = read_own_file(&paths::normalize(entry.path()), files, CustomRule::read)?;
            match rules.iter().find(|known| known.page.id == rule.page.id) {
                None => rules.push(rule),
                Some(known) if known.source.text == rule.source.text => {}
                Some(known) => {
                    return Err(Problem::new(
                        &rule.source.path,
                        format!(
                            "{} has the id {} too",
                            known.source.path.display(),
                            rule.page.id
                        ),
                    ));
                }
            }
        }
    }

    Ok(rules)
}

fn check_rule_ids(config: &Document, rules: &RuleSet) -> Result<(), Problem> {
    let root = config.root();

    let mut lists = vec![root.get("select"), root.get("ignore")];
    for entry in root.get("suppress").items() {
        lists.extend([entry.get("rule"), entry.get("rules")]);
    }

    let listed = lists
        .into_iter()
        .flatten()
        .flat_map(|list| list.items().chain(Some(list).filter(|one| one.is_scalar())));
    for id in listed.chain(root.get("severity").entries().map(|(key, _)| key)) {
        rules
            .check_id(id.text())
            .map_err(|error| Problem::at(&config.source, id.span().start, error.to_string()))?;
    }
    Ok(())
}
