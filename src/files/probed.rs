//! What the file system has said of each path. Overlays name the same bases again and again.
//!
//! Only paths that exist are remembered, since a run adds files to its own folders and takes none
//! away while it uses them.

use std::ffi::OsString;
use std::fs::FileType;
use std::path::{Path, PathBuf};
use std::sync::{PoisonError, RwLock};

use rustc_hash::FxHashMap;

#[derive(Default)]
pub(super) struct Probed {
    types: Answers<FileType>,
    real_paths: Answers<PathBuf>,
}

impl Probed {
    /// It follows links.
    pub fn type_of(&self, path: &Path) -> Option<FileType> {
        self.types
            .get(path, || Some(path.metadata().ok()?.file_type()))
    }

    pub fn real_path(&self, path: &Path) -> Option<PathBuf> {
        self.real_paths.get(path, || path.canonicalize().ok())
    }

    pub fn forget_all(&self) {
        self.types.clear();
        self.real_paths.clear();
    }
}

struct Answers<T>(RwLock<FxHashMap<OsString, T>>);

impl<T> Default for Answers<T> {
    fn default() -> Self {
        Self(RwLock::default())
    }
}

impl<T: Clone> Answers<T> {
    fn get(&self, path: &Path, ask: impl FnOnce() -> Option<T>) -> Option<T> {
        let known = self.0.read().unwrap_or_else(PoisonError::into_inner);
        if let Some(answer) = known.get(path.as_os_str()) {
            return Some(answer.clone());
        }
        drop(known);

        let answer = ask()?;
        let mut known = self.0.write().unwrap_or_else(PoisonError::into_inner);
        known.insert(path.into(), answer.clone());
        Some(answer)
    }

    fn clear(&self) {
        self.0
            .write()
            .unwrap_or_else(PoisonError::into_inner)
            .clear();
    }
}
