//! An engine that is checked after every input.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use heddle_lab::Catalog;
use heddle_sandbox::{Limits, Sandbox};
use heddle_sdk::{Millis, PartitionId, QueueId, Resources};
use heddle_server::engine::Engine;
use heddle_server::journal::encode_into;
use heddle_server::ledger::{Ledger, Presence};
use heddle_server::policies::Deployment;
use heddle_server::replay::Replay;
use heddle_server::settings::Sources;
use heddle_server::{Entry, Input, Settings};

/// Nothing is pushed, so nothing is stored.
const HOME: &str = "/nonexistent";

static CATALOG: LazyLock<Arc<Catalog>> =
    LazyLock::new(|| Arc::new(Catalog::new(Sandbox::new(Limits::default(), None).unwrap()).native()));

/// On top of the built-in config.
pub fn settings(set: &[(&str, &str)]) -> Settings {
    let set = set.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect();
    Sources { conf: Vec::new(), set }.read().unwrap().0
}

pub fn open(ledger: Ledger, now: Millis, input: Input) -> (Engine, Entry) {
    Engine::open(ledger, Deployment::new(CATALOG.clone(), Path::new(HOME)), now, input).unwrap()
}

pub fn replay_from(ledger: Ledger) -> Replay {
    Replay::new(ledger, CATALOG.clone(), Path::new(HOME))
}

pub struct Rig {
    pub engine: Engine,
    pub now: Millis,
    pub journal: Vec<Entry>,
    /// What recovery would make of the journal.
    recovered: Ledger,
    /// From the beginning, and from the last snapshot.
    replays: Vec<Replay>,
}

impl Rig {
    pub fn new(settings: Settings) -> Self {
        let founding = Ledger::new("test".into(), 0);
        let (engine, entry) = open(founding.clone(), 0, Input::Started(settings));
        let replays = vec![replay_from(founding.clone())];
        let mut rig = Self { engine, now: 0, journal: Vec::new(), recovered: founding, replays };
        rig.record(entry);
        rig
    }

    /// Whether it was accepted.
    pub fn take(&mut self, input: Input) -> bool {
        if input == Input::Rebuilt {
            self.replays.truncate(1);
            self.replays.push(replay_from(self.recovered.clone()));
        }
        let (entry, outcome) = self.engine.take(self.now, None, input);
        self.record(entry);
        outcome.is_ok()
    }

    /// As after `kill -9`.
    pub fn restart(&mut self) {
        let entry;
        (self.engine, entry) = open(self.recovered.clone(), self.now, Input::Started(self.recovered.settings.clone()));
        self.record(entry);
    }

    fn record(&mut self, entry: Entry) {
        let mut bytes = Vec::new();
        encode_into(&mut bytes, &entry);
        let stored: Entry = rmp_serde::from_slice(&bytes).unwrap();
        assert_eq!(stored, entry);
        self.recovered.recall(&stored).unwrap();
        assert_eq!(self.recovered, self.engine.ledger, "recovery differs after {entry:?}");
        self.replays.iter_mut().for_each(|replay| replay.step(&stored).unwrap());
        self.check_books(&entry);
        self.journal.push(entry);
    }

    /// The scheduler and the ledger keep their books apart, and must agree.
    fn check_books(&self, entry: &Entry) {
        let Engine { ledger, scheduler, ids, .. } = &self.engine;
        scheduler.check_invariants().unwrap_or_else(|broken| panic!("{broken} after {entry:?}"));
        let nodes = scheduler.cluster().nodes(PartitionId::DEFAULT);
        for (name, node) in &ledger.nodes {
            assert!(node.used.is_within(node.facts.size.0), "{name} is overcommitted after {entry:?}");
            assert!(node.presence != Presence::Lost || node.containers.is_empty());
            if node.takes_work() {
                let scheduled = nodes.iter().find(|it| Some(it.id) == ids.node(name)).unwrap();
                assert_eq!(scheduled.total - scheduled.free, node.used, "{name} after {entry:?}");
            }
        }
        let (mut pending, mut growth) = (Resources::ZERO, Resources::ZERO);
        for (id, app) in ledger.live_apps() {
            assert_eq!(scheduler.config().queues[scheduler.queue_of(id).unwrap().index()].path, app.queue);
            pending += app.requests.values().map(|it| it.wish.size.0.times(it.wish.count.into())).sum();
            growth += app.live_containers().filter_map(|(_, it)| it.resizing_to()).sum();
            if let Some(tasks) = &app.submission.tasks {
                let accounted = app.waiting() + app.live + app.succeeded + app.failed;
                assert_eq!(accounted, tasks.wish.count, "a task of {id:?} is lost or doubled after {entry:?}");
            }
        }
        let scheduled = scheduler.pending(QueueId::ROOT, PartitionId::DEFAULT);
        assert!(pending.is_within(scheduled) && scheduled.is_within(pending + growth), "pending after {entry:?}");
    }
}
