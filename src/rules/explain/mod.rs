//! The labels, sums and sentences that several rules share.

pub mod absence;
pub(super) mod amounts;
pub mod doubt;
pub mod events;
pub(super) mod nodes;
pub mod policy;
pub(super) mod quota;
pub(super) mod stall;
pub(super) mod startup;
pub mod strategy;
