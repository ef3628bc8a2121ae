//! A workload. These types are also the file format: see `docs/workloads.md`.

use std::sync::{Arc, LazyLock};

use heddle_resource::Amounts;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::fields::{self, Version, amounts, is_default, is_one, one, settings};
use crate::time;

pub const DEFAULT_QUEUE: &str = "default";
pub const DEFAULT_USER: &str = "user";
pub const DEFAULT_RACK: &str = "/default-rack";

/// Hadoop's keys and their values.
pub type Settings = IndexMap<String, String>;

/// Deserializing checks each field alone. [`Workload::check`] checks them against each other.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a workload: a map with `nodes`, `apps` and `settings`")]
pub struct Workload {
    pub version: Version,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<Value>,
    #[serde(with = "settings", skip_serializing_if = "IndexMap::is_empty")]
    pub settings: Settings,
    /// The last tick.
    #[serde(with = "time::optional", skip_serializing_if = "Option::is_none")]
    pub until: Option<u64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub nodes: Vec<NodeGroup>,
    #[serde(deserialize_with = "fields::apps", skip_serializing_if = "Vec::is_empty")]
    pub apps: Vec<App>,
    /// A policy scenario's expectations, uninterpreted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expect: Option<Value>,
}

/// Equal nodes. A cluster's nodes are named `n1`, `n2`, ... in order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a group of nodes: a map with `resources`")]
pub struct NodeGroup {
    #[serde(default = "one", deserialize_with = "fields::count", skip_serializing_if = "is_one")]
    pub count: u32,
    #[serde(with = "amounts")]
    pub resources: Amounts,
    #[serde(default = "default_rack", skip_serializing_if = "is_default_rack")]
    pub rack: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    #[serde(default = "one", skip_serializing_if = "is_one")]
    pub exclusive: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an app: a map with `name` and `tasks`")]
pub struct App {
    pub name: String,
    #[serde(default = "default_queue", skip_serializing_if = "is_default_queue")]
    pub queue: Arc<str>,
    #[serde(default = "default_user", skip_serializing_if = "is_default_user")]
    pub user: Arc<str>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<String>,
    #[serde(default, deserialize_with = "fields::optional_integer", skip_serializing_if = "Option::is_none")]
    pub priority: Option<i32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    #[serde(default, with = "time", skip_serializing_if = "is_default")]
    pub submit: u64,
    /// Without one, the app is unmanaged.
    #[serde(default, with = "amounts::optional", skip_serializing_if = "Option::is_none")]
    pub master: Option<Arc<Amounts>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tasks: Vec<TaskGroup>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    /// After submission.
    #[serde(default, with = "time::optional", skip_serializing_if = "Option::is_none")]
    pub deadline: Option<u64>,
    /// After submission; the scheduler then kills the app.
    #[serde(default, with = "time::optional", skip_serializing_if = "Option::is_none")]
    pub lifetime: Option<u64>,
}

/// Equal tasks.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a group of tasks: a map with `resources` and `duration`")]
pub struct TaskGroup {
    #[serde(default = "one", deserialize_with = "fields::count", skip_serializing_if = "is_one")]
    pub count: u32,
    #[serde(with = "amounts")]
    pub resources: Arc<Amounts>,
    #[serde(default, with = "time", skip_serializing_if = "is_default")]
    pub duration: u64,
    /// Lower goes first.
    #[serde(default = "one", deserialize_with = "fields::integer", skip_serializing_if = "is_one")]
    pub priority: i32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// Preferred nodes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hosts: Vec<String>,
    /// Asked for once all lower stages are done.
    #[serde(default, deserialize_with = "fields::integer", skip_serializing_if = "is_default")]
    pub stage: i32,
    /// Not asked for until this long after the master's first heartbeat.
    #[serde(default, with = "time", skip_serializing_if = "is_default")]
    pub delay: u64,
    /// A preempted task resumes from its last checkpoint.
    #[serde(default, with = "time::optional", skip_serializing_if = "Option::is_none")]
    pub checkpoint_interval: Option<u64>,
    /// What the submitter declares that a task needs at most. Policies see it; nothing enforces it.
    #[serde(default, with = "time::optional", skip_serializing_if = "Option::is_none")]
    pub time_limit: Option<u64>,
    /// In order of time.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub resizes: Vec<Resize>,
}

/// A running task's change of size.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a resize: a map with `after` and `resources`")]
pub struct Resize {
    /// How much of its duration the task has behind it.
    #[serde(with = "time")]
    pub after: u64,
    /// A type that is left out stays as it is.
    #[serde(with = "amounts")]
    pub resources: Arc<Amounts>,
}

impl Workload {
    pub fn node_count(&self) -> u64 {
        self.nodes.iter().map(|group| u64::from(group.count)).sum()
    }
}

impl NodeGroup {
    /// Unlabelled nodes in the default rack.
    pub fn new(count: u32, resources: Amounts) -> Self {
        Self { count, resources, rack: default_rack(), label: None, exclusive: true }
    }
}

impl App {
    /// An unmanaged app, with the file format's defaults.
    pub fn new(name: impl Into<String>, tasks: Vec<TaskGroup>) -> Self {
        Self {
            name: name.into(),
            queue: default_queue(),
            user: default_user(),
            groups: Vec::new(),
            priority: None,
            label: None,
            submit: 0,
            master: None,
            tasks,
            tags: Vec::new(),
            deadline: None,
            lifetime: None,
        }
    }

    /// A name that a trace leaves empty keeps its default.
    pub(crate) fn owned_by(self, user: Option<&str>, queue: Option<&str>) -> Self {
        let given = |name: Option<&str>| name.map(str::trim).filter(|name| !name.is_empty()).map(Arc::from);
        Self { user: given(user).unwrap_or(self.user), queue: given(queue).unwrap_or(self.queue), ..self }
    }
}

impl TaskGroup {
    /// With the file format's defaults.
    pub fn new(count: u32, resources: impl Into<Arc<Amounts>>, duration: u64) -> Self {
        Self {
            count,
            resources: resources.into(),
            duration,
            priority: 1,
            label: None,
            hosts: Vec::new(),
            stage: 0,
            delay: 0,
            checkpoint_interval: None,
            time_limit: None,
            resizes: Vec::new(),
        }
    }
}

fn default_queue() -> Arc<str> {
    static QUEUE: LazyLock<Arc<str>> = LazyLock::new(|| DEFAULT_QUEUE.into());
    QUEUE.clone()
}

fn default_user() -> Arc<str> {
    static USER: LazyLock<Arc<str>> = LazyLock::new(|| DEFAULT_USER.into());
    USER.clone()
}

fn default_rack() -> String {
    DEFAULT_RACK.into()
}

fn is_default_queue(queue: &str) -> bool {
    queue == DEFAULT_QUEUE
}

fn is_default_user(user: &str) -> bool {
    user == DEFAULT_USER
}

fn is_default_rack(rack: &str) -> bool {
    rack == DEFAULT_RACK
}
