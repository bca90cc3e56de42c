//! The files that a program is given. It runs on a copy of just these, so they are all that it
//! reads.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use super::disk::Files;
use super::scratch::Scratch;
use crate::limits;

#[derive(Default, Clone)]
pub struct Stage {
    /// Each file's content, by its relative path.
    files: BTreeMap<PathBuf, Vec<u8>>,
    bytes: usize,
}

impl Stage {
    /// Adds a file as it is with the edits made.
    pub fn copy(&mut self, place: PathBuf, original: &Path, files: &Files) -> io::Result<()> {
        let content = files
            .read_bytes(original)
            .map_err(|error| io::Error::other(format!("{}: {error}", original.display())))?;
        self.put(place, content);

        // Links and shared dependencies can bring one file in many times.
        if self.bytes > limits::STAGE_BYTES {
            return Err(io::Error::other(format!(
                "with {}, its files come to more than {} MiB, which is rolllint's limit",
                original.display(),
                limits::STAGE_BYTES >> 20
            )));
        }
        Ok(())
    }

    pub fn put(&mut self, place: impl Into<PathBuf>, content: impl Into<Vec<u8>>) {
        let content = content.into();
        self.bytes += content.len();

        if let Some(replaced) = self.files.insert(place.into(), content) {
            self.bytes -= replaced.len();
        }
    }

    pub fn contents(&self) -> impl Iterator<Item = (&Path, &[u8])> {
        self.files
            .iter()
            .map(|(place, content)| (place.as_path(), content.as_slice()))
    }

    pub fn write(&self) -> io::Result<Scratch> {
        let scratch = Scratch::new()?;
        for (place, content) in self.contents() {
            scratch.write(place, content)?;
        }
        Ok(scratch)
    }
}
