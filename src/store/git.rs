//! Asks git about the checked repository. No working tree, index, filter or hook is used.

use std::path::{Component, Path, PathBuf};
use std::time::Duration;
use std::{fmt, io};

use crate::paths;
use crate::process::{self, ToolError};

const LINK_MODE: &str = "120000";

pub enum GitError {
    StandardInput,
    NoRepository,
    UnknownRef { reference: String, is_shallow: bool },
    PartialClone,
    Tool(ToolError),
    Io(io::Error),
}

impl fmt::Display for GitError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = match self {
            Self::StandardInput => {
                "standard input has no history; give the earlier rendering with --from"
            }
            Self::NoRepository => "this path is not in a git repository",
            Self::UnknownRef {
                reference,
                is_shallow,
            } => &unknown_ref(reference, *is_shallow),
            Self::PartialClone => {
                "this partial clone lacks files of that revision; run `git fetch --refetch \
                 --no-filter`"
            }
            Self::Tool(ToolError::NotInstalled) => "git is not on PATH, and --from-ref needs it",
            Self::Tool(ToolError::NeedsNetwork) => {
                "git needs the network for that revision; fetch it first"
            }
            Self::Tool(ToolError::Failed(complaint) | ToolError::Unfinished(complaint)) => {
                complaint
            }
            Self::Io(error) => &error.to_string(),
        };
        out.write_str(words)
    }
}

fn unknown_ref(reference: &str, is_shallow: bool) -> String {
    let branch = reference
        .trim_start_matches("origin/")
        .split(['~', '^'])
        .next()
        .unwrap_or_default();
    let fetch = format!("git fetch origin {}", shell_words::quote(branch));

    match (is_shallow, branch) {
        (true, "HEAD") => format!(
            "this clone is shallow and lacks `{reference}`; run `git fetch --unshallow`, or check \
             out with fetch-depth: 0"
        ),
        (true, _) => format!(
            "this clone is shallow and lacks `{reference}`; run `{fetch}` or `git fetch \
             --unshallow`, or check out with fetch-depth: 0"
        ),
        (false, "HEAD") => format!(
            "git does not know `{reference}`: the history is shorter, and `git fetch` cannot add \
             to it"
        ),
        (false, _) => {
            format!("git does not know `{reference}`; check its spelling, or run `{fetch}`")
        }
    }
}

pub struct Git<'g> {
    pub repository: &'g Path,
    pub time_limit: Duration,
}

/// A file, a link or a submodule in a commit.
#[derive(Debug, PartialEq, Eq)]
pub struct TreeEntry {
    /// It is relative to the top of the repository, and cannot lead out of it.
    pub path: PathBuf,
    pub id: String,
    pub is_link: bool,
    /// For a submodule, `id` is its commit.
    pub is_submodule: bool,
}

impl TreeEntry {
    /// Reads `<mode> <type> <id>\t<path>`.
    fn parse(entry: &str) -> Option<Self> {
        let (details, path) = entry.split_once('\t')?;
        let (mode, rest) = details.split_once(' ')?;
        let (object_type, id) = rest.split_once(' ')?;

        let path = PathBuf::from(path);
        if !path
            .components()
            .all(|part| matches!(part, Component::Normal(_)))
        {
            return None;
        }
        Some(Self {
            path,
            id: id.into(),
            is_link: mode == LINK_MODE,
            is_submodule: object_type == "commit",
        })
    }
}

