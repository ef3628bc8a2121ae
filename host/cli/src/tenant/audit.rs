//! `heddle audit`

use anyhow::Result;
use clap::Args;
use heddle_api::to_json;
use heddle_api::v1::tenants_client::TenantsClient;
use heddle_api::v1::{AuditRecord, AuditRequest};
use jiff::Timestamp;

use crate::client::HostFlags;
use crate::client::words::say_table;
use crate::text;

#[derive(Args)]
pub struct Arguments {
    /// Only what this user or tenant did
    #[arg(long)]
    user: Option<String>,
    /// Only the latest so many changes; 0 for all that are kept
    #[arg(long, value_name = "N", default_value_t = 100)]
    last: u32,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    host: HostFlags,
}

pub fn run(Arguments { user, last, json, host }: Arguments) -> Result<()> {
    let request = AuditRequest { user: user.unwrap_or_default(), last };
    let log = host.call(async |to| {
        let mut tenants = TenantsClient::new(to).max_decoding_message_size(heddle_api::MAX_ANSWER_BYTES);
        Ok(tenants.audit(request).await?.into_inner())
    })?;
    if json {
        return Ok(text::print_json(&to_json(&log))?);
    }
    let row = |AuditRecord { time, user, change }| {
        vec![format!("{:.0}", Timestamp::from_millisecond(time as i64).unwrap_or_default()), user, change]
    };
    Ok(say_table(&["time", "user", "change"], 3, log.records.into_iter().map(row))?)
}
