//! Recounts everything from the containers and asks, for tests and for checking policies.

use std::collections::BTreeMap;
use std::fmt::Debug;

use heddle_sdk::{ContainerState, NodeId, PartitionId, QueueId, Resources};

use crate::Scheduler;
use crate::state::{Holder, Holdings, State};

impl Scheduler {
    /// Whether the books balance, no node is overcommitted and no maximum is passed, except as far as a limit
    /// fell below what was held, or work was restored or moved there. It reads the whole state.
    pub fn check_invariants(&self) -> Result<(), String> {
        self.state.check_nodes()?;
        self.state.check_growths()?;
        self.state.partition_ids().try_for_each(|partition| self.state.check_partition(partition))
    }
}

fn same<T: PartialEq + Debug>(what: impl FnOnce() -> String, booked: T, counted: T) -> Result<(), String> {
    if booked == counted {
        Ok(())
    } else {
        Err(format!("{} is booked as {booked:?} but adds up to {counted:?}", what()))
    }
}

#[derive(Clone, Copy, Default)]
struct Count {
    holdings: Holdings,
    killable: Resources,
    borrowed: Resources,
}

impl State {
    /// Hadoop's lazy preemption overcommits nodes and passes maxima.
    fn keeps_limits(&self) -> bool {
        !(self.config.emulate_hadoop && self.config.preemption.lazy)
    }

    /// Hadoop also passes a maximum by trading a reservation that it has on a shared partition.
    fn keeps_maxima(&self) -> bool {
        self.keeps_limits() && !(self.config.emulate_hadoop && self.partitions.iter().any(|it| it.shared))
    }

    fn allowed(&self, holder: Holder, limit: Resources) -> Resources {
        self.excused.get(&holder).map_or(limit, |held| held.each_max(limit))
    }

    fn check_growths(&self) -> Result<(), String> {
        for (&(_, id), growth) in &self.growths {
            let container = self.containers.get(id).filter(|container| container.state != ContainerState::Stopping);
            let container = container.ok_or_else(|| format!("container {} has stopped, but is to grow", id.0))?;
            let ask = &self.apps[container.app].asks[growth.ask];
            let lacks = (growth.target - self.containers.size(container)).at_least_zero();
            same(
                || format!("the growth of container {}", id.0),
                (ask.grows, ask.count, ask.size),
                (Some(id), 1, lacks),
            )?;
        }
        let asks = self.apps.iter().map(|(_, app)| app.first_plain_ask()).sum();
        same(|| "the number of growths".into(), self.growths.len(), asks)
    }

    fn check_nodes(&self) -> Result<(), String> {
        for (index, node) in self.nodes.iter().enumerate() {
            let sum = |counts: &dyn Fn(&crate::state::Container) -> bool| -> Resources {
                node.containers
                    .iter()
                    .map(|id| &self.containers[id])
                    .filter(|it| counts(it))
                    .map(|it| self.containers.size(it))
                    .sum()
            };
            same(|| format!("the free room of node {index}"), node.free, node.total - sum(&|_| true))?;
            same(
                || format!("the killable room of node {index}"),
                node.killable,
                sum(&|container| container.condemned),
            )?;
            let running = sum(&|container| container.state != ContainerState::Stopping || !container.condemned);
            let allowed = self.allowed(Holder::Node(NodeId(index as u32)), node.total);
            if self.keeps_limits() && !self.calculator().fits(running, allowed) {
                return Err(format!("node {index} holds {running:?} of {:?}", node.total));
            }
        }
        let placed = self
            .nodes
            .iter()
            .map(|node| node.containers.iter().count() + usize::from(node.reservation.is_some()))
            .sum();
        same(|| "the number of containers".into(), self.containers.iter().count(), placed)
    }

    fn check_partition(&self, partition: PartitionId) -> Result<(), String> {
        let mut queues = vec![Count::default(); self.queues.len()];
        let mut users: BTreeMap<(QueueId, usize), Resources> = BTreeMap::new();
        for (id, app) in self.apps.iter() {
            let mut count = Count::default();
            let asks = app.asks.iter().filter(|ask| ask.partition == partition);
            count.holdings.pending = asks.map(|ask| ask.size.times(ask.count.into())).sum();
            for container in app.containers.iter().map(|id| &self.containers[id]) {
                let size = if self.nodes[container.node.index()].partition == partition {
                    self.containers.size(container)
                } else {
                    continue;
                };
                let reserved = container.state == ContainerState::Reserved;
                *if reserved { &mut count.holdings.reserved } else { &mut count.holdings.used } += size;
                count.killable += size.times(container.condemned.into());
                count.borrowed += size.times((app.asks[container.ask as usize].partition != partition).into());
            }
            same(|| format!("app {}", id.0), *app.holdings.get(partition), count.holdings)?;
            *users.entry((app.queue, app.member)).or_default() += count.holdings.used + count.holdings.reserved;
            for sum in self.lineage(app.queue).map(QueueId::index) {
                let sum = &mut queues[sum];
                sum.holdings.used += count.holdings.used + count.holdings.reserved;
                sum.holdings.reserved += count.holdings.reserved;
                sum.holdings.pending += count.holdings.pending;
                sum.killable += count.killable;
                sum.borrowed += count.borrowed;
            }
        }
        for ((leaf, member), used) in users {
            same(
                || format!("a user of queue {}", leaf.0),
                self.leaf(leaf).members[member].books.get(partition).used,
                used,
            )?;
        }
        for (((queue, config), count), id) in self.queues.iter().zip(&self.config.queues).zip(queues).zip(0..) {
            let books = &queue.books[partition.index()];
            let booked = Holdings { used: books.used, reserved: books.reserved, pending: books.pending };
            same(
                || config.path.clone(),
                (booked, books.killable - books.overcounted),
                (count.holdings, count.killable),
            )?;
            let allowed = self.allowed(Holder::Queue(QueueId(id), partition), books.share.maximum);
            if self.keeps_maxima() && !self.calculator().fits(books.used - count.borrowed, allowed) {
                return Err(format!(
                    "{} holds {:?}, over its maximum of {:?}",
                    config.path, books.used, books.share.maximum
                ));
            }
        }
        Ok(())
    }
}
