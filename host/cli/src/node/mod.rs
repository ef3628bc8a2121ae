//! What runs on a node: the agent, and each task's supervisor.

mod agent;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use clap::Subcommand;
use heddle_agent::Options;
use heddle_api::Target;

#[derive(Subcommand)]
pub enum Command {
    /// Offer this machine to a host, and run its tasks
    Agent(Box<agent::Arguments>),
    #[command(hide = true)]
    Supervise { folder: PathBuf },
}

pub fn run(command: Command) -> Result<ExitCode> {
    match command {
        Command::Agent(arguments) => agent::run(*arguments),
        Command::Supervise { folder } => Ok(heddle_agent::supervise(&folder).map(|()| ExitCode::SUCCESS)?),
    }
}

/// For the agent inside `heddle serve --local`.
pub fn local_options(home: &Path, size: Option<String>) -> Result<Options> {
    let target = Target::Socket { path: heddle_api::socket_path(home), token: None };
    Ok(Options { size, allow_unenforced: true, ..options(home.join("agent"), target, machine_name()?) })
}

fn options(folder: PathBuf, target: Target, name: String) -> Options {
    Options {
        folder,
        target,
        name,
        size: None,
        rack: String::new(),
        label: String::new(),
        settings: Default::default(),
        cgroup: None,
        allow_unenforced: false,
        supervisor: vec!["supervise".into()],
    }
}

fn machine_name() -> Result<String> {
    Ok(nix::unistd::gethostname()?.to_string_lossy().into())
}
