//! Figures and other people's words, made fit for a terminal.

use std::io::{self, Write};

use comfy_table::{CellAlignment, Table, presets};
pub use heddle_report::words::{count, duration, percent, printable};
use serde::Serialize;

pub fn warn(warnings: impl IntoIterator<Item = impl ToString>) {
    warnings.into_iter().for_each(|warning| eprintln!("warning: {}", printable(&warning.to_string())));
}

/// The first `words` columns are aligned left, and the figures after them right.
pub fn table(header: &[&str], words: usize, rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).set_header(header);
    table.add_rows(rows.into_iter().map(|row| row.iter().map(|cell| printable(cell)).collect::<Vec<_>>()));
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2)).set_cell_alignment(if index < words {
            CellAlignment::Left
        } else {
            CellAlignment::Right
        });
    }
    table.trim_fmt()
}

pub fn print_json(value: &impl Serialize) -> io::Result<()> {
    writeln!(io::stdout(), "{}", serde_json::to_string_pretty(value)?)
}
