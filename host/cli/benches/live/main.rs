//! Measures a live host: `cargo bench --bench live -- --help`.

mod calls;
mod cluster;
mod commands;
mod figures;
mod fleet;
#[allow(dead_code)]
#[path = "../../tests/cli/guest.rs"]
mod guest;
mod insight;
mod parts;
#[allow(dead_code, unused_imports)]
#[path = "../../tests/live/support/mod.rs"]
mod support;
mod swapping;
mod tenants;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Parser, ValueEnum};
use nix::sys::resource::{Resource, getrlimit, setrlimit};

/// Starts hosts in a temporary folder, and measures them from outside. The journal is on the disk that holds TMPDIR.
#[derive(Parser)]
struct Arguments {
    /// All of them, if none is named
    parts: Vec<Part>,
    /// The binary to measure, in place of the one just built
    #[arg(long, value_name = "PATH")]
    heddle: Option<PathBuf>,
    #[command(flatten)]
    scale: Scale,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, clap::Args)]
pub struct Scale {
    /// Divide the numbers of nodes, apps and trials by this, for a quick look
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=20))]
    shrink: u32,
    /// Of the workloads
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

impl Scale {
    fn of(self, full: u32) -> u32 {
        (full / self.shrink).max(3)
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// From `heddle run` to its task's start, on an idle host with a real agent
    Start,
    /// Holding 2,000 agents
    Agents,
    /// Allocations a second on `large`, and recovery from the journal that they leave
    Allocations,
    /// The pause for a swap at 10,000 apps, and the time from a push to a live policy
    Swaps,
    /// The memory of 100 idle tenants
    Idle,
    /// What 10 of 100 tenants that misbehave cost the others
    Tenants,
    /// Each call and each command on a full `small` cluster
    Small,
    /// Each call and each command on a full `large` cluster
    Large,
}

fn main() -> Result<()> {
    let Arguments { parts, heddle, scale, .. } = Arguments::parse();
    if let Some(heddle) = heddle {
        // SAFETY: no other thread has been started.
        unsafe { std::env::set_var("HEDDLE", heddle.canonicalize()?) };
    }
    let (_, most) = getrlimit(Resource::RLIMIT_NOFILE)?;
    setrlimit(Resource::RLIMIT_NOFILE, most, most)?;

    for part in Part::value_variants().iter().filter(|part| parts.is_empty() || parts.contains(part)) {
        // One thread plays every agent, and leaves the other cores to the host.
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        match part {
            Part::Start => parts::start(scale),
            Part::Agents => runtime.block_on(parts::agents(scale)),
            Part::Allocations => runtime.block_on(parts::allocations(scale)),
            Part::Swaps => swapping::measure(scale),
            Part::Idle => runtime.block_on(tenants::idle()),
            Part::Tenants => runtime.block_on(tenants::time_to_allocation(scale)),
            Part::Small => runtime.block_on(parts::latencies("small", scale)),
            Part::Large => runtime.block_on(parts::latencies("large", scale)),
        }?;
    }
    Ok(())
}
