use std::ops::{Index, IndexMut};
use std::sync::Arc;

use heddle_sdk::{AppId, ContainerId, Millis, NodeId, PartitionId, QueueId, Resources, UserId};
use rustc_hash::FxHashMap;

use super::{ByPartition, Roster};

#[derive(Clone)]
pub struct App {
    pub queue: QueueId,
    pub user: UserId,
    /// Its user's place among its leaf's members.
    pub member: usize,
    pub stage: Stage,
    /// In its leaf's ranking, while it is scheduled.
    pub seat: Option<u32>,
    pub priority: i32,
    pub submitted: Millis,
    pub attempt_began: Millis,
    pub deadline: Option<Millis>,
    pub expires: Option<Millis>,
    pub label: Option<String>,
    pub tags: Arc<[String]>,
    /// What it counts against the limit on masters, and where.
    pub master: (PartitionId, Resources),
    pub needs_master: bool,
    pub has_started: bool,
    /// Whether it makes its user count as one who is asking.
    pub counts_as_asking: bool,
    pub holdings: ByPartition<Holdings>,
    pub asks: Vec<Ask>,
    pub ask_indexes: FxHashMap<Option<u32>, usize>,
    /// The asks with containers outstanding, in the order in which they are served.
    pub open_asks: Vec<usize>,
    /// Reservations included.
    pub containers: Roster,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// Held back by a limit on parallel apps.
    Parked,
    /// Held back by the limit on masters.
    Pending,
    Active,
    /// Between two attempts.
    Withdrawn,
}

#[derive(Clone, Copy, Default, PartialEq, Debug)]
pub struct Holdings {
    /// Without reservations.
    pub used: Resources,
    pub reserved: Resources,
    pub pending: Resources,
}

/// A request, and what the scheduler remembers of trying to serve it.
#[derive(Clone, Default)]
pub struct Ask {
    pub size: Resources,
    pub count: u32,
    pub partition: PartitionId,
    pub id: Option<u32>,
    pub priority: i32,
    pub size_index: u32,
    pub since: Millis,
    /// Both sorted.
    pub nodes: Vec<NodeId>,
    pub racks: Vec<usize>,
    pub time_limit: Option<Millis>,
    pub checkpoint_interval: Option<Millis>,
    /// Oldest first.
    pub reservations: Vec<ContainerId>,
    /// Heartbeats on which a reservation was renewed, since the set of reservations last changed.
    pub renewals: u64,
    pub missed: Missed,
    /// For each task that was preempted and has not started again, how often. The last starts first.
    pub retries: Vec<u32>,
    pub finished: Finished,
}

/// Offers that an ask has passed up. Every threshold is at most the number of nodes, so counting stops just above it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Missed {
    /// While it hoped for a preferred node.
    pub local: u32,
    /// While it hoped for an unlabelled node.
    pub unlabelled: u32,
}

#[derive(Clone, Copy, Default)]
pub struct Finished {
    pub count: u32,
    pub total: Millis,
    pub longest: Millis,
}

impl App {
    pub fn is_active(&self) -> bool {
        self.seat.is_some()
    }

    pub fn is_parked(&self) -> bool {
        self.stage == Stage::Parked
    }

    #[inline]
    pub fn ask_index(&self, request: Option<u32>) -> Option<usize> {
        self.ask_indexes.get(&request).copied()
    }
}

/// Indexed by id. An app that has ended leaves one empty word.
#[derive(Clone, Default)]
pub struct Apps {
    slots: Vec<Option<Box<App>>>,
    live: u32,
}

impl Apps {
    pub fn insert(&mut self, app: App) -> AppId {
        self.slots.push(Some(Box::new(app)));
        self.live += 1;
        AppId(self.slots.len() as u32 - 1)
    }

    pub fn remove(&mut self, id: AppId) {
        self.live -= u32::from(self.slots[id.index()].take().is_some());
    }

    #[inline]
    pub fn get(&self, id: AppId) -> Option<&App> {
        self.slots.get(id.index())?.as_deref()
    }

    pub fn count(&self) -> u32 {
        self.live
    }

    pub fn iter(&self) -> impl Iterator<Item = (AppId, &App)> {
        (0..).map(AppId).zip(&self.slots).filter_map(|(id, app)| Some((id, app.as_deref()?)))
    }
}

impl Index<AppId> for Apps {
    type Output = App;

    #[inline]
    fn index(&self, id: AppId) -> &App {
        self.get(id).expect("the books name only apps that exist")
    }
}

impl IndexMut<AppId> for Apps {
    #[inline]
    fn index_mut(&mut self, id: AppId) -> &mut App {
        self.slots[id.index()].as_mut().expect("the books name only apps that exist")
    }
}
