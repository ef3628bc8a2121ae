//! The thread that makes entries durable, and only then lets their effects be seen.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use nix::errno::Errno;
use nix::fcntl::{FallocateFlags, fallocate};
use nix::sys::resource::{Resource, getrlimit};

use super::{Journal, JournalError, Tail, at, frames};

/// Disk space that is claimed ahead of need. When no more can be had, new work is refused, and this is left for
/// recording the end of the work that is running.
const RESERVE_BYTES: u64 = 1 << 20;
const RETRY: Duration = Duration::from_millis(200);
const MAX_FRAME_BYTES: usize = 64 << 20;

/// An answer, an order to a node, or news for a watcher.
pub type Effect = Box<dyn FnOnce() + Send>;

#[derive(Default)]
pub struct Batch {
    /// Encoded entries.
    pub bytes: Vec<u8>,
    pub effects: Vec<Effect>,
    /// It is the first of a new segment, and a snapshot is to be made of all before it.
    pub begins_segment: bool,
}

/// How the writer is faring.
#[derive(Default)]
pub struct Disk {
    trouble: Mutex<Option<String>>,
    snapshot_bytes: AtomicU64,
    is_closing: AtomicBool,
}

impl Disk {
    /// Why new work cannot be taken, if it cannot.
    pub fn trouble(&self) -> Option<String> {
        self.trouble.lock().ok()?.clone()
    }

    /// The size of the last snapshot that this process made.
    pub fn snapshot_bytes(&self) -> u64 {
        self.snapshot_bytes.load(Relaxed)
    }

    fn report(&self, outcome: &io::Result<()>) {
        let Ok(mut trouble) = self.trouble.lock() else { return };
        let now = outcome.as_ref().err().map(|error| format!("the journal's disk is full or failing: {error}"));
        match (&*trouble, &now) {
            (None, Some(now)) => tracing::error!("{now}; new work is refused until that changes"),
            (Some(_), None) => tracing::info!("the journal can be written again"),
            _ => {}
        }
        *trouble = now;
    }
}

pub struct Writer {
    batches: Sender<Batch>,
    pub disk: Arc<Disk>,
    thread: JoinHandle<Result<(), JournalError>>,
}

impl Writer {
    pub fn start(journal: Journal, tail: Tail) -> Result<Self, JournalError> {
        let ((batches, received), disk) = (mpsc::channel(), Arc::<Disk>::default());
        let segment = Segment::open(&journal, tail)?;
        let mut writing = Writing { journal, segment, disk: disk.clone(), compaction: None };
        writing.claim_space();
        Ok(Self { batches, disk, thread: thread::spawn(move || writing.run(&received)) })
    }

    /// False if the writer has failed for good: [`close`](Self::close) says why.
    pub fn write(&self, batch: Batch) -> bool {
        self.batches.send(batch).is_ok()
    }

