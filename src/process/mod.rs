//! Runs helm, kustomize and git, so that they cannot connect or run on for ever.

mod offline;
mod run;
mod watched;

pub use offline::command;
pub use run::{ToolError, run, run_connected};
