use std::process::Command;

use nix::sys::signal::Signal;

use super::{Output, Process, wait_for};

/// A host or an agent, which can be killed and started again as it was.
pub struct Daemon {
    pub command: Command,
    pub process: Process,
}

impl Daemon {
    pub fn start(mut command: Command) -> Self {
        Self { process: Process::start(&mut command), command }
    }

    /// `kill -9`. Its tasks and their supervisors go on.
    pub fn kill(&mut self) {
        self.process.kill();
    }

    /// TERM, and wait.
    #[track_caller]
    pub fn stop(&mut self) -> Output {
        self.process.signal(Signal::SIGTERM);
        self.process.finish()
    }

    /// After a `kill -9`, if it still runs.
    pub fn restart(&mut self) {
        self.kill();
        self.process = Process::start(&mut self.command);
    }

    /// The line that begins with `ready`, or how it ended without one.
    #[track_caller]
    pub fn ready(&mut self) -> Result<String, Output> {
        wait_for("a line that begins with `ready`", || {
            let is_ready = |line: &&str| line.starts_with("ready") && line.ends_with('\n');
            let line = self.process.stderr().split_inclusive('\n').find(is_ready).map(String::from);
            line.map(Ok).or_else(|| self.process.ended().map(|_| Err(self.process.finish())))
        })
    }
}
