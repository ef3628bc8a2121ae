//! The job and topology files of Hadoop's Scheduler Load Simulator.

pub(super) mod cluster;
mod records;

use std::collections::BTreeSet;

use self::cluster::Hosts;
use self::records::{Node, Others, Record, Task};
use super::collector::{Collector, NO_SUBMIT_TIME, Reason, merged, saturated};
use super::json::each_record;
use crate::input::Input;
use crate::recognise::Format;
use crate::size::Size;
use crate::{App, DEFAULT_RACK, Fault, NodeGroup, TaskGroup, Trace};

pub(crate) const FORMAT: Format = Format { name: "Hadoop SLS", read };

pub(super) const MAP_PRIORITY: i32 = 20;
pub(super) const REDUCE_PRIORITY: i32 = 10;
pub(super) const REDUCES_WAIT: &str = "Reduces are asked for once all of their job's maps are done.";
const OPPORTUNISTIC: &str = "Opportunistic containers are scheduled as guaranteed ones.";
/// A field that SLS knows and a replay has no use for.
const UNUSED: &str = "container.allocation.id";

#[derive(Default)]
struct Reader {
    found: Collector,
    hosts: Hosts,
    /// The nodes and racks that the file asks for.
    cluster: Option<(u64, u64)>,
    unknown_fields: BTreeSet<String>,
    jobs: u64,
}

fn read(input: Input) -> Result<Trace, Fault> {
    let mut reader = Reader::default();
    each_record(input, |record| reader.take(record))?;
    let Reader { mut found, hosts, cluster, unknown_fields, .. } = reader;
    if !unknown_fields.is_empty() {
        found.note(&format!("These fields are ignored: {}.", Vec::from_iter(unknown_fields).join(", ")));
    }
    found.trace.suggested_nodes = match cluster {
        Some((nodes, racks)) => cluster::generated(nodes, racks, found.largest())?,
        None => hosts.nodes(found.largest()),
    };
    found.finish()
}

pub(super) fn is(kind: Option<&str>, wanted: &str) -> bool {
    kind.is_some_and(|kind| kind.trim().eq_ignore_ascii_case(wanted))
}

impl Reader {
    fn take(&mut self, record: Record) -> Result<(), Fault> {
        self.notice(&record.others);
        if let Some(nodes) = &record.nodes {
            let rack = cluster::rack_path(record.rack.get().unwrap_or(DEFAULT_RACK));
            return nodes.iter().try_for_each(|node| self.node(node, &rack));
        }
        if let Some(nodes) = record.node_count.0 {
            self.cluster = Some((nodes, record.rack_count.or(1)));
            if record.tasks.is_empty() {
                return Ok(());
            }
        }
        let job = self.job(&record);
        if let Ok(app) = &job {
            let extra = record.copies.or(1).saturating_sub(1);
            self.found.generate(extra.saturating_mul(1 + app.tasks.len() as u64))?;
            (0..extra).try_for_each(|_| self.found.add(job.clone()))?;
        }
        self.found.add(job)
    }

    fn job(&mut self, job: &Record) -> Result<App, Reason> {
        self.jobs += 1;
        let submit = job.start.0.ok_or(NO_SUBMIT_TIME)?;
        let is_stream = is(job.kind.get().or(job.kind_in_full.get()), "stream");
        let span = job.end.0.and_then(|end| end.checked_sub(submit)).filter(|&span| is_stream && span > 0);
        let tasks = merged(job.tasks.iter().filter_map(|task| self.task(task, span)));
        if tasks.is_empty() {
            return Err("a job with no task");
        }
        let name = job.id.get().map_or_else(|| format!("job{}", self.jobs), String::from);
        let master = Size::new(job.memory.or(Size::MINIMUM.memory_mib), job.vcores.or(1));
        let label = job.label.get().map(String::from);
        let app = App { submit, label, master: Some(master.amounts().into()), ..App::new(name, tasks) };
        Ok(app.owned_by(job.user.get().or(Some("default")), job.queue.get()))
    }

    /// A stream's tasks are restarted until their job's `span` is over.
    fn task(&mut self, task: &Task, span: Option<u64>) -> Option<TaskGroup> {
        self.notice(&task.others);
        self.hosts.see(task.host.get());
        let Some(duration) = span.or(task.duration.0).or_else(|| task.end.0?.checked_sub(task.start.0?)) else {
            self.found.skip("a task with no duration");
            return None;
        };
        let is_reduce = is(task.kind.get(), "reduce");
        let is_opportunistic = is(task.execution.get(), "opportunistic");
        let notes =
            [(task.host.get().is_some(), Hosts::IGNORED), (is_reduce, REDUCES_WAIT), (is_opportunistic, OPPORTUNISTIC)];
        notes.into_iter().filter(|&(applies, _)| applies).for_each(|(_, note)| self.found.note(note));
        let size = Size {
            memory_mib: task.memory.or(Size::MINIMUM.memory_mib),
            vcores: task.vcores.or(1),
            gpus: task.gpus.or(0),
        };
        Some(TaskGroup {
            priority: task.priority.0.map_or(MAP_PRIORITY, |priority| priority.try_into().unwrap_or(i32::MAX)),
            stage: is_reduce.into(),
            delay: task.delay.or(0),
            ..TaskGroup::new(saturated(task.count.or(1).max(1)), size.amounts(), duration)
        })
    }

    /// Labels are written as `first, second(exclusive=false)`.
    fn node(&mut self, node: &Node, rack: &str) -> Result<(), Fault> {
        self.notice(&node.others);
        let mut labels = node.labels.get().unwrap_or("").split(',');
        let first = labels.next().unwrap_or("");
        let (label, options) = first.split_once('(').unwrap_or((first, ""));
        if labels.next().is_some() {
            self.found.note("A node with several labels keeps its first, as a YARN node has one partition.");
        }
        let Size { memory_mib, vcores, .. } = cluster::NODE;
        let size =
            Size { memory_mib: node.memory.or(memory_mib), vcores: node.vcores.or(vcores), gpus: node.gpus.or(0) };
        self.found.add_nodes(NodeGroup {
            rack: rack.into(),
            label: Some(label.trim().to_owned()).filter(|label| !label.is_empty()),
            exclusive: !options.to_lowercase().contains("false"),
            ..NodeGroup::new(1, size.amounts())
        })
    }

    fn notice(&mut self, others: &Others) {
        const MOST_NAMED: usize = 10;
        for field in others.keys().filter(|field| *field != UNUSED) {
            if self.unknown_fields.len() < MOST_NAMED {
                self.unknown_fields.insert(format!("{:.60}", field.escape_debug().to_string()));
            }
        }
    }
}
