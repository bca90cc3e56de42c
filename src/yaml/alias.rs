//! What anchors and aliases mean for an edit of the text.

use std::ops::Range;

use super::tree::YamlNode;

impl YamlNode<'_> {
    /// The `*name` that stands for this value, if that is how its entry is written.
    pub(super) fn alias_token(self) -> Option<Range<usize>> {
        let aliases = &self.document().aliases;
        if aliases.is_empty() {
            return None;
        }

        let key_end = self.previous()?.span().end;
        let next = aliases.partition_point(|alias| alias.range().start < key_end);
        let token = aliases.get(next)?.range();

        let between = self.source().text.get(key_end..token.start)?;
        if between.trim() == ":" {
            Some(token)
        } else {
            None
        }
    }
}
