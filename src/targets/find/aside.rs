//! Tells the folders whose manifests nobody deploys: test data, archives, scaffolds, and copies of
//! other people's modules.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use crate::ci::Pipeline;
use crate::files::Files;
use crate::guesses::{
    self, ARCHIVE_FOLDERS, FOLDERS_OF_ENVIRONMENTS, SCAFFOLD_FOLDERS, SIGNS_OF_SOURCE_CODE,
    TEST_DATA_FOLDERS, TEST_FOLDERS,
};
use crate::paths::{self, PathSet};
use crate::problem::SkipReason;

pub(super) struct Aside<'a> {
    files: &'a Files,
    /// The paths that the user gave. A name counts only below those.
    roots: PathSet,
    /// What the pipelines apply by its very path.
    deployed: PathSet,
    known: FxHashMap<PathBuf, Option<SkipReason>>,
}

impl<'a> Aside<'a> {
    pub fn new(roots: &[PathBuf], pipelines: &[Pipeline], files: &'a Files) -> Self {
        let steps = pipelines.iter().flat_map(Pipeline::deploys);
        Self {
            files,
            roots: roots.iter().collect(),
            deployed: steps.flat_map(|step| step.action.paths()).collect(),
            known: FxHashMap::default(),
        }
    }

    /// Gives `None` for a file that is to be checked.
    pub fn reason_for(&mut self, file: &Path) -> Option<SkipReason> {
        if self.is_asked_for(file) {
            return None;
        }
        self.reason_for_folder(&paths::folder_of(file))
    }

    fn is_asked_for(&self, path: &Path) -> bool {
        self.roots.contains(path) || self.deployed.contains(path)
    }

    fn reason_for_folder(&mut self, folder: &Path) -> Option<SkipReason> {
        if let Some(known) = self.known.get(folder) {
            return known.clone();
        }

        let mut reason = None;
        if folder.file_name().is_some() && !self.is_asked_for(folder) {
            let above = self.reason_for_folder(&paths::folder_of(folder));
            reason = above.or_else(|| by_its_own_name(folder, self.files));
        }
        self.known.insert(folder.to_owned(), reason.clone());
        reason
    }
}

fn by_its_own_name(folder: &Path, files: &Files) -> Option<SkipReason> {
    let written = folder.file_name()?.to_string_lossy().to_lowercase();
    let name = written.trim_start_matches(['.', '_']);
    let is_beside = |name: &str| files.exists(&paths::folder_of(folder).join(name));

    // An application may be called `archive`, and then has its chart or its overlay right there.
    let is_an_application = || {
        ["Chart.yaml", "base"]
            .iter()
            .any(|name| files.exists(&folder.join(name)))
    };
    let is_for_tests = TEST_FOLDERS.contains(&name)
        || (name == "test" && SIGNS_OF_SOURCE_CODE.iter().copied().any(is_beside));

    if TEST_DATA_FOLDERS.contains(&name)
        || TEST_DATA_FOLDERS.contains(&&*written)
        || (is_for_tests && !is_an_environment(folder, files))
    {
        Some(SkipReason::TestFile)
    } else if ARCHIVE_FOLDERS.contains(&name) && !is_an_application() {
        Some(SkipReason::Archived)
    } else if SCAFFOLD_FOLDERS.contains(&name) || name.contains("{{") {
        Some(SkipReason::Scaffold)
    } else if name == "vendor"
        && (files.is_file(&folder.join("modules.txt"))
            || ["jsonnetfile.json", "composer.json", "Gemfile"]
                .into_iter()
                .any(is_beside))
    {
        Some(SkipReason::Vendored)
    } else {
        None
    }
}

/// `k8s/e2e` is one beside `k8s/prod`, and so is anything in `overlays`.
fn is_an_environment(folder: &Path, files: &Files) -> bool {
    let parent = paths::folder_of(folder);
    let is_named_like_one = |sibling: &PathBuf| {
        let name = sibling.file_name().unwrap_or_default().to_string_lossy();
        guesses::is_environment_word(&name)
            && !name.starts_with("test")
            && name != "demo"
            && files.is_folder(sibling)
    };

    FOLDERS_OF_ENVIRONMENTS
        .iter()
        .any(|name| parent.ends_with(name))
        || files.children(&parent).iter().any(is_named_like_one)
}
