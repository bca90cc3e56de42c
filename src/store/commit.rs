//! Writes the files of a commit to a temporary folder, for the tools that can only read the disk.

use std::path::{Path, PathBuf};
use std::time::Duration;

use rayon::prelude::*;

use super::git::{Git, GitError, TreeEntry};
use crate::files::{Files, Scratch};
use crate::guesses::NEVER_ENTERED;
use crate::{limits, paths};

/// Submodules within submodules are followed this deep.
const DEEPEST_SUBMODULE: usize = 8;

/// git is asked for about this many bytes at a time.
const BATCH_BYTES: u64 = 64 << 20;

/// For fewer, starting git once more costs more than it saves.
const FEWEST_BLOBS_FOR_A_THREAD: usize = 500;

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
    writer.links.sort_unstable();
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

        // Overlays repeat many files, and git is asked for each content once.
        entries.sort_unstable_by(|one, other| one.id.cmp(&other.id));
        let blobs = Vec::from_iter(entries.chunk_by(|one, other| one.id == other.id));
        let share = blobs
            .len()
            .div_ceil(rayon::current_num_threads())
            .max(FEWEST_BLOBS_FOR_A_THREAD);

        let scratch = self.scratch;
        let left: Result<Vec<_>, _> = blobs
            .par_chunks(share)
            .map(|blobs| write_blobs(blobs, &git, scratch))
            .collect();
        for Unwritten { links, missing } in left? {
            self.links.extend(links);
            self.lacks.blobs.extend(missing);
        }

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
}

/// The entries of a commit that have one content.
type Blob<'e> = &'e [TreeEntry];

#[derive(Default)]
struct Unwritten {
    /// Each has its destination.
    links: Vec<(PathBuf, String)>,
    missing: Vec<PathBuf>,
}

fn write_blobs(blobs: &[Blob], git: &Git, scratch: &Scratch) -> Result<Unwritten, GitError> {
    let mut unwritten = Unwritten::default();
    let mut batch = Vec::new();
    let mut batch_bytes = 0;

    for (&blob, size) in blobs.iter().zip(git.sizes(&ids_of(blobs))?) {
        let Some(size) = size else {
            unwritten
                .missing
                .extend(blob.iter().map(|entry| entry.path.clone()));
            continue;
        };
        if blob.iter().all(|entry| is_too_large(&entry.path, size)) {
            continue;
        }

        if batch_bytes + size > BATCH_BYTES {
            write_batch(&std::mem::take(&mut batch), git, scratch, &mut unwritten)?;
            batch_bytes = 0;
        }
        batch_bytes += size;
        batch.push(blob);
    }

    write_batch(&batch, git, scratch, &mut unwritten)?;
    Ok(unwritten)
}

fn write_batch(
    blobs: &[Blob],
    git: &Git,
    scratch: &Scratch,
    unwritten: &mut Unwritten,
) -> Result<(), GitError> {
    if blobs.is_empty() {
        return Ok(());
    }

    for (&blob, content) in blobs.iter().zip(git.contents(&ids_of(blobs))?) {
        for entry in blob {
            if entry.is_link {
                let destination = String::from_utf8_lossy(&content).into_owned();
                unwritten.links.push((entry.path.clone(), destination));
            } else if !is_too_large(&entry.path, content.len() as u64) {
                scratch.write(&entry.path, &content).map_err(GitError::Io)?;
            }
        }
    }
    Ok(())
}

fn ids_of<'e>(blobs: &[Blob<'e>]) -> Vec<&'e str> {
    blobs.iter().map(|blob| blob[0].id.as_str()).collect()
}

fn is_too_large(path: &Path, size: u64) -> bool {
    if paths::is_yaml_or_json(path) || paths::has_ending(path, &["tgz"]) {
        size > limits::FILE_BYTES
    } else {
        size > limits::COMMITTED_FILE_BYTES
    }
}
