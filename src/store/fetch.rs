//! Fills the cache, through the user's own helm and git. Nothing else in rolllint connects.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{fmt, io};

use super::range::highest_in;
use super::remote::{GitReference, Remote, without_credentials};
use crate::files::Files;
use crate::process::{self, ToolError};

/// This leaves out `ext`, with which an address in the repository could name a program to run.
const GIT_PROTOCOLS: &str = "https:http:ssh:git:file";

/// In the copy of a range of tags, this file holds the name of the tag that was fetched.
pub(super) const TAG_FILE: &str = ".rolllint-tag";

#[derive(Debug)]
pub enum FetchError {
    NoCache,
    CacheUnwritable(io::Error),
    NotInstalled(String),
    /// These are the words of helm or git.
    Refused(String),
    UnknownRepository,
    NoChart,
    BadRef(String),
    NoTagInRange(String),
}

impl fmt::Display for FetchError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoCache => write!(out, "there is no cache folder; set XDG_CACHE_HOME"),
            Self::CacheUnwritable(error) => write!(out, "the cache cannot be written: {error}"),
            Self::NotInstalled(program) => write!(out, "{program} is not on PATH"),
            Self::Refused(words) => write!(out, "{words}"),
            Self::UnknownRepository => write!(out, "its repository is not among the checked paths"),
            Self::NoChart => write!(out, "helm unpacked no chart"),
            Self::BadRef(name) => write!(out, "`{name}` is no git ref"),
            Self::NoTagInRange(range) => write!(out, "no tag is in the range {range}"),
        }
    }
}

pub fn fetch(remote: &Remote, time_limit: Duration, files: &Files) -> Result<(), FetchError> {
    let cache = Remote::cache_folder().ok_or(FetchError::NoCache)?;
    let scratch = cache.scratch().map_err(FetchError::CacheUnwritable)?;
    let fetcher = Fetcher {
        folder: scratch.path(),
        time_limit,
        files,
    };

    let (url, fetched) = match remote {
        Remote::Chart {
            repository,
            name,
            version,
        } => (repository, fetcher.chart(repository, name, version)),
        Remote::Git { url, reference } => (url, fetcher.git_tree(url, reference)),
    };
    let finished = fetched.map_err(|error| match error {
        FetchError::Refused(words) => {
            FetchError::Refused(words.replace(url, &without_credentials(url)))
        }
        error => error,
    })?;

    cache
        .install(&remote.entry_name(), &finished)
        .map_err(FetchError::CacheUnwritable)
}

struct Fetcher<'f> {
    folder: &'f Path,
    time_limit: Duration,
    files: &'f Files,
}

