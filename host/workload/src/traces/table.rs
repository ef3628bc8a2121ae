//! Delimited text with named columns: one row a line, so that a stray quote spoils only its own row.

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

/// How far down a header may stand, under titles or a shell's prompt.
pub(super) const HEADER_WITHIN: usize = 20;

pub(super) struct Table {
    /// In lower case.
    names: Vec<String>,
    splitter: Box<Reader>,
    text: Vec<u8>,
    ends: Vec<usize>,
}

impl Table {
    pub fn new(header: &str, delimiter: u8) -> Self {
        // Slurm quotes nothing, so a quote there is part of a job's name.
        let splitter = Box::new(ReaderBuilder::new().delimiter(delimiter).quoting(delimiter != b'|').build());
        let mut table = Self { names: Vec::new(), splitter, text: Vec::new(), ends: Vec::new() };
        let mut names: Vec<_> = table.split(header).iter().map(|name| name.to_lowercase()).collect();
        while names.pop_if(|name| name.is_empty()).is_some() {}
        Self { names, ..table }
    }

    /// The table that `line` is the header of, if it names one of `telling` among other columns.
    pub fn under(line: &str, telling: &[&str]) -> Option<Self> {
        let lower = line.to_lowercase();
        let delimiters = b"|\t;,".iter().filter(|_| telling.iter().any(|name| lower.contains(name)));
        delimiters
            .map(|&delimiter| Self::new(line, delimiter))
            .find(|table| table.width() > 1 && table.column(telling).is_some())
    }

    /// The first of `names` that is a column.
    pub fn column(&self, names: &[&str]) -> Option<usize> {
        names.iter().find_map(|name| self.names.iter().position(|known| known == name))
    }

    pub fn width(&self) -> usize {
        self.names.len()
    }

    /// The trimmed cells. There are none in an empty row, or in the header repeated where files were joined.
    pub fn split(&mut self, line: &str) -> Vec<&str> {
        self.text.resize(line.len() + 1, 0);
        self.ends.resize(line.len() + 1, 0);
        self.splitter.reset();
        let (result, _, written, mut count) =
            self.splitter.read_record(line.as_bytes(), &mut self.text, &mut self.ends);
        if result == ReadRecordResult::InputEmpty {
            count += self.splitter.read_record(&[], &mut self.text[written..], &mut self.ends[count..]).3;
        }
        let starts = std::iter::once(&0).chain(&self.ends);
        let cell = |(&start, &end)| str::from_utf8(&self.text[start..end]).unwrap_or("").trim();
        let cells: Vec<_> = starts.zip(&self.ends[..count]).map(cell).collect();
        let is_header =
            !self.names.is_empty() && cells.iter().zip(&self.names).all(|(cell, name)| cell.eq_ignore_ascii_case(name));
        if is_header || cells.iter().all(|cell| cell.is_empty()) { Vec::new() } else { cells }
    }
}
