//! Offering a node: search the queue tree for a proposal, check it against every limit, and apply it.

mod commit;
mod fit;
mod search;

use heddle_sdk::{AppId, Calculator, ContainerId, NodeId, PartitionId, Scale};

use crate::quiet::Room;
use crate::state::{Cut, Mode, State, at_width};
use crate::{Decision, Scheduler};
use fit::{Attempt, Leeway};

/// `N` is the width that amounts are [cut](Cut) to.
#[derive(Clone, Copy)]
struct Offer<const N: usize> {
    node: NodeId,
    partition: PartitionId,
    mode: Mode,
    /// The node is restricted, or a container on it is to grow.
    is_particular: bool,
    /// It counts as a missed offer, or as a renewal of a reservation.
    is_heartbeat: bool,
}

impl<const N: usize> Offer<N> {
    #[inline(always)]
    fn scale(self, state: &State) -> Scale {
        state.scale.cut::<N>()
    }

    #[inline(always)]
    fn calculator(self, state: &State) -> Calculator {
        state.calculator().cut::<N>()
    }

    /// `None` unless this is a heartbeat of a node that is like any other with its room and size.
    fn plain_room(self, state: &State) -> Option<Room> {
        let node = &state.nodes[self.node.index()];
        let is_plain = self.is_heartbeat && !self.is_particular && node.killable.is_zero();
        is_plain.then(|| (state.open_room(self.node), node.total))
    }
}

/// A container that the search would like to start or reserve.
struct Proposal {
    app: AppId,
    ask: usize,
    reserve: bool,
    /// On neither a node nor a rack that the request prefers.
    off_switch: bool,
    /// A reservation elsewhere to give up for it.
    instead_of: Option<ContainerId>,
    /// Killable containers to make room with.
    kill: Vec<ContainerId>,
}

impl Scheduler {
    /// One heartbeat of a node.
    #[inline]
    pub fn offer(&mut self, node: NodeId) {
        self.offer_as(node, true);
    }

    #[inline]
    pub(crate) fn offer_as(&mut self, node: NodeId, is_heartbeat: bool) {
        let Some(held) = self.state.nodes.get(node.index()) else { return };
        if held.reservation.is_some()
            || self.state.calculator().fits(self.state.config.minimum_allocation, held.free + held.killable)
            || self.state.has_growth_on(node)
        {
            at_width!(self.state, self.serve(node, is_heartbeat));
        }
    }

    fn serve<const N: usize>(&mut self, node: NodeId, is_heartbeat: bool) {
        let held = &self.state.nodes[node.index()];
        if !held.is_open && held.reservation.is_none() {
            return;
        }
        let is_particular = held.account.is_some() || self.state.has_growth_on(node);
        let offer = Offer::<N> { node, partition: held.partition, mode: Mode::Own, is_particular, is_heartbeat };
        let mut bereaved = Vec::new();
        if !self.state.holds.is_empty() {
            self.serve_holds(offer);
        }
        match self.state.nodes[node.index()].reservation {
            Some(reservation) => self.serve_reservation(offer, reservation, &mut bereaved),
            None => self.serve_queues(offer, &mut bereaved),
        }
        if !bereaved.is_empty() {
            self.restart(bereaved);
        }
    }

    /// Held room goes to its request ahead of the line, though within the same limits.
    fn serve_holds<const N: usize>(&mut self, offer: Offer<N>) {
        let state = &mut self.state;
        for hold in state.holds_on(offer.node).to_vec() {
            let Some(ask) =
                state.apps.get(hold.app).filter(|app| app.is_active()).and_then(|app| app.ask_index(hold.request))
            else {
                continue;
            };
            for _ in 0..hold.count {
                let (wanted, node) = (&state.apps[hold.app].asks[ask], &state.nodes[offer.node.index()]);
                if wanted.count == 0
                    || wanted.partition != offer.partition
                    || !state.may_serve(hold.app, ask, offer.node)
                    || !offer.calculator(state).has_room(node.free, wanted.size)
                {
                    break;
                }
                // The request's reservations are counted against its limits, so one makes way: the one here, or its last.
                let here = node.reservation.filter(|reservation| wanted.reservations.contains(reservation));
                let instead_of = here.or(wanted.reservations.last().copied());
                let proposal =
                    Proposal { app: hold.app, ask, reserve: false, off_switch: false, instead_of, kill: Vec::new() };
                if !state.commit(offer, &proposal, &mut Vec::new()) {
                    break;
                }
            }
        }
    }

