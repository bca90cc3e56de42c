//! Turns text into a tree with byte spans, in kubectl's dialect, and edits that text.

mod alias;
mod builder;
mod dialect;
mod edit;
mod error;
mod excerpt;
mod parse;
mod pointer;
mod quick;
mod scalar;
mod setting;
mod source;
mod splice;
mod split;
mod tree;

pub use edit::{Edit, EditKind, EditValue};
pub use error::SyntaxError;
pub use excerpt::{Excerpt, embedded_document};
#[cfg(any(test, fuzzing))]
pub use parse::compare_readers;
pub use parse::{parse, parse_first, parse_in_turn, parse_range, parse_touching, parse_valid};
pub use pointer::{differences, edited_json, merge_json};
pub use scalar::Scalar;
pub use setting::Setting;
pub use source::{Origin, Source, SourceId};
pub use splice::{Splice, splice};
pub use tree::{Document, DocumentId, Lookup, PathStep, YamlNode};

#[cfg(test)]
mod tests;
