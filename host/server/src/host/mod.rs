//! The scheduling thread: the engine, with the clock, the journal, and everyone who waits to hear from it.

mod clock;
mod handle;
mod links;
mod timers;
mod watchers;

use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use heddle_sdk::Millis;

pub use clock::{Clock, wall_clock};
pub use handle::{Handle, Job};
pub use links::{Link, LinkId};

use crate::access::Directory;
use crate::engine::Engine;
use crate::journal::{self, Batch, JournalError, Writer};
use crate::{Decision, Entry, Input, Refusal, Shared, insight, mirror, policies, tenants};
use links::Links;
use timers::Timers;
use watchers::Watchers;

/// Inputs that are waiting are taken together, for one round of offers and one sync, but not for longer than this.
const LONGEST_BATCH: Duration = Duration::from_millis(5);

pub struct Host {
    pub engine: Engine,
    pub shared: Arc<Shared>,
    pub clock: Clock,
    /// When this process began to serve.
    pub started: Millis,
    pub policies: policies::Live,
    pub tenants: tenants::Live,
    pub mirror: mirror::Live,
    pub(crate) followed: insight::Followed,
    links: Links,
    watchers: Watchers,
    timers: Timers,
    writer: Writer,
    batch: Batch,
    /// In the journal's present segment.
    bytes_written: u64,
    /// Something has happened since nodes were last offered.
    is_stirred: bool,
    is_stopping: bool,
}

impl Host {
    pub fn new(
        engine: Engine,
        opening: &Entry,
        clock: Clock,
        writer: Writer,
        length: u64,
        shared: Arc<Shared>,
    ) -> Self {
        let mut host = Self {
            started: engine.ledger.now,
            links: Links::after_start(&engine),
            watchers: Watchers::after_start(&engine.ledger),
            timers: Timers::after_start(&engine.ledger),
            policies: policies::Live::default(),
            tenants: tenants::Live::default(),
            mirror: mirror::Live::new(&engine.ledger),
            followed: insight::Followed::after_start(&engine.ledger),
            batch: Batch::default(),
            bytes_written: length,
            is_stirred: true,
            is_stopping: false,
            engine,
            shared,
            clock,
            writer,
        };
        host.record(opening);
        host
    }

    pub fn run(mut self, jobs: &Receiver<Job>) -> Result<(), JournalError> {
        while !self.is_stopping {
            let patience = self.attend_timers();
            self.offer();
            if !self.flush() {
                break;
            }
            match jobs.recv_timeout(patience.min(self.until_heartbeat())) {
                Ok(job) => {
                    let began = Instant::now();
                    job(&mut self);
                    jobs.try_iter().find_map(|job| {
                        job(&mut self);
                        (began.elapsed() > LONGEST_BATCH).then_some(())
                    });
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        self.flush();
        self.writer.close()
    }

    pub fn stop(&mut self) {
        self.is_stopping = true;
    }

    /// Takes an input that the host itself or a node is the source of, and returns what was decided.
    pub fn take(&mut self, input: Input) -> Result<Vec<Decision>, Refusal> {
        self.take_from(None, input)
    }

    /// Takes an input that a user asks for. Unlike the others, it is refused while the disk is full, unless it
    /// only puts an end to something.
    pub fn request(&mut self, by: &str, input: Input) -> Result<Vec<Decision>, Refusal> {
        if !matches!(input, Input::UserAdded { .. } | Input::UserRemoved(_) | Input::Policy(_) | Input::Tenant(_)) {
            self.check_own_cluster()?;
        }
        match self.disk_trouble().filter(|_| !input.puts_an_end()) {
            Some(trouble) => Err(Refusal::Exhausted(trouble)),
            None => self.take_from(Some(by.into()), input),
        }
    }

    pub fn check_own_cluster(&self) -> Result<(), Refusal> {
        let cause = "this host follows a YARN cluster: its apps, nodes and queues are the ResourceManager's";
        if self.engine.ledger.mirror.is_on() { Err(Refusal::Conflict(cause.into())) } else { Ok(()) }
    }

    fn take_from(&mut self, by: Option<String>, input: Input) -> Result<Vec<Decision>, Refusal> {
        let (entry, outcome) = self.engine.take(self.clock.now(), by, input);
        self.record(&entry);
        outcome.map(|()| entry.decisions)
    }

    fn record(&mut self, entry: &Entry) {
        journal::encode_into(&mut self.batch.bytes, entry);
        self.is_stirred |= !entry.refused;
        let changes_access = matches!(
            entry.input,
            Input::Started(_) | Input::Reloaded(_) | Input::UserAdded { .. } | Input::UserRemoved(_) | Input::Tenant(_)
        );
        if changes_access {
            Directory::update(&self.shared.directory, &self.engine.ledger, &self.engine.settings);
        }
        self.give_orders(entry);
        self.watchers.note(entry, &self.engine);
        self.timers.note(entry, &self.engine.ledger);
        insight::note(self, entry);
        policies::after_entry(self, entry);
        tenants::after_entry(self, entry);
    }

    /// Runs `effect`, on another thread, once all that has been taken so far is on disk.
    pub fn once_durable(&mut self, effect: impl FnOnce() + Send + 'static) {
        self.batch.effects.push(Box::new(effect));
    }

    pub fn disk_trouble(&self) -> Option<String> {
        self.writer.disk.trouble()
    }

    fn offer(&mut self) {
        if self.is_stirred && self.engine.scheduler.wants_offers() && !self.mirror.is_on() {
            self.take(Input::Offer).ok();
        }
        self.is_stirred = false;
    }

    /// False if the journal can no longer be written.
    fn flush(&mut self) -> bool {
        self.tell_watchers();
        self.send_orders();
        if self.batch.bytes.is_empty() && self.batch.effects.is_empty() {
            return true;
        }
        self.bytes_written += self.batch.bytes.len() as u64;
        if !self.writer.write(std::mem::take(&mut self.batch)) {
            return false;
        }
        // A segment is never smaller than a snapshot, so that making snapshots costs no more than the journal does.
        let is_full = self.bytes_written > self.engine.settings.segment_bytes.max(self.writer.disk.snapshot_bytes());
        if is_full && self.disk_trouble().is_none() {
            self.begin_segment();
        }
        true
    }

    fn begin_segment(&mut self) {
        (self.batch.begins_segment, self.bytes_written) = (true, 0);
        if let Err(refusal) = self.take(Input::Rebuilt) {
            tracing::error!("the scheduler could not be built afresh for a snapshot: {refusal}");
        }
        self.writer.write(std::mem::take(&mut self.batch));
        self.shared.handle.wake();
    }
}
