//! Reads the collections of a document. Each function gives `None` for what it leaves to the parser.

use std::ops::Range;

use granit_parser::StructureStyle;

use super::cursor::{Cursor, END};
use super::scalars::Token;
use crate::yaml::builder::{self, Builder, NO_ANCHOR};
use crate::yaml::tree::SlotKind;

/// The parser refuses a key of more than 1024 characters.
const LONGEST_KEY: usize = 1000;

/// The text must have no control characters. After `None`, the builder holds nothing of use.
pub fn read(text: &str, builder: &mut Builder) -> Option<()> {
    // The parser takes some of these for line breaks, and refuses the others.
    let is_special = |letter: char| {
        matches!(
            letter,
            '\u{80}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}'
        )
    };
    if memchr::memchr(b'\r', text.as_bytes()).is_some()
        || (!text.is_ascii() && text.contains(is_special))
    {
        return None;
    }

    let mut reader = Reader {
        cursor: Cursor {
            text,
            at: 0,
            line_start: 0,
        },
        has_tabs: memchr::memchr(b'\t', text.as_bytes()).is_some(),
        builder,
    };
    reader.cursor.skip_to_token();

    match reader.cursor.peek() {
        END => {}
        b'[' | b'{' => {
            reader.flow(Lines::Any)?;
            reader.finish_line()?;
        }
        _ => reader.node(None)?,
    }
    (reader.cursor.peek() == END).then_some(())
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Lines {
    One,
    /// It is for JSON, in which no indentation counts.
    Any,
}

/// A scalar that may yet turn out to be a key.
enum Start<'t> {
    /// Only its first line has been read.
    Plain(Range<usize>),
    Quoted(Token<'t>),
}

struct Reader<'t, 'b, 'a> {
    cursor: Cursor<'t>,
    has_tabs: bool,
    builder: &'b mut Builder<'a>,
}

impl<'t> Reader<'t, '_, '_> {
    /// Reads whatever starts here, and moves to the next token. `parent` is the column of the
    /// collection that holds it.
    fn node(&mut self, parent: Option<usize>) -> Option<()> {
        let (column, start) = (self.cursor.column(), self.cursor.at);
        if self.cursor.is_at(b'-') {
            return self.list(column, start);
        }
        if matches!(self.cursor.peek(), b'[' | b'{' | b'|' | b'>') {
            return self.value(parent?);
        }

        let first = self.scalar(parent)?;
        if !self.cursor.is_at(b':') {
            return self.finish_scalar(first, parent?);
        }
        self.open(SlotKind::Mapping, StructureStyle::Block, start)?;
        self.entries(first, column)
    }

    fn entries(&mut self, mut key: Start<'t>, column: usize) -> Option<()> {
        loop {
            self.key(key)?;
            if !self.cursor.is_at_line_end() {
                self.value(column)?;
            } else {
                self.cursor.skip_to_token();
                if self.cursor.indent() == Some(column) && self.cursor.is_at(b'-') {
                    self.list(column, self.cursor.after_dash())?;
                } else {
                    self.value_below(column)?;
                }
            }

            match self.cursor.indent() {
                Some(indent) if indent == column => key = self.scalar(None)?,
                Some(indent) if indent > column => return None,
                _ => return self.builder.close(self.cursor.at).ok(),
            }
        }
    }

    fn key(&mut self, key: Start<'t>) -> Option<()> {
        let (Start::Plain(span) | Start::Quoted((_, span))) = &key;
        let is_on_one_line = span.start >= self.cursor.line_start;
        if !self.cursor.is_at(b':') || !is_on_one_line || self.cursor.at - span.start > LONGEST_KEY
        {
            return None;
        }

        match key {
            Start::Plain(span) => self
                .builder
                .plain(builder::as_key(&self.cursor.text[span.clone()]), span),
            Start::Quoted((value, span)) => self.builder.text(&value, span),
        }
        self.cursor.at += 1;
        Some(())
    }

    fn list(&mut self, column: usize, start: usize) -> Option<()> {
        self.open(SlotKind::List, StructureStyle::Block, start)?;

        while self.cursor.indent() == Some(column) && self.cursor.is_at(b'-') {
            self.cursor.at += 1;
            if self.cursor.is_at_line_end() {
                self.cursor.skip_to_token();
                self.value_below(column)?;
            } else {
                self.node(Some(column))?;
            }
        }

        if self.cursor.indent() > Some(column) {
            return None;
        }
        self.builder.close(self.cursor.at).ok()
    }

