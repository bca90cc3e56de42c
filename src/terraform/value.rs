//! A value of the language, which may be unknown in whole or in part.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHasher;

use super::fault::{HclFault, HclResult};
use super::place::HclPlace;
use crate::yaml::Source;

pub type Entries = BTreeMap<Arc<str>, Value>;

#[derive(Debug, Clone)]
pub struct Value {
    pub data: HclData,
    pub place: Option<HclPlace>,
    pub(super) extent: Extent,
}

#[derive(Debug, Clone)]
pub enum HclData {
    Null,
    Bool(bool),
    Number(f64),
    Text(Arc<str>, Option<Arc<Making>>),
    /// A list or a tuple.
    List(Arc<[Value]>),
    /// Its members are in order, and each is there once.
    Set(Arc<[Value]>),
    /// A map or an object.
    Map(Arc<Entries>),
    /// A resource or a block of one, with its address. Its provider gives it further attributes.
    Open(Arc<Entries>, Arc<str>),
    /// It holds the name of what is not known, such as `var.tag`.
    Unknown(Arc<str>),
    /// Text with a placeholder for each unknown part, such as `web:${var.tag}`.
    Partial(Arc<str>, Option<Arc<Making>>),
}

/// How a text came to be. With that, the values that are decoded from it still have their places.
#[derive(Debug)]
pub enum Making {
    File(Arc<Source>),
    Encoded(Value),
    Template(Vec<Piece>),
}

/// Some bytes of a template's result.
#[derive(Debug)]
pub struct Piece {
    pub bytes: Range<usize>,
    pub place: HclPlace,
    /// Whether the bytes are those of the template itself, and not of a value that it was given.
    pub is_verbatim: bool,
}

/// What is known of a whole value without a walk through it. Its parts are shared, so it may be far
/// larger than the memory that it takes.
#[derive(Debug, Clone, Copy)]
pub(super) struct Extent {
    /// About how many bytes it takes as JSON.
    pub bytes: usize,
    pub height: usize,
    pub is_known: bool,
}

impl Extent {
    fn of(data: &HclData) -> Self {
        const OVERHEAD: usize = 8;
        let scalar = |bytes: usize, is_known| Self {
            bytes: bytes + OVERHEAD,
            height: 0,
            is_known,
        };
        let with = |outer: Self, (key_bytes, inner): (usize, &Value)| Self {
            bytes: outer.bytes.saturating_add(inner.extent.bytes + key_bytes),
            height: outer.height.max(inner.extent.height + 1),
            is_known: outer.is_known && inner.extent.is_known,
        };

        match data {
            HclData::Null | HclData::Bool(_) | HclData::Number(_) => scalar(0, true),
            HclData::Text(text, _) => scalar(text.len(), true),
            HclData::Unknown(text) | HclData::Partial(text, _) => scalar(text.len(), false),
            HclData::List(items) | HclData::Set(items) => items
                .iter()
                .map(|item| (0, item))
                .fold(scalar(0, true), with),
            HclData::Map(entries) | HclData::Open(entries, _) => entries
                .iter()
                .map(|(key, value)| (key.len(), value))
                .fold(scalar(0, matches!(data, HclData::Map(_))), with),
        }
    }
}

impl From<HclData> for Value {
    fn from(data: HclData) -> Self {
        Self {
            extent: Extent::of(&data),
            data,
            place: None,
        }
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        HclData::Bool(flag).into()
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        HclData::Number(number).into()
    }
}

impl From<usize> for Value {
    fn from(number: usize) -> Self {
        HclData::Number(number as f64).into()
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        HclData::Text(text.into(), None).into()
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        HclData::Text(text.into(), None).into()
    }
}

impl From<Entries> for Value {
    fn from(entries: Entries) -> Self {
        HclData::Map(Arc::new(entries)).into()
    }
}

impl FromIterator<Value> for Value {
    fn from_iter<I: IntoIterator<Item = Value>>(items: I) -> Self {
        HclData::List(items.into_iter().collect()).into()
    }
}

impl Value {
    pub fn null() -> Self {
        HclData::Null.into()
    }

