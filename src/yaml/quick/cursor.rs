//! A place in a document's text, which moves by tokens and by lines.

#[derive(Clone, Copy)]
pub(super) struct Cursor<'t> {
    pub text: &'t str,
    pub at: usize,
    pub line_start: usize,
}

/// The text has no control characters, so this byte can stand for its end.
pub(super) const END: u8 = 0;

impl Cursor<'_> {
    pub fn byte_at(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(END)
    }

    pub fn peek(&self) -> u8 {
        self.byte_at(self.at)
    }

    pub fn column(&self) -> usize {
        self.at - self.line_start
    }

    /// The column of the line's first token, or `None` at the end of the text.
    pub fn indent(&self) -> Option<usize> {
        (self.peek() != END).then_some(self.column())
    }

    /// Whether an indicator stands here with a space or the end of the line after it.
    pub fn is_at(&self, indicator: u8) -> bool {
        self.peek() == indicator && matches!(self.byte_at(self.at + 1), b' ' | b'\n' | END)
    }

    pub fn skip_spaces(&mut self) {
        while self.peek() == b' ' {
            self.at += 1;
        }
    }

    pub fn line_end(&self) -> usize {
        let rest = &self.text.as_bytes()[self.at..];
        self.at + memchr::memchr(b'\n', rest).unwrap_or(rest.len())
    }

    /// Steps over the line break that it is at.
    pub fn start_line(&mut self) {
        self.at += 1;
        self.line_start = self.at;
    }

    /// Skips spaces, and says whether at most a comment is left on the line.
    pub fn is_at_line_end(&mut self) -> bool {
        self.skip_spaces();

        match self.peek() {
            b'\n' | END => true,
            b'#' => self.at == 0 || matches!(self.byte_at(self.at - 1), b' ' | b'\n'),
            _ => false,
        }
    }

    /// The parser starts a list that is not indented at what follows its first dash.
    pub fn after_dash(mut self) -> usize {
        self.at += 1;
        if self.is_at_line_end() {
            self.line_end()
        } else {
            self.at
        }
    }

    /// Moves to the next token, past comments and empty lines.
    pub fn skip_to_token(&mut self) {
        while self.is_at_line_end() {
            if self.peek() == b'#' {
                self.at = self.line_end();
            }
            if self.peek() == END {
                return;
            }
            self.start_line();
        }
    }

    /// From a line break, moves to the next line that has text. Gives the number of empty lines.
    pub fn skip_breaks(&mut self) -> usize {
        let mut breaks = 0;
        while self.peek() == b'\n' {
            self.start_line();
            self.skip_spaces();
            breaks += 1;
        }
        breaks - 1
    }
}
