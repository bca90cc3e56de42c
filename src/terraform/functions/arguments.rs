//! What a function is given, and how much of that it needs to know.

use std::borrow::Cow;

use crate::limits;
use crate::terraform::fault::{HclFault, HclResult};
use crate::terraform::value::{Entries, Value};

#[derive(Clone, Copy)]
pub(super) enum Needs {
    /// Every argument must be wholly known.
    All,
    /// The shape of each must be known. What is in a collection is only moved about.
    Shapes,
    /// It deals with unknown values itself.
    Nothing,
}

pub(super) type Function = (&'static str, Needs, fn(Arguments) -> HclResult<Value>);

#[derive(Clone, Copy)]
pub(super) struct Arguments<'v> {
    pub function: &'static str,
    pub all: &'v [Value],
}

impl<'v> Arguments<'v> {
    pub fn refusal(self) -> HclFault {
        HclFault::Arguments(self.function)
    }

    pub fn unknown(self) -> HclResult<Value> {
        Ok(Value::derived(self.function, self.all))
    }

    pub fn get(self, position: usize) -> HclResult<&'v Value> {
        self.all.get(position).ok_or(self.refusal())
    }

    pub fn text(self, position: usize) -> HclResult<Cow<'v, str>> {
        self.get(position)?.text()
    }

    pub fn number(self, position: usize) -> HclResult<f64> {
        self.get(position)?.number()
    }

    pub fn index(self, position: usize) -> HclResult<usize> {
        usize::try_from(self.get(position)?.whole_number()?).map_err(|_| self.refusal())
    }

    pub fn items(self, position: usize) -> HclResult<&'v [Value]> {
        self.get(position)?.items().ok_or(self.refusal())
    }

    pub fn entries(self, position: usize) -> HclResult<&'v Entries> {
        self.get(position)?.entries().ok_or(self.refusal())
    }

    /// The items of each argument.
    pub fn lists(self) -> HclResult<Vec<&'v [Value]>> {
        (0..self.all.len())
            .map(|position| self.items(position))
            .collect()
    }
}

/// Is asked before a result of `count` parts of some bytes each is made.
pub(super) fn check_size(count: usize, bytes: usize) -> HclResult<()> {
    if count.saturating_mul(bytes) > limits::TERRAFORM_VALUE_BYTES {
        return Err(HclFault::Limit("the size of one value"));
    }
    Ok(())
}
