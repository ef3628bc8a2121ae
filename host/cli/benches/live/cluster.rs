//! A host with the queues, nodes and users of a workload that Hadoop is measured on too.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use heddle_api::v1::apps_client::AppsClient;
use heddle_api::v1::{Command, SubmitRequest, Tasks};
use heddle_api::{Connection, Target};
use serde::Deserialize;
use tokio::task::JoinSet;

use crate::fleet::Fleet;
use crate::support::{Host, Scratch, repository, run};
use crate::{Scale, figures};

const WRITE_WORKLOAD: &str = "
import benchmarks, pathlib, sys
print(benchmarks.write(pathlib.Path.cwd(), sys.argv[1], *map(int, sys.argv[2:])))";

#[derive(Deserialize)]
pub struct Workload {
    settings: serde_json::Value,
    pub nodes: [Group; 1],
    pub apps: Vec<App>,
}

#[derive(Deserialize)]
pub struct App {
    name: String,
    pub queue: String,
    user: String,
    tasks: [Group; 1],
}

/// Of nodes or of tasks.
#[derive(Deserialize)]
pub struct Group {
    pub count: u32,
    #[serde(default)]
    duration: f64,
    resources: BTreeMap<String, i64>,
}

impl Group {
    fn size(&self) -> String {
        format!("memory={}Mi,vcores={}", self.resources["memory-mb"], self.resources["vcores"])
    }
}

pub struct Cluster {
    pub fleet: Fleet,
    pub workload: Workload,
    users: BTreeMap<String, Connection>,
    pub host: Host,
}

impl Cluster {
    /// With all its nodes, and no app yet.
    pub async fn start(shape: &str, scale: Scale) -> Result<Self> {
        let scratch = Scratch::new();
        let mut python = scratch.program("python3");
        python.args(["-B", "-c", WRITE_WORKLOAD, shape, &scale.seed.to_string(), &scale.shrink.to_string()]);
        let path = run(python.env("PYTHONPATH", repository("tests/oracle"))).line();
        let workload: Workload = serde_json::from_slice(&fs::read(path)?)?;
        scratch.write("queues.json", workload.settings.to_string());

        let host = Host::serve_in(scratch, &["--conf", "queues.json", "--listen", "127.0.0.1:0"]);
        let mut users = BTreeMap::new();
        for user in workload.apps.iter().map(|app| &app.user).collect::<BTreeSet<_>>() {
            users.insert(user.clone(), admit(&host, &[user])?.connect().await?);
        }
        let [nodes] = &workload.nodes;
        let fleet = Fleet::join(&admit(&host, &["nodes", "--agent"])?, "node", nodes.count, &nodes.size()).await?;
        Ok(Self { fleet, workload, users, host })
    }

    pub fn tasks(&self) -> u64 {
        self.workload.apps.iter().map(|app| u64::from(app.tasks[0].count)).sum()
    }

    /// Submits every app at once, each as its user. Its tasks last `stretch` times as long as the workload says.
    pub async fn submit_all(&self, stretch: f64) -> Result<Vec<String>> {
        let mut submissions = JoinSet::new();
        for App { name, queue, user, tasks: [tasks] } in &self.workload.apps {
            let request = SubmitRequest {
                name: name.clone(),
                queue: queue.clone(),
                tasks: Some(Tasks { resources: tasks.size(), count: tasks.count, ..sleep(tasks.duration * stretch) }),
                ..SubmitRequest::default()
            };
            let mut client = AppsClient::new(self.users[user].clone());
            submissions.spawn(async move { client.submit(request).await });
        }
        submissions.join_all().await.into_iter().map(|answer| Ok(answer?.into_inner().id)).collect()
    }

    /// Times a restart after `kill -9`.
    pub fn recover(mut self) -> Result<()> {
        self.host.kill();
        drop(self.fleet);
        let files = fs::read_dir(self.host.home().join("host/journal"))?.map(|file| Ok(file?.metadata()?.len()));
        figures::figure("the journal's files", format_args!("{} MiB", files.sum::<Result<u64>>()? >> 20));
        let start = Instant::now();
        self.host.daemon.restart();
        while !self.host.log().contains("ready on") {
            ensure!(self.host.daemon.process.ended().is_none(), "the host did not start again: {}", self.host.log());
            std::thread::sleep(Duration::from_millis(2));
        }
        figures::seconds("from a restart after kill -9 to `ready`", start.elapsed());
        Ok(())
    }
}

/// One task for a simulated agent.
pub fn sleep(seconds: f64) -> Tasks {
    let command = Command { arguments: vec!["sleep".into(), seconds.to_string()], ..Command::default() };
    Tasks { command: Some(command), ..Tasks::default() }
}

/// `heddle user add ARGUMENTS`. Returns their way to the host over the network.
pub fn admit(host: &Host, arguments: &[&str]) -> Result<Target> {
    let token = host.heddle(&[&["user", "add"], arguments].concat()).line().parse()?;
    Ok(Target::Network { address: host.address.clone().context("the host is not on the network")?, token })
}
