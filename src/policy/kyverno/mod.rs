//! Kyverno's policies.

mod cel_policy;
mod conditions;
mod functions;
mod merge;
mod pattern;
mod policy;
mod query;
mod rule;
mod selection;
mod variables;

pub(super) use policy::engine;
pub(super) use rule::generate;
