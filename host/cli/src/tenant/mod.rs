//! Tenants, and the jobs that they run on the host.

use std::process::ExitCode;

use anyhow::Result;
use clap::Subcommand;

#[derive(Subcommand)]
pub enum Command {}

pub fn run(command: Command) -> Result<ExitCode> {
    match command {}
}
