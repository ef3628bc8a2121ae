//! The last word on a proposal: whatever the search found, no user limit or maximum is passed.

use heddle_sdk::{AppId, ContainerId, ContainerState, PartitionId, QueueId, Resources};

use super::{Offer, Proposal};
use crate::Decision;
use crate::state::{Cut, Mode, State};

impl State {
    /// Applies the proposal unless it would pass a limit. Apps that lose their master to it are added to `bereaved`.
    #[inline]
    pub(super) fn commit<const N: usize>(
        &mut self,
        offer: Offer<N>,
        proposal: &Proposal,
        bereaved: &mut Vec<AppId>,
    ) -> bool {
        if !self.is_within_limits(offer, proposal) || !self.clear_the_way(proposal, bereaved) {
            return false;
        }
        let grant = self.grant(proposal.app, proposal.ask, offer.node, None);
        let grows = self.apps[proposal.app].asks[proposal.ask].grows;
        match grows {
            Some(container) if !proposal.reserve && self.grow_if_free(container, grant.size) => {}
            None if !proposal.reserve => self.apply(Decision::Allocate(grant)),
            _ => self.apply(Decision::Reserve(grant)),
        }
        if !self.condemned.is_empty() {
            self.enforce_maxima(offer, self.apps[proposal.app].queue, bereaved);
        }
        true
    }

    pub(super) fn start_reservation<const N: usize>(
        &mut self,
        offer: Offer<N>,
        reservation: ContainerId,
        proposal: &Proposal,
        bereaved: &mut Vec<AppId>,
    ) {
        if !self.clear_the_way(proposal, bereaved) {
            return;
        }
        let grant = self.grant(proposal.app, proposal.ask, offer.node, Some(reservation));
        match self.apps[proposal.app].asks[proposal.ask].grows {
            Some(container) => drop(self.grow_if_free(container, grant.size)),
            None => self.apply(Decision::Allocate(grant)),
        }
    }

    #[inline]
    fn is_within_limits<const N: usize>(&self, offer: Offer<N>, proposal: &Proposal) -> bool {
        let app = &self.apps[proposal.app];
        let size = app.asks[proposal.ask].size.cut::<N>();
        let releases = !proposal.kill.is_empty() || proposal.instead_of.is_some();
        let released_under = |top| {
            if releases { self.released_under(top, offer.partition, proposal).cut::<N>() } else { Resources::ZERO }
        };
        let used = self.leaf(app.queue).members[app.member].books.get(offer.partition).used.cut::<N>();
        let limit = self.user_limit::<N>(app.queue, app.member, offer.partition, offer.mode);
        if offer.scale(self).exceeds(used - released_under(app.queue), limit) {
            return false;
        }
        for queue in self.lineage(app.queue) {
            let books = self.books(queue, offer.partition);
            let maximum = match offer.mode {
                Mode::Own => &books.share.maximum,
                Mode::Borrow => &self.partitions[offer.partition.index()].total,
            };
            if !offer.calculator(self).fits(books.used + size - released_under(queue), *maximum) {
                return false;
            }
        }
        true
    }

    /// Hadoop credits every queue with what is released, though it was another's or on another partition.
    #[inline(never)]
    fn released_under(&self, top: QueueId, partition: PartitionId, proposal: &Proposal) -> Resources {
        let released = proposal.kill.iter().chain(&proposal.instead_of).map(|&id| &self.containers[id]);
        let counted = released.filter(|container| {
            let is_here = self.nodes[container.node.index()].partition == partition;
            self.config.emulate_hadoop || (is_here && self.is_within(container.queue, top))
        });
        counted.map(|container| self.containers.size(container)).sum()
    }

    /// False while a container that the proposal would kill is stopping already: its room is spoken for.
    #[inline(always)]
    fn clear_the_way(&mut self, proposal: &Proposal, bereaved: &mut Vec<AppId>) -> bool {
        if proposal.kill.iter().any(|&id| self.containers[id].state == ContainerState::Stopping) {
            return false;
        }
        for &victim in &proposal.kill {
            // Hadoop forgets to kill the leaf's own containers, and so overcommits the node.
            if !self.config.emulate_hadoop || self.containers[victim].queue != self.apps[proposal.app].queue {
                self.kill_condemned(victim, bereaved);
            }
        }
        if let Some(reservation) = proposal.instead_of {
            self.apply(Decision::Unreserve(reservation));
        }
        true
    }

    /// A parent that has gone over its maximum loses killable containers until it is back under.
    fn enforce_maxima<const N: usize>(&mut self, offer: Offer<N>, leaf: QueueId, bereaved: &mut Vec<AppId>) {
        for parent in self.lineage(leaf).skip(1).collect::<Vec<_>>() {
            loop {
                let books = self.books(parent, offer.partition);
                if !self.partition_scale(offer.partition).exceeds(books.used, books.share.maximum) {
                    break;
                }
                let here = |id: &ContainerId| {
                    let container = &self.containers[*id];
                    self.nodes[container.node.index()].partition == offer.partition
                        && self.is_within(container.queue, parent)
                };
                let Some(victim) = self.condemned.keys().map(|(_, id)| *id).find(here) else {
                    break;
                };
                self.kill_condemned(victim, bereaved);
            }
        }
    }

    fn kill_condemned(&mut self, container: ContainerId, bereaved: &mut Vec<AppId>) {
        let cause = self.condemned[&(self.containers[container].app, container)].clone();
        self.kill(container, cause, bereaved);
    }
}
