//! A task's output on disk.
//!
//! Positions count the bytes of stdout and stderr together. The log is a few segment files, each named for its first
//! position, and the oldest is dropped to keep the bound. A segment is a version byte and then records: four bytes that
//! hold the length and the stream, and the data.

mod reader;
#[cfg(test)]
mod tests;
mod writer;

use std::fs;
use std::path::{Path, PathBuf};

pub use reader::Reader;
use serde::{Deserialize, Serialize};
pub use writer::Writer;

/// What a pipe usually holds.
pub const MAX_RECORD: usize = 64 << 10;
const STDERR_BIT: u32 = 1 << 31;
const PREFIX: &str = "output-";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Chunk {
    pub at: u64,
    pub is_stderr: bool,
    pub data: Vec<u8>,
}

impl Chunk {
    pub fn end(&self) -> u64 {
        self.at + self.data.len() as u64
    }
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub end: u64,
    /// The last chunk, if the disk had no room for it. Readers that follow get it from here.
    pub unstored: Option<Chunk>,
    pub is_complete: bool,
}

impl Progress {
    /// For a log that nothing writes to any more.
    pub fn of_finished(folder: &Path) -> Self {
        let mut reader = Reader::new(folder, segments(folder).pop().unwrap_or(0));
        while reader.read_stored(u64::MAX).is_ok_and(|chunks| !chunks.is_empty()) {}
        Self { end: reader.position(), unstored: None, is_complete: true }
    }
}

fn segment_path(folder: &Path, start: u64) -> PathBuf {
    folder.join(format!("{PREFIX}{start}"))
}

/// Their first positions, in order.
fn segments(folder: &Path) -> Vec<u64> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut starts: Vec<_> =
        entries.filter_map(|entry| entry.file_name().to_str()?.strip_prefix(PREFIX)?.parse().ok()).collect();
    starts.sort();
    starts
}
