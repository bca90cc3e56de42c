//! The way out for all that came from the input. It takes the secrets out, and keeps the rest as
//! text wherever it is shown.

use std::borrow::Cow;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;
use textwrap::{Options, WordSeparator, WordSplitter, WrapAlgorithm};

use crate::targets::Location;
use crate::{paths, secrets};

/// GitHub's runner obeys `##[`, and Azure's agent `##vso[`, anywhere in a line.
static LOG_COMMAND: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(?i)(##(?:vso)?)\[").ok());

/// Puts something else in place of the bracket of each command.
fn disarm(text: String, bracket: &str) -> String {
    if !text.contains("##") {
        return text;
    }
    match &*LOG_COMMAND {
        Some(command) => command
            .replace_all(&text, format!("${{1}}{bracket}"))
            .into_owned(),
        None => text,
    }
}

/// Whether a character moves the cursor, breaks the line, reorders the text around it, or is not
/// allowed in XML.
fn is_active(letter: char) -> bool {
    letter.is_control()
        || matches!(letter, '\u{2028}' | '\u{2029}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// Gives one line with no secret, which a terminal or a CI log shows as it is.
pub fn plain(text: &str) -> Cow<'_, str> {
    match secrets::hide(text) {
        Cow::Borrowed(text) => escaped(text),
        Cow::Owned(hidden) => escaped(&hidden).into_owned().into(),
    }
}

fn escaped(text: &str) -> Cow<'_, str> {
    if !text.contains(is_active) && !text.contains("##") {
        return text.into();
    }

    let mut escaped = String::with_capacity(text.len());
    for letter in text.chars() {
        if is_active(letter) {
            escaped.extend(letter.escape_default());
        } else {
            escaped.push(letter);
        }
    }
    disarm(escaped, "\\[").into()
}

/// As `plain`, for source lines that are masked already, in which every byte must keep its place.
pub fn plain_in_place(text: &str) -> String {
    let mut result = String::with_capacity(text.len());

    for letter in text.chars() {
        match letter {
            '\t' | '\n' => result.push(letter),
            '\r' => result.push(' '),
            _ if is_active(letter) => result += &"?".repeat(letter.len_utf8()),
            _ => result.push(letter),
        }
    }

    disarm(result, "?")
}

/// Writes JSON with no secret, and with escapes for whatever a log or a terminal would act on.
pub(super) fn json(value: &impl Serialize) -> String {
    // Only a map with keys that are not strings can fail, and no report has one.
    let text = serde_json::to_string_pretty(value).unwrap_or_default();
    let text = lines(text.lines().map(json_line_without_secrets));
    if text.is_ascii() && !text.contains("##") {
        return text;
    }

    // serde has escaped the ASCII control characters in strings, and those that are left are the
    // layout.
    let mut escaped = String::with_capacity(text.len());
    for letter in text.chars() {
        if letter > '~' && is_active(letter) {
            escaped += &format!("\\u{:04x}", u32::from(letter));
        } else {
            escaped.push(letter);
        }
    }
    disarm(escaped, "\\u005b")
}

/// A line of indented JSON has at most one value, after its key. Only a string can change, so the
/// JSON stays valid whatever a secret is spelt like.
fn json_line_without_secrets(line: &str) -> String {
    let body = line.trim_end_matches(',');
    if !body.ends_with('"') {
        return line.into();
    }

    // A quote inside a string has a backslash before it, and the opening one has a space.
    let start = body[..body.len() - 1]
        .rfind(" \"")
        .map_or(0, |space| space + 1);
    let Ok(value) = serde_json::from_str::<String>(&body[start..]) else {
        return line.into();
    };

    match secrets::hide(&value) {
        Cow::Borrowed(_) => line.into(),
        Cow::Owned(hidden) => {
            let hidden = serde_json::Value::from(hidden);
            format!("{}{hidden}{}", &line[..start], &line[body.len()..])
        }
    }
}

pub(super) fn markdown(text: &str) -> String {
    let mut result = String::with_capacity(text.len());

    for letter in plain(text).chars() {
        match letter {
            '<' => result += "&lt;",
            '>' => result += "&gt;",
            '&' => result += "&amp;",
            '\\' | '`' | '*' | '_' | '[' | ']' | '#' | '|' | '~' | '$' | '!' => {
                result.extend(['\\', letter])
            }
            // No escape stops a mention or a link, but an invisible character does.
            '@' => result += "@&#8203;",
            _ => result.push(letter),
        }
    }

    result
        .replace("://", ":&#8203;//")
        .replace("www.", "www&#8203;.")
}

/// Gives a path that can start a line, where GitHub's runner takes `::` for a command.
pub fn path(path: &Path) -> String {
    let text = plain(&paths::text(path)).into_owned();
    if text.trim_start().starts_with("::") {
        format!("./{text}")
    } else {
        text
    }
}

/// Writes `file:line:column`, as far as they are known.
pub(super) fn place(file: &str, line: Option<usize>, column: Option<usize>) -> String {
    let numbers: String = line
        .into_iter()
        .chain(column)
        .map(|number| format!(":{number}"))
        .collect();
    format!("{file}{numbers}")
}

pub(super) fn location(location: &Location) -> String {
    place(&path(&location.file), location.line(), location.column())
}

/// Ends each line, and joins them.
pub(super) fn lines(lines: impl IntoIterator<Item = String>) -> String {
    lines.into_iter().map(|line| line + "\n").collect()
}

/// Makes a line of the summary an item of a list. An indented line belongs to the one above it.
pub(super) fn markdown_item(line: &str) -> String {
    let text = line.trim_start();
    format!("{}- {}\n", &line[..line.len() - text.len()], markdown(text))
}

/// Lines break at spaces only, so that a flag, a name or a path can still be copied.
fn wrapping(width: usize) -> Options<'static> {
    Options::new(width)
        .word_splitter(WordSplitter::NoHyphenation)
        .word_separator(WordSeparator::AsciiSpace)
        .wrap_algorithm(WrapAlgorithm::FirstFit)
}

/// Breaks a text into lines of at most `width` columns.
pub(super) fn broken(text: &str, width: usize) -> Vec<String> {
    textwrap::wrap(text, wrapping(width))
        .into_iter()
        .map(Cow::into_owned)
        .collect()
}

/// Gives whole lines, of which the first starts with `opening` and the others with `indent`.
pub(super) fn paragraph(opening: &str, text: &str, indent: &str, width: usize) -> String {
    let options = wrapping(width)
        .initial_indent(opening)
        .subsequent_indent(indent);
    lines(
        textwrap::wrap(text, options)
            .iter()
            .map(|line| harmless_line(line).into_owned()),
    )
}

/// As `lines`, for a terminal. A line that is too long goes on below, indented further.
pub fn fitted(lines: impl IntoIterator<Item = String>, width: usize) -> String {
    let fit = |line: String| {
        let text = line.trim_start();
        let indent = &line[..line.len() - text.len()];
        paragraph(indent, text, &format!("{indent}  "), width)
    };
    lines.into_iter().map(fit).collect()
}

/// GitHub's runner takes `::` after a line's indentation for a command.
pub(super) fn harmless_line(line: &str) -> Cow<'_, str> {
    if line.trim_start().starts_with("::") {
        line.replacen("::", "\\::", 1).into()
    } else {
        line.into()
    }
}
