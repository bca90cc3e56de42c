//! The Kubernetes objects that Terraform's resources stand for, from its source or from a plan.

mod objects;
mod plan;
mod resource;
mod schema;
mod values;
mod wait;

pub use objects::{Evaluated, Objects, Origins, ResourceObject};
pub use plan::{Plan, PlannedResource};
pub use schema::{kind_of, manifest_of, unknown_structure};
pub use wait::{ApplyWait, HELM_RELEASE, is_typed_resource, with_wait};
