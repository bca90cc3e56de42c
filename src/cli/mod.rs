//! Arguments and commands.

mod arguments;
mod baseline;
mod check;
mod dispatch;
mod drain;
mod examples;
mod fetch;
mod fix;
mod init;
mod integrations;
mod log;
mod open;
mod output;
mod rules;
mod simulate;
mod size;
mod snapshot;
mod targets;

pub use dispatch::run;