    pub fn close(self) -> Result<(), JournalError> {
        self.disk.is_closing.store(true, Relaxed);
        drop(self.batches);
        self.thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

struct Segment {
    file: File,
    tail: Tail,
    claimed: u64,
}

impl Segment {
    fn open(journal: &Journal, tail: Tail) -> Result<Self, JournalError> {
        let path = journal.path("segment", tail.segment);
        let open = || {
            let file = File::options().write(true).open(&path)?;
            let torn = file.metadata()?.len() - tail.length;
            if torn > 0 {
                tracing::warn!("dropped a torn write of {torn} bytes from the end of {}", path.display());
                file.set_len(tail.length)?;
            }
            // What a killed host wrote may not have reached the disk yet, and is about to be acted on.
            file.sync_all()?;
            Ok(Self { file, tail, claimed: 0 })
        };
        open().map_err(at(&path))
    }

    fn claim_space(&mut self) -> io::Result<()> {
        let wanted = self.tail.length + 2 * RESERVE_BYTES;
        if self.claimed + RESERVE_BYTES > wanted {
            return Ok(());
        }
        // Space that is claimed past the end of a file is not checked against this limit.
        if wanted > getrlimit(Resource::RLIMIT_FSIZE)?.0 {
            return Err(Errno::EFBIG.into());
        }
        match fallocate(&self.file, FallocateFlags::FALLOC_FL_KEEP_SIZE, 0, wanted as i64) {
            Ok(()) | Err(Errno::EOPNOTSUPP) => self.claimed = wanted,
            Err(error) => return Err(error.into()),
        }
        Ok(())
    }
}

struct Writing {
    journal: Journal,
    segment: Segment,
    disk: Arc<Disk>,
    compaction: Option<JoinHandle<()>>,
}

impl Writing {
    fn run(mut self, batches: &Receiver<Batch>) -> Result<(), JournalError> {
        let mut next = None;
        loop {
            let patience = if self.disk.trouble().is_some() { RETRY } else { Duration::MAX };
            let mut batch = match next.take().map_or_else(|| batches.recv_timeout(patience), Ok) {
                Ok(batch) => batch,
                Err(RecvTimeoutError::Timeout) => Batch::default(),
                // After one more frame, damage to the last real one cannot pass for a torn write.
                Err(RecvTimeoutError::Disconnected) => return self.append(&[]),
            };
            // Whatever arrived during the last sync shares the next one.
            for more in batches.try_iter() {
                if more.begins_segment || batch.bytes.len() > MAX_FRAME_BYTES {
                    next = Some(more);
                    break;
                }
                batch.bytes.extend(more.bytes);
                batch.effects.extend(more.effects);
            }
            if batch.begins_segment {
                self.begin_segment()?;
            }
            if !batch.bytes.is_empty() {
                self.append(&batch.bytes)?;
            }
            batch.effects.into_iter().for_each(|effect| effect());
            self.claim_space();
        }
    }

    fn claim_space(&mut self) {
        self.disk.report(&self.segment.claim_space());
    }

    /// A write is tried until there is room for it. A sync is not: after one has failed, the kernel may have dropped
    /// the data and still report success the next time.
    fn append(&mut self, payload: &[u8]) -> Result<(), JournalError> {
        let (frame, Segment { file, tail, .. }) = (frames::frame(payload), &mut self.segment);
        let failed = |cause| JournalError::Io { path: self.journal.path("segment", tail.segment), cause };
        loop {
            match file.write_all_at(&frame, tail.length) {
                Ok(()) => break,
                Err(error) if self.disk.is_closing.load(Relaxed) => return Err(failed(error)),
                error => self.disk.report(&error),
            }
            thread::sleep(RETRY);
        }
        file.sync_data().map_err(failed)?;
        tail.length += frame.len() as u64;
        Ok(())
    }

    /// While the last snapshot is still being made, or there is no room, the present segment goes on.
    fn begin_segment(&mut self) -> Result<(), JournalError> {
        if self.compaction.as_ref().is_some_and(|compaction| !compaction.is_finished()) {
            return Ok(());
        }
        let number = self.segment.tail.segment + 1;
        self.append(&[])?;
        match self.journal.begin_segment(number) {
            Ok(tail) => {
                let full = std::mem::replace(&mut self.segment, Segment::open(&self.journal, tail)?);
                // This gives back the space that was claimed and not used.
                full.file.set_len(full.tail.length).ok();
            }
            Err(error) if self.journal.path("segment", number).exists() => return Err(error),
            Err(error) => {
                tracing::warn!("no new segment was begun: {error}");
                return Ok(());
            }
        }
        self.claim_space();
        let (journal, disk) = (self.journal.clone(), self.disk.clone());
        self.compaction = Some(thread::spawn(move || match journal.compact(number) {
            Ok(size) => disk.snapshot_bytes.store(size, Relaxed),
            Err(error) => tracing::warn!("no snapshot was made: {error}"),
        }));
        Ok(())
    }
}
