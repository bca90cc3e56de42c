//! A value that keeps its own document alive, and documents that are written inside a value.

use std::path::Path;
use std::sync::Arc;

use super::parse::{parse_range, parse_valid};
use super::source::{Origin, Source};
use super::tree::{Document, Lookup, YamlNode};

#[derive(Debug, Clone)]
pub struct Excerpt {
    document: Document,
    slot: Option<usize>,
}

impl Excerpt {
    pub fn root(document: Document) -> Self {
        Self {
            document,
            slot: None,
        }
    }

    pub fn of(value: YamlNode) -> Self {
        Self {
            document: value.document().clone(),
            slot: value.slot_position(),
        }
    }

    /// The root of each document of a source that parses.
    pub fn all_in(source: &Arc<Source>) -> Vec<Self> {
        parse_valid(source).into_iter().map(Self::root).collect()
    }

    /// An empty value that stands for a whole file, which need not be YAML.
    pub fn standing_for(path: &Path) -> Option<Self> {
        Self::all_in(&Source::new(path, "{}".into(), Origin::File)).pop()
    }

    pub fn value(&self) -> YamlNode<'_> {
        YamlNode::at_slot(&self.document, self.slot)
    }

    pub fn child(&self, key: &str) -> Option<Self> {
        Some(Self::of(self.value().get(key)?))
    }

    pub fn elements(&self) -> Vec<Self> {
        self.value().items().map(Self::of).collect()
    }

    /// The documents that a text value holds. They have their true lines if they can.
    pub fn embedded_in(text: YamlNode) -> Vec<Self> {
        match embedded_document(text) {
            Some(document) => vec![Self::root(document)],
            None => Self::all_in(&Source::new(
                &text.source().path,
                text.text().into(),
                Origin::Rendered,
            )),
        }
    }
}

/// Parses a block scalar where it stands, so that its values have their true lines.
pub fn embedded_document(text: YamlNode) -> Option<Document> {
    let source = text.source();
    let end = text.span().end;
    let first_line = text.line() + usize::from(text.is_block_scalar());
    let start = source.line_range(first_line).start.min(end);

    let is_verbatim = source.text[start..end]
        .split_whitespace()
        .eq(text.text().split_whitespace());
    if !is_verbatim || text.text().contains("\n---") {
        return None;
    }
    parse_range(source, start..end).ok()?
}
