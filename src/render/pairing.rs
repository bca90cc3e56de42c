//! Pairs the documents of two renderings of one source, whose order may differ.

use rustc_hash::FxHashMap;

use crate::yaml::{Document, Lookup};

/// For each of `documents`, the position of the same object among `others`.
///
/// An object whose name differs, as a random one does, is paired with the next that is left of its
/// kind and template.
pub(super) fn twins(documents: &[Document], others: &[Document]) -> Vec<Option<usize>> {
    let mut twins = vec![None; documents.len()];
    let mut is_taken = vec![false; others.len()];

    for goes_by_name in [true, false] {
        let mut left: FxHashMap<_, Vec<usize>> = FxHashMap::default();
        for (position, other) in others.iter().enumerate().rev() {
            if !is_taken[position] {
                left.entry(key(other, goes_by_name))
                    .or_default()
                    .push(position);
            }
        }

        for (twin, document) in twins.iter_mut().zip(documents) {
            if twin.is_none()
                && let Some(position) = left
                    .get_mut(&key(document, goes_by_name))
                    .and_then(Vec::pop)
            {
                *twin = Some(position);
                is_taken[position] = true;
            }
        }
    }
    twins
}

fn key(document: &Document, goes_by_name: bool) -> [&str; 4] {
    let root = document.root();
    let metadata = if goes_by_name {
        root.get("metadata")
    } else {
        None
    };

    [
        document.source_comment().unwrap_or_default(),
        root.str("kind"),
        metadata.str("namespace"),
        metadata.str("name"),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{documents, object};

    #[test]
    fn objects_pair_by_name_and_then_by_kind() {
        let rendering = |objects: [(&str, &str); 3]| {
            documents(
                &objects
                    .map(|(kind, name)| object("v1", kind, name, ""))
                    .concat(),
            )
        };
        let one = rendering([("Service", "a"), ("Service", "b"), ("Job", "x1")]);
        let other = rendering([("Job", "y2"), ("Service", "b"), ("Service", "a")]);

        assert_eq!(twins(&one, &other), [Some(2), Some(1), Some(0)]);
    }
}
