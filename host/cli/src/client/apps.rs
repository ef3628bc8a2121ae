//! Looking at apps, and changing them.

use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Args;
use heddle_api::to_json;
use heddle_api::v1::{App, AppName, Container, ListAppsRequest, MoveRequest, SetPriorityRequest, app};
use serde_json::json;

use super::changes::apps_client;
use super::follow::Follower;
use super::reach::{HostFlags, plain};
use super::retry::retrying;
use super::words::{amounts, amounts_if_any, container_state, lower, say, say_facts, say_table, span};
use crate::text;

#[derive(Args)]
pub struct List {
    /// Show this one, with its containers and why it waits or ended
    #[arg(conflicts_with_all = ["active", "queue"])]
    app: Option<String>,
    /// Leave out those that have ended
    #[arg(long)]
    active: bool,
    /// Only those in this queue, or beneath it
    #[arg(long, short)]
    queue: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    host: HostFlags,
}

#[derive(Args)]
pub struct Wait {
    app: String,
    #[command(flatten)]
    host: HostFlags,
}

#[derive(Args)]
pub struct Kill {
    #[arg(required = true, value_name = "APP")]
    apps: Vec<String>,
    #[command(flatten)]
    host: HostFlags,
}

#[derive(Args)]
pub struct Move {
    app: String,
    queue: String,
    #[command(flatten)]
    host: HostFlags,
}

#[derive(Args)]
pub struct Priority {
    app: String,
    /// Larger goes first within the queue
    #[arg(allow_negative_numbers = true)]
    priority: i32,
    #[command(flatten)]
    host: HostFlags,
}

pub fn list(List { app, active, queue, json, host }: List) -> Result<()> {
    if let Some(app) = app {
        let app = host.call(async |connection| Ok(apps_client(connection).get(AppName { app }).await?.into_inner()))?;
        return if json { Ok(text::print_json(&to_json(&app))?) } else { describe(&app) };
    }
    let apps = host.call(async |connection| {
        let request = ListAppsRequest { only_active: active, queue: queue.unwrap_or_default() };
        let (mut stream, mut apps) = (apps_client(connection).list(request).await?.into_inner(), Vec::new());
        while let Some(app) = stream.message().await? {
            apps.push(app);
        }
        Ok(apps)
    })?;
    if json {
        return Ok(text::print_json(&json!({ "apps": apps.iter().map(to_json).collect::<Vec<_>>() }))?);
    }
    let row = |app: App| {
        let (state, tasks, used) = (state(&app), tasks(&app), amounts_if_any(&app.used));
        vec![app.id, app.name, app.user, app.queue, state, tasks, used, span(app.submitted, None)]
    };
    Ok(say_table(&["app", "name", "user", "queue", "state", "tasks", "using", "age"], 7, apps.into_iter().map(row))?)
}

fn state(app: &App) -> String {
    match app.state() {
        app::State::Failed => format!("failed ({})", app.exit_code()),
        state => lower(state.as_str_name()),
    }
}

fn tasks(app: &App) -> String {
    let counts = [app.running, app.waiting, app.succeeded, app.failed, app.preempted];
    let named = counts.iter().zip(["running", "waiting", "done", "failed", "preempted"]);
    named.filter(|(count, _)| **count > 0).map(|(count, name)| format!("{count} {name}")).collect::<Vec<_>>().join(", ")
}

fn describe(app: &App) -> Result<()> {
    say_facts([
        ("app", app.id.clone()),
        ("name", app.name.clone()),
        ("user", app.user.clone()),
        ("queue", app.queue.clone()),
        ("priority", app.priority.to_string()),
        ("tags", app.tags.join(", ")),
        ("state", state(app)),
        ("reason", app.reason.clone()),
        ("tasks", tasks(app)),
        ("using", amounts_if_any(&app.used)),
        ("waited", span(app.submitted, app.started.or(app.ended))),
        ("ran", app.started.map(|started| span(started, app.ended)).unwrap_or_default()),
    ])?;
    if app.containers.is_empty() {
        return Ok(());
    }
    let row = |it: &Container| {
        let wish = if it.resizing_to.is_empty() { String::new() } else { format!(" to {}", amounts(&it.resizing_to)) };
        let (size, time) = (amounts(&it.resources) + &wish, span(it.started, it.ended));
        let reason = if it.reason.is_empty() { &it.resize_error } else { &it.reason };
        let (task, version) = (it.task.to_string(), it.version.to_string());
        vec![it.id.clone(), task, it.node.clone(), container_state(it), size, version, time, reason.clone()]
    };
    say("")?;
    let header = ["container", "task", "node", "state", "size", "version", "time", "reason"];
    Ok(say_table(&header, header.len(), app.containers.iter().map(row))?)
}

pub fn wait(Wait { app, host }: Wait) -> Result<ExitCode> {
    ensure!(!app.contains('.'), "{app} is not an app's id, such as app-12");
    host.call(async |connection| Ok(Follower::new(host.target()?, connection, None).follow(&app).await?.exit_code()))
}

/// One that cannot be killed does not spare the rest.
pub fn kill(Kill { apps, host }: Kill) -> Result<()> {
    host.call(async |connection| {
        let (mut client, mut lines, mut failures) = (apps_client(connection), Vec::new(), Vec::new());
        for app in apps {
            match retrying(async || client.kill(AppName { app: app.clone() }).await).await {
                Ok(app) if app.state() == app::State::Killed => lines.push(format!("{} is killed", app.id)),
                Ok(app) => lines.push(format!("{} had already {}", app.id, state(&app))),
                Err(failure) => failures.push(plain(&failure).to_string()),
            }
        }
        let said = lines.iter().try_for_each(|line| say(line));
        ensure!(failures.is_empty(), "{}", failures.join("\n"));
        Ok(said?)
    })
}

pub fn move_to_queue(Move { app, queue, host }: Move) -> Result<()> {
    host.call(async |connection| {
        let app = apps_client(connection).r#move(MoveRequest { app, queue }).await?.into_inner();
        Ok(say(&format!("{} is in {}", app.id, app.queue))?)
    })
}

pub fn warn_if_held_down(app: &App, priority: i32) {
    if app.priority < priority {
        text::warn([format!("yarn.cluster.max-application-priority holds priorities to {}", app.priority)]);
    }
}

pub fn set_priority(Priority { app, priority, host }: Priority) -> Result<()> {
    host.call(async |connection| {
        let app = apps_client(connection).set_priority(SetPriorityRequest { app, priority }).await?.into_inner();
        warn_if_held_down(&app, priority);
        Ok(say(&format!("{} has priority {}", app.id, app.priority))?)
    })
}
