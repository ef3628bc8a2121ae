use std::process;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use anyhow::{Result, ensure};
use tokio::time::sleep;

use crate::cluster::{Cluster, admit};
use crate::figures::{cpu_time, figure, heading, peak_memory, seconds, spread};
use crate::fleet::Fleet;
use crate::support::Host;
use crate::{Scale, calls, commands, insight};

/// Tasks last a tenth of their 2 to 10 seconds. At full length the cluster's size would cap the rate, at about 27,000.
const HASTE: f64 = 0.1;
/// So that no task ends while it is measured.
const FOR_GOOD: f64 = 100_000.0;

pub fn start(scale: Scale) -> Result<()> {
    heading("`heddle run date`, on an idle host with a real agent");
    let host = Host::local("memory=4Gi,vcores=4", &[]);
    let (mut starts, mut ends) = (Vec::new(), Vec::new());
    for _ in 0..scale.of(200) {
        std::thread::sleep(Duration::from_millis(30));
        let (mut command, before) = (host.command(&["run", "date", "+%s%N"]), SystemTime::now());
        let done = command.output()?;
        ends.push(before.elapsed()?);
        ensure!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
        let printed = UNIX_EPOCH + Duration::from_nanos(String::from_utf8(done.stdout)?.trim().parse()?);
        starts.push(printed.duration_since(before)?);
    }
    spread("to the time that the task prints", starts);
    spread("to the end of `heddle run`", ends);
    Ok(())
}

pub async fn agents(scale: Scale) -> Result<()> {
    let (count, held) = (scale.of(2000), Duration::from_secs(scale.of(60).into()));
    heading(format_args!("{count} simulated agents over TLS, held for {} s", held.as_secs()));
    let host = Host::serve(&["--listen", "127.0.0.1:0"]);
    let (target, process, start) = (admit(&host, &["nodes", "--agent"])?, host.daemon.process.id(), Instant::now());
    let mut fleet = Fleet::join(&target, "node", count, "memory=128Gi,vcores=64").await?;
    seconds("for all to join", start.elapsed());

    let before = cpu_time(process)?;
    sleep(held).await;
    let busy = (cpu_time(process)? - before).div_duration_f64(held);
    fleet.check()?;
    let nodes = host.heddle(&["nodes", "--json"]).json();
    let ready = nodes["nodes"].as_array().into_iter().flatten().filter(|node| node["state"] == "READY").count();
    ensure!(ready == count as usize, "only {ready} nodes are ready");
    spread("a ping's round trip", fleet.tally.round_trips.lock().unwrap().clone());
    figure("the host's use of one core", format_args!("{:.1}%", 100.0 * busy));
    peak_memory(process)
}

/// An allocation counts once its order has reached the agent, which is after the journal is synced.
pub async fn allocations(scale: Scale) -> Result<()> {
    let mut cluster = Cluster::start("large", scale).await?;
    let (tasks, apps, nodes) = (cluster.tasks(), cluster.workload.apps.len(), cluster.workload.nodes[0].count);
    heading(format_args!("`large`: {tasks} tasks of {apps} apps, on {nodes} simulated agents over TLS"));
    let (host, ourselves) = (cluster.host.daemon.process.id(), process::id());
    let (start, before) = (Instant::now(), [cpu_time(host)?, cpu_time(ourselves)?]);
    cluster.submit_all(HASTE).await?;
    cluster.fleet.wait_until(|tally| tally.started.load(Relaxed) >= tasks).await?;
    let taken = start.elapsed();
    cluster.fleet.wait_until(|tally| tally.forgotten.load(Relaxed) >= tasks).await?;

    seconds("from the first submission to the last start", taken);
    figure("allocations a second", format_args!("{:.0}", tasks as f64 / taken.as_secs_f64()));
    for ((whose, process), before) in [("the host's", host), ("the agents'", ourselves)].into_iter().zip(before) {
        let each = (cpu_time(process)? - before).as_secs_f64() * 1e6 / tasks as f64;
        figure(&format!("{whose} CPU time for a task's whole life"), format_args!("{each:.1} µs"));
    }
    peak_memory(host)?;
    let listed = cluster.host.heddle(&["apps", "--json"]).json();
    let done = listed["apps"].as_array().into_iter().flatten().filter(|app| app["state"] == "SUCCEEDED").count();
    let started = cluster.fleet.tally.started.load(Relaxed);
    ensure!((done, started) == (apps, tasks), "{done} apps succeeded, and {started} tasks started");
    cluster.recover()
}

pub async fn latencies(shape: &str, scale: Scale) -> Result<()> {
    let (mut cluster, trials) = (Cluster::start(shape, scale).await?, scale.of(30));
    let framework = calls::Framework::start(&cluster, trials).await?;
    cluster.submit_all(FOR_GOOD).await?;
    let mut started = 0;
    while started == 0 || started < cluster.fleet.tally.started.load(Relaxed) {
        started = cluster.fleet.tally.started.load(Relaxed);
        cluster.fleet.check()?;
        sleep(Duration::from_secs(3)).await;
    }
    let (apps, nodes) = (cluster.workload.apps.len(), cluster.workload.nodes[0].count);
    let waiting = cluster.tasks() - started;
    heading(format_args!(
        "`{shape}`: {nodes} nodes and {apps} apps, with {started} tasks running and {waiting} waiting"
    ));
    let busy = calls::typical_app(&cluster).await?;
    insight::measure(&cluster, &busy.id, trials).await?;
    calls::measure(&cluster, &framework, &busy, trials).await?;
    commands::measure(&cluster, &framework.app, &busy, trials).await?;
    cluster.fleet.check()?;
    peak_memory(cluster.host.daemon.process.id())?;
    cluster.recover()
}
