//! What the log has told of one app.

use std::collections::BTreeMap;

use super::line::{Container, Summary};
use crate::size::Size;
use crate::traces::collector::{Reason, merged};
use crate::traces::usage::Usage;
use crate::{App, TaskGroup};

#[derive(Default)]
pub struct Story {
    /// When, by whom and into which queue. `None` for an app from before the log's start.
    pub accepted: Option<(u64, String, String)>,
    pub unmanaged: bool,
    /// By attempt and number.
    runs: BTreeMap<(u32, u64), Run>,
}

struct Run {
    size: Size,
    start: u64,
    end: Option<u64>,
    is_master: bool,
    lost: bool,
}

impl Story {
    /// An attempt's first container is its master. Its number may be above 1, since reservations take numbers too.
    pub fn allocate(&mut self, container: &Container, size: Size, start: u64) {
        let is_first = self.runs.range((container.attempt, 0)..).next().is_none();
        let run = Run { size, start, end: None, is_master: is_first && !self.unmanaged, lost: false };
        self.runs.entry((container.attempt, container.number)).or_insert(run);
    }

    pub fn end(&mut self, container: &Container, time: u64, lost: bool) {
        if let Some(run) = self.runs.get_mut(&(container.attempt, container.number)) {
            run.end.get_or_insert(time);
            run.lost |= lost;
        }
    }

    /// Whether the log holds the app's start, and as many containers as its summary counts.
    pub fn is_whole(&self, summary: &Summary) -> bool {
        self.accepted.is_some()
            && self.runs.len() as u64 >= summary.number("totalAllocatedContainers").unwrap_or(0).max(1)
    }

    pub fn is_running(&self) -> bool {
        self.runs.values().any(|run| run.end.is_none())
    }

    /// The app, container by container. One that has not ended lasts until `now`.
    pub fn replay(&self, name: &str, now: u64) -> Result<App, Reason> {
        let (submit, user, queue) = self.accepted.as_ref().ok_or("submitted before the log starts, with no summary")?;
        let master = self.runs.values().rfind(|run| run.is_master);
        let mut tasks: Vec<_> = self.runs.values().filter(|run| !run.is_master && !run.lost).collect();
        // A master that did the work itself is a task: alone, it would finish at once.
        let master = if tasks.is_empty() {
            tasks.extend(master);
            None
        } else {
            master
        };
        let first = tasks.iter().map(|run| run.start).min().ok_or(NO_CONTAINER)?;
        let task = |run: &&Run| TaskGroup {
            delay: run.start - first,
            ..TaskGroup::new(1, run.size.amounts(), run.end.unwrap_or(now).saturating_sub(run.start))
        };
        let master = master.map(|run| run.size.amounts().into());
        let app = App { submit: *submit, master, ..App::new(name, merged(tasks.iter().map(task))) };
        Ok(app.owned_by(Some(user), Some(queue)))
    }

    /// The app from its summary's totals, less what preemption threw away.
    pub fn estimate(&self, name: &str, summary: &Summary) -> Result<App, Reason> {
        let number = |key| summary.number(key).unwrap_or(0);
        let (Some(memory_seconds), Some(finish)) = (summary.number("memorySeconds"), summary.number("finishTime"))
        else {
            return Err("a summary without totals");
        };
        let usage = Usage {
            run_millis: finish.saturating_sub(number("launchTime").max(number("startTime"))),
            memory_seconds: memory_seconds.saturating_sub(number("preemptedMemorySeconds")),
            vcore_seconds: number("vcoreSeconds").saturating_sub(number("preemptedVcoreSeconds")),
            vcores_each: 1,
            unmanaged: self.unmanaged,
        };
        if memory_seconds == 0 { Err(NO_CONTAINER) } else { Ok(usage.into_app(name)) }
    }
}

const NO_CONTAINER: Reason = "given no container in the log";
