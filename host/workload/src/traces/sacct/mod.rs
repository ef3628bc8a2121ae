//! Slurm's accounting records, from `sacct --parsable2`.

mod job;
mod values;

use self::job::{Columns, IDS, Skip};
use super::collector::Collector;
use super::swf::NO_GANGS;
use super::table::{HEADER_WITHIN, Table};
use crate::input::{Input, each_line};
use crate::recognise::Format;
use crate::{App, Fault, Trace};

pub(crate) const FORMAT: Format = Format { name: "Slurm sacct", read };

const COMMAND: &str = "sacct --allusers --allocations --parsable2 \
                       --format=JobID,User,Account,Partition,QOS,Submit,Start,End,Elapsed,Timelimit,State,AllocTRES";
/// The columns that Open XDMoD has sites export, with no header. Older versions leave out `qos`.
const XDMOD: &str = "jobid|jobidraw|cluster|partition|qos|account|group|gid|user|uid|submit|eligible|start|end|elapsed|\
                     exitcode|state|nnodes|ncpus|reqcpus|reqmem|reqtres|alloctres|timelimit|nodelist|jobname";
/// Columns of users' own text, which may hold the delimiter.
const FREE_TEXT: [&str; 5] = ["submitline", "comment", "constraints", "workdir", "jobname"];

pub(crate) fn recognises(head: &str) -> bool {
    let telling = |line| Table::under(line, IDS).is_some() || is_bare_row(line) || is_aligned_header(line);
    head.lines().take(HEADER_WITHIN).any(telling)
}

fn is_bare_row(line: &str) -> bool {
    line.starts_with(|first: char| first.is_ascii_digit()) && line.split('|').count() > 3
}

fn is_aligned_header(line: &str) -> bool {
    line.split_whitespace().any(|word| word == "JobID")
}

struct Reader {
    table: Table,
    columns: Columns,
}

fn read(input: Input) -> Result<Trace, Fault> {
    let (mut jobs, mut reader) = (Collector::default(), None);
    each_line(input, |number, line| {
        // Exports that were joined may each have their own columns.
        if reader.is_none() || !line.starts_with(|first: char| first.is_ascii_digit()) {
            let next = Reader::starting_at(line, reader.is_none()).map_err(|cause| Fault::on_line(number, cause))?;
            reader = next.or(reader.take());
        }
        match reader.as_mut().and_then(|reader| reader.job(line)) {
            Some(Ok((app, _))) if jobs.skip_if_repeated((&app.name, app.submit)) => {}
            Some(Ok((app, running))) => {
                if running {
                    jobs.note("A job that was still running ends when the records were saved.");
                }
                jobs.add(Ok(app))?;
            }
            Some(Err(Skip::Because(reason))) => jobs.skip(reason),
            Some(Err(Skip::Damaged(reason))) => jobs.skip_damaged(reason, number),
            None => {}
        }
        Ok(())
    })?;
    if reader.is_some_and(|reader| reader.table.column(&["submit"]).is_none()) {
        jobs.note("There is no Submit column, so a job is submitted when it became eligible or started.");
    }
    jobs.note("A job is an unmanaged app with a task for each of its nodes; its partition is its queue, and its account its first group.");
    jobs.note(NO_GANGS);
    jobs.suggest_batch_settings();
    jobs.start_at_zero();
    jobs.finish()
}

impl Reader {
    /// A reader for the rows from `line` on, if it is a header, or the first row of a file that has none.
    fn starting_at(line: &str, is_first: bool) -> Result<Option<Self>, String> {
        let table = match Table::under(line, IDS) {
            Some(table) => table,
            None if is_first && is_bare_row(line) => xdmod(line).ok_or(
                "these look like sacct's rows, with no header to name their columns: \
                 add one, such as JobID|User|Submit|Elapsed|AllocTRES, or export without --noheader",
            )?,
            None if is_first && is_aligned_header(line) => {
                return Err(format!("sacct cuts values short when it aligns them: export with `{COMMAND}`"));
            }
            None => return Ok(None),
        };
        let columns =
            Columns::of(&table).map_err(|lacking| format!("there is no column {lacking}: export with `{COMMAND}`"))?;
        Ok(Some(Self { table, columns }))
    }

    fn job(&mut self, line: &str) -> Option<Result<(App, bool), Skip>> {
        let (width, free_text) = (self.table.width(), FREE_TEXT.map(|name| self.table.column(&[name])));
        let cells = self.table.split(line);
        let surplus = match cells.len().checked_sub(width) {
            _ if cells.is_empty() => return None,
            Some(surplus) => surplus,
            None => return Some(Err(Skip::Damaged("too few columns"))),
        };
        // `--parsable` ends each row with a delimiter. Any other surplus is in whichever text leaves a sound row.
        let unshifted = (cells[width..].iter().all(|cell| cell.is_empty())).then(|| self.columns.job(&cells));
        let surplus = surplus - usize::from(surplus > 1 && line.ends_with('|'));
        let shifted = |column: usize| self.columns.job(&[&cells[..=column], &cells[column + 1 + surplus..]].concat());
        let mut readings = unshifted.into_iter().chain(free_text.into_iter().flatten().map(shifted));
        let first = readings.next().unwrap_or(Err(Skip::Damaged("too many columns")));
        let is_sound = |reading: &Result<_, Skip>| !matches!(reading, Err(Skip::Damaged(_)));
        Some(if is_sound(&first) { first } else { readings.find(is_sound).unwrap_or(first) })
    }
}

/// Recognised by where the submit time and the exit code stand.
fn xdmod(row: &str) -> Option<Table> {
    let cells: Vec<_> = row.split('|').collect();
    let fits = |table: &Table| {
        let cell = |name| table.column(&[name]).and_then(|column| cells.get(column)).unwrap_or(&"");
        cells.len() >= table.width()
            && cell("submit").contains('T')
            && cell("exitcode").split(':').count() == 2
            && values::duration(cell("elapsed")).is_some()
    };
    [XDMOD, &XDMOD.replace("|qos|", "|")].into_iter().map(|header| Table::new(header, b'|')).find(fits)
}
