//! What every rendering may draw on.

use std::time::Duration;

use super::cache::RenderCache;
use crate::files::Files;
use crate::store::{FoundCopy, Remote, Store, Worktree};

#[derive(Clone, Copy)]
pub struct RenderContext<'c> {
    pub files: &'c Files,
    /// How long one run of a program may take.
    pub time_limit: Duration,
    pub cache: &'c RenderCache,
    pub store: &'c Store,
    pub worktree: &'c Worktree,
    /// Whether it is the running revision that is rendered.
    pub is_running: bool,
}

impl RenderContext<'_> {
    /// A copy of something that lives elsewhere.
    pub fn find(&self, remote: &Remote) -> Option<FoundCopy> {
        self.store.find(remote, None, self.worktree, self.files)
    }
}
