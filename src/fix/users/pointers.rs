//! Follows the files that point at others: kustomizations, declarations, helmfiles and charts.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::mentions;
use super::played::Played;
use crate::deploy::Deployer;
use crate::deploy::{self, helmfile};
use crate::limits;
use crate::model::Header;
use crate::paths::{self, PathSet};
use crate::render::helm::CHART_FILE;
use crate::render::kustomize::{self, Overlay};
use crate::targets::LoadRequest;
use crate::terraform;
use crate::yaml::Document;
use crate::yaml::{self, Source};

pub(super) struct Pointers<'p> {
    played: &'p Played,
    request: &'p LoadRequest<'p>,
    /// The files whose every user has been noted already.
    followed: PathSet,
}

/// What one file uses without that having been rendered.
#[derive(Default)]
pub(super) struct Used {
    pub paths: Vec<PathBuf>,
    /// The bytes of its own declarations that were not rendered everywhere.
    pub declarations: Vec<Range<usize>>,
    /// It is given if there are such declarations.
    pub real_path: Option<PathBuf>,
}

impl<'p> Pointers<'p> {
    pub fn new(played: &'p Played, request: &'p LoadRequest<'p>) -> Self {
        Self {
            played,
            request,
            followed: PathSet::default(),
        }
    }

    pub fn used_unseen(&mut self, file: &Path) -> Used {
        let mut used = Used::default();

        if !self.played.has(file) {
            used.paths = self.named_by(file);
        } else if self.played.has_trouble(file) && !is_kustomization(file) {
            used = self.used_by_troubled(file);
        }

        // An unplayed overlay also uses what the releases in its base point at.
        let mut next = 0;
        while let Some(path) = used.paths.get(next) {
            next += 1;
            let inner = kustomize::file_in(path, self.request.files).unwrap_or(path.clone());
            if !self.followed.contains(&inner) {
                self.followed.insert(&inner);
                used.paths.extend(self.named_by(&inner));
            }
        }
        used
    }

    /// A file that was played in part: one release of it is not fetched, say.
    fn used_by_troubled(&self, file: &Path) -> Used {
        let Ok(source) = self.request.files.read(file) else {
            return Used::default();
        };

        let mut used = Used::default();
        if deploy::may_declare(source.text.as_bytes()) {
            for document in yaml::parse_valid(&source) {
                let bytes = document.range;
                let lines = source.line(bytes.start)..=source.line(bytes.end);
                if self.played.has_trouble_on(file, &lines) {
                    used.paths.extend(self.mentioned(&source, bytes.clone()));
                    used.declarations.push(bytes);
                }
            }
            used.real_path = self.request.files.canonical(file);
        } else {
            used.paths = self.named_by(file);
        }

        // Its `path: .` is most likely the top of the repository that is not fetched.
        let top = paths::absolute(&self.request.render.worktree.top);
        used.paths.retain(|path| paths::absolute(path) != top);
        used
    }

    fn named_by(&self, file: &Path) -> Vec<PathBuf> {
        let files = self.request.files;
        if terraform::is_source_file(file) {
            return self.named_by_terraform(file);
        }

        let is_chart = file.ends_with(CHART_FILE);
        let points_by_its_name = is_chart || is_kustomization(file) || helmfile::is_helmfile(file);
        if !points_by_its_name && !self.may_declare(file) {
            return Vec::new();
        }
        let Ok(source) = files.read(file) else {
            return Vec::new();
        };

        if is_kustomization(file) && yaml::parse_first(&source).is_some() {
            let mut inputs = Overlay::read(file, self.request.render).inputs;
            inputs.retain(|input| input != file);
            return inputs;
        }

        if !points_by_its_name && !may_have_declarations(&source) {
            return Vec::new();
        }

        let mut named = self.mentioned(&source, 0..source.text.len());
        if is_chart {
            named.extend(["values.yaml", "charts"].map(|name| file.with_file_name(name)));
        }
        named
    }

    /// Most files of a repository do not, and so are not kept, nor searched for secrets.
    fn may_declare(&self, file: &Path) -> bool {
        let files = self.request.files;
        paths::is_yaml_or_json(file)
            && files.is_file(file)
            && files
                .read_start(file, limits::FILE_BYTES)
                .is_ok_and(|source| deploy::may_declare(source.text.as_bytes()))
    }

    /// A module that was not played uses the modules, the charts and the files that it names.
    fn named_by_terraform(&self, file: &Path) -> Vec<PathBuf> {
        let files = self.request.files;
        let Ok(source) = files.read(file) else {
            return Vec::new();
        };

        let quoted = source.text.split('"').skip(1).step_by(2);
        let written = quoted.map(|text| text.trim_start_matches("${path.module}/"));
        written
            .filter(|text| text.contains(['/', '.']) && !matches!(*text, "." | "./" | "/"))
            .map(|text| {
                paths::join(
                    &paths::folder_of(file),
                    text.split('$').next().unwrap_or_default(),
                )
            })
            .filter(|path| {
                *path != paths::folder_of(file)
                    && files.exists(path)
                    && path.is_relative() == file.is_relative()
            })
            .collect()
    }

    /// A declaration's paths start at the top of the repository, and those of other files beside
    /// them. A values file may also start at a chart that was named before it.
    fn mentioned(&self, source: &Source, bytes: Range<usize>) -> Vec<PathBuf> {
        let files = self.request.files;
        let worktree = self.request.render.worktree;
        let is_declaration = deploy::may_declare(source.text.as_bytes());

        let mut found: Vec<PathBuf> = Vec::new();
        let mut charts: Vec<PathBuf> = Vec::new();
        for word in mentions::paths_in(&source.text[bytes]) {
            let mut starts = charts.clone();
            if is_declaration {
                starts.extend(worktree.root_for(word, &source.path, files));
            } else {
                starts.push(paths::folder_of(&source.path));
            }

            for path in starts.iter().map(|start| paths::join(start, word)) {
                if files.is_file(&path.join(CHART_FILE)) && !charts.contains(&path) {
                    charts.push(path.clone());
                }
                if files.exists(&path) {
                    found.push(path);
                }
            }
        }
        found
    }
}

/// This takes in a template of one, such as `kustomization.yaml.j2`.
fn is_kustomization(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    kustomize::FILE_NAMES
        .iter()
        .any(|known| name == *known || name.starts_with(&format!("{known}.")))
}

/// A file that parses shows whether its declarations are real, or are only quoted in some text.
fn may_have_declarations(source: &Arc<Source>) -> bool {
    let declares = |document: &Document| {
        let headers = Header::all_in(document);
        headers.iter().any(|header| Deployer::of(header).is_some())
    };

    deploy::may_declare(source.text.as_bytes())
        && yaml::parse(source)
            .iter()
            .any(|parsed| parsed.as_ref().map_or(true, declares))
}
