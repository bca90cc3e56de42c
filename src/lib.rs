//! Plays Kubernetes rolling updates offline. The command line is the interface;
//! `docs/architecture.md` is the map.

mod admission;
mod applier;
mod check;
mod ci;
mod cli;
mod config;
mod deploy;
mod doubt;
mod expressions;
mod files;
mod finding;
mod fix;
#[cfg(fuzzing)]
pub mod fuzzing;
mod gap;
mod guesses;
mod ids;
mod interrupt;
mod limits;
mod machines;
mod model;
mod paths;
mod phrase;
mod policy;
mod prepared;
mod problem;
mod process;
mod progress;
mod quantity;
mod readiness;
mod remedy;
mod render;
mod report;
mod rules;
mod secrets;
mod sim;
mod size;
mod snapshot;
mod spelling;
mod store;
mod sync_fault;
mod targets;
mod terraform;
#[cfg(test)]
mod testing;
mod workspace;
mod yaml;

pub use cli::run;
