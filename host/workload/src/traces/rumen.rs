//! Rumen's traces of MapReduce job histories.

use serde::Deserialize;

use super::collector::{Collector, NO_SUBMIT_TIME, Reason, merged};
use super::json::{Known, Name, each_record};
use super::sls::cluster::Hosts;
use super::sls::{MAP_PRIORITY, REDUCE_PRIORITY, REDUCES_WAIT};
use crate::input::Input;
use crate::recognise::Format;
use crate::size::Size;
use crate::{App, Fault, TaskGroup, Trace};

pub(crate) const FORMAT: Format = Format { name: "Rumen", read };

/// MapReduce's default.
const MASTER_MIB: u64 = 1536;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Job {
    #[serde(rename = "jobID")]
    id: Name,
    user: Name,
    queue: Name,
    submit_time: Known,
    map_tasks: Vec<Task>,
    reduce_tasks: Vec<Task>,
    job_properties: Option<Properties>,
    #[serde(rename = "jobMapMB")]
    map_memory: Known,
    #[serde(rename = "jobReduceMB")]
    reduce_memory: Known,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Task {
    attempts: Vec<Attempt>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Attempt {
    host_name: Name,
    result: Name,
    start_time: Known,
    finish_time: Known,
}

/// Text, since a job's settings may hold a `${variable}`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Properties {
    #[serde(rename = "mapreduce.map.memory.mb")]
    map_memory: Name,
    #[serde(rename = "mapreduce.map.cpu.vcores")]
    map_vcores: Name,
    #[serde(rename = "mapreduce.reduce.memory.mb")]
    reduce_memory: Name,
    #[serde(rename = "mapreduce.reduce.cpu.vcores")]
    reduce_vcores: Name,
    #[serde(rename = "yarn.app.mapreduce.am.resource.mb")]
    master_memory: Name,
    #[serde(rename = "yarn.app.mapreduce.am.resource.cpu-vcores")]
    master_vcores: Name,
}

fn read(input: Input) -> Result<Trace, Fault> {
    let (mut jobs, mut hosts) = (Collector::default(), Hosts::default());
    each_record(input, |job| {
        let app = app(job, &mut jobs, &mut hosts);
        jobs.add(app)
    })?;
    jobs.note("A task lasts as long as its successful attempt, or else its last; other attempts are not replayed.");
    jobs.note(Hosts::IGNORED);
    jobs.start_at_zero();
    jobs.trace.suggested_nodes = hosts.nodes(jobs.largest());
    jobs.finish()
}

fn app(job: Job, jobs: &mut Collector, hosts: &mut Hosts) -> Result<App, Reason> {
    let submit = job.submit_time.0.ok_or(NO_SUBMIT_TIME)?;
    let given = job.job_properties.unwrap_or_default();
    let at_least_minimum = |memory: Known| memory.or(0).max(Size::MINIMUM.memory_mib);
    let map = size(&given.map_memory, at_least_minimum(job.map_memory), &given.map_vcores);
    let reduce = size(&given.reduce_memory, at_least_minimum(job.reduce_memory), &given.reduce_vcores);
    let mut tasks = Vec::new();
    for (list, size, priority, stage) in
        [(job.map_tasks, map, MAP_PRIORITY, 0), (job.reduce_tasks, reduce, REDUCE_PRIORITY, 1)]
    {
        let like = TaskGroup { priority, stage, ..TaskGroup::new(1, size.amounts(), 0) };
        for task in &list {
            task.attempts.iter().for_each(|attempt| hosts.see(attempt.host_name.get()));
            match task.duration() {
                Some(duration) => tasks.push(TaskGroup { duration, ..like.clone() }),
                None => jobs.skip("a task with no finished attempt"),
            }
        }
    }
    if tasks.last().ok_or("a job in which no task ran")?.stage > 0 {
        jobs.note(REDUCES_WAIT);
    }
    let master = Some(size(&given.master_memory, MASTER_MIB, &given.master_vcores).amounts().into());
    let app = App { submit, master, ..App::new(job.id.get().unwrap_or(""), merged(tasks)) };
    Ok(app.owned_by(job.user.get(), job.queue.get()))
}

fn size(memory: &Name, default_mib: u64, vcores: &Name) -> Size {
    let positive = |setting: &Name| setting.get()?.parse().ok().filter(|&number: &u64| number > 0);
    Size::new(positive(memory).unwrap_or(default_mib), positive(vcores).unwrap_or(1))
}

impl Task {
    fn duration(&self) -> Option<u64> {
        let timed = |attempt: &Attempt| {
            let duration = attempt.finish_time.0?.checked_sub(attempt.start_time.positive()?)?;
            Some((attempt.result.get() == Some("SUCCESS"), duration))
        };
        self.attempts.iter().filter_map(timed).max_by_key(|&(succeeded, _)| succeeded).map(|(_, duration)| duration)
    }
}
