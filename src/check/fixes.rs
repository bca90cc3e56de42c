//! A remedy as reports and `--fix` see it: the text to write, the fields that this is meant to
//! change, and what may keep it from being written.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use super::prescription::Prescription;
use crate::applier::Applier;
use crate::finding::Safety;
use crate::model::Header;
use crate::remedy::Remedy;
use crate::yaml::{Lookup, Source, Splice, YamlNode};

#[derive(Debug, Clone)]
pub struct Fix {
    pub description: String,
    pub cost: String,
    pub safety: Safety,
    /// Whether it takes back what the change did.
    pub is_undo: bool,
    pub prescriptions: Vec<Prescription>,
    /// It is empty for advice, and where no line of the user's holds the value.
    pub splices: Vec<FileSplice>,
    /// No other field of any object may change.
    pub fields: Vec<ObjectField>,
    pub obstacle: Option<Obstacle>,
}

/// Why `--fix` does not write a remedy that has edits.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Obstacle {
    /// The file is outside the checked paths, or is reached by a link that leaves them.
    OutsideCheckedPaths(PathBuf),
    /// The file is a copy that `rolllint fetch` made.
    InCache,
    /// The file has a checksum of SOPS, which covers its plain values too.
    Encrypted(PathBuf),
    Unwritable {
        file: PathBuf,
        cause: String,
    },
    /// This file may use the line too, and was not rendered.
    UnseenUser(PathBuf),
    /// The repository has too many files to search for other users of the line.
    RepositoryTooLarge,
    /// These fields take their value from the same line, and no remedy names them.
    Shared(Vec<ObjectField>),
    /// With the edit, something no longer parses or renders.
    Breaks,
    /// With the edit, the finding stays or an error comes.
    DoesNotHelp,
}

#[derive(Debug, Clone)]
pub struct FileSplice {
    pub source: Arc<Source>,
    /// The file's path with every link resolved.
    pub real_path: PathBuf,
    pub splice: Splice,
}

/// What makes two splices the same, whichever target made them and by whichever path.
#[derive(PartialEq, Eq, Hash)]
pub struct SpliceKey {
    file: PathBuf,
    range: Range<usize>,
    text: String,
}

/// One field of one object, by where the object ends up.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectField {
    pub target: String,
    pub kind: String,
    /// It is empty if the object is left to the target's own namespace.
    pub namespace: String,
    pub name: String,
    /// A JSON pointer.
    pub pointer: String,
}

impl Fix {
    /// A remedy that `--fix` does not make.
    pub(super) fn advice(remedy: Remedy, prescriptions: Vec<Prescription>) -> Self {
        Self {
            description: remedy.description,
            cost: remedy.cost,
            safety: remedy.safety,
            is_undo: remedy.is_undo,
            prescriptions,
            splices: Vec::new(),
            fields: Vec::new(),
            obstacle: None,
        }
    }

    pub fn is_automatic(&self) -> bool {
        !self.splices.is_empty() && self.obstacle.is_none()
    }

    pub fn keys(&self) -> impl Iterator<Item = SpliceKey> {
        self.splices.iter().map(FileSplice::key)
    }
}

impl FileSplice {
    fn key(&self) -> SpliceKey {
        SpliceKey {
            file: self.real_path.clone(),
            range: self.splice.range.clone(),
            text: self.splice.text.clone(),
        }
    }
}

impl ObjectField {
    pub fn new(target: &str, object: YamlNode, applier: Option<&Applier>, pointer: String) -> Self {
        let kind = object.str("kind");
        Self {
            target: target.into(),
            kind: kind.into(),
            namespace: Header::namespace_of(object, kind, applier)
                .unwrap_or_default()
                .into(),
            name: object.get("metadata").str("name").into(),
            pointer,
        }
    }
}
