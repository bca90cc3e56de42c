//! Lists a whole repository.

use std::path::Path;

use super::cache;
use super::disk::Files;
use crate::guesses::NEVER_ENTERED;

impl Files {
    /// Every entry below a folder that git does not ignore. Links are listed, and not followed.
    pub fn unignored_below(&self, folder: &Path) -> impl Iterator<Item = ignore::DirEntry> {
        ignore::WalkBuilder::new(folder)
            .hidden(false)
            .ignore(false)
            .parents(false)
            .git_global(false)
            .filter_entry(|entry| {
                let is_cache = entry.file_name() == "rolllint" && cache::is_cached(entry.path());
                !is_cache && !NEVER_ENTERED.iter().any(|name| entry.file_name() == *name)
            })
            .build()
            .flatten()
    }
}
