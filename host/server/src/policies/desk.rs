//! Work that runs policies away from the scheduling thread.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;

use heddle_sandbox::STACK_BYTES;

use crate::lock::lock;

/// How readily a thread gives way to scheduling, as its niceness.
#[derive(Clone, Copy)]
pub enum Urgency {
    Cluster = 0,
    Tenant = 5,
    Shadow = 10,
}

/// One party's instances, and at most one job on them. Each job has a thread of its own, so the kernel shares the
/// processors fairly between the parties, and an idle one costs no thread.
pub struct Desk<T> {
    tools: Mutex<T>,
    is_busy: AtomicBool,
}

/// Frees the desk however its job ends.
struct Seat<T>(Arc<Desk<T>>);

impl<T> Seat<T> {
    fn work(self, job: impl FnOnce(&mut T)) {
        job(&mut lock(&self.0.tools));
    }
}

impl<T> Drop for Seat<T> {
    fn drop(&mut self) {
        self.0.is_busy.store(false, SeqCst);
    }
}

impl<T: Send + 'static> Desk<T> {
    pub fn new(tools: T) -> Arc<Self> {
        Arc::new(Self { tools: Mutex::new(tools), is_busy: AtomicBool::new(false) })
    }

    pub fn is_busy(&self) -> bool {
        self.is_busy.load(SeqCst)
    }

    /// False if it is still busy with an earlier job.
    pub fn start(self: &Arc<Self>, urgency: Urgency, job: impl FnOnce(&mut T) + Send + 'static) -> bool {
        if self.is_busy.swap(true, SeqCst) {
            return false;
        }
        let seat = Seat(self.clone());
        spawn(urgency, move || seat.work(job))
    }

    /// For work on the caller's thread.
    pub fn tools(&self) -> MutexGuard<'_, T> {
        lock(&self.tools)
    }
}

/// False if the system has no thread to spare.
pub fn spawn(urgency: Urgency, job: impl FnOnce() + Send + 'static) -> bool {
    let spawned = thread::Builder::new().name("policy".into()).stack_size(STACK_BYTES).spawn(move || {
        // Linux alone keeps a niceness for each thread. Elsewhere this would slow the whole host.
        if cfg!(target_os = "linux") {
            _ = rustix::process::nice(urgency as i32);
        }
        job()
    });
    spawned.inspect_err(|error| tracing::error!("no thread could be started for a policy: {error}")).is_ok()
}
