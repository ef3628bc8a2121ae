use std::io::Write;
use std::os::unix::fs::MetadataExt;

use serde_json::{Value, json};

use super::plug_in::*;
use super::{PlugIn, Site};
use crate::support::assert_mentions;

const NODE_EXPIRY: u64 = 600_000;

#[test]
fn a_new_connection_warns_again_before_it_kills() {
    let (site, warning) = (Site::new(), [format!("WARN {}", container_id(1, 4))]);
    let mut old = site.connect();
    old.tell(starved());
    assert_eq!(old.round_after(0), warning);

    let mut new = site.connect();
    new.now += 10 * WAIT;
    new.tell(starved());
    assert_eq!(new.round_after(WAIT), warning);
    assert_mentions(old.offer(json!({"round": true}))["refusal"].as_str().unwrap(), &["another ResourceManager"]);
}

#[test]
fn a_kill_that_hadoop_made_in_our_absence_is_not_put_down_to_a_policy() {
    let site = Site::new();
    let mut plug_in = site.connect();
    plug_in.tell(starved());
    assert_eq!(plug_in.round_after(0), [format!("WARN {}", container_id(1, 4))]);
    site.connect().tell(whole(&[app(1, "root.a", 1)], &[gone(1, 4, plug_in.now, PREEMPTED)]));
    assert_eq!(site.app(&app_id(1))["containers"][3]["reason"], "the ResourceManager preempted it");
}

#[test]
fn a_restart_records_nothing_twice_and_ends_what_ended_meanwhile() {
    let mut site = Site::new();
    let mut plug_in = site.connect();
    plug_in.tell(starved());
    let finished = gone(1, 2, plug_in.now, 0);
    plug_in.tell(json!({"containers": [finished]}));
    // Its answer waits for the disk.
    site.promote(&["least-waste"]);
    site.restart();

    let mut plug_in = site.connect();
    plug_in.tell(whole(&[app(1, "root.a", 0)], &[running(1, 1), finished, running(1, 3), running(1, 5)]));
    plug_in.round_after(NODE_EXPIRY);
    let events = site.heddle(&["events"]).success();
    let ends: Vec<_> = events.lines().filter(|line| line.contains("container-ended")).collect();
    assert!(matches!(ends[..], [only] if only.contains("app-1.4")), "events begin at the restart: {events}");
    let app = site.app(&app_id(1));
    assert_eq!(app["containers"].as_array().unwrap().len(), 5);
    assert_eq!([&app["running"], &app["succeeded"]], [3, 1]);
    assert_mentions(&site.app(&app_id(2)).to_string(), &["was not connected"]);
    assert_mentions(&site.heddle(&["policy", "status"]).success(), &["least-waste"]);
    site.heddle(&["replay"]).success();
}

#[test]
fn a_container_whose_node_is_late_to_call_a_restarted_resource_manager_is_the_same_one() {
    let site = Site::new();
    site.connect().tell(starved());
    let (mut plug_in, mut early) = (site.connect(), whole(&[app(1, "root.a", 0), app(2, "root.b", 1)], &[]));
    early["nodes"] = json!([node("n:2")]);
    plug_in.tell(early);
    assert_eq!(plug_in.round_after(WAIT).len(), 0);

    plug_in.tell(starved());
    assert_eq!(plug_in.round_after(NODE_EXPIRY), [format!("WARN {}", container_id(1, 4))]);
    let app = site.app(&app_id(1));
    assert_eq!((app["containers"].as_array().unwrap().len(), &app["running"]), (4, &json!(4)));
    site.heddle(&["replay"]).success();
}

#[test]
fn no_other_account_can_reach_the_socket() {
    let site = Site::new();
    for path in ["host", "host/yarn.sock"] {
        assert_eq!(site.home().join(path).metadata().unwrap().mode() & 0o077, 0, "{path}");
    }
}

