//! A task's processes, from the start of its command until the last of them is gone.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use heddle_api::v1::container::Ending;
use nix::libc;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::TICK;
use super::capture::Capture;
use super::child::Child;
use crate::cgroup::Cgroup;
use crate::clock::{self, Millis};
use crate::processes;
use crate::protocol::{Exit, Task};

/// While processes are dying: those that are not our children give no event.
const RECHECK: Millis = 20;
const LEASE_ENDED: &str = "its node was out of touch with the host for longer than the lease";

pub struct Life<'a> {
    task: &'a Task,
    child: Child,
    pub lease_end: Millis,
    time_up: Millis,
    next_oom_check: Millis,
    /// How the command itself ended.
    outcome: Option<ExitStatus>,
    end: Option<End>,
}

/// The first cause is the one that is reported.
struct End {
    ending: Ending,
    reason: &'static str,
    kill_at: Millis,
}

impl<'a> Life<'a> {
    pub fn begin(task: &'a Task, capture: &mut Capture) -> Result<Self, Exit> {
        let now = clock::now();
        if now >= task.lease_end {
            return Err(Exit::new(Ending::Lost, Exit::SIGKILL, LEASE_ENDED));
        }
        Ok(Self {
            task,
            child: Child::spawn(task, capture).map_err(Exit::not_started)?,
            lease_end: task.lease_end,
            time_up: task.time_limit_ms.map_or(Millis::MAX, |limit| now.saturating_add(limit)),
            next_oom_check: now + TICK,
            outcome: None,
            end: None,
        })
    }

    pub fn leader(&self) -> Pid {
        self.child.id
    }

    pub fn warn(&self) {
        if let Some(Ok(signal)) = self.task.warning_signal.filter(|_| self.outcome.is_none()).map(Signal::try_from) {
            let _ = kill(self.child.id, signal);
        }
    }

    /// TERM now, and KILL after the delay.
    pub fn stop(&mut self, ending: Ending, reason: &'static str, now: Millis) {
        if self.end.is_none() {
            self.end = Some(End { ending, reason, kill_at: now + self.task.kill_delay_ms });
            let members = self.members();
            processes::signal(&if members.is_empty() { processes::descendants() } else { members }, Signal::SIGTERM);
        }
    }

    fn kill(&mut self, ending: Ending, reason: &'static str, now: Millis) {
        self.end.get_or_insert(End { ending, reason, kill_at: now }).kill_at = now;
    }

    fn members(&self) -> Vec<Pid> {
        self.task.cgroup().map(Cgroup::processes).unwrap_or_default()
    }

    fn had_oom_kill(&self) -> bool {
        self.task.cgroup().is_some_and(Cgroup::had_oom_kill)
    }

    /// Does what is due. Returns the exit once no process is left.
    pub fn advance(&mut self, now: Millis) -> Option<Exit> {
        let has_children = self.reap();
        if let Some(outcome) = self.outcome {
            if !has_children && self.members().is_empty() {
                return Some(self.exit(outcome));
            }
            self.stop(Ending::Exited, "", now);
        }
        if now >= self.lease_end {
            self.kill(Ending::Lost, LEASE_ENDED, now);
        } else if now >= self.time_up {
            self.stop(Ending::TimeLimit, "it ran for longer than its time limit", now);
        }
        // The kernel kills only one process in v1. What is left of the task might hang, or seem to succeed.
        if now >= self.next_oom_check {
            self.next_oom_check = now + TICK;
            if self.had_oom_kill() {
                self.kill(Ending::Exited, "", now);
            }
        }
        if self.end.as_ref().is_some_and(|end| now >= end.kill_at) {
            self.task.cgroup().inspect(|cgroup| cgroup.kill());
            processes::signal(&processes::descendants(), Signal::SIGKILL);
        }
        None
    }

    pub fn next_deadline(&self, now: Millis) -> Millis {
        if self.end.is_some() { now + RECHECK } else { self.lease_end.min(self.time_up) }
    }

    /// Whether any child is left.
    fn reap(&mut self) -> bool {
        loop {
            let mut status = 0;
            // SAFETY: `status` outlives the call. The wrapper in nix loses a child that a real-time signal has ended.
            match unsafe { libc::waitpid(-1, &mut status, libc::WNOHANG) } {
                id @ ..=0 => return id == 0,
                id if id == self.child.id.as_raw() => _ = self.outcome.get_or_insert(ExitStatus::from_raw(status)),
                _ => {}
            }
        }
    }

    fn exit(&mut self, outcome: ExitStatus) -> Exit {
        let code = outcome.code().unwrap_or(128 + outcome.signal().unwrap_or(0));
        if let Some(complaint) = self.child.complaint() {
            return Exit::new(Ending::NotStarted, code, complaint);
        }
        match self.end.as_ref().map_or((Ending::Exited, ""), |end| (end.ending, end.reason)) {
            (Ending::Exited, _) if self.had_oom_kill() => {
                Exit::new(Ending::OutOfMemory, Exit::SIGKILL, "it ran out of memory, and the kernel killed it")
            }
            // However politely it left, it did not succeed.
            (Ending::TimeLimit, reason) if code == 0 => Exit::new(Ending::TimeLimit, Exit::SIGTERM, reason),
            (ending, reason) => Exit::new(ending, code, reason),
        }
    }
}