    /// The value of a key or a dash that has nothing after it on its own line.
    fn value_below(&mut self, parent: usize) -> Option<()> {
        if self.cursor.indent() > Some(parent) {
            return self.node(Some(parent));
        }
        self.builder.omitted();
        Some(())
    }

    /// A value that is no block collection.
    fn value(&mut self, parent: usize) -> Option<()> {
        match self.cursor.peek() {
            b'[' | b'{' => {
                self.flow(Lines::One)?;
                self.finish_line()
            }
            b'|' | b'>' => {
                let (value, span) = self.cursor.block_scalar(parent)?;
                if self.cursor.indent() > Some(parent) {
                    return None;
                }
                self.builder.text(&value, span);
                self.cursor.skip_to_token();
                Some(())
            }
            _ => {
                let scalar = self.scalar(Some(parent))?;
                self.finish_scalar(scalar, parent)
            }
        }
    }

    fn scalar(&mut self, parent: Option<usize>) -> Option<Start<'t>> {
        let cursor = &mut self.cursor;
        if matches!(cursor.peek(), b'"' | b'\'') {
            return cursor.quoted(parent).map(Start::Quoted);
        }

        let may_end_the_document = cursor.column() == 0 && matches!(cursor.peek(), b'.' | b'-');
        if may_end_the_document || !cursor.may_start_plain() {
            return None;
        }
        cursor.plain_line(self.has_tabs).map(Start::Plain)
    }

    fn finish_scalar(&mut self, scalar: Start<'t>, parent: usize) -> Option<()> {
        match scalar {
            Start::Plain(_) if self.cursor.peek() == b':' => None,
            Start::Plain(first_line) => {
                let (value, span) = self
                    .cursor
                    .rest_of_plain(first_line, parent, self.has_tabs)?;
                self.builder.plain(&value, span);
                Some(())
            }
            Start::Quoted((value, span)) => {
                self.builder.text(&value, span);
                self.finish_line()
            }
        }
    }

    fn finish_line(&mut self) -> Option<()> {
        self.cursor
            .is_at_line_end()
            .then(|| self.cursor.skip_to_token())
    }

    fn flow(&mut self, lines: Lines) -> Option<()> {
        let (kind, closing) = match self.cursor.peek() {
            b'[' => (SlotKind::List, b']'),
            _ => (SlotKind::Mapping, b'}'),
        };
        self.open(kind, StructureStyle::Flow, self.cursor.at)?;
        self.cursor.at += 1;
        self.skip_in_flow(lines);

        while self.cursor.peek() != closing {
            if kind == SlotKind::Mapping {
                self.key_in_flow()?;
                self.skip_in_flow(lines);
            }
            self.value_in_flow(lines)?;

            self.skip_in_flow(lines);
            if self.cursor.peek() == b',' {
                self.cursor.at += 1;
                self.skip_in_flow(lines);
            } else if self.cursor.peek() != closing {
                return None;
            }
        }

        self.cursor.at += 1;
        self.builder.close(self.cursor.at).ok()
    }

    fn key_in_flow(&mut self) -> Option<()> {
        if !matches!(self.cursor.peek(), b'"' | b'\'') {
            let span = self.cursor.plain_in_flow()?;
            return self.key(Start::Plain(span));
        }

        // As in JSON, the colon after a quoted key needs no space.
        let (value, span) = self.cursor.quoted(None)?;
        if self.cursor.peek() != b':' || span.len() > LONGEST_KEY {
            return None;
        }
        self.builder.text(&value, span);
        self.cursor.at += 1;
        Some(())
    }

    fn value_in_flow(&mut self, lines: Lines) -> Option<()> {
        match self.cursor.peek() {
            b'[' | b'{' => self.flow(lines)?,
            b'"' | b'\'' => {
                let (value, span) = self.cursor.quoted(None)?;
                self.builder.text(&value, span);
            }
            _ => {
                let span = self.cursor.plain_in_flow()?;
                self.builder.plain(&self.cursor.text[span.clone()], span);
            }
        }
        Some(())
    }

    fn skip_in_flow(&mut self, lines: Lines) {
        self.cursor.skip_spaces();
        if lines == Lines::Any && self.cursor.peek() == b'\n' {
            self.cursor.skip_breaks();
        }
    }

    fn open(&mut self, kind: SlotKind, style: StructureStyle, start: usize) -> Option<()> {
        self.builder.open(kind, style, NO_ANCHOR, start).ok()
    }
}
