//! Tenants, and the jobs that they run on the host.

use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Subcommand};
use heddle_sandbox::child::Caps;

#[derive(Subcommand)]
pub enum Command {
    #[command(name = heddle_sandbox::COMPILE_COMMAND, hide = true)]
    Compile(Child),
}

/// What the host passes to a child process of its own.
#[derive(Args)]
pub struct Child {
    seconds: u64,
    memory_bytes: u64,
}

impl From<Child> for Caps {
    fn from(Child { seconds, memory_bytes }: Child) -> Self {
        Self { seconds, memory_bytes }
    }
}

pub fn run(command: Command) -> Result<ExitCode> {
    match command {
        Command::Compile(caps) => Ok(heddle_sandbox::compile_for_parent(caps.into())?),
    }
}
