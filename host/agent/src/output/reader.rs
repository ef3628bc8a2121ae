use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use super::{Chunk, MAX_RECORD, Progress, STDERR_BIT, segment_path, segments};
use crate::error::At;
use crate::format;

pub struct Reader {
    folder: PathBuf,
    position: u64,
    /// Where the last segment that was tried starts.
    last_start: Option<u64>,
    segment: Option<Segment>,
}

impl Reader {
    pub fn new(folder: &Path, position: u64) -> Self {
        Self { folder: folder.into(), position, last_start: None, segment: None }
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    /// The next few chunks, or none at the end. A chunk starts past the position if what lay between is gone.
    pub fn read(&mut self, progress: &Progress) -> io::Result<Vec<Chunk>> {
        let stored = self.read_stored(progress.end)?;
        if !stored.is_empty() || self.position >= progress.end {
            return Ok(stored);
        }
        let last = progress.unstored.clone().unwrap_or(Chunk { at: progress.end, ..Chunk::default() });
        Ok(self.advance(vec![last]))
    }

    pub(super) fn read_stored(&mut self, end: u64) -> io::Result<Vec<Chunk>> {
        while self.position < end {
            let chunks = self.segment.as_mut().map(Segment::read).transpose().at(&self.folder)?.unwrap_or_default();
            match chunks.last() {
                Some(last) if last.end() > self.position => return Ok(self.advance(chunks)),
                Some(_) => {}
                None if self.open_next(end)? => {}
                None => break,
            }
        }
        Ok(Vec::new())
    }

    /// Leaves out what lies before the position, and moves that past the rest.
    fn advance(&mut self, mut chunks: Vec<Chunk>) -> Vec<Chunk> {
        chunks.retain(|chunk| chunk.end() > self.position);
        for chunk in &mut chunks {
            chunk.data.drain(..self.position.saturating_sub(chunk.at) as usize);
            chunk.at = chunk.at.max(self.position);
            self.position = chunk.end();
        }
        chunks
    }

    fn open_next(&mut self, end: u64) -> io::Result<bool> {
        let mut starts = segments(&self.folder);
        starts.retain(|&start| Some(start) > self.last_start && start < end);
        let Some(&start) = starts.iter().rfind(|&&start| start <= self.position).or(starts.first()) else {
            return Ok(false);
        };
        self.last_start = Some(start);
        self.segment = match File::open(segment_path(&self.folder, start)) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            file => Some(Segment { file: file?, offset: 0, at: start, buffer: vec![0; 4 * MAX_RECORD] }),
        };
        Ok(true)
    }
}

struct Segment {
    file: File,
    /// Of the next record: in the file, and in the output.
    offset: u64,
    at: u64,
    buffer: Vec<u8>,
}

impl Segment {
    /// Whole records only, with neighbours from one stream joined.
    fn read(&mut self) -> io::Result<Vec<Chunk>> {
        let length = self.file.read_at(&mut self.buffer, self.offset)?;
        let mut rest = &self.buffer[..length];
        if self.offset == 0 && length > 0 {
            rest = format::after_version(rest)?;
        }
        let mut chunks = Vec::<Chunk>::new();
        while let Some((header, after)) = rest.split_first_chunk()
            && let header = u32::from_le_bytes(*header)
            && let Some((data, after)) = after.split_at_checked((header & !STDERR_BIT) as usize)
        {
            let is_stderr = header & STDERR_BIT != 0;
            match chunks.last_mut() {
                Some(last) if last.is_stderr == is_stderr => last.data.extend_from_slice(data),
                _ => chunks.push(Chunk { at: self.at, is_stderr, data: data.into() }),
            }
            self.at += data.len() as u64;
            rest = after;
        }
        self.offset += (length - rest.len()) as u64;
        Ok(chunks)
    }
}
