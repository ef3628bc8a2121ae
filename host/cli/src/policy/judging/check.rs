//! `heddle policy check`

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Args, value_parser};
use heddle_lab::files;
use heddle_trial::{Features, Finding, Hunt, Misbehaviour, Rates};

use super::{Overrides, whole_tree};
use crate::fitting::read_trace;
use crate::policy::authoring::quoted;
use crate::tenant::{Exchange, OnHost};
use crate::text::{self, printable};
use crate::{output, progress};

const RUNS: u32 = 400;
/// A component this large carries an interpreter, and answers some hundred times more slowly.
const INTERPRETER_BYTES: u64 = 4 << 20;
const RUNS_WHEN_INTERPRETED: u32 = 24;

#[derive(Args)]
pub struct Arguments {
    /// A shipped policy, or a component
    #[arg(value_name = "NAME|FILE.wasm")]
    policy: String,
    #[command(flatten)]
    overrides: Overrides,
    /// The same seed gives the same clusters
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u32,
    /// How many clusters [default: 400, or 24 for a Python or JavaScript policy]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=10_000_000))]
    runs: Option<u32>,
    /// Hunt on this workload or trace, in place of random clusters
    #[arg(long, value_name = "FILE", conflicts_with_all = ["seed", "runs"])]
    workload: Option<PathBuf>,
    /// Where each finding is saved as a scenario
    #[arg(long, value_name = "DIR", default_value = "findings")]
    out: PathBuf,
    #[command(flatten)]
    on_host: OnHost,
}

pub fn run(Arguments { policy, overrides, seed, runs, workload, out: folder, on_host }: Arguments) -> Result<ExitCode> {
    let mut reads: Vec<_> = workload.iter().cloned().chain([policy.clone().into()]).collect();
    if on_host.is_wanted(&reads) {
        reads.extend(earlier_findings(&folder));
        return on_host.run(Exchange { reads, fills: Some(folder), ..Exchange::default() });
    }
    let lineup = overrides.lineup(vec![whole_tree(policy.clone())])?;
    let is_interpreted = files::size(Path::new(&policy)).is_some_and(|bytes| bytes > INTERPRETER_BYTES);
    let (report, runs, ground) = if let Some(path) = workload {
        let origin = path.display().to_string();
        (Hunt::on_workload(&read_trace(&path)?.into_standalone(), &origin, &lineup)?, 1, origin)
    } else {
        let runs = runs.unwrap_or(if is_interpreted { RUNS_WHEN_INTERPRETED } else { RUNS });
        let bar = progress::bar(runs.into(), "{bar:30} {pos}/{len} clusters");
        let report = Hunt { seed, runs, features: Features::USUAL }.run_watched(&lineup, || bar.inc(1))?;
        (report, runs, format!("{} (seed {seed})", text::count(runs, "random cluster")))
    };
    text::warn(&report.warnings);

    let mut out = io::stdout().lock();
    writeln!(out, "{} on {}\n", printable(&policy), printable(&ground))?;
    for finding in &report.findings {
        let file = save(finding, &folder).with_context(|| format!("saving a finding in {}", folder.display()))?;
        let (apps, nodes) = (finding.scenario.apps.len(), finding.scenario.node_count());
        let replay = format!("heddle policy test {} --policy {}", quoted(&file), quoted(Path::new(&policy)));
        writeln!(out, "FOUND {} in {}", finding.sighting.misbehaviour, text::count(finding.runs, "cluster"))?;
        let size = format!("{} on {}", text::count(apps, "app"), text::count(nodes, "node"));
        writeln!(out, "      With {size}: {}", printable(&finding.sighting.to_string()))?;
        writeln!(out, "      {}\n", printable(&replay))?;
    }
    let Rates { kills, useless_kills, shortfall, busy, starved_runs } = report.rates;
    let rate = |part: u64, whole: u64| text::percent(part as f64 / whole.max(1) as f64);
    writeln!(out, "Kills whose room no other app took: {} of {kills}", rate(useless_kills, kills))?;
    writeln!(out, "Time that busy queues waited below their guarantee: {}", rate(shortfall, busy))?;
    writeln!(
        out,
        "Clusters where a queue starved that the right kills would have fed: {}",
        rate(starved_runs, runs.into())
    )?;
    writeln!(out, "\n{}", text::count(report.findings.len(), "finding"))?;
    Ok(ExitCode::from(u8::from(!report.findings.is_empty())))
}

/// An earlier finding may have been edited into a test, so a file that differs is never replaced.
fn save(finding: &Finding, folder: &Path) -> io::Result<PathBuf> {
    let (mut contents, name) = (Vec::new(), finding.sighting.misbehaviour);
    heddle_workload::write_json(&finding.scenario, &mut contents)?;
    let (mut path, mut number) = (folder.join(format!("{name}.json")), 1);
    while files::exists(&path) {
        if files::read(&path).is_ok_and(|earlier| earlier == contents) {
            return Ok(path);
        }
        number += 1;
        path = folder.join(format!("{name}-{number}.json"));
    }
    output::create_new(&path)?.write_all(&contents).map(|()| path)
}

/// The files in `folder` that [`save`] may have written.
fn earlier_findings(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let is_finding = |name: &str| {
        let kind = name.strip_suffix(".json").map(|stem| stem.trim_end_matches(|c: char| !c.is_alphabetic()));
        serde_json::from_value::<Misbehaviour>(kind.into()).is_ok()
    };
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries.filter(move |file| is_finding(&file.file_name().to_string_lossy())).map(|file| file.path())
}
