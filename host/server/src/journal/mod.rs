//! The journal's folder: numbered segments of entries, and snapshots of the ledger as it was before a segment.

mod frames;
mod writer;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub use frames::Damage;
pub use writer::{Batch, Disk, Effect, Writer};

use crate::Entry;
use crate::home::write_whole;
use crate::ledger::Ledger;

/// How many snapshots are kept, with the segments since the oldest: that is how far back a replay can begin.
const SNAPSHOTS_KEPT: usize = 3;
const SNAPSHOT_FRAME_BYTES: usize = 16 << 20;

#[derive(Debug, thiserror::Error)]
pub enum JournalError {
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("{} is damaged, and is left as it is: {damage}", path.display())]
    Damaged { path: PathBuf, damage: Damage },
    #[error("{} has segments but no snapshot", .0.display())]
    NoSnapshot(PathBuf),
}

#[derive(Clone, Debug)]
pub struct Journal {
    folder: PathBuf,
}

/// Where writing goes on.
#[derive(Clone, Copy, Debug)]
pub struct Tail {
    pub segment: u64,
    pub length: u64,
}

impl Journal {
    pub fn at(folder: PathBuf) -> Self {
        Self { folder }
    }

    /// The ledger as it was last acknowledged. An empty folder begins with `founding`.
    pub fn recover(&self, founding: impl FnOnce() -> Ledger) -> Result<(Ledger, Tail), JournalError> {
        if self.numbers("snapshot")?.is_empty() {
            let is_blank = |path: PathBuf| path.metadata().is_ok_and(|it| it.len() == frames::HEADER_BYTES as u64);
            if self.numbers("segment")?.into_iter().any(|number| number > 1 || !is_blank(self.path("segment", 1))) {
                return Err(JournalError::NoSnapshot(self.folder.clone()));
            }
            // In this order, a snapshot without its segment always means that something is lost.
            self.begin_segment(1)?;
            self.write_snapshot(1, &founding())?;
        }
        let first = self.numbers("snapshot")?.pop().ok_or_else(|| JournalError::NoSnapshot(self.folder.clone()))?;
        let mut ledger = self.read_snapshot(first)?;
        let last = self.numbers("segment")?.pop().unwrap_or(first).max(first);
        let length = self.read_segments(first, last, |entry| ledger.recall(&entry))?;
        Ok((ledger, Tail { segment: last, length }))
    }

    /// The oldest snapshot, and a way to read all the entries since.
    pub fn oldest(&self) -> Result<(Ledger, u64), JournalError> {
        let first = self.numbers("snapshot")?.first().copied();
        let first = first.ok_or_else(|| JournalError::NoSnapshot(self.folder.clone()))?;
        Ok((self.read_snapshot(first)?, first))
    }

    /// Gives `each` every entry from the start of `first` to the journal's present end.
    pub fn read_from(&self, first: u64, each: impl FnMut(Entry) -> Option<()>) -> Result<(), JournalError> {
        let last = self.numbers("segment")?.pop().unwrap_or(first);
        self.read_segments(first, last, each).map(drop)
    }

    /// Returns how much of the last one is whole.
    fn read_segments(
        &self,
        first: u64,
        last: u64,
        mut each: impl FnMut(Entry) -> Option<()>,
    ) -> Result<u64, JournalError> {
        let mut whole = 0;
        for segment in first..=last {
            let path = self.path("segment", segment);
            let bytes = fs::read(&path).map_err(at(&path))?;
            whole = read_entries(&bytes, segment == last, &mut each).map_err(damaged(&path))?;
        }
        Ok(whole as u64)
    }

    fn read_snapshot(&self, segment: u64) -> Result<Ledger, JournalError> {
        let path = self.path("snapshot", segment);
        read_ledger(&fs::read(&path).map_err(at(&path))?).map_err(damaged(&path))
    }

    /// Returns its size.
    fn write_snapshot(&self, segment: u64, ledger: &Ledger) -> Result<u64, JournalError> {
        let (path, bytes) = (self.path("snapshot", segment), &mut Vec::new());
        encode_into(bytes, ledger);
        let write = |file: &mut File| {
            file.write_all(&frames::header())?;
            bytes.chunks(SNAPSHOT_FRAME_BYTES).try_for_each(|part| file.write_all(&frames::frame(part)))
        };
        write_whole(&path, write).map_err(at(&path))?;
        Ok(bytes.len() as u64)
    }

