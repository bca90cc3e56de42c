//! Makes edits as splices of a document's text, so that everything else stays as it was written.

use std::ops::Range;

use super::edit::{Edit, EditKind, EditValue};
use super::scalar::Scalar;
use super::tree::{Lookup, YamlNode};

type Entry = (String, EditValue);

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Splice {
    pub range: Range<usize>,
    pub text: String,
}

impl Splice {
    fn insertion(at: usize, text: String) -> Self {
        Self {
            range: at..at,
            text,
        }
    }

    /// Whether the two overlap or touch, so that making both could give nonsense.
    pub fn meets(&self, other: &Self) -> bool {
        self.range.start <= other.range.end && other.range.start <= self.range.end
    }
}

/// The text with the splices made, or `None` if two of them overlap.
pub fn splice(text: &str, splices: &[Splice]) -> Option<String> {
    let mut ordered: Vec<_> = splices.iter().collect();
    ordered.sort_by_key(|splice| (splice.range.start, splice.range.end));
    ordered.dedup();

    let mut result = String::with_capacity(text.len());
    let mut copied = 0;
    for splice in ordered {
        result.push_str(text.get(copied..splice.range.start)?);
        result.push_str(&splice.text);
        copied = splice.range.end;
    }
    result.push_str(text.get(copied..)?);
    Some(result)
}

