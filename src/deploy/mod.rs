//! What Flux, Argo CD, helmfile and Terraform deploy, given the objects and files that tell them to.

mod argo;
mod catalog;
mod declaration;
mod deployable;
mod flux;
pub mod helmfile;
mod kinds;
mod origin;
pub mod terraform;

pub use catalog::Catalog;
pub use declaration::{Declaration, DeployContext};
pub use deployable::{Deployable, DeployableContent, Deployed, Unplayed, UnreadField};
pub use flux::as_root_of;
#[cfg(fuzzing)]
pub use flux::{Variables, fault_in};
pub use kinds::{Deployer, may_declare, may_steer_deploys, named_paths, paths_in};
