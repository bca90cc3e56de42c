//! One kustomization, with all that it includes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::customization::Customization;
use super::kustomization::{self, ChartEntry, Generated};
use super::remote_base;
use crate::doubt::Doubt;
use crate::files::{self, Files};
use crate::paths;
use crate::render::RenderContext;
use crate::store::{FoundCopy, Remote};
use crate::yaml::Excerpt;
use crate::yaml::{self, Document, Lookup, Origin, Source, YamlNode};

#[derive(Clone, Default)]
pub struct Overlay {
    pub folder: PathBuf,
    /// It need not exist if there is a customization.
    pub file: PathBuf,
    pub is_component: bool,
    /// Every file that the build reads.
    pub inputs: Vec<PathBuf>,
    /// The canonical folders of the kustomizations and charts that it includes, at any depth.
    pub included: BTreeSet<PathBuf>,
    /// What the build would have to fetch.
    pub remotes: Vec<String>,
    /// The files and folders that it lists itself as resources.
    pub resources: Vec<PathBuf>,
    /// Whether it may change those, as by a patch or a namespace.
    pub transforms: bool,
    /// Whether it is built without the files that git ignores, and that a checkout therefore lacks.
    pub does_without_ignored: bool,
    /// The first `helmCharts` in any kustomization of the build, as it is written.
    pub helm_generator: Option<Excerpt>,
    /// The files that it names and that are not there.
    pub(super) absent: Vec<AbsentFile>,
    pub(super) customization: Option<Customization>,
    /// The kustomizations that the build gets in another form than they have on the disk.
    pub(super) rewritten: BTreeMap<PathBuf, String>,
    /// Each chart, by the folder in which kustomize looks for it.
    pub(super) charts: BTreeMap<PathBuf, PathBuf>,
    /// The files that are outside the folder of the kustomization that names them.
    pub(super) far_files: Vec<PathBuf>,
    /// The remote resources that a deployed overlay is built without.
    pub(super) left_out: Vec<String>,
    pub(super) doubt: Option<Doubt>,
}

#[derive(Clone)]
pub(super) struct AbsentFile {
    pub path: PathBuf,
    /// What it gives keys to, if that is all that it does.
    pub generated: Option<Generated>,
}

impl Overlay {
    pub fn read(file: &Path, context: RenderContext) -> Self {
        let mut overlay = Self {
            folder: paths::folder_of(file),
            file: file.to_owned(),
            ..Self::default()
        };
        overlay.inputs.push(file.to_owned());

        if let Some(document) = context.files.first_document(file) {
            let root = document.root();
            overlay.is_component = root.str("kind") == "Component";
            overlay.resources = kustomization::includes(root)
                .iter()
                .map(|entry| paths::join(&overlay.folder, entry.text()))
                .collect();
            overlay.transforms = kustomization::transforms(root);
            overlay.include(file, root, context);
        }
        overlay.tidied()
    }

    /// The kustomization in a folder, if there is one, with what a deploying tool adds to it.
    pub fn customized(folder: &Path, customization: Customization, context: RenderContext) -> Self {
        let own = kustomization::file_in(folder, context.files);
        let file = own
            .clone()
            .unwrap_or(paths::join(folder, kustomization::FILE_NAMES[0]));
        let written = own
            .as_ref()
            .and_then(|file| context.files.first_document(file));
        let is_broken = own.as_ref().is_some_and(|file| {
            let source = context.files.read(file);
            !source.is_ok_and(|source| context.files.parse(&source).iter().all(Result::is_ok))
        });

        let text = customization
            .apply(written.as_ref().map(Document::root))
            .to_string();
        let mut overlay = Self {
            folder: folder.to_owned(),
            file,
            inputs: Vec::from_iter(own),
            customization: Some(customization),
            ..Self::default()
        };

        // kustomize says what is wrong with a file that does not parse.
        if !is_broken
            && let Some(document) =
                yaml::parse_first(&Source::new(&overlay.file, text.clone(), Origin::Rendered))
        {
            overlay.rewritten.insert(overlay.file.clone(), text);
            overlay.include(&overlay.file.clone(), document.root(), context);
        }
        overlay.tidied()
    }

    fn tidied(mut self) -> Self {
        self.inputs.sort();
        self.inputs.dedup();
        self
    }

