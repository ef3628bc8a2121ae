//! `heddle serve`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Args;
use heddle_agent::Agent;
use heddle_resource::Amounts;
use heddle_server::settings::Sources;
use heddle_server::{Options, Server, Shared};
use nix::libc::SIGXFSZ;
use tokio::signal::unix::{SignalKind, signal};

use crate::insight::LogFlags;
use crate::{client, inputs, node};

#[derive(Args)]
pub struct Arguments {
    /// Also be an agent for this machine
    #[arg(long)]
    local: bool,
    /// With --local: such as memory=8Gi,vcores=4; what is left out is detected
    #[arg(long, value_name = "RESOURCES", requires = "local")]
    node_size: Option<Amounts>,
    /// A Hadoop config file or conf folder, in place of the built-in config; later ones win
    #[arg(long, value_name = "PATH")]
    conf: Vec<PathBuf>,
    #[command(flatten)]
    flags: Flags,
}

/// Of any host, whoever owns its nodes.
#[derive(Args)]
pub struct Flags {
    /// A Hadoop key, a heddle key or a POLICY.SETTING; beats the config
    #[arg(long, value_name = "KEY=VALUE", value_parser = inputs::key_and_value)]
    set: Vec<(String, String)>,
    /// Also listen on the network, with TLS, at an address such as 0.0.0.0:7450
    #[arg(long, value_name = "ADDRESS")]
    listen: Option<String>,
    #[command(flatten)]
    pub log: LogFlags,
}

pub fn run(Arguments { local, node_size, conf, flags }: Arguments) -> Result<ExitCode> {
    let log = flags.log;
    host(log, flags.options(conf)?, async |shared, ready| {
        if !local {
            ready("");
            return std::future::pending().await;
        }
        let options = node::local_options(&shared.home.folder, node_size.map(|size| size.to_string()))?;
        let (name, agent) = (options.name.clone(), Agent::open(options)?);
        let enforcement = match agent.enforcement() {
            Ok(means) => format!("enforced by {means}"),
            Err(why) => {
                log.warn([format!("tasks are not held to their sizes here: {why}")]);
                "not enforced".into()
            }
        };
        let words = format!(", with {} on this machine, {enforcement}", agent.size());
        let announce = async {
            wait_for_node(&shared, name).await?;
            ready(&words);
            Ok(())
        };
        let run = async { agent.run(std::future::pending()).await.context("this machine cannot join") };
        tokio::try_join!(run, announce).map(drop)
    })
}

async fn wait_for_node(shared: &Shared, name: String) -> Result<()> {
    loop {
        let name = name.clone();
        if shared.handle.read(move |host| Ok(host.is_linked(&name))).await? {
            return Ok(());
        }
        tokio::time::sleep(Duration::from_millis(2)).await;
    }
}

impl Flags {
    pub fn options(self, conf: Vec<PathBuf>) -> Result<Options> {
        let (sources, catalog) = (Sources { conf, set: self.set }, Arc::new(inputs::catalog()?));
        Ok(Options { home: client::home()?, sources, listen: self.listen, catalog, mirror: false })
    }
}

/// Runs a host until it is told to stop, or `beside` ends. That calls its second argument once all is ready, with any
/// words to add to the line that says so.
pub fn host(
    log: LogFlags,
    options: Options,
    beside: impl AsyncFnOnce(Arc<Shared>, &dyn Fn(&str)) -> Result<()>,
) -> Result<ExitCode> {
    log.start();
    let runtime = tokio::runtime::Runtime::new()?;
    let outcome = runtime.block_on(async {
        let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
        // Then a write past the limit on file size fails as on a full disk, and does not end the process.
        let _too_large = signal(SignalKind::from_raw(SIGXFSZ))?;
        let server = Server::start(options).await?;
        log.warn(&server.warnings);
        let (shared, socket) = (server.shared.clone(), heddle_api::socket_path(&server.shared.home.folder));
        let network = server.address.map(|address| format!(" and {address}")).unwrap_or_default();
        let ready = |words: &str| log.say(&format!("ready on {}{network}{words}", socket.display()));
        let until = async {
            tokio::select! {
                outcome = beside(shared, &ready) => outcome,
                _ = terminate.recv() => Ok(()),
                _ = interrupt.recv() => Ok(()),
            }
        };
        server.run(until).await?
    });
    runtime.shutdown_background();
    outcome.map(|()| ExitCode::SUCCESS)
}
