//! `heddle compare`: one workload under several policies or configs.

mod cautions;
mod table;

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Args;
use heddle_lab::PolicyChoice;
use heddle_report::{Contender, Race, Sweep};

use crate::fitting::TraceFlags;
use crate::inputs::{self, ClusterFlags};
use crate::output::{self, Inputs};
use crate::progress::Progress;
use crate::tenant::OnHost;
use crate::text;
use cautions::Cautions;

#[derive(Args)]
#[command(after_help = "\
Examples:
  heddle compare jobs.yaml fifo fair
  heddle compare jobs.yaml capacity mine.wasm mine.wasm,mine.patience=0 --html report.html
  heddle compare trace.swf old.xml new.xml --spread user --by-queue
  heddle compare jobs.yaml capacity mine.wasm --sweep mine.patience=0,30,300 --csv")]
pub struct Arguments {
    /// A workload in JSON or YAML, or a trace; the format is recognised
    workload: PathBuf,
    /// A policy's name, a FILE.wasm, a config file or folder, KEY=VALUE, several of these joined by commas, or
    /// `default` for no change. The others are measured against the first, and one alone against `default`
    #[arg(value_name = "CONTENDER", required_unless_present = "sweep")]
    contenders: Vec<Contender>,
    /// Run each contender with each of these values
    #[arg(long, value_name = "KEY=V1,V2,...")]
    sweep: Vec<Sweep>,
    /// Show each queue as well as the totals
    #[arg(long)]
    by_queue: bool,
    /// Print CSV in place of the table
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    /// Print JSON in place of the table
    #[arg(long)]
    json: bool,
    /// Also write a self-contained page with charts
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// How many simulations run at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten, next_help_heading = "Shared by all contenders")]
    cluster: ClusterFlags,
    /// A policy for the whole tree, or for the subtree under QUEUE, unless a contender has its own for that role
    #[arg(long, value_name = "[QUEUE=]NAME|FILE.wasm")]
    policy: Vec<PolicyChoice>,
    #[command(flatten)]
    fitting: TraceFlags,
    #[command(flatten)]
    on_host: OnHost,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let (base, catalog) = (arguments.cluster.setup(arguments.policy), inputs::catalog()?);
    let mut contenders = arguments.contenders;
    if contenders.len() < if arguments.sweep.is_empty() { 2 } else { 1 } {
        contenders.insert(0, Contender::default());
    }
    let setups = contenders.iter().map(|contender| &contender.changes).chain([&base]);
    let inputs = Inputs::new(&arguments.workload, &arguments.fitting, setups);
    arguments.html.iter().try_for_each(|path| inputs.check_output("--html", path))?;
    if arguments.on_host.is_wanted(&inputs.files) {
        return arguments.on_host.run(inputs.exchange(arguments.html));
    }
    let trace = arguments.fitting.read(&arguments.workload, &contenders[0].setup(&base, &catalog)?)?;
    let race = Race {
        trace: &trace,
        origin: &arguments.workload.display().to_string(),
        base: &base,
        catalog: &catalog,
        jobs: arguments.jobs.or(std::thread::available_parallelism().ok()).unwrap_or(NonZeroUsize::MIN),
        keeps_timelines: arguments.html.is_some(),
    };
    let contenders = race.sweep(contenders, &arguments.sweep)?;
    ensure!(contenders.len() > 1, "there is only one run to compare: give the sweep another value");
    let cautions = Cautions::gather(&race, &contenders)?;
    text::warn(cautions.warnings());

    let progress = Progress::new(trace.workload.apps.len() * contenders.len());
    let runs = race.run(&contenders, || progress.clone())?;
    drop(progress);

    let notes = cautions.notes(&trace, &runs);
    if let Some(path) = &arguments.html {
        output::write_page(path, &arguments.workload, &runs, &notes)?;
    }
    if arguments.json {
        text::print_json(&heddle_report::to_json(&runs, &notes))?;
    } else if arguments.csv {
        heddle_report::write_csv(&runs, arguments.by_queue, io::stdout())?;
        notes.iter().try_for_each(|note| writeln!(io::stderr(), "{}", text::printable(note)))?;
    } else {
        io::stdout().write_all(table::render(&runs, arguments.by_queue, &notes).as_bytes())?;
    }
    Ok(ExitCode::SUCCESS)
}
