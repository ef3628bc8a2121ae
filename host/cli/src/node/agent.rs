//! `heddle agent`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use heddle_agent::{Agent, Error, Options, is_plain_name, read_token, token_path};
use heddle_api::{Target, Token};
use tokio::signal::unix::{SignalKind, signal};

use crate::insight::LogFlags;
use crate::{client, inputs};

#[derive(Args)]
pub struct Arguments {
    /// The host: HOST:PORT, or the path of its socket
    #[arg(long, value_name = "ADDRESS")]
    join: String,
    /// A file with a token from `heddle user add NAME --agent`, in place of HEDDLE_TOKEN; needed only the first time
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// The token itself, which other accounts on this machine can then see with `ps`
    #[arg(long, conflicts_with = "token_file")]
    token: Option<String>,
    /// The node's name [default: this machine's]
    #[arg(long)]
    name: Option<String>,
    /// Such as memory=64Gi,vcores=16,gpu=2; what is left out is detected
    #[arg(long, value_name = "RESOURCES")]
    node_size: Option<String>,
    /// The node's rack
    #[arg(long)]
    rack: Option<String>,
    /// The node's label
    #[arg(long)]
    label: Option<String>,
    /// The cgroup to work beneath, written as in /proc/self/cgroup [default: the agent's own]
    #[arg(long, value_name = "PATH")]
    cgroup: Option<PathBuf>,
    /// A yarn.nodemanager or heddle.node key; beats the host's
    #[arg(long, value_name = "KEY=VALUE", value_parser = inputs::key_and_value)]
    set: Vec<(String, String)>,
    /// Join even if tasks cannot be held to their sizes here
    #[arg(long)]
    allow_unenforced: bool,
    #[command(flatten)]
    log: LogFlags,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let name = arguments.name.clone().map_or_else(super::machine_name, Ok)?;
    ensure!(is_plain_name(&name), "{name:?} cannot name a node: give --name with letters, digits, '.', '_' and '-'");
    let folder = client::home()?.join("agents").join(&name);
    let target = target(arguments.join.trim(), arguments.token(&folder)?)?;
    let options = Options {
        size: arguments.node_size,
        rack: arguments.rack.unwrap_or_default(),
        label: arguments.label.unwrap_or_default(),
        settings: arguments.set.into_iter().collect(),
        cgroup: arguments.cgroup,
        allow_unenforced: arguments.allow_unenforced,
        ..super::options(folder, target, name)
    };
    arguments.log.start();
    client::block_on(async {
        let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
        let agent = match Agent::open(options) {
            Err(error @ Error::CannotEnforce(_)) => bail!("{error}\nto join all the same, add --allow-unenforced"),
            agent => agent?,
        };
        match agent.enforcement() {
            Ok(means) => tracing::info!("offering {}, enforced by {means}", agent.size()),
            Err(why) => {
                arguments.log.warn([format!("offering {}, but limits are not enforced: {why}", agent.size())]);
            }
        }
        let shutdown = async {
            tokio::select! {
                _ = terminate.recv() => {}
                _ = interrupt.recv() => {}
            }
        };
        agent.run(shutdown).await?;
        Ok(ExitCode::SUCCESS)
    })
}

impl Arguments {
    fn token(&self, folder: &Path) -> Result<Option<Token>> {
        if let Some(token) = &self.token {
            return token.parse().map(Some).context("--token");
        }
        if let Some(file) = &self.token_file {
            return Ok(Some(read_token(file)?));
        }
        match (client::token()?, token_path(folder)) {
            (None, remembered) if remembered.exists() => Ok(Some(read_token(&remembered)?)),
            (token, _) => Ok(token),
        }
    }
}

fn target(address: &str, token: Option<Token>) -> Result<Target> {
    let has_port = address.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
    if has_port && !address.contains('/') {
        let advice =
            "joining over the network needs a token: set HEDDLE_TOKEN to one from `heddle user add NAME --agent`";
        return Ok(Target::Network { address: address.into(), token: token.context(advice)? });
    }
    let is_path = (address.contains('/') && !address.contains("://")) || Path::new(address).exists();
    ensure!(is_path, "--join {address:?} is neither HOST:PORT nor the path of a socket");
    Ok(Target::Socket { path: address.into(), token })
}
