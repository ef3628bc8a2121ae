//! The flags that fit a trace to an experiment, which several commands share.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use heddle_config::Config;
use heddle_lab::Setup;
use heddle_workload::Trace;
use heddle_workload::transform::{self, By, Rule};

use crate::text::{self, count};

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Fitting a trace")]
pub struct TraceFlags {
    /// Take the nodes from this file: an SLS topology, YARN's or Alibaba's list of nodes, or a workload
    #[arg(long, value_name = "FILE", conflicts_with = "nodes")]
    pub nodes_from: Option<PathBuf>,
    /// Divide submit times by this, and so multiply the load by it
    #[arg(long, value_name = "FACTOR")]
    compress: Option<f64>,
    /// Stop at this simulated time, such as 90m or 7d, in place of the workload's `until`
    #[arg(long, value_name = "TIME", value_parser = heddle_workload::time::parse)]
    until: Option<u64>,
    /// Make a queue for each of these, with its share of the work as its capacity
    #[arg(long, value_name = "BY", value_parser = by(), group = "queues")]
    make_queues: Option<By>,
    /// Deal each of these to one of the config's leaves, evening out their work
    #[arg(long, value_name = "BY", value_parser = by(), group = "queues")]
    spread: Option<By>,
    /// Send a user's apps to a queue; the user * takes the rest
    #[arg(long, value_name = "USER=QUEUE", group = "queues")]
    map_user: Vec<Rule>,
    /// The same, for a group
    #[arg(long, value_name = "GROUP=QUEUE", group = "queues")]
    map_group: Vec<Rule>,
    /// The same, for a queue of the trace
    #[arg(long, value_name = "OLD=QUEUE", group = "queues")]
    map_queue: Vec<Rule>,
}

fn by() -> impl TypedValueParser<Value = By> {
    PossibleValuesParser::new(["queue", "user", "group"]).try_map(|name| name.parse())
}

pub fn read_trace(path: &Path) -> Result<Trace, heddle_workload::Error> {
    let unreadable = |cause| heddle_workload::Error::Unreadable { path: path.into(), cause };
    heddle_workload::read_from(heddle_lab::files::open(path).map_err(unreadable)?, path)
}

impl TraceFlags {
    /// `setup` has the leaves to spread over.
    pub fn read(&self, path: &Path, setup: &Setup) -> Result<Trace> {
        self.fit(read_trace(path)?, &path.display().to_string(), setup)
    }

    pub fn fit(&self, mut trace: Trace, origin: &str, setup: &Setup) -> Result<Trace> {
        if let Some(path) = &self.nodes_from {
            let context = || format!("--nodes-from {}", path.display());
            trace.use_nodes_of(read_trace(path)?).with_context(context)?;
        }
        if !setup.nodes.is_empty() {
            trace.workload.nodes.clone_from(&setup.nodes);
            trace.workload.check().with_context(|| origin.to_owned())?;
        }
        if let Some(factor) = self.compress {
            transform::compress_time(&mut trace.workload, factor)?;
        }
        trace.workload.until = self.until.or(trace.workload.until);

        if let Some(by) = self.make_queues {
            transform::make_queue_tree(&mut trace.workload, by);
        }
        if let Some(by) = self.spread {
            let config = Config::new(&setup.properties(&trace, origin)?)?;
            let open = config.queues.iter().filter(|queue| queue.is_leaf && !queue.is_stopped);
            let leaves: Vec<_> = open.map(|queue| &queue.path).collect();
            let dealt = transform::spread_over_queues(&mut trace.workload, by, &leaves)?;
            trace.notes.push(format!(
                "Spread {} over {}.",
                count(dealt.len(), by.name()),
                count(leaves.len(), "queue")
            ));
        }
        for (by, rules) in [(By::User, &self.map_user), (By::Group, &self.map_group), (By::Queue, &self.map_queue)] {
            let (unused, kind) = (transform::map_queues(&mut trace.workload, by, rules), by.name());
            text::warn(unused.iter().map(|rule| format!("--map-{kind} {:?} matches no app", rule.name)));
        }
        Ok(trace)
    }
}
