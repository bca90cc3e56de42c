//! Sets of fields, and the room that some edits take in files and in objects.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::check::{FileSplice, Fix, ObjectField, Reported, SpliceKey};
use crate::yaml::Splice;

/// A field, and then each one above it.
pub(super) fn with_those_above(field: &ObjectField) -> impl Iterator<Item = ObjectField> {
    std::iter::successors(Some(field.clone()), |below| {
        let (parent, _) = below.pointer.rsplit_once('/')?;
        Some(ObjectField {
            pointer: parent.into(),
            ..below.clone()
        })
    })
}

/// The fields that some edits may change.
#[derive(Default)]
pub(super) struct NamedFields<'r>(FxHashSet<&'r ObjectField>);

impl<'r> NamedFields<'r> {
    /// Whether a field is named, or is below one that is.
    pub fn cover(&self, field: &ObjectField) -> bool {
        with_those_above(field).any(|field| self.0.contains(&field))
    }

    pub fn iter(&self) -> impl Iterator<Item = &'r ObjectField> {
        self.0.iter().copied()
    }

    pub fn extend(&mut self, other: &Self) {
        self.0.extend(other.iter());
    }
}

/// The fields that the fixes with one list of splices name.
type BySplices<'r> = FxHashMap<Vec<SpliceKey>, NamedFields<'r>>;

/// The fixes of a run, by their first splice.
pub(super) struct FixIndex<'r>(FxHashMap<SpliceKey, BySplices<'r>>);

impl<'r> FixIndex<'r> {
    pub fn of(findings: &'r [Reported]) -> Self {
        let mut index: FxHashMap<_, BySplices> = FxHashMap::default();
        for fix in findings.iter().flat_map(|finding| &finding.fixes) {
            if let Some(first) = fix.keys().next() {
                let named = index
                    .entry(first)
                    .or_default()
                    .entry(fix.keys().collect())
                    .or_default();
                named.0.extend(&fix.fields);
            }
        }
        Self(index)
    }

    /// One edit may be the remedy of several findings, as where staging and production both lack
    /// room. Each of those names its own fields.
    pub fn named_by(&self, made: &[&Fix]) -> NamedFields<'r> {
        let splices: FxHashSet<_> = made.iter().flat_map(|fix| fix.keys()).collect();
        let fixes = splices
            .iter()
            .filter_map(|splice| self.0.get(splice))
            .flatten()
            .filter(|(keys, _)| keys.iter().all(|key| splices.contains(key)));

        NamedFields(fixes.flat_map(|(_, named)| named.iter()).collect())
    }
}

/// The text and the fields that some edits take up. Edits that keep apart in both can be made
/// together: two that rename different slips to one key do not.
#[derive(Default)]
pub(super) struct Taken<'r> {
    splices: FxHashMap<&'r Path, Vec<&'r Splice>>,
    fields: NamedFields<'r>,
    above_fields: FxHashSet<ObjectField>,
}

impl<'r> Taken<'r> {
    /// Takes an edit in unless it meets an earlier one, and says whether it did.
    pub fn admit(&mut self, splices: &'r [FileSplice], fields: &NamedFields<'r>) -> bool {
        let meets_a_splice = splices.iter().any(|edit| {
            let earlier = self.splices.get(&*edit.real_path).into_iter().flatten();
            earlier.into_iter().any(|other| other.meets(&edit.splice))
        });
        if meets_a_splice
            || fields
                .iter()
                .any(|field| self.fields.cover(field) || self.above_fields.contains(field))
        {
            return false;
        }

        for edit in splices {
            let own = self.splices.entry(&edit.real_path).or_default();
            own.push(&edit.splice);
        }
        self.fields.extend(fields);
        self.above_fields
            .extend(fields.iter().flat_map(with_those_above));
        true
    }
}
