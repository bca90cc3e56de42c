//! Reads the file system, with the edits that `--fix` is trying out laid over it.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use walkdir::WalkDir;

use super::kept::Kept;
use super::links::LinkWalk;
use super::probed::Probed;
use crate::problem::Problem;
use crate::yaml::{Document, Origin, Source, SyntaxError};
use crate::{limits, paths, secrets};

#[derive(Clone, Default)]
pub struct Files {
    /// The text that stands in for each edited file, by its canonical path.
    edits: BTreeMap<PathBuf, String>,
    kept: Arc<Kept>,
    probed: Arc<Probed>,
    /// A stream can be read only once.
    standard_input: Arc<OnceLock<Result<Arc<Source>, Problem>>>,
}

impl Files {
    /// The same files, with further edits laid over them.
    pub fn with_edits(&self, further: impl IntoIterator<Item = (PathBuf, String)>) -> Self {
        let mut edited = self.clone();
        edited.edits.extend(further);
        edited
    }

    pub fn has_edits(&self) -> bool {
        !self.edits.is_empty()
    }

    /// A file is read once, so that all its users have one text with one id.
    pub fn read(&self, path: &Path) -> Result<Arc<Source>, Problem> {
        if paths::is_standard_input(path) {
            return self.standard_input.get_or_init(read_standard_input).clone();
        }
        if let Some(text) = self.edit_of(path) {
            return Ok(Source::new(path, text.to_owned(), Origin::File));
        }
        if let Some(source) = self.kept.source(path) {
            return Ok(source);
        }

        let bytes = read_unedited(path).map_err(|error| Problem::unreadable(path, error))?;
        Ok(self.kept.keep(admit(path, &bytes, Origin::File)))
    }

    /// Every document of a file that `read` gave. A file is parsed once.
    pub fn parse(&self, source: &Arc<Source>) -> Vec<Result<Document, SyntaxError>> {
        self.kept.parse(source)
    }

    /// The documents of a file that parse, for a caller that leaves it to another to report the
    /// rest.
    pub fn documents(&self, path: &Path) -> Vec<Document> {
        match self.read(path) {
            Ok(source) => self.parse(&source).into_iter().flatten().collect(),
            Err(_) => Vec::new(),
        }
    }

    /// Frees the text of a file that turned out to be another tool's.
    pub fn forget(&self, path: &Path) {
        self.kept.forget(path);
    }

    /// Has every file read anew, after something has written to the disk.
    pub fn forget_all(&self) {
        self.kept.forget_all();
        self.probed.forget_all();
    }

    /// A file or standard input, of any size, with the time of its last change.
    pub fn open_stream(&self, path: &Path) -> io::Result<(Box<dyn Read>, SystemTime)> {
        if paths::is_standard_input(path) {
            return Ok((Box::new(io::stdin()), SystemTime::now()));
        }

        let file = std::fs::File::open(path)?;
        let changed = file.metadata()?.modified()?;
        Ok((Box::new(file), changed))
    }

    /// The first bytes of a regular file of any size.
    pub fn read_start(&self, path: &Path, length: u64) -> io::Result<Arc<Source>> {
        let mut bytes = Vec::new();
        std::fs::File::open(path)?
            .take(length)
            .read_to_end(&mut bytes)?;
        Ok(Source::decode(path, &bytes, Origin::File))
    }

    pub fn read_bytes(&self, path: &Path) -> io::Result<Vec<u8>> {
        match self.edit_of(path) {
            Some(text) => Ok(text.into()),
            None => read_unedited(path),
        }
    }

    /// For the files of other tools, which report their own syntax errors.
    pub fn first_document(&self, path: &Path) -> Option<Document> {
        self.parse(&self.read(path).ok()?).into_iter().next()?.ok()
    }

    pub(super) fn edit_of(&self, path: &Path) -> Option<&str> {
        if self.edits.is_empty() {
            return None;
        }
        self.edits.get(&self.canonical(path)?).map(String::as_str)
    }

    pub fn exists(&self, path: &Path) -> bool {
        self.probed.type_of(path).is_some()
    }

    pub fn is_file(&self, path: &Path) -> bool {
        self.probed.type_of(path).is_some_and(|kind| kind.is_file())
    }

    pub fn is_folder(&self, path: &Path) -> bool {
        self.probed.type_of(path).is_some_and(|kind| kind.is_dir())
    }

