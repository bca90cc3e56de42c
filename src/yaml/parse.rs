//! Parses the documents of a source, and puts the parser's errors into words that help.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use granit_parser::{ErrorKind, ScanError};
use rayon::prelude::*;
use regex::Regex;

use super::builder::{BuildError, Builder, Scratch, too_deep};
use super::error::SyntaxError;
use super::source::Source;
use super::tree::{Document, YamlNode};
use super::{dialect, quick, split};

/// Less text than this is not worth another thread.
const BYTES_PER_THREAD: usize = 16 << 10;

/// Each one costs another pass over its document.
const MOST_STAND_INS: usize = 1000;

/// Every document of a source that holds a value, in order. A broken one does not hide the others.
pub fn parse(source: &Arc<Source>) -> Vec<Result<Document, SyntaxError>> {
    in_parallel(source, |range, scratch| parse_with(source, range, scratch))
}

/// The documents that parse, among those that have a part in some bytes.
pub fn parse_touching(source: &Arc<Source>, bytes: &[Range<usize>]) -> Vec<Document> {
    let parsed = in_parallel(source, |range, scratch| {
        if bytes
            .iter()
            .any(|part| part.start <= range.end && range.start <= part.end)
        {
            parse_with(source, range, scratch)
        } else {
            Ok(None)
        }
    });
    parsed.into_iter().flatten().collect()
}

fn in_parallel(
    source: &Source,
    parse_one: impl Fn(Range<usize>, &mut Scratch) -> Result<Option<Document>, SyntaxError> + Sync,
) -> Vec<Result<Document, SyntaxError>> {
    let ranges = split::documents(&source.text);
    let per_thread = ranges.len() * BYTES_PER_THREAD / source.text.len().max(1);

    ranges
        .into_par_iter()
        .with_min_len(per_thread.max(1))
        .map_init(Scratch::default, |scratch, range| {
            parse_one(range?, scratch)
        })
        .filter_map(Result::transpose)
        .collect()
}

/// The documents that parse, for a caller that leaves it to another to report the broken ones.
pub fn parse_valid(source: &Arc<Source>) -> Vec<Document> {
    parse(source).into_iter().flatten().collect()
}

/// As `parse_valid`, on this thread alone.
pub fn parse_in_turn(source: &Arc<Source>) -> Vec<Document> {
    let mut scratch = Scratch::default();
    let ranges = split::documents(&source.text).into_iter().flatten();
    ranges
        .filter_map(|range| parse_with(source, range, &mut scratch).ok()?)
        .collect()
}

/// The first document, unless it is broken.
pub fn parse_first(source: &Arc<Source>) -> Option<Document> {
    parse(source).into_iter().next()?.ok()
}

/// One document from part of a source, such as a patch written inside a block scalar.
pub fn parse_range(
    source: &Arc<Source>,
    range: Range<usize>,
) -> Result<Option<Document>, SyntaxError> {
    parse_with(source, range, &mut Scratch::default())
}

fn parse_with(
    source: &Arc<Source>,
    range: Range<usize>,
    scratch: &mut Scratch,
) -> Result<Option<Document>, SyntaxError> {
    let content = source.text[range.clone()]
        .trim_start_matches(['\r', '\n'])
        .trim_start_matches('\u{feff}');
    let start = range.end - content.len();

    if let Some(at) = control_character(content) {
        return Err(SyntaxError::new(
            start + at,
            "control characters are not allowed in YAML",
        ));
    }

    let mut builder = Builder::new(source, start, content, scratch);
    if quick::read(content, &mut builder).is_some() {
        return Ok(builder.finish(range));
    }
    parse_in_full(source, range, start, scratch)
}

/// Holds the quick reader to the parser. Gives how many bytes of the documents it read itself.
#[cfg(any(test, fuzzing))]
pub fn compare_readers(source: &Arc<Source>) -> usize {
    let stored = |document: Option<Document>| {
        document.map(|one| (one.root, one.slots, one.rewritten, one.repeated_key))
    };
    let mut scratch = Scratch::default();
    let mut bytes = 0;

    for range in split::documents(&source.text).into_iter().flatten() {
        let text = &source.text[range.clone()];
        let mut builder = Builder::new(source, range.start, text, &mut scratch);
        if control_character(text).is_some() || quick::read(text, &mut builder).is_none() {
            continue;
        }

        let quickly = stored(builder.finish(range.clone()));
        let in_full = parse_in_full(source, range.clone(), range.start, &mut scratch);
        assert_eq!(
            in_full.ok().map(stored),
            Some(quickly),
            "{}: {text:?}",
            source.path.display()
        );
        bytes += range.len();
    }
    bytes
}

