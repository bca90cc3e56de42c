//! Finds a copy of a remote without connecting: in the repository, in the folders that the settings
//! name, or in the cache.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use super::range::{self, highest_in};
use super::remote::{GitReference, Remote};
use super::worktree::{LocalChart, Worktree};
use crate::files::Files;
use crate::yaml::Lookup;
use crate::{guesses, paths};

/// Charts are looked for this many folders down.
const DEEPEST_CHART: usize = 10;

#[derive(Default)]
pub struct Store {
    chart_folders: Vec<PathBuf>,
    charts: OnceLock<Vec<LocalChart>>,
    /// Each remote that was looked for in the cache, and whether it was there.
    asked: Mutex<BTreeMap<Remote, bool>>,
}

impl Store {
    pub fn new(chart_folders: Vec<PathBuf>) -> Self {
        Self {
            chart_folders,
            ..Self::default()
        }
    }

    /// `asker` is the chart that depends on it, which often has the same name.
    pub fn find(
        &self,
        remote: &Remote,
        asker: Option<&Path>,
        worktree: &Worktree,
        files: &Files,
    ) -> Option<PathBuf> {
        if let Remote::Chart { name, version, .. } = remote {
            let named = self.charts.get_or_init(|| {
                self.chart_folders
                    .iter()
                    .flat_map(|folder| charts_below(folder, files))
                    .collect()
            });

            for charts in [own_charts(worktree, files), named] {
                let is_asker = |chart: &LocalChart| {
                    asker.is_some_and(|asker| paths::is_within(asker, &chart.path))
                };
                let namesakes = charts
                    .iter()
                    .filter(|chart| chart.name == *name && !is_asker(chart));
                if let Some(path) = highest_in(
                    version,
                    namesakes.map(|chart| (chart.version.clone(), &chart.path)),
                ) {
                    return Some(path.clone());
                }
            }
        }

        let path = remote.cache_path().filter(|path| files.is_folder(path));
        self.asked
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(remote.clone(), path.is_some());
        path
    }

    /// What a path in the cache is a part of.
    pub fn remote_at(&self, path: &Path) -> Option<Remote> {
        let asked = self.asked.lock().unwrap_or_else(PoisonError::into_inner);
        let holds_it =
            |remote: &&Remote| remote.cache_path().is_some_and(|top| path.starts_with(top));
        asked.keys().find(holds_it).cloned()
    }

    /// Takes the record of what was looked for in the cache, and whether it was there.
    pub fn take_asked(&self) -> BTreeMap<Remote, bool> {
        std::mem::take(&mut self.asked.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Worktree {
    /// The charts of a name, whatever their version.
    pub fn charts_named(&self, name: &str, files: &Files) -> Vec<PathBuf> {
        own_charts(self, files)
            .iter()
            .filter(|chart| chart.name == name)
            .map(|chart| chart.path.clone())
            .collect()
    }
}

fn own_charts<'w>(worktree: &'w Worktree, files: &Files) -> &'w Vec<LocalChart> {
    worktree
        .charts
        .get_or_init(|| charts_below(&worktree.top, files))
}

/// The version of a chart in a folder or an archive.
pub fn chart_version(chart: &Path, files: &Files) -> Option<String> {
    match paths::archive_name(&chart.file_name().unwrap_or_default().to_string_lossy()) {
        Some((_, version)) => Some(version.into()),
        None => {
            let description = files.first_document(&chart.join("Chart.yaml"))?;
            Some(description.root().non_empty("version")?.text().into())
        }
    }
}

fn charts_below(folder: &Path, files: &Files) -> Vec<LocalChart> {
    let walk = files
        .walk(folder)
        .max_depth(DEEPEST_CHART)
        .sort_by_file_name();
    let entries = walk.into_iter().filter_entry(|entry| {
        !guesses::NEVER_ENTERED
            .iter()
            .any(|name| entry.file_name() == *name)
            && !crate::files::is_cached(&paths::absolute(entry.path()))
    });

    let mut charts = Vec::new();
    for entry in entries.flatten() {
        let path = paths::normalize(entry.path());
        let file_name = entry.file_name().to_string_lossy();

        if let Some((name, version)) = paths::archive_name(&file_name) {
            charts.push(LocalChart {
                name: name.into(),
                version: version.into(),
                path,
            });
        } else if file_name == "Chart.yaml"
            && let Some(chart) = files.first_document(&path)
        {
            let [name, version] = ["name", "version"].map(|key| chart.root().str(key).to_owned());
            charts.push(LocalChart {
                name,
                version,
                path: paths::folder_of(&path),
            });
        }
    }
    charts
}
