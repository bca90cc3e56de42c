//! The text of one file, stream or rendering.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use crate::ids::serial_id;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// A file that users edit.
    File,
    /// Standard input.
    Stream,
    /// The output of a renderer; the source's path is what was rendered.
    Rendered,
    /// A rendering for which no namespace was given, so that `default` in it was nobody's choice.
    RenderedWithoutNamespace,
}

serial_id! {
    /// Tells one text from every other of this run. Two renderings may have the same path.
    SourceId
}

#[derive(Debug)]
pub struct Source {
    pub id: SourceId,
    pub path: PathBuf,
    pub text: String,
    pub origin: Origin,
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    pub fn new(path: &Path, text: String, origin: Origin) -> Arc<Self> {
        Arc::new(Self {
            id: SourceId::next(),
            path: path.to_owned(),
            text,
            origin,
            line_starts: OnceLock::new(),
        })
    }

    /// Another text from the same place.
    pub fn with_text(&self, text: String) -> Arc<Self> {
        Self::new(&self.path, text, self.origin)
    }

    pub fn decode(path: &Path, bytes: &[u8], origin: Origin) -> Arc<Self> {
        Self::new(
            path,
            encoding_rs::UTF_8.decode(bytes).0.into_owned(),
            origin,
        )
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            let bytes = self.text.as_bytes();
            let ends = memchr::memchr2_iter(b'\n', b'\r', bytes)
                .filter(|&at| !bytes[at..].starts_with(b"\r\n"));

            std::iter::once(0).chain(ends.map(|at| at + 1)).collect()
        })
    }

    /// The line that holds a byte, counted from 1.
    pub fn line(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|&start| start <= offset)
    }

    /// The column of a byte, in characters counted from 1.
    pub fn column(&self, offset: usize) -> usize {
        let start = self.line_range(self.line(offset)).start;
        self.text
            .get(start..offset)
            .map_or(0, |before| before.chars().count())
            + 1
    }

    /// The bytes of a line, without its line end. The range is empty past the last line.
    pub fn line_range(&self, line: usize) -> Range<usize> {
        let start_of = |index: usize| {
            self.line_starts()
                .get(index)
                .copied()
                .unwrap_or(self.text.len())
        };
        let start = start_of(line.saturating_sub(1));
        start
            ..start
                + self.text[start..start_of(line)]
                    .trim_end_matches(['\r', '\n'])
                    .len()
    }
}
