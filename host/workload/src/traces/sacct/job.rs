//! From a row of `sacct` to an app.

use super::values;
use crate::size::Size;
use crate::time::from_seconds;
use crate::traces::collector::{NO_SUBMIT_TIME, Reason, saturated};
use crate::traces::table::Table;
use crate::{App, TaskGroup};

pub const IDS: &[&str] = &["jobid", "jobidraw"];
/// What sacct writes where it has no value.
const BLANKS: [&str; 6] = ["", "Unknown", "None", "UNLIMITED", "Partition_Limit", "INVALID"];

pub enum Skip {
    /// A sound row that is no job to replay.
    Because(Reason),
    Damaged(Reason),
}

/// Each thing's columns, best first. A row's first one with a value counts.
pub struct Columns {
    id: Vec<usize>,
    submit: Vec<usize>,
    start: Vec<usize>,
    end: Vec<usize>,
    elapsed: Vec<usize>,
    limit: Vec<usize>,
    state: Vec<usize>,
    nodes: Vec<usize>,
    cpus: Vec<usize>,
    memory: Vec<usize>,
    tres: Vec<usize>,
    given_gres: Vec<usize>,
    asked_gres: Vec<usize>,
    user: Vec<usize>,
    account: Vec<usize>,
    group: Vec<usize>,
    partition: Vec<usize>,
    qos: Vec<usize>,
}

struct Row<'a>(&'a [&'a str]);

impl<'a> Row<'a> {
    fn text(&self, columns: &[usize]) -> Option<&'a str> {
        columns.iter().map(|&column| self.0[column]).find(|cell| !BLANKS.contains(cell))
    }

    fn parse<T>(
        &self,
        columns: &[usize],
        parse: impl Fn(&str) -> Option<T>,
        damage: Reason,
    ) -> Result<Option<T>, Skip> {
        self.text(columns).map(|text| parse(text).ok_or(Skip::Damaged(damage))).transpose()
    }

    fn instant(&self, columns: &[usize]) -> Result<Option<u64>, Skip> {
        self.parse(columns, values::instant, "a time that is not like 2024-01-31T23:59:00")
    }

    /// A bare number, from a column whose name ends in `Raw`, counts units of `raw_seconds`.
    fn duration(&self, columns: &[usize], raw_seconds: f64) -> Result<Option<u64>, Skip> {
        let parse = |text: &str| values::duration(text).or_else(|| from_seconds(values::number(text)? * raw_seconds));
        self.parse(columns, parse, "a duration that is not like 1-23:59:00")
    }

    fn count(&self, columns: &[usize], otherwise: Option<&str>) -> Result<Option<u64>, Skip> {
        let count = self.parse(columns, values::count, "a count of CPUs or nodes that is not a number")?;
        Ok(count.or_else(|| values::count(otherwise?)).filter(|&count| count > 0))
    }
}

