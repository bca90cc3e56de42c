//! Reads one scalar. Each function gives `None` for what it leaves to the parser.

use std::borrow::Cow;
use std::iter::repeat_n;
use std::ops::Range;

use memchr::memchr3;

use super::cursor::{Cursor, END};

/// The characters that mean something else at the start of a value.
const INDICATORS: &[u8] = b"?:,[]{}#&*!|>'\"%@`\t";

/// A scalar's value, and where it is written.
pub(super) type Token<'t> = (Cow<'t, str>, Range<usize>);

impl<'t> Cursor<'t> {
    pub fn may_start_plain(&self) -> bool {
        let first = self.peek();
        first.is_ascii_alphanumeric()
            || !(INDICATORS.contains(&first) || self.is_at(b'-') || matches!(first, b'\n' | END))
    }

    /// The part of a plain scalar on this line. It stops at a key's colon, a comment or the line's end.
    pub fn plain_line(&mut self, has_tabs: bool) -> Option<Range<usize>> {
        let bytes = self.text.as_bytes();
        let start = self.at;

        loop {
            let rest = &bytes[self.at..];
            self.at += memchr3(b':', b'#', b'\n', rest).unwrap_or(rest.len());
            match self.peek() {
                b':' if !self.is_at(b':') => self.at += 1,
                b'#' if bytes[self.at - 1] != b' ' => self.at += 1,
                _ => break,
            }
        }

        let written = &bytes[start..self.at];
        if has_tabs && written.contains(&b'\t') {
            return None;
        }
        Some(start..start + written.trim_ascii_end().len())
    }

    /// Takes in the lines that go on from the first one of a plain scalar, and moves to the next token.
    pub fn rest_of_plain(
        &mut self,
        mut span: Range<usize>,
        parent: usize,
        has_tabs: bool,
    ) -> Option<Token<'t>> {
        let mut value = Cow::Borrowed(&self.text[span.clone()]);

        while self.peek() == b'\n' {
            let empty_lines = self.skip_breaks();
            if self.indent() <= Some(parent) || self.peek() == b'#' {
                break;
            }
            if self.is_at(b':') {
                return None;
            }

            let line = self.plain_line(has_tabs)?;
            fold(value.to_mut(), empty_lines);
            value.to_mut().push_str(&self.text[line.clone()]);
            span.end = line.end;
            if self.peek() == b':' {
                return None;
            }
        }

        self.skip_to_token();
        Some((value, span))
    }

    /// A plain scalar inside brackets, of the few characters that mean nothing there.
    pub fn plain_in_flow(&mut self) -> Option<Range<usize>> {
        let is_harmless = |byte: u8| byte.is_ascii_alphanumeric() || b"-_./=+%".contains(&byte);
        let start = self.at;
        let first = if self.peek() == b'-' {
            self.byte_at(start + 1)
        } else {
            self.peek()
        };
        if !is_harmless(first) || self.peek() == b'%' || self.column() == 0 {
            return None;
        }

        while is_harmless(self.peek())
            || (self.peek() == b':' && is_harmless(self.byte_at(self.at + 1)))
        {
            self.at += 1;
        }
        Some(start..self.at)
    }

    /// Any further line must be indented more than `parent`, and there is none if that is `None`.
    pub fn quoted(&mut self, parent: Option<usize>) -> Option<Token<'t>> {
        let (quote, start) = (self.peek(), self.at);
        let escape = if quote == b'"' { b'\\' } else { quote };
        let mut value = String::new();
        self.at += 1;

        loop {
            let from = self.at;
            self.at += memchr3(quote, escape, b'\n', &self.text.as_bytes()[from..])?;
            let part = &self.text[from..self.at];

            match (self.peek(), self.byte_at(self.at + 1)) {
                (b'\n', _) => {
                    value += part.trim_end_matches([' ', '\t']);
                    fold(&mut value, self.next_quoted_line(parent?)?);
                }
                (b'\\', b'\n') => {
                    value += part;
                    self.at += 1;
                    let empty_lines = self.next_quoted_line(parent?)?;
                    value.extend(repeat_n('\n', empty_lines));
                }
                (b'\\', _) | (b'\'', b'\'') => {
                    value += part;
                    value.push(self.escaped()?);
                }
                _ => {
                    self.at += 1;
                    let value = if from == start + 1 {
                        part.into()
                    } else {
                        (value + part).into()
                    };
                    return Some((value, start..self.at));
                }
            }
        }
    }

    fn next_quoted_line(&mut self, parent: usize) -> Option<usize> {
        let empty_lines = self.skip_breaks();
        (self.indent() > Some(parent) && self.peek() != b'\t').then_some(empty_lines)
    }

    fn escaped(&mut self) -> Option<char> {
        let (escape, letter) = (self.peek(), self.byte_at(self.at + 1));
        self.at += 2;

        match letter {
            _ if escape == b'\'' => Some('\''),
            b'"' | b'\\' | b' ' => Some(letter.into()),
            b'n' => Some('\n'),
            b'r' => Some('\r'),
            b't' => Some('\t'),
            b'u' => {
                let digits = self
                    .text
                    .get(self.at..self.at + 4)
                    .filter(|digits| !digits.starts_with('+'))?;
                self.at += 4;
                char::from_u32(u32::from_str_radix(digits, 16).ok()?)
            }
            _ => None,
        }
    }

    /// A `|` or `>` scalar that takes its indentation from its first line. As with the parser, its span
    /// starts at its text and ends at the indentation of the line after it.
    pub fn block_scalar(&mut self, parent: usize) -> Option<Token<'t>> {
        let is_folded = self.peek() == b'>';
        let chomping = self.byte_at(self.at + 1);
        self.at += if matches!(chomping, b'-' | b'+') {
            2
        } else {
            1
        };
        if self.peek() != b'\n' {
            return None;
        }

        self.start_line();
        self.skip_spaces();
        let (indent, start) = (self.indent()?, self.at);
        if indent <= parent || matches!(self.peek(), b'\n' | b'\t') {
            return None;
        }

        let mut value = String::new();
        let mut breaks = 0;
        let mut follows_text = false;
        while self.indent() == Some(indent) {
            let is_text = !matches!(self.peek(), b' ' | b'\t');
            if is_folded && follows_text && is_text {
                fold(&mut value, breaks - 1);
            } else {
                value.extend(repeat_n('\n', breaks));
            }
            follows_text = is_text;

            let end = self.line_end();
            value += &self.text[self.at..end];
            self.at = end;
            breaks = self.skip_breaks_within(indent)?;
        }

        value.extend(match chomping {
            b'-' => repeat_n('\n', 0),
            b'+' => repeat_n('\n', breaks),
            _ => repeat_n('\n', 1),
        });
        Some((value.into(), start..self.at))
    }

    /// As `skip_breaks`, but spaces beyond `indent` are text, and it gives the number of breaks.
    fn skip_breaks_within(&mut self, indent: usize) -> Option<usize> {
        let mut breaks = 0;
        while self.peek() == b'\n' {
            self.start_line();
            while self.peek() == b' ' && self.column() < indent {
                self.at += 1;
            }
            breaks += 1;
        }
        (breaks > 0).then_some(breaks)
    }
}

/// One line break reads as a space, and each empty line as a line break.
fn fold(value: &mut String, empty_lines: usize) {
    if empty_lines == 0 {
        value.push(' ');
    }
    value.extend(repeat_n('\n', empty_lines));
}