    fn begin_segment(&self, segment: u64) -> Result<Tail, JournalError> {
        let path = self.path("segment", segment);
        write_whole(&path, |file| file.write_all(&frames::header())).map_err(at(&path))?;
        Ok(Tail { segment, length: frames::HEADER_BYTES as u64 })
    }

    /// Writes the snapshot that comes before `segment`, from the files alone, so that scheduling need not pause for it.
    /// Returns its size.
    fn compact(&self, segment: u64) -> Result<u64, JournalError> {
        let first = self.numbers("snapshot")?.pop().ok_or_else(|| JournalError::NoSnapshot(self.folder.clone()))?;
        let mut ledger = self.read_snapshot(first)?;
        self.read_segments(first, segment - 1, |entry| ledger.recall(&entry))?;
        let size = self.write_snapshot(segment, &ledger)?;

        let oldest = self.numbers("snapshot")?.into_iter().rev().take(SNAPSHOTS_KEPT).min().unwrap_or(first);
        for kind in ["snapshot", "segment"] {
            for number in self.numbers(kind)?.into_iter().filter(|&number| number < oldest) {
                let path = self.path(kind, number);
                fs::remove_file(&path).map_err(at(&path))?;
            }
        }
        Ok(size)
    }

    fn path(&self, kind: &str, number: u64) -> PathBuf {
        self.folder.join(format!("{number:08}.{kind}"))
    }

    /// Ascending.
    fn numbers(&self, kind: &str) -> Result<Vec<u64>, JournalError> {
        let mut numbers = Vec::new();
        for file in fs::read_dir(&self.folder).map_err(at(&self.folder))? {
            let name = file.map_err(at(&self.folder))?.file_name();
            let stem = name.to_str().and_then(|name| name.strip_suffix(kind)?.strip_suffix('.'));
            numbers.extend(stem.and_then(|stem| stem.parse::<u64>().ok()));
        }
        numbers.sort_unstable();
        Ok(numbers)
    }
}

pub fn encode_into(bytes: &mut Vec<u8>, value: &impl serde::Serialize) {
    rmp_serde::encode::write_named(bytes, value).expect("the stored types can all be encoded");
}

/// Reads a segment's bytes, and returns how many are whole.
pub fn read_entries(
    bytes: &[u8],
    may_be_torn: bool,
    mut each: impl FnMut(Entry) -> Option<()>,
) -> Result<usize, Damage> {
    let frames = frames::read(bytes)?;
    if frames.end < bytes.len() && !may_be_torn {
        return Err(Damage::Checksum(frames.end));
    }
    for (place, mut payload) in frames.payloads {
        while !payload.is_empty() {
            let entry = rmp_serde::from_read(&mut payload);
            each(entry.map_err(|error| Damage::Unreadable(place, error.to_string()))?).ok_or(Damage::Misfit(place))?;
        }
    }
    Ok(frames.end)
}

/// Reads a snapshot's bytes.
pub fn read_ledger(bytes: &[u8]) -> Result<Ledger, Damage> {
    let frames = frames::read(bytes)?;
    if frames.end < bytes.len() {
        return Err(Damage::Checksum(frames.end));
    }
    let whole = frames.payloads.iter().map(|(_, payload)| *payload).collect::<Vec<_>>().concat();
    let unreadable = |error: rmp_serde::decode::Error| Damage::Unreadable(frames::HEADER_BYTES, error.to_string());
    let mut ledger: Ledger = rmp_serde::from_slice(&whole).map_err(unreadable)?;
    ledger.reindex().ok_or(Damage::Misfit(frames::HEADER_BYTES))?;
    Ok(ledger)
}

fn at(path: &Path) -> impl Fn(io::Error) -> JournalError {
    move |cause| JournalError::Io { path: path.into(), cause }
}

fn damaged(path: &Path) -> impl Fn(Damage) -> JournalError {
    move |damage| JournalError::Damaged { path: path.into(), damage }
}
