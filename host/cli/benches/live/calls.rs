//! How long each gRPC call takes, on the socket and on an open connection. A stream is read to its end.

use anyhow::{Context, Result};
use heddle_api::v1::apps_client::AppsClient;
use heddle_api::v1::cluster_client::ClusterClient;
use heddle_api::v1::masters_client::MastersClient;
use heddle_api::v1::users_client::UsersClient;
use heddle_api::v1::*;
use heddle_api::{Connection, MAX_ANSWER_BYTES};
use tokio_stream::StreamExt;
use tonic::{Response, Status, Streaming};

use crate::cluster::{Cluster, sleep};
use crate::figures::time;
use crate::fleet::Fleet;

const DAY: f64 = 86_400.0;

/// An app that is its own master. It gets its containers before the cluster is full.
pub struct Framework {
    pub app: String,
    containers: Vec<String>,
}

impl Framework {
    pub async fn start(cluster: &Cluster, containers: u32) -> Result<Self> {
        let connection = connect(cluster).await?;
        let mut apps = AppsClient::new(connection.clone());
        let app = apps.submit(submission(cluster, None)).await?.into_inner().id;
        let ask =
            AskRequest { app: app.clone(), resources: "memory=2Gi".into(), count: containers, ..Default::default() };
        MastersClient::new(connection).ask(ask).await?;
        let mut changes = apps.watch(name(&app)).await?.into_inner();
        while !matches!(next(&mut changes).await?, change::Of::App(app) if app.running == containers) {}
        let granted = apps.get(name(&app)).await?.into_inner().containers;
        Ok(Self { app, containers: granted.into_iter().map(|container| container.id).collect() })
    }
}

/// Of those that run tasks, the one with the median number.
pub async fn typical_app(cluster: &Cluster) -> Result<App> {
    let mut client = AppsClient::new(connect(cluster).await?);
    let mut apps = all(client.list(ListAppsRequest::default()).await?).await?;
    apps.retain(|app| app.running > 0 && !app.name.is_empty());
    apps.sort_by_key(|app| app.running);
    Ok(client.get(name(&apps.get(apps.len() / 2).context("no app runs")?.id)).await?.into_inner())
}

pub async fn measure(cluster: &Cluster, framework: &Framework, busy: &App, trials: u32) -> Result<()> {
    let connection = connect(cluster).await?;
    apps(cluster, connection.clone(), busy, trials).await?;
    masters(cluster, connection.clone(), framework, trials).await?;
    administration(cluster, connection, trials).await
}

