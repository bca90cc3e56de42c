//! What rolllint takes names and other signs to mean, where neither Kubernetes nor a tool defines
//! it.
//!
//! Each of these can be wrong. They decide how files are grouped, when a rule keeps quiet and
//! whether a warning is given. Facts about Kubernetes belong in `model`.

mod credentials;
mod environments;
mod layout;
mod objects;
mod placeholders;
mod programs;
mod words;

pub use credentials::*;
pub use environments::*;
pub use layout::*;
pub use objects::*;
pub use placeholders::*;
pub use programs::*;
pub use words::*;
