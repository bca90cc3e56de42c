//! The deploy commands in GitHub Actions workflows, GitLab CI files and skaffold.yaml, and in the
//! scripts and Makefiles that those call. Nothing in them is ever run.

mod branches;
mod command_line;
mod folder;
mod github;
mod gitlab;
mod helm;
mod kubectl;
mod make;
mod pipeline;
mod script;
mod shell;
mod skaffold;
mod step;
mod variables;

#[cfg(fuzzing)]
pub use make::Makefile;
pub use pipeline::{Pipeline, is_pipeline};
pub use step::{Action, DeployStep, Payload, ReleaseOptions, Wait, WaitKind, WorkloadName};