/// The document's content is the part of `range` from `start` on.
fn parse_in_full(
    source: &Arc<Source>,
    range: Range<usize>,
    start: usize,
    scratch: &mut Scratch,
) -> Result<Option<Document>, SyntaxError> {
    let mut text = Cow::Borrowed(&source.text[start..range.end]);
    let mut stand_ins = 0;
    let mut tabs = Vec::new();
    let document = loop {
        let mut builder = Builder::new(source, start, &text, scratch);
        let error = match builder.run() {
            Ok(()) => break builder.finish(range),
            Err(BuildError::Refused(error)) => return Err(error),
            Err(BuildError::Scan(error)) => error,
        };

        let at = error.marker().byte_offset().unwrap_or(0).min(text.len());
        let refusal = SyntaxError::new(start + at, explain(&error, &text, at));
        let stand_in = match stand_in(&error, &text, at) {
            Some(stand_in) if stand_ins < MOST_STAND_INS => stand_in,
            // The spaces that stand for a tab may be the cause.
            _ => return Err(tabs.into_iter().next().unwrap_or(refusal)),
        };

        let letters = stand_in.letter.repeat(stand_in.bytes.len());
        text.to_mut().replace_range(stand_in.bytes, &letters);
        stand_ins += 1;
        if matches!(error.kind(), ErrorKind::TabInBlockIndentation) {
            tabs.push(refusal);
        }
    };

    // Only the finished tree shows whether a tab was inside brackets, where kubectl allows it.
    for tab in tabs {
        if !document
            .as_ref()
            .is_some_and(|document| is_in_brackets(tab.offset, document))
        {
            return Err(tab);
        }
    }
    Ok(document)
}

fn is_in_brackets(offset: usize, document: &Document) -> bool {
    let has_brackets_around_it = |value: YamlNode| {
        let (span, written) = (value.span(), value.written());
        span.start < offset
            && offset < span.end
            && !value.is_scalar()
            && written.starts_with(['[', '{'])
            && written.ends_with([']', '}'])
    };
    document.root().find(&has_brackets_around_it).is_some()
}

/// Some bytes, each of which the parser is shown as another letter. Values and comments still come
/// from the source.
struct StandIn {
    bytes: Range<usize>,
    letter: &'static str,
}

/// kubectl reads `[cat, -]`, `"it\'s"`, `"x"#comment`, a tab that indents a line of a `{...}`, and a
/// `|` that stands right below its key. The parser does not, and this gives what gets it past them.
fn stand_in(error: &ScanError, text: &str, at: usize) -> Option<StandIn> {
    let rest = text.get(at..)?;

    let (bytes, letter) = match error.kind() {
        ErrorKind::PlainScalarStartsWithDashFlowIndicator if rest.starts_with('-') => {
            (at..at + 1, "x")
        }
        ErrorKind::UnknownQuotedScalarEscape => {
            let backslash = at + dialect::find_escape(rest, '\'')?;
            (backslash..backslash + 1, "'")
        }
        ErrorKind::CommentNotSeparated if rest.starts_with('#') => {
            let length = rest.find(['\n', '\r']).unwrap_or(rest.len());
            (at..at + length, " ")
        }
        ErrorKind::TabInBlockIndentation => {
            (text[..at].trim_end_matches([' ', '\t']).len()..at, " ")
        }
        _ => (before_lone_header(text, at)?, " "),
    };
    Some(StandIn { bytes, letter })
}

/// What lies between a key's colon and a block scalar's header, where that is on a later line and
/// no further indented than the key. The parser stops at the header, or after the scalar's text.
fn before_lone_header(text: &str, at: usize) -> Option<Range<usize>> {
    static LONE_HEADER: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r"(?m)^([ -]*)[^\s#].*:((?:[ \t]+#.*)?\s*\n( *))[|>][-+0-9]*[ \t\r]*(?: #.*)?$")
            .ok()
    });

    let line_end = text[at..]
        .find('\n')
        .map_or(text.len(), |length| at + length);
    let mut found = LONE_HEADER.as_ref()?.captures_iter(&text[..line_end]);
    let parts = found.find(|parts| parts[1].len() == parts[3].len())?;
    Some(parts.get(2)?.range())
}

fn control_character(text: &str) -> Option<usize> {
    let is_control =
        |byte: u8| (byte < 0x20 && !matches!(byte, b'\t' | b'\n' | b'\r')) || byte == 0x7f;

    // A pass with no early exit vectorises, and nearly every document is clean.
    let has_any = text.bytes().fold(false, |any, byte| any | is_control(byte));
    if !has_any {
        return None;
    }
    text.bytes().position(is_control)
}

fn explain(error: &ScanError, text: &str, at: usize) -> String {
    if matches!(error.kind(), ErrorKind::RecursionLimitExceeded) {
        return too_deep();
    }
    match unseen_cause(text, at) {
        Some(cause) => cause.into(),
        None => error.info(),
    }
}

/// What breaks a document at `at` while it looks right, so that the parser's own words would not
/// help.
fn unseen_cause(text: &str, at: usize) -> Option<&'static str> {
    let line_end = text
        .get(at..)?
        .find('\n')
        .map_or(text.len(), |length| at + length);

    // The parser stops up to two lines late, as after a comment and a JSON object's opening brace.
    for line in text[..line_end].lines().rev().take(3) {
        let line = line.trim_start_matches([' ', '\t']);
        if line.starts_with("//") {
            return Some("`//` starts no comment in JSON or YAML; remove that line");
        }
        if line.starts_with("```") {
            return Some("this is a Markdown fence; remove the ``` lines");
        }
        if line.starts_with('\u{a0}') || line.contains(":\u{a0}") {
            return Some(
                "a no-break space (U+00A0) stands here or just above; write an ordinary space",
            );
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn aliases_of_one_long_string_are_held_to_the_limit() {
        let parsed = |aliases: usize| {
            let text = format!(
                "a: &a {}\nb: [{}]",
                "x".repeat(1 << 20),
                "*a,".repeat(aliases)
            );
            parse(&Source::new(
                "a.yaml".as_ref(),
                text,
                crate::yaml::Origin::File,
            ))
            .remove(0)
        };

        assert!(parsed(16).is_ok());
        assert!(parsed(17).err().unwrap().message.contains("16 MiB"));
    }
}
