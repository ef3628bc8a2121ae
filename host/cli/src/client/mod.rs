//! Commands that talk to a running host about apps, nodes and users.

#[allow(dead_code)]
mod reach;

use std::process::ExitCode;

use anyhow::Result;
use clap::Subcommand;
#[allow(unused_imports)]
pub use reach::{HostFlags, block_on, home, is_passing, plain, token};

#[derive(Subcommand)]
pub enum Command {}

pub fn run(command: Command) -> Result<ExitCode> {
    match command {}
}
