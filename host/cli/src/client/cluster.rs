//! The host as a whole.

use anyhow::Result;
use clap::Args;
use heddle_api::v1::cluster_client::ClusterClient;
use heddle_api::v1::{ReloadRequest, StatusRequest};
use heddle_api::{Connection, to_json};

use super::reach::HostFlags;
use super::words::{amounts, say, say_facts, span};
use crate::text;

#[derive(Args)]
pub struct Status {
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    host: HostFlags,
}

#[derive(Args)]
pub struct Reload {
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    host: HostFlags,
}

pub fn cluster_client(connection: Connection) -> ClusterClient<Connection> {
    ClusterClient::new(connection).max_decoding_message_size(heddle_api::MAX_ANSWER_BYTES)
}

pub fn status(Status { json, host }: Status) -> Result<()> {
    let status = host.call(async |connection| Ok(cluster_client(connection).status(StatusRequest {}).await?))?;
    let status = status.into_inner();
    if json {
        return Ok(text::print_json(&to_json(&status))?);
    }
    say_facts([
        ("host", format!("Heddle {}, up for {}", status.version, span(status.started, None))),
        ("you", status.user),
        ("nodes", status.nodes.to_string()),
        ("total", amounts(&status.total)),
        ("used", amounts(&status.used)),
        ("apps", format!("{} running, {} waiting", status.apps_running, status.apps_waiting)),
        ("containers", status.containers.to_string()),
    ])?;
    text::warn(status.warnings);
    Ok(())
}

pub fn reload(Reload { dry_run, host }: Reload) -> Result<()> {
    let done =
        host.call(async |connection| Ok(cluster_client(connection).reload(ReloadRequest { dry_run }).await?))?;
    let done = done.into_inner();
    text::warn(done.warnings);
    done.changes.iter().try_for_each(|change| say(change))?;
    let changes = text::count(done.changes.len(), "change");
    Ok(say(&match (done.changes.is_empty(), dry_run) {
        (true, _) => "Nothing has changed.".into(),
        (false, true) => format!("A reload would apply {changes}."),
        (false, false) => format!("Applied {changes}."),
    })?)
}
