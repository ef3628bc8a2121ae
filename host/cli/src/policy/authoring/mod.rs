//! Starting, building and looking at policies.

mod build;
mod cargo;
mod copies;
mod inspect;
mod new;
mod project;
mod script;

use std::process::ExitCode;

use anyhow::Result;
use clap::Subcommand;

pub use build::build;
pub use project::{is_project, quoted};

#[derive(Subcommand)]
pub enum Command {
    /// Start a policy: working code, a scenario and a workload, in a folder of its own
    New(new::Arguments),
    /// Compile a policy's folder to a component
    Build(build::Arguments),
    /// Show a policy's roles, version, digest and settings
    Inspect {
        #[arg(value_name = "NAME|FILE.wasm")]
        policy: String,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Show the policies that come with Heddle
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
}

pub fn run(command: Command) -> Result<ExitCode> {
    match command {
        Command::New(arguments) => new::run(arguments),
        Command::Build(arguments) => build::run(arguments),
        Command::Inspect { policy, json } => inspect::inspect(&policy, json),
        Command::List { json } => inspect::list(json),
    }?;
    Ok(ExitCode::SUCCESS)
}
