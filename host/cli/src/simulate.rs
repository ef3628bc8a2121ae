use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Args;
use heddle_lab::{Chapter, EventLog, Pace, PolicyChoice, Story, Summary, Tally};
use heddle_report::{Meter, Played};
use serde::Serialize;

use crate::fitting::TraceFlags;
use crate::inputs::{self, ClusterFlags};
use crate::output::{self, Inputs};
use crate::progress::Progress;
use crate::provenance::Homeless;
use crate::tenant::OnHost;
use crate::{heap, provenance, report, text};

#[derive(Args)]
pub struct Arguments {
    /// A workload in JSON or YAML, or a trace; the format is recognised
    pub workload: PathBuf,
    #[command(flatten)]
    pub cluster: ClusterFlags,
    /// A policy for the whole tree, or for the subtree under QUEUE; naming a preemption policy turns preemption on
    #[arg(long, value_name = "[QUEUE=]NAME|FILE.wasm")]
    pub policy: Vec<PolicyChoice>,
    /// Write every decision to this file, as JSON Lines
    #[arg(long, value_name = "FILE")]
    pub events: Option<PathBuf>,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
    /// Also write a self-contained page with charts
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// In place of the summary, tell why this app waits, and why its containers are preempted
    #[arg(long, value_name = "APP", conflicts_with_all = ["events", "html", "timings"])]
    explain: Option<String>,
    /// Explain the app as it stands at this time, such as 90s or 2h
    #[arg(long, value_name = "TIME", requires = "explain", value_parser = heddle_workload::time::parse)]
    at: Option<u64>,
    #[command(flatten)]
    pub fitting: TraceFlags,
    /// Add the real time spent in preemption rounds to the JSON summary
    #[arg(long, help_heading = "Measuring")]
    timings: bool,
    /// Run the Capacity Scheduler's policies outside the sandbox, to measure what it costs
    #[arg(long, help_heading = "Measuring")]
    native: bool,
    /// Skip no tick; the decisions are the same
    #[arg(long, help_heading = "Measuring")]
    every_tick: bool,
    #[command(flatten)]
    on_host: OnHost,
}

#[derive(Serialize)]
struct Json<'a> {
    #[serde(flatten)]
    summary: &'a Summary,
    skipped_rows: Vec<Skipped<'a>>,
    notes: &'a [String],
    #[serde(flatten)]
    timings: Option<Timings>,
}

#[derive(Serialize)]
struct Skipped<'a> {
    reason: &'a str,
    rows: u64,
}

#[derive(Serialize)]
struct Timings {
    rounds: u64,
    preemption_seconds: f64,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let setup = arguments.cluster.setup(arguments.policy);
    let inputs = Inputs::new(&arguments.workload, &arguments.fitting, [&setup]);
    for (flag, path) in [("--events", &arguments.events), ("--html", &arguments.html)] {
        path.iter().try_for_each(|path| inputs.check_output(flag, path))?;
    }
    ensure!(arguments.html.is_none() || arguments.html != arguments.events, "--events and --html name the same file");
    if arguments.on_host.is_wanted(&inputs.files) {
        return arguments.on_host.run(inputs.exchange(arguments.events.into_iter().chain(arguments.html)));
    }
    let catalog = if arguments.native { inputs::catalog()?.native() } else { inputs::catalog()? };
    // Both take address space, which a job's cap counts.
    if !heddle_lab::files::is_sealed() {
        catalog.prepare_orderings();
        heap::prefer_huge_pages();
    }
    let mut trace = arguments.fitting.read(&arguments.workload, &setup)?;
    trace.workload.until = arguments.at.or(trace.workload.until);
    let (origin, workload) = (arguments.workload.display().to_string(), &trace.workload);
    let (mut scheduler, warnings) = setup.scheduler(&trace, &origin, &catalog)?;
    text::warn(warnings);

    let log = arguments.events.as_deref().map(open_log).transpose()?;
    let pace = if arguments.every_tick { Pace::EveryTick } else { Pace::SkipIdleTicks };
    if let Some(name) = &arguments.explain {
        let app = workload.apps.iter().position(|app| app.name == *name);
        let mut story = Story::new(app.with_context(|| format!("{origin} has no app {name:?}"))?, arguments.at);
        let outcome = heddle_lab::simulate(workload, &mut scheduler, pace, &mut story).context(origin)?;
        let chapters = story.finish(outcome.ended_at, &mut scheduler);
        if arguments.json {
            text::print_json(&chapters)?
        } else {
            print_story(&chapters)?
        }
        return Ok(ExitCode::SUCCESS);
    }
    let meter = arguments.html.is_some().then(|| Meter::new(&scheduler, true));
    let mut observers = ((Tally::default(), meter), (log, Progress::new(workload.apps.len())));
    let outcome = heddle_lab::simulate(workload, &mut scheduler, pace, &mut observers).context(origin)?;
    let ((tally, meter), (log, progress)) = observers;
    drop(progress);
    if let Some((log, path)) = log.zip(arguments.events) {
        log.finish().with_context(|| format!("writing {}", path.display()))?;
    }

    let summary = tally.finish(&outcome, workload, &scheduler);
    let homeless = (!summary.rejected.is_empty()).then(|| Homeless::find(&trace, scheduler.config()));
    let mut notes = Vec::from_iter(homeless.and_then(|apps| apps.advice(&summary)));
    notes.extend(provenance::describe(&trace, &setup)?);
    let all_notes = [report::mishaps(&summary, &trace), notes.clone()].concat();
    if let Some((meter, path)) = meter.zip(arguments.html) {
        let usage = meter.finish(outcome.ended_at, &scheduler);
        let run = Played { name: "this run".into(), summary: summary.clone(), usage, parting: None };
        output::write_page(&path, &arguments.workload, &[run], &all_notes)?;
    }
    if arguments.json {
        let timings = arguments
            .timings
            .then_some(Timings { rounds: outcome.rounds, preemption_seconds: outcome.round_time.as_secs_f64() });
        let skipped_rows = trace.skipped.iter().map(|(reason, rows)| Skipped { reason, rows: *rows }).collect();
        text::print_json(&Json { summary: &summary, skipped_rows, notes: &notes, timings })?;
    } else {
        io::stdout().write_all(report::render(&summary, &all_notes).as_bytes())?;
    }
    // Freeing millions of containers one by one would only delay the exit.
    std::mem::forget((scheduler, trace));
    Ok(ExitCode::SUCCESS)
}

fn print_story(chapters: &[Chapter]) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    for Chapter { t, containers, text } in chapters {
        let whom = match containers[..] {
            [] => String::new(),
            [one] => format!(", container {one}"),
            [first, ..] => format!(", each of {} containers, such as {first}", containers.len()),
        };
        writeln!(out, "At {t} s{whom}:")?;
        text.lines().try_for_each(|line| writeln!(out, "  {}", text::printable(line)))?;
    }
    out.flush()
}

fn open_log(path: &Path) -> Result<EventLog<impl Write + use<>>> {
    let file = output::create(path).with_context(|| format!("creating {}", path.display()))?;
    Ok(EventLog::new(BufWriter::with_capacity(1 << 16, file)))
}
