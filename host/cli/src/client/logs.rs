use std::collections::VecDeque;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Args;
use heddle_api::Connection;
use heddle_api::v1::container::State;
use heddle_api::v1::{AppName, Container};
use tokio::sync::watch;

use super::changes::apps_client;
use super::follow::Follower;
use super::output::{Copier, Framing};
use super::reach::HostFlags;
use super::words::app_of;

const FETCHES_AT_ONCE: usize = 32;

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
        copy_in_order(app.containers, framing, connection).await
    })?;
    Ok(if read_all { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Returns whether all could be read.
async fn copy_in_order(containers: Vec<Container>, framing: Framing, connection: Connection) -> Result<bool> {
    let mut fetches = containers.into_iter().filter(|it| it.state() != State::Granted).map(|container| {
        (tokio::spawn(Copier::new(&container.id, framing, false).read_ahead(connection.clone())), container)
    });
    let (mut ahead, mut read_all) = (fetches.by_ref().take(FETCHES_AT_ONCE).collect::<VecDeque<_>>(), true);
    while let Some((copier, container)) = ahead.pop_front() {
        read_all &= copier.await?.copy(connection.clone(), &watch::channel(container).1).await?;
        ahead.extend(fetches.next());
    }
    Ok(read_all)
}
