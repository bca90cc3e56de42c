//! Something that a repository names, and does not hold.

use std::fmt;
use std::path::PathBuf;

use super::range;
use crate::files::{self, CacheFolder};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Remote {
    Chart {
        /// It is a URL, or `@name` for one of the user's own helm repositories. It is empty if it
        /// is not known.
        repository: String,
        name: String,
        /// It is a version, a range, a digest, or empty for the latest.
        version: String,
    },
    Git {
        url: String,
        reference: GitReference,
    },
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum GitReference {
    /// A branch, a tag, a commit or `HEAD`.
    Named(String),
    /// The highest tag in a range of versions.
    Range(String),
}

impl Remote {
    pub fn chart(repository: &str, name: &str, version: &str) -> Self {
        Self::Chart {
            repository: repository.trim_end_matches('/').into(),
            name: name.into(),
            version: version.into(),
        }
    }

    /// From an address whose last part is the chart's name.
    pub fn oci_chart(url: &str, version: &str) -> Self {
        let (repository, name) = url
            .trim_end_matches('/')
            .rsplit_once('/')
            .unwrap_or(("", url));
        Self::chart(repository, name, version)
    }

    pub fn git(url: &str, reference: &str) -> Self {
        let reference = match reference {
            "" => GitReference::Named("HEAD".into()),
            text if is_range(text) => GitReference::Range(text.into()),
            name => GitReference::Named(name.into()),
        };
        Self::Git {
            url: url.into(),
            reference,
        }
    }

    pub fn git_range(url: &str, range: &str) -> Self {
        Self::Git {
            url: url.into(),
            reference: GitReference::Range(range.into()),
        }
    }

    /// Whether fetching it again could give something newer.
    pub fn may_move(&self) -> bool {
        match self {
            Self::Chart { version, .. } => {
                !range::is_exact(version) && !version.starts_with("sha256:")
            }
            Self::Git {
                reference: GitReference::Range(_),
                ..
            } => true,
            Self::Git {
                reference: GitReference::Named(name),
                ..
            } => {
                let is_commit =
                    name.len() >= 40 && name.chars().all(|letter| letter.is_ascii_hexdigit());
                !is_commit && !range::is_exact(name)
            }
        }
    }

    pub(super) fn cache_folder() -> Option<CacheFolder> {
        CacheFolder::named("sources-v1")
    }

    pub(super) fn entry_name(&self) -> String {
        let parts = match self {
            Self::Chart {
                repository,
                name,
                version,
            } => ["chart", repository, name, version],
            Self::Git {
                url,
                reference: GitReference::Named(name),
            } => ["git", url, "name", name],
            Self::Git {
                url,
                reference: GitReference::Range(range),
            } => ["git", url, "range", range],
        };
        files::digest(parts.map(str::as_bytes))
    }

    /// Where it is once it has been fetched.
    pub fn cache_path(&self) -> Option<PathBuf> {
        Some(Self::cache_folder()?.path_of(&self.entry_name()))
    }
}

impl fmt::Display for Remote {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Chart {
                repository,
                name,
                version,
            } => {
                write!(out, "the chart {}", format!("{name} {version}").trim_end())?;
                if !repository.is_empty() {
                    write!(out, " from {}", without_credentials(repository))?;
                }
                Ok(())
            }
            Self::Git {
                url,
                reference: GitReference::Named(name) | GitReference::Range(name),
            } => {
                write!(out, "{} at {name}", without_credentials(url))
            }
        }
    }
}

/// Argo CD has one field for names and ranges. A branch may be called `1.x` too, so `fetch` tries
/// that name if no tag is in the range.
fn is_range(reference: &str) -> bool {
    let has_range_syntax = reference.contains(['*', '^', '~', '<', '>', '=', ' ', ',', '|'])
        || reference.ends_with(".x");
    has_range_syntax && range::VersionRange::parse(reference).is_some()
}

pub(super) fn without_credentials(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://") else {
        return url.into();
    };
    let authority = rest.split('/').next().unwrap_or_default();

    format!(
        "{scheme}://{}",
        &rest[authority.rfind('@').map_or(0, |at| at + 1)..]
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_in_an_address_is_not_shown() {
        assert_eq!(
            Remote::git("https://me:p@ss@git.example/a@b", "v1").to_string(),
            "https://git.example/a@b at v1"
        );
    }
}
