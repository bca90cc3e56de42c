//! Argo CD's Applications and ApplicationSets.

mod application;
mod application_set;
mod clusters;
mod generators;
mod parameters;
mod source_options;

pub(super) use application::application;
pub(super) use application_set::application_set;
pub(super) use clusters::TYPE_LABEL as CLUSTER_LABEL;
