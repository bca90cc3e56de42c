//! Charts and git sources that live elsewhere: where a copy is, and how to get one.

mod commit;
mod fetch;
mod git;
pub mod range;
mod remote;
mod repository;
mod search;
mod worktree;

pub use commit::write_commit;
pub use fetch::fetch;
pub use git::{Git, GitError};
pub use remote::{GitReference, Remote};
pub use repository::OwnRevision;
pub use search::{FoundCopy, Store, chart_version};
pub use worktree::Worktree;
