//! What became of a trace on its way to a simulation, in sentences.

use std::collections::HashSet;

use anyhow::Result;
use heddle_config::Config;
use heddle_lab::{Setup, Summary};
use heddle_workload::{App, Trace};

use crate::text::count;

/// What the reader skipped and assumed, and which of its suggestions take effect under `setup`.
pub fn describe(trace: &Trace, setup: &Setup) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    if !trace.is_own_format() {
        let skipped = match trace.skipped.iter().map(|(_, rows)| rows).sum::<u64>() {
            0 => "no rows were skipped".into(),
            1 => "1 row was skipped".into(),
            rows => format!("{rows} rows were skipped"),
        };
        lines.push(format!("Read as {}; {skipped}.", trace.format));
    }
    lines.extend(trace.skipped.iter().map(|(reason, rows)| format!("Skipped {}: {reason}.", count(*rows, "row"))));
    lines.extend(trace.notes.iter().cloned());
    lines.extend(suggested_nodes(trace));
    if trace.workload.apps.is_empty() && !trace.workload.nodes.is_empty() {
        lines.push("The file has nodes and no apps. To run a trace on them, give it as --nodes-from.".into());
    }

    let overruled = overruled_suggestions(trace, setup)?;
    for (key, value) in &trace.suggested_settings {
        lines.push(match overruled.contains(key) {
            true => format!("Your setting beats the trace's suggestion {key}={value}."),
            false => format!("Set for this trace: {key}={value}."),
        });
    }
    Ok(lines)
}

pub fn overruled_suggestions(trace: &Trace, setup: &Setup) -> Result<HashSet<String>> {
    if trace.suggested_settings.is_empty() {
        return Ok(HashSet::new());
    }
    let properties = setup.properties(trace, trace.format)?;
    let holds = |key: &str, value: &str| properties.with_prefix(key).contains(&(String::new(), value.into()));
    Ok(trace.suggested_settings.iter().filter(|(key, value)| !holds(key, value)).map(|(key, _)| key.clone()).collect())
}

fn suggested_nodes(trace: &Trace) -> Option<String> {
    let first = &trace.suggested_nodes.first()?.resources;
    let nodes = count(trace.suggested_nodes.iter().map(|group| u64::from(group.count)).sum::<u64>(), "node");
    let is_uniform = trace.suggested_nodes.iter().all(|group| group.resources == *first);
    let size = if is_uniform { first.to_string() } else { "several sizes".into() };
    Some(match trace.workload.nodes.is_empty() {
        true => format!("The cluster is the trace's own: {nodes} of {size}."),
        false => format!("Your nodes replace the trace's {nodes} of {size}."),
    })
}

/// The apps that name no leaf of a config. Its mapping rules may still find them one.
pub struct Homeless(HashSet<String>);

impl Homeless {
    pub fn find(trace: &Trace, config: &Config) -> Self {
        let lacks_leaf = |app: &&App| config.find_queue(&app.queue).is_none_or(|queue| !config.queues[queue].is_leaf);
        Self(trace.workload.apps.iter().filter(lacks_leaf).map(|app| app.name.clone()).collect())
    }

    /// The flags that would help, if any of them was turned away.
    pub fn advice(&self, summary: &Summary) -> Option<String> {
        summary.rejected.iter().any(|rejected| self.0.contains(&rejected.app)).then(|| {
            "The config lacks queues that apps name. Make them with --make-queues queue, or fit the apps to the config \
             with --spread user, --map-user, --map-group or --map-queue."
                .into()
        })
    }
}
