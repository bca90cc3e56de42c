//! Charts and git sources that live elsewhere: where a copy is, and how to get one.

mod fetch;
pub mod range;
mod remote;
mod search;
mod worktree;

pub use fetch::fetch;
pub use remote::Remote;
pub use search::{Store, chart_version};
pub use worktree::Worktree;
