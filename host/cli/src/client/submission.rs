//! What `heddle run` sends.

use std::collections::BTreeMap;
use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use heddle_api::v1::{Command, SubmitRequest, Tasks};
use heddle_resource::Amounts;
use heddle_workload::time;

#[derive(Args)]
pub struct Submission {
    /// The queue to run in; without it, the placement rules choose
    #[arg(long, short)]
    queue: Option<String>,
    /// What each task needs, such as memory=1Gi,vcores=1
    #[arg(long, short)]
    resources: Option<Amounts>,
    /// How many tasks to run; each finds its number in HEDDLE_TASK
    #[arg(long, short = 'n', value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    count: u32,
    /// Larger goes first within the queue
    #[arg(long, value_name = "P", allow_negative_numbers = true)]
    priority: Option<i32>,
    /// A tag for policies and placement rules; may be repeated
    #[arg(long = "tag", value_name = "T")]
    tags: Vec<String>,
    /// Kill a task that runs for longer, such as 30m; a bare number is seconds
    #[arg(long, value_name = "TIME", value_parser = time::parse)]
    time_limit: Option<u64>,
    /// Tell policies that the app should be done this long from now, such as 2h
    #[arg(long, value_name = "TIME", value_parser = time::parse)]
    deadline: Option<u64>,
    /// The app's name in listings
    #[arg(long)]
    name: Option<String>,
    /// Run on nodes with this label
    #[arg(long)]
    label: Option<String>,
    /// Set a variable for the tasks, or with no value pass yours on; may be repeated
    #[arg(long, short, value_name = "NAME[=VALUE]")]
    env: Vec<String>,
    /// Run in this folder of the node, in place of the current one
    #[arg(long, value_name = "PATH")]
    directory: Option<PathBuf>,
    /// Run each task in an empty folder of its own, in place of the current one
    #[arg(long, conflicts_with = "directory")]
    scratch: bool,
    /// Send a task this signal, such as USR1, when it is warned of preemption
    #[arg(long, value_name = "SIGNAL")]
    warning_signal: Option<String>,
    /// The program and its arguments; no shell reads them
    #[arg(required = true, trailing_var_arg = true, value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<String>,
}

impl Submission {
    pub fn count(&self) -> u32 {
        self.count
    }

    pub fn request(self) -> Result<SubmitRequest> {
        ensure!(self.time_limit != Some(0), "--time-limit 0 would kill every task at once: leave it out for no limit");
        let mut retry_key = [0; 16];
        getrandom::fill(&mut retry_key).map_err(|error| anyhow!("no random numbers: {error}"))?;
        let command = Command {
            environment: self.environment()?,
            directory: self.directory()?,
            or_scratch: self.directory.is_none(),
            arguments: self.command,
            warning_signal: self.warning_signal.unwrap_or_default(),
        };
        let resources = self.resources.unwrap_or_default().to_string();
        Ok(SubmitRequest {
            retry_key: hex::encode(retry_key),
            name: self.name.unwrap_or_default(),
            queue: self.queue.unwrap_or_default(),
            priority: self.priority,
            tags: self.tags,
            deadline_ms: self.deadline,
            label: self.label,
            tasks: Some(Tasks { command: Some(command), resources, count: self.count, time_limit_ms: self.time_limit }),
        })
    }

    fn directory(&self) -> Result<String> {
        if self.scratch {
            return Ok(String::new());
        }
        let path = self.directory.as_ref().map_or_else(env::current_dir, std::path::absolute);
        let path = path.context("the folder to run in cannot be found: give --directory or --scratch")?;
        path.to_str().map(String::from).with_context(|| format!("the folder's name {path:?} is not UTF-8"))
    }

    /// The rest stays here: it may hold secrets, and what is sent is stored.
    fn environment(&self) -> Result<BTreeMap<String, String>> {
        let is_harmless = |name: &str| ["PATH", "LANG", "TZ"].contains(&name) || name.starts_with("LC_");
        let ours = env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        let mut environment: BTreeMap<_, _> = ours.filter(|(name, _)| is_harmless(name)).collect();
        for given in &self.env {
            let (name, value) = given.split_once('=').map_or((&**given, None), |(name, value)| (name, Some(value)));
            ensure!(!name.is_empty(), "--env needs a variable's name");
            ensure!(name != "HEDDLE_TOKEN", "--env HEDDLE_TOKEN is refused: a token is never given to a task");
            let value = value.map(String::from).or_else(|| env::var(name).ok());
            environment.insert(name.into(), value.with_context(|| format!("--env {name}: it is not set here"))?);
        }
        Ok(environment)
    }
}
