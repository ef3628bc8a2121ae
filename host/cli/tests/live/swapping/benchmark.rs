//! What a swap costs. See docs/performance.md for the command.
#![cfg(target_os = "linux")]

use std::fs;
use std::path::PathBuf;
use std::time::Instant;

use heddle_api::v1::PromoteRequest;

use super::*;

const APPS: u64 = 10_000;
const SWAPS: usize = 60;
const PUSHES: u8 = 10;

fn report(what: &str, mut times: Vec<Duration>) {
    times.sort();
    let [median, most] = [times.len() / 2, times.len() - 1].map(|place| times[place].as_secs_f64() * 1000.0);
    println!("{what:<44} median {median:8.2} ms, longest {most:8.2} ms, of {}", times.len());
}

/// The processor time of the host's scheduling thread, to the nanosecond.
struct Stopwatch(PathBuf);

impl Stopwatch {
    fn of(host: &Host) -> Self {
        let threads =
            fs::read_dir(format!("/proc/{}/task", host.daemon.process.id())).unwrap().map(|it| it.unwrap().path());
        let mut named =
            threads.filter(|thread| fs::read_to_string(thread.join("comm")).is_ok_and(|name| name == "scheduler\n"));
        // Threads that it has started bear its name too, and are listed after it.
        Self(named.next().unwrap().join("schedstat"))
    }

    fn time(&self, work: impl FnOnce()) -> Duration {
        let read =
            || Duration::from_nanos(fs::read_to_string(&self.0).unwrap().split(' ').next().unwrap().parse().unwrap());
        let before = read();
        work();
        // The kernel adds to the count when the thread goes to sleep.
        pause(20);
        read() - before
    }
}

/// A swap pauses scheduling several times, and this adds them up. Any work that it left would show in the next grant.
#[test]
#[ignore = "a benchmark"]
fn pause_at_ten_thousand_apps() {
    let seldom = [
        "yarn.resourcemanager.monitor.capacity.preemption.monitoring_interval=3600000",
        "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms=3600000",
    ];
    let cluster = Cluster::new(1000, &seldom);
    let (apps, mut policies) = (AppsClient::new(cluster.connect()), PoliciesClient::new(cluster.connect()));
    for hundred in 0..APPS / 100 {
        let submit = |number: u64| {
            let (mut apps, deadline) = (apps.clone(), (hundred * 100 + number) * 7919 % APPS * 1000 + 3_600_000);
            async move { apps.submit(submission("b", 2, Some(deadline))).await.unwrap() }
        };
        block_on(async { (0..100).map(submit).collect::<tokio::task::JoinSet<_>>().join_all().await });
    }
    let stopwatch = Stopwatch::of(&cluster);
    let next_grant = || {
        cluster.node.finish(&cluster.node.running()[0], 0);
        wait_until("the next grant", || cluster.node.running().len() == 1000);
    };
    for pair in [["least-waste", "capacity"], ["deadline", "fair"], ["fair-share", "drf"]] {
        let (revisions, mut times) =
            (pair.map(|name| cluster.policy(&["push", name]).line()), [const { Vec::new() }; 3]);
        for revision in revisions.into_iter().cycle().take(SWAPS) {
            let request = PromoteRequest { revision, ..Default::default() };
            times[0].push(stopwatch.time(|| drop(block_on(policies.promote(request)).unwrap())));
            times[1..].iter_mut().for_each(|times| times.push(stopwatch.time(next_grant)));
        }
        let swap = format!("a swap between {}", pair.join(" and "));
        [&swap, "  the first grant after it", "  the second"]
            .into_iter()
            .zip(times)
            .for_each(|(what, times)| report(what, times));
    }
}

/// From starting `heddle policy push` to the end of `heddle policy promote`, with bytes that the host has never seen.
#[test]
#[ignore = "a benchmark"]
fn push_to_live() {
    let cluster = Cluster::new(4, &[]);
    for name in ["deadline", "fair-share", "capacity", "least-waste"] {
        let bytes = fs::read(repository(&format!("policies/built/{name}.wasm"))).unwrap();
        let times = (0..PUSHES).map(|number| {
            let (file, began) = (cluster.guest(&[&bytes[..], b"\0\x03\x01x", &[number]].concat()), Instant::now());
            let revision = cluster.command(&["policy", "push", file]).output().unwrap().stdout;
            let mut promote = cluster.command(&["policy", "promote", str::from_utf8(&revision).unwrap()]);
            assert!(promote.output().unwrap().status.success());
            began.elapsed()
        });
        report(&format!("from push to live, {name} ({} KiB)", bytes.len() >> 10), times.collect());
    }
}
