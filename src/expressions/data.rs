//! CEL's values.

use std::cmp::Ordering;
use std::sync::Arc;

use chrono::{DateTime, FixedOffset};
use serde_json::Value;

use super::budget::{self, Overrun, Tree};
use super::fault::{Fault, mismatch};
use crate::quantity::Quantity;

/// A key is found by going through the map, which is quick.
const KEYS_PER_STEP: usize = 32;

#[derive(Debug, Clone)]
pub enum Data {
    Null,
    Bool(bool),
    Int(i64),
    Uint(u64),
    Double(f64),
    Text(Arc<str>),
    Bytes(Arc<[u8]>),
    List(Arc<[Data]>),
    Map(Arc<MapData>),
    Quantity(Quantity),
    /// It holds nanoseconds.
    Duration(i64),
    Timestamp(DateTime<FixedOffset>),
    Optional(Option<Arc<Data>>),
    /// It holds the type's name.
    Type(&'static str),
    /// Only the cluster knows it. It holds words for what it is.
    Unknown(&'static str),
}

#[derive(Debug, Default)]
pub struct MapData {
    pub(super) entries: Vec<(Data, Data)>,
    /// The keys that are written with null. They count as absent, as they do for the API server.
    nulls: Vec<Data>,
}

impl MapData {
    fn find(&self, is_wanted: impl Fn(&Data) -> bool) -> Result<Option<&Data>, Overrun> {
        budget::spend(self.entries.len() / KEYS_PER_STEP)?;
        let entry = self.entries.iter().find(|(key, _)| is_wanted(key));
        Ok(entry.map(|(_, value)| value))
    }

    fn get(&self, key: &Data) -> Result<Option<&Data>, Overrun> {
        budget::spend(key.size())?;
        self.find(|own| own.order(key) == Some(Ordering::Equal))
    }
}

impl Data {
    pub fn map<'k>(entries: impl IntoIterator<Item = (&'k str, Self)>) -> Self {
        let entries = entries.into_iter().map(|(key, value)| (key.into(), value));
        Self::of_entries(entries.collect())
    }

    pub(super) fn of_entries(entries: Vec<(Self, Self)>) -> Self {
        Self::Map(Arc::new(MapData {
            entries,
            nulls: Vec::new(),
        }))
    }

    pub(super) fn optional(value: Option<Self>) -> Self {
        Self::Optional(value.map(Arc::new))
    }

    pub fn of(json: &Value) -> Self {
        match json {
            Value::Null => Self::Null,
            Value::Bool(value) => Self::Bool(*value),
            Value::Number(number) => number
                .as_i64()
                .map_or(Self::Double(number.as_f64().unwrap_or_default()), Self::Int),
            Value::String(text) => text.as_str().into(),
            Value::Array(items) => Self::List(items.iter().map(Self::of).collect()),
            Value::Object(entries) => {
                let mut fields = MapData::default();
                for (key, value) in entries {
                    if value.is_null() {
                        fields.nulls.push(key.as_str().into());
                    } else {
                        fields.entries.push((key.as_str().into(), Self::of(value)));
                    }
                }
                Self::Map(Arc::new(fields))
            }
        }
    }

    /// It is for a patch, which can hold only what JSON can.
    pub fn to_json(&self) -> Result<Value, Fault> {
        Ok(match self {
            Self::Null | Self::Optional(None) | Self::Unknown(_) => Value::Null,
            Self::Bool(value) => (*value).into(),
            Self::Int(value) => (*value).into(),
            Self::Uint(value) => (*value).into(),
            Self::Double(value) => (*value).into(),
            Self::Text(text) => (**text).into(),
            Self::List(items) => items.iter().map(Self::to_json).collect::<Result<_, _>>()?,
            Self::Map(fields) => {
                let mut object = serde_json::Map::new();
                for (key, value) in &fields.entries {
                    let Self::Text(key) = key else {
                        return Err(mismatch("a patch"));
                    };
                    object.insert(key.to_string(), value.to_json()?);
                }
                object.into()
            }
            Self::Quantity(quantity) => quantity.to_string().into(),
            Self::Optional(Some(inner)) => inner.to_json()?,
            Self::Bytes(_) | Self::Duration(_) | Self::Timestamp(_) | Self::Type(_) => {
                return Err(mismatch("a patch"));
            }
        })
    }

    pub(super) fn known(self) -> Result<Self, Fault> {
        match self {
            Self::Unknown(what) => Err(Fault::needs(what)),
            known => Ok(known),
        }
    }

