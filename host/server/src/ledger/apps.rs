//! Apps, and what they ask for.

use std::collections::BTreeMap;
use std::sync::Arc;

use heddle_sdk::{Millis, Resources};
use serde::{Deserialize, Serialize};

use super::{Container, NodeName, Size};

/// The request under which the host asks for an app's [`Tasks`].
pub const TASKS_REQUEST: u32 = 0;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Submission {
    pub retry_key: String,
    pub name: String,
    pub user: String,
    pub groups: Vec<String>,
    pub run_as: RunAs,
    /// As it was typed.
    pub queue: String,
    /// The subtree that it may not be placed outside.
    pub confined_to: Option<String>,
    pub priority: Option<i32>,
    pub tags: Vec<String>,
    pub label: Option<String>,
    /// After submission.
    pub deadline: Option<Millis>,
    /// `None` for a framework, which asks for itself.
    pub tasks: Option<Tasks>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tasks {
    /// Emptied when the app ends, since its environment may hold secrets.
    pub command: Arc<Command>,
    pub wish: Wish,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RunAs {
    Account(String),
    /// A user id that no account has.
    Anonymous(u32),
}

impl Default for RunAs {
    fn default() -> Self {
        Self::Anonymous(super::FIRST_ANONYMOUS_ID)
    }
}

impl RunAs {
    /// Empty for an anonymous id.
    pub fn account(&self) -> &str {
        match self {
            Self::Account(account) => account,
            Self::Anonymous(_) => "",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Command {
    pub arguments: Vec<String>,
    pub environment: BTreeMap<String, String>,
    pub directory: String,
    pub warning_signal: String,
    #[serde(default)]
    pub or_scratch: bool,
}

/// Containers of one kind.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Wish {
    pub size: Size,
    pub count: u32,
    pub priority: i32,
    pub label: Option<String>,
    pub preferred_nodes: Vec<NodeName>,
    pub time_limit: Option<Millis>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Request {
    /// Its count is what is still outstanding.
    pub wish: Wish,
    /// When it last began to wait.
    pub since: Millis,
    /// Tasks that were interrupted and have not started again. The last starts first.
    pub retries: Vec<Task>,
    pub next_task: u32,
    /// Of its tasks that ran to their end: how many, for how long in all, and the longest.
    pub finished: (u32, Millis, Millis),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Task {
    pub number: u32,
    pub times_preempted: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// By a user or by its lifetime, rather than by coming to its end.
    pub killed: bool,
    pub exit_code: i32,
    pub reason: String,
}

impl Outcome {
    /// With the exit code that a shell gives for SIGKILL.
    pub fn killed(reason: impl Into<String>) -> Self {
        Self { killed: true, exit_code: 137, reason: reason.into() }
    }

    pub fn ended(exit_code: i32, reason: impl Into<String>) -> Self {
        Self { killed: false, exit_code, reason: reason.into() }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct App {
    pub submission: Submission,
    pub submitted: Millis,
    /// A leaf's path.
    pub queue: String,
    pub priority: i32,
    pub expires: Option<Millis>,
    /// It has passed the limits on parallel apps and on masters.
    pub active: bool,
    pub started: Option<Millis>,
    /// Its containers may still be stopping.
    pub end: Option<(Millis, Outcome)>,
    pub requests: BTreeMap<u32, Request>,
    /// Those that have not ended, and those that have and are still retained.
    pub containers: BTreeMap<u32, Container>,
    pub granted: u32,
    /// Containers that have not ended, and the room that they hold.
    pub live: u32,
    pub used: Size,
    pub succeeded: u32,
    pub failed: u32,
    pub preempted: u32,
    pub first_failure: Option<Outcome>,
}

impl App {
    /// Containers that it has still to be granted.
    pub fn waiting(&self) -> u32 {
        self.requests.values().fold(0, |sum, request| sum.saturating_add(request.wish.count))
    }

    /// Nothing more will happen to it.
    pub fn is_over(&self) -> bool {
        self.end.is_some() && self.live == 0
    }

    /// How it ends, once the host has run all its tasks.
    pub fn outcome_of_tasks(&self) -> Option<Outcome> {
        let done = self.submission.tasks.is_some() && self.end.is_none() && self.live == 0 && self.waiting() == 0;
        done.then(|| self.first_failure.clone().unwrap_or(Outcome::ended(0, "")))
    }

    pub fn live_containers(&self) -> impl Iterator<Item = (u32, &Container)> {
        let all = self.containers.iter().map(|(number, container)| (*number, container));
        all.filter(|(_, container)| container.end.is_none())
    }

    pub(super) fn ask(&mut self, id: u32, wish: &Wish, now: Millis) {
        let request = self.requests.entry(id).or_default();
        request.wait_from(now);
        request.wish = wish.clone();
    }

    pub(super) fn hold(&mut self, change: Resources) {
        self.used.0 += change;
    }
}

impl Request {
    pub(crate) fn wait_from(&mut self, now: Millis) {
        if self.wish.count == 0 {
            self.since = now;
        }
    }

    pub(crate) fn take_task(&mut self) -> Task {
        self.wish.count = self.wish.count.saturating_sub(1);
        self.retries.pop().unwrap_or_else(|| {
            self.next_task += 1;
            Task { number: self.next_task - 1, times_preempted: 0 }
        })
    }
}
