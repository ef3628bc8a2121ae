//! The process that looks after one task, with or without an agent. It has one thread, and waits only in `poll`.

mod account;
mod capture;
mod child;
mod life;
mod line;

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::fd::AsFd;
use std::os::unix::net::UnixListener;
use std::path::Path;
use std::time::Duration;

pub use account::Account;
use capture::Capture;
use heddle_api::v1::container::Ending;
use life::Life;
use line::Line;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::prctl;
use nix::sys::signal::{SigSet, Signal};
use nix::sys::signalfd::{SfdFlags, SignalFd};
use nix::sys::timerfd::{ClockId, Expiration, TimerFd, TimerFlags, TimerSetTimeFlags};

use crate::cgroup::Cgroup;
use crate::clock::{self, Millis};
use crate::error::At;
use crate::folder::{TaskFolder, remove_scratch};
use crate::format;
use crate::protocol::{Exit, Instruction, Status, Task};

/// How often it looks at what gives no event: a reader's time to return, room on the disk, and v1's OOM kills.
const TICK: Millis = 1000;
/// While no reader follows, the agent hears of new output no more often than this.
const QUIET: Millis = 50;

/// Runs the task in `folder`. The process must have one thread, and the task's listening socket as standard input.
pub fn supervise(folder: &Path) -> io::Result<()> {
    let folder = TaskFolder(folder.into());
    let task: Task = format::load(&folder.order())?;
    let mut supervisor = Supervisor {
        signals: detach()?,
        timer: TimerFd::new(ClockId::CLOCK_BOOTTIME, TimerFlags::TFD_CLOEXEC)?,
        line: Line::new(UnixListener::from(io::stdin().as_fd().try_clone_to_owned()?))?,
        capture: Capture::new(&folder.0, task.output_bytes),
        status: Status { version: task.version, ..Status::default() },
        task: &task,
        life: None,
        is_dismissed: false,
    };
    match File::create_new(folder.started()).at(&folder.0) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => return Err(error),
        Err(error) => supervisor.conclude(Exit::not_started(error)),
        Ok(_) => supervisor.start(),
    }
    supervisor.run(&folder)
}

/// Cuts every tie to the agent and to what started that.
fn detach() -> io::Result<SignalFd> {
    nix::unistd::setsid()?;
    let open = fs::read_dir("/proc/self/fd")?.flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    for inherited in open.filter(|&descriptor: &i32| descriptor > 2).collect::<Vec<_>>() {
        // SAFETY: nothing in this process owns a descriptor yet.
        unsafe { nix::libc::close(inherited) };
    }
    prctl::set_name(c"task-supervisor")?;
    // Orphans among the task's processes become our children, so none is lost from sight.
    prctl::set_child_subreaper(true)?;
    SigSet::all().thread_block()?;
    child::reset_signals();
    let heeded = Signal::SIGCHLD | Signal::SIGTERM;
    Ok(SignalFd::with_flags(&heeded, SfdFlags::SFD_CLOEXEC | SfdFlags::SFD_NONBLOCK)?)
}

struct Supervisor<'a> {
    task: &'a Task,
    /// While the task has processes.
    life: Option<Life<'a>>,
    capture: Capture,
    line: Line,
    status: Status,
    signals: SignalFd,
    timer: TimerFd,
    is_dismissed: bool,
}

impl Supervisor<'_> {
    fn start(&mut self) {
        match Life::begin(self.task, &mut self.capture) {
            Ok(life) => (self.status.leader, self.life) = (Some(life.leader().as_raw()), Some(life)),
            Err(exit) => self.conclude(exit),
        }
    }

    fn run(mut self, folder: &TaskFolder) -> io::Result<()> {
        let mut quiet_until = 0;
        loop {
            let now = clock::now();
            // Before instructions, so that no renewal revives a lease that has ended.
            self.watch_processes(now)?;
            self.line.receive().into_iter().for_each(|instruction| self.obey(instruction, now));
            self.capture.pump(now);
            let has_printed = *self.capture.progress() != self.status.output;
            let is_hushed = has_printed && now < quiet_until && self.life.is_some() && !self.capture.is_followed();
            if has_printed && !is_hushed {
                (self.status.output, quiet_until) = (self.capture.progress().clone(), now + QUIET);
            }
            // On a full disk the exit lives here, until there is room or the host has it.
            let is_over = self.status.output.is_complete;
            let exit_file = is_over.then(|| format::store(&folder.exit(), &self.status).ok()).flatten();
            self.line.send(&self.status);
            if exit_file.is_some() || (is_over && self.is_dismissed) {
                return exit_file.map_or(Ok(()), |file| file.sync_all());
            }
            let wake = if is_hushed { quiet_until } else { now + TICK };
            self.wait(self.life.as_ref().map_or(wake, |life| life.next_deadline(now).min(wake)), now)?;
        }
    }

    fn watch_processes(&mut self, now: Millis) -> io::Result<()> {
        while let Some(signal) = self.signals.read_signal()? {
            if let Some(life) = self.life.as_mut().filter(|_| signal.ssi_signo == Signal::SIGTERM as u32) {
                life.stop(Ending::Lost, "its supervisor was told to stop, as when a machine shuts down", now);
            }
        }
        if let Some(exit) = self.life.as_mut().and_then(|life| life.advance(now)) {
            self.conclude(exit);
        }
        Ok(())
    }

    fn obey(&mut self, instruction: Instruction, now: Millis) {
        match (instruction, &mut self.life) {
            (Instruction::Followed(position), _) => self.capture.follow(position, now),
            (Instruction::Dismiss, _) => self.is_dismissed = true,
            (_, None) => {}
            (Instruction::LeaseEnds(end), Some(life)) => life.lease_end = end,
            (Instruction::Stop, Some(life)) => life.stop(Ending::Killed, "", now),
            (Instruction::Warn, Some(life)) => life.warn(),
            (Instruction::Resize { version, .. }, _) if version <= self.status.version => {}
            (Instruction::Resize { version, limits }, _) => {
                let resize = |cgroup: &Cgroup| cgroup.resize(&limits?).map_err(|error| error.to_string());
                self.status.resize_error = self.task.cgroup().map_or(Ok(()), resize).err().unwrap_or_default();
                self.status.version = version;
            }
        }
    }

    fn conclude(&mut self, exit: Exit) {
        self.life = None;
        self.task.cgroup().inspect(|cgroup| cgroup.remove());
        remove_scratch(&self.task.scratch);
        self.capture.close();
        self.status.exit = Some(exit);
    }

    fn wait(&self, until: Millis, now: Millis) -> io::Result<()> {
        // The timeout of `poll` stands still while the machine is suspended.
        let until = Expiration::OneShot(Duration::from_millis(until).into());
        self.timer.set(until, TimerSetTimeFlags::TFD_TIMER_ABSTIME)?;
        let inputs = [self.signals.as_fd(), self.timer.as_fd()].into_iter().chain(self.capture.awaited(now));
        let inputs = inputs.map(|input| PollFd::new(input, PollFlags::POLLIN));
        match poll(&mut inputs.chain([self.line.awaited()]).collect::<Vec<_>>(), PollTimeout::NONE) {
            Ok(_) | Err(nix::Error::EINTR | nix::Error::ENOMEM) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }
}
