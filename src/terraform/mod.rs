//! Terraform's language, which OpenTofu shares, evaluated with no state and no provider.
//!
//! Whatever only a plan or an apply could tell is an unknown value, which names where it is from.

mod body;
mod computed;
mod decode;
mod expression;
mod fault;
mod functions;
mod instances;
mod module;
mod place;
mod references;
mod root;
mod scope;
mod template;
mod types;
mod value;
mod variables;

pub use decode::documents_in;
pub use functions::encoded;
pub use module::{Module, Modules, is_source_file};
pub use place::HclPlace;
pub use root::{ProviderConfiguration, Resource, Role, Root};
pub use value::{Entries, HclData, Making, Value};
pub use variables::{Overrides, VariableSet, is_variables_file};
