//! Rows of text under titles, for a terminal or for Markdown.

use super::columns::Columns;
use super::text::{self, markdown, plain};

pub(super) struct Table {
    titles: Vec<String>,
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(titles: &[&str]) -> Self {
        Self {
            titles: titles.iter().map(ToString::to_string).collect(),
            rows: Vec::new(),
        }
    }

    /// A row may have fewer cells than there are titles.
    pub fn push(&mut self, cells: Vec<String>) {
        self.rows.push(cells);
    }

    /// A cell that is too long for `width` goes on in the next line. A table with no rows is empty.
    pub fn for_terminal(&self, width: usize) -> String {
        if self.rows.is_empty() {
            return String::new();
        }
        let rows: Vec<Vec<String>> = [&self.titles]
            .into_iter()
            .chain(&self.rows)
            .map(|row| row.iter().map(|cell| plain(cell).into_owned()).collect())
            .collect();

        let mut columns = Columns::new(0..0);
        rows.iter().for_each(|row| columns.make_room_for(row));
        columns.narrow_to(width);

        let mut out = String::new();
        for row in &rows {
            let cells = row.iter().zip(&columns.widths);
            let cells: Vec<_> = cells
                .map(|(cell, &width)| text::broken(cell, width))
                .collect();

            for number in 0..cells.iter().map(Vec::len).max().unwrap_or(0) {
                let parts = cells
                    .iter()
                    .map(|cell| cell.get(number).cloned().unwrap_or_default());
                out += &text::harmless_line(&columns.line(&parts.collect::<Vec<_>>()));
                out += "\n";
            }
        }
        out
    }

    pub fn for_markdown(&self) -> String {
        if self.rows.is_empty() {
            return String::new();
        }

        let line = |cells: &Vec<String>| {
            let cells: Vec<_> = cells.iter().map(|cell| markdown(cell)).collect();
            format!("| {} |\n", cells.join(" | "))
        };
        let rows: String = self.rows.iter().map(line).collect();
        format!(
            "{}{}|\n{rows}",
            line(&self.titles),
            "| --- ".repeat(self.titles.len())
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_widest_column_wraps_to_fit() {
        let mut table = Table::new(&["node", "moved"]);
        table.push(vec!["a".into(), "web and api and worker".into()]);

        assert_eq!(
            table.for_terminal(20),
            "  node  moved\n  a     web and api\n        and worker\n"
        );
    }
}
