//! The bound on the work of one evaluation, whatever its language.
//!
//! A step is one operation, one value that is made or gone through, or 16 bytes of text. Steps
//! therefore bound memory as well as time. Work whose result can be far larger than its arguments
//! pays before it starts.
//!
//! The count belongs to the thread, because JMESPath and Rego call back into functions that can be
//! handed no state. An evaluation must not use rayon, which could run another on the same thread.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::fault::Fault;
use crate::limits;

pub(super) const BYTES_PER_STEP: usize = 16;

thread_local! {
    /// It is `None` once the steps have run out.
    static STEPS_LEFT: Cell<Option<usize>> = const { Cell::new(Some(usize::MAX)) };
    static PAID_FOR: RefCell<FxHashSet<String>> = RefCell::default();
}

/// The steps have run out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Overrun;

impl From<Overrun> for Fault {
    fn from(_: Overrun) -> Self {
        Self::needs("more steps than rolllint's limit")
    }
}

/// Runs an evaluation. If it runs out of steps, its result is dropped, so code inside it may stop
/// early with any answer, and no `||` or failure policy can turn that into a verdict.
pub fn within<T>(steps: usize, evaluate: impl FnOnce() -> T) -> Result<T, Overrun> {
    let outer_steps = STEPS_LEFT.replace(Some(steps));
    let outer_paid_for = PAID_FOR.take();
    let result = evaluate();

    PAID_FOR.set(outer_paid_for);
    match STEPS_LEFT.replace(outer_steps) {
        Some(_) => Ok(result),
        None => Err(Overrun),
    }
}

pub fn steps_left() -> usize {
    STEPS_LEFT.get().unwrap_or(0)
}

pub fn spend(steps: usize) -> Result<(), Overrun> {
    let left = STEPS_LEFT.get().and_then(|left| left.checked_sub(steps));
    STEPS_LEFT.set(left);
    left.map(drop).ok_or(Overrun)
}

/// Gives up all the steps that are left.
pub fn exhaust() -> Overrun {
    STEPS_LEFT.set(None);
    Overrun
}

pub fn spend_on_bytes(bytes: usize) -> Result<(), Overrun> {
    spend(bytes / BYTES_PER_STEP)
}

/// Pays for something that is made once and then used again. Each evaluation pays, so that its
/// result does not depend on which one came first.
pub(super) fn spend_once(key: &str, steps: usize) -> Result<(), Overrun> {
    if PAID_FOR.with_borrow(|paid_for| paid_for.contains(key)) {
        return Ok(());
    }
    PAID_FOR.with_borrow_mut(|paid_for| paid_for.insert(key.to_owned()));
    spend(steps)
}

/// Pays for a text in which each `old` becomes `new`.
pub fn spend_on_replacing(text: &str, old: &str, new: &str) -> Result<(), Overrun> {
    spend_on_bytes(text.matches(old).count().saturating_mul(new.len()))
}

/// A value of one of the languages. Its parts may be shared, so that it is far larger when it is
/// printed, copied or compared than it is in memory.
pub trait Tree {
    /// The bytes of text that it holds itself, which for a mapping are those of its keys.
    fn own_bytes(&self) -> usize;

    fn try_each_child(
        &self,
        visit: impl FnMut(&Self) -> Result<(), Overrun>,
    ) -> Result<(), Overrun>;
}

/// Pays for going through all of a value.
pub fn spend_on(value: &impl Tree) -> Result<(), Overrun> {
    spend_to_depth(value, limits::NESTING)
}

fn spend_to_depth(value: &impl Tree, depth: usize) -> Result<(), Overrun> {
    if depth == 0 {
        return Err(exhaust());
    }
    spend(1 + value.own_bytes() / BYTES_PER_STEP)?;
    value.try_each_child(|child| spend_to_depth(child, depth - 1))
}

impl Tree for Value {
    fn own_bytes(&self) -> usize {
        match self {
            Self::String(text) => text.len(),
            Self::Object(entries) => entries.keys().map(String::len).sum(),
            _ => 0,
        }
    }

    fn try_each_child(
        &self,
        visit: impl FnMut(&Self) -> Result<(), Overrun>,
    ) -> Result<(), Overrun> {
        match self {
            Self::Array(items) => items.iter().try_for_each(visit),
            Self::Object(entries) => entries.values().try_for_each(visit),
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_overrun_that_is_ignored_still_drops_the_result() {
        assert_eq!(within(10, || spend(10).is_ok()), Ok(true));
        assert_eq!(within(10, || spend(11).is_ok()), Err(Overrun));
    }

    #[test]
    fn a_value_costs_its_parts_and_its_text() {
        let value = serde_json::json!({"a": [1, "x".repeat(32)]});
        assert_eq!(within(6, || spend_on(&value)), Ok(Ok(())));
        assert_eq!(within(5, || spend_on(&value)), Err(Overrun));
    }
}
