//! Moves output from the task's pipes to its log, no faster than a reader that follows it.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, PipeReader, PipeWriter, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::path::Path;

use nix::fcntl::{FcntlArg, OFlag, fcntl};

use crate::clock::{self, Millis};
use crate::output::{Chunk, MAX_RECORD, Progress, Writer};

/// How long output that nobody has read is held for a first reader, and for one that has broken off.
const TIME_TO_ARRIVE: Millis = 5_000;
const TIME_TO_RETURN: Millis = 15_000;

pub struct Capture {
    /// Each with whether it is stderr.
    pipes: Vec<(PipeReader, bool)>,
    is_closed: bool,
    buffer: Vec<u8>,
    pending: VecDeque<(Vec<u8>, bool)>,
    log: Writer,
    progress: Progress,
    reader_position: u64,
    /// None while a reader is there.
    reader_due: Option<Millis>,
}

impl Capture {
    pub fn new(folder: &Path, bound: u64) -> Self {
        Self {
            pipes: Vec::new(),
            is_closed: false,
            buffer: vec![0; MAX_RECORD],
            pending: VecDeque::new(),
            log: Writer::new(folder, bound),
            progress: Progress::default(),
            reader_position: 0,
            reader_due: Some(clock::now() + TIME_TO_ARRIVE),
        }
    }

    pub fn pipe(&mut self, is_stderr: bool) -> io::Result<PipeWriter> {
        let (reader, writer) = pipe_without_waiting()?;
        self.pipes.push((reader, is_stderr));
        Ok(writer)
    }

    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    pub fn follow(&mut self, position: Option<u64>, now: Millis) {
        match position {
            Some(position) => (self.reader_position, self.reader_due) = (position, None),
            None => self.reader_due = self.reader_due.or(Some(now + TIME_TO_RETURN)),
        }
    }

    pub fn is_followed(&self) -> bool {
        self.reader_due.is_none()
    }

    fn reader(&self, now: Millis) -> Option<u64> {
        self.reader_due.is_none_or(|due| now < due).then_some(self.reader_position)
    }

    fn owes_unstored(&self, now: Millis) -> bool {
        self.progress.unstored.is_some() && self.reader(now).is_some_and(|position| position < self.progress.end)
    }

    fn is_held(&self, now: Millis) -> bool {
        self.owes_unstored(now) || self.reader(now).is_some_and(|position| self.log.is_far_ahead_of(position))
    }

    pub fn awaited(&self, now: Millis) -> impl Iterator<Item = BorrowedFd<'_>> {
        self.pipes.iter().filter(move |_| !self.is_held(now)).map(|(pipe, _)| pipe.as_fd())
    }

    pub fn pump(&mut self, now: Millis) {
        if !self.is_held(now) {
            self.read_pipes();
        }
        while !self.owes_unstored(now) {
            self.progress.unstored = None;
            let Some((data, is_stderr)) = self.pending.pop_front() else {
                self.progress.is_complete = self.is_closed;
                return;
            };
            let chunk = Chunk { at: self.progress.end, is_stderr, data };
            self.progress.end = chunk.end();
            self.progress.unstored = self.log.append(&chunk).is_err().then_some(chunk);
        }
    }

    fn read_pipes(&mut self) {
        self.pipes.retain_mut(|(pipe, is_stderr)| match pipe.read(&mut self.buffer) {
            Ok(length) => {
                self.pending.extend(self.buffer[..length].chunks(MAX_RECORD).map(|data| (data.into(), *is_stderr)));
                length > 0
            }
            Err(error) => error.kind() == ErrorKind::WouldBlock,
        });
    }

    /// Takes what the pipes hold. Their ends may never come, if the task has passed them to a process outside it.
    pub fn close(&mut self) {
        let sizes = self.pipes.iter().filter_map(|(pipe, _)| fcntl(pipe, FcntlArg::F_GETPIPE_SZ).ok());
        self.buffer = vec![0; sizes.max().unwrap_or(0) as usize];
        self.read_pipes();
        self.pipes.clear();
        self.is_closed = true;
    }
}

/// Reading it never waits; writing does.
pub fn pipe_without_waiting() -> io::Result<(PipeReader, PipeWriter)> {
    let (reader, writer) = io::pipe()?;
    fcntl(&reader, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
    Ok((reader, writer))
}
