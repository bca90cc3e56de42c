//! A value that keeps its own document alive, and documents that are written inside a value.

use super::tree::{DocumentId, Offsets, Slot, SlotKind, ends_of};
use std::ops::Range;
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

    /// A scalar with this text, which is written at these bytes of a file in another language. It has
    /// a key at the same place, for a caller that would rather point at that.
    pub fn foreign(source: &Arc<Source>, span: Range<usize>, text: &str) -> Self {
        let first_line = source.line_range(source.line(span.start));
        let slot = |kind, content| Slot {
            kind,
            is_rewritten: true,
            ends: ends_of(text),
            span: Offsets::new(span.start, span.end.min(first_line.end).max(span.start)),
            content,
        };
        let key = slot(SlotKind::Plain, Offsets::new(0, 0));
        let value = slot(SlotKind::Text, Offsets::new(0, text.len()));

        let document = Document {
            id: DocumentId::next(),
            source: Arc::clone(source),
            range: span.clone(),
            slots: [key, value].into(),
            rewritten: text.into(),
            aliases: [].into(),
            repeated_key: None,
            root: slot(SlotKind::Mapping, Offsets::new(0, 2)),
            is_foreign: true,
        };
        Self {
            document,
            slot: Some(1),
        }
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
