//! `heddle job`

use anyhow::Result;
use clap::Subcommand;
use heddle_api::to_json;
use heddle_api::v1::jobs_client::JobsClient;
use heddle_api::v1::{Job, JobName, ListJobsRequest};

use crate::client::HostFlags;
use crate::client::words::{say, say_table};
use crate::text;

#[derive(Subcommand)]
pub enum Command {
    /// List the jobs that run or wait
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        host: HostFlags,
    },
    /// End a job; so does ending the command that started it
    Cancel {
        number: u64,
        /// Whose job it is, if not your own
        #[arg(long)]
        user: Option<String>,
        #[command(flatten)]
        host: HostFlags,
    },
}

pub fn run(command: Command) -> Result<()> {
    match command {
        Command::List { json, host } => {
            let list = host.call(async |to| Ok(JobsClient::new(to).list(ListJobsRequest {}).await?.into_inner()))?;
            if json {
                return Ok(text::print_json(&to_json(&list))?);
            }
            Ok(say_table(&["job", "user", "state", "command"], 4, list.jobs.into_iter().map(row))?)
        }
        Command::Cancel { number, user, host } => host.call(async |to| {
            JobsClient::new(to).cancel(JobName { number, user: user.unwrap_or_default() }).await?;
            Ok(say(&format!("job {number} is cancelled"))?)
        }),
    }
}

fn row(Job { number, user, arguments, running, done, total }: Job) -> Vec<String> {
    let state = match (running, total) {
        (false, _) => "waiting".into(),
        (true, 0) => "running".into(),
        (true, _) => format!("running, {done} of {total}"),
    };
    vec![number.to_string(), user, state, format!("{:.100}", arguments.join(" "))]
}
