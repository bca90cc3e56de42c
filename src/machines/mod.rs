//! The machine types of EKS, GKE and AKS, and how much of each is left for pods.

mod reserves;
mod table;

pub use reserves::{Allocatable, Sizes};
pub use table::{Machine, Provider};
