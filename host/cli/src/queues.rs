use std::collections::HashMap;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use heddle_core::Scheduler;
use heddle_lab::Named;
use heddle_sdk::{Queue, Resources};
use heddle_workload::Trace;
use serde::Serialize;

use crate::client::{self, HostFlags};
use crate::fitting::TraceFlags;
use crate::inputs::{self, ClusterFlags};
use crate::text;

#[derive(Args)]
pub struct Arguments {
    /// A workload, for its settings and nodes; with no workload, config or nodes, the running host is asked
    workload: Option<PathBuf>,
    #[command(flatten)]
    cluster: ClusterFlags,
    /// Print each queue's amounts in each partition as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    host: HostFlags,
    #[command(flatten)]
    fitting: TraceFlags,
}

impl Arguments {
    fn describe_a_cluster(&self) -> bool {
        let has_settings = !(self.cluster.conf.is_empty() && self.cluster.set.is_empty());
        self.workload.is_some() || has_settings || self.cluster.nodes.is_some() || self.fitting.nodes_from.is_some()
    }
}

#[derive(Serialize)]
struct Row<'a> {
    queue: &'a str,
    partition: &'a str,
    guarantee: Named<'a>,
    maximum: Named<'a>,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    if !arguments.describe_a_cluster() && client::show_queues(&arguments.host, arguments.json)? {
        return Ok(ExitCode::SUCCESS);
    }
    let trace = arguments.workload.as_deref().map_or_else(|| Ok(Trace::default()), heddle_workload::read)?;
    let origin = arguments.workload.unwrap_or_default().display().to_string();
    let setup = arguments.cluster.setup(Vec::new());
    let trace = arguments.fitting.fit(trace, &origin, &setup)?;
    // No policy is asked anything here, so none needs compiling.
    let (scheduler, warnings) = setup.scheduler(&trace, &origin, &inputs::catalog()?.native())?;
    text::warn(warnings);
    if scheduler.node_count() > 0 {
        text::warn(scheduler.capacity_warnings());
    }

    let queues = scheduler.round().queues;
    let mut partitions: Vec<_> = scheduler.cluster().overview().partitions.into_iter().enumerate().collect();
    partitions.retain(|(_, partition)| !partition.total.is_zero());
    partitions.sort_by(|(_, one), (_, other)| one.name.cmp(&other.name));
    if arguments.json {
        let named = |amount| Named(&scheduler.config().resource_types, amount);
        let rows = partitions.iter().flat_map(|(index, partition)| {
            queues.iter().map(move |queue| {
                let (guarantee, maximum) = (named(queue.shares[*index].guarantee), named(queue.shares[*index].maximum));
                Row { queue: &queue.path, partition: &partition.name, guarantee, maximum }
            })
        });
        text::print_json(&serde_json::json!({ "queues": rows.collect::<Vec<_>>() }))?;
    } else if partitions.is_empty() {
        writeln!(
            io::stdout(),
            "{}\n\nGive --nodes and --node-size, or a workload, to see amounts.",
            draw(&scheduler, &queues, 0)
        )?;
    } else {
        let trees: Vec<_> = partitions
            .iter()
            .map(|(index, partition)| title(&partition.name) + &draw(&scheduler, &queues, *index))
            .collect();
        writeln!(io::stdout(), "{}", trees.join("\n\n"))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn draw(scheduler: &Scheduler, queues: &[Queue], partition: usize) -> String {
    let config = scheduler.config();
    let amount = |amount: Resources, fraction: f32| match scheduler.node_count() {
        0 => text::percent(fraction.into()),
        _ => config.resource_types.show(amount),
    };
    let row = |(queue, branch): (&Queue, String)| {
        let share = &queue.shares[partition];
        let (guarantee, maximum) =
            (amount(share.guarantee, share.capacity), amount(share.maximum, share.maximum_capacity));
        vec![branch, guarantee, maximum, queue.ordering.clone()]
    };
    let rows = queues.iter().zip(branches(queues.iter().map(|queue| queue.path.as_str()))).map(row);
    text::table(&["queue", "guarantee", "maximum", "ordering"], 4, rows)
}

pub fn title(partition: &str) -> String {
    if partition.is_empty() { String::new() } else { format!("Nodes labelled {}:\n", text::printable(partition)) }
}

/// Each queue's own name, after the lines that join it to its ancestors. The top of a subtree has its whole path.
pub fn branches<'a>(paths: impl Iterator<Item = &'a str> + Clone) -> impl Iterator<Item = String> {
    let top = paths.clone().next();
    let parent = move |path: &'a str| path.rsplit_once('.').filter(|_| Some(path) != top).map(|(parent, _)| parent);
    let last_child: HashMap<_, _> = paths.clone().map(|path| (parent(path), path)).collect();
    paths.map(move |path| {
        let is_last = |path| parent(path).map(|parent| last_child.get(&Some(parent)) == Some(&path));
        let ancestors = std::iter::successors(parent(path), |&ancestor| parent(ancestor));
        let mut parts: Vec<_> = ancestors.filter_map(is_last).map(|last| if last { "   " } else { "│  " }).collect();
        parts.reverse();
        parts.extend(is_last(path).map(|last| if last { "└─ " } else { "├─ " }));
        parts.extend(if Some(path) == top { top } else { path.rsplit('.').next() });
        parts.concat()
    })
}