    fn include(&mut self, file: &Path, root: YamlNode, context: RenderContext) {
        let folder = paths::folder_of(file);
        let mut replacements = self.follow_all(root, &folder, context);
        for entry in kustomization::plugins(root) {
            let documents = plugin_documents(entry, &folder, context.files);
            let mut configurations = documents.iter().map(Document::root);
            if let Some(foreign) = configurations.find(|root| is_for_a_program(*root)) {
                replacements.insert(entry.text().into(), None);
                self.doubt = Some(Doubt::Plugin(foreign.str("kind").into()));
            }
        }
        if !replacements.is_empty() {
            self.rewritten.insert(
                file.to_owned(),
                kustomization::with_replaced(root, &replacements).to_string(),
            );
        }

        for chart in kustomization::charts(root, &folder) {
            self.helm_generator = self.helm_generator.take().or_else(|| {
                let written = context.files.first_document(file)?;
                kustomization::field(written.root(), "helmCharts").map(Excerpt::of)
            });
            self.include_chart(&chart, &folder, context);
        }

        // A plug-in's paths start at the kustomization that uses it.
        for plugin in kustomization::plugins(root)
            .into_iter()
            .flat_map(|entry| plugin_documents(entry, &folder, context.files))
        {
            let plugin = plugin.root();
            if !self.follow_all(plugin, &folder, context).is_empty() {
                self.remotes.push("a plug-in's input".into());
            }
            if plugin.str("kind") == "HelmChartInflationGenerator" {
                self.include_chart(
                    &ChartEntry::new(Some(plugin), plugin, &folder),
                    &folder,
                    context,
                );
            }
        }
    }

    /// Gives the remote references that are to be replaced, each with the path of its copy, or with
    /// `None` to leave it out.
    fn follow_all(
        &mut self,
        root: YamlNode,
        folder: &Path,
        context: RenderContext,
    ) -> BTreeMap<String, Option<String>> {
        let mut replacements = BTreeMap::new();

        for reference in kustomization::references(root) {
            let path = paths::join(folder, reference);
            if context.files.exists(&path) {
                self.follow(path, folder, context);
                continue;
            }
            if !kustomization::is_remote(reference) {
                self.absent.push(AbsentFile {
                    path,
                    generated: kustomization::generated_from(reference, root),
                });
                continue;
            }

            let base = remote_base::parse(reference);
            let copy = base.as_ref().and_then(|(remote, inside)| {
                Some(paths::join(&context.find(remote)?.path, inside))
            });
            let name = base.map_or(reference.to_owned(), |(remote, _)| remote.to_string());

            if let Some(copy) = copy.filter(|copy| files::is_cached(copy)) {
                let way_up = "../".repeat(paths::without_root(folder).iter().count());
                replacements.insert(
                    reference.to_owned(),
                    Some(way_up + &paths::text(&paths::without_root(&copy))),
                );
                self.follow(copy, folder, context);
            } else if self.customization.is_some()
                && kustomization::includes(root)
                    .iter()
                    .any(|entry| entry.text() == reference)
            {
                replacements.insert(reference.to_owned(), None);
                self.left_out.push(name);
            } else {
                self.remotes.push(name);
            }
        }
        replacements
    }

    fn follow(&mut self, path: PathBuf, from: &Path, context: RenderContext) {
        let files = context.files;

        if let Some(inner) = kustomization::file_in(&path, files) {
            if self.included.insert(files.canonical(&path).unwrap_or(path)) {
                self.inputs.push(inner.clone());
                if let Some(document) = files.first_document(&inner) {
                    self.include(&inner, document.root(), context);
                }
            }
        } else if files.is_file(&path) {
            self.note_if_far(&path, from, files);
            self.inputs.push(path);
        }
    }

    fn note_if_far(&mut self, path: &Path, from: &Path, files: &Files) {
        if !files
            .canonical(path)
            .zip(files.canonical(from))
            .is_some_and(|(path, from)| path.starts_with(from))
        {
            self.far_files.push(path.to_owned());
        }
    }

    fn include_chart(&mut self, entry: &ChartEntry, from: &Path, context: RenderContext) {
        let files = context.files;
        let remote = Remote::chart(entry.repository, entry.name, entry.version);

        let found = if files.is_folder(&entry.folder) {
            self.note_if_far(&entry.folder, from, files);
            Some(entry.folder.clone())
        } else {
            let copy = context
                .find(&remote)
                .filter(|copy| files.is_folder(&copy.path));
            copy.map(|FoundCopy { path, doubt }| {
                self.doubt = self.doubt.take().or(doubt);
                path
            })
        };
        let Some(chart) = found else {
            self.remotes.push(remote.to_string());
            return;
        };

        // Staging the chart reports links that are past their limit.
        self.inputs
            .extend(files.files_below(&chart).unwrap_or_default());
        self.included.extend(files.canonical(&chart));
        self.charts.insert(entry.folder.clone(), chart);
    }
}

fn plugin_documents(entry: YamlNode, folder: &Path, files: &Files) -> Vec<Document> {
    if entry.text().contains('\n') {
        return yaml::parse_valid(&Source::new(folder, entry.text().into(), Origin::Rendered));
    }

    let path = paths::join(folder, entry.text());
    let Some(inner) = kustomization::file_in(&path, files) else {
        return files.documents(&path);
    };
    let listing = files.first_document(&inner);
    let listed = listing
        .iter()
        .flat_map(|listing| kustomization::includes(listing.root()));
    listed
        .flat_map(|file| files.documents(&paths::join(&path, file.text())))
        .collect()
}

/// Any plug-in but kustomize's own is a program, which rolllint never lets it start.
fn is_for_a_program(configuration: YamlNode) -> bool {
    configuration.has("kind") && configuration.str("apiVersion") != "builtin"
}
