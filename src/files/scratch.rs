//! Temporary folders, for the programs that can only read from the disk.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::{interrupt, paths};

/// A temporary folder, which is removed when this is dropped.
pub struct Scratch(PathBuf);

impl Drop for Scratch {
    fn drop(&mut self) {
        let mut leftovers = interrupt::hold_off();
        _ = fs::remove_dir_all(&self.0);
        leftovers.folders.remove(&self.0);
    }
}

impl Scratch {
    pub fn new() -> io::Result<Self> {
        Self::within(&std::env::temp_dir())
    }

    pub(super) fn within(parent: &Path) -> io::Result<Self> {
        let mut leftovers = interrupt::hold_off();
        let folder = private_folder_in(parent)?;
        leftovers.folders.insert(folder.clone());
        Ok(Self(folder))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Writes a file at a path inside the folder, and gives its whole path.
    pub fn write(&self, inside: &Path, content: &[u8]) -> io::Result<PathBuf> {
        let _uninterrupted = interrupt::hold_off();
        let path = self.path().join(inside);

        // Most files go to a folder that is there already.
        if fs::write(&path, content).is_err() {
            fs::write(self.make_room_for(inside)?, content)?;
        }
        Ok(path)
    }

    #[cfg(unix)]
    pub fn link(&self, inside: &Path, target: &str) -> io::Result<()> {
        let _uninterrupted = interrupt::hold_off();
        std::os::unix::fs::symlink(target, self.make_room_for(inside)?)
    }

    /// git does not make links on Windows by default either.
    #[cfg(not(unix))]
    pub fn link(&self, _: &Path, _: &str) -> io::Result<()> {
        Ok(())
    }

    fn make_room_for(&self, inside: &Path) -> io::Result<PathBuf> {
        let path = self.path().join(inside);
        fs::create_dir_all(paths::folder_of(&path))?;
        Ok(path)
    }
}

/// It may come to hold Secrets.
fn private_folder_in(parent: &Path) -> io::Result<PathBuf> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));

    Ok(builder.tempdir_in(parent)?.keep())
}
