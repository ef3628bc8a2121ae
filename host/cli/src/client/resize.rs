use std::collections::HashMap;
use std::pin::pin;

use anyhow::{Result, ensure};
use clap::Args;
use heddle_api::v1::change::Of;
use heddle_api::v1::container::State;
use heddle_api::v1::{Container, ResizeRequest};
use heddle_resource::Amounts;
use tokio::time::{Instant, timeout_at};

use super::changes::{Changes, apps_client};
use super::reach::HostFlags;
use super::retry::MOMENT;
use super::terminal;
use super::words::{amounts, app_of, say, with_reason};

#[derive(Args)]
pub struct Arguments {
    /// A container, or an app for all its tasks, those still to start too
    #[arg(value_name = "APP|CONTAINER")]
    target: String,
    /// The new size, such as memory=2Gi,vcores=2; what is left out stays as it is
    #[arg(long, short)]
    resources: Amounts,
    /// Refuse unless the container has this version, which `heddle apps APP` shows
    #[arg(long, value_name = "N")]
    version: Option<u32>,
    /// Do not wait for the node's answer
    #[arg(long, short)]
    detach: bool,
    #[command(flatten)]
    host: HostFlags,
}

pub fn run(Arguments { target, resources, version, detach, host }: Arguments) -> Result<()> {
    host.call(async |connection| {
        let request = ResizeRequest { target: target.clone(), resources: resources.to_string(), version };
        let accepted = apps_client(connection.clone()).resize(request).await?.into_inner().containers;
        if detach {
            return Ok(());
        }
        if accepted.is_empty() {
            say(&format!("{target} has nothing running; its tasks will start with {resources}"))?;
        }
        let mut verdicts = Verdicts { must_outlive: target.contains('.'), ..Verdicts::default() };
        for container in accepted {
            match container.resizing_to.is_empty() {
                true => say_size(&container)?,
                false => drop(verdicts.open.insert(container.id.clone(), container)),
            }
        }
        verdicts.gather(Changes::of(app_of(&target), connection)).await
    })
}

#[derive(Default)]
struct Verdicts {
    /// Containers whose resize is under way.
    open: HashMap<String, Container>,
    /// Among an app's tasks, one that finishes meanwhile is no failure.
    must_outlive: bool,
    failures: Vec<String>,
}

impl Verdicts {
    async fn gather(mut self, mut changes: Changes) -> Result<()> {
        let mut time_to_tell = Some(Instant::now() + MOMENT);
        while !self.open.is_empty() {
            let mut next = pin!(changes.next());
            let change = match time_to_tell {
                Some(time) if let Ok(change) = timeout_at(time, &mut next).await => change,
                _ => {
                    if time_to_tell.take().is_some() {
                        self.tell_of_wait().await;
                    }
                    next.await
                }
            };
            match change? {
                Some(Of::Container(container)) => self.judge(container)?,
                Some(Of::App(_)) => {}
                None => break,
            }
        }
        ensure!(self.failures.is_empty(), "{}", self.failures.join("\n"));
        Ok(())
    }

    fn judge(&mut self, now: Container) -> Result<()> {
        let Some(wish) = self.open.remove(&now.id) else { return Ok(()) };
        let id = &now.id;
        if now.resources == wish.resizing_to {
            say_size(&now)?;
        } else if now.version > wish.version {
            self.failures.push(format!("{id} was resized again meanwhile"));
        } else if now.state() == State::Ended {
            self.failures.extend(self.must_outlive.then(|| format!("{id} ended before it was resized")));
        } else if now.resizing_to.is_empty() {
            self.failures.push(with_reason(&format!("{id} keeps {}", amounts(&now.resources)), &now.resize_error));
        } else {
            self.open.insert(wish.id, now);
        }
        Ok(())
    }

    async fn tell_of_wait(&self) {
        let Some(first) = self.open.values().min_by_key(|container| &container.id) else { return };
        let grows = first.resizing_to.iter().any(|(name, amount)| first.resources.get(name) < Some(amount));
        let cause = if grows { "room to grow on" } else { "an answer from" };
        let others = if self.open.len() > 1 { format!(" (with {} more)", self.open.len() - 1) } else { String::new() };
        let fact = format!("{}{others} waits for {cause} {}", first.id, first.node);
        terminal::remark(&format!("{}; Ctrl-C leaves it waiting", with_reason(&fact, &first.reason))).await;
    }
}

fn say_size(container: &Container) -> std::io::Result<()> {
    say(&format!("{} has {} (version {})", container.id, amounts(&container.resources), container.version))
}
