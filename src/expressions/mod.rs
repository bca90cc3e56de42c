//! CEL as Kubernetes has it, for policies and for custom rules. The `cel` crate parses it. It is
//! evaluated here, because admission needs lazy variables, a bound on cost, and to tell an error
//! that the API server would raise too from something that rolllint cannot know.

pub mod budget;
mod convert;
mod data;
mod evaluate;
mod fault;
mod go_syntax;
mod library;
mod memo;
mod operators;
mod pattern;
mod syntax;
mod time;

pub use convert::is_type;
pub use data::Data;
pub use evaluate::{CelScope, Dialect};
pub use fault::Fault;
pub use go_syntax::translate as pattern_of_go;
pub use library::is_function;
pub use memo::Memo;
pub use pattern::regex;
pub use syntax::{CelSyntaxError, parse};
#[cfg(fuzzing)]
pub use time::{format_duration, parse_duration};
