//! Commands that a test starts, with what they print.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::process::{Child, Command, ExitStatus, Stdio};

use nix::sys::signal::{self, Signal};
use nix::unistd::Pid;
use serde_json::Value;

use super::{wait_for, wait_until};

/// A command in the background. It is killed when dropped.
pub struct Process {
    child: Child,
    stdout: File,
    stderr: File,
}

#[derive(Debug)]
pub struct Output {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

#[track_caller]
pub fn run(command: &mut Command) -> Output {
    Process::start(command).finish()
}

impl Process {
    pub fn start(command: &mut Command) -> Self {
        let (stdout, stderr) = (tempfile::tempfile().unwrap(), tempfile::tempfile().unwrap());
        command.stdin(Stdio::null()).stdout(stdout.try_clone().unwrap()).stderr(stderr.try_clone().unwrap());
        Self { child: command.spawn().unwrap(), stdout, stderr }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// So far.
    pub fn stdout(&self) -> String {
        contents(&self.stdout)
    }

    /// So far.
    pub fn stderr(&self) -> String {
        contents(&self.stderr)
    }

    #[track_caller]
    pub fn wait_for_stdout(&self, part: &str) {
        wait_until(&format!("{part:?} on standard output"), || self.stdout().contains(part));
    }

    #[track_caller]
    pub fn wait_for_stderr(&self, part: &str) {
        wait_until(&format!("{part:?} on standard error"), || self.stderr().contains(part));
    }

    pub fn ended(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().unwrap()
    }

    pub fn signal(&mut self, signal: Signal) {
        if self.ended().is_none() {
            signal::kill(Pid::from_raw(self.id() as i32), signal).unwrap();
        }
    }

    /// `kill -9`.
    pub fn kill(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }

    #[track_caller]
    pub fn finish(&mut self) -> Output {
        let code = wait_for("the command to end", || self.ended()).code();
        Output { code, stdout: self.stdout(), stderr: self.stderr() }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let was_running = self.ended().is_none();
        self.kill();
        if was_running && std::thread::panicking() {
            eprintln!("--- process {} had printed:\n{}", self.id(), last_lines(&(self.stdout() + &self.stderr())));
        }
    }
}

fn last_lines(text: &str) -> String {
    text.lines().skip(text.lines().count().saturating_sub(60)).collect::<Vec<_>>().join("\n")
}

/// Without moving the offset, which the writer shares.
fn contents(file: &File) -> String {
    let mut bytes = vec![0; file.metadata().unwrap().len() as usize];
    file.read_exact_at(&mut bytes, 0).unwrap();
    String::from_utf8_lossy(&bytes).into()
}

impl Output {
    /// Standard output, after checking that the command succeeded.
    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!(self.code, Some(0), "{}{}", self.stdout, self.stderr);
        self.stdout
    }

    /// The one line that a successful command printed, such as an id or a token.
    #[track_caller]
    pub fn line(self) -> String {
        let printed = self.success();
        assert_eq!(printed.lines().count(), 1, "{printed}");
        printed.trim_end().into()
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.success()).unwrap()
    }

    /// Standard error, after checking that the command was refused.
    #[track_caller]
    pub fn refusal(self) -> String {
        assert_eq!(self.code, Some(2), "{}{}", self.stdout, self.stderr);
        self.stderr
    }
}
