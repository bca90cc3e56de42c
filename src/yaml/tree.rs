//! A parsed document, and cheap handles to the values in it.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use super::scalar::Scalar;
use super::source::Source;
use crate::guesses::has_placeholder;
use crate::ids::serial_id;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum SlotKind {
    /// A scalar whose type follows from its text.
    Plain,
    /// A scalar that is quoted, a block, or tagged as a string.
    Text,
    List,
    Mapping,
}

/// A range that is `Copy`, and half the size of `Range<usize>`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Offsets {
    start: u32,
    end: u32,
}

impl Offsets {
    pub fn new(start: usize, end: usize) -> Self {
        Self {
            start: start as u32,
            end: end as u32,
        }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    fn len(self) -> usize {
        (self.end - self.start) as usize
    }
}

/// How one value is stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Slot {
    pub kind: SlotKind,
    /// Whether `content` indexes the document's own text, and not the source's.
    pub is_rewritten: bool,
    /// A scalar's first and last byte. With its length they rule out most keys without a look at
    /// the text.
    pub ends: [u8; 2],
    pub span: Offsets,
    /// A scalar's text, or the run of slots that a collection holds. A mapping's keys and values
    /// take turns.
    pub content: Offsets,
}

pub(super) fn ends_of(text: &str) -> [u8; 2] {
    match *text.as_bytes() {
        [] => [0; 2],
        [only] => [only; 2],
        [first, .., last] => [first, last],
    }
}

serial_id! {
    /// Tells one document from every other of this run. Clones have the same one.
    DocumentId
}

/// One parsed document. An alias is a copy of its anchor's slot, and merges and duplicate keys are
/// already resolved. A clone shares all of that, and so costs little.
#[derive(Debug, Clone)]
pub struct Document {
    pub id: DocumentId,
    pub source: Arc<Source>,
    /// The bytes between two `---` lines, comments included.
    pub range: Range<usize>,
    /// Siblings lie side by side, so that looking up a key touches little memory.
    pub(super) slots: Arc<[Slot]>,
    pub(super) rewritten: Arc<str>,
    /// Where each `*name` is written.
    pub(super) aliases: Arc<[Offsets]>,
    /// The key that won, in the first mapping that has one written twice.
    pub(super) repeated_key: Option<Slot>,
    pub(super) root: Slot,
    /// Whether it stands for one value of a file in another language, such as Terraform's.
    pub(super) is_foreign: bool,
}

impl Document {
    /// The same document under a new id. Where two Applications deploy one file, its values are
    /// then those of two objects.
    pub fn for_another_use(self) -> Self {
        Self {
            id: DocumentId::next(),
            ..self
        }
    }

    pub fn root(&self) -> YamlNode<'_> {
        YamlNode {
            document: self,
            slot: &self.root,
        }
    }

    /// `steps` must have been taken in this document.
    fn at_end_of<'d>(&'d self, steps: &[PathStep<'d>]) -> Option<YamlNode<'d>> {
        steps
            .iter()
            .try_fold(self.root(), |parent, step| match *step {
                PathStep::Key(key) => parent.get(key),
                PathStep::Item(_, item) => Some(item),
            })
    }

    pub fn repeated_key(&self) -> Option<YamlNode<'_>> {
        let wanted = self.repeated_key?;
        let slot = self.slots.iter().find(|slot| **slot == wanted)?;
        Some(YamlNode {
            document: self,
            slot,
        })
    }

    /// What a leading `# Source:` comment names, as `helm template` writes one.
    pub fn source_comment(&self) -> Option<&str> {
        let before = self
            .source
            .text
            .get(self.range.start..self.root().span().start)?;
        before.lines().find_map(|line| {
            line.trim_start_matches('-')
                .trim()
                .strip_prefix("# Source: ")
        })
    }
}

/// One step from a collection to a value in it.
#[derive(Debug, Clone, Copy)]
pub enum PathStep<'a> {
    Key(&'a str),
    Item(usize, YamlNode<'a>),
}

/// A value, which also stands for its place in the source.
#[derive(Clone, Copy)]
pub struct YamlNode<'a> {
    document: &'a Document,
    slot: &'a Slot,
}