#[test]
fn a_bad_message_ends_only_its_own_connection() {
    let site = Site::new();
    assert_eq!(PlugIn::connect(&site.home(), 2, false).hear(), None);
    site.daemon.process.wait_for_stderr("version 2");

    let mut huge = site.connect();
    huge.stream.write_all(&[255; 4]).unwrap();
    assert_mentions(huge.hear().unwrap()["refusal"].as_str().unwrap(), &["256 MiB"]);
    for (place, value, words) in [
        ("/apps", json!(7), "malformed"),
        ("/nodes/0/size", json!([-1, 4]), "amount"),
        ("/settings/yarn.scheduler.capacity.root.a.capacity", json!("much"), "root.a.capacity"),
    ] {
        let mut update = starved();
        *update.pointer_mut(place).unwrap() = value;
        assert_mentions(site.connect().offer(update)["refusal"].as_str().unwrap(), &[words]);
    }
    let mut plug_in = site.connect();
    plug_in.tell(starved());
    assert_eq!(plug_in.round_after(0).len(), 1);
}

/// The plug-in copies a cluster that does not stand still, so it may report things in any order and combination.
#[test]
fn updates_that_contradict_each_other_leave_the_books_sound() {
    let site = Site::new();
    let mut dice = Dice(1);
    for first_app in (0..40).map(|turn| 1 + 3 * turn) {
        let mut plug_in = site.connect();
        plug_in.tell(whole(&[], &[]));
        if first_app == 61 {
            site.promote(&["fair-share"]);
            site.promote(&["least-waste"]);
        }
        for _ in 0..40 {
            plug_in.now += dice.pick(&[0, 1000, WAIT, 4 * WAIT]);
            plug_in.tell(dice.update(first_app, plug_in.now));
        }
    }
    let mut plug_in = site.connect();
    plug_in.tell(whole(&[app(999, "root.a", 0), app(1000, "root.b", 1)], &[1, 2, 3, 4].map(|it| running(999, it))));
    site.heddle(&["policy", "rollback"]).success();
    assert_eq!(plug_in.round_after(0), [format!("WARN {}", container_id(999, 4))]);
    site.heddle(&["replay"]).success();
}

struct Dice(u64);

impl Dice {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        choices[(self.0 >> 33) as usize % choices.len()].clone()
    }

    fn update(&mut self, first_app: u32, now: u64) -> Value {
        let (ids, nodes) = ([first_app, first_app + 1, first_app + 2], ["n:1", "n:2", "n:3"]);
        let apps: Vec<_> = (0..self.pick(&[0, 1, 2])).map(|_| self.app(&ids, now)).collect();
        let containers: Vec<_> = (0..self.pick(&[0, 2, 6])).map(|_| self.container(&ids, &nodes, now)).collect();
        let listed = self.pick(&[None, None, None, None, Some(0..3), Some(1..3), Some(0..1)]);
        let nodes = listed.map(|listed| nodes[listed].iter().map(|name| node(name)).collect::<Vec<_>>());
        json!({"apps": apps, "containers": containers, "nodes": nodes, "round": self.pick(&[true, false])})
    }

    fn app(&mut self, ids: &[u32], now: u64) -> Value {
        let id = self.pick(ids);
        let queue = ["root.a", "root.b"][(id + self.pick(&[0, 0, 0, 0, 0, 1])) as usize % 2];
        let mut app = app(id, queue, self.pick(&[0, 1, 5]));
        app["asks"][0][0] = request(self.pick(&[false, false, true]));
        app["stage"] = self.pick(&["PARKED", "PENDING", "ACTIVE", "ACTIVE"]).into();
        (app["priority"], app["attemptBegan"]) = (self.pick(&[0, 0, 3]).into(), self.pick(&[BEGAN, BEGAN, now]).into());
        app["end"] = if self.pick(&Vec::from_iter(0..30)) == 0 { json!([now, 0]) } else { Value::Null };
        app
    }

    fn container(&mut self, apps: &[u32], nodes: &[&str], now: u64) -> Value {
        let mut container = running(self.pick(apps), self.pick(&Vec::from_iter(1..20)));
        let state = self.pick(&["RESERVED", "RESERVED", "RUNNING", "RUNNING", "KILLABLE", "STOPPING", "GONE"]);
        let end = json!([self.pick(&[0, BEGAN, now]), self.pick(&[0, 1, PREEMPTED, -100, -101, -105])]);
        (container[2], container[5]) = (self.pick(nodes).into(), state.into());
        container[3][4][0] = self.pick(&[1024, 1024, 2048]).into();
        if state == "STOPPING" || state == "GONE" && self.pick(&[true, false]) {
            container[6] = end;
        }
        container
    }
}
