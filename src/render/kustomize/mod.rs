//! Kustomizations, built with the user's own kustomize or kubectl.

mod build;
mod complaint;
mod customization;
mod kustomization;
mod origin;
mod overlay;
mod post_render;
mod remote_base;
mod resources;
mod trace;

pub use customization::Customization;
pub use kustomization::{FILE_NAMES, file_in};
pub use overlay::Overlay;
pub use post_render::post_render;
pub use remote_base::parse as remote_folder;