impl<'a> YamlNode<'a> {
    fn with_slot(self, slot: &'a Slot) -> Self {
        Self { slot, ..self }
    }

    fn children(self, kind: SlotKind) -> &'a [Slot] {
        if self.slot.kind == kind {
            &self.document.slots[self.slot.content.range()]
        } else {
            &[]
        }
    }

    pub fn document(self) -> &'a Document {
        self.document
    }

    pub fn source(self) -> &'a Arc<Source> {
        &self.document.source
    }

    pub fn is_in(self, document: &Document) -> bool {
        self.document.id == document.id
    }

    /// Unlike `==`, this tells an alias from its anchor.
    pub(super) fn is_same_occurrence(self, other: Self) -> bool {
        self.is_in(other.document) && self.slot_position() == other.slot_position()
    }

    /// What is stored just before this value. For the value of an entry, that is its key.
    pub(super) fn previous(self) -> Option<Self> {
        let slots = &self.document.slots;
        let position = slots.element_offset(self.slot)?.checked_sub(1)?;
        Some(self.with_slot(&slots[position]))
    }

    /// Where it is stored. The root is stored apart.
    pub(super) fn slot_position(self) -> Option<usize> {
        self.document.slots.element_offset(self.slot)
    }

    pub(super) fn at_slot(document: &'a Document, position: Option<usize>) -> Self {
        Self {
            document,
            slot: position.map_or(&document.root, |position| &document.slots[position]),
        }
    }

    /// The value that a JSON pointer names, unless it is null.
    pub fn pointer(self, pointer: &str) -> Option<Self> {
        pointer
            .split('/')
            .skip(1)
            .try_fold(self, |parent, part| match part.parse() {
                Ok(index) if parent.is_list() => parent.items().nth(index),
                _ => parent.get(&part.replace("~1", "/").replace("~0", "~")),
            })
    }

    /// The value at the same place in a tree of the same shape, whose names may differ.
    pub fn follow_by_position(self, path: &[PathStep]) -> Option<Self> {
        path.iter().try_fold(self, |parent, step| match *step {
            PathStep::Key(key) => parent.entry(key).map(|(_, value)| value),
            PathStep::Item(index, _) => parent.items().nth(index),
        })
    }

    /// As `to_json`, but `replace` may give something else for any value.
    pub fn to_json_with(
        self,
        replace: &mut impl FnMut(Self) -> Option<serde_json::Value>,
    ) -> serde_json::Value {
        if let Some(other) = replace(self) {
            other
        } else if self.is_list() {
            self.items()
                .map(|item| item.to_json_with(replace))
                .collect()
        } else if self.is_mapping() {
            self.entries()
                .map(|(key, value)| (key.text(), value.to_json_with(replace)))
                .collect()
        } else {
            self.to_json()
        }
    }

    pub fn span(self) -> Range<usize> {
        self.slot.span.range()
    }

    /// The line on which the value starts, counted from 1.
    pub fn line(self) -> usize {
        self.source().line(self.span().start)
    }

    /// The value as it stands in the source, quotes included.
    pub fn written(self) -> &'a str {
        self.source().text.get(self.span()).unwrap_or_default()
    }

    pub fn is_mapping(self) -> bool {
        self.slot.kind == SlotKind::Mapping
    }

    pub fn is_list(self) -> bool {
        self.slot.kind == SlotKind::List
    }

    pub fn is_scalar(self) -> bool {
        matches!(self.slot.kind, SlotKind::Plain | SlotKind::Text)
    }

    pub fn is_block_scalar(self) -> bool {
        self.written().starts_with(['|', '>'])
    }

    pub fn is_null(self) -> bool {
        self.slot.kind == SlotKind::Plain
            && matches!(self.slot.ends[0], 0 | b'~' | b'n' | b'N')
            && matches!(self.text(), "" | "~" | "null" | "Null" | "NULL")
    }

    /// Whether this is a scalar that a later step fills in, such as `${REPLICAS}`.
    pub fn is_placeholder(self) -> bool {
        has_placeholder(self.text())
    }

    /// Whether this is the key of a mapping's entry, and not a value.
    pub fn is_key(self) -> bool {
        self.key() == Some(self)
    }

    /// A scalar's text, whatever its type. It is empty for a collection.
    #[inline]
    pub fn text(self) -> &'a str {
        if !self.is_scalar() {
            return "";
        }
        let text: &str = if self.slot.is_rewritten {
            &self.document.rewritten
        } else {
            &self.source().text
        };
        &text[self.slot.content.range()]
    }

    pub fn scalar(self) -> Option<Scalar> {
        match self.slot.kind {
            SlotKind::Plain => Some(Scalar::resolve(self.text())),
            SlotKind::Text => Some(Scalar::Text),
            SlotKind::List | SlotKind::Mapping => None,
        }
    }

    /// A key and its value, even a null one.
    #[inline]
    pub fn entry(self, key: &str) -> Option<(Self, Self)> {
        let ends = ends_of(key);

        for [name, value] in self.children(SlotKind::Mapping).as_chunks().0 {
            if name.ends == ends
                && name.content.len() == key.len()
                && self.with_slot(name).text() == key
            {
                return Some((self.with_slot(name), self.with_slot(value)));
            }
        }
        None
    }

    /// The steps from the document's root. A value that aliases share is found at its anchor.
    pub fn path(self) -> Vec<PathStep<'a>> {
        let mut steps = Vec::new();
        self.document.root().find_path(self, &mut steps);
        steps
    }

    /// Adds the steps from this value down to `wanted`, and says whether it is there.
    fn find_path(self, wanted: Self, steps: &mut Vec<PathStep<'a>>) -> bool {
        if self == wanted {
            return true;
        }

        for (key, value) in self.entries() {
            steps.push(PathStep::Key(key.text()));
            if key == wanted || (value.surrounds(wanted) && value.find_path(wanted, steps)) {
                return true;
            }
            steps.pop();
        }

        for (index, item) in self.items().enumerate() {
            steps.push(PathStep::Item(index, item));
            if item.surrounds(wanted) && item.find_path(wanted, steps) {
                return true;
            }
            steps.pop();
        }
        false
    }

    pub(super) fn surrounds(self, other: Self) -> bool {
        self.span().start <= other.span().start && other.span().end <= self.span().end
    }

    /// The path as the API server prints it, such as `spec.containers[0].image`.
    pub fn field_path(self) -> String {
        let mut path = String::new();
        for step in self.path() {
            match step {
                PathStep::Key(key) => path += &format!(".{key}"),
                PathStep::Item(index, _) => path += &format!("[{index}]"),
            }
        }
        path.trim_start_matches('.').to_owned()
    }

    /// The value at the same place in another tree. List items that have a name are matched by it.
    pub fn follow(self, path: &[PathStep]) -> Option<Self> {
        path.iter().try_fold(self, |parent, step| match *step {
            PathStep::Key(key) => parent.entry(key).map(|(_, value)| value),
            PathStep::Item(index, item) => match item.get("name") {
                Some(name) => parent
                    .items()
                    .find(|other| other.str("name") == name.text()),
                None => parent.items().nth(index),
            },
        })
    }

    /// The key that this value stands under, which is the shorter thing to point at for a
    /// collection.
    pub fn key(self) -> Option<Self> {
        let path = self.path();
        let (PathStep::Key(name), steps_to_parent) = path.split_last()? else {
            return None;
        };
        let (key, _) = self.document.at_end_of(steps_to_parent)?.entry(name)?;
        Some(key)
    }

    /// The collection that holds this value or key.
    pub fn parent(self) -> Option<Self> {
        self.document.at_end_of(self.path().split_last()?.1)
    }

    /// Visits this value and every value below it.
    pub fn walk(self, visit: &mut impl FnMut(Self)) {
        visit(self);
        for child in self.values() {
            child.walk(visit);
        }
    }

    /// The first value that passes a test, in the order of `walk`.
    pub fn find(self, test: &impl Fn(Self) -> bool) -> Option<Self> {
        if test(self) {
            return Some(self);
        }
        self.values().find_map(|child| child.find(test))
    }

    /// A mapping's values, or a list's items.
    fn values(self) -> impl Iterator<Item = Self> {
        self.entries().map(|(_, value)| value).chain(self.items())
    }

    pub fn to_json(self) -> serde_json::Value {
        match self.scalar() {
            Some(Scalar::Null) => serde_json::Value::Null,
            Some(Scalar::Bool(value)) => value.into(),
            Some(Scalar::Int(value)) => value.into(),
            Some(Scalar::Float(value)) => value.into(),
            Some(Scalar::Text) => self.text().into(),
            None if self.is_list() => self.items().map(Self::to_json).collect(),
            None => self
                .entries()
                .map(|(key, value)| (key.text(), value.to_json()))
                .collect(),
        }
    }
}

