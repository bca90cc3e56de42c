//! Ways out of a finding. Each is made to the manifests in memory, and offered only if they then
//! pass.

mod budget;
mod common;
mod edited;
mod offer;
mod proposal;
mod room;
mod trial;
mod undo;
mod upgrade;

pub use common::common_remedy;
pub use edited::owner_of;
pub use offer::{Remedy, known_remedy, proved_remedies};
pub use trial::Prover;
pub use upgrade::UpgradeProver;
