//! `heddle policy bench`

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::Result;
use clap::Args;
use heddle_trial::{Bench, Cost};
use serde_json::{Value, json};

use super::Overrides;
use crate::text;

const SIZES: [u32; 4] = [10, 100, 1000, 10_000];
/// Once a size takes this long, the next would take minutes.
const SLOW: Duration = Duration::from_secs(6);

#[derive(Args)]
pub struct Arguments {
    /// A shipped policy, or a component
    #[arg(value_name = "NAME|FILE.wasm")]
    policy: String,
    #[command(flatten)]
    overrides: Overrides,
    /// The sizes to measure, however long they take [default: 10,100,1000,10000]
    #[arg(long, value_name = "N,...", value_delimiter = ',', value_parser = clap::value_parser!(u32).range(1..=100_000))]
    nodes: Vec<u32>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(Arguments { policy, overrides, nodes, json }: Arguments) -> Result<ExitCode> {
    let (lineup, mut benches) = (overrides.lineup(Vec::new())?, Vec::new());
    lineup.catalog.compile(&policy)?;
    let mut sizes = if nodes.is_empty() { &SIZES[..] } else { &nodes }.iter().peekable();
    while let Some(&size) = sizes.next() {
        let began = Instant::now();
        benches.push(Bench::run(&policy, size, &lineup)?);
        if let Some(next) = sizes.peek().filter(|_| nodes.is_empty() && began.elapsed() > SLOW) {
            text::warn([format!("stopped before {next} nodes, which would be slow: ask for them with --nodes")]);
            break;
        }
    }
    text::warn(&benches[0].warnings);

    let memory_limit = lineup.catalog.sandbox().limits().memory_bytes;
    let mut costs: Vec<_> =
        benches.iter().flat_map(|bench| bench.costs.iter().map(move |cost| (bench, cost))).collect();
    costs.sort_by_key(|(_, cost)| cost.role as usize);
    if json {
        text::print_json(&costs.iter().map(|(bench, cost)| object(bench, cost, memory_limit)).collect::<Value>())?;
    } else {
        let header = ["Role", "Nodes", "Apps", "Containers", "Calls", "Time", "Fuel", "of limit", "Memory", "of limit"];
        let rows = costs.iter().map(|(bench, cost)| row(bench, cost, memory_limit));
        writeln!(io::stdout(), "{}", text::table(&header, 1, rows))?;
    }
    let fault = |(bench, cost): &(&Bench, &Cost)| {
        Some(format!("on {} nodes, as {} it {}", bench.nodes, cost.role, cost.fault.as_ref()?))
    };
    let faults: Vec<_> = costs.iter().filter_map(fault).collect();
    text::warn(&faults);
    Ok(ExitCode::from(u8::from(!faults.is_empty())))
}

fn row(bench: &Bench, cost: &Cost, memory_limit: usize) -> Vec<String> {
    vec![
        cost.role.to_string(),
        bench.nodes.to_string(),
        bench.apps.to_string(),
        bench.containers.to_string(),
        cost.calls.to_string(),
        format!("{:.1?}", cost.median_time),
        cost.fuel.to_string(),
        text::percent(cost.fuel as f64 / cost.fuel_limit.max(1) as f64),
        format!("{:.1} MiB", cost.memory_bytes as f64 / f64::from(1 << 20)),
        text::percent(cost.memory_bytes as f64 / memory_limit as f64),
    ]
}

fn object(bench: &Bench, cost: &Cost, memory_limit: usize) -> Value {
    json!({
        "role": cost.role.name(),
        "nodes": bench.nodes,
        "leaves": bench.leaves,
        "apps": bench.apps,
        "containers": bench.containers,
        "calls": cost.calls,
        "median_seconds": cost.median_time.as_secs_f64(),
        "fuel": cost.fuel,
        "fuel_limit": cost.fuel_limit,
        "memory_bytes": cost.memory_bytes,
        "memory_limit": memory_limit,
        "fault": cost.fault.as_ref().map(ToString::to_string),
    })
}
