use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::{Chunk, STDERR_BIT, segment_path};
use crate::format::VERSION;

const SEGMENTS: usize = 8;

pub struct Writer {
    folder: PathBuf,
    segment_bytes: u64,
    starts: VecDeque<u64>,
    /// With its length. Nothing is added to a segment after a write to it has failed.
    open: Option<(File, u64)>,
}

impl Writer {
    pub fn new(folder: &Path, bound: u64) -> Self {
        Self { folder: folder.into(), segment_bytes: bound / SEGMENTS as u64, starts: VecDeque::new(), open: None }
    }

    pub fn append(&mut self, chunk: &Chunk) -> io::Result<()> {
        let header = chunk.data.len() as u32 | if chunk.is_stderr { STDERR_BIT } else { 0 };
        let record = [&header.to_le_bytes()[..], &chunk.data].concat();
        let added = record.len() as u64;
        self.open = Some(match self.open.take().filter(|(_, length)| length + added <= self.segment_bytes) {
            Some((mut file, length)) => file.write_all(&record).map(|()| (file, length + added))?,
            None => (self.begin_segment(chunk.at, &record)?, 1 + added),
        });
        Ok(())
    }

    fn begin_segment(&mut self, start: u64, record: &[u8]) -> io::Result<File> {
        if self.starts.len() == SEGMENTS {
            let _ = self.starts.pop_front().map(|oldest| fs::remove_file(segment_path(&self.folder, oldest)));
        }
        let path = segment_path(&self.folder, start);
        let mut file = File::create_new(&path)?;
        file.write_all(&[&[VERSION], record].concat()).inspect_err(|_| drop(fs::remove_file(&path)))?;
        self.starts.push_back(start);
        Ok(file)
    }

    /// Whether a reader at `position` is half the log behind. The other half is for what was on its way to the reader
    /// when a connection broke.
    pub fn is_far_ahead_of(&self, position: u64) -> bool {
        self.starts.iter().filter(|&&start| start > position).count() >= SEGMENTS / 2
    }
}
