//! A chart's files with those of its dependencies, wherever these were found.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::dependencies::{self, CHART_FILE, Dependency};
use crate::doubt::Doubt;
use crate::files::{Files, LinkWalk, Stage};
use crate::problem::Problem;
use crate::process::ToolError;
use crate::render::RenderContext;
use crate::store::Remote;
use crate::yaml::Lookup;
use crate::{guesses, limits, paths};

pub(super) struct ChartTree {
    /// It is a folder or an archive.
    pub path: PathBuf,
    name: String,
    /// What is below `path`, which takes in the subcharts that are kept there.
    files: Vec<PathBuf>,
    subcharts: Vec<Arc<ChartTree>>,
    /// Each as the name of a subchart, and its alias.
    aliases: Vec<(String, String)>,
    /// The dependencies of which there is no copy.
    missing: Vec<Remote>,
    /// It is given if a local chart stands for a range of some dependency.
    doubt: Option<Doubt>,
}

impl ChartTree {
    pub fn read(
        path: &Path,
        is_built_anew: bool,
        context: RenderContext,
    ) -> Result<Arc<Self>, Problem> {
        let path = paths::normalize(path);
        let mut reader = TreeReader {
            context,
            top: &path,
            is_built_anew,
            dependents: Vec::new(),
            known: BTreeMap::new(),
            chart_count: 0,
            file_count: 0,
        };
        reader.read(&path)
    }

    fn all(&self) -> Vec<&Self> {
        [self]
            .into_iter()
            .chain(self.subcharts.iter().flat_map(|chart| chart.all()))
            .collect()
    }

    pub fn missing(&self) -> Vec<&Remote> {
        self.all()
            .into_iter()
            .flat_map(|chart| &chart.missing)
            .collect()
    }

    /// Whether a template of its own names a kind that runs pods or limits them.
    pub fn has_own_workloads(&self, files: &Files) -> bool {
        const KINDS: &[&str] = &[
            "Deployment",
            "StatefulSet",
            "DaemonSet",
            "Job",
            "Rollout",
            "ResourceQuota",
            "PodDisruptionBudget",
        ];

        let templates = self.path.join("templates");
        let mut own = self
            .files
            .iter()
            .filter(|file| paths::is_within(file, &templates));
        own.any(|file| {
            files
                .read(file)
                .is_ok_and(|source| guesses::contains_any(&source.text, KINDS))
        })
    }

    pub fn doubt(&self) -> Option<Doubt> {
        self.all().iter().find_map(|chart| chart.doubt.clone())
    }

    pub fn inputs(&self) -> Vec<PathBuf> {
        let mut inputs: Vec<_> = self
            .all()
            .into_iter()
            .flat_map(|chart| chart.files.clone())
            .collect();
        inputs.sort();
        inputs.dedup();
        inputs
    }

    pub fn is_packed(&self) -> bool {
        paths::has_ending(&self.path, &["tgz"])
    }

    /// Lays the chart out as `helm dependency build` would leave it, and gives its place.
    pub fn stage(&self, place: &Path, stage: &mut Stage, files: &Files) -> io::Result<PathBuf> {
        if self.is_packed() {
            let archive = place.with_added_extension("tgz");
            stage.copy(archive.clone(), &self.path, files)?;
            return Ok(archive);
        }

        for file in &self.files {
            stage.copy(
                place.join(paths::relative_to(file, &self.path).unwrap_or_default()),
                file,
                files,
            )?;
        }
        for (number, subchart) in self.subcharts.iter().enumerate() {
            let kept_at = paths::relative_to(&subchart.path, &self.path)
                .filter(|inside| inside.starts_with("charts"));
            match kept_at {
                Some(_) if subchart.is_packed() => {}
                Some(inside) => _ = subchart.stage(&place.join(inside), stage, files)?,
                None => {
                    _ = subchart.stage(
                        &place.join(format!("charts/dependency-{number}")),
                        stage,
                        files,
                    )?
                }
            }
        }

        // helm asks only that a chart of each name is there, so an empty one lets the rest render.
        for (number, remote) in self.missing.iter().enumerate() {
            if let Remote::Chart { name, .. } = remote {
                let description =
                    serde_json::json!({"apiVersion": "v2", "name": name, "version": "0.0.0"});
                stage.put(
                    place.join(format!("charts/missing-{number}/{CHART_FILE}")),
                    description.to_string(),
                );
            }
        }
        Ok(place.to_owned())
    }

