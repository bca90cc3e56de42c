//! Builds the slots of one document, from the parser's events or for the quick reader.

use std::ops::Range;
use std::sync::Arc;

use granit_parser::{Event, Parser, ScalarStyle, ScanError, StructureStyle};
use rustc_hash::{FxHashMap, FxHashSet};

use super::dialect;
use super::error::SyntaxError;
use super::scalar::Scalar;
use super::source::Source;
use super::tree::{Document, DocumentId, Offsets, Slot, SlotKind, ends_of};
use crate::limits;

/// The parser's number for the anchor of a value that has none.
pub(super) const NO_ANCHOR: usize = 0;

pub(super) enum BuildError {
    Scan(ScanError),
    /// The parser accepts it and kubectl does not, or it passes a limit.
    Refused(SyntaxError),
}

pub(super) fn too_deep() -> String {
    format!(
        "nested more than {} levels deep, which is rolllint's limit",
        limits::NESTING
    )
}

/// kubectl turns a key such as `on` into the string `true`.
pub(super) fn as_key(plain: &str) -> &str {
    if plain.len() > "false".len() || !plain.starts_with(|first: char| first.is_ascii_alphabetic())
    {
        return plain;
    }

    match Scalar::resolve(plain) {
        Scalar::Bool(true) => "true",
        Scalar::Bool(false) => "false",
        _ => plain,
    }
}

/// Buffers that outlive one document, so that each document allocates only what it keeps.
#[derive(Default)]
pub(super) struct Scratch {
    slots: Vec<Slot>,
    /// Finished values whose collection is still open.
    waiting: Vec<Slot>,
    open: Vec<OpenCollection>,
}

struct OpenCollection {
    kind: SlotKind,
    is_flow: bool,
    start: usize,
    /// Its children are the waiting values from this position on.
    first_child: usize,
    anchor: usize,
    size_before: Size,
    height: usize,
}

/// How large some values are once their aliases are expanded.
#[derive(Clone, Copy, Default)]
struct Size {
    values: usize,
    bytes: usize,
}

/// A value with an anchor, and how much each alias of it counts towards the limits.
#[derive(Clone, Copy)]
struct Anchored {
    slot: Slot,
    size: Size,
    height: usize,
}

struct ScalarEvent<'e> {
    value: &'e str,
    style: ScalarStyle,
    is_tagged_as_string: bool,
    anchor: usize,
    span: Range<usize>,
}

pub(super) struct Builder<'a> {
    source: &'a Arc<Source>,
    /// Where `text` starts in the source.
    base: usize,
    text: &'a str,
    scratch: &'a mut Scratch,
    /// The values of scalars that differ from how they are written, as by an escape.
    rewritten: String,
    anchors: FxHashMap<usize, Anchored>,
    aliases: Vec<Offsets>,
    repeated_key: Option<Slot>,
    /// All values so far, and the part of them that aliases added.
    size: Size,
    aliased: Size,
    /// Where the last value ended. The parser's own end of a block takes in trailing comments.
    end: usize,
}

impl<'a> Builder<'a> {
    pub fn new(
        source: &'a Arc<Source>,
        base: usize,
        text: &'a str,
        scratch: &'a mut Scratch,
    ) -> Self {
        scratch.slots.clear();
        scratch.waiting.clear();
        scratch.open.clear();

        Self {
            source,
            base,
            text,
            scratch,
            rewritten: String::new(),
            anchors: FxHashMap::default(),
            aliases: Vec::new(),
            repeated_key: None,
            size: Size::default(),
            aliased: Size::default(),
            end: 0,
        }
    }

    pub fn run(&mut self) -> Result<(), BuildError> {
        let options = granit_parser::options! {
            emit_anchor_events: true,
            flow_nesting_limit: limits::NESTING,
            block_nesting_limit: limits::NESTING,
        };
        let mut parser = Parser::new_from_str_with_options(self.text, options);

        while let Some(next) = parser.next_event() {
            let (event, span) = next.map_err(BuildError::Scan)?;
            let span = span.byte_range().unwrap_or(self.end..self.end);

            match event {
                Event::Scalar {
                    value,
                    style,
                    anchor_id,
                    tag,
                    ..
                } => self.scalar(ScalarEvent {
                    value: &value,
                    style,
                    is_tagged_as_string: tag
                        .is_some_and(|tag| tag.is_custom() || tag.is_yaml_core_schema_tag("str")),
                    anchor: anchor_id,
                    span,
                })?,
                Event::SequenceStart {
                    style, anchor_id, ..
                } => self.open(SlotKind::List, style, anchor_id, span.start)?,
                Event::MappingStart {
                    style, anchor_id, ..
                } => self.open(SlotKind::Mapping, style, anchor_id, span.start)?,
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.close(span.end)?,
                Event::Alias { anchor_id, .. } => self.alias(anchor_id, span)?,
                Event::Anchor { name, .. } => self.check_anchor_name(&name, span.start)?,
                Event::DocumentEnd { .. } | Event::StreamEnd { .. } => break,
                _ => {}
            }
        }
        Ok(())
    }

