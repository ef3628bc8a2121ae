//! `heddle history export` and `heddle snapshot`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand};
use heddle_api::Connection;
use heddle_api::v1::{ExportRequest, FilePart};
use tonic::{Response, Status, Streaming};

use super::client;
use crate::client::HostFlags;
use crate::output;
use crate::text::printable;

#[derive(Subcommand)]
pub enum History {
    /// Write what really ran as a workload, for `heddle simulate` and `heddle compare`
    Export {
        /// Only the apps submitted within this time, such as 90m or 1d
        #[arg(long, value_name = "TIME", value_parser = heddle_workload::time::parse)]
        since: Option<u64>,
        /// Leave the host's config out, since a workload's settings beat --conf
        #[arg(long)]
        no_settings: bool,
        #[command(flatten)]
        flags: Flags,
    },
}

#[derive(Args)]
pub struct Flags {
    /// Where to write it, in place of standard output
    #[arg(short, long, value_name = "FILE.json")]
    output: Option<PathBuf>,
    /// Only this queue's subtree, as its tenant would get it
    #[arg(long)]
    queue: Option<String>,
    #[command(flatten)]
    host: HostFlags,
}

pub fn history(History::Export { since, no_settings, flags }: History) -> Result<()> {
    let request = ExportRequest { within_ms: since, without_settings: no_settings, ..flags.request() };
    flags.save(async |to| client(to).export_history(request).await)
}

pub fn snapshot(flags: Flags) -> Result<()> {
    flags.save(async |to| client(to).snapshot(flags.request()).await)
}

impl Flags {
    fn request(&self) -> ExportRequest {
        ExportRequest { queue: self.queue.clone().unwrap_or_default(), ..ExportRequest::default() }
    }

    /// Writes nothing unless all of it came.
    fn save(&self, ask: impl AsyncFnOnce(Connection) -> Result<Response<Streaming<FilePart>>, Status>) -> Result<()> {
        let FilePart { data, notes } = self.host.call(async |to| {
            let (mut parts, mut whole) = (ask(to).await?.into_inner(), FilePart::default());
            while let Some(part) = parts.message().await? {
                whole.data.extend(part.data);
                whole.notes.extend(part.notes);
            }
            Ok(whole)
        })?;
        match &self.output {
            Some(path) => output::write_whole(path, |out| out.write_all(&data))?,
            None => io::stdout().write_all(&data)?,
        }
        Ok(notes.iter().try_for_each(|note| writeln!(io::stderr(), "{}", printable(note)))?)
    }
}
