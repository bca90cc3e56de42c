//! helmfile's releases, for each of its environments.
//!
//! helmfile itself is never started, since nothing keeps every version of it from running a hook.
//! Its files are read here, and their templates go to helm, which has no function that runs
//! anything.

mod environment;
mod functions;
mod release;
mod state;

pub use environment::{environments, is_helmfile, looks_like_a_helmfile};
#[cfg(fuzzing)]
pub use functions::rewrite;
