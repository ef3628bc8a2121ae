//! `heddle yarn`: the counterpart of the plug-in in a ResourceManager.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Subcommand;
use heddle_config::Properties;
use heddle_server::Options;
use heddle_yarn::{Roles, Setup, socket_path};

use crate::{client, serve, text};

#[derive(Subcommand)]
pub enum Command {
    /// Run policies inside a Hadoop YARN cluster
    #[command(subcommand)]
    Yarn(Yarn),
}

#[derive(Subcommand)]
pub enum Yarn {
    /// Decide for the ResourceManager on this machine, and record its workload
    Serve(serve::Flags),
    /// Print the keys that put the plug-in into a ResourceManager, and how to take them out
    Setup {
        /// The ResourceManager's conf folder
        #[arg(value_name = "FOLDER", env = "HADOOP_CONF_DIR")]
        conf: PathBuf,
        /// Leave preemption to Hadoop, and only report what Heddle would have done
        #[arg(long)]
        observe: bool,
        /// Also let Heddle's policies order queues and apps
        #[arg(long)]
        ordering: bool,
    },
}

pub fn run(Command::Yarn(command): Command) -> Result<ExitCode> {
    match command {
        Yarn::Serve(flags) => {
            serve::host(flags.log, Options { mirror: true, ..flags.options(Vec::new())? }, async |shared, ready| {
                let socket = socket_path(&shared.home.folder);
                heddle_yarn::listen(shared).with_context(|| format!("cannot listen on {}", socket.display()))?;
                ready(&format!(", and for the ResourceManager on {}", socket.display()));
                std::future::pending().await
            })
        }
        Yarn::Setup { conf, observe, ordering } => {
            let mut properties = Properties::default();
            properties.load(&conf)?;
            let roles = Roles { preempts: !observe, orders: ordering };
            let setup = Setup::new(&properties, &socket_path(&client::home()?), roles)?;
            setup.to_string().lines().try_for_each(|line| writeln!(io::stdout(), "{}", text::printable(line)))?;
            Ok(ExitCode::SUCCESS)
        }
    }
}
