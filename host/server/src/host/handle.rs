//! How other threads reach the scheduling thread.

use std::sync::mpsc::{self, Receiver, SyncSender, TrySendError};

use tokio::sync::oneshot;

use super::Host;
use crate::Refusal;

/// Calls that may wait for the scheduling thread. Further ones are refused at once.
const MAX_WAITING: usize = 65_536;

pub type Job = Box<dyn FnOnce(&mut Host) + Send>;

#[derive(Clone)]
pub struct Handle(SyncSender<Job>);

impl Handle {
    pub fn new() -> (Self, Receiver<Job>) {
        let (sender, jobs) = mpsc::sync_channel(MAX_WAITING);
        (Self(sender), jobs)
    }

    /// Answers at once, so it may show what is a moment from being on disk.
    pub async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&mut Host) -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        let (answer, answered) = oneshot::channel();
        self.try_post(move |host| drop(answer.send(read(host))))?;
        answered.await.map_err(|_| stopping())?
    }

    /// Answers once what `change` took is on disk. A refusal is answered at once.
    pub async fn change<T: Send + 'static>(
        &self,
        change: impl FnOnce(&mut Host) -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        let (answer, answered) = oneshot::channel();
        self.try_post(move |host| match change(host) {
            Ok(value) => host.once_durable(move || drop(answer.send(Ok(value)))),
            Err(refusal) => drop(answer.send(Err(refusal))),
        })?;
        answered.await.map_err(|_| stopping())?
    }

    /// Does not wait for an answer.
    pub fn try_post(&self, job: impl FnOnce(&mut Host) + Send + 'static) -> Result<(), Refusal> {
        self.0.try_send(Box::new(job)).map_err(|error| match error {
            TrySendError::Full(_) => Refusal::Unavailable("the host is too busy: try again shortly".into()),
            TrySendError::Disconnected(_) => stopping(),
        })
    }

    /// For what must not be dropped: this blocks while the host is too busy, so never call it on the scheduling thread.
    /// False if the host has stopped.
    pub fn post(&self, job: impl FnOnce(&mut Host) + Send + 'static) -> bool {
        self.0.send(Box::new(job)).is_ok()
    }

    /// As [`post`](Self::post), and waits for the answer.
    pub fn call<T: Send + 'static>(&self, job: impl FnOnce(&mut Host) -> T + Send + 'static) -> Option<T> {
        let (answer, answered) = mpsc::sync_channel(1);
        self.post(move |host| drop(answer.send(job(host))));
        answered.recv().ok()
    }

    /// Has the host look at its timers and offer its nodes.
    pub fn wake(&self) {
        self.try_post(|_| {}).ok();
    }
}

fn stopping() -> Refusal {
    Refusal::Unavailable("the host is stopping".into())
}
