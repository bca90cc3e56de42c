//! Keeps what text compiles to, since each policy is asked about every workload.

use std::sync::{Arc, LazyLock, PoisonError, RwLock};

use rustc_hash::FxHashMap;

pub struct Memo<T>(LazyLock<RwLock<FxHashMap<String, Arc<T>>>>);

impl<T> Memo<T> {
    pub const fn new() -> Self {
        Self(LazyLock::new(RwLock::default))
    }

    pub fn get(&self, text: &str, compile: impl FnOnce() -> T) -> Arc<T> {
        if let Some(known) = self
            .0
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .get(text)
        {
            return Arc::clone(known);
        }

        let compiled = Arc::new(compile());
        self.0
            .write()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(text.into(), Arc::clone(&compiled));
        compiled
    }
}
