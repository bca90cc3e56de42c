//! The tools that turn other files into manifests. Each is a `Renderer`.

mod cache;
mod cache_entry;
mod cache_secrets;
mod context;
pub mod filled;
pub mod helm;
pub mod kustomize;
pub mod openshift;
pub mod operators;
mod pairing;
mod provenance;
mod renderer;
mod reworked;
pub mod terraform;

pub use cache::RenderCache;
pub use context::RenderContext;
pub use provenance::{ChartWay, Influence, Layers, Provenance, TraceQuery, Traced, Wanted};
pub use renderer::{Renderer, RendererKind, Rendering};
