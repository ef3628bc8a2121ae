//! `heddle policy`: writing, building and judging policies.

mod authoring;
mod judging;

use std::process::ExitCode;

use anyhow::Result;
use clap::Subcommand;

#[derive(Subcommand)]
pub enum Command {
    #[command(flatten)]
    Authoring(authoring::Command),
    #[command(flatten)]
    Judging(judging::Command),
}

pub fn run(command: Command) -> Result<ExitCode> {
    match command {
        Command::Authoring(command) => authoring::run(command),
        Command::Judging(command) => judging::run(command),
    }
}
