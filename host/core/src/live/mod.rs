//! Offering nodes as a live host does: as soon as something changes, and only where that could place something.

mod rooms;

use std::collections::BTreeSet;

use heddle_sdk::{Millis, NodeId, PartitionId, QueueId, Resources};

use crate::Scheduler;
use rooms::Rooms;

#[derive(Default)]
pub(crate) struct Live {
    /// The state's count of changes when nothing more could be placed.
    settled_at: Option<u64>,
    /// By partition.
    rings: Vec<Ring>,
    /// Each node's place in its ring.
    places: Vec<usize>,
    /// Touched nodes with a reservation or a hold.
    promised: BTreeSet<NodeId>,
}

#[derive(Default)]
struct Ring {
    rooms: Rooms,
    /// Offers go on from here, which spreads work over the nodes.
    next: usize,
}

impl Scheduler {
    /// Offers nodes until nothing more is placed. No request counts these offers as missed.
    pub fn place_waiting(&mut self) {
        while self.live.settled_at != Some(self.state.changes) {
            self.live.settled_at = Some(self.state.changes);
            self.note_touched();
            let unreserved = |node: &NodeId| self.state.nodes[node.index()].reservation.is_none();
            self.live.promised.extend(self.state.growths.keys().map(|(node, _)| *node).filter(unreserved));
            for node in std::mem::take(&mut self.live.promised) {
                self.offer_as(node, false);
            }
            for partition in self.state.partition_ids() {
                self.go_round(partition);
            }
        }
    }

    /// Upkeep, and one heartbeat of every node. Call once a heartbeat interval while there are [offers to
    /// make](Self::wants_offers), and when something is [due](Self::next_due).
    pub fn heartbeat(&mut self) {
        self.run_upkeep_within(Millis::MAX);
        self.place_waiting();
        self.begin_heartbeats();
        for node in (0..self.state.nodes.len() as u32).map(NodeId) {
            if !self.wants_offers() {
                break;
            }
            self.offer(node);
        }
        self.place_waiting();
        self.refresh_order();
    }

    /// Ends after a whole lap that changed nothing. A fruitless offer shows which nodes are still worth one.
    fn go_round(&mut self, partition: PartitionId) {
        let (minimum, calculator) = (self.state.config.minimum_allocation, self.state.calculator());
        let (mut wanted, mut fruitless, mut has_tried_preferred) = (minimum, 0, false);
        while self.is_awaited(partition) {
            self.note_touched();
            let ring = &mut self.live.rings[partition.index()];
            let length = ring.rooms.nodes.len();
            let distance = ring.rooms.distance(ring.next, wanted, calculator);
            let Some(distance) = distance.filter(|distance| fruitless + distance < length) else { return };
            let place = (ring.next + distance) % length;
            let (node, before) = (ring.rooms.nodes[place], self.state.changes);
            (ring.next, fruitless) = ((place + 1) % length, fruitless + distance + 1);
            if !calculator.fits(minimum, self.state.room_on_offer(node)) {
                continue;
            }
            self.offer_as(node, false);
            if self.state.changes == before {
                let smallest = self.smallest_passed_over();
                if !std::mem::replace(&mut has_tried_preferred, true) {
                    self.offer_preferred(partition);
                }
                match smallest {
                    Some(size) => wanted = size,
                    None if self.state.changes == before => return,
                    None => {}
                }
            }
            if self.state.changes != before {
                (wanted, fruitless, has_tried_preferred) = (minimum, 0, false);
            }
        }
    }

    fn is_awaited(&self, partition: PartitionId) -> bool {
        let is_waiting = |partition| self.state.books(QueueId::ROOT, partition).is_waiting;
        is_waiting(partition) || (self.state.partitions[partition.index()].shared && is_waiting(PartitionId::DEFAULT))
    }

    /// The asks that the last search passed over, each with whether it will take only its preferred nodes.
    fn passed_over(&self) -> impl Iterator<Item = (&crate::state::Ask, bool)> {
        let asks = self.quiet.passed_over.iter().map(|&(app, ask)| &self.state.apps[app].asks[ask]);
        asks.map(|ask| (ask, !ask.nodes.is_empty() && self.state.settles(ask, ask.missed.local) == (false, false)))
    }

    fn smallest_passed_over(&self) -> Option<Resources> {
        self.passed_over().filter(|(_, insists)| !insists).map(|(ask, _)| ask.size).reduce(Resources::each_min)
    }

    fn offer_preferred(&mut self, partition: PartitionId) {
        let state = &self.state;
        let suits = |node: NodeId, size| {
            state.nodes[node.index()].partition == partition
                && state.calculator().has_room(state.room_on_offer(node), size)
        };
        let insisting = self.passed_over().filter(|(_, insists)| *insists);
        let nodes = insisting.flat_map(|(ask, _)| ask.nodes.iter().copied().filter(|&node| suits(node, ask.size)));
        for node in nodes.collect::<BTreeSet<_>>() {
            self.offer_as(node, false);
        }
    }

    /// Brings the rings up to date.
    fn note_touched(&mut self) {
        let (state, live) = (&mut self.state, &mut self.live);
        live.rings.resize_with(state.partitions.len(), Ring::default);
        for id in live.places.len()..state.nodes.len() {
            live.places.push(live.rings[state.nodes[id].partition.index()].rooms.add(NodeId(id as u32)));
        }
        while let Some(id) = state.touched.pop() {
            state.nodes[id.index()].is_touched = false;
            let node = &state.nodes[id.index()];
            let room = node.free + node.killable;
            let is_on_offer = node.is_open
                && node.reservation.is_none()
                && state.calculator().fits(state.config.minimum_allocation, room);
            let room = if is_on_offer { room } else { Resources::ZERO };
            live.rings[node.partition.index()].rooms.set(live.places[id.index()], room);
            if node.reservation.is_some() || !state.holds_on(id).is_empty() {
                live.promised.insert(id);
            }
        }
    }
}
