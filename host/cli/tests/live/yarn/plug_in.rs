//! Speaks as the plug-in does, of one node of 4 GiB and the equal queues a and b.

use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::PATIENCE;

/// Before any test runs, so that the host's own clock is ahead.
pub const BEGAN: u64 = 1_700_000_000_000;
pub const WAIT: u64 = 15_000;
pub const PREEMPTED: i32 = -102;

pub struct PlugIn {
    pub stream: UnixStream,
    pub now: u64,
}

impl PlugIn {
    pub fn connect(home: &Path, version: u32, observes: bool) -> Self {
        let stream = UnixStream::connect(home.join("host/yarn.sock")).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        let mut plug_in = Self { stream, now: BEGAN + 60_000 };
        assert_eq!(plug_in.call(&json!({"version": version, "observes": observes})), Some(json!({"version": 1})));
        plug_in
    }

    /// `None` if it has hung up.
    pub fn call(&mut self, message: &Value) -> Option<Value> {
        let bytes = message.to_string().into_bytes();
        self.stream.write_all(&[&(bytes.len() as u32).to_be_bytes()[..], &bytes].concat()).ok()?;
        self.hear()
    }

    pub fn hear(&mut self) -> Option<Value> {
        let mut length = [0; 4];
        self.stream.read_exact(&mut length).ok()?;
        let mut bytes = vec![0; u32::from_be_bytes(length) as usize];
        self.stream.read_exact(&mut bytes).unwrap();
        Some(serde_json::from_slice(&bytes).unwrap())
    }

    /// An update with these fields, and nothing in the others.
    pub fn offer(&mut self, fields: Value) -> Value {
        let mut update = json!({"now": self.now, "apps": [], "containers": [], "round": false, "counters": {}});
        update.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        self.call(&update).expect("it hung up")
    }

    #[track_caller]
    pub fn tell(&mut self, fields: Value) -> Value {
        let answer = self.offer(fields);
        assert_eq!(answer["refusal"], Value::Null);
        answer
    }

    /// Each action, as its verb and its container.
    #[track_caller]
    pub fn round_after(&mut self, wait: u64) -> Vec<String> {
        self.now += wait;
        let answer = self.tell(json!({"round": true}));
        let words = |action: &Value| [&action["verb"], &action["container"]].map(|it| it.as_str().unwrap()).join(" ");
        answer["actions"].as_array().unwrap().iter().map(words).collect()
    }
}

/// A connection's first update.
pub fn whole(apps: &[Value], containers: &[Value]) -> Value {
    let share = |queue: &str, part: f64| {
        let guarantee = [4096.0 * part, 4.0 * part].map(|amount| amount as u32);
        json!({"queue": queue, "label": "", "guarantee": guarantee, "maximum": [4096, 4], "capacity": part, "maximumCapacity": 1})
    };
    json!({
        "settings": {
            "yarn.scheduler.capacity.root.queues": "a,b",
            "yarn.scheduler.capacity.root.a.capacity": "50",
            "yarn.scheduler.capacity.root.a.user-limit-factor": "2",
            "yarn.scheduler.capacity.root.a.ordering-policy": "heddle.yarn.FifoApps",
            "yarn.scheduler.capacity.root.b.capacity": "50",
            "yarn.resourcemanager.monitor.capacity.preemption.total_preemption_per_round": "1",
            "yarn.resourcemanager.monitor.capacity.preemption.natural_termination_factor": "1",
        },
        "nodes": [node("n:1")],
        "shares": [share("root", 1.0), share("root.a", 0.5), share("root.b", 0.5)],
        "apps": apps,
        "containers": containers,
    })
}

pub fn node(name: &str) -> Value {
    json!({"name": name, "rack": "/default-rack", "label": "", "exclusive": true, "size": [4096, 4]})
}

pub fn app_id(app: u32) -> String {
    format!("application_1_{app:04}")
}

pub fn container_id(app: u32, number: u32) -> String {
    format!("container_1_{app:04}_01_{number:06}")
}

/// For 1 GiB.
pub fn request(is_master: bool) -> Value {
    json!([is_master, if is_master { 0 } else { 20 }, -1, "", [1024, 1]])
}

pub fn app(app: u32, queue: &str, waiting: u32) -> Value {
    json!({
        "id": app_id(app),
        "submission": {"name": "job", "user": "ann", "time": BEGAN, "tags": [], "label": "", "master": request(true)},
        "queue": queue,
        "priority": 0,
        "attemptBegan": BEGAN,
        "stage": "ACTIVE",
        "asks": [[request(false), waiting]],
        "end": null,
    })
}

/// An app's first is its master. Each starts a second after the one before.
pub fn running(app: u32, number: u32) -> Value {
    let started = BEGAN + 1000 * u64::from(number);
    json!([container_id(app, number), app_id(app), "n:1", request(number == 1), started, "RUNNING", null])
}

pub fn gone(app: u32, number: u32, time: u64, status: i32) -> Value {
    let mut container = running(app, number);
    (container[5], container[6]) = (json!("GONE"), json!([time, status]));
    container
}

/// App 1 fills the node from a, and app 2 in b waits for one task.
pub fn starved() -> Value {
    whole(&[app(1, "root.a", 0), app(2, "root.b", 1)], &[1, 2, 3, 4].map(|number| running(1, number)))
}