impl Git<'_> {
    pub fn entries(&self, reference: &str) -> Result<Vec<TreeEntry>, GitError> {
        let commit = self.resolve(reference)?;
        let listing = self.run(&["ls-tree", "-r", "-z", "--full-tree", &commit], Vec::new())?;

        Ok(String::from_utf8_lossy(&listing)
            .split('\0')
            .filter_map(TreeEntry::parse)
            .collect())
    }

    /// The size of each blob, in order. It is `None` for one that a partial clone lacks.
    pub(super) fn sizes(&self, ids: &[&str]) -> Result<Vec<Option<u64>>, GitError> {
        let output = self.run(&["cat-file", "--batch-check=%(objectsize)"], lines_of(ids))?;
        let lines = String::from_utf8_lossy(&output);
        Ok(lines.lines().map(|line| line.parse().ok()).collect())
    }

    /// Gives the content of each blob, in order.
    pub(super) fn contents(&self, ids: &[&str]) -> Result<Vec<Vec<u8>>, GitError> {
        let output = self.run(&["cat-file", "--batch=%(objectsize)"], lines_of(ids))?;

        let mut rest = output.as_slice();
        let contents: Option<Vec<_>> = ids
            .iter()
            .map(|_| take_content(&mut rest).map(Vec::from))
            .collect();
        contents.ok_or(GitError::PartialClone)
    }

    /// The address of each remote. A linked worktree has those of its main one.
    pub(super) fn remote_urls(&self) -> Vec<String> {
        // A job's container often runs as another user than the checkout's. Settings are only read
        // here, which is safe whoever wrote them.
        let listing = self.text(&["-c", "safe.directory=*", "remote", "--verbose"]);
        let listing = listing.unwrap_or_default();
        let urls = listing
            .lines()
            .filter_map(|line| line.split_whitespace().nth(1));
        urls.map(String::from).collect()
    }

    /// The whole name of each tag and branch, such as `refs/tags/v1`.
    pub(super) fn references(&self) -> Vec<String> {
        let listing = self.text(&["for-each-ref", "--format=%(refname)"]);
        listing
            .unwrap_or_default()
            .lines()
            .map(String::from)
            .collect()
    }

    /// Those of some paths that git is told to ignore.
    pub fn ignored(&self, paths: &[PathBuf]) -> Vec<PathBuf> {
        if paths.is_empty() {
            return Vec::new();
        }

        // git fails if it ignores none of them.
        let input: String = paths.iter().map(|path| paths::text(path) + "\0").collect();
        let output = self
            .run(
                &["check-ignore", "--no-index", "--stdin", "-z"],
                input.into(),
            )
            .unwrap_or_default();
        String::from_utf8_lossy(&output)
            .split_terminator('\0')
            .map(PathBuf::from)
            .collect()
    }

    pub fn resolve(&self, reference: &str) -> Result<String, GitError> {
        let is_shallow = self.text(&["rev-parse", "--is-shallow-repository"])? == "true";
        if let Ok(commit) = self.text(&[
            "rev-parse",
            "--verify",
            "--end-of-options",
            &format!("{reference}^{{commit}}"),
        ]) {
            return Ok(commit);
        }

        Err(GitError::UnknownRef {
            reference: reference.into(),
            is_shallow,
        })
    }

    /// The last commit that HEAD has in common with another.
    pub fn merge_base(&self, reference: &str) -> Result<String, GitError> {
        self.text(&["merge-base", &self.resolve(reference)?, "HEAD"])
    }

    fn text(&self, arguments: &[&str]) -> Result<String, GitError> {
        Ok(String::from_utf8_lossy(&self.run(arguments, Vec::new())?)
            .trim()
            .to_owned())
    }

    fn run(&self, arguments: &[&str], input: Vec<u8>) -> Result<Vec<u8>, GitError> {
        let mut command = process::command("git");

        // A partial clone would otherwise fetch the objects that it lacks.
        command
            .env("GIT_NO_LAZY_FETCH", "1")
            .args(["-c", "protocol.allow=never"]);
        command.arg("-C").arg(self.repository).args(arguments);

        process::run(command, input, self.time_limit).map_err(GitError::Tool)
    }
}

fn lines_of(ids: &[&str]) -> Vec<u8> {
    ids.iter().flat_map(|id| id.bytes().chain(*b"\n")).collect()
}

/// For each blob, `cat-file --batch` prints a size, a line end, that many bytes, and a line end.
fn take_content<'o>(output: &mut &'o [u8]) -> Option<&'o [u8]> {
    let line_end = memchr::memchr(b'\n', output)?;
    let size = str::from_utf8(&output[..line_end]).ok()?.parse().ok()?;
    let (content, rest) = output[line_end + 1..].split_at_checked(size)?;

    *output = rest.get(1..)?;
    Some(content)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_entries_inside_the_repository_are_listed() {
        assert_eq!(
            TreeEntry::parse("120000 blob 1f\ta b/c"),
            Some(TreeEntry {
                path: "a b/c".into(),
                id: "1f".into(),
                is_link: true,
                is_submodule: false
            })
        );

        for entry in ["100644 blob 1f\t../a", "100644 blob 1f\t/a", ""] {
            assert_eq!(TreeEntry::parse(entry), None, "{entry}");
        }
    }

    #[test]
    fn contents_are_cut_by_their_sizes() {
        let mut output = b"3\na\nb\n0\n\n1f missing\n".as_slice();

        assert_eq!(take_content(&mut output), Some(b"a\nb".as_slice()));
        assert_eq!(take_content(&mut output), Some(b"".as_slice()));
        assert_eq!(take_content(&mut output), None);
    }
}
