//! Words for what was not played.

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

/// For each kind there is a line with its count and its cure, and below that some of its gaps.
pub(super) fn lines(gaps: &[Gap], listing: Listing) -> Vec<String> {
    let mut lines = Vec::new();

    for alike in gaps.chunk_by(|one, next| one.kind == next.kind) {
        let kind = alike[0].kind;
        lines.push(format!(
            "Not played: {} ({}).",
            gap_causes::counted(kind, alike.len()),
            gap_causes::cure(kind)
        ));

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
        gap_causes::cure(gap.kind)
    )
}
