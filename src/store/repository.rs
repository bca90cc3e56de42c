//! What git knows of the checked repository: its addresses, and its other revisions.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use super::commit::write_commit;
use super::git::Git;
use super::range;
use super::remote::GitReference;
use crate::files::{CacheFolder, Files, Scratch};
use crate::{limits, paths};

/// git is asked only once a declaration names an address.
pub(super) struct Repository {
    top: PathBuf,
    has_git: bool,
    remotes: OnceLock<BTreeSet<RepositoryName>>,
    /// The repositories that the files name, and that are called as a remote is.
    namesakes: OnceLock<BTreeSet<RepositoryName>>,
    references: OnceLock<Vec<String>>,
    /// The commits that have been written out, by the reference that was resolved.
    written: Mutex<BTreeMap<String, Option<Scratch>>>,
}

/// The files that a reference to the checked repository stands for.
pub enum OwnRevision {
    /// It is a branch, to which the working tree is on its way.
    WorkingTree,
    /// It is a tag or a commit, whose files are in this folder.
    Pinned(PathBuf),
    /// It is a tag or a commit that this clone lacks.
    Unknown,
}

/// The host is left out, since mirrors and ssh aliases change it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
struct RepositoryName {
    owner: String,
    name: String,
}

impl RepositoryName {
    /// Gives `None` for a folder, which says nothing of where its repository is published. Argo CD
    /// takes `git@host/owner/name` for an address too.
    fn of(url: &str) -> Option<Self> {
        if !url.contains([':', '@']) || url.starts_with("file:") {
            return None;
        }

        // Azure DevOps puts `_git` between the project and the repository.
        let url = url.to_lowercase();
        let path = url.trim_end_matches('/').trim_end_matches(".git");
        let mut parts = path.rsplit(['/', ':']).filter(|part| *part != "_git");
        Some(Self {
            name: parts.next()?.into(),
            owner: parts.next()?.into(),
        })
    }
}

impl Repository {
    pub fn at(top: &Path, has_git: bool) -> Self {
        Self {
            top: top.to_owned(),
            has_git,
            remotes: OnceLock::new(),
            namesakes: OnceLock::new(),
            references: OnceLock::new(),
            written: Mutex::default(),
        }
    }

