//! Knowing when offers would decide nothing, so that they can be left out.
//!
//! If a whole round of heartbeats changes nothing, the next would repeat it exactly, except that time passes and
//! reservations are renewed. This module says for how long neither matters.

use std::collections::BTreeSet;

use heddle_sdk::{AppId, Millis, PartitionId, Resources};

use crate::Scheduler;

/// All that a search knows of a plain node, if no request prefers any: its open room, and its size.
pub(crate) type Room = (Resources, Resources);

/// Full nodes have few different scraps of room.
const MOST_FRUITLESS: usize = 32;

#[derive(Default)]
pub(crate) struct Quiet {
    /// The state's count of changes when these heartbeats began.
    began_at: u64,
    /// The first expiry among the keys that these heartbeats read.
    key_expiry: Option<Millis>,
    /// The last search, if it failed for reasons that hold for every node of its partition.
    dead_end: Option<(PartitionId, u64)>,
    /// The nodes on which heartbeats have found nothing to do, and the partition and count of changes that goes for.
    fruitless: (Vec<Room>, Option<(PartitionId, u64)>),
    /// The asks that the last search passed over, though another node might have done.
    pub passed_over: Vec<(AppId, usize)>,
}

impl Quiet {
    #[inline]
    pub fn is_dead_end(&self, partition: PartitionId, changes: u64) -> bool {
        self.dead_end == Some((partition, changes))
    }

    #[inline]
    pub fn has_fruitless(&self, partition: PartitionId, changes: u64) -> bool {
        self.fruitless.1 == Some((partition, changes))
    }

    pub fn is_fruitless(&self, room: &Room) -> bool {
        self.fruitless.0.contains(room)
    }

    pub fn note_fruitless(&mut self, partition: PartitionId, changes: u64, room: Room) {
        if self.fruitless.1.replace((partition, changes)) != Some((partition, changes)) {
            self.fruitless.0.clear();
        }
        if self.fruitless.0.len() < MOST_FRUITLESS {
            self.fruitless.0.push(room);
        }
    }

    /// A search of another partition leaves other limits on masters behind, so the next of this one must be made.
    #[inline]
    pub fn begin_search(&mut self, partition: PartitionId) {
        self.fruitless.1.take_if(|(known, _)| *known != partition);
        self.dead_end = None;
        self.passed_over.clear();
    }

    /// `changes` is the count from before the search, so a search that changed anything is not remembered.
    #[inline]
    pub fn search_failed(&mut self, partition: PartitionId, changes: u64) {
        self.dead_end = self.passed_over.is_empty().then_some((partition, changes));
    }

    pub fn key_expires(&mut self, time: Millis) {
        self.key_expiry = Some(self.key_expiry.map_or(time, |earliest| earliest.min(time)));
    }
}

impl Scheduler {
    /// Call before offering every node once.
    pub fn begin_heartbeats(&mut self) {
        self.quiet = Quiet { began_at: self.state.changes, ..Quiet::default() };
    }

    /// How many more times every node could be offered with nothing changing, if nothing else happens.
    pub fn idle_heartbeats(&self) -> u64 {
        if self.state.changes != self.quiet.began_at {
            return 0;
        }
        let until_starved = |(app, ask): (AppId, usize)| {
            let (leaf, ask) = (self.state.apps[app].queue, &self.state.apps[app].asks[ask]);
            let starved_after =
                |heartbeats: u64| self.state.may_take_more_after(leaf, ask, heartbeats * ask.reservations.len() as u64);
            let (mut idle, mut starved) = (0, 1 << 40);
            if starved_after(idle) || !starved_after(starved) {
                return u64::MAX;
            }
            while idle + 1 < starved {
                let middle = idle.midpoint(starved);
                if starved_after(middle) { starved = middle } else { idle = middle }
            }
            idle
        };
        self.reserving_asks().into_iter().map(until_starved).min().unwrap_or(u64::MAX)
    }

    /// Counts `heartbeats`, at most [`idle_heartbeats`](Self::idle_heartbeats), as if they had happened.
    pub fn skip_heartbeats(&mut self, heartbeats: u64) {
        for (app, ask) in self.reserving_asks() {
            let ask = &mut self.state.apps[app].asks[ask];
            ask.renewals = ask.renewals.saturating_add(heartbeats.saturating_mul(ask.reservations.len() as u64));
        }
    }

    /// The next time at which the passing of time alone could change a decision, preemption rounds aside.
    pub fn next_due(&self) -> Option<Millis> {
        [self.quiet.key_expiry, self.next_upkeep()].into_iter().flatten().min()
    }

    fn reserving_asks(&self) -> BTreeSet<(AppId, usize)> {
        let reservations =
            self.state.reserved_nodes.iter().filter_map(|node| self.state.nodes[node.index()].reservation);
        reservations
            .map(|id| &self.state.containers[id])
            .map(|reservation| (reservation.app, reservation.ask as usize))
            .collect()
    }
}
