//! The charts that a chart depends on.
//!
//! It must agree with `getAliasDependency` and `processDependencyEnabled` in
//! <https://github.com/helm/helm/blob/main/pkg/chart/v2/util/dependencies.go>.

use std::path::{Path, PathBuf};

use crate::files::Files;
use crate::paths;
use crate::store::{self, range};
use crate::yaml::Lookup;

pub const CHART_FILE: &str = "Chart.yaml";

#[derive(PartialEq, Eq)]
pub(super) struct Dependency {
    pub name: String,
    pub version: String,
    pub repository: String,
}

impl Dependency {
    /// The folder of a `file://` dependency, if there is a chart in it.
    pub fn folder(&self, dependent: &Path, files: &Files) -> Option<PathBuf> {
        let folder = paths::join(dependent, self.repository.strip_prefix("file://")?);
        if files.is_file(&folder.join(CHART_FILE)) {
            Some(folder)
        } else {
            None
        }
    }

    pub fn is_met_by(&self, chart: &Path, files: &Files) -> bool {
        self.version.is_empty()
            || store::chart_version(chart, files)
                .is_some_and(|version| range::allows(&self.version, &version))
    }
}

/// A lock file has the exact versions, where the chart may give only ranges.
pub(super) fn listed(chart: &Path, files: &Files) -> Vec<Dependency> {
    let documents = [
        "Chart.lock",
        "requirements.lock",
        "requirements.yaml",
        CHART_FILE,
    ]
    .into_iter()
    .filter_map(|name| files.first_document(&chart.join(name)));

    for document in documents {
        if let Some(list) = document.root().get("dependencies") {
            return list
                .items()
                .map(|entry| Dependency {
                    name: entry.str("name").into(),
                    version: entry.str("version").into(),
                    repository: entry.str("repository").into(),
                })
                .collect();
        }
    }
    Vec::new()
}

/// Those that the chart asks for today, each with its locked version if it has one.
pub(super) fn needed(chart: &Path, files: &Files) -> Vec<Dependency> {
    let locked = listed(chart, files);
    let mut needed = Vec::new();

    for document in [CHART_FILE, "requirements.yaml"]
        .iter()
        .filter_map(|name| files.first_document(&chart.join(name)))
    {
        for entry in document.root().get("dependencies").items() {
            let name = entry.str("name");
            // One chart may be needed at two versions, under two aliases.
            let version = entry.str("version");
            let is_its_lock =
                |lock: &&Dependency| lock.name == name && range::allows(version, &lock.version);
            let lock = locked.iter().find(is_its_lock);

            needed.push(Dependency {
                name: name.into(),
                version: lock.map_or(version, |lock| &lock.version).into(),
                repository: entry.str("repository").into(),
            });
        }
    }
    needed
}
