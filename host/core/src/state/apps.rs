use std::collections::BTreeMap;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use heddle_sdk::{AppId, ContainerId, Millis, NodeId, PartitionId, QueueId, Resources, UserId};
use rustc_hash::FxHashMap;
// It has no weak count, so changing an app that is not shared costs a plain load and no atomic write.
use triomphe::Arc as Shared;

use super::by_partition::Entry;
use super::{ByPartition, Roster};

#[derive(Clone)]
pub struct App {
    pub queue: QueueId,
    pub user: UserId,
    pub account: Arc<str>,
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
    /// The asks with containers outstanding, in the order in which they are served: growths first.
    pub open_asks: Vec<usize>,
    /// Asks that a growth has finished with.
    pub spare_asks: Vec<usize>,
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

impl Entry for Holdings {
    const NOTHING: &Self = &Self { used: Resources::ZERO, reserved: Resources::ZERO, pending: Resources::ZERO };
}

/// A request, and what the scheduler remembers of trying to serve it.
#[derive(Clone, Default)]
pub struct Ask {
    pub size: Resources,
    pub count: u32,
    pub partition: PartitionId,
    pub id: Option<u32>,
    /// It adds to this container, rather than starting one.
    pub grows: Option<ContainerId>,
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

    /// The ask for `request`, which is made, empty, if there is none.
    pub fn ensure_ask(&mut self, request: Option<u32>) -> usize {
        let index = *self.ask_indexes.entry(request).or_insert(self.asks.len());
        if index == self.asks.len() {
            self.asks.push(Ask { id: request, ..Ask::default() });
        }
        index
    }

    /// Where the open asks that are not growths begin.
    #[inline]
    pub fn first_plain_ask(&self) -> usize {
        self.open_asks.partition_point(|&ask| self.asks[ask].grows.is_some())
    }

    #[inline]
    pub fn ask_index(&self, request: Option<u32>) -> Option<usize> {
        self.ask_indexes.get(&request).copied()
    }
}

/// Recent apps are found by index. Once most of those around it have ended, an app moves to a map, so that memory
/// follows the apps that live rather than the ids that were ever given. A copy shares each app until one of
/// the two changes it.
#[derive(Clone, Default)]
pub struct Apps {
    recent: Vec<Option<Shared<App>>>,
    first_recent: u32,
    older: BTreeMap<AppId, Shared<App>>,
    live: u32,
    pub next_id: AppId,
}

impl Apps {
    /// `id` is not in use.
    pub fn insert(&mut self, id: AppId, app: App) {
        self.live += 1;
        self.next_id = self.next_id.max(AppId(id.0.saturating_add(1)));
        if id.0 < self.first_recent {
            return drop(self.older.insert(id, Shared::new(app)));
        }
        let longest = 4096 + 8 * self.live as usize;
        if self.place(id) >= self.recent.len().max(longest) {
            let leaving = (self.place(id) - longest / 2).min(self.recent.len());
            let ids = (self.first_recent..).map(AppId);
            self.older.extend(self.recent.drain(..leaving).zip(ids).filter_map(|(app, id)| Some((id, app?))));
            self.first_recent = if self.recent.is_empty() { id.0 } else { self.first_recent + leaving as u32 };
        }
        let place = self.place(id);
        self.recent.resize_with(self.recent.len().max(place + 1), || None);
        self.recent[place] = Some(Shared::new(app));
    }

    pub fn remove(&mut self, id: AppId) {
        let place = self.place(id);
        let removed = self.recent.get_mut(place).map_or_else(|| self.older.remove(&id), Option::take);
        self.live -= u32::from(removed.is_some());
    }

    /// Past the end for an older app.
    #[inline]
    fn place(&self, id: AppId) -> usize {
        id.index().wrapping_sub(self.first_recent as usize)
    }

    #[inline]
    pub fn get(&self, id: AppId) -> Option<&App> {
        match self.recent.get(self.place(id)) {
            Some(app) => app.as_deref(),
            None => find_older(&self.older, id),
        }
    }

    #[inline]
    pub fn count(&self) -> u32 {
        self.live
    }

    /// In order of id.
    pub fn iter(&self) -> impl Iterator<Item = (AppId, &App)> {
        let recent = self.recent.iter().zip((self.first_recent..).map(AppId));
        self.older
            .iter()
            .map(|(id, app)| (*id, &**app))
            .chain(recent.filter_map(|(app, id)| Some((id, app.as_deref()?))))
    }
}

#[cold]
fn find_older(older: &BTreeMap<AppId, Shared<App>>, id: AppId) -> Option<&App> {
    older.get(&id).map(|app| &**app)
}

#[cold]
fn find_older_mut(older: &mut BTreeMap<AppId, Shared<App>>, id: AppId) -> Option<&mut App> {
    older.get_mut(&id).map(Shared::make_mut)
}

#[cold]
fn unshare(app: &mut Shared<App>) {
    Shared::make_mut(app);
}

impl Index<AppId> for Apps {
    type Output = App;

    #[inline]
    fn index(&self, id: AppId) -> &App {
        self.get(id).expect("the books name only apps that exist")
    }
}

impl IndexMut<AppId> for Apps {
    #[inline(always)]
    fn index_mut(&mut self, id: AppId) -> &mut App {
        let place = self.place(id);
        let app = match self.recent.get_mut(place) {
            Some(Some(app)) => {
                if !app.is_unique() {
                    unshare(app);
                }
                Shared::get_mut(app)
            }
            Some(None) => None,
            None => find_older_mut(&mut self.older, id),
        };
        app.expect("the books name only apps that exist")
    }
}
