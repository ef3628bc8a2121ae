use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Args;
use heddle_api::v1::AppName;
use heddle_api::v1::container::State;
use tokio::sync::watch;

use super::changes::apps_client;
use super::follow::Follower;
use super::output::{Copier, Framing};
use super::reach::HostFlags;
use super::words::app_of;

#[derive(Args)]
pub struct Arguments {
    /// Such as app-12, or app-12.3 for one of its containers
    #[arg(value_name = "APP|CONTAINER")]
    subject: String,
    /// Go on until it ends
    #[arg(long, short)]
    follow: bool,
    #[command(flatten)]
    host: HostFlags,
}

pub fn run(Arguments { subject, follow, host }: Arguments) -> Result<ExitCode> {
    let read_all = host.call(async |connection| {
        let name = AppName { app: app_of(&subject).into() };
        let mut app = apps_client(connection.clone()).get(name).await?.into_inner();
        let (subject, framing) = if subject.contains('.') {
            app.containers.retain(|container| container.id == subject);
            ensure!(!app.containers.is_empty(), "{} has no container {subject}", app.id);
            (&subject, Framing::Bytes)
        } else {
            (&app.id, Framing::of(&app))
        };
        if follow {
            return Ok(Follower::new(host.target()?, connection, Some(framing)).follow(subject).await?.read_all_output);
        }
        let mut read_all = true;
        for container in app.containers.into_iter().filter(|container| container.state() != State::Granted) {
            let copier = Copier::new(&container.id, framing, false);
            read_all &= copier.copy(connection.clone(), &watch::channel(container).1).await?;
        }
        Ok(read_all)
    })?;
    Ok(if read_all { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