impl Edit<'_> {
    /// The splice that makes this edit. There is none if it would cost a comment or repeat a key,
    /// or if the text has a form that is not handled.
    pub fn splice(&self) -> Option<Splice> {
        if self.repeats_a_key() {
            return None;
        }

        if self.at.document().is_foreign {
            return foreign_replacement(self);
        }

        let syntax = if is_flow_mapping(self.at.document().root()) {
            Syntax::Json
        } else {
            Syntax::Yaml
        };

        match &self.kind {
            EditKind::Replace(value) => replacement(self.at, value, syntax),
            EditKind::Insert(entries) if is_flow_mapping(self.at) => {
                Some(flow_insertion(self.at, entries, syntax))
            }
            EditKind::Insert(entries) => block_insertion(self.at, entries, syntax),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Syntax {
    Yaml,
    Json,
}

impl Syntax {
    /// Writes a string with no quotes, where that is possible.
    fn word(self, text: &str) -> String {
        let is_word = text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_./%".contains(&byte));
        if self == Self::Yaml && is_word {
            text.to_owned()
        } else {
            quoted(text)
        }
    }

    fn entry(self, (key, value): &Entry) -> String {
        format!("{}: {}", self.word(key), self.inline(value))
    }

    fn inline(self, value: &EditValue) -> String {
        match value {
            EditValue::Null => "null".into(),
            EditValue::Json(value) => value.to_string(),
            EditValue::Number(number) => number.to_string(),
            EditValue::Text(text) if Scalar::resolve(text) != Scalar::Text => quoted(text),
            EditValue::Text(text) | EditValue::Quantity(text) => self.word(text),
            EditValue::List(items) => {
                let items: Vec<_> = items.iter().map(|item| self.word(item)).collect();
                format!("[{}]", items.join(", "))
            }
            EditValue::Mapping(entries) => {
                let entries: Vec<_> = entries.iter().map(|entry| self.entry(entry)).collect();
                format!("{{{}}}", entries.join(", "))
            }
        }
    }
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

fn is_flow_mapping(yaml: YamlNode) -> bool {
    yaml.written().starts_with('{')
}

/// A number or a plain word is spelt alike in JSON and in Terraform's language.
fn foreign_replacement(edit: &Edit) -> Option<Splice> {
    let EditKind::Replace(value) = &edit.kind else {
        return None;
    };
    let is_plain = match value {
        EditValue::Number(_) => true,
        EditValue::Text(text) | EditValue::Quantity(text) => !text.contains(['{', '"', '\\']),
        _ => false,
    };
    if !is_plain || edit.at.is_key() {
        return None;
    }

    // Text with no quotes around it is a scalar of some YAML in a template.
    let is_bare_text =
        !edit.at.written().starts_with('"') && edit.at.written().parse::<f64>().is_err();
    replacement(
        edit.at,
        value,
        if is_bare_text {
            Syntax::Yaml
        } else {
            Syntax::Json
        },
    )
}

fn replacement(at: YamlNode, value: &EditValue, syntax: Syntax) -> Option<Splice> {
    // The anchor may have other users, so only this use of it is changed.
    if let Some(range) = at.alias_token() {
        return Some(Splice {
            range,
            text: syntax.inline(value),
        });
    }

    let written = at.written();

    // A quoted string keeps its kind of quotes.
    if let Some(quote @ ('"' | '\'')) = written.chars().next()
        && let EditValue::Text(word) | EditValue::Quantity(word) = value
        && !word.contains(['"', '\'', '\\'])
    {
        return Some(Splice {
            range: at.span(),
            text: format!("{quote}{word}{quote}"),
        });
    }

    let is_one_line_scalar = at.is_scalar() && !written.is_empty() && !written.contains('\n');
    let is_flow_without_comments = written.starts_with(['{', '[']) && !written.contains('#');
    if is_one_line_scalar || is_flow_without_comments {
        return Some(Splice {
            range: at.span(),
            text: syntax.inline(value),
        });
    }

    // The value is omitted or is a block, so all that follows the key's colon is replaced.
    let text = &at.source().text;
    let key_end = at.key()?.span().end;
    let after_colon = key_end + text[key_end..].find(':')? + 1;
    let range = after_colon..at.span().end.max(after_colon);
    if text[range.clone()].contains(['#', '&']) {
        return None;
    }
    Some(Splice {
        range,
        text: format!(" {}", syntax.inline(value)),
    })
}

/// New entries go first, where no trailing comma or comment is in the way.
fn flow_insertion(mapping: YamlNode, entries: &[Entry], syntax: Syntax) -> Splice {
    let text = &mapping.source().text;
    let entries: Vec<_> = entries.iter().map(|entry| syntax.entry(entry)).collect();

    let Some(first_key) = own_keys(mapping).next() else {
        let has_merged_keys = mapping.entries().next().is_some();
        let comma = if has_merged_keys { ", " } else { "" };
        return Splice::insertion(mapping.span().start + 1, entries.join(", ") + comma);
    };

    let at = first_key.span().start;
    let gap = match indentation(text, at) {
        Some(indent) => format!("{}{indent}", line_ending(text)),
        None => " ".to_owned(),
    };
    Splice::insertion(
        at,
        entries
            .iter()
            .map(|entry| format!("{entry},{gap}"))
            .collect(),
    )
}

/// New entries go below the first one-line entry, so that no comment is parted from its key. With
/// no such entry they go at the top.
fn block_insertion(mapping: YamlNode, entries: &[Entry], syntax: Syntax) -> Option<Splice> {
    let text = &mapping.source().text;
    let newline = line_ending(text);
    let first_key = own_keys(mapping).next()?;
    let indent = indent_of(first_key);
    let lines = block_lines(entries, indent, indent_step(mapping, indent), syntax);

    let Some((_, value)) = mapping
        .entries()
        .find(|&(key, value)| is_one_line_entry(mapping, key, value))
    else {
        let block = lines.join(newline);
        let inserted = format!("{}{newline}{:indent$}", block.trim_start(), "");
        return Some(Splice::insertion(first_key.span().start, inserted));
    };

    let rest = &text[value.span().end..];
    let line_end = value.span().end + rest.find(['\r', '\n']).unwrap_or(rest.len());
    let inserted = lines
        .iter()
        .map(|line| format!("{newline}{line}"))
        .collect();
    Some(Splice::insertion(line_end, inserted))
}

fn is_one_line_entry(mapping: YamlNode, key: YamlNode, value: YamlNode) -> bool {
    let is_omitted = value.span().start <= key.span().end;
    if is_omitted || !mapping.span().contains(&key.span().start) {
        return false;
    }

    let entry = mapping
        .source()
        .text
        .get(key.span().start..value.span().end);
    entry.is_some_and(|entry| !entry.contains(['\n', '\r', '|', '>']))
}

/// How far the file indents each level, going by a block below the mapping or else by the one above
/// it.
fn indent_step(mapping: YamlNode, indent: usize) -> usize {
    const USUAL_STEP: usize = 2;

    let key_below = mapping
        .entries()
        .filter(|(_, value)| !is_flow_mapping(*value))
        .find_map(|(_, value)| own_keys(value).next());
    let step = match key_below {
        Some(key) => indent_of(key).saturating_sub(indent),
        None => mapping
            .key()
            .map_or(USUAL_STEP, |key| indent.saturating_sub(indent_of(key))),
    };

    if (1..=8).contains(&step) {
        step
    } else {
        USUAL_STEP
    }
}

fn block_lines(entries: &[Entry], indent: usize, step: usize, syntax: Syntax) -> Vec<String> {
    let mut lines = Vec::new();
    for entry in entries {
        if let (key, EditValue::Mapping(inner)) = entry {
            lines.push(format!("{:indent$}{key}:", ""));
            lines.extend(block_lines(inner, indent + step, step, syntax));
        } else {
            lines.push(format!("{:indent$}{}", "", syntax.entry(entry)));
        }
    }
    lines
}

/// The keys that are written in the mapping itself, and not merged into it.
fn own_keys<'a>(mapping: YamlNode<'a>) -> impl Iterator<Item = YamlNode<'a>> {
    mapping
        .entries()
        .map(|(key, _)| key)
        .filter(move |key| mapping.span().contains(&key.span().start))
}

fn indent_of(key: YamlNode) -> usize {
    key.source().column(key.span().start) - 1
}

/// The white space that starts the line of `offset`, if nothing else stands before it there.
fn indentation(text: &str, offset: usize) -> Option<&str> {
    let line_start = text[..offset].rfind(['\n', '\r'])? + 1;
    let before = &text[line_start..offset];
    if before.trim().is_empty() {
        Some(before)
    } else {
        None
    }
}

fn line_ending(text: &str) -> &'static str {
    match text.find(['\r', '\n']).map(|at| &text[at..]) {
        Some(rest) if rest.starts_with("\r\n") => "\r\n",
        Some(rest) if rest.starts_with('\r') => "\r",
        _ => "\n",
    }
}