async fn apps(cluster: &Cluster, connection: Connection, busy: &App, trials: u32) -> Result<()> {
    let mut client = AppsClient::new(connection);
    let submit = async |_| Ok(client.submit(submission(cluster, Some(sleep(DAY)))).await?.into_inner().id);
    let own = time("Apps.Submit", trials, submit).await?;
    time("Apps.Kill", trials, async |n| Ok(client.kill(name(&own[n])).await?)).await?;
    let get = format!("Apps.Get, with {} containers", busy.containers.len());
    time(&get, trials, async |_| Ok(client.get(name(&busy.id)).await?)).await?;
    time("Apps.List", trials, async |_| all(client.list(ListAppsRequest::default()).await?).await).await?;
    time("Apps.Watch, to the present", trials, async |_| {
        let mut changes = client.watch(name(&busy.id)).await?.into_inner();
        while !matches!(next(&mut changes).await?, change::Of::App(_)) {}
        Ok(())
    })
    .await?;
    let output = OutputRequest { container: busy.containers[0].id.clone(), ..Default::default() };
    time("Apps.Output", trials, async |_| all(client.output(output.clone()).await?).await).await?;
    let queues = [other_queue(cluster, busy)?, &busy.queue];
    let to = |n: usize| MoveRequest { app: busy.id.clone(), queue: queues[n % 2].into() };
    time("Apps.Move", trials / 2 * 2, async |n| Ok(client.r#move(to(n)).await?)).await?;
    let priority = |n| SetPriorityRequest { app: busy.id.clone(), priority: n as i32 % 2 };
    time("Apps.SetPriority", trials, async |n| Ok(client.set_priority(priority(n)).await?)).await.map(drop)
}

async fn masters(cluster: &Cluster, connection: Connection, framework: &Framework, trials: u32) -> Result<()> {
    let (mut client, mut apps) = (MastersClient::new(connection.clone()), AppsClient::new(connection));
    let container = |n: usize| ContainerName { container: framework.containers[n].clone() };
    let launch = |n| LaunchRequest { container: container(n).container, command: sleep(DAY).command };
    time("Masters.Launch", trials, async |n| Ok(client.launch(launch(n)).await?)).await?;
    time("Masters.Checkpoint", trials, async |n| Ok(client.checkpoint(container(n)).await?)).await?;
    let shrink = |n| ResizeRequest { target: container(n).container, resources: "memory=1Gi".into(), version: None };
    time("Apps.Resize", trials, async |n| Ok(apps.resize(shrink(n)).await?)).await?;
    time("Masters.Release", trials, async |n| Ok(client.release(container(n)).await?)).await?;
    let ask = |n| AskRequest { app: framework.app.clone(), count: n as u32 + 1, ..Default::default() };
    time("Masters.Ask", trials, async |n| Ok(client.ask(ask(n)).await?)).await?;
    let mut finishes = Vec::new();
    for _ in 1..trials {
        finishes.push(apps.submit(submission(cluster, None)).await?.into_inner().id);
    }
    finishes.push(framework.app.clone());
    let finish = |n: usize| FinishRequest { app: finishes[n].clone(), ..Default::default() };
    time("Masters.Finish", trials, async |n| Ok(client.finish(finish(n)).await?)).await.map(drop)
}

async fn administration(cluster: &Cluster, connection: Connection, trials: u32) -> Result<()> {
    let mut client = ClusterClient::new(connection.clone()).max_decoding_message_size(MAX_ANSWER_BYTES);
    time("Cluster.Status", trials, async |_| Ok(client.status(StatusRequest {}).await?)).await?;
    time("Cluster.ListNodes", trials, async |_| Ok(client.list_nodes(ListNodesRequest {}).await?)).await?;
    time("Cluster.ListQueues", trials, async |_| Ok(client.list_queues(ListQueuesRequest {}).await?)).await?;
    time("Cluster.Reload", trials, async |_| Ok(client.reload(ReloadRequest::default()).await?)).await?;

    // Too small for any task, so they stay empty and can be removed.
    let spares = Fleet::join(&cluster.host.target(None), "spare", trials, "memory=1Gi,vcores=1").await?;
    let drain = |n| DrainRequest { node: format!("spare{n}"), undo: false };
    time("Cluster.Drain", trials, async |n| Ok(client.drain(drain(n)).await?)).await?;
    drop(spares);
    tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    let node = |n| NodeName { node: drain(n).node };
    time("Cluster.RemoveNode", trials, async |n| Ok(client.remove_node(node(n)).await?)).await?;

    let (mut client, user) = (UsersClient::new(connection), |n| format!("guest{n}"));
    time("Users.Add", trials, async |n| Ok(client.add(User { name: user(n), ..User::default() }).await?)).await?;
    time("Users.List", trials, async |_| Ok(client.list(ListUsersRequest {}).await?)).await?;
    time("Users.Remove", trials, async |n| Ok(client.remove(UserName { name: user(n) }).await?)).await.map(drop)
}

pub fn other_queue<'a>(cluster: &'a Cluster, app: &App) -> Result<&'a str> {
    let mut queues = cluster.workload.apps.iter().map(|other| &*other.queue);
    queues.find(|queue| *queue != app.queue).context("the apps are all in one queue")
}

async fn connect(cluster: &Cluster) -> Result<Connection> {
    Ok(cluster.host.target(None).connect().await?)
}

fn submission(cluster: &Cluster, tasks: Option<Tasks>) -> SubmitRequest {
    SubmitRequest { queue: cluster.workload.apps[0].queue.clone(), tasks, ..SubmitRequest::default() }
}

fn name(app: &str) -> AppName {
    AppName { app: app.into() }
}

async fn next(changes: &mut Streaming<Change>) -> Result<change::Of> {
    changes.message().await?.and_then(|change| change.of).context("the app has ended")
}

async fn all<T>(answers: Response<Streaming<T>>) -> Result<Vec<T>> {
    Ok(answers.into_inner().collect::<Result<_, Status>>().await?)
}