    /// Gives `None` for a document that holds no value.
    pub fn finish(self, range: Range<usize>) -> Option<Document> {
        let document = Document {
            id: DocumentId::next(),
            source: Arc::clone(self.source),
            range,
            root: *self.scratch.waiting.first()?,
            slots: self.scratch.slots.as_slice().into(),
            rewritten: self.rewritten.into(),
            aliases: self.aliases.into(),
            repeated_key: self.repeated_key,
            is_foreign: false,
        };

        if document.root().is_null() {
            None
        } else {
            Some(document)
        }
    }

    fn refuse(&self, at: usize, message: impl Into<String>) -> BuildError {
        BuildError::Refused(SyntaxError::new(self.base + at, message))
    }

    fn in_source(&self, span: &Range<usize>) -> Offsets {
        Offsets::new(self.base + span.start, self.base + span.end)
    }

    fn add(&mut self, slot: Slot, anchor: usize, size_before: Size, height: usize) {
        self.size.values += 1;

        if anchor != NO_ANCHOR {
            let size = Size {
                values: self.size.values - size_before.values,
                bytes: self.size.bytes - size_before.bytes,
            };
            self.anchors.insert(anchor, Anchored { slot, size, height });
        }
        self.attach(slot, height);
    }

    fn attach(&mut self, slot: Slot, height: usize) {
        self.scratch.waiting.push(slot);
        if let Some(parent) = self.scratch.open.last_mut() {
            parent.height = parent.height.max(height + 1);
        }
    }

    fn scalar(&mut self, event: ScalarEvent) -> Result<(), BuildError> {
        let ScalarEvent {
            mut value,
            style,
            mut span,
            ..
        } = event;
        let written = self.text.get(span.clone()).unwrap_or_default();
        let is_plain = matches!(style, ScalarStyle::Plain { .. });
        self.check_dialect(value, written, style, &span)?;

        // The parser was given a stand-in for each escaped apostrophe.
        let mut with_apostrophes = None;
        if matches!(style, ScalarStyle::DoubleQuoted { .. }) && written.contains("''") {
            with_apostrophes =
                dialect::with_apostrophes(&self.source.text[self.in_source(&span).range()]);
        }
        value = with_apostrophes.as_deref().unwrap_or(value);

        if is_plain && (value.is_empty() || (value == "~" && written != "~")) {
            // An omitted value has no text of its own, wherever the parser says it is.
            value = "";
            span = self.end..self.end;
        } else if is_plain && self.expects_key() {
            value = as_key(value);
        }

        let kind = if is_plain && !event.is_tagged_as_string {
            SlotKind::Plain
        } else {
            SlotKind::Text
        };
        let without_quotes = if is_plain {
            span.clone()
        } else {
            span.start + 1..span.end.saturating_sub(1)
        };
        let slot = self.scalar_slot(kind, value, span, without_quotes);

        let size_before = self.size;
        self.size.bytes += value.len();
        self.add(slot, event.anchor, size_before, 0);
        Ok(())
    }

    /// The value is kept apart only if it is not the text at `content`.
    fn scalar_slot(
        &mut self,
        kind: SlotKind,
        value: &str,
        span: Range<usize>,
        content: Range<usize>,
    ) -> Slot {
        let is_rewritten = self
            .text
            .get(content.clone())
            .is_none_or(|text| !std::ptr::eq(text, value) && text != value);
        let content = if is_rewritten {
            let start = self.rewritten.len();
            self.rewritten.push_str(value);
            Offsets::new(start, self.rewritten.len())
        } else {
            self.in_source(&content)
        };

        self.end = span.end;
        Slot {
            kind,
            is_rewritten,
            ends: ends_of(value),
            span: self.in_source(&span),
            content,
        }
    }

    /// Adds an unquoted scalar of a document that has no anchors.
    pub fn plain(&mut self, value: &str, span: Range<usize>) {
        let slot = self.scalar_slot(SlotKind::Plain, value, span.clone(), span);
        self.scratch.waiting.push(slot);
    }

