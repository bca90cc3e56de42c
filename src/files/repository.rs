//! Reads a repository as git would.

use std::path::Path;

use ignore::gitignore::Gitignore;

use super::cache;
use super::disk::Files;
use crate::guesses::NEVER_ENTERED;
use crate::paths;

impl Files {
    /// Whether a `.gitignore` between a file and the top of its repository leaves it out.
    pub fn is_ignored(&self, file: &Path, top: &Path) -> bool {
        let file = paths::absolute(file);
        let top = paths::absolute(top);

        // The nearest file that says anything decides.
        for folder in file
            .ancestors()
            .skip(1)
            .take_while(|folder| folder.starts_with(&top))
        {
            let (patterns, _) = Gitignore::new(folder.join(".gitignore"));
            let verdict = patterns.matched_path_or_any_parents(&file, false);
            if !verdict.is_none() {
                return verdict.is_ignore();
            }
        }
        false
    }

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
