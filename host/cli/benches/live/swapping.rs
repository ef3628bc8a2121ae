//! How long a swap holds up scheduling, and how soon a new policy is live.

use std::cell::Cell;
use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use heddle_api::v1::apps_client::AppsClient;
use heddle_api::v1::policies_client::PoliciesClient;
use heddle_api::v1::{PromoteRequest, SubmitRequest, Tasks};
use tokio::task::JoinSet;

use crate::Scale;
use crate::cluster::sleep;
use crate::figures::{heading, spread};
use crate::insight::{beside, spread_and_longest};
use crate::support::{FakeAgent, Host, block_on, repository, wait_until};

/// Preemption, an order with a fixed key, and orders whose keys follow use.
const PAIRS: [[&str; 2]; 3] = [["least-waste", "capacity"], ["deadline", "fair"], ["fair-share", "drf"]];
/// With no rounds and no heartbeats, the scheduling thread works only for what is being measured.
const SETTINGS: [&str; 3] = [
    "--set=yarn.resourcemanager.monitor.capacity.preemption.monitoring_interval=3600000",
    "--set=yarn.resourcemanager.nodemanagers.heartbeat-interval-ms=3600000",
    "--set=yarn.scheduler.capacity.maximum-applications=100000",
];

pub fn measure(scale: Scale) -> Result<()> {
    pauses(scale)?;
    pushes(scale)
}

/// A swap takes several turns of the scheduling thread, and this adds them up. Work that it left for later would show
/// in the next grant.
fn pauses(scale: Scale) -> Result<()> {
    let (apps, slots, swaps) = (scale.of(10_000), scale.of(1000) as usize, scale.of(60));
    heading(format_args!("Swaps with {apps} apps in one queue, and {slots} tasks running"));
    let host = Host::serve(&SETTINGS);
    let node = FakeAgent::join(&host, "node", &format!("memory={slots}Gi,vcores={slots}"));
    submit(&host, apps)?;
    let wait_until_full = || wait_until("the node to fill", || node.running().len() == slots);
    wait_until_full();
    let next_grant = || {
        node.finish(&node.running()[0], 0);
        wait_until_full();
        Ok(())
    };

    let (stopwatch, client) = (Stopwatch::of(&host)?, PoliciesClient::new(host.connect()));
    for pair in PAIRS {
        let (revisions, turn) = (pair.map(|name| host.heddle(&["policy", "push", name]).line()), Cell::new(0));
        let swap = async || {
            let revision = revisions[turn.replace(1 - turn.get())].clone();
            Ok(client.clone().promote(PromoteRequest { revision, ..PromoteRequest::default() }).await.map(drop)?)
        };
        block_on(beside(&host, &format!("Policies.Promote, {}", pair.join(" and ")), swaps, &swap))?;

        let [mut paused, mut first, mut second] = [const { Vec::new() }; 3];
        for _ in 0..swaps {
            paused.push(stopwatch.time(|| block_on(swap()))?);
            first.push(stopwatch.time(next_grant)?);
            second.push(stopwatch.time(next_grant)?);
        }
        spread_and_longest("  the scheduling thread's time for it", paused);
        spread("  for the first grant after it", first);
        spread("  for the second", second);
    }
    Ok(())
}

/// Their deadlines are in another order than their ids.
fn submit(host: &Host, apps: u32) -> Result<()> {
    let client = AppsClient::new(host.connect());
    let submit = |&number: &u32| {
        let tasks = Tasks { resources: "memory=1Gi,vcores=1".into(), count: 2, ..sleep(86_400.0) };
        let deadline_ms = Some(3_600_000 + u64::from(number * 7919 % apps) * 1000);
        let mut client = client.clone();
        async move { client.submit(SubmitRequest { tasks: Some(tasks), deadline_ms, ..Default::default() }).await }
    };
    for batch in Vec::from_iter(0..apps).chunks(100) {
        let answers = block_on(async { batch.iter().map(submit).collect::<JoinSet<_>>().join_all().await });
        answers.into_iter().try_for_each(|answer| answer.map(drop))?;
    }
    Ok(())
}

fn pushes(scale: Scale) -> Result<()> {
    heading("From `heddle policy push` of unseen bytes, to the end of `heddle policy promote`");
    let host = Host::serve(&[]);
    let policy = |arguments: [&str; 2]| {
        let done = host.command(&["policy"]).args(arguments).output()?;
        ensure!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
        Ok(String::from_utf8(done.stdout)?)
    };
    for name in ["deadline", "fair-share", "capacity", "least-waste"] {
        let (bytes, mut times) = (fs::read(repository(&format!("policies/built/{name}.wasm")))?, Vec::new());
        for trial in 0..scale.of(20) as u8 {
            // A custom section gives it a digest that no cache knows.
            host.write("policy.wasm", [&bytes[..], b"\0\x03\x01x", &[trial]].concat());
            let start = Instant::now();
            policy(["promote", policy(["push", "policy.wasm"])?.trim()])?;
            times.push(start.elapsed());
        }
        spread(&format!("{name}, of {} KiB", bytes.len() >> 10), times);
    }
    Ok(())
}

/// Reads the processor time of the host's scheduling thread.
struct Stopwatch(PathBuf);

impl Stopwatch {
    fn of(host: &Host) -> Result<Self> {
        let mut threads =
            fs::read_dir(format!("/proc/{}/task", host.daemon.process.id()))?.flatten().map(|it| it.path());
        let is_named = |thread: &PathBuf| fs::read_to_string(thread.join("comm")).is_ok_and(|it| it == "scheduler\n");
        // Threads that it has started bear its name too, and are listed after it.
        let thread = threads.find(is_named).context("the host has no scheduling thread")?;
        Ok(Self(thread.join("schedstat")))
    }

    fn read(&self) -> Result<Duration> {
        let figures = fs::read_to_string(&self.0)?;
        Ok(Duration::from_nanos(figures.split(' ').next().unwrap_or_default().parse()?))
    }

    fn time(&self, work: impl FnOnce() -> Result<()>) -> Result<Duration> {
        let before = self.read()?;
        work()?;
        // The kernel adds to the count when the thread goes to sleep.
        thread::sleep(Duration::from_millis(20));
        Ok(self.read()? - before)
    }
}
