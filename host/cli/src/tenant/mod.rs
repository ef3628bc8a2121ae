//! Tenants, and the jobs that they run on the host.

mod audit;
mod jobs;
mod manage;
mod on_host;
mod quotas;
pub mod sealed;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Subcommand};
use heddle_sandbox::child::Caps;
pub use on_host::{Exchange, OnHost};

#[derive(Subcommand)]
pub enum Command {
    /// Hand out subtrees of the queues, and limit what their holders use
    #[command(subcommand)]
    Tenant(manage::Command),
    /// List and cancel the experiments that run with --on-host
    #[command(subcommand)]
    Job(jobs::Command),
    /// Show who changed what
    Audit(audit::Arguments),
    #[command(name = heddle_sandbox::COMPILE_COMMAND, hide = true)]
    Compile(Child),
    #[command(name = heddle_server::tenants::JOB_COMMAND, hide = true)]
    Sealed(Child),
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
    let done = match command {
        Command::Compile(caps) => return Ok(heddle_sandbox::compile_for_parent(caps.into())?),
        Command::Sealed(caps) => return sealed::run(caps.into()),
        Command::Tenant(command) => manage::run(command),
        Command::Job(command) => jobs::run(command),
        Command::Audit(arguments) => audit::run(arguments),
    };
    done.map(|()| ExitCode::SUCCESS)
}