    /// `template` is helm's name for it, such as `charts/front/templates/web.yaml`. helm names a
    /// subchart by its alias or its own name, and neither has to be that of its folder.
    pub fn file_of(&self, template: &str) -> PathBuf {
        if self.is_packed() {
            return self.path.clone();
        }
        let Some((name, inside)) = template
            .strip_prefix("charts/")
            .and_then(|rest| rest.split_once('/'))
        else {
            return paths::join(&self.path, template);
        };

        let name = self
            .aliases
            .iter()
            .find(|(_, alias)| alias == name)
            .map_or(name, |(name, _)| name);
        match self.subcharts.iter().find(|subchart| subchart.name == name) {
            Some(subchart) => subchart.file_of(inside),
            None => paths::join(&self.path, CHART_FILE),
        }
    }
}

/// Links and `file://` dependencies can make a chart its own subchart. They can also make a diamond,
/// in which helm needs a copy of a chart for each way that leads to it.
struct TreeReader<'r> {
    context: RenderContext<'r>,
    top: &'r Path,
    /// Whether the deploy is known to run `helm dependency build` on the chart at the top.
    is_built_anew: bool,
    /// The charts that are being read, each of which depends on the next.
    dependents: Vec<Dependent>,
    known: BTreeMap<PathBuf, Arc<ChartTree>>,
    chart_count: usize,
    file_count: usize,
}

struct Dependent {
    name: String,
    canonical: Option<PathBuf>,
}

impl TreeReader<'_> {
    fn read(&mut self, path: &Path) -> Result<Arc<ChartTree>, Problem> {
        if let Some(tree) = self.known.get(path).cloned() {
            for chart in tree.all() {
                self.count(chart)?;
            }
            return Ok(tree);
        }
        if let Some(start) = self.position_among_dependents(path) {
            return Err(self.circle(start));
        }

        let files = self.context.files;
        let mut tree = ChartTree {
            path: path.to_owned(),
            name: chart_name(path, files).unwrap_or_default(),
            files: files_of(path, files)?,
            subcharts: Vec::new(),
            aliases: aliases(path, files),
            missing: Vec::new(),
            doubt: None,
        };
        self.count(&tree)?;

        self.dependents.push(Dependent {
            name: tree.name.clone(),
            canonical: files.canonical(path),
        });
        let needed = dependencies::needed(path, files);
        self.add_kept_subcharts(&mut tree, &needed)?;
        self.add_dependencies(&mut tree, &needed)?;
        self.dependents.pop();

        let tree = Arc::new(tree);
        self.known.insert(path.to_owned(), Arc::clone(&tree));
        Ok(tree)
    }

    fn add_kept_subcharts(
        &mut self,
        tree: &mut ChartTree,
        needed: &[Dependency],
    ) -> Result<(), Problem> {
        let files = self.context.files;
        let mut children = files.children(&tree.path.join("charts"));
        children.sort();

        for child in children.iter().map(|child| paths::normalize(child)) {
            let Some(name) = chart_name(&child, files) else {
                continue;
            };

            if self.is_stale(&child, &name, &tree.path, needed) {
                tree.files.retain(|file| !file.starts_with(&child));
            } else {
                tree.subcharts.push(self.read(&child)?);
            }
        }
        Ok(())
    }

    /// Whether an archive in `charts` is only left from an earlier `helm dependency build`, which the
    /// deploy runs again. A deploy from git never sees an archive that git ignores.
    fn is_stale(&self, kept: &Path, name: &str, chart: &Path, needed: &[Dependency]) -> bool {
        let RenderContext {
            files, worktree, ..
        } = self.context;
        let mut namesakes = needed.iter().filter(|dependency| dependency.name == name);
        let would_be_replaced = namesakes.clone().next().is_some()
            && namesakes
                .all(|one| one.folder(chart, files).is_some() || !one.is_met_by(kept, files));

        paths::has_ending(kept, &["tgz"])
            && would_be_replaced
            && ((self.is_built_anew && chart == self.top) || files.is_ignored(kept, &worktree.top))
    }

    fn add_dependencies(
        &mut self,
        tree: &mut ChartTree,
        needed: &[Dependency],
    ) -> Result<(), Problem> {
        let context = self.context;
        let files = context.files;

        for dependency in needed {
            // `helm template` asks only for the name. It is an alias that goes by the version too:
            // see `getAliasDependency` in https://github.com/helm/helm/blob/v3.19.0/pkg/chartutil/dependencies.go.
            let has_rival = needed
                .iter()
                .any(|other| other.name == dependency.name && other != dependency);
            let goes_by_version = has_rival
                || tree
                    .aliases
                    .iter()
                    .any(|(name, _)| *name == dependency.name);
            let is_there = tree.subcharts.iter().any(|subchart| {
                subchart.name == dependency.name
                    && (!goes_by_version || dependency.is_met_by(&subchart.path, files))
            });
            if is_there {
                continue;
            }

            if let Some(folder) = dependency.folder(&tree.path, files) {
                if tree
                    .subcharts
                    .iter()
                    .all(|subchart| subchart.path != folder)
                {
                    tree.subcharts.push(self.read(&folder)?);
                }
                continue;
            }
            if dependency.repository.starts_with("file:") {
                // helm says what is wrong with one that no fetch could supply.
                continue;
            }

            // A local namesake that depends on this chart is not the published one that is meant.
            let remote = Remote::chart(
                &dependency.repository,
                &dependency.name,
                &dependency.version,
            );
            let found = context
                .store
                .find(&remote, Some(&tree.path), context.worktree, files)
                .filter(|found| self.position_among_dependents(&found.path).is_none());
            match found {
                Some(found) => {
                    tree.subcharts.push(self.read(&found.path)?);
                    tree.doubt = tree.doubt.take().or(found.doubt);
                }
                None if dependency.repository.is_empty() => {}
                None => tree.missing.push(remote),
            }
        }
        Ok(())
    }

    fn position_among_dependents(&self, path: &Path) -> Option<usize> {
        let canonical = self.context.files.canonical(path)?;
        self.dependents
            .iter()
            .position(|dependent| dependent.canonical.as_ref() == Some(&canonical))
    }

    fn circle(&self, start: usize) -> Problem {
        let circle = &self.dependents[start..];
        let names: Vec<_> = circle
            .iter()
            .chain(circle.first())
            .map(|dependent| dependent.name.as_str())
            .collect();
        self.problem(format!(
            "charts depend on each other in a circle: {}; remove one of those dependencies",
            names.join(" -> ")
        ))
    }

    fn count(&mut self, chart: &ChartTree) -> Result<(), Problem> {
        self.chart_count += 1;
        self.file_count += chart.files.len();

        let excess = if self.chart_count > limits::CHARTS {
            format!("{} charts", limits::CHARTS)
        } else if self.file_count > limits::CHART_FILES {
            format!("{} files", limits::CHART_FILES)
        } else {
            return Ok(());
        };
        Err(self.problem(format!(
            "with a copy of each dependency wherever it is used, it has more than {excess}, which \
             is rolllint's limit"
        )))
    }

    fn problem(&self, message: String) -> Problem {
        Problem::new(&paths::join(self.top, CHART_FILE), message)
    }
}

