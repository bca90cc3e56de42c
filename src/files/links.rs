//! Walks folders through their links.
//!
//! A folder counts at each path that leads to it, so that `dev/common` and `prod/common` can both be
//! links to `../common`. Such links add one copy each. Links inside linked folders multiply, though:
//! 11 folders that all link to each other have over 100 million paths. Those links have a limit.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::problem::Problem;
use crate::{limits, paths};

pub enum WalkError {
    /// One entry cannot be read, or is a link to a folder above it. The walk goes on.
    Entry(walkdir::Error),
    /// The walk has ended, and what it gave so far is only a part.
    TooManyLinks(Problem),
}

pub struct LinkWalk {
    entries: walkdir::IntoIter,
    /// The outermost link that the walk is inside.
    outer_link: Option<OuterLink>,
    inner_links: usize,
}

struct OuterLink {
    path: PathBuf,
    depth: usize,
}

impl LinkWalk {
    /// `walk` must have no least depth, which would hide links from the count.
    pub fn new(walk: WalkDir) -> Self {
        Self {
            entries: walk.follow_links(true).into_iter(),
            outer_link: None,
            inner_links: 0,
        }
    }

    /// Leaves out what is in the folder that the walk has just given.
    pub fn skip_folder(&mut self) {
        self.entries.skip_current_dir();
    }

    /// The files that are wanted, and are in folders that are wanted. What cannot be read is left
    /// out.
    pub fn files(mut self, is_wanted: impl Fn(&DirEntry) -> bool) -> Result<Vec<PathBuf>, Problem> {
        let mut files = Vec::new();

        while let Some(entry) = self.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(WalkError::Entry(_)) => continue,
                Err(WalkError::TooManyLinks(problem)) => return Err(problem),
            };

            if entry.file_type().is_dir() && !is_wanted(&entry) {
                self.skip_folder();
            } else if entry.file_type().is_file() && is_wanted(&entry) {
                files.push(paths::normalize(entry.path()));
            }
        }
        Ok(files)
    }

    fn count_link(&mut self, path: &Path, depth: usize) -> Result<(), Problem> {
        let Some(outer) = &self.outer_link else {
            self.outer_link = Some(OuterLink {
                path: paths::normalize(path),
                depth,
            });
            return Ok(());
        };

        self.inner_links += 1;
        if self.inner_links > limits::NESTED_LINKS {
            return Err(Problem::new(
                &outer.path,
                format!(
                    "linked folders such as this one lead to more than {} further links to \
                     folders, which is rolllint's limit; remove the links that lead to each \
                     other, or exclude them",
                    limits::NESTED_LINKS
                ),
            ));
        }
        Ok(())
    }
}

impl Iterator for LinkWalk {
    type Item = Result<DirEntry, WalkError>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.inner_links > limits::NESTED_LINKS {
            return None;
        }

        let entry = self.entries.next()?;
        let (depth, link) = match &entry {
            Ok(entry) if entry.path_is_symlink() && entry.file_type().is_dir() => {
                (entry.depth(), Some(entry.path()))
            }
            Ok(entry) => (entry.depth(), None),
            Err(error) if error.loop_ancestor().is_some() => (error.depth(), error.path()),
            Err(_) => return Some(entry.map_err(WalkError::Entry)),
        };

        self.outer_link.take_if(|outer| depth <= outer.depth);
        if let Some(link) = link
            && depth > 0
            && let Err(problem) = self.count_link(link, depth)
        {
            return Some(Err(WalkError::TooManyLinks(problem)));
        }
        Some(entry.map_err(WalkError::Entry))
    }
}
