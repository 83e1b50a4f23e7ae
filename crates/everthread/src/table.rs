//! Tables for people.

use std::io::{self, Write};

pub(crate) struct Table(Vec<Vec<String>>);

impl Table {
    pub(crate) fn new(headings: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self(vec![headings.into_iter().map(Into::into).collect()])
    }

    /// A cell may hold users' text, which must not move the cursor or begin a row of its own.
    pub(crate) fn push(&mut self, cells: impl IntoIterator<Item = String>) {
        let shown = |cell: String| if cell.is_empty() { "-".into() } else { cell.replace(char::is_control, " ") };
        self.0.push(cells.into_iter().map(shown).collect());
    }

    pub(crate) fn print(&self) -> io::Result<()> {
        let width = |column: usize| self.0.iter().map(|row| row[column].chars().count()).fold(0, usize::max);
        let (widths, mut out) = (Vec::from_iter((0..self.0[0].len()).map(width)), io::stdout().lock());
        self.0.iter().try_for_each(|row| {
            let cells = Vec::from_iter(row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}")));
            writeln!(out, "{}", cells.join("  ").trim_end())
        })
    }
}