    /// As `plain`, for a quoted or a block scalar.
    pub fn text(&mut self, value: &str, span: Range<usize>) {
        let without_quotes = span.start + 1..span.end - 1;
        let slot = self.scalar_slot(SlotKind::Text, value, span, without_quotes);
        self.scratch.waiting.push(slot);
    }

    pub fn omitted(&mut self) {
        self.plain("", self.end..self.end);
    }

    fn expects_key(&self) -> bool {
        let Some(parent) = self.scratch.open.last() else {
            return false;
        };
        let children = self.scratch.waiting.len() - parent.first_child;
        parent.kind == SlotKind::Mapping && children.is_multiple_of(2)
    }

    /// Refuses what YAML 1.2 allows and kubectl's parser does not.
    fn check_dialect(
        &self,
        value: &str,
        written: &str,
        style: ScalarStyle,
        span: &Range<usize>,
    ) -> Result<(), BuildError> {
        let open = &self.scratch.open;
        let is_in_flow = open.last().is_some_and(|parent| parent.is_flow);

        match style {
            ScalarStyle::Plain { .. }
                if is_in_flow && written.contains('?') && !written.contains('$') =>
            {
                Err(self.refuse(
                    span.start,
                    "kubectl needs quotes around a `?` inside `[...]` or `{...}`",
                ))
            }
            ScalarStyle::Plain { .. } if is_in_flow && written.starts_with(':') => Err(self
                .refuse(
                    span.start,
                    "kubectl needs quotes around a value that starts with `:` inside `[...]` or \
                     `{...}`",
                )),
            ScalarStyle::Literal { .. } | ScalarStyle::Folded { .. }
                if dialect::is_indented_by_tab(value, &self.text[self.end..]) =>
            {
                Err(self.refuse(
                    span.start,
                    "kubectl refuses a block whose first line starts with a tab; state its \
                     indentation, as in `|2`",
                ))
            }
            ScalarStyle::Plain { .. }
                if !is_in_flow && self.text.as_bytes()[span.end..].starts_with(b"\n\t") =>
            {
                Err(self.refuse(
                    span.end + 1,
                    "a line starts with a tab; YAML is indented with spaces",
                ))
            }
            ScalarStyle::DoubleQuoted { .. }
                if dialect::has_escaped_slash(written) && !self.is_json() =>
            {
                Err(self.refuse(
                    span.start,
                    r"kubectl does not know the escape `\/`; write `/`",
                ))
            }
            _ => Ok(()),
        }
    }

    fn is_json(&self) -> bool {
        self.scratch.open.first().is_some_and(|root| root.is_flow)
    }

    fn check_anchor_name(&self, name: &str, at: usize) -> Result<(), BuildError> {
        if name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
        {
            return Ok(());
        }
        Err(self.refuse(
            at,
            "kubectl allows only letters, digits, `-` and `_` in an anchor",
        ))
    }

    pub fn open(
        &mut self,
        kind: SlotKind,
        style: StructureStyle,
        anchor: usize,
        start: usize,
    ) -> Result<(), BuildError> {
        if self.scratch.open.len() >= limits::NESTING {
            return Err(self.refuse(start, too_deep()));
        }

        let collection = OpenCollection {
            kind,
            is_flow: style == StructureStyle::Flow,
            start,
            first_child: self.scratch.waiting.len(),
            anchor,
            size_before: self.size,
            height: 1,
        };
        self.scratch.open.push(collection);
        self.end = start;
        Ok(())
    }

    pub fn close(&mut self, end: usize) -> Result<(), BuildError> {
        let Some(open) = self.scratch.open.pop() else {
            return Ok(());
        };
        if open.is_flow {
            self.end = end;
        }
        let written = open.start..self.end.max(open.start);
        let span = self.in_source(&written);

        // `{{ x }}` happens to parse as a mapping, but it is a template's placeholder.
        let is_placeholder = open.is_flow
            && self
                .text
                .get(written)
                .is_some_and(|text| text.starts_with("{{"));
        let slot = if is_placeholder {
            Slot {
                kind: SlotKind::Text,
                is_rewritten: false,
                ends: *b"{}",
                span,
                content: span,
            }
        } else {
            Slot {
                kind: open.kind,
                is_rewritten: false,
                ends: [0; 2],
                span,
                content: self.store_children(&open)?,
            }
        };

        self.scratch.waiting.truncate(open.first_child);
        self.add(slot, open.anchor, open.size_before, open.height);
        Ok(())
    }

