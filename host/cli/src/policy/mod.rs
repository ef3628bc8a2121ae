//! `heddle policy`: writing, building, judging and swapping policies.

mod authoring;
mod judging;
mod live;

use std::process::ExitCode;

use anyhow::Result;
use clap::Subcommand;

#[derive(Subcommand)]
pub enum Command {
    #[command(flatten)]
    Authoring(authoring::Command),
    #[command(flatten)]
    Judging(judging::Command),
    #[command(flatten)]
    Live(live::Command),
}

pub fn run(command: Command) -> Result<ExitCode> {
    match command {
        Command::Authoring(command) => authoring::run(command),
        Command::Judging(command) => judging::run(command),
        Command::Live(command) => live::run(command),
    }
}
