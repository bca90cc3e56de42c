//! Words for what was not played.

use std::collections::BTreeMap;

use super::gap_causes;
use super::text::{self, plain};
use crate::gap::Gap;

/// Without `--verbose`, this many of each kind are named.
const MOST_NAMED: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Listing {
    Brief,
    Full,
}

/// For each kind and cure there is a line with a count, and below that some of its gaps.
pub(super) fn lines(gaps: &[Gap], listing: Listing) -> Vec<String> {
    let mut lines = Vec::new();

    let mut groups: BTreeMap<_, Vec<&Gap>> = BTreeMap::new();
    for gap in gaps {
        groups
            .entry((gap.kind, gap_causes::cure(gap)))
            .or_default()
            .push(gap);
    }

    for ((kind, cure), alike) in groups {
        let counted = gap_causes::counted(kind, alike.len());
        lines.push(format!("Not played: {counted} ({cure})."));

        let named = if listing == Listing::Full {
            alike.len()
        } else {
            alike.len().min(MOST_NAMED)
        };
        for gap in &alike[..named] {
            lines.push(format!(
                "  {}: {}",
                text::place(&text::path(&gap.file), gap.line, None),
                plain(&gap_causes::detail(gap))
            ));
        }
        if named < alike.len() {
            lines.push(format!(
                "  and {} more, which --verbose lists",
                alike.len() - named
            ));
        }
    }

    lines
}

/// One gap, for a format that lists each by itself.
pub(super) fn sentence(gap: &Gap) -> String {
    format!(
        "Not played: {} ({}). To check it, {}.",
        gap_causes::counted(gap.kind, 1),
        gap_causes::detail(gap),
        gap_causes::cure(gap)
    )
}
