//! Watches a run for what no policy should do.

mod audit;
mod claims;
mod guarantees;
mod heirs;
mod kills;
mod later;

use std::fmt;
use std::ops::AddAssign;
use std::sync::{Arc, Mutex, PoisonError};

use heddle_core::{Fault, Scheduler};
use heddle_lab::{Event, Observer, Scene};
use heddle_sdk::{Cluster, Millis, NodeId, PartitionId};
use serde::{Deserialize, Serialize};

pub(crate) use audit::Audited;
use guarantees::Guarantees;
use heirs::Heirs;
use kills::Kills;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Misbehaviour {
    Fault,
    RefusedAnswer,
    VaryingAnswer,
    StaleKey,
    NeedlessKill,
    FutileKill,
    KillLoop,
    MissedGuarantee,
}

impl fmt::Display for Misbehaviour {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(out)
    }
}

/// The first time that a misbehaviour was seen in a run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sighting {
    pub misbehaviour: Misbehaviour,
    pub time: Millis,
    pub detail: String,
}

impl fmt::Display for Sighting {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "at {}s, {}", self.time as f64 / 1000.0, self.detail)
    }
}

/// What is undesirable, but which even a sound policy cannot always avoid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rates {
    pub kills: u64,
    /// Those after which no other app started on the node within a minute.
    pub useless_kills: u64,
    /// The time for which each leaf had a request waiting that fits within its guarantee, summed.
    pub shortfall: Millis,
    /// The time for which each leaf held or wanted anything, summed.
    pub busy: Millis,
    /// Runs in which a queue gained nothing for ten minutes, though killing the right containers would have helped it.
    pub starved_runs: u64,
}

impl AddAssign for Rates {
    fn add_assign(&mut self, more: Self) {
        self.kills += more.kills;
        self.useless_kills += more.useless_kills;
        self.shortfall += more.shortfall;
        self.busy += more.busy;
        self.starved_runs += more.starved_runs;
    }
}

/// Shared between the watch and the audited policies, which are inside the scheduler.
#[derive(Clone, Default)]
pub(crate) struct Notes(Arc<Mutex<Vec<(Misbehaviour, String)>>>);

impl Notes {
    fn add(&self, misbehaviour: Misbehaviour, detail: String) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push((misbehaviour, detail));
    }

    fn take(&self) -> Vec<(Misbehaviour, String)> {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

#[derive(Default)]
pub(crate) struct Watch {
    /// Why an app was turned away, if any was.
    pub rejection: Option<String>,
    notes: Notes,
    sightings: Vec<Sighting>,
    kills: Kills,
    heirs: Heirs,
    guarantees: Guarantees,
}

impl Watch {
    pub fn new(notes: Notes) -> Self {
        Self { notes, ..Self::default() }
    }

    pub fn finish(mut self, scheduler: &Scheduler, now: Millis) -> (Vec<Sighting>, Rates) {
        self.guarantees.look(scheduler, &scheduler.round().queues, now, &self.notes);
        self.date_notes(now);
        let (kills, useless_kills) = self.heirs.counts(now);
        let Guarantees { shortfall, busy, has_starved, .. } = self.guarantees;
        (self.sightings, Rates { kills, useless_kills, shortfall, busy, starved_runs: has_starved.into() })
    }

    fn date_notes(&mut self, time: Millis) {
        for (misbehaviour, detail) in self.notes.take() {
            if self.sightings.iter().all(|earlier| earlier.misbehaviour != misbehaviour) {
                self.sightings.push(Sighting { misbehaviour, time, detail });
            }
        }
    }
}

impl Observer for Watch {
    fn event(&mut self, event: &Event, scene: &Scene) {
        match *event {
            Event::Fault(record) => {
                let is_refusal = matches!(record.fault, Fault::Refused(_));
                let misbehaviour = if is_refusal { Misbehaviour::RefusedAnswer } else { Misbehaviour::Fault };
                self.notes.add(misbehaviour, format!("{} as {} {}", record.policy.name, record.role, record.fault));
            }
            Event::Preempt { run, .. } => {
                let partition = partition_of(run.node, scene.scheduler.cluster());
                self.kills.killed.push((*run, partition));
                self.heirs.note_kill(scene.now, *run, partition);
                self.guarantees.note_kill(run.queue, partition);
            }
            Event::Lose { run, .. } => {
                self.kills.stopped.push((*run, partition_of(run.node, scene.scheduler.cluster())))
            }
            Event::Allocate(run) => self.heirs.note_start(run, scene, &self.notes),
            Event::Accept { .. } | Event::Complete(_) | Event::Expire { .. } => self.heirs.note_change(),
            Event::Reject { reason, .. } | Event::Fail { reason, .. } => self.rejection = Some(reason.into()),
            _ => {}
        }
    }

    fn tick(&mut self, scene: &Scene) {
        let queues = scene.scheduler.round().queues;
        self.kills.tick(scene, &queues, &self.notes);
        self.heirs.tick(&queues, scene.scheduler.cluster().overview().scale());
        self.guarantees.look(scene.scheduler, &queues, scene.now, &self.notes);
        self.date_notes(scene.now);
    }
}

fn partition_of(node: NodeId, cluster: &dyn Cluster) -> PartitionId {
    let mut labelled = cluster.overview().partition_ids().skip(1);
    labelled.find(|&partition| cluster.nodes(partition).iter().any(|it| it.id == node)).unwrap_or_default()
}