    /// A reserved node serves only its reservation, which has passed the limits already.
    fn serve_reservation<const N: usize>(
        &mut self,
        offer: Offer<N>,
        reservation: ContainerId,
        bereaved: &mut Vec<AppId>,
    ) {
        let state = &mut self.state;
        let (app, ask) = (state.containers[reservation].app, state.containers[reservation].ask as usize);
        if state.apps[app].asks[ask].count == 0 || !state.may_serve(app, ask, offer.node) {
            return state.apply(Decision::Unreserve(reservation));
        }
        match state.attempt_ask(offer, app, ask, &Leeway::Reserved) {
            Attempt::Propose(proposal) if !proposal.reserve => {
                state.start_reservation(offer, reservation, &proposal, bereaved)
            }
            _ if offer.is_heartbeat => state.renew_reservation(app, ask),
            _ => {}
        }
    }

    fn serve_queues<const N: usize>(&mut self, offer: Offer<N>, bereaved: &mut Vec<AppId>) {
        let limits = self.state.config.allocation;
        let (mut placed, mut off_switch) = (0, 0);
        while let Some((offer, proposal)) = self.find_proposal(offer) {
            let accepted = self.state.commit(offer, &proposal, bereaved);
            placed += 1;
            off_switch += u32::from(proposal.off_switch);
            // A refused proposal uses up the heartbeat like any other, as in Hadoop.
            let spent = limits.containers_per_heartbeat.map_or(!accepted, |limit| placed >= limit);
            if proposal.reserve
                || self.state.nodes[offer.node.index()].reservation.is_some()
                || spent
                || off_switch >= limits.off_switch_per_heartbeat
            {
                break;
            }
        }
    }

    #[inline(always)]
    fn find_proposal<const N: usize>(&mut self, offer: Offer<N>) -> Option<(Offer<N>, Proposal)> {
        let state = &self.state;
        let room = state.room_on_offer(offer.node);
        let is_hopeless = !offer.calculator(state).fits(state.config.minimum_allocation, room)
            || self.quiet.is_dead_end(offer.partition, state.changes);
        let has_growth = offer.is_particular && state.has_growth_on(offer.node);
        if is_hopeless && !has_growth {
            return None;
        }
        if self.quiet.has_fruitless(offer.partition, state.changes)
            && offer.plain_room(state).is_some_and(|room| self.quiet.is_fruitless(&room))
        {
            return None;
        }
        self.quiet.begin_search(offer.partition);
        let modes =
            &[Mode::Own, Mode::Borrow][..1 + usize::from(self.state.partitions[offer.partition.index()].shared)];
        let changes = self.state.changes;
        for &mode in modes {
            let offer = Offer { mode, ..offer };
            if let Some(proposal) = self.search(offer) {
                return Some((offer, proposal));
            }
        }
        if !has_growth {
            self.remember_failure(offer, changes);
        }
        None
    }

    #[cold]
    fn remember_failure<const N: usize>(&mut self, offer: Offer<N>, changes: u64) {
        let (state, quiet) = (&self.state, &mut self.quiet);
        quiet.search_failed(offer.partition, changes);
        let is_indifferent = |&(app, ask): &(AppId, usize)| state.apps[app].asks[ask].nodes.is_empty();
        if let Some(room) = offer.plain_room(state).filter(|_| quiet.passed_over.iter().all(is_indifferent)) {
            quiet.note_fruitless(offer.partition, changes, room);
        }
    }
}