    /// It is `None` for an absent key or index.
    pub(super) fn get(&self, key: &Self) -> Result<Option<Self>, Fault> {
        match (self, key.number()) {
            (Self::Map(fields), _) => fields.get(key)?.cloned().map(Self::known).transpose(),
            (Self::List(_), Some(index)) if index < 0.0 => Ok(None),
            (Self::List(items), Some(index)) if index.fract() == 0.0 => {
                Ok(items.get(index as usize).cloned())
            }
            _ => Err(mismatch("[]")),
        }
    }

    pub(super) fn field(&self, name: &str) -> Result<Option<Self>, Fault> {
        match self {
            Self::Map(fields) => fields
                .find(|key| matches!(key, Self::Text(key) if **key == *name))?
                .cloned()
                .map(Self::known)
                .transpose(),
            Self::Null => Ok(None),
            _ => Err(mismatch(name)),
        }
    }

    pub(super) fn has_null_at(&self, key: &Self) -> bool {
        matches!(self, Self::Map(fields) if fields.nulls.contains(key))
    }

    /// The steps that it takes to make it or to go through it, without what its items hold.
    pub(super) fn size(&self) -> usize {
        match self {
            Self::List(items) => items.len(),
            Self::Map(fields) => fields.entries.len(),
            _ => self.own_bytes() / budget::BYTES_PER_STEP,
        }
    }

    pub(super) fn number(&self) -> Option<f64> {
        match self {
            Self::Int(value) => Some(*value as f64),
            Self::Uint(value) => Some(*value as f64),
            _ => self.amount(),
        }
    }

    /// A quantity stands for a double too, which is what a custom rule's amounts are.
    pub(super) fn amount(&self) -> Option<f64> {
        match self {
            Self::Double(value) => Some(*value),
            Self::Quantity(quantity) => Some(quantity.millis() as f64 / 1000.0),
            _ => None,
        }
    }

    pub(super) fn integer(&self) -> Option<i128> {
        match self {
            Self::Int(value) => Some((*value).into()),
            Self::Uint(value) => Some((*value).into()),
            _ => None,
        }
    }

    pub(super) fn order(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Text(one), Self::Text(other)) => Some(one.cmp(other)),
            (Self::Int(_) | Self::Uint(_), Self::Int(_) | Self::Uint(_)) => {
                Some(self.integer().cmp(&other.integer()))
            }
            (Self::Bytes(one), Self::Bytes(other)) => Some(one.cmp(other)),
            (Self::Bool(one), Self::Bool(other)) => Some(one.cmp(other)),
            (Self::Quantity(one), Self::Quantity(other)) => Some(one.millis().cmp(&other.millis())),
            (Self::Duration(one), Self::Duration(other)) => Some(one.cmp(other)),
            (Self::Timestamp(one), Self::Timestamp(other)) => Some(one.cmp(other)),
            _ => self.number()?.partial_cmp(&other.number()?),
        }
    }
}

/// Each comparison is paid for here, which covers every function that searches a list.
impl PartialEq for Data {
    fn eq(&self, other: &Self) -> bool {
        let bytes = self.own_bytes().min(other.own_bytes());
        if budget::spend(1 + bytes / budget::BYTES_PER_STEP).is_err() {
            // This ends a search, whose result is dropped anyway.
            return true;
        }

        match (self, other) {
            (Self::Null, Self::Null) => true,
            (Self::List(one), Self::List(other)) => {
                one.len() == other.len() && one.iter().zip(&**other).all(|(a, b)| a == b)
            }
            (Self::Map(one), Self::Map(other)) => {
                one.entries.len() == other.entries.len()
                    && one
                        .entries
                        .iter()
                        .all(|(key, value)| other.get(key) == Ok(Some(value)))
            }
            (Self::Optional(one), Self::Optional(other)) => one == other,
            (Self::Type(one), Self::Type(other)) => one == other,
            _ => self.order(other) == Some(Ordering::Equal),
        }
    }
}

impl Tree for Data {
    fn own_bytes(&self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            Self::Bytes(bytes) => bytes.len(),
            _ => 0,
        }
    }

    fn try_each_child(
        &self,
        mut visit: impl FnMut(&Self) -> Result<(), Overrun>,
    ) -> Result<(), Overrun> {
        match self {
            Self::List(items) => items.iter().try_for_each(visit),
            Self::Map(fields) => fields.entries.iter().try_for_each(|(key, value)| {
                budget::spend(key.size())?;
                visit(value)
            }),
            Self::Optional(Some(inner)) => visit(inner),
            _ => Ok(()),
        }
    }
}

impl From<&str> for Data {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}
