use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand};
use heddle_api::to_json;
use heddle_api::v1::node::State;
use heddle_api::v1::{DrainRequest, ListNodesRequest, Node, NodeName};

use super::cluster::cluster_client;
use super::reach::HostFlags;
use super::retry::{back_off, retrying};
use super::terminal;
use super::words::{amounts, amounts_if_any, lower, say, say_table};
use crate::text::{self, count};

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct List {
    #[command(subcommand)]
    command: Option<Command>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    host: HostFlags,
}

#[derive(Subcommand)]
enum Command {
    /// Forget a node that is lost, or that is drained
    Remove {
        node: String,
        #[command(flatten)]
        host: HostFlags,
    },
}

#[derive(Args)]
pub struct Drain {
    node: String,
    /// Open the node to new tasks again
    #[arg(long)]
    undo: bool,
    /// Return only once its tasks have ended
    #[arg(long, conflicts_with = "undo")]
    wait: bool,
    #[command(flatten)]
    host: HostFlags,
}

pub fn list(List { command, json, host }: List) -> Result<()> {
    if let Some(Command::Remove { node, host }) = command {
        let name = NodeName { node: node.clone() };
        host.call(async |connection| Ok(cluster_client(connection).remove_node(name).await?))?;
        return Ok(say(&format!("{node} is removed"))?);
    }
    let nodes = host.call(async |connection| Ok(cluster_client(connection).list_nodes(ListNodesRequest {}).await?))?;
    let nodes = nodes.into_inner();
    if json {
        return Ok(text::print_json(&to_json(&nodes))?);
    }
    let row = |node: Node| {
        let (state, size, used) = (state(&node), amounts(&node.total), amounts_if_any(&node.used));
        let limits = if node.enforcement.is_empty() { "not enforced".into() } else { node.enforcement };
        let accounts = if node.only_account.is_empty() { "any".into() } else { node.only_account };
        vec![node.name, state, node.rack, node.label, limits, accounts, size, used, node.containers.to_string()]
    };
    let header = ["node", "state", "rack", "label", "limits", "account", "size", "used", "containers"];
    Ok(say_table(&header, 8, nodes.nodes.into_iter().map(row))?)
}

fn state(node: &Node) -> String {
    lower(node.state().as_str_name())
}

pub fn drain(Drain { node: name, undo, wait, host }: Drain) -> Result<()> {
    host.call(async |connection| {
        let mut client = cluster_client(connection);
        let mut node = client.drain(DrainRequest { node: name.clone(), undo }).await?.into_inner();
        if wait && node.containers > 0 {
            terminal::remark(&format!("waiting for {} on {name}", count(node.containers, "container"))).await;
        }
        let start = Instant::now();
        while wait && node.containers > 0 {
            back_off(start.elapsed()).await;
            let nodes = retrying(async || client.list_nodes(ListNodesRequest {}).await).await?.nodes;
            node = nodes.into_iter().find(|node| node.name == name).with_context(|| format!("{name} was removed"))?;
            ensure!(node.state() != State::Ready, "{name} was opened again meanwhile");
        }
        Ok(say(&format!("{name} is {}, with {}", state(&node), count(node.containers, "container")))?)
    })
}
