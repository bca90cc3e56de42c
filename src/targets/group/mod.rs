//! Says which units reach one cluster together. It only reads the graph.

mod clusters;
mod found;
mod named;
mod shared_policies;
#[cfg(test)]
mod tests;

pub(super) use named::plans;
pub(super) use shared_policies::accepted;
