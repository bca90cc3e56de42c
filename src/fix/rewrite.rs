//! Files with some splices made.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use crate::check::FileSplice;
use crate::files::Files;
use crate::yaml::{self, Source, Splice};

/// One file as it was read, and as it should be.
pub struct Rewrite {
    pub original: Arc<Source>,
    pub text: String,
}

/// By the real path of each file.
pub type Rewrites = BTreeMap<PathBuf, Rewrite>;

/// Gives `None` if two of the splices overlap.
pub(super) fn of<'s>(splices: impl Iterator<Item = &'s FileSplice>) -> Option<Rewrites> {
    let mut by_file: BTreeMap<&PathBuf, (&Arc<Source>, Vec<Splice>)> = BTreeMap::new();
    for edit in splices {
        let (_, own) = by_file
            .entry(&edit.real_path)
            .or_insert((&edit.source, Vec::new()));
        own.push(edit.splice.clone());
    }

    let mut rewrites = Rewrites::new();
    for (path, (original, splices)) in by_file {
        let rewrite = Rewrite {
            text: yaml::splice(&original.text, &splices)?,
            original: Arc::clone(original),
        };
        rewrites.insert(path.clone(), rewrite);
    }
    Some(rewrites)
}

pub(super) fn laid_over(files: &Files, rewrites: &Rewrites) -> Files {
    let edits = rewrites
        .iter()
        .map(|(path, rewrite)| (path.clone(), rewrite.text.clone()));
    files.with_edits(edits)
}
