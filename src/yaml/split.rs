//! Cuts a source into documents before any is parsed, as kubectl does.

use std::ops::Range;

use serde::de::IgnoredAny;

use super::error::SyntaxError;

const SEPARATOR: &str = "---";

pub(super) fn documents(text: &str) -> Vec<Result<Range<usize>, SyntaxError>> {
    match json_values(text) {
        Some(ranges) => ranges.into_iter().map(Ok).collect(),
        None => between_separators(text),
    }
}

/// JSON values may follow each other with nothing between them. Gives `None` if the text is not all
/// JSON.
fn json_values(text: &str) -> Option<Vec<Range<usize>>> {
    if !text.trim_start().starts_with('{') {
        return None;
    }

    let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    let mut ranges = Vec::new();
    let mut end = 0;
    while let Some(value) = values.next() {
        value.ok()?;
        let start = text.len() - text[end..].trim_start().len();
        end = values.byte_offset();
        ranges.push(start..end);
    }
    Some(ranges)
}

fn between_separators(text: &str) -> Vec<Result<Range<usize>, SyntaxError>> {
    let bytes = text.as_bytes();
    let mut ranges = Vec::new();
    let mut start = 0;

    for at in memchr::memmem::find_iter(bytes, SEPARATOR) {
        let starts_a_line = at == 0 || b"\r\n".contains(&bytes[at - 1]);
        if !starts_a_line {
            continue;
        }
        ranges.push(Ok(start..at));
        start = at + SEPARATOR.len();

        let line_end =
            memchr::memchr2(b'\n', b'\r', &bytes[at..]).map_or(bytes.len(), |length| at + length);
        let rest = text[start..line_end].trim_start();
        if !rest.is_empty() && !rest.starts_with('#') {
            ranges.push(Err(SyntaxError::new(
                at,
                "only a comment may follow `---` on its line",
            )));
            start = line_end;
        }
    }
    ranges.push(Ok(start..text.len()));

    for range in &mut ranges {
        if let Ok(part) = range
            && is_directive(&text[part.clone()])
        {
            let message = "kubectl reads no `%YAML` or `%TAG` directive; remove it";
            *range = Err(SyntaxError::new(part.start, message));
        }
    }
    ranges
}

/// kubectl cuts a directive off from the document that it belongs to, and then refuses it.
fn is_directive(part: &str) -> bool {
    part.lines()
        .find(|line| !line.starts_with('#'))
        .is_some_and(|line| line.starts_with("%YAML") || line.starts_with("%TAG"))
}
