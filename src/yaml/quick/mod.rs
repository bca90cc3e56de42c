//! A reader for the YAML that people and tools usually write, several times as fast as the parser.
//!
//! It reads block mappings and lists, all styles of scalar, and simple `[...]` and `{...}`. At
//! anything else, and at anything wrong, it gives up, and the parser reads the document and words the
//! error. Whatever it does accept must give the parser's own tree and spans.

mod cursor;
mod reader;
mod scalars;

pub(super) use reader::read;

#[cfg(test)]
mod tests;
