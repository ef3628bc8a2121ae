//! The pod and node lists of Alibaba's 2023 GPU cluster trace.

use super::collector::{Collector, NO_SUBMIT_TIME, Reason};
use super::table::{HEADER_WITHIN, Table};
use crate::input::{Input, each_line};
use crate::recognise::Format;
use crate::size::Size;
use crate::{App, Fault, NodeGroup, TaskGroup, Trace};

pub(crate) const FORMAT: Format = Format { name: "Alibaba GPU trace", read };

const TELLING: &[&str] = &["cpu_milli"];
const NODE_COLUMNS: [&str; 3] = ["cpu_milli", "memory_mib", "gpu"];
const POD_COLUMNS: [&str; 6] =
    ["cpu_milli", "memory_mib", "num_gpu", "creation_time", "scheduled_time", "deletion_time"];

pub(crate) fn recognises(head: &str) -> bool {
    head.lines().take(HEADER_WITHIN).any(|line| Table::under(line, TELLING).is_some())
}

/// Where the columns are.
struct Layout {
    /// In the order of [`POD_COLUMNS`] or [`NODE_COLUMNS`].
    numbers: Vec<usize>,
    /// Only pods have one.
    name: Option<usize>,
    qos: Option<usize>,
}

fn read(input: Input) -> Result<Trace, Fault> {
    let (mut found, mut header) = (Collector::default(), None::<(Table, Layout)>);
    each_line(input, |number, line| {
        match &mut header {
            Some((table, layout)) => layout.add(&table.split(line), number, &mut found)?,
            None if let Some(table) = Table::under(line, TELLING) => {
                let layout = Layout::of(&table).map_err(|cause| Fault::on_line(number, cause))?;
                header = Some((table, layout));
            }
            None => {}
        }
        Ok(())
    })?;
    if header.is_some_and(|(_, layout)| layout.name.is_some()) {
        found.note(
            "A pod is an unmanaged app with one task, from scheduling to deletion; its QoS is its group and tag.",
        );
        found.note("A share of a GPU or CPU counts as a whole one, and any GPU model suits any pod.");
        found.suggest_batch_settings();
    }
    found.finish()
}

impl Layout {
    fn of(table: &Table) -> Result<Self, String> {
        let find = |name: &str| {
            table.column(&[name]).ok_or_else(|| match name.ends_with("_time") {
                true => format!("there is no column {name}: a pod list without times cannot be replayed"),
                false => format!("there is no column {name}"),
            })
        };
        let is_nodes = table.column(&["sn"]).is_some();
        let columns = if is_nodes { &NODE_COLUMNS[..] } else { &POD_COLUMNS };
        Ok(Self {
            numbers: columns.iter().copied().map(find).collect::<Result<_, _>>()?,
            name: if is_nodes { None } else { Some(find("name")?) },
            qos: table.column(&["qos"]),
        })
    }

    fn add(&self, cells: &[&str], line: u64, found: &mut Collector) -> Result<(), Fault> {
        let cell = |column: Option<usize>| cells.get(column?).copied().filter(|cell| !cell.is_empty());
        match self.parse(cells).as_deref() {
            _ if cells.is_empty() => {}
            _ if cells[0].eq_ignore_ascii_case("total") => found.skip("a spreadsheet's total"),
            Ok(&[Some(cpu), Some(memory), gpus]) => {
                found.add_nodes(NodeGroup::new(1, size(cpu / 1000, memory, gpus).amounts()))?
            }
            Ok(&[Some(cpu), Some(memory), gpus, created, scheduled, deleted]) => {
                let size = size(cpu.div_ceil(1000).max(1), memory, gpus);
                let qos = Vec::from_iter(cell(self.qos).map(String::from));
                let pod = pod(cell(self.name).unwrap_or(""), size, [created, scheduled, deleted]);
                found.add(pod.map(|pod| App { groups: qos.clone(), tags: qos, ..pod }))?;
            }
            Ok(_) => found.skip_damaged("no CPU or memory", line),
            Err(reason) => found.skip_damaged(reason, line),
        }
        Ok(())
    }

    fn parse(&self, cells: &[&str]) -> Result<Vec<Option<u64>>, Reason> {
        let number = |&column: &usize| match *cells.get(column).ok_or("too few columns")? {
            "" | "nan" | "NaN" => Ok(None),
            // A data frame writes `40.0`. Any other point could be a thousands separator.
            text => {
                text.strip_suffix(".0").unwrap_or(text).parse().map(Some).or(Err("a column that is not a whole number"))
            }
        };
        self.numbers.iter().map(number).collect()
    }
}

fn size(vcores: u64, memory_mib: u64, gpus: Option<u64>) -> Size {
    Size { memory_mib, vcores, gpus: gpus.unwrap_or(0) }
}

fn pod(name: &str, size: Size, [created, scheduled, deleted]: [Option<u64>; 3]) -> Result<App, Reason> {
    let submit = created.ok_or(NO_SUBMIT_TIME)?.saturating_mul(1000);
    let start = scheduled.ok_or("never scheduled")?;
    let end = deleted.filter(|&end| end >= start).ok_or("no deletion after its scheduling")?;
    let task = TaskGroup::new(1, size.amounts(), (end - start).saturating_mul(1000));
    Ok(App { submit, ..App::new(name, vec![task]) })
}
