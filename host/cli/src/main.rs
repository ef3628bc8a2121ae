//! The `heddle` command.

mod client;
mod compare;
mod convert;
mod fitting;
mod heap;
mod inputs;
mod insight;
mod node;
mod output;
mod policy;
mod progress;
mod provenance;
mod queues;
mod replay;
mod report;
mod serve;
mod simulate;
mod tenant;
mod text;
mod yarn;

use std::io::{self, ErrorKind};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// A cluster scheduler whose policies are sandboxed WebAssembly.
#[derive(Parser)]
#[command(name = "heddle", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Play a workload or a trace, and show what the scheduler does with it
    Simulate(simulate::Arguments),
    /// Play a workload under several policies or configs, side by side
    Compare(compare::Arguments),
    /// Show the queue tree, with each queue's guarantee and maximum
    Queues(queues::Arguments),
    /// Turn a trace into a workload file
    Convert(convert::Arguments),
    /// Write, build, test and judge policies
    #[command(subcommand)]
    Policy(policy::Command),
    /// Run a host, which schedules real work
    Serve(serve::Arguments),
    /// Decide the inputs in the host's journal again, and compare with what was recorded
    Replay,
    #[command(flatten)]
    Node(node::Command),
    #[command(flatten)]
    Client(client::Command),
    #[command(flatten)]
    Insight(insight::Command),
    #[command(flatten)]
    Tenant(tenant::Command),
    #[command(flatten)]
    Yarn(yarn::Command),
}

fn run(command: Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Simulate(arguments) => simulate::run(arguments),
        Command::Compare(arguments) => compare::run(arguments),
        Command::Queues(arguments) => queues::run(arguments),
        Command::Convert(arguments) => convert::run(arguments),
        Command::Policy(command) => policy::run(command),
        Command::Serve(arguments) => serve::run(arguments),
        Command::Replay => replay::run(),
        Command::Node(command) => node::run(command),
        Command::Client(command) => client::run(command),
        Command::Insight(command) => insight::run(command),
        Command::Tenant(command) => tenant::run(command),
        Command::Yarn(command) => yarn::run(command),
    }
}

fn main() -> ExitCode {
    run(Arguments::parse().command).unwrap_or_else(|error| {
        // Whoever reads our output, such as `head`, has had enough.
        if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        for line in format!("{error:#}").lines() {
            eprintln!("error: {}", text::printable(line));
        }
        ExitCode::from(2)
    })
}
