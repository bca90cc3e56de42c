//! Why an expression has no value.

use std::fmt;

use super::place::HclPlace;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum HclFault {
    /// The value is not of this type, and cannot be turned into it.
    NotOfType(&'static str),
    NoSuchElement(String),
    Undeclared(String),
    NoSuchFile(String),
    /// This function does not take what it was given.
    Arguments(&'static str),
    /// It passes the limit on this. Terraform would go on, so `try` does not catch it.
    Limit(&'static str),
}

impl fmt::Display for HclFault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotOfType(wanted) => write!(out, "{wanted} is needed here"),
            Self::NoSuchElement(key) => write!(out, "the value has no element {key}"),
            Self::Undeclared(name) => write!(out, "{name} is not declared"),
            Self::NoSuchFile(path) => write!(out, "there is no file {path}"),
            Self::Arguments(function) => write!(out, "{function}() does not take these arguments"),
            Self::Limit(what) => write!(out, "this passes rolllint's limit on {what}"),
        }
    }
}

pub type HclResult<T> = Result<T, HclFault>;

#[derive(Debug, Clone)]
pub struct LocatedFault {
    pub fault: HclFault,
    pub place: HclPlace,
}
