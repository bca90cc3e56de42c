//! GitHub Actions workflows.

mod contexts;
mod jobs;
mod runs;

pub(super) use jobs::{installs_latest_helm, jobs};
