//! rolllint's folder in the user's cache. Each entry appears in one step, so two runs can share it.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::SystemTime;
use std::{fs, io};

use sha2::{Digest, Sha256};

use super::disk::read_unedited;
use super::scratch::Scratch;
use crate::interrupt;
use std::io::Read;

static TOP: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    let named = std::env::var_os("XDG_CACHE_HOME")
        .filter(|path| !path.is_empty())
        .map(PathBuf::from);
    let caches = named.or_else(|| Some(std::env::home_dir()?.join(".cache")))?;
    Some(crate::paths::absolute(&caches.join("rolllint")))
});

pub fn is_cached(path: &Path) -> bool {
    static REAL_TOP: LazyLock<Option<PathBuf>> =
        LazyLock::new(|| TOP.as_ref()?.canonicalize().ok());

    // A path may be relative where the cache is kept inside the checkout.
    let is_within = |top: &PathBuf| path.starts_with(top) || crate::paths::is_within(path, top);
    path.iter().any(|part| part == "rolllint") && TOP.iter().chain(&*REAL_TOP).any(is_within)
}

/// The SHA-256 of some parts, in hexadecimal. No two lists of parts run together.
pub fn digest<'p>(parts: impl IntoIterator<Item = &'p [u8]>) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hasher
        .finalize()
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

/// What tells one build of a program on PATH from another, without starting it. It is `None` for a
/// small file or one of another name: a version manager's stand-in stays the same for all versions.
pub fn identity_of_program(name: &str) -> Option<String> {
    const SMALLEST_BYTES: u64 = 8 << 20;
    let file = format!("{name}{}", std::env::consts::EXE_SUFFIX);
    let folders = std::env::var_os("PATH")?;

    let found = std::env::split_paths(&folders)
        .map(|folder| folder.join(&file))
        .find(|path| path.is_file())?;
    let real = found
        .canonicalize()
        .ok()
        .filter(|real| real.ends_with(&file))?;
    let size = real.metadata().ok()?.len();
    if size < SMALLEST_BYTES {
        return None;
    }

    // A Go program starts with its build ID. Its place and its time differ from one CI job to the next.
    let mut start = Vec::new();
    fs::File::open(real)
        .ok()?
        .take(64 << 10)
        .read_to_end(&mut start)
        .ok()?;
    Some(digest([&size.to_le_bytes()[..], &start]))
}

/// One folder of entries. Its name holds the version of their format.
pub struct CacheFolder(PathBuf);

impl CacheFolder {
    /// Gives `None` for a user with no home.
    pub fn named(name: &str) -> Option<Self> {
        Some(Self(TOP.as_ref()?.join(name)))
    }

    pub fn path_of(&self, entry: &str) -> PathBuf {
        self.0.join(entry)
    }

    /// Marks the entry as used, so that it is among the last to be dropped.
    pub fn read(&self, entry: &str) -> Option<Vec<u8>> {
        let path = self.path_of(entry);
        let content = read_unedited(&path).ok()?;

        _ = fs::File::open(path).and_then(|file| file.set_modified(SystemTime::now()));
        Some(content)
    }

    pub fn write(&self, entry: &str, content: &[u8]) -> io::Result<()> {
        let scratch = self.scratch()?;
        fs::rename(
            scratch.write(Path::new("entry"), content)?,
            self.path_of(entry),
        )
    }

    /// A temporary folder on the same file system, in which to make an entry.
    pub fn scratch(&self) -> io::Result<Scratch> {
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);

        builder.recursive(true).create(&self.0)?;
        Scratch::within(&self.0)
    }

    /// Makes an entry of a finished folder, in place of any that is there.
    pub fn install(&self, entry: &str, finished: &Path) -> io::Result<()> {
        let path = self.path_of(entry);
        let outdated = self.scratch()?;
        let set_aside = outdated.path().join("entry");

        let _uninterrupted = interrupt::hold_off();
        _ = fs::rename(&path, &set_aside);

        match fs::rename(finished, &path) {
            // Another run was faster.
            Err(_) if path.is_dir() => Ok(()),
            Err(error) => {
                _ = fs::rename(set_aside, path);
                Err(error)
            }
            Ok(()) => Ok(()),
        }
    }

    /// Drops the files that were used longest ago, until the rest fit.
    pub fn shrink_to(&self, most_bytes: u64) {
        let mut entries = Vec::new();
        for entry in self.0.read_dir().into_iter().flatten().flatten() {
            if let Ok(metadata) = entry.metadata()
                && metadata.is_file()
            {
                entries.push((metadata.modified().ok(), metadata.len(), entry.path()));
            }
        }
        entries.sort();

        let mut kept = 0;
        for (_, size, path) in entries.iter().rev() {
            kept += size;
            if kept > most_bytes {
                _ = fs::remove_file(path);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_entries_that_were_used_last_are_kept() {
        let scratch = Scratch::new().unwrap();
        let folder = CacheFolder(scratch.path().join("entries"));
        for name in ["a", "b", "c"] {
            folder.write(name, b"1234").unwrap();
            fs::File::open(folder.path_of(name))
                .unwrap()
                .set_modified(SystemTime::UNIX_EPOCH)
                .unwrap();
        }

        folder.read("a");
        folder.shrink_to(7);
        assert_eq!(
            ["a", "b", "c"].map(|name| folder.read(name).is_some()),
            [true, false, false]
        );
    }
}
