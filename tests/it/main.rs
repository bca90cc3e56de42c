//! Everything here goes through the binary, as users do.

#![allow(clippy::unwrap_used, clippy::disallowed_methods)]

mod adoption;
mod autoscalers;
mod baselines;
mod cases;
mod deploys;
mod docs;
mod dumps;
mod fetch;
mod fixes;
mod gitops;
mod init;
mod inputs;
mod layers;
mod limits;
mod nodes;
mod offline;
mod picture;
mod policies;
mod promises;
mod releases;
mod renderers;
mod reports;
mod review;
mod rules;
mod safe_fixes;
mod scenarios;
mod secrets;
mod size;
mod stopping;
mod support;
mod targets;
mod terraform;
mod upgrades;
mod writes;
