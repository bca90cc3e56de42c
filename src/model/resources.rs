//! Lists of resource amounts, such as requests, limits and the ceilings of a quota.

use super::reader::Reader;
use crate::quantity::Quantity;
use crate::yaml::{Lookup, YamlNode};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Request,
    Limit,
}

impl Side {
    /// The field that holds such amounts.
    pub fn key(self) -> &'static str {
        match self {
            Self::Request => "requests",
            Self::Limit => "limits",
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Request => "request",
            Self::Limit => "limit",
        }
    }
}

/// How a container came by an amount.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Basis {
    Written,
    /// It is a request that was left out, and so equals the limit.
    Limit,
    /// It is the default of a LimitRange.
    LimitRange,
    /// It belongs to a sidecar that a webhook adds.
    Injected,
    /// An admission policy wrote it.
    Policy,
    /// It is a bound of a VerticalPodAutoscaler.
    VerticalAutoscaler,
}

#[derive(Debug, Clone, Copy)]
pub struct Amount<'a> {
    pub resource: &'a str,
    pub quantity: Quantity,
    pub at: YamlNode<'a>,
    pub basis: Basis,
}

#[derive(Debug, Clone, Default)]
pub struct Amounts<'a>(Vec<Amount<'a>>);

impl<'a> Amounts<'a> {
    pub fn read(mapping: Option<YamlNode<'a>>, reader: &mut Reader<'a>) -> Self {
        let mut amounts = Vec::new();
        for (key, at) in reader.mapping(mapping).entries() {
            if at.is_null() && reader.drops_nulls {
                continue;
            }

            if let Some(quantity) = reader.quantity(at) {
                amounts.push(Amount {
                    resource: key.text(),
                    quantity,
                    at,
                    basis: Basis::Written,
                });
            }
        }
        Self(amounts)
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Amount<'a>> {
        self.0.iter()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, resource: &str) -> Option<&Amount<'a>> {
        self.iter().find(|amount| amount.resource == resource)
    }

    pub fn quantity(&self, resource: &str) -> Option<Quantity> {
        self.get(resource).map(|amount| amount.quantity)
    }

    /// Adds an amount, in place of any that its resource has.
    pub fn set(&mut self, amount: Amount<'a>) {
        self.0.retain(|old| old.resource != amount.resource);
        self.0.push(amount);
    }

    pub fn retain(&mut self, keep: impl FnMut(&Amount<'a>) -> bool) {
        self.0.retain(keep);
    }

    /// Adds the amounts whose resource has none yet.
    pub fn fill(&mut self, defaults: &Self, basis: Basis) {
        for default in defaults.iter() {
            if self.get(default.resource).is_none() {
                self.0.push(Amount { basis, ..*default });
            }
        }
    }
}

/// Whether a resource is a device or the like, such as `nvidia.com/gpu`.
pub fn is_extended(resource: &str) -> bool {
    resource.contains('/') && !resource.contains("kubernetes.io/")
}

pub fn is_huge_pages(resource: &str) -> bool {
    resource.starts_with("hugepages-")
}