    fn git(&self) -> Option<Git<'_>> {
        if !self.has_git {
            return None;
        }
        Some(Git {
            repository: &self.top,
            time_limit: limits::TOOL_TIME,
        })
    }

    pub fn is_at(&self, url: &str, files: &Files) -> Option<bool> {
        let remotes = self.remotes.get_or_init(|| {
            let urls = self.git().map(|git| git.remote_urls()).unwrap_or_default();
            urls.iter()
                .filter_map(|url| RepositoryName::of(url))
                .collect()
        });
        if remotes.is_empty() {
            return None;
        }

        let Some(named) = RepositoryName::of(url) else {
            return Some(false);
        };
        Some(remotes.contains(&named) || self.is_fork_of(&named, remotes, files))
    }

    /// A fork's Applications still name its upstream. So `acme/infra` is taken for `someone/infra`,
    /// unless git knows the upstream to be another, or the files name a further owner's `infra`,
    /// be it `someone`'s own.
    fn is_fork_of(
        &self,
        upstream: &RepositoryName,
        remotes: &BTreeSet<RepositoryName>,
        files: &Files,
    ) -> bool {
        let is_namesake = |other: &&RepositoryName| other.name == upstream.name;
        if remotes.iter().filter(is_namesake).count() != 1 {
            return false;
        }

        let namesakes = self
            .namesakes
            .get_or_init(|| self.named_in_files(remotes, files));
        namesakes
            .iter()
            .filter(is_namesake)
            .all(|other| other == upstream)
    }

    /// It goes by the words after `url:` and `repoURL:`, since they may be in a chart's values or in
    /// a template.
    fn named_in_files(
        &self,
        remotes: &BTreeSet<RepositoryName>,
        files: &Files,
    ) -> BTreeSet<RepositoryName> {
        let entries = files
            .unignored_below(&self.top)
            .take(limits::SURVEYED_ENTRIES);
        let mut named = BTreeSet::new();

        for entry in entries.filter(|entry| paths::is_yaml(entry.path())) {
            let bytes = files.read_bytes(entry.path()).unwrap_or_default();
            let text = String::from_utf8_lossy(&bytes);
            let key = if text.contains("kind: GitRepository") {
                "url:"
            } else {
                "repoURL:"
            };

            let lines = text
                .lines()
                .filter(|line| !line.trim_start().starts_with('#'));
            for rest in lines.flat_map(|line| line.split(key).skip(1)) {
                let is_separator =
                    |letter: char| letter.is_whitespace() || "\"',}".contains(letter);
                let address = rest.split(is_separator).find(|word| !word.is_empty());
                named.extend(address.and_then(RepositoryName::of));
            }
        }

        named.retain(|other| remotes.iter().any(|remote| remote.name == other.name));
        named
    }

    pub fn revision(&self, reference: &GitReference, files: &Files) -> OwnRevision {
        let pin = match reference {
            GitReference::Named(name) if name == "HEAD" || name.starts_with("refs/heads/") => None,
            GitReference::Named(name) => self.pin_named(name),
            GitReference::Range(range) if self.has_branch(range) => None,
            GitReference::Range(range) => match self.highest_tag(range) {
                Some(tag) => Some(format!("refs/tags/{tag}")),
                None => return OwnRevision::Unknown,
            },
        };

        match pin {
            None => OwnRevision::WorkingTree,
            Some(pin) => self
                .write(&pin, files)
                .map_or(OwnRevision::Unknown, OwnRevision::Pinned),
        }
    }

    fn references(&self) -> &[String] {
        self.references
            .get_or_init(|| self.git().map(|git| git.references()).unwrap_or_default())
    }

    fn has_branch(&self, name: &str) -> bool {
        self.references().iter().any(|reference| {
            let of_remote = reference
                .strip_prefix("refs/remotes/")
                .and_then(|rest| rest.split_once('/'));
            let branch = of_remote.map(|(_, branch)| branch);
            reference.strip_prefix("refs/heads/").or(branch) == Some(name)
        })
    }

    /// Gives `None` for a branch. A name that git does not know is taken for one, unless it looks
    /// like a version or a commit.
    fn pin_named(&self, name: &str) -> Option<String> {
        let tag = format!("refs/tags/{}", name.trim_start_matches("refs/tags/"));
        if tag == name || self.references().contains(&tag) {
            return Some(tag);
        }

        let is_commit = name.len() >= 7 && name.chars().all(|letter| letter.is_ascii_hexdigit());
        if (is_commit || range::is_exact(name)) && !self.has_branch(name) {
            Some(name.into())
        } else {
            None
        }
    }

    fn highest_tag(&self, range: &str) -> Option<&str> {
        let references = self.references().iter();
        let tags = references.filter_map(|reference| reference.strip_prefix("refs/tags/"));
        range::highest_in(range, tags.map(|tag| (tag.to_owned(), tag)))
    }

    /// The folder is in the cache while the run lasts, so that nothing takes its files for the
    /// user's own.
    fn write(&self, pin: &str, files: &Files) -> Option<PathBuf> {
        let folder_of = |scratch: &Option<Scratch>| Some(scratch.as_ref()?.path().to_owned());
        let written = || self.written.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = written().get(pin) {
            return folder_of(known);
        }

        let write = || {
            let git = self.git()?;
            let scratch = CacheFolder::named("commits")?.scratch().ok()?;
            let lacks = write_commit(&git, pin, &scratch, files).ok()?;
            if lacks.blobs.is_empty() {
                Some(scratch)
            } else {
                None
            }
        };
        let scratch = write();
        folder_of(written().entry(pin.into()).or_insert(scratch))
    }

    /// The tag or commit that a path is a part of, and the path inside that.
    pub fn pin_at(&self, path: &Path) -> Option<(String, PathBuf)> {
        let written = self.written.lock().unwrap_or_else(PoisonError::into_inner);
        written.iter().find_map(|(pin, scratch)| {
            let inside = paths::relative_to(path, scratch.as_ref()?.path())?;
            Some((pin.trim_start_matches("refs/tags/").to_owned(), inside))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_spellings_of_one_address_have_one_name() {
        for url in [
            "https://git.example/Acme/infra.git",
            "ssh://git@git.example:22/acme/infra/",
            "git@alias:acme/infra.git",
            "https://git.example/org/acme/_git/infra",
        ] {
            let RepositoryName { owner, name } = RepositoryName::of(url).unwrap();
            assert_eq!((&*owner, &*name), ("acme", "infra"), "{url}");
        }
        assert_eq!(RepositoryName::of("../infra"), None);
    }
}
