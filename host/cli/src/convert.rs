use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;

use crate::fitting::TraceFlags;
use crate::inputs::ClusterFlags;
use crate::output::{self, Inputs};
use crate::provenance;
use crate::text::{count, printable};

#[derive(Args)]
pub struct Arguments {
    /// A trace or a workload; the format is recognised
    trace: PathBuf,
    /// Where to write the workload, in place of standard output
    #[arg(short, long, value_name = "FILE.json")]
    output: Option<PathBuf>,
    #[command(flatten)]
    cluster: ClusterFlags,
    #[command(flatten)]
    fitting: TraceFlags,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let setup = arguments.cluster.setup(Vec::new());
    if let Some(path) = &arguments.output {
        Inputs::new(&arguments.trace, &arguments.fitting, [&setup]).check_output("--output", path)?;
    }
    let mut trace = arguments.fitting.read(&arguments.trace, &setup)?;
    let mut lines = provenance::describe(&trace, &setup)?;
    // As the workload's own settings, these would beat the --conf that beats them now.
    let overruled = provenance::overruled_suggestions(&trace, &setup)?;
    trace.suggested_settings.retain(|key, _| !overruled.contains(key));
    let mut workload = trace.into_standalone();
    workload.settings.extend(setup.set);

    match &arguments.output {
        Some(path) => {
            output::write_whole(path, |out| heddle_workload::write_json(&workload, out))?;
            let (apps, nodes) = (count(workload.apps.len(), "app"), count(workload.node_count(), "node"));
            lines.insert(0, format!("Wrote {apps} and {nodes} to {}.", path.display()));
        }
        None => heddle_workload::write_json(&workload, io::stdout().lock())?,
    }
    // Standard output may be carrying the workload.
    lines.iter().try_for_each(|line| writeln!(io::stderr(), "{}", printable(line)))?;
    Ok(ExitCode::SUCCESS)
}
