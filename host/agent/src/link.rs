//! The agent's end of its connection to one supervisor.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::os::fd::OwnedFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::process::Stdio;
use std::time::Duration;
use std::{fs, thread};

use heddle_api::v1::container::Ending;
use nix::sys::signal::Signal;
use nix::unistd::Pid;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;
use tokio::sync::{mpsc, watch};

use crate::clock::{self, Millis};
use crate::folder::{TaskFolder, remove_scratch};
use crate::output::Progress;
use crate::protocol::{Exit, Instruction, Status, Task};
use crate::{format, processes};

const PAUSE: Duration = Duration::from_millis(20);

/// How far each reader that holds the task back has come.
pub type Followers = BTreeMap<u64, u64>;

pub enum Event {
    /// It has ended, or has dealt with a resize.
    Changed(String),
    /// The host has its exit, and nothing writes to its folder any more.
    Retired(String, TaskFolder),
}

pub struct Link {
    pub container: String,
    pub folder: TaskFolder,
    /// None if a power cut has damaged the order.
    pub task: Option<Task>,
    /// Closed when the host says to forget the container.
    pub instructions: mpsc::UnboundedReceiver<Instruction>,
    pub lease_end: watch::Receiver<Option<Millis>>,
    pub followers: watch::Receiver<Followers>,
    pub status: watch::Sender<Status>,
    pub events: mpsc::UnboundedSender<Event>,
}

impl Link {
    /// With a `supervisor` command it starts the task. Without, it adopts it.
    pub async fn run(mut self, supervisor: Option<Command>) {
        let launched = match supervisor.zip(self.task.clone()) {
            Some((command, task)) => self.on_disk(move |folder| launch(&folder, &task, command)).await,
            None => Ok(()),
        };
        match launched {
            Ok(()) => self.follow().await,
            Err(error) => self.publish(Status::ended(Exit::not_started(error))),
        }
        while self.instructions.recv().await.is_some() {}
        // The order holds the task's environment, which may hold secrets.
        self.on_disk(|folder| drop(fs::remove_file(folder.order()))).await;
        let _ = self.events.send(Event::Retired(self.container, self.folder));
    }

    fn on_disk<T, F>(&self, work: F) -> impl Future<Output = T> + use<T, F>
    where
        T: Send + 'static,
        F: FnOnce(TaskFolder) -> T + Send + 'static,
    {
        let folder = self.folder.clone();
        blocking(move || work(folder))
    }

    /// Until the supervisor is gone.
    async fn follow(&mut self) {
        loop {
            let call = self.folder.with_socket(UnixStream::connect);
            match call.and_then(|call| call.set_nonblocking(true).and_then(|()| call.try_into())) {
                Ok(call) => drop(self.converse(call).await),
                Err(error) if matches!(error.kind(), ErrorKind::ConnectionRefused | ErrorKind::NotFound) => break,
                // Such as a lack of descriptors, which says nothing about the supervisor.
                Err(_) => tokio::time::sleep(PAUSE).await,
            }
        }
        let (task, last) = (self.task.clone(), self.status.borrow().clone());
        if !last.output.is_complete {
            let recorded =
                |folder: TaskFolder| format::load(&folder.exit()).unwrap_or_else(|_| bury(&folder, task, last));
            self.publish(self.on_disk(recorded).await);
        }
    }

    async fn converse(&mut self, mut call: tokio::net::UnixStream) -> io::Result<()> {
        let (mut received, mut is_forgotten) = (Vec::new(), false);
        self.lease_end.mark_changed();
        self.followers.mark_changed();
        loop {
            let instruction = tokio::select! {
                length = call.read_buf(&mut received) => {
                    if length? == 0 {
                        return Ok(());
                    }
                    std::iter::from_fn(|| format::unframe(&mut received)).flatten().for_each(|status| self.publish(status));
                    None
                }
                Ok(()) = self.lease_end.changed() => self.lease_end.borrow().map(Instruction::LeaseEnds),
                Ok(()) = self.followers.changed() => {
                    Some(Instruction::Followed(self.followers.borrow().values().min().copied()))
                }
                next = self.instructions.recv(), if !is_forgotten => {
                    is_forgotten = next.is_none();
                    next.or(Some(Instruction::Dismiss))
                }
            };
            if let Some(instruction) = instruction {
                call.write_all(&format::frame(&instruction)).await?;
            }
        }
    }

    fn publish(&self, status: Status) {
        let news = (status.version, status.exit.is_some());
        let old = self.status.send_replace(status);
        if news != (old.version, old.exit.is_some()) {
            let _ = self.events.send(Event::Changed(self.container.clone()));
        }
    }
}

pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(|error| error.try_into_panic()) {
        Ok(done) => done,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and drops the caller next.
        Err(Err(_)) => std::future::pending().await,
    }
}

/// The supervisor inherits a socket that already listens. So a refused call means that there is no supervisor, and that
/// none is on its way, at whatever point an agent died.
fn launch(folder: &TaskFolder, task: &Task, mut supervisor: Command) -> io::Result<()> {
    folder.create()?;
    format::store(&folder.order(), task)?;
    let listener = OwnedFd::from(folder.with_socket(UnixListener::bind)?);
    supervisor.arg(&folder.0).env_clear().current_dir("/").stdin(listener).stdout(Stdio::null()).stderr(Stdio::null());
    let mut child = supervisor.spawn()?;
    tokio::spawn(async move { child.wait().await });
    Ok(())
}

/// Clears up after a supervisor that is gone and has left no exit.
fn bury(folder: &TaskFolder, task: Option<Task>, last: Status) -> Status {
    let is_same_boot = |task: &&Task| clock::boot_id().is_ok_and(|id| id == task.boot_id);
    let exit = match task.as_ref().filter(is_same_boot) {
        None => Exit::new(Ending::Lost, Exit::SIGKILL, "its machine restarted"),
        Some(_) if !folder.was_used() => Exit::not_started("its supervisor could not start"),
        Some(task) => {
            kill_survivors(task, last.leader.map(Pid::from_raw));
            // Not as lost, which would run it again: a task that kills its supervisor would never end.
            Exit::new(Ending::Exited, Exit::SIGKILL, "its supervisor was killed")
        }
    };
    let status = Status { exit: last.exit.or(Some(exit)), output: Progress::of_finished(&folder.0), ..last };
    let _ = format::store(&folder.exit(), &status);
    task.inspect(|task| remove_scratch(&task.scratch));
    status
}

/// `session` is known only if this agent saw the supervisor alive. An older id might be another's by now.
fn kill_survivors(task: &Task, session: Option<Pid>) {
    if let Some(cgroup) = task.cgroup() {
        while !cgroup.processes().is_empty() {
            cgroup.kill();
            thread::sleep(PAUSE);
        }
        return cgroup.remove();
    }
    while let Some(survivors) = session.map(processes::in_session).filter(|found| !found.is_empty()) {
        processes::signal(&survivors, Signal::SIGKILL);
        thread::sleep(PAUSE);
    }
}
