//! The Standard Workload Format of the Parallel Workloads Archive.

use super::collector::{Collector, NO_SUBMIT_TIME, OUT_OF_RANGE, Reason};
use crate::input::{Input, each_line};
use crate::limits::MAX_NODES;
use crate::recognise::Format;
use crate::size::Size;
use crate::time::from_seconds;
use crate::{App, Fault, NodeGroup, TaskGroup, Trace};

pub(crate) const FORMAT: Format = Format { name: "Standard Workload Format", read };
pub(super) const NO_GANGS: &str = "A job's tasks start independently, as there is no gang scheduling; \
                                   its wait counts to its last task's start.";

const COLUMNS: usize = 18;
const CANCELLED: f64 = 5.0;

/// By the header's comments, or by a row where they were cut off.
pub(crate) fn recognises(head: &str) -> bool {
    head.trim_start().starts_with(';') || head.lines().take(100).any(|line| numbers(line).is_ok())
}

fn read(input: Input) -> Result<Trace, Fault> {
    let (mut jobs, mut machine) = (Collector::default(), Machine::default());
    each_line(input, |number, line| {
        match line.trim_start().strip_prefix(';') {
            Some(comment) => machine.learn(comment),
            None => match numbers(line) {
                Ok(row) => jobs.add(job(row))?,
                Err(reason) => jobs.skip_damaged(reason, number),
            },
        }
        Ok(())
    })?;
    jobs.note("A job is an unmanaged app with a task of one vcore for each processor.");
    jobs.note(NO_GANGS);
    jobs.suggest_batch_settings();
    jobs.trace.suggested_nodes = machine.nodes(jobs.largest());
    jobs.finish()
}

/// Columns past the standard's, which some tools add, are ignored.
fn numbers(line: &str) -> Result<[f64; COLUMNS], Reason> {
    let (mut row, mut words) = ([0.0; COLUMNS], line.split_whitespace());
    for number in &mut row {
        let word = words.next().ok_or("fewer than 18 columns")?;
        *number = word.parse().ok().filter(|n: &f64| n.is_finite()).ok_or("a column that is not a number")?;
    }
    Ok(row)
}

/// A negative number means "unknown".
fn job(row: [f64; COLUMNS]) -> Result<App, Reason> {
    let [id, submit, _wait, run, given, _cpu, used_kb, asked, limit, asked_kb, status, user, group, ..] = row;
    if (2.0..=4.0).contains(&status) {
        return Err("part of a checkpointed job, which has its own row");
    } else if submit < 0.0 {
        return Err(NO_SUBMIT_TIME);
    } else if status == CANCELLED && run <= 0.0 {
        return Err("cancelled before it ran");
    } else if run < 0.0 {
        return Err("no run time");
    }
    let positive = |first: f64, second: f64| [first, second].into_iter().find(|&number| number > 0.0);
    let processors = positive(given, asked).ok_or("no processors")?;
    let memory_mib = (positive(asked_kb, used_kb).unwrap_or(0.0) / 1024.0).ceil() as u64;
    let millis = |seconds| from_seconds(seconds).ok_or(OUT_OF_RANGE);
    let tasks = TaskGroup {
        time_limit: from_seconds(limit).filter(|&limit| limit > 0),
        ..TaskGroup::new(processors.ceil() as u32, Size::new(memory_mib, 1).amounts(), millis(run)?)
    };
    let mut app = App { submit: millis(submit)?, ..App::new(format!("job{}", id as i64), vec![tasks]) };
    if user >= 0.0 {
        app.user = format!("u{}", user as u64).into();
    }
    if group >= 0.0 {
        app.groups = vec![format!("g{}", group as u64)];
    }
    Ok(app)
}

/// What the header says of the computer.
#[derive(Default)]
struct Machine {
    nodes: Option<u64>,
    processors: Option<u64>,
}

impl Machine {
    fn learn(&mut self, comment: &str) {
        let Some((key, value)) = comment.split_once(':') else { return };
        let number = value.split_whitespace().next().and_then(|word| word.parse().ok()).filter(|&number| number > 0);
        match key.trim() {
            "MaxNodes" => self.nodes = number,
            "MaxProcs" => self.processors = number,
            _ => {}
        }
    }

    /// Every processor has memory for the largest task, so that only processors run out.
    fn nodes(&self, largest: Size) -> Vec<NodeGroup> {
        let Some(processors) = self.processors.or(self.nodes) else { return Vec::new() };
        let count = self.nodes.unwrap_or(processors).min(processors).min(MAX_NODES);
        let (each, spare) = (processors / count, processors % count);
        let size = |vcores: u64| Size::new(vcores.saturating_mul(largest.granted_memory()), vcores);
        [(spare, size(each.saturating_add(1))), (count - spare, size(each))]
            .into_iter()
            .filter(|&(count, size)| count > 0 && size.is_possible())
            .map(|(count, size)| NodeGroup::new(count as u32, size.amounts()))
            .collect()
    }
}
