//! The text and the parse of each file that has been read.

use std::ffi::OsString;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

use crate::secrets;
use crate::yaml::{self, Document, Source, SyntaxError};

type Parse = Vec<Result<Document, SyntaxError>>;

/// Files are kept by their path as it is spelt, since that is how reports name them.
#[derive(Default)]
pub(super) struct Kept(Mutex<FxHashMap<OsString, KeptFile>>);

struct KeptFile {
    source: Arc<Source>,
    parse: Option<Parse>,
}

impl Kept {
    pub fn source(&self, path: &Path) -> Option<Arc<Source>> {
        Some(Arc::clone(&self.lock().get(path.as_os_str())?.source))
    }

    /// Gives the text that counts, which is another thread's if that was faster.
    pub fn keep(&self, source: Arc<Source>) -> Arc<Source> {
        let mut files = self.lock();
        let file = files
            .entry(source.path.clone().into_os_string())
            .or_insert(KeptFile {
                source,
                parse: None,
            });
        Arc::clone(&file.source)
    }

    pub fn parse(&self, source: &Arc<Source>) -> Parse {
        if let Some(file) = self.lock().get(source.path.as_os_str())
            && file.source.id == source.id
            && let Some(parse) = &file.parse
        {
            return parse.clone();
        }

        // The lock is not held meanwhile, since parsing takes long and uses other threads.
        let parse = yaml::parse(source);
        secrets::note_parse(source, parse.iter().flatten());
        match self.lock().get_mut(source.path.as_os_str()) {
            Some(file) if file.source.id == source.id => file.parse.get_or_insert(parse).clone(),
            _ => parse,
        }
    }

    pub fn forget(&self, path: &Path) {
        self.lock().remove(path.as_os_str());
    }

    pub fn forget_all(&self) {
        self.lock().clear();
    }

    fn lock(&self) -> MutexGuard<'_, FxHashMap<OsString, KeptFile>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::source;

    #[test]
    fn a_file_is_parsed_once_and_an_edited_text_of_it_anew() {
        let kept = Kept::default();
        let original = kept.keep(source("a: 1"));
        let id_of = |source| kept.parse(source)[0].as_ref().unwrap().id;
        let edited = original.with_text("a: 2".into());

        assert_eq!(id_of(&original), id_of(&original));
        assert_ne!(id_of(&edited), id_of(&original));
    }
}