/// Reads through values that may be absent, so that `spec.get("template").get("spec")` needs no
/// checks.
pub trait Lookup<'a>: Copy {
    fn present(self) -> Option<YamlNode<'a>>;

    /// The value of a key. Null counts as absent, as it does for the API server.
    fn get(self, key: &str) -> Option<YamlNode<'a>> {
        let (_, value) = self.present()?.entry(key)?;
        if value.is_null() { None } else { Some(value) }
    }

    fn has(self, key: &str) -> bool {
        self.get(key).is_some()
    }

    /// The text under a key. It is empty if the key is absent.
    fn str(self, key: &str) -> &'a str {
        self.get(key).map_or("", YamlNode::text)
    }

    /// The value of a key, unless its text is empty.
    fn non_empty(self, key: &str) -> Option<YamlNode<'a>> {
        self.get(key).filter(|value| !value.text().is_empty())
    }

    /// The value of a key, if it is the boolean `true`.
    fn if_true(self, key: &str) -> Option<YamlNode<'a>> {
        self.get(key)
            .filter(|value| value.scalar() == Some(Scalar::Bool(true)))
    }

    /// The value of a key, if it is the boolean `false`.
    fn if_false(self, key: &str) -> Option<YamlNode<'a>> {
        self.get(key)
            .filter(|value| value.scalar() == Some(Scalar::Bool(false)))
    }

    fn is_true(self, key: &str) -> bool {
        self.if_true(key).is_some()
    }

    fn is_false(self, key: &str) -> bool {
        self.if_false(key).is_some()
    }

    fn int(self, key: &str) -> Option<i64> {
        match self.get(key)?.scalar()? {
            Scalar::Int(value) => Some(value),
            _ => None,
        }
    }

    /// A list's items. Anything else has none.
    fn items(self) -> impl DoubleEndedIterator<Item = YamlNode<'a>> + Clone {
        let list = self.present();
        let slots = list.map_or(&[][..], |list| list.children(SlotKind::List));
        slots
            .iter()
            .filter_map(move |slot| Some(list?.with_slot(slot)))
    }

    fn has_items(self) -> bool {
        self.items().next().is_some()
    }

    /// A mapping's keys and values. Anything else has none.
    fn entries(self) -> impl DoubleEndedIterator<Item = (YamlNode<'a>, YamlNode<'a>)> + Clone {
        let mapping = self.present();
        let slots = mapping.map_or(&[][..], |mapping| mapping.children(SlotKind::Mapping));
        slots.as_chunks().0.iter().filter_map(move |[key, value]| {
            Some((mapping?.with_slot(key), mapping?.with_slot(value)))
        })
    }

    /// The text of a mapping's keys.
    fn keys(self) -> impl Iterator<Item = &'a str> + Clone {
        self.entries().map(|(key, _)| key.text())
    }
}

impl<'a> Lookup<'a> for YamlNode<'a> {
    fn present(self) -> Option<YamlNode<'a>> {
        Some(self)
    }
}

impl<'a> Lookup<'a> for Option<YamlNode<'a>> {
    fn present(self) -> Option<YamlNode<'a>> {
        self
    }
}

impl PartialEq for YamlNode<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.is_in(other.document) && self.slot == other.slot
    }
}

impl Eq for YamlNode<'_> {}

impl Hash for YamlNode<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.document.id, self.slot.span).hash(state);
    }
}

impl fmt::Debug for YamlNode<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}@{:?}", self.source().path.display(), self.span())
    }
}
