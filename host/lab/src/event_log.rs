//! The event log, as JSON Lines.

use std::io::{self, Write};

use heddle_core::Cause;
use heddle_resource::{ResourceTypes, Resources};
use heddle_sdk::NodeId;
use serde::{Serialize, Serializer};

use crate::{Event, Observer, Run, Scene};

pub struct EventLog<W> {
    out: W,
    failure: Option<io::Error>,
}

#[derive(Default, Serialize)]
struct Line<'a> {
    t: f64,
    event: &'static str,
    /// Empty for a fault.
    app: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    queue: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    container: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    group: Option<Group>,
    #[serde(skip_serializing_if = "Option::is_none")]
    node: Option<NodeName>,
    #[serde(skip_serializing_if = "Option::is_none")]
    resources: Option<Named<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    lost_seconds: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
    #[serde(rename = "for", skip_serializing_if = "Option::is_none")]
    beneficiary: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    policy: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    digest: Option<&'a str>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Group {
    Index(u32),
    Master(&'static str),
}

struct NodeName(NodeId);

impl Serialize for NodeName {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(&format_args!("n{}", self.0.0 + 1))
    }
}

/// Amounts by name, as in a workload.
pub struct Named<'a>(pub &'a ResourceTypes, pub Resources);

impl Serialize for Named<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(self.0.named(self.1))
    }
}

impl<W: Write> EventLog<W> {
    pub fn new(out: W) -> Self {
        Self { out, failure: None }
    }

    /// The writer, or the first error in writing to it.
    pub fn finish(mut self) -> io::Result<W> {
        self.failure.map_or_else(|| self.out.flush(), Err).map(|()| self.out)
    }

    fn write(&mut self, line: &Line) {
        let written = serde_json::to_writer(&mut self.out, line)
            .map_err(io::Error::from)
            .and_then(|()| self.out.write_all(b"\n"));
        self.failure = self.failure.take().or(written.err());
    }
}

impl<W: Write> Observer for EventLog<W> {
    fn event(&mut self, event: &Event, scene: &Scene) {
        let t = scene.now as f64 / 1000.0;
        let about = |event, app| Line { t, event, app: scene.app_name(app), ..Line::default() };
        let about_run = |event, run: &Run| Line { container: Some(run.number), ..about(event, run.app) };
        fn because<'a>(line: Line<'a>, cause: &'a Cause, scene: &Scene<'a>) -> Line<'a> {
            let (policy, digest) = (Some(cause.policy.name.as_str()), Some(cause.policy.digest.as_str()));
            Line {
                reason: Some(&cause.reason),
                beneficiary: cause.beneficiary.map(|app| scene.name_of(app)),
                policy,
                digest,
                ..line
            }
        }
        let fault;
        self.write(&match *event {
            Event::Accept { app, queue } => Line { queue: Some(scene.queue_path(queue)), ..about("accept", app) },
            Event::Reject { app, reason } => Line { reason: Some(reason), ..about("reject", app) },
            Event::Allocate(run) => Line {
                group: Some(run.group.map_or(Group::Master("master"), Group::Index)),
                node: Some(NodeName(run.node)),
                resources: Some(Named(&scene.scheduler.config().resource_types, run.size)),
                ..about_run("allocate", run)
            },
            Event::Resize { run, .. } => Line {
                resources: Some(Named(&scene.scheduler.config().resource_types, run.size)),
                ..about_run("resize", run)
            },
            Event::Reserve { app, node } => Line { node: Some(NodeName(node)), ..about("reserve", app) },
            Event::Warn { run, cause, .. } => because(about_run("warn", run), cause, scene),
            Event::Observe { run, cause } => because(about_run("observe", run), cause, scene),
            Event::Preempt { run, cause, lost } => {
                // Under lazy preemption it is not a round that kills, but the allocation that wants the room.
                let name = if scene.scheduler.config().preemption.lazy { "reclaim" } else { "preempt" };
                because(Line { lost_seconds: Some(lost as f64 / 1000.0), ..about_run(name, run) }, cause, scene)
            }
            Event::Finish { app } => about("finish", app),
            Event::Fail { app, reason } => Line { reason: Some(reason), ..about("fail", app) },
            Event::Expire { app } => about("expire", app),
            Event::Fault(record) => {
                fault = format!("as {} it {}", record.role, record.fault);
                let (policy, digest) = (Some(record.policy.name.as_str()), Some(record.policy.digest.as_str()));
                Line { t, event: "fault", reason: Some(&fault), policy, digest, ..Line::default() }
            }
            Event::Started { .. } | Event::Lose { .. } | Event::Complete(_) => return,
        });
    }

    fn has_seen_enough(&self) -> bool {
        self.failure.is_some()
    }
}
