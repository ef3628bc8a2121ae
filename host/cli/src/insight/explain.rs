//! `heddle explain`.

use anyhow::Result;
use clap::Args;
use heddle_api::to_json;
use heddle_api::v1::{Chapter, ExplainRequest};

use super::{client, timestamp};
use crate::client::HostFlags;
use crate::client::words::{say, span};
use crate::text;

#[derive(Args)]
pub struct Arguments {
    /// Such as app-12, app-12.3, root.batch, or an app's name
    #[arg(value_name = "APP|CONTAINER|QUEUE")]
    subject: String,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    host: HostFlags,
}

pub fn run(Arguments { subject, json, host }: Arguments) -> Result<()> {
    let explanation = host.call(async |to| Ok(client(to).explain(ExplainRequest { subject }).await?.into_inner()))?;
    if json {
        return Ok(text::print_json(&to_json(&explanation))?);
    }
    say(&explanation.summary)?;
    let mut last_heading = String::new();
    for Chapter { time, text, count, containers, .. } in explanation.chapters {
        let whom = match (count as usize - containers.len(), containers.join(", ")) {
            (_, named) if named.is_empty() => named,
            (0, named) => format!(", {named}"),
            (more, named) => format!(", {named} and {more} more"),
        };
        let heading = format!("At {:.0}{whom}", timestamp(time));
        if heading != last_heading {
            say(&format!("At {:.0} ({} ago){whom}:", timestamp(time), span(time, None)))?;
            last_heading = heading;
        }
        text.lines().try_for_each(|line| say(&format!("  {line}")))?;
    }
    Ok(())
}
