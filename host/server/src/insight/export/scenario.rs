//! The part of a scenario's format that a snapshot writes. Times are in seconds. See `docs/scenarios.md`.

use heddle_workload::Settings;
use serde::Serialize;

/// The format's limit.
pub const MOST_IN_A_GROUP: u64 = 2_000_000;

#[derive(Serialize)]
pub struct Scenario<'a> {
    pub description: String,
    pub settings: Settings,
    pub nodes: Vec<Nodes<'a>>,
    pub apps: Vec<App<'a>>,
    pub expect: serde_json::Value,
}

#[derive(Serialize)]
pub struct Nodes<'a> {
    pub count: usize,
    pub resources: String,
    #[serde(skip_serializing_if = "is_default")]
    pub label: Option<&'a str>,
    #[serde(skip_serializing_if = "is_default")]
    pub exclusive: Option<bool>,
}

#[derive(Default, Serialize)]
pub struct App<'a> {
    pub name: String,
    pub queue: String,
    pub user: String,
    pub priority: i32,
    pub age: f64,
    #[serde(skip_serializing_if = "is_default")]
    pub label: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub tags: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub deadline: Option<f64>,
    #[serde(skip_serializing_if = "is_default")]
    pub master: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub master_node: Option<String>,
    /// An empty list says that the master runs.
    #[serde(skip_serializing_if = "is_default")]
    pub running: Option<Vec<Group<'a>>>,
    #[serde(skip_serializing_if = "is_default")]
    pub waiting: Vec<Group<'a>>,
}

#[derive(Clone, Default, PartialEq, Serialize)]
pub struct Group<'a> {
    pub count: u64,
    pub resources: String,
    #[serde(skip_serializing_if = "is_default")]
    pub age: f64,
    #[serde(skip_serializing_if = "is_default")]
    pub node: Option<String>,
    pub priority: i32,
    #[serde(skip_serializing_if = "is_default")]
    pub label: Option<&'a str>,
    #[serde(skip_serializing_if = "is_default")]
    pub checkpoint_interval: Option<f64>,
    #[serde(skip_serializing_if = "is_default")]
    pub time_limit: Option<f64>,
    #[serde(skip_serializing_if = "is_default")]
    pub times_preempted: u32,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
