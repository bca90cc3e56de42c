//! The files that source-controller leaves out of an artifact.
//!
//! It must agree with `LoadIgnorePatterns` and `DefaultPatterns` in
//! <https://github.com/fluxcd/pkg/blob/main/sourceignore/sourceignore.go>.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::files::Files;
use crate::paths;

/// Those of Flux's defaults that can match YAML.
const DEFAULT_PATTERNS: &str = "
.github/
.circleci/
.travis.yml
.gitlab-ci.yml
appveyor.yml
.drone.yml
cloudbuild.yaml
codeship-services.yml
codeship-steps.yml
.goreleaser.yml
.sops.yaml
.flux.yaml
";

pub(super) struct SourceIgnore<'i> {
    root: &'i Path,
    files: &'i Files,
    /// The source's own `ignore`, which wins over any file.
    of_source: Gitignore,
    defaults: Gitignore,
    by_folder: BTreeMap<PathBuf, Gitignore>,
}

impl<'i> SourceIgnore<'i> {
    pub fn new(root: &'i Path, of_source: &str, files: &'i Files) -> Self {
        Self {
            root,
            files,
            of_source: matcher(of_source),
            defaults: matcher(DEFAULT_PATTERNS),
            by_folder: BTreeMap::new(),
        }
    }

    /// The `.sourceignore` that is nearest to a path wins.
    pub fn leaves_out(&mut self, path: &Path, is_folder: bool) -> bool {
        let inside = paths::relative_to(path, self.root).unwrap_or_default();
        if let Some(answer) = ask(&self.of_source, &inside, is_folder) {
            return answer;
        }

        for folder in inside.ancestors().skip(1) {
            let own = self.by_folder.entry(folder.to_owned()).or_insert_with(|| {
                let file = paths::join(self.root, folder).join(".sourceignore");
                matcher(
                    self.files
                        .read(&file)
                        .as_ref()
                        .map_or("", |source| &source.text),
                )
            });
            let below = paths::relative_to(&inside, folder).unwrap_or(inside.clone());
            if let Some(answer) = ask(own, &below, is_folder) {
                return answer;
            }
        }
        ask(&self.defaults, &inside, is_folder) == Some(true)
    }
}

/// Flux passes over a line that is no pattern.
fn matcher(lines: &str) -> Gitignore {
    let mut builder = GitignoreBuilder::new("");
    for line in lines.lines() {
        _ = builder.add_line(None, line);
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}

fn ask(patterns: &Gitignore, path: &Path, is_folder: bool) -> Option<bool> {
    match patterns.matched_path_or_any_parents(path, is_folder) {
        Match::None => None,
        found => Some(found.is_ignore()),
    }
}
