use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use crate::text::printable;

/// A longer cell sticks out, so that it does not push every other row apart.
const WIDEST_COLUMN: usize = 48;

pub fn write_table(indent: &str, rows: &[Vec<String>], out: &mut dyn Write) -> io::Result<()> {
    let rows: Vec<Vec<_>> = rows.iter().map(|row| row.iter().map(|cell| printable(cell)).collect()).collect();
    let width = |column: usize| {
        rows.iter().filter_map(|row| Some(row.get(column)?.width())).filter(|width| *width <= WIDEST_COLUMN).max()
    };
    let widths: Vec<_> =
        (0..rows.iter().map(Vec::len).max().unwrap_or(0)).map(|column| width(column).unwrap_or(0)).collect();
    for row in &rows {
        let cells = row
            .iter()
            .zip(&widths)
            .map(|(cell, width)| format!("{cell}{}", " ".repeat(width.saturating_sub(cell.width()) + 2)));
        let line = cells.collect::<String>();
        let guard = if line.trim_start().starts_with("::") { "\\" } else { "" };
        writeln!(out, "{indent}{guard}{}", line.trim_end())?;
    }
    Ok(())
}
