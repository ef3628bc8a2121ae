//! What the events add up to, for each queue and each policy.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::Arc;

use heddle_resource::ResourceTypes;

use super::event::{Event, OfApp, OfContainer, What};
use super::series::Series;
use crate::insight::census::Census;
use crate::insight::lot::Lot;
use crate::insight::seconds;
use crate::insight::sight::Owner;
use crate::ledger::{Ending, Outcome};
use crate::policies::Author;

/// In seconds.
pub const WAIT_BOUNDS: [f64; 10] = [0.01, 0.1, 1.0, 5.0, 15.0, 60.0, 300.0, 900.0, 3600.0, 21_600.0];
/// For each queue, so that no tenant's push out another's.
const KILLS_KEPT: usize = 20;
/// Events and censuses come by different ways, so one census that lacks a queue or a revision proves nothing.
const CENSUSES_TO_FORGET: u8 = 3;

#[derive(Default)]
pub struct Counts {
    pub queues: HashMap<String, QueueRecord>,
    pub policies: BTreeMap<(String, Option<u64>), PolicyRecord>,
}

#[derive(Default)]
pub struct QueueRecord {
    pub totals: Totals,
    /// Oldest first.
    pub kills: VecDeque<Arc<Event>>,
    pub series: Series,
    absences: u8,
}

#[derive(Clone, Default)]
pub struct Totals {
    pub submitted: u64,
    /// By outcome.
    pub ended: BTreeMap<&'static str, u64>,
    /// Containers that have started, by the first bound that their wait did not pass.
    pub waits: [u64; WAIT_BOUNDS.len() + 1],
    pub seconds_waited: f64,
    pub warnings: u64,
    /// By cause: how many, and for each resource, their amount times the seconds that they had not saved.
    pub kills: BTreeMap<&'static str, (u64, BTreeMap<String, f64>)>,
}

#[derive(Clone, Default)]
pub struct PolicyRecord {
    pub owner: Option<Owner>,
    pub kills: u64,
    /// By role and kind.
    pub faults: BTreeMap<(String, String), u64>,
    absences: u8,
}

impl Totals {
    pub fn preemptions(&self) -> u64 {
        self.kills.get(PREEMPTED).map_or(0, |(count, _)| *count)
    }
}

pub const PREEMPTED: &str = "preempted";

fn cause_of(ending: Ending) -> Option<&'static str> {
    match ending {
        Ending::Preempted => Some(PREEMPTED),
        Ending::OutOfMemory => Some("out-of-memory"),
        Ending::TimeLimit => Some("time-limit"),
        Ending::Lost => Some("node-lost"),
        Ending::Killed => Some("stopped"),
        Ending::Exited | Ending::NotStarted => None,
    }
}

/// A kill that nobody asked for.
pub fn is_mishap(ending: Ending) -> bool {
    ending != Ending::Killed && cause_of(ending).is_some()
}

impl Counts {
    fn queue(&mut self, path: &str) -> &mut QueueRecord {
        if !self.queues.contains_key(path) {
            self.queues.insert(path.into(), QueueRecord::default());
        }
        self.queues.get_mut(path).expect("it was just added")
    }

    fn policy(&mut self, author: &Author, owner: &Option<Owner>) -> &mut PolicyRecord {
        let new = || PolicyRecord { owner: owner.clone(), ..PolicyRecord::default() };
        self.policies.entry((author.name.clone(), author.revision)).or_insert_with(new)
    }

    pub(super) fn add(&mut self, event: &Arc<Event>, types: &ResourceTypes) {
        match &event.what {
            What::App(_, OfApp::Submitted { .. }) => self.queue(&event.queue).totals.submitted += 1,
            What::App(_, OfApp::Ended(outcome)) => {
                let outcome = match outcome {
                    Outcome { killed: true, .. } => "killed",
                    Outcome { exit_code: 0, .. } => "succeeded",
                    _ => "failed",
                };
                *self.queue(&event.queue).totals.ended.entry(outcome).or_default() += 1;
            }
            What::Container(.., OfContainer::Started { waited, .. }) => {
                let (totals, waited) = (&mut self.queue(&event.queue).totals, seconds(*waited));
                totals.waits[WAIT_BOUNDS.partition_point(|&bound| bound < waited)] += 1;
                totals.seconds_waited += waited;
            }
            What::Container(.., OfContainer::Warned(..)) => self.queue(&event.queue).totals.warnings += 1,
            What::Container(.., OfContainer::Ended { ending, size, unsaved, lot }) => {
                let Some(cause) = cause_of(*ending) else { return };
                let queue = self.queue(&event.queue);
                let (count, lost) = queue.totals.kills.entry(cause).or_default();
                *count += 1;
                for (name, amount) in types.named(*size) {
                    *lost.entry(name.into()).or_default() += amount as f64 * seconds(*unsaved);
                }
                if is_mishap(*ending) {
                    queue.kills.push_back(event.clone());
                    queue.kills.drain(..queue.kills.len().saturating_sub(KILLS_KEPT));
                }
                if let Lot::Evicted(_, grounds) = &**lot {
                    self.policy(&grounds.cause.policy, &grounds.owner).kills += 1;
                }
            }
            What::Fault { owner, fault, .. } => {
                let faults = &mut self.policy(&fault.policy, owner).faults;
                *faults.entry((fault.role.clone(), fault.kind.clone())).or_default() += 1;
            }
            _ => {}
        }
    }

    /// For a kill that is older than all those that are kept. It is shown, and not counted.
    pub(super) fn recall_kill(&mut self, event: Event) {
        let kills = &mut self.queue(&event.queue).kills;
        if kills.len() < KILLS_KEPT {
            kills.push_front(event.into());
        }
    }

    /// Adds to each queue's series, and forgets the queues and the revisions that are gone.
    pub(super) fn age(&mut self, census: &Census, revisions: &[u64]) {
        self.queues.values_mut().for_each(|record| record.absences += 1);
        for queue in &census.queues {
            let record = self.queue(&queue.path);
            record.absences = 0;
            record.series.add(census.now / 1000, census.shares(queue));
        }
        self.queues.retain(|_, record| record.absences < CENSUSES_TO_FORGET);
        self.policies.retain(|(_, revision), record| {
            let is_gone = revision.is_some_and(|number| revisions.binary_search(&number).is_err());
            record.absences = if is_gone { record.absences + 1 } else { 0 };
            record.absences < CENSUSES_TO_FORGET
        });
    }
}
