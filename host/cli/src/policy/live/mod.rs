//! Swapping policies on a running host.

mod push;
mod status;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Subcommand};
use heddle_api::Connection;
use heddle_api::v1::policies_client::PoliciesClient;
use heddle_api::v1::{PromoteRequest, Revision, RevisionName, RollBackRequest, ShadowRequest, Swap};

use crate::client::HostFlags;
use crate::client::words::{say, span};

#[derive(Subcommand)]
pub enum Command {
    /// Check a policy and store it on the host, and print its revision's id
    Push(push::Arguments),
    /// Have a revision answer beside the live policies; its answers are recorded, and never applied
    Shadow {
        #[command(flatten)]
        subject: Subject,
        /// End the shadow, and keep what it has found
        #[arg(long)]
        stop: bool,
    },
    /// Put a revision in force, with work running
    Promote {
        #[command(flatten)]
        subject: Subject,
        /// How long it may leave a queue starved before the host rolls it back, such as 20m
        #[arg(long, value_name = "TIME", value_parser = heddle_workload::time::parse)]
        patience: Option<u64>,
        /// Roll it back for faults only, whatever it does to the queues
        #[arg(long, conflicts_with = "patience")]
        unguarded: bool,
    },
    /// Undo your latest promotion
    Rollback {
        /// Undo this one's instead
        revision: Option<String>,
        /// Undo the latest on this queue instead
        #[arg(long, conflicts_with = "revision")]
        queue: Option<String>,
        #[command(flatten)]
        host: HostFlags,
    },
    /// Show the revisions, where shadows disagree, and why anything was rolled back
    Status(status::Arguments),
    /// Show what a revision has logged
    Log(Subject),
    /// Let a tenant that needs approval promote a revision
    Approve(Subject),
    /// Forget a revision that is not live
    Remove(Subject),
}

#[derive(Args)]
pub struct Subject {
    /// As `push` printed it, such as rev-12
    revision: String,
    #[command(flatten)]
    host: HostFlags,
}

pub fn run(command: Command) -> Result<ExitCode> {
    match command {
        Command::Push(arguments) => push::run(arguments)?,
        Command::Status(arguments) => status::run(arguments)?,
        Command::Shadow { subject: Subject { revision, host }, stop } => {
            let shadow =
                host.call(async |it| Ok(client(it).shadow(ShadowRequest { revision, stop }).await?))?.into_inner();
            say(&format!(
                "{} is {} a shadow on {}",
                title(&shadow),
                if stop { "no longer" } else { "now" },
                shadow.queue
            ))?
        }
        Command::Promote { subject: Subject { revision, host }, patience, unguarded } => {
            let request = PromoteRequest { revision, unguarded, patience_ms: patience };
            let Swap { revision, removed, .. } =
                host.call(async |it| Ok(client(it).promote(request).await?))?.into_inner();
            let revision = revision.unwrap_or_default();
            let replaced =
                if removed.is_empty() { String::new() } else { format!(", in place of {}", removed.join(" and ")) };
            say(&format!("{} is live on {}{replaced}", title(&revision), revision.queue))?
        }
        Command::Rollback { revision, queue, host } => {
            let request = RollBackRequest { revision: revision.unwrap_or_default(), queue: queue.unwrap_or_default() };
            let Swap { revision, added, .. } =
                host.call(async |it| Ok(client(it).roll_back(request).await?))?.into_inner();
            let revision = revision.unwrap_or_default();
            let back = if added.is_empty() { String::new() } else { format!("; live again: {}", added.join(" and ")) };
            say(&format!("{} is rolled back on {}{back}", title(&revision), revision.queue))?
        }
        Command::Log(Subject { revision, host }) => {
            let log = host.call(async |it| Ok(client(it).log(RevisionName { revision }).await?))?.into_inner();
            log.lines.iter().try_for_each(|line| say(&format!("{} ago: {}", span(line.time, None), line.text)))?
        }
        Command::Approve(Subject { revision, host }) => {
            let approved = host.call(async |it| Ok(client(it).approve(RevisionName { revision }).await?))?.into_inner();
            say(&format!("{} is approved for {}", title(&approved), approved.tenant))?
        }
        Command::Remove(Subject { revision, host }) => {
            host.call(async |it| Ok(client(it).remove(RevisionName { revision: revision.clone() }).await?))?;
            say(&format!("{revision} is removed"))?
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn client(connection: Connection) -> PoliciesClient<Connection> {
    PoliciesClient::new(connection).max_decoding_message_size(heddle_api::MAX_ANSWER_BYTES)
}

fn title(revision: &Revision) -> String {
    format!("{} ({} {})", revision.id, revision.name, revision.version)
}
