//! One self-contained HTML page. Charts are SVG drawn here, so the page reads without its script.

mod chart;
mod cluster;
mod queues;

use std::io::{self, Write};

use heddle_sdk::Millis;
use minijinja::value::Serde;
use minijinja::{Environment, Value, context};
use serde::Serialize;

use crate::words::{count, duration, printable};
use crate::{Change, MEASURES, Measure, Parting, Played, Subject};

/// The colours and type that this page and the host's have in common.
pub const THEME: &str = include_str!("theme.css");

#[derive(Serialize)]
struct Row<'a> {
    name: &'a str,
    cells: Vec<Cell>,
    parting: Option<&'a Parting>,
}

#[derive(Serialize)]
struct Cell {
    label: &'static str,
    text: String,
    change: Option<Change>,
}

/// The runs must have kept their timelines.
pub fn write_page(workload: &str, runs: &[Played], notes: &[String], mut out: impl Write) -> io::Result<()> {
    let row = |(index, run): (usize, _)| Row::new(run, runs.first().filter(|_| index > 0));
    let values = context! {
        workload => workload,
        about => runs.first().map(about).unwrap_or_default(),
        runs => Serde(runs.iter().enumerate().map(row).collect::<Vec<_>>()),
        notes => Serde(notes),
        charts => Serde(cluster::charts(runs)),
        queues => Serde(queues::queues(runs)),
        style => Value::from_safe_string([THEME, include_str!("page.css")].concat()),
        script => Value::from_safe_string(include_str!("page.js").into()),
    };
    let mut templates = Environment::new();
    templates.add_filter("duration", duration);
    templates.add_filter("printable", printable);
    templates.add_filter("counted", |number: u64, noun: &str| count(number, noun));
    // The name's ending turns escaping on.
    let page = templates.render_named_str("page.html", include_str!("page.html"), values).map_err(io::Error::other)?;
    page.lines().map(str::trim_start).filter(|line| !line.is_empty()).try_for_each(|line| writeln!(out, "{line}"))
}

impl<'a> Row<'a> {
    fn new(run: &'a Played, first: Option<&Played>) -> Self {
        let cells = cells(MEASURES.iter(), first.map(Played::total).as_ref(), &run.total());
        Self { name: &run.name, cells, parting: run.parting.as_ref() }
    }
}

fn cells<'a>(measures: impl Iterator<Item = &'a Measure>, first: Option<&Subject>, subject: &Subject) -> Vec<Cell> {
    let cell = |measure: &Measure| Cell {
        label: measure.label,
        text: measure.show(subject),
        change: first.and_then(|first| measure.change(first, subject)),
    };
    measures.map(cell).collect()
}

fn about(run: &Played) -> String {
    let apps = count(run.summary.total.apps + run.summary.rejected.len() as u64, "app");
    format!("{apps} in {} on {}", count(run.usage.queues.len(), "queue"), count(run.summary.nodes, "node"))
}

fn end_of(run: &Played) -> Millis {
    (run.summary.simulated_seconds * 1000.0).round() as Millis
}

fn last_end(runs: &[Played]) -> Millis {
    runs.iter().map(end_of).max().unwrap_or(0)
}
