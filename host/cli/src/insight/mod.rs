//! Commands that show what a running host did, and why.

mod events;
mod explain;
mod export;
mod log;
mod web;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::Subcommand;
use heddle_api::v1::MetricsRequest;
use heddle_api::v1::insight_client::InsightClient;
use heddle_api::{Connection, MAX_ANSWER_BYTES};
use jiff::Timestamp;
pub use log::LogFlags;

use crate::client::HostFlags;

#[derive(Subcommand)]
pub enum Command {
    /// Tell why an app waits, why a container was killed, or why a queue gets no more
    Explain(explain::Arguments),
    /// Show what has happened on the host, or follow it
    Events(events::Arguments),
    /// Work with what the host has run
    #[command(subcommand)]
    History(export::History),
    /// Save the present moment as a scenario for `heddle policy test`
    Snapshot(export::Flags),
    /// Print the host's Prometheus metrics
    Metrics(HostFlags),
    /// Serve a read-only page about the host, under a secret link on this machine
    Web(web::Arguments),
}

pub fn run(command: Command) -> Result<ExitCode> {
    let done = match command {
        Command::Explain(arguments) => explain::run(arguments),
        Command::Events(arguments) => events::run(arguments),
        Command::History(command) => export::history(command),
        Command::Snapshot(flags) => export::snapshot(flags),
        Command::Metrics(host) => metrics(&host),
        Command::Web(arguments) => web::run(arguments),
    };
    done.map(|()| ExitCode::SUCCESS)
}

fn metrics(host: &HostFlags) -> Result<()> {
    let metrics = host.call(async |to| Ok(client(to).metrics(MetricsRequest {}).await?.into_inner()))?;
    Ok(io::stdout().write_all(metrics.text.as_bytes())?)
}

fn client(connection: Connection) -> InsightClient<Connection> {
    InsightClient::new(connection).max_decoding_message_size(MAX_ANSWER_BYTES)
}

fn timestamp(millis: u64) -> Timestamp {
    Timestamp::from_millisecond(millis as i64).unwrap_or_default()
}
