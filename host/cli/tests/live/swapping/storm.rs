//! Swaps at random moments under load. `HEDDLE_SWAPS=1000` gives the full run, and `HEDDLE_SEED` another one.

use std::collections::BTreeSet;
use std::time::Instant;
use std::{fs, thread};

use heddle_api::v1::{PromoteRequest, RollBackRequest};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::verdict::{SLOTS, WAIT_MS, judge};
use super::*;

/// With `minimum-runtime`, nobody may be preempted.
const POLICIES: [&[&str]; 7] = [
    &["fifo"],
    &["deadline"],
    &["deadline", "--queue=b"],
    &["capacity"],
    &["least-waste"],
    &["guest.wasm"],
    &["minimum-runtime", "--set=runtime=1d"],
];

struct Storm {
    cluster: Cluster,
    random: SmallRng,
    /// The latest revision of each of the policies.
    revisions: Vec<String>,
    /// Those that the host has acknowledged, each with its number of tasks.
    apps: Vec<(String, u32)>,
    /// In each of the two queues, those that may still have tasks.
    active: [Vec<String>; 2],
}

impl Storm {
    fn new(settings: &[&str]) -> Self {
        let quick =
            ["yarn.resourcemanager.monitor.capacity.preemption.monitoring_interval=20", &wait_before_kill(WAIT_MS)];
        let cluster = Cluster::new(SLOTS, &[&quick, settings].concat());
        cluster.guest(&component(IDLE));
        let revisions = POLICIES.iter().map(|it| cluster.policy(&[&["push"], *it].concat()).line()).collect();
        let random = SmallRng::seed_from_u64(setting("HEDDLE_SEED", 1));
        Self { cluster, random, revisions, apps: Vec::new(), active: Default::default() }
    }

    /// Now and then a queue runs dry, so that the other borrows what it then wants back.
    fn load(&mut self) {
        for (queue, active) in ["a1", "b"].into_iter().zip(&mut self.active) {
            active.retain(|app| self.cluster.app(app).ended.is_none());
            if active.len() < 3 {
                let (count, hours) = (self.random.random_range(2..8), self.random.random_range(1..100));
                active.push(self.cluster.start(queue, count, Some(hours * 3_600_000)));
                self.apps.extend(active.last().map(|app| (app.clone(), count)));
            }
        }
        if self.random.random_bool(0.15) {
            let queue = self.random.random_range(0..2);
            self.drain(queue);
        } else if let Some(container) =
            self.cluster.node.running().choose(&mut self.random).filter(|_| self.random.random_bool(0.3))
        {
            self.cluster.node.finish(container, 0);
        }
        pause(self.random.random_range(0..60));
    }

    /// A call that makes one swap, and says whether the host acknowledged it.
    fn next_swap(&mut self) -> impl FnOnce() -> bool + Send + use<> {
        let live = self.cluster.status().live;
        let place = self.random.random_range(0..POLICIES.len());
        let is_live = live.contains(&self.revisions[place]);
        if !is_live && self.random.random_bool(0.3) {
            self.revisions[place] = self.cluster.policy(&[&["push"], POLICIES[place]].concat()).line();
        }
        // The two that let nobody be preempted do not stay for long.
        let blocker = self.revisions[5..]
            .iter()
            .find(|revision| live.contains(revision))
            .filter(|_| self.random.random_bool(0.7));
        let (revision, rolls_back) = (blocker.unwrap_or(&self.revisions[place]).clone(), is_live || blocker.is_some());
        let mut client = PoliciesClient::new(self.cluster.connect());
        move || match rolls_back {
            true => block_on(client.roll_back(RollBackRequest { revision, ..Default::default() })).is_ok(),
            false => {
                block_on(client.promote(PromoteRequest { revision, unguarded: place >= 5, patience_ms: None })).is_ok()
            }
        }
    }

