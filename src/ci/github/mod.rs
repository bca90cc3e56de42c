//! GitHub Actions workflows.

mod contexts;
mod jobs;
mod runs;

pub(super) use jobs::{installs_helm_4, jobs};