    /// Copies a collection's children to their final place, side by side.
    fn store_children(&mut self, open: &OpenCollection) -> Result<Offsets, BuildError> {
        if open.kind == SlotKind::Mapping && self.may_merge_or_repeat(open.first_child) {
            self.resolve_entries(open.first_child, open.start)?;
        }

        let first = self.scratch.slots.len();
        self.scratch
            .slots
            .extend_from_slice(&self.scratch.waiting[open.first_child..]);
        Ok(Offsets::new(first, self.scratch.slots.len()))
    }

    fn alias(&mut self, anchor: usize, span: Range<usize>) -> Result<(), BuildError> {
        let Some(anchored) = self.anchors.get(&anchor).copied() else {
            return Err(self.refuse(span.start, "an anchor's value contains itself"));
        };

        for size in [&mut self.size, &mut self.aliased] {
            size.values += anchored.size.values;
            size.bytes += anchored.size.bytes;
        }

        if self.aliased.values > limits::ALIAS_EXPANSION || self.aliased.bytes > limits::ALIAS_BYTES
        {
            let message = format!(
                "aliases expand to more than {} values or {} MiB, which is rolllint's limit",
                limits::ALIAS_EXPANSION,
                limits::ALIAS_BYTES >> 20
            );
            return Err(self.refuse(span.start, message));
        }
        if self.scratch.open.len() + anchored.height > limits::NESTING {
            return Err(self.refuse(span.start, too_deep()));
        }

        self.end = span.end;
        self.aliases.push(self.in_source(&span));
        self.attach(anchored.slot, anchored.height);
        Ok(())
    }

    fn key_text(&self, key: Slot) -> &[u8] {
        if matches!(key.kind, SlotKind::List | SlotKind::Mapping) {
            return b"";
        }
        let text = if key.is_rewritten {
            &self.rewritten
        } else {
            &self.source.text
        };
        &text.as_bytes()[key.content.range()]
    }

    /// A quick test that spares most mappings `resolve_entries`, which allocates.
    fn may_merge_or_repeat(&self, first_child: usize) -> bool {
        const FEW: usize = 32;

        let entries = self.scratch.waiting[first_child..].as_chunks::<2>().0;
        if entries.len() > FEW {
            return true;
        }

        let is_same = |one: Slot, other: Slot| {
            one.ends == other.ends && self.key_text(one) == self.key_text(other)
        };
        entries.iter().enumerate().any(|(position, &[key, _])| {
            key.ends == *b"<<"
                || entries[..position]
                    .iter()
                    .any(|&[earlier, _]| is_same(key, earlier))
        })
    }

    fn children_of(&self, slot: Slot, kind: SlotKind) -> Option<&[Slot]> {
        if slot.kind != kind {
            return None;
        }
        Some(&self.scratch.slots[slot.content.range()])
    }

    /// Expands `<<` where it stands, and lets the last of equal keys win. So a merge overrides keys
    /// written above it, as it does for kubectl, whatever the YAML specification says.
    fn resolve_entries(&mut self, first_child: usize, at: usize) -> Result<(), BuildError> {
        let written = self.scratch.waiting[first_child..].as_chunks::<2>().0;
        let mut seen = FxHashSet::default();
        let mut keys = written.iter().map(|[key, _]| *key);
        let repeated = keys.rfind(|key| !seen.insert(self.key_text(*key)));
        let last = repeated.and_then(|earlier| {
            let mut keys = written.iter().map(|[key, _]| *key);
            keys.rfind(|key| self.key_text(*key) == self.key_text(earlier))
        });
        drop(seen);
        self.repeated_key = self.repeated_key.or(last);

        let mut entries: Vec<[Slot; 2]> = Vec::new();
        for [key, value] in self.scratch.waiting[first_child..].as_chunks().0 {
            if self.key_text(*key) != b"<<" || key.kind != SlotKind::Plain {
                entries.push([*key, *value]);
                continue;
            }

            let mappings = self
                .children_of(*value, SlotKind::List)
                .unwrap_or(std::slice::from_ref(value));
            for &mapping in mappings.iter().rev() {
                let Some(children) = self.children_of(mapping, SlotKind::Mapping) else {
                    return Err(self.refuse(at, "`<<` merges a mapping or a list of mappings"));
                };
                entries.extend_from_slice(children.as_chunks().0);
            }
        }

        let mut seen = FxHashSet::default();
        entries.reverse();
        entries.retain(|[key, _]| seen.insert(self.key_text(*key)));
        drop(seen);

        self.scratch.waiting.truncate(first_child);
        self.scratch
            .waiting
            .extend(entries.into_iter().rev().flatten());
        Ok(())
    }
}
