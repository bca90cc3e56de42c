//! Writes the files of a commit to a temporary folder, for the tools that can only read the disk.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::git::{Git, GitError, TreeEntry};
use crate::files::{Files, Scratch};
use crate::guesses::NEVER_ENTERED;
use crate::{limits, paths};

/// Submodules within submodules are followed this deep.
const DEEPEST_SUBMODULE: usize = 8;

/// git is asked for about this many bytes at a time.
const BATCH_BYTES: u64 = 64 << 20;

/// What a written commit lacks. Each path is relative to the top of the repository.
#[derive(Default)]
pub struct Lacks {
    /// The files that a partial clone does not have.
    pub blobs: Vec<PathBuf>,
    pub submodules: Vec<(PathBuf, GitError)>,
}

/// Any file may be an input of some tool, so all are written, but for those that no check reads.
pub fn write_commit(
    git: &Git,
    reference: &str,
    scratch: &Scratch,
    files: &Files,
) -> Result<Lacks, GitError> {
    let mut writer = Writer {
        top: git.repository,
        time_limit: git.time_limit,
        scratch,
        files,
        links: Vec::new(),
        lacks: Lacks::default(),
    };
    writer.write(Path::new(""), reference, DEEPEST_SUBMODULE)?;

    // Links come last, so that nothing is written through one. One that cannot be made is missed
    // like any other file.
    for (path, destination) in &writer.links {
        _ = scratch.link(path, destination);
    }
    Ok(writer.lacks)
}

struct Writer<'w> {
    top: &'w Path,
    time_limit: Duration,
    scratch: &'w Scratch,
    files: &'w Files,
    links: Vec<(PathBuf, String)>,
    lacks: Lacks,
}

impl Writer<'_> {
    /// `folder` is that of the repository or of a submodule.
    fn write(&mut self, folder: &Path, reference: &str, levels: usize) -> Result<(), GitError> {
        let git = Git {
            repository: &self.top.join(folder),
            time_limit: self.time_limit,
        };

        let mut entries = git.entries(reference)?;
        entries.retain(|entry| {
            !entry
                .path
                .iter()
                .any(|part| NEVER_ENTERED.iter().any(|name| part == *name))
        });
        for entry in &mut entries {
            entry.path = folder.join(&entry.path);
        }
        let submodules: Vec<_> = entries.extract_if(.., |entry| entry.is_submodule).collect();

        let sizes = git.sizes(&entries)?;
        let mut batch = Vec::new();
        let mut batch_bytes = 0;
        for (entry, size) in entries.into_iter().zip(sizes) {
            let Some(size) = size else {
                self.lacks.blobs.push(entry.path);
                continue;
            };
            if is_too_large(&entry.path, size) {
                continue;
            }

            if batch_bytes + size > BATCH_BYTES {
                self.write_batch(&git, &std::mem::take(&mut batch))?;
                batch_bytes = 0;
            }
            batch_bytes += size;
            batch.push(entry);
        }
        self.write_batch(&git, &batch)?;

        // One that is not checked out has nothing in today's targets either.
        for TreeEntry { path, id, .. } in submodules {
            if levels > 0
                && self.files.exists(&self.top.join(&path).join(".git"))
                && let Err(cause) = self.write(&path, &id, levels - 1)
            {
                self.lacks.submodules.push((path, cause));
            }
        }
        Ok(())
    }

    fn write_batch(&mut self, git: &Git, entries: &[TreeEntry]) -> Result<(), GitError> {
        if entries.is_empty() {
            return Ok(());
        }

        let blobs = entries.iter().zip(git.contents(entries)?);
        let (links, plain): (Vec<_>, Vec<_>) = blobs.partition(|(entry, _)| entry.is_link);
        for (entry, destination) in links {
            let destination = String::from_utf8_lossy(&destination).into_owned();
            self.links.push((entry.path.clone(), destination));
        }

        let scratch = self.scratch;
        plain
            .iter()
            .try_for_each(|(entry, bytes)| scratch.write(&entry.path, bytes).map(drop))
            .map_err(GitError::Io)
    }
}

fn is_too_large(path: &Path, size: u64) -> bool {
    if paths::is_yaml_or_json(path) || paths::has_ending(path, &["tgz"]) {
        size > limits::FILE_BYTES
    } else {
        size > limits::COMMITTED_FILE_BYTES
    }
}
