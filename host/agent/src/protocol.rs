//! What an agent and a supervisor tell each other.

use std::collections::BTreeMap;
use std::path::PathBuf;

use heddle_api::v1::{self, container};
use serde::{Deserialize, Serialize};

use crate::cgroup::{Cgroup, Limits};
use crate::clock::Millis;
use crate::output::Progress;

/// All that a supervisor needs to run a task, and that an agent needs to clear up after one.
#[derive(Clone, Serialize, Deserialize)]
pub struct Task {
    pub arguments: Vec<String>,
    pub environment: BTreeMap<String, String>,
    pub directory: String,
    pub or_scratch: bool,
    pub scratch: PathBuf,
    pub run_as: RunAs,
    pub warning_signal: Option<i32>,
    pub gpus: Vec<String>,
    pub cgroup: Option<(Cgroup, Limits)>,
    pub open_files: u64,
    pub version: u32,
    pub time_limit_ms: Option<u64>,
    pub kill_delay_ms: u64,
    pub output_bytes: u64,
    pub boot_id: String,
    pub lease_end: Millis,
}

impl Task {
    pub fn cgroup(&self) -> Option<&Cgroup> {
        self.cgroup.as_ref().map(|(cgroup, _)| cgroup)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub enum RunAs {
    Account(String),
    Anonymous(u32),
}

#[derive(Serialize, Deserialize)]
pub enum Instruction {
    LeaseEnds(Millis),
    Stop,
    Warn,
    /// An error says why the size has no limits.
    Resize {
        version: u32,
        limits: Result<Limits, String>,
    },
    /// How far the slowest reader has come, if any holds the task back.
    Followed(Option<u64>),
    /// The host has the exit, so there is no need to wait for room on the disk.
    Dismiss,
}

/// Sent whole when it changes. The last one is the task's `exit` file.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Status {
    pub version: u32,
    pub resize_error: String,
    /// The id of the command's process and session.
    pub leader: Option<i32>,
    pub exit: Option<Exit>,
    pub output: Progress,
}

impl Status {
    /// For a task that never had a supervisor.
    pub fn ended(exit: Exit) -> Self {
        Self { exit: Some(exit), output: Progress { is_complete: true, ..Progress::default() }, ..Self::default() }
    }

    pub fn report(&self, container: &str) -> v1::ContainerReport {
        let exit = self.exit.clone().map(|Exit { ending, code, reason }| v1::Exit { ending, code, reason });
        let resize_error = self.resize_error.clone();
        v1::ContainerReport { container: container.into(), version: self.version, resize_error, exit }
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Exit {
    ending: i32,
    code: i32,
    reason: String,
}

impl Exit {
    /// A shell's codes.
    pub const CANNOT_RUN: i32 = 126;
    pub const NOT_FOUND: i32 = 127;
    pub const SIGKILL: i32 = 128 + 9;
    pub const SIGTERM: i32 = 128 + 15;

    pub fn new(ending: container::Ending, code: i32, reason: impl ToString) -> Self {
        Self { ending: ending.into(), code, reason: reason.to_string() }
    }

    pub fn not_started(reason: impl ToString) -> Self {
        Self::new(container::Ending::NotStarted, Self::CANNOT_RUN, reason)
    }
}
