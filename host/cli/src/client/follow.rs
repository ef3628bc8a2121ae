//! Follows an app to its end: its tasks' output, why it waits, and what befalls it.

use std::collections::{HashMap, HashSet};
use std::convert::Infallible;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use heddle_api::v1::change::Of;
use heddle_api::v1::container::{Ending, State};
use heddle_api::v1::{App, AppName, Container, app};
use heddle_api::{Connection, Target};
use tokio::sync::watch;
use tokio::task::JoinSet;

use super::changes::{Changes, apps_client};
use super::output::{Copier, Framing};
use super::retry::MOMENT;
use super::terminal;
use super::words::{amounts, app_of, with_reason};

/// Within what HTTP/2 servers allow at once.
const STREAMS_PER_CONNECTION: usize = 100;

pub struct Follower {
    target: Target,
    /// For the next container's output.
    connection: Connection,
    /// `None` leaves the output unread.
    framing: Option<Framing>,
    holds: bool,
    /// Each has a task of its own, which hears of its changes through this.
    containers: HashMap<String, watch::Sender<Container>>,
    /// The last container of each task.
    latest: HashMap<u32, watch::Sender<Container>>,
    attending: JoinSet<Result<bool>>,
}

pub struct Outcome {
    pub app: App,
    pub read_all_output: bool,
}

impl Follower {
    pub fn new(target: Target, connection: Connection, framing: Option<Framing>) -> Self {
        let (containers, latest) = Default::default();
        Self { target, connection, framing, holds: false, containers, latest, attending: JoinSet::new() }
    }

    /// Tasks then wait for us, as for a pipe, where they would have outrun their logs' bound.
    pub fn holding(self) -> Self {
        Self { holds: true, ..self }
    }

    /// `subject` is an app, or one container.
    pub async fn follow(self, subject: &str) -> Result<Outcome> {
        let (app, connection) = (watch::Sender::default(), self.connection.clone());
        tokio::select! {
            outcome = self.attend_all(subject, &app) => outcome,
            never = explain_waits(connection, app.subscribe()) => match never {},
        }
    }

    async fn attend_all(mut self, subject: &str, app: &watch::Sender<App>) -> Result<Outcome> {
        let mut changes = Changes::of(app_of(subject), self.connection.clone());
        let mut read_all_output = true;
        loop {
            let mut next = std::pin::pin!(changes.next());
            let change = loop {
                tokio::select! {
                    change = &mut next => break change?,
                    Some(read) = self.attending.join_next() => read_all_output &= read??,
                }
            };
            match change {
                Some(Of::App(changed)) => drop(app.send_replace(changed)),
                Some(Of::Container(container)) if app_of(subject) == subject => self.update(container).await,
                Some(Of::Container(container)) if container.id == subject => {
                    let is_over = container.state() == State::Ended;
                    self.update(container).await;
                    if is_over {
                        break;
                    }
                }
                Some(Of::Container(_)) => {}
                None => break,
            }
        }
        let has_failed_task = self.containers.values().any(|container| container.borrow().exit_code() != 0);
        drop((self.containers, self.latest));
        while let Some(read) = self.attending.join_next().await {
            read_all_output &= read??;
        }
        let app = app.borrow().clone();
        match app.state() {
            app::State::Killed => terminal::remark(&with_reason(&format!("{} was killed", app.id), &app.reason)).await,
            app::State::Failed if !has_failed_task => {
                terminal::remark(&with_reason(&format!("{} failed", app.id), &app.reason)).await;
            }
            _ => {}
        }
        Ok(Outcome { app, read_all_output })
    }

    async fn update(&mut self, container: Container) {
        if let Some(known) = self.containers.get(&container.id) {
            known.send_replace(container);
            return;
        }
        let is_crowded = self.containers.len() % STREAMS_PER_CONNECTION == STREAMS_PER_CONNECTION - 1;
        if is_crowded
            && self.framing.is_some()
            && let Ok(connection) = self.target.connect().await
        {
            self.connection = connection;
        }
        let (id, task) = (container.id.clone(), container.task);
        let (sender, receiver) = watch::channel(container);
        let earlier = self.latest.insert(task, sender.clone()).filter(|it| it.borrow().state() == State::Ended);
        self.containers.insert(id, sender);
        let copier = self.framing.map(|framing| Copier::new(&receiver.borrow().id, framing, true).holding(self.holds));
        let connection = self.connection.clone();
        self.attending.spawn(async move {
            // A task that was queued again prints after its earlier self.
            if let Some(earlier) = earlier {
                earlier.closed().await;
            }
            attend(connection, receiver, copier).await
        });
    }
}

/// Returns whether all the output that was wanted could be read.
async fn attend(
    connection: Connection,
    mut container: watch::Receiver<Container>,
    copier: Option<Copier>,
) -> Result<bool> {
    _ = container.wait_for(|container| container.state() != State::Granted).await;
    let has_read_all = match copier {
        Some(copier) => copier.copy(connection, &container).await?,
        None => true,
    };
    _ = container.wait_for(|container| container.state() == State::Ended).await;
    let mishap = mishap(&container.borrow());
    if let Some(mishap) = mishap {
        terminal::remark(&mishap).await;
    }
    Ok(has_read_all)
}

fn mishap(container: &Container) -> Option<String> {
    let id = &container.id;
    let what = match container.ending() {
        Ending::Preempted => "was preempted".into(),
        Ending::Lost => format!("was lost with {}", container.node),
        // Their reasons only say the same again.
        Ending::OutOfMemory => return Some(format!("{id} ran out of memory, with {}", amounts(&container.resources))),
        Ending::TimeLimit => return Some(format!("{id} reached its time limit")),
        Ending::NotStarted => "could not start".into(),
        Ending::None | Ending::Exited | Ending::Killed => return None,
    };
    Some(with_reason(&format!("{id} {what}"), &container.reason))
}

/// Gives each cause once, however its figures change.
async fn explain_waits(connection: Connection, mut app: watch::Receiver<App>) -> Infallible {
    let (mut client, mut told) = (apps_client(connection), HashSet::new());
    let waits = |app: &App| app.waiting > 0 && app.ended.is_none();
    let mut interval = MOMENT;
    loop {
        _ = app.wait_for(waits).await;
        if tokio::time::timeout(interval, app.wait_for(|app| !waits(app))).await.is_ok() {
            interval = MOMENT;
            continue;
        }
        interval = Duration::from_secs(60).min(interval * 2);
        let name = AppName { app: app.borrow().id.clone() };
        let Ok(now) = client.get(name).await.map(tonic::Response::into_inner) else { continue };
        if waits(&now) && !now.reason.is_empty() && told.insert(now.reason.replace(char::is_numeric, "")) {
            terminal::remark(&format!("{} waits: {}", now.id, now.reason)).await;
        }
    }
}

impl Outcome {
    /// A failure never comes out as zero, whatever number a framework gave.
    pub fn exit_code(&self) -> ExitCode {
        match (self.app.state(), u8::try_from(self.app.exit_code())) {
            (app::State::Succeeded, _) => ExitCode::SUCCESS,
            (_, Ok(code @ 1..)) => code.into(),
            _ => ExitCode::FAILURE,
        }
    }
}