    pub fn map<'k>(entries: impl IntoIterator<Item = (&'k str, Value)>) -> Self {
        let entries = entries.into_iter().map(|(key, value)| (key.into(), value));
        Entries::from_iter(entries).into()
    }

    /// The name goes into YAML and into helm's arguments, so it keeps only harmless letters.
    pub fn unknown(name: &str) -> Self {
        let name = name.replace('[', ".").replace(
            |letter: char| !letter.is_ascii_alphanumeric() && !"._-~".contains(letter),
            "",
        );
        HclData::Unknown(name.into()).into()
    }

    /// The result of an operation on values that are not all known. It is named after the first
    /// unknown one, with a mark that tells it from other results of the same.
    pub(super) fn derived(operation: &str, operands: &[Value]) -> Self {
        let mut hasher = FxHasher::default();
        operation.hash(&mut hasher);
        for operand in operands {
            operand.to_json().to_string().hash(&mut hasher);
        }

        let cause = operands.iter().find_map(Self::first_unknown);
        let cause = cause.unwrap_or(operation);
        let name = cause.split('~').next().unwrap_or_default();
        Self::unknown(&format!("{name}~{:04x}", hasher.finish() >> 48))
    }

    pub(super) fn set(mut members: Vec<Value>) -> Self {
        members.sort_by(|one, other| match (&one.data, &other.data) {
            (HclData::Number(one), HclData::Number(other)) => one.total_cmp(other),
            _ => one.sort_key().cmp(&other.sort_key()),
        });
        members.dedup_by(|one, other| one.equals(other));
        HclData::Set(members.into()).into()
    }

    fn sort_key(&self) -> Cow<'_, str> {
        match &self.data {
            HclData::Text(text, _) => Cow::Borrowed(text),
            _ => self.to_json().to_string().into(),
        }
    }

    pub fn at(self, place: Option<HclPlace>) -> Self {
        Self { place, ..self }
    }

    /// Whether it and all that is in it are known.
    pub fn is_known(&self) -> bool {
        self.extent.is_known
    }

    /// Whether nothing is known of its shape, so that it has no elements to tell.
    pub fn is_unknown(&self) -> bool {
        matches!(self.data, HclData::Unknown(_) | HclData::Partial(..))
    }

    pub fn is_null(&self) -> bool {
        matches!(self.data, HclData::Null)
    }

    /// The name of the first unknown value in it.
    pub fn first_unknown(&self) -> Option<&str> {
        match &self.data {
            _ if self.is_known() => None,
            HclData::Unknown(name) | HclData::Open(_, name) => Some(name),
            HclData::Partial(text, _) => text.split_once("${")?.1.split('}').next(),
            _ => self.children().find_map(Self::first_unknown),
        }
    }

    /// The items of a list or a set, or the values of a map.
    pub fn children(&self) -> impl Iterator<Item = &Value> {
        let values = self.entries().into_iter().flat_map(BTreeMap::values);
        self.items().unwrap_or_default().iter().chain(values)
    }

    pub fn walk<'v>(&'v self, visit: &mut impl FnMut(&'v Value)) {
        visit(self);
        for child in self.children() {
            child.walk(visit);
        }
    }

    pub fn items(&self) -> Option<&[Value]> {
        match &self.data {
            HclData::List(items) | HclData::Set(items) => Some(items),
            _ => None,
        }
    }

    pub fn entries(&self) -> Option<&Entries> {
        match &self.data {
            HclData::Map(entries) | HclData::Open(entries, _) => Some(entries),
            _ => None,
        }
    }

    /// What is written under a key. Null counts as absent, as it does for an argument.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.entries()?.get(key).filter(|value| !value.is_null())
    }

    /// The same map with a value at a path, or with none there if that is null. A path through
    /// something that is no map changes nothing.
    pub fn with(&self, path: &[&str], value: Value) -> Self {
        let (Some((key, rest)), Some(entries)) = (path.split_first(), self.entries()) else {
            return if path.is_empty() { value } else { self.clone() };
        };

        let mut entries = entries.clone();
        let inner = entries
            .remove(*key)
            .unwrap_or(Self::map([]))
            .with(rest, value);
        if !inner.is_null() {
            entries.insert((*key).into(), inner);
        }
        Self::from(entries).at(self.place.clone())
    }

    pub fn with_default(&self, path: &[&str], value: Value) -> Self {
        match path.iter().try_fold(self, |outer, key| outer.get(key)) {
            Some(_) => self.clone(),
            None => self.with(path, value),
        }
    }

    /// The first nested block of a type, or the object that newer providers take in its place.
    pub fn block(&self, name: &str) -> Option<&Value> {
        let value = self.get(name)?;
        match value.items() {
            Some(blocks) => blocks.first(),
            None => Some(value),
        }
    }

    /// Converts as Terraform does, for which `3` and `true` are text too.
    pub fn text(&self) -> HclResult<Cow<'_, str>> {
        match &self.data {
            HclData::Text(text, _) => Ok(Cow::Borrowed(text)),
            HclData::Bool(flag) => Ok(flag.to_string().into()),
            HclData::Number(number) => Ok(number.to_string().into()),
            _ => Err(HclFault::NotOfType("a string")),
        }
    }

    /// As `text`, with a placeholder for what is not known.
    pub fn shown(&self) -> HclResult<Cow<'_, str>> {
        match &self.data {
            HclData::Unknown(name) => Ok(format!("${{{name}}}").into()),
            HclData::Partial(text, _) => Ok(Cow::Borrowed(text)),
            _ => self.text(),
        }
    }

    pub fn number(&self) -> HclResult<f64> {
        let number = match &self.data {
            HclData::Number(number) => Some(*number),
            HclData::Text(text, _) => text.parse().ok().filter(|number: &f64| number.is_finite()),
            _ => None,
        };
        number.ok_or(HclFault::NotOfType("a number"))
    }

    pub fn whole_number(&self) -> HclResult<i64> {
        match self.number()? {
            number if number.fract() == 0.0 => Ok(number as i64),
            _ => Err(HclFault::NotOfType("a whole number")),
        }
    }

    pub fn flag(&self) -> HclResult<bool> {
        match &self.data {
            HclData::Bool(flag) => Ok(*flag),
            HclData::Text(text, _) if matches!(&**text, "true" | "1") => Ok(true),
            HclData::Text(text, _) if matches!(&**text, "false" | "0") => Ok(false),
            _ => Err(HclFault::NotOfType("true or false")),
        }
    }

    pub fn making(&self) -> Option<&Making> {
        match &self.data {
            HclData::Text(_, making) | HclData::Partial(_, making) => making.as_deref(),
            _ => None,
        }
    }

    /// Both must be known.
    pub(super) fn equals(&self, other: &Self) -> bool {
        match (&self.data, &other.data) {
            (HclData::Null, HclData::Null) => true,
            (HclData::Bool(one), HclData::Bool(other)) => one == other,
            (HclData::Number(one), HclData::Number(other)) => one == other,
            (HclData::Text(one, _), HclData::Text(other, _)) => one == other,
            (HclData::List(one), HclData::List(other))
            | (HclData::Set(one), HclData::Set(other)) => {
                one.len() == other.len() && one.iter().zip(&**other).all(|(a, b)| a.equals(b))
            }
            (HclData::Map(one), HclData::Map(other)) => {
                one.keys().eq(other.keys())
                    && one.values().zip(other.values()).all(|(a, b)| a.equals(b))
            }
            _ => false,
        }
    }

    pub fn to_json(&self) -> serde_json::Value {
        serde_json::to_value(self).unwrap_or_default()
    }

    pub fn from_json(json: &serde_json::Value) -> Self {
        use serde_json::Value as Json;

        match json {
            Json::Null => Self::null(),
            Json::Bool(flag) => (*flag).into(),
            Json::Number(number) => number.as_f64().unwrap_or_default().into(),
            Json::String(text) => text.as_str().into(),
            Json::Array(items) => items.iter().map(Self::from_json).collect(),
            Json::Object(fields) => Self::map(
                fields
                    .iter()
                    .map(|(key, field)| (key.as_str(), Self::from_json(field))),
            ),
        }
    }
}

/// What is not known is written as its placeholder.
impl serde::Serialize for Value {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match &self.data {
            HclData::Null => out.serialize_unit(),
            HclData::Bool(flag) => out.serialize_bool(*flag),
            HclData::Number(number) if *number == (*number as i64) as f64 => {
                out.serialize_i64(*number as i64)
            }
            HclData::Number(number) => out.serialize_f64(*number),
            HclData::Text(..) | HclData::Unknown(_) | HclData::Partial(..) => {
                out.serialize_str(&self.shown().unwrap_or_default())
            }
            HclData::List(items) | HclData::Set(items) => out.collect_seq(items.iter()),
            HclData::Map(entries) | HclData::Open(entries, _) => {
                out.collect_map(entries.iter().map(|(key, value)| (&**key, value)))
            }
        }
    }
}
