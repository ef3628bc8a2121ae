//! The fields of SLS's files.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::traces::json::{Known, Name};

/// A job, a rack, or the size of the cluster.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Record {
    #[serde(rename = "job.id")]
    pub id: Name,
    #[serde(rename = "job.user")]
    pub user: Name,
    #[serde(rename = "job.queue.name")]
    pub queue: Name,
    #[serde(rename = "job.label.expression")]
    pub label: Name,
    #[serde(rename = "job.start.ms")]
    pub start: Known,
    #[serde(rename = "job.end.ms")]
    pub end: Known,
    #[serde(rename = "job.count")]
    pub copies: Known,
    #[serde(rename = "job.tasks")]
    pub tasks: Vec<Task>,
    #[serde(rename = "am.type")]
    pub kind: Name,
    #[serde(rename = "yarn.sls.am.type")]
    pub kind_in_full: Name,
    #[serde(rename = "am.memory-mb")]
    pub memory: Known,
    #[serde(rename = "am.vcores")]
    pub vcores: Known,
    pub rack: Name,
    pub nodes: Option<Vec<Node>>,
    #[serde(rename = "num.nodes")]
    pub node_count: Known,
    #[serde(rename = "num.racks")]
    pub rack_count: Known,
    #[serde(flatten)]
    pub others: Others,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Task {
    pub count: Known,
    #[serde(rename = "container.host")]
    pub host: Name,
    #[serde(rename = "container.start.ms")]
    pub start: Known,
    #[serde(rename = "container.end.ms")]
    pub end: Known,
    #[serde(rename = "container.duration.ms", alias = "duration.ms")]
    pub duration: Known,
    #[serde(rename = "container.request.delay")]
    pub delay: Known,
    #[serde(rename = "container.priority")]
    pub priority: Known,
    #[serde(rename = "container.type")]
    pub kind: Name,
    #[serde(rename = "container.execution.type")]
    pub execution: Name,
    #[serde(rename = "container.memory-mb")]
    pub memory: Known,
    #[serde(rename = "container.vcores")]
    pub vcores: Known,
    #[serde(rename = "container.yarn.io/gpu")]
    pub gpus: Known,
    #[serde(flatten)]
    pub others: Others,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Node {
    #[serde(rename = "node")]
    _name: Name,
    #[serde(rename = "memory-mb")]
    pub memory: Known,
    pub vcores: Known,
    #[serde(rename = "yarn.io/gpu")]
    pub gpus: Known,
    pub labels: Name,
    #[serde(flatten)]
    pub others: Others,
}

pub type Others = BTreeMap<String, IgnoredAny>;
