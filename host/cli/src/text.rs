//! Figures and other people's words, made fit for a terminal.

use std::io::{self, Write};
use std::iter::repeat_n;

pub use heddle_report::words::{count, duration, percent, printable};
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

pub fn warn(warnings: impl IntoIterator<Item = impl ToString>) {
    warnings.into_iter().for_each(|warning| eprintln!("warning: {}", printable(&warning.to_string())));
}

/// The first `words` columns are aligned left, and the figures after them right.
pub fn table(header: &[&str], words: usize, rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let measured = |cell: &str| {
        let cell = printable(cell);
        (cell.width(), cell)
    };
    let mut lines = vec![header.iter().copied().map(measured).collect::<Vec<_>>()];
    lines.extend(rows.into_iter().map(|row| row.iter().map(|cell| measured(cell)).collect()));
    let widest = |column| lines.iter().filter_map(|line| line.get(column)).map(|(width, _): &(_, _)| *width).max();
    let widths: Vec<usize> = (0..).map_while(widest).collect();

    let mut table = String::new();
    for line in &lines {
        for (column, (width, cell)) in line.iter().enumerate() {
            let slack = widths[column] - width;
            let before = if column < words { 0 } else { slack };
            table.extend(repeat_n(' ', before));
            table += cell;
            table.extend(repeat_n(' ', slack - before + 2));
        }
        table.truncate(table.trim_end_matches(' ').len());
        table.push('\n');
    }
    table.pop();
    table
}

pub fn print_json(value: &impl Serialize) -> io::Result<()> {
    writeln!(io::stdout(), "{}", serde_json::to_string_pretty(value)?)
}

#[cfg(test)]
mod tests {
    #[test]
    fn columns_line_up_by_the_width_that_a_terminal_gives_them() {
        let rows = [["日本語", "7"], ["a\n", ""], ["é", "1000"]].map(|row| row.map(String::from).to_vec());
        assert_eq!(super::table(&["name", "n"], 1, rows), "name       n\n日本語     7\na\\n\né       1000");
    }
}