impl Columns {
    /// Fails with what the table lacks.
    pub fn of(table: &Table) -> Result<Self, &'static str> {
        let all = |names: &[&str]| names.iter().filter_map(|name| table.column(&[name])).collect::<Vec<_>>();
        let columns = Self {
            id: all(IDS),
            submit: all(&["submit", "eligible", "start"]),
            start: all(&["start"]),
            end: all(&["end"]),
            elapsed: all(&["elapsedraw", "elapsed"]),
            limit: all(&["timelimitraw", "timelimit"]),
            state: all(&["state"]),
            nodes: all(&["nnodes", "allocnodes", "reqnodes"]),
            cpus: all(&["alloccpus", "ncpus", "reqcpus"]),
            memory: all(&["reqmem"]),
            tres: all(&["alloctres", "reqtres"]),
            given_gres: all(&["allocgres"]),
            asked_gres: all(&["reqgres"]),
            user: all(&["user", "uid"]),
            account: all(&["account"]),
            group: all(&["group"]),
            partition: all(&["partition"]),
            qos: all(&["qos"]),
        };
        match &columns {
            Self { submit, .. } if submit.is_empty() => Err("Submit"),
            Self { elapsed, start, end, .. } if elapsed.is_empty() && (start.is_empty() || end.is_empty()) => {
                Err("Elapsed")
            }
            Self { cpus, tres, .. } if cpus.is_empty() && tres.is_empty() => Err("AllocCPUS or AllocTRES"),
            _ => Ok(columns),
        }
    }

    /// The app, and whether it was still running. `cells` is as wide as the table.
    pub fn job(&self, cells: &[&str]) -> Result<(App, bool), Skip> {
        let row = Row(cells);
        let id = row.text(&self.id).filter(|id| id.starts_with(|first: char| first.is_ascii_digit()));
        let id = id.ok_or(Skip::Damaged("no job id"))?;
        if id.contains('.') && !id.contains("...") {
            return Err(Skip::Because("a step of a job"));
        }
        let (submit, start, end) = (row.instant(&self.submit)?, row.instant(&self.start)?, row.instant(&self.end)?);
        let duration = row.duration(&self.elapsed, 1.0)?.or_else(|| end?.checked_sub(start?));
        let state = row.text(&self.state).unwrap_or("");
        let withdrawn = duration == Some(0) && ["PENDING", "CANCELLED"].iter().any(|idle| state.starts_with(idle));
        if withdrawn || (start.is_none() && !self.start.is_empty()) {
            return Err(Skip::Because("never started"));
        }
        let (count, size) = self.shape(&row)?;
        let copies = values::array_size(id).ok_or(Skip::Damaged("an array range that is cut short"))?;
        let duration = duration.ok_or(Skip::Because("no run time"))?;
        let tasks = TaskGroup {
            time_limit: row.duration(&self.limit, 60.0)?.filter(|&limit| limit > 0),
            ..TaskGroup::new(saturated(count.saturating_mul(copies)), size.amounts(), duration)
        };
        let mut groups: Vec<_> =
            [&self.account, &self.group].iter().filter_map(|of| row.text(of)).map(String::from).collect();
        groups.dedup();
        let tags = Vec::from_iter(row.text(&self.qos).map(String::from));
        let app =
            App { submit: submit.ok_or(Skip::Because(NO_SUBMIT_TIME))?, groups, tags, ..App::new(id, vec![tasks]) };
        let partition = row.text(&self.partition).and_then(|list| list.split(',').next());
        Ok((
            app.owned_by(row.text(&self.user), partition),
            state == "RUNNING" || (end.is_none() && !self.end.is_empty()),
        ))
    }

    /// A task for each node. Where nodes are not recorded, one for each GPU, or else for each CPU.
    fn shape(&self, row: &Row) -> Result<(u64, Size), Skip> {
        let tres = row.text(&self.tres).unwrap_or("");
        let cpus = row.count(&self.cpus, values::tres(tres, "cpu"))?.ok_or(Skip::Because("no CPUs"))?;
        let nodes = row.count(&self.nodes, values::tres(tres, "node"))?;
        let memory = match values::tres(tres, "mem").and_then(values::mebibytes) {
            Some(memory) => Some(memory),
            None => {
                let parse = |text: &str| values::requested_memory(text, nodes.unwrap_or(1), cpus);
                row.parse(&self.memory, parse, "a ReqMem that is not like 4000M, 4Gn or 2800Mc")?
            }
        };
        let gres = |columns| row.text(columns).map_or(0, values::gres_gpus);
        let recorded = [
            values::tres_gpus(tres),
            gres(&self.given_gres),
            gres(&self.asked_gres).saturating_mul(nodes.unwrap_or(1)),
        ];
        let gpus = recorded.into_iter().find(|&gpus| gpus > 0);
        let count = nodes.or(gpus).unwrap_or(cpus);
        let memory_mib = (memory.unwrap_or(0.0) / count as f64).ceil() as u64;
        Ok((count, Size { memory_mib, vcores: cpus.div_ceil(count), gpus: gpus.unwrap_or(0).div_ceil(count) }))
    }
}