    pub fn is_link(&self, path: &Path) -> bool {
        path.is_symlink()
    }

    pub fn size(&self, path: &Path) -> Option<u64> {
        Some(path.metadata().ok()?.len())
    }

    /// The path with every link resolved, if there is anything at it.
    pub fn canonical(&self, path: &Path) -> Option<PathBuf> {
        self.probed.real_path(path)
    }

    /// It follows no link below the root. `LinkWalk` makes it do so, within a limit.
    pub fn walk(&self, root: &Path) -> WalkDir {
        WalkDir::new(root)
    }

    /// Every file below a folder, but for git's own.
    pub fn files_below(&self, folder: &Path) -> Result<Vec<PathBuf>, Problem> {
        LinkWalk::new(self.walk(folder)).files(|entry| entry.file_name() != ".git")
    }

    /// The files that a path stands for, which may have `*` in it.
    pub fn matching(&self, pattern: &Path) -> Result<Vec<PathBuf>, Problem> {
        let is_literal = |part: &Component| !part.as_os_str().as_encoded_bytes().contains(&b'*');
        let stem: PathBuf = pattern.components().take_while(is_literal).collect();
        let depth = pattern.components().count() - stem.components().count();
        if depth == 0 {
            return Ok(Vec::from_iter(Some(stem).filter(|path| self.is_file(path))));
        }

        let Ok(glob) = globset::Glob::new(&paths::text(pattern)) else {
            return Ok(Vec::new());
        };
        let glob = glob.compile_matcher();
        let walk = self
            .walk(&paths::normalize(&stem))
            .max_depth(depth)
            .sort_by_file_name();
        LinkWalk::new(walk).files(|entry| {
            entry.file_type().is_dir()
                || (entry.depth() == depth && glob.is_match(paths::normalize(entry.path())))
        })
    }

    /// What is directly in a folder.
    pub fn children(&self, folder: &Path) -> Vec<PathBuf> {
        folder
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
            .collect()
    }

    /// The top of the git repository that holds a path. As in git, the search does not go up into
    /// a folder that `GIT_CEILING_DIRECTORIES` names.
    pub fn repository_of(&self, path: &Path) -> Option<PathBuf> {
        let ceilings = std::env::var_os("GIT_CEILING_DIRECTORIES").unwrap_or_default();
        let ceilings: Vec<_> = std::env::split_paths(&ceilings).collect();

        let start = paths::absolute(path);
        start
            .ancestors()
            .take_while(|&folder| folder == start || !ceilings.iter().any(|top| top == folder))
            .find(|folder| self.exists(&folder.join(".git")))
            .map(Path::to_owned)
    }
}

/// Decodes a text that has come in, and records its secrets.
fn admit(path: &Path, bytes: &[u8], origin: Origin) -> Arc<Source> {
    let source = Source::decode(path, bytes, origin);
    secrets::record(&source);
    source
}

fn read_standard_input() -> Result<Arc<Source>, Problem> {
    let name = Path::new(paths::STANDARD_INPUT_NAME);

    match read_within_limit(io::stdin(), 0) {
        Ok(bytes) => Ok(admit(name, &bytes, Origin::Stream)),
        Err(error) => Err(Problem::new(name, error.to_string())),
    }
}

pub(super) fn read_unedited(path: &Path) -> io::Result<Vec<u8>> {
    // This is asked before opening, because opening a pipe waits for a writer.
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other(
            "it is not a regular file; to check a stream, pipe it to `rolllint check -`",
        ));
    }

    read_within_limit(std::fs::File::open(path)?, metadata.len())
}

fn read_within_limit(reader: impl Read, expected_size: u64) -> io::Result<Vec<u8>> {
    check_size(expected_size)?;

    let mut bytes = Vec::with_capacity(expected_size as usize + 1);
    reader
        .take(limits::FILE_BYTES + 1)
        .read_to_end(&mut bytes)?;
    check_size(bytes.len() as u64)?;

    Ok(bytes)
}

fn check_size(size: u64) -> io::Result<()> {
    if size > limits::FILE_BYTES {
        return Err(io::Error::other(format!(
            "it is larger than {} MiB, which is rolllint's limit",
            limits::FILE_BYTES >> 20
        )));
    }
    Ok(())
}
