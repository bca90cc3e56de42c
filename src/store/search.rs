//! Finds a copy of a remote without connecting: in the repository, in the folders that the settings
//! name, or in the cache.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use super::fetch::TAG_FILE;
use super::range::{self, highest_in};
use super::remote::{GitReference, Remote};
use super::worktree::{LocalChart, Worktree};
use crate::doubt::Doubt;
use crate::files::Files;
use crate::problem::Remark;
use crate::yaml::Lookup;
use crate::{guesses, paths};

/// Charts are looked for this many folders down.
const DEEPEST_CHART: usize = 10;

pub struct FoundCopy {
    pub path: PathBuf,
    /// It is given if this only may be a copy.
    pub doubt: Option<Doubt>,
}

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
    ///
    /// A local chart with the exact name and version counts as that chart. For a range, only the
    /// chart's own repository knows the answer, so what was fetched from there comes first.
    pub fn find(
        &self,
        remote: &Remote,
        asker: Option<&Path>,
        worktree: &Worktree,
        files: &Files,
    ) -> Option<FoundCopy> {
        let certain = |path| FoundCopy { path, doubt: None };
        let Remote::Chart { name, version, .. } = remote else {
            return self.in_cache(remote, files).map(certain);
        };

        let local = || self.local_chart(name, version, asker, worktree, files);
        if range::is_exact(version) {
            return local()
                .or_else(|| self.in_cache(remote, files))
                .map(certain);
        }

        self.in_cache(remote, files).map(certain).or_else(|| {
            let path = local()?;
            let doubt = Doubt::LocalChart {
                path: path.clone(),
                version: chart_version(&path, files).unwrap_or_default(),
                stands_for: remote.to_string(),
            };
            Some(FoundCopy {
                path,
                doubt: Some(doubt),
            })
        })
    }

    fn local_chart(
        &self,
        name: &str,
        version: &str,
        asker: Option<&Path>,
        worktree: &Worktree,
        files: &Files,
    ) -> Option<PathBuf> {
        let named = self.charts.get_or_init(|| {
            let folders = self.chart_folders.iter();
            folders
                .flat_map(|folder| charts_below(folder, files))
                .collect()
        });
        let is_asker =
            |chart: &LocalChart| asker.is_some_and(|asker| paths::is_within(asker, &chart.path));

        [own_charts(worktree, files), named]
            .iter()
            .find_map(|charts| {
                let namesakes = charts
                    .iter()
                    .filter(|chart| chart.name == name && !is_asker(chart));
                highest_in(
                    version,
                    namesakes.map(|chart| (chart.version.clone(), chart.path.clone())),
                )
            })
    }

    fn in_cache(&self, remote: &Remote, files: &Files) -> Option<PathBuf> {
        let path = remote.cache_path().filter(|path| files.is_folder(path));
        self.asked().insert(remote.clone(), path.is_some());
        path
    }

    fn asked(&self) -> MutexGuard<'_, BTreeMap<Remote, bool>> {
        self.asked.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The version that the cache gave for each range. It is the newest as of the last `fetch`.
    pub fn remarks(&self, files: &Files) -> Vec<Remark> {
        let mut remarks = Vec::new();

        for (remote, _) in self.asked().iter().filter(|(_, is_there)| **is_there) {
            let Some(path) = remote.cache_path() else {
                continue;
            };
            let version = match remote {
                Remote::Chart { .. } if remote.may_move() => chart_version(&path, files),
                Remote::Git {
                    reference: GitReference::Range(_),
                    ..
                } => files
                    .read(&path.join(TAG_FILE))
                    .ok()
                    .map(|tag| tag.text.clone()),
                _ => None,
            };

            remarks.extend(version.map(|version| Remark::StoodForRange {
                remote: remote.to_string(),
                version,
            }));
        }
        remarks
    }

    /// Says what a path outside the user's files is a copy of, as in `deploy at v1.4.0`.
    pub fn describe(&self, path: &Path, worktree: &Worktree) -> Option<String> {
        if let Some((pin, inside)) = worktree.repository.pin_at(path) {
            return Some(format!("{} at {pin}", paths::text(&inside)));
        }

        self.asked().keys().find_map(|remote| {
            let inside = paths::relative_to(path, &remote.cache_path()?)?;
            if inside == Path::new(".") {
                Some(remote.to_string())
            } else {
                Some(format!("{} of {remote}", paths::text(&inside)))
            }
        })
    }

    /// Takes the record of what was looked for in the cache, and whether it was there.
    pub fn take_asked(&self) -> BTreeMap<Remote, bool> {
        std::mem::take(&mut self.asked())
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