    /// Returns how long it took.
    fn swap(&mut self) -> Duration {
        let (swap, began) = (self.next_swap(), Instant::now());
        assert!(swap());
        began.elapsed()
    }

    /// The kill falls before, within or just after a swap that takes the `usual` time.
    fn swap_and_kill(&mut self, usual: Duration) {
        let (before, swap) = (self.cluster.status().live, thread::spawn(self.next_swap()));
        thread::sleep(usual.mul_f64(self.random.random_range(0.0..1.5)));
        self.cluster.kill();
        let was_acknowledged = swap.join().unwrap();
        self.cluster.restart();
        assert!(!was_acknowledged || self.cluster.status().live != before, "an acknowledged swap was lost");
    }

    /// Ends all of a queue's work, and any other that is in its way.
    fn drain(&self, queue: usize) {
        let (apps, node) = (&self.active[queue], &self.cluster.node);
        wait_until("a queue's apps to end", || {
            let (own, others): (Vec<_>, Vec<_>) =
                node.running().into_iter().partition(|it| apps.iter().any(|app| it.starts_with(&format!("{app}."))));
            let is_over = apps.iter().all(|app| self.cluster.app(app).ended.is_some());
            own.iter().chain(others.first().filter(|_| own.is_empty() && !is_over)).for_each(|it| node.finish(it, 0));
            is_over
        });
    }

    fn resident_kib(&self) -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.cluster.daemon.process.id())).unwrap();
        let line = status.lines().find_map(|line| line.strip_prefix("RssAnon:")).unwrap();
        line.trim().trim_end_matches(" kB").parse().unwrap()
    }
}

#[test]
fn swaps_and_kills_of_the_host_lose_no_app_and_break_no_rule() {
    let (mut storm, swaps) = (Storm::new(&[]), setting("HEDDLE_SWAPS", 150));
    for swap in 1..=swaps {
        storm.load();
        let took = storm.swap();
        if swap % 25 == 0 {
            storm.load();
            storm.swap_and_kill(took);
        }
    }
    (0..2).for_each(|queue| storm.drain(queue));
    for (app, count) in &storm.apps {
        let app = storm.cluster.app(app);
        let done = app.containers.iter().filter(|it| it.ending() == Ending::Exited).map(|it| it.task);
        assert_eq!((app.state(), app.succeeded), (v1::app::State::Succeeded, *count), "{app:?}");
        assert_eq!(done.collect::<BTreeSet<_>>().len(), *count as usize, "{app:?}");
    }
    let Cluster { node, mut host } = storm.cluster;
    drop(node);
    host.daemon.stop().success();

    let seen = judge(&host.home());
    println!("{} apps, {seen:?}", storm.apps.len());
    assert!(seen.swaps >= swaps && seen.starts == 1 + swaps / 25, "{seen:?}");
    assert!(seen.overtakings > 0 && seen.swaps_during_a_warning > 0 && seen.kills > 0, "{seen:?}");
    assert!(seen.held * 20 < seen.grants, "{seen:?}");
}

#[test]
#[cfg(target_os = "linux")]
fn memory_stays_flat_through_swaps() {
    let mut storm = Storm::new(&[
        "heddle.host.retained-apps=20",
        "heddle.host.retained-containers=100",
        "heddle.host.retained-events=100",
    ]);
    let swaps = setting("HEDDLE_SWAPS", 150);
    let mut resident = Vec::new();
    for _ in 0..swaps {
        storm.load();
        storm.swap();
        resident.push(storm.resident_kib());
    }
    // The least of each third leaves out what a swap or a round holds for a moment.
    let floors: Vec<_> =
        resident.chunks(resident.len().div_ceil(3)).map(|third| *third.iter().min().unwrap()).collect();
    println!("KiB resident in each third: {floors:?}");
    // One instance that was kept after each swap would be over 64 KiB.
    assert!(floors[2] < floors[1] + 1024 + swaps / 3 * 4, "{floors:?}");
}
