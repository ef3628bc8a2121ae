//! INTERFACE SKETCH: the simulator is written against these names. Times are milliseconds.

use std::path::Path;
use std::sync::Arc;

use heddle_resource::Amounts;
use indexmap::IndexMap;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Workload {
    pub settings: IndexMap<String, String>,
    pub until: Option<u64>,
    pub nodes: Vec<NodeGroup>,
    pub apps: Vec<App>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct NodeGroup {
    pub count: u32,
    pub resources: Amounts,
    pub rack: String,
    pub label: Option<String>,
    pub exclusive: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct App {
    pub name: String,
    pub queue: Arc<str>,
    pub user: Arc<str>,
    pub groups: Vec<String>,
    pub priority: Option<i32>,
    pub label: Option<String>,
    pub submit: u64,
    pub master: Option<Arc<Amounts>>,
    pub tasks: Vec<TaskGroup>,
    pub tags: Vec<String>,
    /// After submission.
    pub deadline: Option<u64>,
    /// After submission; the scheduler then kills the app.
    pub lifetime: Option<u64>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TaskGroup {
    pub count: u32,
    pub resources: Arc<Amounts>,
    pub duration: u64,
    pub priority: i32,
    pub label: Option<String>,
    pub hosts: Vec<String>,
    pub stage: i32,
    pub delay: u64,
    /// A preempted task resumes from its last checkpoint.
    pub checkpoint_interval: Option<u64>,
    /// What the submitter declares that a task needs at most. Policies see it; nothing enforces it.
    pub time_limit: Option<u64>,
}

/// A workload, and what its reader has to say of the file.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    pub workload: Workload,
    pub format: &'static str,
    /// Rows left out: the reason, and how many.
    pub skipped: Vec<(String, u64)>,
    /// What the reader assumed, a sentence each, for the summary.
    pub notes: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {}

/// Recognises the format by content.
pub fn read(_path: &Path) -> Result<Trace, Error> {
    todo!()
}
