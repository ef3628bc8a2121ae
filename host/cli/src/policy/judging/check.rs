//! `heddle policy check`

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Args, value_parser};
use heddle_trial::{Features, Finding, Hunt, Rates};

use super::{Overrides, whole_tree};
use crate::policy::authoring::quoted;
use crate::text::{self, printable};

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
    /// Where each finding is saved as a scenario
    #[arg(long, value_name = "DIR", default_value = "findings")]
    out: PathBuf,
}

pub fn run(Arguments { policy, overrides, seed, runs, out: folder }: Arguments) -> Result<ExitCode> {
    let lineup = overrides.lineup(vec![whole_tree(policy.clone())])?;
    let is_interpreted = fs::metadata(&policy).is_ok_and(|file| file.len() > INTERPRETER_BYTES);
    let runs = runs.unwrap_or(if is_interpreted { RUNS_WHEN_INTERPRETED } else { RUNS });
    let report = Hunt { seed, runs, features: Features::USUAL }.run(&lineup)?;
    text::warn(&report.warnings);

    let mut out = io::stdout().lock();
    writeln!(out, "{} on {} (seed {seed})\n", printable(&policy), text::count(runs, "random cluster"))?;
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
    fs::create_dir_all(folder)?;
    let (mut path, mut number) = (folder.join(format!("{name}.json")), 1);
    while path.exists() {
        if fs::read(&path).is_ok_and(|earlier| earlier == contents) {
            return Ok(path);
        }
        number += 1;
        path = folder.join(format!("{name}-{number}.json"));
    }
    File::create_new(&path)?.write_all(&contents).map(|()| path)
}
