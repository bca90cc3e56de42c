//! Flux's Kustomizations and HelmReleases.

mod ignore;
mod kustomization;
mod release;
mod resource_set;
mod source;
mod substitute;
mod variable_faults;
mod variables;

pub use kustomization::as_root_of;
pub(super) use kustomization::kustomization;
pub(super) use release::release;
pub(super) use resource_set::resource_set;
pub(super) use source::{has_its_inputs, unread_in_sources};
#[cfg(fuzzing)]
pub use {variable_faults::fault_in, variables::Variables};