/// A chart at the top of a repository may ignore far more than it uses.
fn files_of(chart: &Path, files: &Files) -> Result<Vec<PathBuf>, Problem> {
    let ignored = helmignore(chart, files);

    LinkWalk::new(files.walk(chart)).files(|entry| {
        let inside = entry.path().strip_prefix(chart).unwrap_or(entry.path());
        entry.depth() == 0
            || (entry.file_name() != ".git"
                && !ignored
                    .matched(inside, entry.file_type().is_dir())
                    .is_ignore())
    })
}

/// helm's patterns are git's, but for those with `!`. A file that has one is left to helm.
fn helmignore(chart: &Path, files: &Files) -> Gitignore {
    let mut builder = GitignoreBuilder::new("");

    if let Ok(source) = files.read(&chart.join(".helmignore"))
        && !source.text.contains('!')
    {
        for line in source.text.lines() {
            // helm matches with Go's `filepath.Match`, in which braces are letters like any other.
            let pattern = line.trim().replace('{', "\\{").replace('}', "\\}");
            _ = builder.add_line(None, &pattern);
        }
    }
    builder.build().unwrap_or(Gitignore::empty())
}

fn aliases(chart: &Path, files: &Files) -> Vec<(String, String)> {
    let mut found = Vec::new();

    for name in [CHART_FILE, "requirements.yaml"] {
        let Some(document) = files.first_document(&chart.join(name)) else {
            continue;
        };
        for entry in document
            .root()
            .get("dependencies")
            .items()
            .filter(|entry| entry.has("alias"))
        {
            found.push((entry.str("name").into(), entry.str("alias").into()));
        }
    }
    found
}

fn chart_name(path: &Path, files: &Files) -> Option<String> {
    match paths::archive_name(&path.file_name().unwrap_or_default().to_string_lossy()) {
        Some((name, _)) => Some(name.into()),
        None => Some(
            files
                .first_document(&path.join(CHART_FILE))?
                .root()
                .str("name")
                .into(),
        ),
    }
}

/// Lays a chart out with its dependencies, for another tool that runs helm.
pub fn stage_chart(
    chart: &Path,
    place: &Path,
    stage: &mut Stage,
    context: RenderContext,
) -> Result<(), ToolError> {
    let tree = ChartTree::read(chart, false, context).map_err(|problem| {
        ToolError::Unfinished(format!(
            "{}: {}",
            paths::text(&problem.file),
            problem.message
        ))
    })?;
    if !tree.missing().is_empty() {
        return Err(ToolError::NeedsNetwork);
    }

    tree.stage(place, stage, context.files)
        .map(drop)
        .map_err(|error| ToolError::Unfinished(error.to_string()))
}
