//! `heddle events`.

use std::io::{self, BufWriter, Write};

use anyhow::Result;
use clap::Args;
use heddle_api::to_json;
use heddle_api::v1::events_request::From;
use heddle_api::v1::{Event, EventsRequest};
use heddle_server::insight::in_a_line;

use super::{client, timestamp};
use crate::client::{HostFlags, Retry};
use crate::text::printable;

#[derive(Args)]
pub struct Arguments {
    /// Go on printing events as they happen, through restarts of the host
    #[arg(short, long)]
    follow: bool,
    /// Begin with only the latest so many [default: all that the host keeps]
    #[arg(long, value_name = "N")]
    last: Option<u32>,
    /// Only those of this queue's subtree
    #[arg(long)]
    queue: Option<String>,
    /// Only those of this app and its containers
    #[arg(long)]
    app: Option<String>,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    host: HostFlags,
}

pub fn run(Arguments { follow, last, queue, app, json, host }: Arguments) -> Result<()> {
    let (queue, app) = (queue.unwrap_or_default(), app.unwrap_or_default());
    let mut request = EventsRequest { queue, app, follow, from: last.map(From::Last) };
    host.call(async |to| {
        let (mut client, mut retry) = (client(to), Retry::default());
        loop {
            let failure = match client.events(request.clone()).await {
                Err(failure) => failure,
                Ok(mut batches) => loop {
                    match batches.get_mut().message().await {
                        Ok(Some(batch)) => {
                            print(&batch.events, json)?;
                            (request.from, retry) = (Some(From::After(batch.until)), Retry::default());
                        }
                        Ok(None) => return Ok(()),
                        Err(failure) => break failure,
                    }
                },
            };
            if !follow {
                return Err(failure.into());
            }
            retry.pause(failure).await?;
        }
    })
}

fn print(events: &[Event], json: bool) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    for event in events {
        if json {
            writeln!(out, "{}", to_json(event))?;
        } else {
            writeln!(out, "{:.3}  {:19}  {}", timestamp(event.time), event.kind, printable(&in_a_line(event)))?;
        }
    }
    out.flush()
}
