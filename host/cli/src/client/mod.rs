//! Commands that talk to a running host about apps, nodes and users.

mod apps;
mod changes;
mod cluster;
mod follow;
mod logs;
mod nodes;
mod output;
mod queues;
mod reach;
mod resize;
mod retry;
mod run;
mod submission;
mod terminal;
mod users;
pub mod words;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Subcommand};
use clap_complete::Shell;
pub use queues::show_queues;
pub use reach::{HostFlags, block_on, home, is_passing, plain, token};
pub use retry::Retry;

#[derive(Subcommand)]
pub enum Command {
    /// Run a command on the cluster, show its output, and return its exit code
    Run(run::Arguments),
    /// Show how the host and its cluster are doing
    Status(cluster::Status),
    /// List the apps, or show one with its containers
    Apps(apps::List),
    /// List the nodes, or remove one
    Nodes(nodes::List),
    /// Show what an app or a container has printed
    Logs(logs::Arguments),
    /// Wait for an app to end, and return its exit code
    Wait(apps::Wait),
    /// End apps, and stop their tasks
    Kill(apps::Kill),
    /// Change the memory or vcores of running tasks
    Resize(resize::Arguments),
    /// Move an app to another queue
    Move(apps::Move),
    /// Change an app's priority
    Priority(apps::Priority),
    /// Start nothing more on a node
    Drain(nodes::Drain),
    /// Apply the host's changed config files, with work running
    Reload(cluster::Reload),
    /// Admit, list and remove users and agents
    #[command(subcommand)]
    User(users::Command),
    /// Print a shell's completion script
    Completions { shell: Shell },
}

pub fn run(command: Command) -> Result<ExitCode> {
    let done = match command {
        Command::Run(arguments) => return run::run(arguments),
        Command::Logs(arguments) => return logs::run(arguments),
        Command::Wait(arguments) => return apps::wait(arguments),
        Command::Status(arguments) => cluster::status(arguments),
        Command::Apps(arguments) => apps::list(arguments),
        Command::Nodes(arguments) => nodes::list(arguments),
        Command::Kill(arguments) => apps::kill(arguments),
        Command::Resize(arguments) => resize::run(arguments),
        Command::Move(arguments) => apps::move_to_queue(arguments),
        Command::Priority(arguments) => apps::set_priority(arguments),
        Command::Drain(arguments) => nodes::drain(arguments),
        Command::Reload(arguments) => cluster::reload(arguments),
        Command::User(command) => users::run(command),
        Command::Completions { shell } => completions(shell),
    };
    done.map(|()| ExitCode::SUCCESS)
}

fn completions(shell: Shell) -> Result<()> {
    // `generate` would offer hidden commands too.
    let all = crate::Arguments::command();
    let shown = all.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    let mut shown = clap::Command::new("heddle").version(env!("CARGO_PKG_VERSION")).subcommands(shown);
    // It also panics if a write fails.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut shown, "heddle", &mut script);
    Ok(io::stdout().write_all(&script)?)
}
