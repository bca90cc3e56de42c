//! Lines up the cells of a table for a terminal.

use std::ops::Range;

use textwrap::core::display_width;

const GUTTER: &str = "  ";

/// No column is narrowed below this.
const NARROWEST: usize = 8;

/// Each column is as wide as its widest cell, and one with no text is left out.
pub(super) struct Columns {
    pub widths: Vec<usize>,
    right_aligned: Range<usize>,
}

impl Columns {
    pub fn new(right_aligned: Range<usize>) -> Self {
        Self {
            widths: Vec::new(),
            right_aligned,
        }
    }

    pub fn make_room_for(&mut self, cells: &[String]) {
        self.widths.resize(self.widths.len().max(cells.len()), 0);
        for (width, cell) in self.widths.iter_mut().zip(cells) {
            *width = display_width(cell).max(*width);
        }
    }

    /// The widest column gives way first.
    pub fn narrow_to(&mut self, width: usize) {
        let room = width.saturating_sub(GUTTER.len() * self.widths.len());
        while self.widths.iter().sum::<usize>() > room {
            match self.widths.iter_mut().max() {
                Some(widest) if *widest > NARROWEST => *widest -= 1,
                _ => break,
            }
        }
    }

    pub fn line(&self, cells: &[String]) -> String {
        let mut line = String::new();

        for (column, (cell, &width)) in cells.iter().zip(&self.widths).enumerate() {
            let padding = " ".repeat(width.saturating_sub(display_width(cell)));
            if self.right_aligned.contains(&column) {
                line += &format!("{GUTTER}{padding}{cell}");
            } else if width > 0 {
                line += &format!("{GUTTER}{cell}{padding}");
            }
        }
        line.trim_end().into()
    }
}
