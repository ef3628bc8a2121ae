use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Args;
use heddle_lab::{EventLog, Pace, PolicyChoice, Summary, Tally};
use serde::Serialize;

use crate::inputs::{self, ClusterFlags};
use crate::progress::Progress;
use crate::{report, text};

#[derive(Args)]
pub struct Arguments {
    /// A workload in JSON or YAML, or a trace; the format is recognised
    workload: PathBuf,
    #[command(flatten)]
    cluster: ClusterFlags,
    /// A policy for the whole tree, or for the subtree under QUEUE; naming a preemption policy turns preemption on
    #[arg(long, value_name = "[QUEUE=]NAME|FILE.wasm")]
    policy: Vec<PolicyChoice>,
    /// Write every decision to this file, as JSON Lines
    #[arg(long, value_name = "FILE")]
    events: Option<PathBuf>,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
    /// Stop at this simulated time, such as 90m or 7d, in place of the workload's `until`
    #[arg(long, value_name = "TIME", value_parser = heddle_workload::time::parse)]
    until: Option<u64>,
    /// Add the real time spent in preemption rounds to the JSON summary
    #[arg(long, help_heading = "Measuring")]
    timings: bool,
    /// Run the Capacity Scheduler's policies outside the sandbox, to measure what it costs
    #[arg(long, help_heading = "Measuring")]
    native: bool,
    /// Skip no tick; the decisions are the same
    #[arg(long, help_heading = "Measuring")]
    every_tick: bool,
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
    let mut trace = heddle_workload::read(&arguments.workload)?;
    trace.workload.until = arguments.until.or(trace.workload.until);
    let (origin, workload) = (arguments.workload.display().to_string(), &trace.workload);
    let catalog = if arguments.native { inputs::catalog()?.native() } else { inputs::catalog()? };
    let (mut scheduler, warnings) =
        arguments.cluster.setup(arguments.policy.clone()).scheduler(&trace, &origin, &catalog)?;
    text::warn(warnings);

    let log = arguments.open_log()?;
    let pace = if arguments.every_tick { Pace::EveryTick } else { Pace::SkipIdleTicks };
    let mut observers = (Tally::default(), (log, Progress::new(workload.apps.len())));
    let outcome = heddle_lab::simulate(workload, &mut scheduler, pace, &mut observers).context(origin)?;
    let (tally, (log, progress)) = observers;
    drop(progress);
    if let Some((log, path)) = log.zip(arguments.events) {
        log.finish().with_context(|| format!("writing {}", path.display()))?;
    }

    let summary = tally.finish(&outcome, workload, &scheduler);
    if arguments.json {
        let timings = arguments
            .timings
            .then_some(Timings { rounds: outcome.rounds, preemption_seconds: outcome.round_time.as_secs_f64() });
        let skipped_rows = trace.skipped.iter().map(|(reason, rows)| Skipped { reason, rows: *rows }).collect();
        text::print_json(&Json { summary: &summary, skipped_rows, notes: &trace.notes, timings })?;
    } else {
        io::stdout().write_all(report::render(&summary, &trace).as_bytes())?;
    }
    // Freeing millions of containers one by one would only delay the exit.
    std::mem::forget((scheduler, trace));
    Ok(ExitCode::SUCCESS)
}

impl Arguments {
    fn open_log(&self) -> Result<Option<EventLog<BufWriter<File>>>> {
        let Some(path) = &self.events else { return Ok(None) };
        let same_file = |input: &PathBuf| {
            input.canonicalize().is_ok_and(|input| path.canonicalize().is_ok_and(|path| path == input))
        };
        ensure!(
            !self.cluster.conf.iter().chain([&self.workload]).any(same_file),
            "--events would overwrite the input {}",
            path.display()
        );
        let file = File::create(path).with_context(|| format!("creating {}", path.display()))?;
        Ok(Some(EventLog::new(BufWriter::with_capacity(1 << 16, file))))
    }
}
