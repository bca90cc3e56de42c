//! Gatekeeper's constraints and mutators.

mod as_in_go;
mod built_ins;
mod constraint;
mod mutator;
mod negation;
mod print;
mod rego;
mod selection;
mod timing;
mod worker;

pub(super) use constraint::Constraint;
pub(super) use mutator::Mutator;
#[cfg(fuzzing)]
pub use mutator::parse_location;
#[cfg(fuzzing)]
pub use negation::hoist;
