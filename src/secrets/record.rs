//! The secret values that this process has read.
//!
//! There is one record, as there is one standard output: a value that one target holds must not
//! appear in what is said of another, nor in the error that ends the run.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::{Arc, LazyLock, Mutex, PoisonError, RwLock, RwLockReadGuard};

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::patterns;
use super::survey::Survey;
use super::values::{Passage, STARS, SecretValues};
use crate::paths;
use crate::yaml::{Source, YamlNode};

/// What stands for a secret in a file that rolllint reads again. It is a placeholder.
pub const OMITTED: &str = "<omitted>";

static VALUES: LazyLock<RwLock<SecretValues>> = LazyLock::new(RwLock::default);

/// The hash of each text that has been surveyed, since a file may be read many times. A rendering
/// that is handed to a further tool thus stays a rendering.
static SURVEYED: LazyLock<Mutex<FxHashSet<u64>>> = LazyLock::new(Mutex::default);

fn values() -> RwLockReadGuard<'static, SecretValues> {
    VALUES.read().unwrap_or_else(PoisonError::into_inner)
}

fn add(found: SecretValues) {
    let mut values = VALUES.write().unwrap_or_else(PoisonError::into_inner);
    values.absorb(found);
}

/// Records the secrets of a text that has come in.
pub fn record(source: &Arc<Source>) {
    let path = paths::text(&source.path);
    record_names(path.split('/').chain([path.as_str()]));

    let hash = FxBuildHasher.hash_one(&source.text);
    let surveyed = || SURVEYED.lock().unwrap_or_else(PoisonError::into_inner);
    if surveyed().contains(&hash) {
        return;
    }

    // The hash goes in last, so that no reader of this text returns before its secrets are known.
    add(Survey::of(source).values);
    surveyed().insert(hash);
}

pub fn record_argument(argument: &str) {
    add(Survey::of_argument(argument).values);
}

/// Records a value that a tool says is secret.
pub fn record_value(secret: &str) {
    let mut found = SecretValues::default();
    found.add(secret);
    add(found);
}

/// Records names that reports must show, even if a secret is spelt like one.
pub fn record_names<'n>(names: impl IntoIterator<Item = &'n str>) {
    let mut found = SecretValues::default();
    names.into_iter().for_each(|name| found.add_name(name));
    add(found);
}

/// Gives text that may leave, with stars for each secret.
pub fn hide(text: &str) -> Cow<'_, str> {
    values().hide(text, Passage::Message, STARS)
}

/// As `hide`, for the argument of a `--set` that will be read again.
pub fn omit(assignment: &str) -> String {
    match patterns::assigned_secret(assignment) {
        Some(value) if !patterns::is_no_value(value) => {
            format!("{}{OMITTED}", &assignment[..assignment.len() - value.len()])
        }
        _ => values()
            .hide(assignment, Passage::Message, OMITTED)
            .into_owned(),
    }
}

/// The bytes of a text at which a recorded secret stands.
pub fn find(text: &str, passage: Passage) -> Vec<Range<usize>> {
    values().find(text, passage)
}

/// Whether a message should not repeat a value, which may be too short for `hide` to know it.
pub fn is_secret(value: YamlNode) -> bool {
    // What makes a place secret is at most two levels up, and a document may be large.
    let path = value.path();
    let steps = &path[..path.len().saturating_sub(2)];
    let around = value.document().root().follow_by_position(steps);

    around.is_some_and(|around| Survey::below(around).spans.contains(&value.span()))
        || !find(value.text(), Passage::ToolOutput).is_empty()
}