impl Fetcher<'_> {
    fn run(&self, program: &str, arguments: &[&str]) -> Result<String, FetchError> {
        self.run_with_protocols(program, arguments, GIT_PROTOCOLS)
    }

    fn run_with_protocols(
        &self,
        program: &str,
        arguments: &[&str],
        protocols: &str,
    ) -> Result<String, FetchError> {
        let mut command = Command::new(program);
        command
            .args(arguments)
            .current_dir(self.folder)
            .env("GIT_ALLOW_PROTOCOL", protocols);

        // A git hook sets these for the checked repository, which must stay as it is.
        for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
            command.env_remove(name);
        }

        match process::run_connected(command, self.time_limit) {
            Ok(output) => Ok(String::from_utf8_lossy(&output).into_owned()),
            Err(ToolError::Failed(message) | ToolError::Unfinished(message)) => {
                Err(FetchError::Refused(message))
            }
            Err(ToolError::NotInstalled | ToolError::NeedsNetwork) => {
                Err(FetchError::NotInstalled(program.into()))
            }
        }
    }

    fn chart(&self, repository: &str, name: &str, version: &str) -> Result<PathBuf, FetchError> {
        if repository.is_empty() {
            return Err(FetchError::UnknownRepository);
        }

        let mut flags = vec!["--untar".to_owned(), "--untardir=chart".into()];
        let mut address = format!("{repository}/{name}");

        if repository.ends_with(".tgz") {
            address = repository.into();
        } else if repository.starts_with("oci://") {
            // A registry on the same machine has no certificate.
            if ["oci://localhost:", "oci://127.0.0.1:"]
                .iter()
                .any(|start| repository.starts_with(start))
            {
                flags.push("--plain-http".into());
            }
        } else if let Some(alias) = self.alias_of(repository) {
            self.run("helm", &["repo", "update", "--", &alias])?;
            address = format!("{alias}/{name}");
        } else {
            flags.push(format!("--repo={repository}"));
            address = name.into();
        }

        if version.starts_with("sha256:") {
            address += &format!("@{version}");
        } else if !version.is_empty() {
            flags.push(format!("--version={version}"));
        }

        let mut arguments = vec!["pull"];
        arguments.extend(flags.iter().map(String::as_str));
        arguments.extend(["--", &address]);
        self.run("helm", &arguments)?;

        let unpacked = self.files.children(&self.folder.join("chart"));
        unpacked
            .into_iter()
            .find(|path| self.files.is_file(&path.join("Chart.yaml")))
            .ok_or(FetchError::NoChart)
    }

    /// helm uses its stored credentials only for a repository that is named by its alias.
    fn alias_of(&self, repository: &str) -> Option<String> {
        if let Some(alias) = repository
            .strip_prefix('@')
            .or(repository.strip_prefix("alias:"))
        {
            return Some(alias.into());
        }

        let listed: Vec<serde_json::Value> =
            serde_json::from_str(&self.run("helm", &["repo", "list", "--output=json"]).ok()?)
                .ok()?;
        let entry = listed.iter().find(|entry| {
            entry["url"].as_str().map(|url| url.trim_end_matches('/')) == Some(repository)
        })?;
        Some(entry["name"].as_str()?.into())
    }

    /// The files of one commit, without git's own.
    fn git_tree(&self, url: &str, reference: &GitReference) -> Result<PathBuf, FetchError> {
        let name = match reference {
            GitReference::Named(name) => name.clone(),
            GitReference::Range(range) => match self.highest_tag(url, range) {
                Err(FetchError::NoTagInRange(_)) if range.ends_with(".x") => range.clone(),
                tag => tag?,
            },
        };
        if name.starts_with('-') {
            return Err(FetchError::BadRef(name));
        }

        self.run(
            "git",
            &[
                "init",
                "--quiet",
                "--template=",
                "--separate-git-dir=history",
                "tree",
            ],
        )?;
        let git = |arguments: &[&str]| {
            self.run(
                "git",
                &[&["-C", "tree", "-c", "core.hooksPath=/dev/null"], arguments].concat(),
            )
        };

        // Not every server gives a shallow copy, and none gives a commit by part of its name.
        let fetched = git(&["fetch", "--quiet", "--depth=1", "--", url, &name])
            .or_else(|_| git(&["fetch", "--quiet", "--", url, &name]));
        let commit = match fetched {
            Ok(_) => "FETCH_HEAD",
            Err(_) if name.chars().all(|letter| letter.is_ascii_hexdigit()) => {
                git(&[
                    "fetch",
                    "--quiet",
                    "--",
                    url,
                    "+refs/heads/*:refs/remotes/origin/*",
                ])?;
                &name
            }
            Err(message) => return Err(message),
        };
        git(&["checkout", "--quiet", "--detach", commit])?;

        let tree = self.folder.join("tree");
        if self.files.is_file(&tree.join(".gitmodules")) {
            self.add_submodules(url)?;
        }

        let remove_git = |folder: &Path| self.files.remove(&folder.join(".git"));
        for submodule in self.submodule_folders()? {
            remove_git(&tree.join(submodule)).map_err(FetchError::CacheUnwritable)?;
        }
        remove_git(&tree).map_err(FetchError::CacheUnwritable)?;

        if let (GitReference::Range(_), Some(tag)) = (reference, name.strip_prefix("refs/tags/")) {
            // The repository may have a link of that name, which must not be written through.
            _ = self.files.remove(&tree.join(TAG_FILE));
            let written = self.files.save(&tree.join(TAG_FILE), tag);
            written.map_err(FetchError::CacheUnwritable)?;
        }
        Ok(tree)
    }

    /// Argo CD checks out submodules unless it is told not to. Their addresses may be relative to
    /// that of `origin`.
    fn add_submodules(&self, url: &str) -> Result<(), FetchError> {
        self.run("git", &["-C", "tree", "remote", "add", "--", "origin", url])?;

        // A stranger's repository must not have one of the user's own copied into the cache.
        let is_local = !url.contains(':') || url.starts_with("file:");
        let protocols = if is_local {
            GIT_PROTOCOLS
        } else {
            GIT_PROTOCOLS.trim_end_matches(":file")
        };
        let update = [
            "-C",
            "tree",
            "-c",
            "core.hooksPath=/dev/null",
            "submodule",
            "--quiet",
            "update",
            "--init",
            "--recursive",
            "--checkout",
        ];
        self.run_with_protocols("git", &update, protocols).map(drop)
    }

    fn submodule_folders(&self) -> Result<Vec<PathBuf>, FetchError> {
        let listing = self.run(
            "git",
            &["-C", "tree", "ls-files", "-z", "--recurse-submodules"],
        )?;
        let tree = self.folder.join("tree");

        let files = listing.split_terminator('\0').map(Path::new);
        let folders: BTreeSet<_> = files.flat_map(|file| file.ancestors().skip(1)).collect();
        Ok(folders
            .into_iter()
            .filter(|folder| !folder.as_os_str().is_empty())
            .filter(|folder| self.files.is_file(&tree.join(folder).join(".git")))
            .map(Path::to_owned)
            .collect())
    }

    fn highest_tag(&self, url: &str, range: &str) -> Result<String, FetchError> {
        let listing = self.run("git", &["ls-remote", "--tags", "--refs", "--", url])?;
        let tags = listing
            .lines()
            .filter_map(|line| line.split_once("refs/tags/"))
            .map(|(_, tag)| (tag.to_owned(), tag));

        highest_in(range, tags)
            .map(|tag| format!("refs/tags/{tag}"))
            .ok_or(FetchError::NoTagInRange(range.into()))
    }
}
