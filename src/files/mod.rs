//! The only door to the disk. `.clippy.toml` keeps the rest of the crate from using another.

#![allow(clippy::disallowed_methods)]

mod cache;
mod disk;
mod kept;
mod links;
mod probed;
mod repository;
mod scratch;
mod stage;
mod write;

pub use cache::{CacheFolder, digest, identity_of_program, is_cached};
pub use disk::Files;
pub use links::{LinkWalk, WalkError};
pub use scratch::Scratch;
pub use stage::Stage;
