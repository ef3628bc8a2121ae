//! `heddle queues`, when it asks a running host.

use std::io::{self, Write};

use anyhow::Result;
use heddle_api::v1::{ListQueuesRequest, Queue};
use heddle_api::{Target, to_json};

use super::cluster::cluster_client;
use super::reach::{HostFlags, block_on, home};
use super::words::{amounts, amounts_if_any};
use crate::queues::{branches, title};
use crate::text;

/// Returns false, having shown nothing, if no host runs here and none was named.
pub fn show_queues(host: &HostFlags, json: bool) -> Result<bool> {
    let target = match host.target() {
        Err(_) if home().is_err() => return Ok(false),
        target => target?,
    };
    let answer = block_on(async {
        match (target.connect().await, &target) {
            (Err(absent), Target::Socket { path, .. }) => {
                text::warn(path.exists().then(|| format!("{absent}; these are the default queues, not the host's")));
                Ok(None)
            }
            (connection, _) => Ok(Some(cluster_client(connection?).list_queues(ListQueuesRequest {}).await?)),
        }
    })?;
    let Some(mut all) = answer.map(tonic::Response::into_inner) else { return Ok(false) };
    all.queues.sort_by(|one, other| one.partition.cmp(&other.partition));
    if json {
        text::print_json(&to_json(&all))?;
    } else {
        let trees: Vec<_> = all.queues.chunk_by(|one, other| one.partition == other.partition).map(draw).collect();
        writeln!(io::stdout(), "{}", trees.join("\n\n"))?;
    }
    Ok(true)
}

fn draw(queues: &[Queue]) -> String {
    let row = |(queue, branch): (&Queue, String)| {
        let (guarantee, maximum) = (amounts(&queue.guarantee), amounts(&queue.maximum));
        let (used, pending) = (amounts_if_any(&queue.used), amounts_if_any(&queue.pending));
        vec![branch, guarantee, maximum, used, pending, queue.ordering.clone(), queue.apps.to_string()]
    };
    let rows = queues.iter().zip(branches(queues.iter().map(|queue| queue.queue.as_str()))).map(row);
    let header = ["queue", "guarantee", "maximum", "used", "pending", "ordering", "apps"];
    title(&queues[0].partition) + &text::table(&header, 6, rows)
}
